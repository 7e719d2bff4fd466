//! The handle that a host holds.

mod internal;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use netproof_actors::{ActorThread, ExtensionId, Named, Stopped};
use parking_lot::Mutex;

use crate::backend::Backend;
use crate::device::{Opened, Platform};
use crate::launcher::{BrowserProcess, PendingInstall};
use crate::visit::Reach;
use crate::{Device, Error, Settings, Stats, Summary, TargetInfo, WindowError, WindowSpec};

/// Observes one device, and opens and ends windows on it.
///
/// The work happens on a thread of the observer's own, so the async calls run on any executor, and their `_blocking`
/// twins work with or without one. Clones are cheap and share the device. Dropping the last one does what
/// [`close`](Self::close) does, and blocks until that is done.
#[derive(Clone)]
#[non_exhaustive]
pub struct Observer(Arc<Shared>);

struct Shared {
    backend: Backend,
    platform: Option<Platform>,
    cdp_url: Option<String>,
    extension: Option<ExtensionId>,
    is_only_extension: bool,
    pending_install: Arc<tokio::sync::Mutex<Option<PendingInstall>>>,
    browser: Arc<Mutex<Option<BrowserProcess>>>,
    closed: AtomicBool,
    thread: ActorThread,
}

impl Observer {
    /// Launches the device or starts connecting to it. Nothing is recorded until a window starts.
    ///
    /// A launch that fails is an error. A browser to attach to that cannot be reached is not: the observer keeps trying.
    pub async fn new(device: Device, settings: Settings) -> Result<Self, Error> {
        let thread = ActorThread::start().map_err(Error::Thread)?;
        // If this future is dropped, so is the thread, and with it the task and a half-launched browser.
        let opening = thread.run(move || async move { device.open(&settings).await });
        let Opened { backend, platform, extension, is_only_extension, pending_install, browser, cdp_url } =
            opening.await.map_err(stopped)??;
        let pending_install = Arc::new(pending_install.into());
        let (browser, closed) = (Arc::new(Mutex::new(browser)), AtomicBool::new(false));
        Ok(Self(Arc::new(Shared {
            backend,
            platform,
            cdp_url,
            extension,
            is_only_extension,
            pending_install,
            browser,
            closed,
            thread,
        })))
    }

    /// Opens a window. It holds every request that an owned target makes after this returns.
    ///
    /// A window that is refused costs the open ones nothing.
    pub async fn start(&self, window: WindowSpec) -> Result<(), Error> {
        let id = window.id().to_owned();
        self.ask(|backend| async move { backend.start(window).await }).await?;
        self.install_in(id).await
    }

    /// Ends the window with this id, once every request made before the call is in.
    pub async fn end(&self, id: &str) -> Result<Summary, Error> {
        let id = id.to_owned();
        self.ask(|backend| async move { backend.end(&id).await }).await
    }

    /// Finishes the visit inside the window with this id, and then ends that window.
    ///
    /// The time of every observed page, frame and worker is run forward by the window's `fast_forward_ms`, and each
    /// page is left, so that the app sends what it has queued. An extension's worker is then restarted, each of its
    /// alarms goes off once, and its time is run forward again. Afterwards those tabs are closed and those workers are
    /// stopped. A feed and a mobile app have no visit to finish, so there it does what [`end`](Self::end) does.
    pub async fn finish(&self, id: &str) -> Result<Summary, Error> {
        self.finish_within(id, self.whole_reach()).await
    }

    /// Like [`finish`](Self::finish), for the tabs with these CDP target ids and their popups. No other is touched.
    pub async fn finish_tabs(&self, id: &str, tabs: Vec<String>) -> Result<Summary, Error> {
        self.finish_within(id, Reach::of_tabs(tabs)).await
    }

