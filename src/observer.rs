//! The handle that a host holds.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use netproof_actors::cdp::{CallError, Link, Taps};
use netproof_actors::{ActorThread, Attachment, ExtensionId, Mark, Pipeline, Source};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;

use crate::broker::BrokerClient;
use crate::device::{Opened, UNKNOWN_DEVICE};
use crate::error::stopped;
use crate::launcher::Browser;
use crate::recipe::DeviceKind;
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
    pipeline: Pipeline,
    /// With one, the windows are the broker's, and the pipeline serves only to drive a browser.
    broker: Option<Arc<BrokerClient>>,
    kind: Option<DeviceKind>,
    cdp_url: Option<String>,
    extension: Option<ExtensionId>,
    browser: Arc<Mutex<Option<Browser>>>,
    closed: AtomicBool,
    thread: ActorThread,
}

/// Why a CDP command gave no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    #[error(transparent)]
    Observer(#[from] Error),
    #[error(transparent)]
    Call(#[from] CallError),
}

impl Observer {
    /// Launches the device or starts connecting to it. Nothing is recorded until a window starts.
    ///
    /// A launch that fails is an error. A browser to attach to that cannot be reached is not: the observer keeps trying.
    pub async fn new(device: Device, settings: Settings) -> Result<Self, Error> {
        let thread = ActorThread::start().map_err(Error::Thread)?;
        // If this future is dropped, so is the thread, and with it the task and a half-launched browser.
        let opening = thread.run(move || async move {
            let Opened { source, browser, cdp_url, broker } = device.open(&settings).await?;
            let extension = if let Source::Browser(browser) = &source { browser.extension.clone() } else { None };
            let kind = match source {
                Source::Metro(_) | Source::Absent { device: "mobile", .. } => Some(DeviceKind::Mobile),
                Source::Absent { device: UNKNOWN_DEVICE, .. } => None,
                _ => Some(DeviceKind::Browser),
            };
            Ok::<_, Error>((Pipeline::spawn(source, settings.limits), broker, kind, browser, cdp_url, extension))
        });
        let (pipeline, broker, kind, browser, cdp_url, extension) = opening.await.map_err(stopped)??;
        let browser = Arc::new(Mutex::new(browser));
        Ok(Self(Arc::new(Shared {
            pipeline,
            broker,
            kind,
            cdp_url,
            extension,
            browser,
            closed: AtomicBool::new(false),
            thread,
        })))
    }

    /// Opens a window. It holds every request that an owned target makes after this returns.
    ///
    /// A window that is refused costs the open ones nothing.
    pub async fn start(&self, window: WindowSpec) -> Result<(), Error> {
        if let Some(broker) = self.broker() {
            return self.ask(|_| async move { broker.start(window).await }).await;
        }
        self.ask(|pipeline| async move { pipeline.start(window).await }).await
    }

    /// Ends the window with this id, once every request made before the call is in.
    pub async fn end(&self, id: &str) -> Result<Summary, Error> {
        let id = id.to_owned();
        if let Some(broker) = self.broker() {
            return self.ask(|_| async move { broker.end(&id).await }).await;
        }
        self.ask(|pipeline| async move { pipeline.end(&id).await }).await
    }

    /// The targets that a window would observe now.
    pub async fn targets(&self) -> Result<Vec<TargetInfo>, Error> {
        if let Some(broker) = self.broker() {
            return self.ask(|_| async move { broker.targets().await }).await;
        }
        self.ask(|pipeline| async move { pipeline.targets().await }).await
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

    /// The blocking form of [`targets`](Self::targets).
    pub fn targets_blocking(&self) -> Result<Vec<TargetInfo>, Error> {
        self.wait_for(self.targets())
    }

    /// The blocking form of [`close`](Self::close).
    pub fn close_blocking(&self) {
        self.0.close_blocking();
    }

    /// The device's counters at this moment. It waits for nothing, so a broker's are those last heard while a window was open.
    pub fn stats(&self) -> Stats {
        self.0.broker.as_ref().map_or_else(|| self.0.pipeline.stats(), |broker| broker.stats())
    }

    /// Where a tool such as Playwright or Puppeteer can connect to the same browser. A feed or a mobile app has no such URL.
    pub fn cdp_url(&self) -> Option<&str> {
        self.0.cdp_url.as_deref()
    }

    /// The extension that the device is, if it is one.
    pub(crate) fn extension_id(&self) -> Option<&str> {
        self.0.extension.as_ref().map(ExtensionId::as_str)
    }

    /// The browser's one connection and its events, for the page driver.
    pub(crate) async fn connection(&self) -> Result<(Link, Taps), Error> {
        let link = self.ask(|pipeline| async move { pipeline.link().await }).await?;
        Ok((link, self.0.pipeline.taps()))
    }

    /// Whether the device has a connection, and how many it has had.
    pub(crate) fn attachment(&self) -> watch::Receiver<Attachment> {
        self.0.pipeline.attachment()
    }

    /// Every raw event of the device.
    pub(crate) fn taps(&self) -> Taps {
        self.0.pipeline.taps()
    }

    /// Has the device report requests, with no window.
    pub(crate) async fn collect(&self) -> Result<(), Error> {
        self.ask(|pipeline| async move {
            pipeline.collect().await;
            Ok::<_, Error>(())
        })
        .await
    }

    /// Sends a CDP command to a mobile runtime. The wait for one that is rotating counts towards `timeout`.
    pub(crate) async fn command(&self, method: &str, params: Value, timeout: Duration) -> Result<Value, CommandError> {
        let method = method.to_owned();
        if let Some(broker) = self.broker() {
            return self
                .ask(move |_| async move { Ok::<_, Error>(broker.command(&method, params, timeout).await) })
                .await?;
        }
        self.ask(move |pipeline| async move {
            let call = async {
                Ok(pipeline.link().await.map_err(Error::from)?.call("", &method, params, Duration::MAX).await?)
            };
            let answer = tokio::time::timeout(timeout, call).await;
            Ok::<_, Error>(answer.unwrap_or_else(|_| Err(CallError::TimedOut { method, timeout }.into())))
        })
        .await?
    }

    /// Opens the window over a whole run.
    pub(crate) async fn start_run(&self, id: &str) -> Result<(), Error> {
        let id = id.to_owned();
        if let Some(broker) = self.broker() {
            return self.ask(|_| async move { broker.start_run(id).await }).await;
        }
        self.ask(|pipeline| async move { pipeline.start_run(id).await }).await
    }

    /// Puts a node's start or end on the timeline of a run's window.
    pub(crate) async fn mark(&self, id: &str, mark: Mark) -> Result<(), Error> {
        let (id, broker) = (id.to_owned(), self.broker());
        self.ask(|pipeline| async move {
            match broker {
                Some(broker) => broker.mark(id, mark).await,
                None => pipeline.mark(id, mark).await,
            }
            Ok::<_, Error>(())
        })
        .await
    }

    /// `None` for a broker that could not be asked.
    pub(crate) fn kind(&self) -> Option<DeviceKind> {
        self.0.kind
    }

    /// The broker that this observer is a client of.
    pub(crate) fn broker(&self) -> Option<Arc<BrokerClient>> {
        self.0.broker.clone()
    }

    pub(crate) async fn ask<T, E, Task>(&self, make: impl FnOnce(Pipeline) -> Task + Send + 'static) -> Result<T, Error>
    where
        T: Send + 'static,
        E: Into<Error> + Send + 'static,
        Task: Future<Output = Result<T, E>> + 'static,
    {
        if self.0.closed.load(Relaxed) {
            return Err(WindowError::Stopped.into());
        }
        let pipeline = self.0.pipeline.clone();
        self.0.thread.run(move || make(pipeline)).await.map_err(stopped)?.map_err(Into::into)
    }

    pub(crate) fn wait_for<T>(&self, call: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        if self.0.thread.is_current() { Err(Error::WouldDeadlock) } else { block_on(call) }
    }
}

impl Shared {
    /// Starts closing at once. The future only waits for it.
    fn close(&self) -> impl Future<Output = ()> + Send + use<> {
        self.closed.store(true, Relaxed);
        let (pipeline, broker, browser) = (self.pipeline.clone(), self.broker.clone(), self.browser.clone());
        let closed = self.thread.run(move || async move {
            if let Some(broker) = broker {
                broker.close().await;
            }
            pipeline.shutdown().await;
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
