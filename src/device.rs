//! What to observe, as a host describes it.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use netproof_actors::cdp::Endpoint;
use netproof_actors::{BrowserSource, ExtensionId, FeedSource, Source};

use crate::launcher::{self, Browser, LaunchOptions};
use crate::{Barrier, Error, Feed, Settings};

/// The browser to observe, and which of its targets count.
///
/// This is only a description. [`Observer::new`](crate::Observer::new) checks it and acts on it.
///
/// ```
/// use netproof::Device;
///
/// let every_tab = Device::launch();
/// let one_extension = Device::launch().load_extension("dist/chrome");
/// let already_running = Device::attach("http://127.0.0.1:9222");
/// ```
#[must_use]
pub struct Device {
    kind: Kind,
    launch: LaunchOptions,
    extension_id: Option<String>,
}

enum Kind {
    Launch,
    Attach(String),
    Feed(FeedSource),
    Absent(String),
}

/// A device that is ready for a pipeline.
pub(crate) struct Opened {
    pub source: Source,
    pub browser: Option<Browser>,
    pub cdp_url: Option<String>,
}

impl Device {
    /// A new headless Chromium with a throw-away profile. Both are gone when the observer is.
    pub fn launch() -> Self {
        Self::of(Kind::Launch)
    }

    /// A running Chromium, by the `http://` or `ws://` URL of its debugging port. It is left as it was found.
    ///
    /// It need not be reachable yet: a window in which it never is ends as `unavailable`.
    pub fn attach(url: impl Into<String>) -> Self {
        Self::of(Kind::Attach(url.into()))
    }

    /// A device whose CDP connection the host owns, and the [`Feed`] that takes its frames.
    ///
    /// Nothing shows that every frame is in at a window's edge, so its windows are `partial`.
    /// [`Device::feed_with_barrier`] gives `complete` ones.
    pub fn feed() -> (Self, Feed) {
        Self::fed(None)
    }

    /// Like [`Device::feed`], with `on_edge` called at each start and end of a window.
    ///
    /// The host then sends a command on every session, feeds the frames that come before the replies, and calls
    /// [`Barrier::reached`]. `on_edge` runs on the observer's thread and must not block.
    pub fn feed_with_barrier(on_edge: impl Fn(Barrier) + Send + 'static) -> (Self, Feed) {
        Self::fed(Some(Box::new(on_edge)))
    }

    /// The browser to launch: a path, or a name on `PATH`.
    ///
    /// Without it the choice falls to `NETPROOF_BROWSER`, then the `browser` setting, then the first Chromium or
    /// Chrome on `PATH`.
    pub fn browser(mut self, path: impl Into<PathBuf>) -> Self {
        self.launch.browser = Some(path.into());
        self
    }

    /// Adds an argument to the launched browser's command line.
    pub fn browser_arg(mut self, argument: impl Into<OsString>) -> Self {
        self.launch.arguments.push(argument.into());
        self
    }

    /// Whether the launched browser shows its window.
    pub fn headed(mut self, headed: bool) -> Self {
        self.launch.headed = headed;
        self
    }

    /// Observes only this extension's pages, service worker and offscreen document, with their frames and workers.
    pub fn extension_id(mut self, id: impl Into<String>) -> Self {
        self.extension_id = Some(id.into());
        self
    }

    /// Loads an unpacked extension into the launched browser, and observes only that extension.
    pub fn load_extension(mut self, directory: impl Into<PathBuf>) -> Self {
        self.launch.extension = Some(directory.into());
        self
    }

    /// Stands in for a browser that could not be launched, so that a summary can still say why.
    pub(crate) fn absent(self, reason: String) -> Self {
        Self { kind: Kind::Absent(reason), ..self }
    }

    fn of(kind: Kind) -> Self {
        Self { kind, launch: LaunchOptions::default(), extension_id: None }
    }

    fn fed(on_edge: Option<Box<dyn Fn(Barrier) + Send>>) -> (Self, Feed) {
        let (source, feed) = FeedSource::new(on_edge);
        (Self::of(Kind::Feed(source)), feed)
    }

    /// Checks the description, and launches the browser if it asks for one. Needs a tokio runtime.
    pub(crate) async fn open(self, settings: &Settings) -> Result<Opened, Error> {
        self.refuse_contradictions()?;
        let extension = self.extension_id.as_deref().map(parse_extension_id).transpose()?;
        let (source, browser, cdp_url) = match self.kind {
            Kind::Launch => {
                let launched = launcher::launch(&self.launch, settings).await?;
                let extension = launched.extension.or(extension);
                let source = BrowserSource { endpoint: launched.endpoint, extension, launched: true };
                (Source::Browser(source), Some(launched.browser), Some(launched.cdp_url))
            }
            Kind::Attach(url) => {
                // The URL is not quoted, because it can hold a token.
                let problem = "the CDP URL must start with http:// or ws://, as in http://127.0.0.1:9222";
                let endpoint = Endpoint::parse(&url).ok_or_else(|| Error::invalid_device(problem))?;
                (Source::Browser(BrowserSource { endpoint, extension, launched: false }), None, Some(url))
            }
            Kind::Feed(source) => (Source::Feed(source), None, None),
            Kind::Absent(reason) => {
                let device =
                    if extension.is_some() || self.launch.extension.is_some() { "extension" } else { "browser" };
                (Source::Absent { device, reason }, None, None)
            }
        };
        Ok(Opened { source, browser, cdp_url })
    }

    fn refuse_contradictions(&self) -> Result<(), Error> {
        let problem = match self.kind {
            Kind::Attach(_) | Kind::Feed(_) if self.launch != LaunchOptions::default() => {
                "browser, browser_arg, headed and load_extension need Device::launch"
            }
            Kind::Feed(_) if self.extension_id.is_some() => {
                "a feed has no extension_id: feed only the targets that count"
            }
            _ if self.extension_id.is_some() && self.launch.extension.is_some() => {
                "load_extension finds the extension's id itself: leave extension_id out"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid_device(problem))
    }
}

fn parse_extension_id(id: &str) -> Result<ExtensionId, Error> {
    let problem = "an extension id is 32 letters from a to p, as chrome://extensions shows it";
    ExtensionId::parse(id).ok_or_else(|| Error::invalid_device(problem))
}

/// Leaves out the browser's arguments and all of a URL but its host, because they can hold secrets.
impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut device = formatter.debug_struct("Device");
        match &self.kind {
            Kind::Launch => device.field("launch", &self.launch.browser),
            Kind::Attach(url) => device.field("attach", &Endpoint::parse(url)),
            Kind::Feed(_) => device.field("feed", &true),
            Kind::Absent(reason) => device.field("absent", reason),
        };
        device.finish_non_exhaustive()
    }
}
