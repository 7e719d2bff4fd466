//! What a tab's events say about its page.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use netproof_actors::redact::redact_url;
use serde_json::Value;

use super::DriverError;

/// Enough for a page that redirects itself several times before anyone looks.
const REMEMBERED_DOCUMENTS: usize = 16;

/// How many navigations of the main frame to another document there have been.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Navigations {
    /// By the page. The browser starts one a moment later.
    pub requested: u64,
    pub started: u64,
}

#[derive(Debug, Default)]
pub(super) struct PageState {
    /// The loader ids of the main frame's latest documents, oldest first.
    documents: VecDeque<String>,
    loaded: bool,
    pub navigations: Navigations,
    navigating: bool,
    /// The redacted URL that the latest navigation showed an error page for.
    unreachable: Option<String>,
    pub in_dialog: bool,
    /// How many dialogs have opened, and the text that the latest offers if it is a prompt.
    pub dialogs: u64,
    pub default_prompt: String,
    /// Set while an action answers each dialog, so that a command only has to wait.
    pub answers_dialogs: AtomicBool,
    crashed: bool,
    pub closed: bool,
}

impl PageState {
    /// Whether [`handle`](Self::handle) could care, so that other events need not be parsed.
    pub fn wants(method: &str) -> bool {
        method.starts_with("Page.") || method.starts_with("Inspector.")
    }

    pub fn handle(&mut self, main_frame: &str, method: &str, params: &Value) {
        match method {
            "Page.frameRequestedNavigation"
                if params["frameId"] == main_frame && params["disposition"] == "currentTab" =>
            {
                self.navigations.requested += 1;
            }
            "Page.frameStartedNavigating"
                if params["frameId"] == main_frame
                    && !matches!(params["navigationType"].as_str(), Some("sameDocument" | "historySameDocument")) =>
            {
                self.navigations.started += 1;
                (self.navigating, self.unreachable) = (true, None);
            }
            "Page.frameNavigated" if params["frame"]["id"] == main_frame => {
                if self.documents.len() == REMEMBERED_DOCUMENTS {
                    self.documents.pop_front();
                }
                self.documents.push_back(params["frame"]["loaderId"].as_str().unwrap_or_default().into());
                (self.loaded, self.crashed) = (false, false);
                self.unreachable = params["frame"]["unreachableUrl"].as_str().map(redact_url);
            }
            // Unlike the load event, this also comes after `window.stop()`, and waits for a redirect that has begun.
            "Page.frameStoppedLoading" if params["frameId"] == main_frame => {
                (self.loaded, self.navigating) = (true, false)
            }
            "Page.javascriptDialogOpening" => {
                (self.in_dialog, self.dialogs) = (true, self.dialogs + 1);
                self.default_prompt = params["defaultPrompt"].as_str().unwrap_or_default().into();
            }
            "Page.javascriptDialogClosed" => self.in_dialog = false,
            "Inspector.targetCrashed" => self.crashed = true,
            "Inspector.targetReloadedAfterCrash" => self.crashed = false,
            _ => {}
        }
    }

    /// How the navigation with this loader id ended, counting the pages that it led on to. `None` while it goes on.
    pub fn outcome_of(&self, loader: &str) -> Option<Result<(), DriverError>> {
        let has_loaded = self.loaded && self.documents.iter().any(|id| id == loader);
        match self.fault() {
            None | Some(DriverError::Dialog) if has_loaded => Some(Ok(())),
            fault => fault.map(Err),
        }
    }

    /// The same for the navigation that started last. One that ends in a download or a 204 has gone well.
    pub fn outcome_of_latest(&self) -> Option<Result<(), DriverError>> {
        let ended = || self.unreachable.clone().map(DriverError::Unreachable).map_or(Ok(()), Err);
        self.fault().map(Err).or_else(|| (!self.navigating).then(ended))
    }

    /// Whether a dialog is open that nobody is about to answer.
    pub fn is_blocked(&self) -> bool {
        self.in_dialog && !self.answers_dialogs.load(SeqCst)
    }

    /// Why the page cannot answer.
    pub fn fault(&self) -> Option<DriverError> {
        match self {
            Self { closed: true, .. } => Some(DriverError::Closed),
            Self { crashed: true, .. } => Some(DriverError::Crashed),
            _ if self.is_blocked() => Some(DriverError::Dialog),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn navigate(state: &mut PageState, loader: &str) {
        state.handle("main", "Page.frameNavigated", &json!({"frame": {"id": "main", "loaderId": loader}}));
    }

    fn stop_loading(state: &mut PageState, frame: &str) {
        state.handle("main", "Page.frameStoppedLoading", &json!({"frameId": frame}));
    }

    #[test]
    fn load_of_an_earlier_page_or_a_child_frame_does_not_count() {
        let mut state = PageState::default();
        navigate(&mut state, "blank");
        stop_loading(&mut state, "main");
        assert!(state.outcome_of("wanted").is_none());
        navigate(&mut state, "wanted");
        stop_loading(&mut state, "child");
        assert!(state.outcome_of("wanted").is_none());
    }

    #[test]
    fn page_that_redirects_itself_is_loaded_when_its_successor_is() {
        let mut state = PageState::default();
        navigate(&mut state, "wanted");
        navigate(&mut state, "successor");
        stop_loading(&mut state, "main");
        assert!(matches!(state.outcome_of("wanted"), Some(Ok(()))));
    }
}
