//! Whole actions on an element, in whichever frame it is.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::deadline::Deadline;
use super::element::Element;
use super::error::Obstacle;
use super::keys::Key;
use super::query::Query;
use super::{DialogAnswer, DriverError, ElementRef, FramedTab, Locator, text_field};

/// As the browser has them. A page's scripts have no say.
pub(crate) struct Origins {
    pub frame: String,
    pub top: String,
}

/// What to act on: one element of a snapshot, or whichever fits a locator by then.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Ref(ElementRef<'a>),
    Match(&'a Locator),
}

impl<'a> From<ElementRef<'a>> for Subject<'a> {
    fn from(element: ElementRef<'a>) -> Self {
        Self::Ref(element)
    }
}

#[derive(Clone, Copy, Serialize)]
pub(crate) enum Direction {
    Up,
    Down,
    Left,
    Right,
}

pub(crate) enum Scroll {
    IntoView(Locator),
    /// Without `pixels`, by as much as is in view.
    By {
        direction: Direction,
        pixels: Option<u64>,
    },
}

impl FramedTab {
    /// Clicks once the element is visible, enabled, still and uncovered, and waits for a navigation that this starts.
    /// With an `answer`, it also waits for a dialog.
    pub async fn click(
        &self,
        subject: impl Into<Subject<'_>>,
        answer: Option<DialogAnswer>,
        limit: impl Into<Deadline>,
    ) -> Result<(), DriverError> {
        let (subject, deadline) = (subject.into(), limit.into());
        let hover = || {
            self.despite_closed_frame(async {
                let element = self.reach(subject).await?;
                if element.frame.parent.is_some() {
                    element.run("reveal", Value::Null).await?;
                }
                self.top.move_mouse(element.aim().await?).await?;
                // The pointer's arrival can move the element, or bring up another over it.
                element.aim().await
            })
        };
        self.act(async {
            let point = deadline.retry(hover).await?;
            match answer {
                Some(answer) => self.top.click_into_dialog(point, answer, deadline).await,
                None => self.top.follow(self.top.navigations(), self.top.click(point), deadline).await,
            }
        })
        .await
    }

    /// Replaces a field's text, or chooses a select's option by value or label. The field keeps the focus.
    pub async fn fill(
        &self,
        subject: impl Into<Subject<'_>>,
        value: &str,
        limit: impl Into<Deadline>,
    ) -> Result<(), DriverError> {
        let (subject, deadline) = (subject.into(), limit.into());
        let begin = || {
            self.despite_closed_frame(async {
                let field = self.reach(subject).await?;
                // Choosing an option can navigate by itself.
                let before = self.top.navigations();
                Ok((before, field.begin_input(value).await?))
            })
        };
        self.act(async {
            let (before, is_typed) = deadline.retry(begin).await?;
            let typing = async { if is_typed { self.top.replace_selection(value).await } else { Ok(()) } };
            self.top.follow(before, typing, deadline).await
        })
        .await
    }

    /// Like [`fill`](Self::fill), but the value can reach no other document than the one that has the element.
    pub async fn fill_in_place(&self, target: ElementRef<'_>, value: &str, limit: Duration) -> Result<(), DriverError> {
        let (deadline, before) = (Deadline::after(limit), self.top.navigations());
        self.act(async {
            deadline
                .retry(|| async { self.reach(target.into()).await?.run("fillInPlace", value.into()).await })
                .await?;
            self.top.follow(before, async { Ok(()) }, deadline).await
        })
        .await
    }

    /// Focuses the element and strikes a key such as `Enter` or `Control+a`.
    pub async fn press(&self, target: ElementRef<'_>, key: &str, limit: Duration) -> Result<(), DriverError> {
        let (key, deadline) = (Key::parse(key)?, Deadline::after(limit));
        self.act(async {
            deadline.retry(|| async { self.reach(target.into()).await?.run("takeFocus", Value::Null).await }).await?;
            self.top.follow(self.top.navigations(), self.top.strike(&key), deadline).await
        })
        .await
    }

    /// Returns once the page has heard of it.
    pub(super) async fn scroll(&self, scroll: &Scroll, deadline: Deadline) -> Result<(), DriverError> {
        let attempt = || {
            self.despite_closed_frame(async {
                self.top.bring_to_front().await?;
                match scroll {
                    Scroll::IntoView(locator) => {
                        let element = self.find(&Query { locator, texts: &[], needs_area: false }).await?;
                        element.run("reveal", Value::Null).await
                    }
                    Scroll::By { direction, pixels } => {
                        self.top.run_in_document("scroll", &[json!(direction), json!(pixels)]).await
                    }
                }
            })
        };
        deadline.retry(attempt).await?;
        self.top.follow(self.top.navigations(), async { Ok(()) }, deadline).await
    }

    /// They hold for as long as the ref does: when either document goes, so does the element.
    pub async fn origins(&self, target: ElementRef<'_>, limit: Duration) -> Result<Origins, DriverError> {
        let ask = || async {
            let top = self.top.run_in_document("ownOrigin", &[]).await?;
            let frame = target.resolve().await?.run("ownOrigin", Value::Null).await?;
            Ok(Origins { frame: text_field(&frame, "origin")?, top: text_field(&top, "origin")? })
        };
        self.act(Deadline::after(limit).retry(ask)).await
    }

    async fn reach(&self, subject: Subject<'_>) -> Result<Element, DriverError> {
        self.top.bring_to_front().await?;
        match subject {
            Subject::Ref(element) => element.resolve().await,
            Subject::Match(locator) => self.find(&Query { locator, texts: &[], needs_area: true }).await,
        }
    }

    /// A frame that goes away is a reason to try again, and no sign that its tab has closed.
    async fn despite_closed_frame<T>(
        &self,
        attempt: impl Future<Output = Result<T, DriverError>>,
    ) -> Result<T, DriverError> {
        match attempt.await {
            Err(error) if error.is_closed() && !self.top.is_closed() => {
                Err(DriverError::Unusable(Obstacle::Navigating))
            }
            outcome => outcome,
        }
    }
}
