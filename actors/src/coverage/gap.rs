//! A stretch of time in which requests may have gone unseen.

use std::time::{Duration, Instant};

use super::Cause;
use crate::restriction::ContextId;
use crate::target_kind::TargetKind;
use crate::timing::{MAX_EXTRA_UNLOAD_WAIT, UNLOAD_WAIT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OpenGap {
    pub cause: Cause,
    pub target: Option<TargetKind>,
    /// `None` if it may concern any.
    pub context: Option<ContextId>,
    pub from: Instant,
    /// Its end on an idle machine, which can lie in the future.
    pub until: Instant,
    /// How much longer it lasts because the machine was busy.
    extra_wait: Duration,
}

/// A barrier's time, as a sign of how late the browser's last requests may go out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slowness {
    pub barrier_began: Instant,
    pub extra_wait: Duration,
}

impl OpenGap {
    /// A gap that is noticed now. That of an unload includes the wait for the page's last request.
    pub fn new(cause: Cause, target: Option<TargetKind>, now: Instant) -> Self {
        Self::between(cause, target, now, if cause.is_unload() { now + UNLOAD_WAIT } else { now })
    }

    pub fn between(cause: Cause, target: Option<TargetKind>, from: Instant, until: Instant) -> Self {
        Self { cause, target, context: None, from, until, extra_wait: Duration::ZERO }
    }

    pub fn within(self, context: Option<ContextId>) -> Self {
        Self { context, ..self }
    }

    /// When the last request that it may hide has gone out.
    pub fn deadline(&self) -> Instant {
        self.until + self.extra_wait
    }

    /// Makes the gap last longer, unless even the longer gap was over when the barrier began.
    pub fn lengthen(&mut self, Slowness { barrier_began, extra_wait }: Slowness) {
        if self.cause.can_be_witnessed() && self.until + extra_wait > barrier_began {
            self.extra_wait = self.extra_wait.max(extra_wait);
        }
    }

    /// Whether something at this moment could be what the gap hides, however busy the machine was.
    pub fn is_near(&self, moment: Instant) -> bool {
        moment + UNLOAD_WAIT >= self.from && moment <= self.until + MAX_EXTRA_UNLOAD_WAIT
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.cause == other.cause && self.target == other.target
    }

    pub fn merge(&mut self, other: &Self) {
        let deadline = self.deadline().max(other.deadline());
        (self.from, self.until) = (self.from.min(other.from), self.until.max(other.until));
        self.extra_wait = deadline - self.until;
        self.context = self.context.filter(|_| self.context == other.context);
    }
}
