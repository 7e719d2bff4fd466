//! Makes another tab, window or popup the current one.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::deadline::Deadline;
use super::error::Obstacle;
use super::{DriverError, FramedTab, Page, Tab, TabStatus, text_field};

/// The list of tabs does not tell an action's popup from the extension's other pages.
const IS_POPUP: &str = "globalThis.chrome?.extension?.getViews({type: 'popup'}).includes(window)";

pub(crate) enum TabPattern<'a> {
    UrlIncludes(&'a str),
    TitleIncludes(&'a str),
}

impl TabPattern<'_> {
    fn fits(&self, url: &str, title: &str) -> bool {
        match self {
            _ if url.starts_with("devtools://") => false,
            Self::UrlIncludes(part) => url.contains(part),
            Self::TitleIncludes(part) => title.contains(part),
        }
    }
}

impl Page {
    /// Waits until a tab fits and has loaded. One that has never been the current one goes before the others.
    pub async fn switch_to(&mut self, pattern: &TabPattern<'_>, timeout: Duration) -> Result<TabStatus, DriverError> {
        let attempt = || async {
            let fitting = self.tab_ids(|url, title| pattern.fits(url, title)).await?;
            let new: Vec<_> = fitting.iter().filter(|id| self.visited().all(|tab| tab.target_id() != *id)).collect();
            let id = match new[..] {
                [] => self.visited().map(|tab| tab.target_id()).find(|id| fitting.iter().any(|other| other == id)),
                [only] => Some(only.as_str()),
                _ => return Err(DriverError::Unusable(Obstacle::SeveralTabs)),
            };
            // The list has a tab's URL before its document does.
            let ready = |tab: Arc<FramedTab>| async move {
                let status = tab.watch(tab.top.status()).await?;
                let is_ready = status.has_loaded && pattern.fits(&status.url, &status.title);
                is_ready.then_some(status).ok_or(DriverError::Unusable(Obstacle::Loading))
            };
            self.try_tab(id.ok_or(DriverError::Unusable(Obstacle::NoTab))?, ready).await
        };
        let (tab, status) = Deadline::after(timeout).retry(attempt).await?;
        self.make_current(tab);
        Ok(status)
    }

    /// Presses the extension's button in the toolbar, and switches to the popup once it has loaded.
    pub async fn open_popup(&mut self, timeout: Duration) -> Result<TabStatus, DriverError> {
        let deadline = Deadline::after(timeout);
        let root = self.extension_root.clone().ok_or(DriverError::NoExtension)?;
        let extension = root.trim_start_matches("chrome-extension://").trim_end_matches('/');
        let beside = deadline.bound(self.tab_with_toolbar()).await?;
        let own_pages = || self.tab_ids(|url, _| url.starts_with(&root));
        let before = own_pages().await?;
        self.driver().call("Extensions.triggerAction", json!({"id": extension, "targetId": beside})).await?;
        let ready = |tab: Arc<FramedTab>| async move {
            let is_popup = tab.watch(tab.top.session.evaluate(IS_POPUP, deadline)).await? == true;
            let status = Some(tab.watch(tab.top.status()).await?).filter(|status| is_popup && status.has_loaded);
            status.ok_or(DriverError::Unusable(Obstacle::NoPopup))
        };
        let attempt = || async {
            for id in own_pages().await?.iter().filter(|id| !before.contains(id)) {
                match self.try_tab(id, ready).await {
                    Err(DriverError::Unusable(_)) => {}
                    outcome => return outcome,
                }
            }
            Err(DriverError::Unusable(Obstacle::NoPopup))
        };
        let (tab, status) = deadline.retry(attempt).await?;
        self.make_current(tab);
        Ok(status)
    }

    /// The front tab of the window that has the driver's own. Chromium crashes if an action is triggered in a window
    /// with no toolbar, and nothing says which those are. But it never puts a new tab in one.
    async fn tab_with_toolbar(&mut self) -> Result<String, DriverError> {
        let driver = self.driver().clone();
        let own = match self.own.clone().filter(|own| !own.is_closed()) {
            Some(own) => own,
            None => {
                let own = self.own.insert(Arc::new(driver.open_tab().await?)).clone();
                self.tab().top.bring_to_front().await?;
                own
            }
        };
        let window_of = |target: Value| driver.call("Browser.getWindowForTarget", json!({"targetId": target}));
        let window = window_of(own.session.target.as_str().into()).await?;
        let mut tabs = driver.targets(&["tab"]).await?;
        tabs.sort_by_key(|tab| tab["embedderData"]["tabActive"] != true);
        for tab in tabs {
            if window_of(tab["targetId"].clone()).await.is_ok_and(|other| other["windowId"] == window["windowId"]) {
                return text_field(&tab, "targetId");
            }
        }
        Err(DriverError::MissingField("tab"))
    }

    async fn tab_ids(&self, fits: impl Fn(&str, &str) -> bool) -> Result<Vec<String>, DriverError> {
        let pages = self.driver().targets(&["page"]).await?;
        let fitting = pages
            .iter()
            .filter(|page| fits(page["url"].as_str().unwrap_or_default(), page["title"].as_str().unwrap_or_default()));
        fitting.map(|page| text_field(page, "targetId")).collect()
    }

    /// The latest comes first.
    fn visited(&self) -> impl Iterator<Item = &Arc<FramedTab>> {
        self.later.iter().rev().chain([&self.first])
    }

    /// Attaches to a tab, and lets go of it again unless it is `ready`.
    async fn try_tab<Ready>(
        &self,
        id: &str,
        ready: impl Fn(Arc<FramedTab>) -> Ready,
    ) -> Result<(Arc<FramedTab>, TabStatus), DriverError>
    where
        Ready: Future<Output = Result<TabStatus, DriverError>>,
    {
        let known = self.visited().find(|tab| tab.target_id() == id);
        let trying = async {
            let tab = match known {
                Some(tab) => tab.clone(),
                None => Arc::new(FramedTab::new(Tab::attach(self.driver().clone(), id.into()).await?)),
            };
            let status = ready(tab.clone()).await;
            if status.is_err() && known.is_none() {
                tab.top.session.detach().await;
            }
            Ok((tab, status?))
        };
        trying.await.map_err(|error: DriverError| match error {
            _ if error.is_closed() => DriverError::Unusable(Obstacle::NoTab),
            _ => error,
        })
    }

    fn make_current(&mut self, tab: Arc<FramedTab>) {
        self.later.retain(|other| !other.top.is_closed() && !Arc::ptr_eq(other, &tab));
        self.later.push(tab);
    }
}
