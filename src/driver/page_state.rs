//! What a tab's events say about its page.

use std::collections::VecDeque;

use serde_json::Value;

use super::DriverError;

/// Enough for a page that redirects itself several times before anyone looks.
const REMEMBERED_DOCUMENTS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct PageState {
    /// The loader ids of the main frame's latest documents, oldest first.
    documents: VecDeque<String>,
    loaded: bool,
    in_dialog: bool,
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
            "Page.frameNavigated" if params["frame"]["id"] == main_frame => {
                if self.documents.len() == REMEMBERED_DOCUMENTS {
                    self.documents.pop_front();
                }
                self.documents.push_back(params["frame"]["loaderId"].as_str().unwrap_or_default().into());
                (self.loaded, self.crashed) = (false, false);
            }
            // Unlike the load event, this also comes after `window.stop()`, and waits for a redirect that has begun.
            "Page.frameStoppedLoading" if params["frameId"] == main_frame => self.loaded = true,
            "Page.javascriptDialogOpening" => self.in_dialog = true,
            "Page.javascriptDialogClosed" => self.in_dialog = false,
            "Inspector.targetCrashed" => self.crashed = true,
            _ => {}
        }
    }

    /// How the navigation with this loader id ended, counting the pages that it led on to. `None` while it goes on.
    pub fn outcome_of(&self, loader: &str) -> Option<Result<(), DriverError>> {
        match self {
            Self { closed: true, .. } => Some(Err(DriverError::Closed)),
            Self { crashed: true, .. } => Some(Err(DriverError::Crashed)),
            Self { loaded: true, documents, .. } if documents.iter().any(|id| id == loader) => Some(Ok(())),
            Self { in_dialog: true, .. } => Some(Err(DriverError::Dialog)),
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
