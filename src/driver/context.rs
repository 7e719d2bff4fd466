//! A browser context: tabs that share their cookies with each other and with nobody else.

use std::sync::Arc;

use netproof_actors::cdp::parse;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::session::Session;
use super::{Driver, DriverError, FramedTab, Tab, text_field};

/// Dropping it closes its tabs, and so does the end of the connection.
pub(crate) struct Context {
    driver: Driver,
    id: Arc<String>,
    /// It is the browser's own, which ends only with the browser.
    is_default: bool,
}

/// The URL is not redacted, so this has no `Debug`.
#[derive(Deserialize)]
pub(crate) struct OpenTab {
    #[serde(rename = "targetId")]
    pub id: String,
    pub url: String,
}

impl Context {
    pub async fn create(driver: Driver) -> Result<Self, DriverError> {
        let created = driver.call("Target.createBrowserContext", json!({"disposeOnDetach": true})).await?;
        Self { driver, id: text_field(&created, "browserContextId")?.into(), is_default: false }.prepared().await
    }

    /// The default context of a browser that was just launched, which is where its extensions run.
    pub async fn of_browser(driver: Driver) -> Result<Self, DriverError> {
        let tab = driver.targets(&["page"]).await?.into_iter().next().unwrap_or_default();
        Self { driver, id: text_field(&tab, "browserContextId")?.into(), is_default: true }.prepared().await
    }

    async fn prepared(self) -> Result<Self, DriverError> {
        // A page must not fill the user's disk.
        self.driver.call("Browser.setDownloadBehavior", self.naming_it(json!({"behavior": "deny"}))).await?;
        self.watch_popups().await?;
        Ok(self)
    }

    /// `None` for the default context.
    pub fn id(&self) -> Option<&str> {
        (!self.is_default).then_some(&self.id)
    }

    fn naming_it(&self, mut params: Value) -> Value {
        if let Some(id) = self.id() {
            params["browserContextId"] = id.into();
        }
        params
    }

    /// A popup's dialog stops its opener too, and only a session that was there before it opened can dismiss it.
    async fn watch_popups(&self) -> Result<(), DriverError> {
        let (driver, id, runtime) = (self.driver.clone(), Arc::downgrade(&self.id), Handle::current());
        self.driver.taps.add(move |event, frame| {
            let Some(id) = id.upgrade() else { return false };
            if event.method == "Target.targetCreated"
                && event.session == driver.session
                && let Some(event) = parse(frame)
                && let target = &event["params"]["targetInfo"]
                && target["browserContextId"] == **id
                && target["openerId"].is_string()
                && let Ok(popup) = text_field(target, "targetId")
            {
                runtime.spawn(dismiss_dialogs(driver.clone(), popup));
            }
            true
        });
        self.driver.call("Target.setDiscoverTargets", json!({"discover": true, "filter": [{"type": "page"}]})).await?;
        Ok(())
    }

    pub fn is_connected(&self) -> bool {
        self.driver.is_connected()
    }

    /// A blank tab: the one that a browser starts with, or else a new one.
    pub async fn first_tab(&self) -> Result<FramedTab, DriverError> {
        if self.is_default
            && let Some(tab) = self.tabs().await?.iter().find(|tab| tab.url == "about:blank")
        {
            return self.attach(&tab.id).await;
        }
        let blank = self.naming_it(json!({"url": "about:blank"}));
        let created = self.driver.call("Target.createTarget", blank).await?;
        self.attach(&text_field(&created, "targetId")?).await
    }

    /// `id` must come from [`tabs`](Self::tabs).
    pub async fn attach(&self, id: &str) -> Result<FramedTab, DriverError> {
        Ok(FramedTab::new(Tab::attach(self.driver.clone(), id.into()).await?))
    }

    /// Popups are among them. The order means nothing.
    pub async fn tabs(&self) -> Result<Vec<OpenTab>, DriverError> {
        let targets = self.driver.targets(&["page"]).await?;
        let own = targets.iter().filter(|target| target["browserContextId"] == **self.id);
        Ok(own.filter_map(|target| OpenTab::deserialize(target).ok()).collect())
    }

    /// Closes the tabs without asking their pages.
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        let (driver, params) = (self.driver.clone(), json!({"browserContextId": *self.id}));
        async move { drop(driver.call("Target.disposeBrowserContext", params).await) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn(self.close());
        }
    }
}

/// Until the tab closes.
async fn dismiss_dialogs(driver: Driver, target: String) -> Result<(), DriverError> {
    let tab = Tab { session: Session::attach(driver, target).await? };
    let dismissing = async {
        while tab.session.wait_for(|state| (state.closed || state.in_dialog).then_some(!state.closed)).await? {
            tab.dismiss_dialog().await;
        }
        Ok(())
    };
    // A page that is in a dialog does not answer.
    tokio::join!(tab.session.call_browser("Page.enable", json!({})), dismissing).1
}
