//! The edge of a window in a React Native app.

use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::Addr;
use serde_json::json;
use tokio::sync::oneshot;

use super::expo::Fetch;
use super::session::{NOT_IMPLEMENTED, Session};
use super::{MetroSupervisor, Report, Waiter};
use crate::cdp::CallError;
use crate::coverage::{Cause, OpenGap};
use crate::supervisor::{Backoff, Edge};
use crate::{Limits, TargetKind, clock};

/// A start does not wait out a long task. The next end asks again.
const FIRST_PROBE_TIMEOUT: Duration = Duration::from_millis(500);

pub async fn pass(edge: Edge, supervisor: Addr<MetroSupervisor>, limits: Limits) -> Vec<OpenGap> {
    let began = clock::now();
    let gap = |cause| OpenGap::between(cause, Some(TargetKind::App), began, clock::now());
    let doubt = match edge {
        Edge::Start => start(&supervisor, began + limits.edge_timeout, &limits).await,
        Edge::Mark | Edge::End => end(edge, &supervisor, began + limits.edge_timeout, limits.mobile_settle).await,
    };
    doubt.map(gap).into_iter().collect()
}

/// A start that finds the session replaced goes on to its successor, so that the window can be whole.
async fn start(supervisor: &Addr<MetroSupervisor>, deadline: Instant, limits: &Limits) -> Option<Cause> {
    let (mut backoff, mut pause) = (Backoff::default(), Duration::ZERO);
    loop {
        let Some(session) = session_for(Edge::Start, supervisor, deadline).await else {
            return (!pause.is_zero()).then_some(Cause::NoAnswer);
        };
        collect(&session, supervisor, time_until(deadline)).await;
        match session.ping(time_until(deadline)).await {
            // The app reports requests while no runtime is loaded too, so the window has the next one's from its first.
            Ok(()) | Err(CallError::Refused { code: NOT_IMPLEMENTED, .. }) => return None,
            Err(CallError::Busy) => return Some(Cause::NoAnswer),
            Err(CallError::Detached) => {}
            Err(error) => give_up(session, &error, supervisor, deadline).await,
        }
        if pause >= time_until(deadline) {
            return Some(Cause::NoAnswer);
        }
        tokio::time::sleep(std::mem::replace(&mut pause, backoff.next(limits))).await;
    }
}

async fn end(edge: Edge, supervisor: &Addr<MetroSupervisor>, deadline: Instant, settle: Duration) -> Option<Cause> {
    let session = session_for(edge, supervisor, deadline).await?;
    let collects = collect(&session, supervisor, time_until(deadline)).await;
    let mut answers = flush(&session, deadline, settle).await;
    // A reload is a gap already, but the next runtime's requests may still be on their way.
    while matches!(answers, Err(CallError::Detached)) && clock::now() < deadline {
        answers = flush(&session, deadline, settle).await;
    }
    match answers {
        Ok(fetch) => {
            supervisor.do_send(Report::Probed(session.clone(), fetch));
            fetch.doubt(session.is_relayed).filter(|_| collects)
        }
        // A long task is no reason to let go of the session. The heartbeat finds one that is dead.
        Err(CallError::Busy | CallError::Detached | CallError::TimedOut { .. }) => Some(Cause::NoAnswer),
        Err(CallError::Refused { code: NOT_IMPLEMENTED, .. }) => Some(Cause::NoRuntime),
        Err(error) => {
            give_up(session, &error, supervisor, deadline).await;
            None
        }
    }
}

/// Waits for the running JavaScript task, then for the native queue, and then for the events of both.
async fn flush(session: &Session, deadline: Instant, settle: Duration) -> Result<Fetch, CallError> {
    let asking = Fetch::of(session, time_until(deadline));
    if settle.is_zero() {
        let (fetch, pinged) = tokio::join!(biased; asking, session.ping(time_until(deadline)));
        return pinged.and(fetch);
    }
    let fetch = asking.await?;
    tokio::time::sleep(settle).await;
    session.ping(time_until(deadline + settle)).await.map(|()| fetch)
}

/// With no session the device is out of reach, and its presence already says so.
async fn session_for(edge: Edge, supervisor: &Addr<MetroSupervisor>, deadline: Instant) -> Option<Arc<Session>> {
    let (reply, answer) = oneshot::channel();
    supervisor.do_send(Report::Wanted(Waiter::Barrier(edge, reply)));
    tokio::time::timeout(time_until(deadline), answer).await.ok()?.ok()
}

/// The loss must reach the windows before this edge does. A closed socket reports its own, with Metro's reason.
async fn give_up(session: Arc<Session>, error: &CallError, supervisor: &Addr<MetroSupervisor>, deadline: Instant) {
    if matches!(error, CallError::Closed) {
        let _ = tokio::time::timeout(time_until(deadline), session.ended.wait()).await;
    }
    let _ = supervisor.send(Report::Rotated(session)).await;
}

fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(clock::now())
}

/// Has the runtime report requests, and says whether it does.
pub async fn collect(session: &Arc<Session>, supervisor: &Addr<MetroSupervisor>, timeout: Duration) -> bool {
    let enable = async || {
        // The app answers with its platform, before it reports any request.
        session.link.send_unanswered("", "ReactNativeApplication.enable", json!({}));
        let (collects, report) =
            match session.link.call("", "Network.enable", json!({"maxPostDataSize": 64 << 10}), timeout).await {
                Ok(_) => (true, Report::Collecting(session.clone())),
                Err(CallError::Refused { code, .. }) => (false, Report::Refused(session.clone(), code)),
                Err(CallError::Closed) => return false,
                Err(_) => (false, Report::Rotated(session.clone())),
            };
        let _ = supervisor.send(report).await;
        if let Ok(fetch) = Fetch::of(session, timeout.min(FIRST_PROBE_TIMEOUT)).await {
            let _ = supervisor.send(Report::Probed(session.clone(), fetch)).await;
        }
        collects
    };
    *session.collects.get_or_init(enable).await
}