    /// Gives the values of a window's [`canaries_later`](WindowSpec::canaries_later), before that window ends. They are
    /// searched for in all that it saw, and hidden in every open window.
    pub async fn give_canaries(
        &self,
        id: &str,
        canaries: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<(), Error> {
        let (id, given) = (id.to_owned(), Named::of(canaries));
        self.ask(|backend| async move { backend.give_canaries(&id, given).await }).await
    }

    /// Stops the extension's service worker, as Chromium does when one is idle, and returns once it runs again.
    ///
    /// It loses all that it had not stored. With the witness, the windows that are open stay `complete`.
    pub async fn restart_worker(&self) -> Result<(), Error> {
        let no_extension = || Error::Restart { problem: "no extension was loaded or named".into() };
        let root = self.extension_root().ok_or_else(no_extension)?;
        self.ask(|backend| async move { backend.restart_worker(&root).await }).await
    }

    /// The targets that a window would observe now.
    pub async fn targets(&self) -> Result<Vec<TargetInfo>, Error> {
        self.ask(|backend| async move { backend.targets().await }).await
    }

    /// Lets go of the device, for all clones. A launched browser is stopped and its profile removed.
    ///
    /// End the windows that you want summaries of first: later calls fail. Closing again does nothing.
    pub async fn close(&self) {
        self.0.close().await;
    }

    /// The blocking form of [`new`](Self::new).
    pub fn new_blocking(device: Device, settings: Settings) -> Result<Self, Error> {
        block_on(Self::new(device, settings))
    }

    /// The blocking form of [`start`](Self::start).
    pub fn start_blocking(&self, window: WindowSpec) -> Result<(), Error> {
        self.wait_for(self.start(window))
    }

    /// The blocking form of [`end`](Self::end).
    pub fn end_blocking(&self, id: &str) -> Result<Summary, Error> {
        self.wait_for(self.end(id))
    }

    /// The blocking form of [`finish`](Self::finish).
    pub fn finish_blocking(&self, id: &str) -> Result<Summary, Error> {
        self.wait_for(self.finish(id))
    }

    /// The blocking form of [`finish_tabs`](Self::finish_tabs).
    pub fn finish_tabs_blocking(&self, id: &str, tabs: Vec<String>) -> Result<Summary, Error> {
        self.wait_for(self.finish_tabs(id, tabs))
    }

    /// The blocking form of [`give_canaries`](Self::give_canaries).
    pub fn give_canaries_blocking(
        &self,
        id: &str,
        canaries: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<(), Error> {
        self.wait_for(self.give_canaries(id, canaries))
    }

    /// The blocking form of [`restart_worker`](Self::restart_worker).
    pub fn restart_worker_blocking(&self) -> Result<(), Error> {
        self.wait_for(self.restart_worker())
    }

    /// The blocking form of [`targets`](Self::targets).
    pub fn targets_blocking(&self) -> Result<Vec<TargetInfo>, Error> {
        self.wait_for(self.targets())
    }

    /// The blocking form of [`close`](Self::close).
    pub fn close_blocking(&self) {
        self.0.close_blocking();
    }

    /// The device's counters at this moment.
    ///
    /// It waits for nothing, so a broker's are those last heard while a window was open.
    pub fn stats(&self) -> Stats {
        self.0.backend.stats()
    }

    /// Where a tool such as Playwright or Puppeteer can connect to the same browser. A feed or a mobile app has none.
    pub fn cdp_url(&self) -> Option<&str> {
        self.0.cdp_url.as_deref()
    }

    /// Installs an extension that has waited for a window. If that fails, the window with this id is given up.
    async fn install_in(&self, window: String) -> Result<(), Error> {
        let pending = self.0.pending_install.clone();
        self.ask(|backend| async move {
            let mut pending = pending.lock().await;
            let Some(install) = pending.as_ref() else { return Ok(()) };
            let installed = install.carry_out().await;
            match installed {
                Ok(()) => *pending = None,
                Err(_) => drop(backend.end(&window).await),
            }
            installed
        })
        .await
    }

    /// Runs a task on the observer's thread. It fails only if the observer has stopped.
    pub(crate) async fn run<T, Task>(&self, make: impl FnOnce(Backend) -> Task + Send + 'static) -> Result<T, Error>
    where
        T: Send + 'static,
        Task: Future<Output = T> + 'static,
    {
        if self.0.closed.load(Relaxed) {
            return Err(WindowError::Stopped.into());
        }
        let backend = self.0.backend.clone();
        self.0.thread.run(move || make(backend)).await.map_err(stopped)
    }

    /// Like [`run`](Self::run), for a task that can fail.
    pub(crate) async fn ask<T, E, Task>(&self, make: impl FnOnce(Backend) -> Task + Send + 'static) -> Result<T, Error>
    where
        T: Send + 'static,
        E: Into<Error> + Send + 'static,
        Task: Future<Output = Result<T, E>> + 'static,
    {
        self.run(make).await?.map_err(Into::into)
    }

    pub(crate) fn wait_for<T>(&self, call: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        if self.0.thread.is_current() { Err(Error::WouldDeadlock) } else { block_on(call) }
    }
}

impl Shared {
    /// Starts closing at once. The future only waits for it.
    fn close(&self) -> impl Future<Output = ()> + Send + use<> {
        self.closed.store(true, Relaxed);
        let (backend, browser) = (self.backend.clone(), self.browser.clone());
        let closed = self.thread.run(move || async move {
            backend.close().await;
            drop(browser.lock().take());
        });
        async { closed.await.unwrap_or_default() }
    }

    fn close_blocking(&self) {
        let closed = self.close();
        if !self.thread.is_current() {
            block_on(closed);
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.close_blocking();
    }
}

/// To a host, an actor thread that has ended is the same as a pipeline that has.
fn stopped(_: Stopped) -> Error {
    WindowError::Stopped.into()
}

/// In a tokio task that has used up its budget, a channel stays pending until the task yields, which a blocked one cannot.
pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    pollster::block_on(tokio::task::coop::unconstrained(future))
}

impl fmt::Debug for Observer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Observer").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Waker};

    use super::*;

    #[tokio::test]
    async fn blocking_calls_return_in_a_task_that_has_used_up_its_budget() {
        let mut context = Context::from_waker(Waker::noop());
        while std::pin::pin!(tokio::task::coop::consume_budget()).poll(&mut context).is_ready() {}
        let observer = Observer::new_blocking(Device::feed().0, Settings::default()).unwrap();
        observer.start_blocking(WindowSpec::new("spent")).unwrap();
        assert_eq!(observer.end_blocking("spent").unwrap().id, "spent");
    }
}
