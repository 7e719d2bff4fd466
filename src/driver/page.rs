//! Whole actions on one tab: each waits for what it needs, acts, and ends within its time limit.

use std::time::Duration;

use serde_json::{Value, json};
use url::{ParseError, Position, Url};

use super::deadline::Deadline;
use super::error::Obstacle;
use super::keys::Key;
use super::session::Session;
use super::{Driver, DriverError, Expected, Locator, Realm, Tab, TabStatus};
use crate::Observer;

/// A dialog fails the action that meets it and is then dismissed, so that later actions and the observer get answers.
pub(crate) struct Page {
    tab: Tab,
    opened_here: bool,
    /// `chrome-extension://ID/`, if the device is an extension.
    extension_root: Option<String>,
}

impl Page {
    /// A blank tab of the driver's own.
    pub async fn open(observer: &Observer) -> Result<Self, DriverError> {
        let tab = Driver::connect(observer).await?.open_tab().await?;
        Ok(Self { tab, opened_here: true, extension_root: observer.extension_root() })
    }

    /// An owned page that is already open, or else a new tab.
    pub async fn current(observer: &Observer) -> Result<Self, DriverError> {
        let (driver, extension_root) = (Driver::connect(observer).await?, observer.extension_root());
        let preferred = match &extension_root {
            Some(root) => vec![root.as_str()],
            None => vec!["http", "file:", "chrome-extension:", "about:blank"],
        };
        let existing = driver.find_target(&["page"], &preferred).await?;
        let opened_here = existing.is_none();
        let tab = match existing {
            Some(target) => Tab::attach(driver, target).await?,
            None => driver.open_tab().await?,
        };
        Ok(Self { tab, opened_here, extension_root })
    }

    /// Closes the tab if the driver opened it. That is a gap in any window that is still open, so end those first.
    pub async fn close(self) {
        if self.opened_here { self.tab.close().await } else { self.tab.session.detach().await }
    }

    /// Goes to a whole URL, a relative one or only a `#hash`.
    pub async fn navigate(&self, url: &str, timeout: Duration) -> Result<(), DriverError> {
        let deadline = Deadline::after(timeout);
        self.act(async {
            let whole = match Url::parse(url) {
                Err(ParseError::RelativeUrlWithoutBase) => {
                    let here = deadline.retry(|| self.tab.status()).await?.url;
                    let root = self.extension_root.as_ref().filter(|root| !here.starts_with(*root));
                    match (url.starts_with('#'), root) {
                        (true, None) => return self.set_hash(url, deadline).await,
                        (true, Some(_)) => return Err(DriverError::NoBaseUrl),
                        (false, _) => Url::parse(root.unwrap_or(&here)).and_then(|base| base.join(url)),
                    }
                }
                parsed => parsed,
            };
            let whole = whole.map_err(|error| match error {
                ParseError::RelativeUrlWithCannotBeABaseBase => DriverError::NoBaseUrl,
                _ => DriverError::InvalidUrl(error),
            })?;
            self.tab.navigate(whole.as_str(), timeout).await
        })
        .await
    }

    pub async fn status(&self, timeout: Duration) -> Result<TabStatus, DriverError> {
        self.act(Deadline::after(timeout).retry(|| self.tab.status())).await
    }

    /// Clicks once the element is visible, enabled, still and uncovered, and waits for a navigation that this starts.
    pub async fn press(&self, locator: &Locator, timeout: Duration) -> Result<(), DriverError> {
        let deadline = Deadline::after(timeout);
        let hover = || async {
            self.tab.bring_to_front().await?;
            let element = self.tab.find(locator).await?;
            self.tab.move_mouse(element.aim().await?).await?;
            // The pointer's arrival can move the element, or bring up another over it.
            element.aim().await
        };
        self.act(async {
            let point = deadline.retry(hover).await?;
            self.tab.follow(self.tab.navigations(), self.tab.click(point), deadline).await
        })
        .await
    }

