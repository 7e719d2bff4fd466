//! The actions that need a page.

use std::time::Duration;

use serde_json::json;

use super::{Context, Product, element, misuse, timeout};
use crate::driver::{DialogAnswer, DriverError, Page, Realm, TabPattern, TabStatus};
use crate::recipe::template::as_text;
use crate::recipe::trace::{Cause, Failure};
use crate::recipe::validate::Known;
use crate::run::{Artifact, ArtifactPath};

const ELEMENT_TIMEOUT: Duration = Duration::from_secs(5);
/// For actions that can load a page or run the app's own code.
pub(super) const LOAD_TIMEOUT: Duration = Duration::from_secs(30);

impl From<DriverError> for Failure {
    fn from(error: DriverError) -> Self {
        match error {
            DriverError::InvalidUrl(_)
            | DriverError::NoBaseUrl
            | DriverError::UnknownKey
            | DriverError::NoExtension => misuse(error),
            _ if error.is_environment() => Cause::Environment.failure(error),
            _ => Cause::Subject.failure(error),
        }
    }
}

impl Context<'_> {
    /// Without a browser the run goes on, and the first action that needs the page tries again. But a page that does
    /// not load is a failure: every absence check would pass on it.
    pub async fn open_start_page(&mut self) -> Result<(), Failure> {
        if self.setup.url.is_none() {
            return Ok(());
        }
        let opened = self.page().await.map(drop);
        if self.page.is_some() { opened } else { Ok(()) }
    }

    async fn page(&mut self) -> Result<&mut Page, Failure> {
        let observer = self.setup.observer.ok_or_else(|| misuse("the action needs a browser"))?;
        match (&mut self.page, self.setup.url) {
            (Some(page), _) => Ok(page),
            (slot, None) => Ok(slot.insert(Page::current(observer).await?)),
            (slot, Some(url)) => {
                let page = slot.insert(Page::open(observer).await?);
                let loaded = page.navigate(url.as_str(), LOAD_TIMEOUT).await.map_err(Failure::from);
                loaded.map_err(|failure| failure.cause.failure(format!("--url did not load: {}", failure.error)))?;
                Ok(page)
            }
        }
    }

    pub(super) async fn drive(&mut self, id: &str, node: &Known, product: &mut Product) -> Result<(), Failure> {
        let text = |name| node.text(name).unwrap_or_default();
        let expression = self.scope().fill_script(text("expression")).map_err(misuse)?;
        let (short, long) = (timeout(node, ELEMENT_TIMEOUT), timeout(node, LOAD_TIMEOUT));
        let locator = || element::locator(node).ok_or_else(|| misuse("the node names no element"));
        let place = |status: TabStatus| json!({"url": status.url, "title": status.title});
        let page = self.page().await?;
        match node.action.name {
            "ui.navigate" => {
                let hash = format!("#{}", text("hash").trim_start_matches('#'));
                page.navigate(node.text("url").or(node.text("target")).unwrap_or(&hash), long).await?;
            }
            "ui.press" => {
                let answer = match text("dialog") {
                    "accept" => Some(DialogAnswer::Accept),
                    "dismiss" => Some(DialogAnswer::Dismiss),
                    _ => None,
                };
                page.press(&locator()?, answer, short).await?;
            }
            "ui.set_input" => page.set_input(&locator()?, &as_text(&node.fields["value"]), short).await?,
            "ui.key_press" => page.key_press(text("key"), short).await?,
            "ui.scroll" => page.scroll(&element::scroll(node).map_err(misuse)?, short).await?,
            "ui.wait_for" => page.wait_for(&element::condition(node).map_err(misuse)?, short).await?,
            "ui.switch_target" => {
                let by_title = TabPattern::TitleIncludes(text("title_includes"));
                let pattern = node.text("url_includes").map_or(by_title, TabPattern::UrlIncludes);
                product.output = place(page.switch_to(&pattern, long).await?);
            }
            "ui.open_popup" => product.output = place(page.open_popup(long).await?),
            "app.status" => product.output = place(page.status(short).await?),
            "app.evaluate" => {
                let realm = match text("target") {
                    "service_worker" => Realm::ServiceWorker,
                    "offscreen" => Realm::Offscreen,
                    _ => Realm::Page,
                };
                product.output = json!({"value": page.evaluate(&expression, realm, long).await?});
            }
            "ui.screenshot" => {
                let path = ArtifactPath::parse(&node.text("path").map_or_else(|| default_path(id), Into::into))?;
                let picture = page.screenshot(long).await?;
                let (node_id, label) = (Some(id.into()), node.text("label").map(Into::into));
                let artifact = Artifact { node_id, label, ..Artifact::new(path.as_str(), "screenshot") };
                self.run.store(artifact.clone(), &picture)?;
                *product = Product { output: json!({"path": path.as_str()}), artifacts: vec![artifact] };
            }
            other => return Err(misuse(format!("a browser does not have the action {other}"))),
        }
        Ok(())
    }
}

/// Different ids give different files, and none gives a folder.
fn default_path(node_id: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'/').add(b'\\').add(b'%');
    format!("screenshots/{}.png", percent_encoding::utf8_percent_encode(node_id, ESCAPED))
}
