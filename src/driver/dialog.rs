//! Answers the dialogs of `alert()`, `confirm()`, `prompt()` and `beforeunload`.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;
use tokio::time::timeout;

use super::deadline::Deadline;
use super::element::Point;
use super::tab::CLOSE_TIMEOUT;
use super::{DriverError, Tab};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DialogAnswer {
    Accept,
    Dismiss,
}

/// While it lives, a dialog fails no command of the tab.
struct Answering<'a>(&'a Tab);

impl<'a> Answering<'a> {
    fn begin(tab: &'a Tab) -> Self {
        tab.session.state.borrow().answers_dialogs.store(true, SeqCst);
        Self(tab)
    }

    /// Answers each dialog after the first `seen`, until the tab has gone.
    async fn run(&self, answer: DialogAnswer, mut seen: u64) {
        let session = &self.0.session;
        while let Ok((count, text)) = session
            .wait_for(|state| (state.dialogs > seen).then(|| (state.dialogs, state.default_prompt.clone())))
            .await
        {
            seen = count;
            let params = json!({"accept": answer == DialogAnswer::Accept, "promptText": text});
            // A navigation may have closed the dialog already.
            let _ = session.call_browser("Page.handleJavaScriptDialog", params).await;
        }
    }
}

impl Drop for Answering<'_> {
    fn drop(&mut self) {
        self.0.session.state.borrow().answers_dialogs.store(false, SeqCst);
    }
}

impl Tab {
    /// Clicks, waits for a dialog, and gives `answer` to it and to any that follows at once.
    pub(super) async fn click_into_dialog(
        &self,
        point: Point,
        answer: DialogAnswer,
        deadline: Deadline,
    ) -> Result<(), DriverError> {
        let dialogs = || self.session.state.borrow().dialogs;
        let (answering, before) = (Answering::begin(self), dialogs());
        let clicking = async {
            self.click(point).await?;
            Ok(self.session.wait_for(|state| (state.dialogs > before && !state.in_dialog).then_some(())).await?)
        };
        let answers = async {
            answering.run(answer, before).await;
            std::future::pending().await
        };
        let outcome = tokio::select! {
            outcome = self.follow(self.navigations(), clicking, deadline) => outcome,
            never = answers => never,
        };
        match outcome {
            Ok(()) | Err(DriverError::NoAnswer(_) | DriverError::StillLoading(_)) if dialogs() == before => {
                Err(DriverError::NoDialog)
            }
            outcome => outcome,
        }
    }

    /// Answers an open dialog with Cancel.
    pub(super) async fn dismiss_dialog(&self) {
        let dismissing = async {
            self.session.call_browser("Page.handleJavaScriptDialog", json!({"accept": false})).await?;
            self.session.wait_for(|state| (!state.in_dialog).then_some(())).await
        };
        let _ = timeout(CLOSE_TIMEOUT, dismissing).await;
    }
}