    /// Replaces a field's text, or chooses a select's option by value or label. The field keeps the focus.
    pub async fn set_input(&self, locator: &Locator, value: &str, timeout: Duration) -> Result<(), DriverError> {
        let deadline = Deadline::after(timeout);
        let begin = || async {
            self.tab.bring_to_front().await?;
            let field = self.tab.find(locator).await?;
            // Choosing an option can navigate by itself.
            let before = self.tab.navigations();
            Ok((before, field.begin_input(value).await?))
        };
        self.act(async {
            let (before, is_typed) = deadline.retry(begin).await?;
            let typing = async { if is_typed { self.tab.replace_selection(value).await } else { Ok(()) } };
            self.tab.follow(before, typing, deadline).await
        })
        .await
    }

    /// Strikes a key such as `Enter` or `Control+a` where the focus is, and waits for a navigation that this starts.
    pub async fn key_press(&self, key: &str, timeout: Duration) -> Result<(), DriverError> {
        let (key, deadline) = (Key::parse(key)?, Deadline::after(timeout));
        self.act(async {
            deadline.bound(self.tab.bring_to_front()).await?;
            self.tab.follow(self.tab.navigations(), self.tab.strike(&key), deadline).await
        })
        .await
    }

    /// An element that is absent counts as hidden too.
    pub async fn wait_for(&self, locator: &Locator, expected: Expected, timeout: Duration) -> Result<(), DriverError> {
        self.act(Deadline::after(timeout).retry(|| self.tab.check(locator, expected))).await
    }

    /// A PNG of the viewport.
    pub async fn screenshot(&self, timeout: Duration) -> Result<Vec<u8>, DriverError> {
        self.act(Deadline::after(timeout).retry(|| self.tab.screenshot())).await
    }

    /// The expression's value as JSON, after waiting for the realm to exist and for a promise to settle.
    pub async fn evaluate(&self, expression: &str, realm: Realm, timeout: Duration) -> Result<Value, DriverError> {
        let deadline = Deadline::after(timeout);
        let (kinds, obstacle): (&[&str], _) = match realm {
            Realm::Page => return self.act(self.tab.session.evaluate(expression, deadline)).await,
            Realm::ServiceWorker => (&["service_worker"], Obstacle::NoServiceWorker),
            Realm::Offscreen => (&["background_page", "other"], Obstacle::NoOffscreen),
        };
        let session = self.act(deadline.retry(|| self.attach_beside(kinds, obstacle))).await?;
        let value = session.evaluate(expression, deadline).await;
        session.detach().await;
        value
    }

    /// Attaches to a target of the extension, or else of the page's origin, that has run its scripts.
    async fn attach_beside(&self, kinds: &[&str], obstacle: Obstacle) -> Result<Session, DriverError> {
        let root = match &self.extension_root {
            Some(root) => root.clone(),
            None => {
                let here = Url::parse(&self.tab.status().await?.url).map_err(DriverError::InvalidUrl)?;
                format!("{}/", &here[..Position::BeforePath])
            }
        };
        let driver = &self.tab.session.driver;
        let target = driver.find_target(kinds, &[&root]).await?.ok_or(DriverError::Unusable(obstacle))?;
        let session = Session::attach(driver.clone(), target).await?;
        let has_run = format!("({})()", include_str!("has_run.js").replace("export default", ""));
        let reply = session.call("Runtime.evaluate", json!({"expression": has_run})).await;
        if reply.is_ok_and(|reply| reply["result"]["value"] == true) {
            return Ok(session);
        }
        session.detach().await;
        Err(DriverError::Unusable(obstacle))
    }

    /// From inside the page, because the browser may take a navigation to the URL that it is at for a reload.
    async fn set_hash(&self, hash: &str, deadline: Deadline) -> Result<(), DriverError> {
        let setting = async { self.tab.run_in_document("setHash", &[hash.into()]).await.map(drop) };
        self.tab.follow(self.tab.navigations(), setting, deadline).await
    }

    async fn act<T>(&self, action: impl Future<Output = Result<T, DriverError>>) -> Result<T, DriverError> {
        let outcome = action.await;
        if matches!(outcome, Err(DriverError::Dialog)) {
            self.tab.dismiss_dialog().await;
        }
        outcome
    }
}
