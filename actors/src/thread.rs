//! The thread that the actors run on. The host's runtime, if it has one, is never used.

use std::io;
use std::thread::JoinHandle;

use actix::{ArbiterHandle, System};
use tokio::sync::oneshot;

/// The actor thread ended, or the task panicked, before there was an answer.
#[derive(Debug, thiserror::Error)]
#[error("the observer has stopped")]
pub struct Stopped;

/// An actix system on a thread of its own, which ends when this is dropped.
#[derive(Debug)]
pub struct ActorThread {
    system: System,
    arbiter: ArbiterHandle,
    thread: Option<JoinHandle<()>>,
}

impl ActorThread {
    pub fn start() -> io::Result<Self> {
        let (started, running) = crossbeam_channel::bounded(1);
        let thread = std::thread::Builder::new().name("netproof".into()).spawn(move || {
            let runner = System::new();
            let _ = started.send(System::current());
            let _ = runner.run();
        })?;
        let system = running.recv().map_err(|_| io::Error::other("the actor thread could not start a runtime"))?;
        Ok(Self { arbiter: system.arbiter().clone(), system, thread: Some(thread) })
    }

    /// Runs a task on the thread. It starts at once and runs to its end, even if the returned future is dropped.
    pub fn run<T, Task, Make>(&self, make: Make) -> impl Future<Output = Result<T, Stopped>> + Send + use<T, Task, Make>
    where
        T: Send + 'static,
        Task: Future<Output = T> + 'static,
        Make: FnOnce() -> Task + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        self.arbiter.spawn_fn(move || {
            actix::spawn(async move { reply.send(make().await).ok() });
        });
        async { answer.await.map_err(|_| Stopped) }
    }

    /// Whether the caller is this thread, where waiting for it would never end.
    pub fn is_current(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| thread.thread().id() == std::thread::current().id())
    }
}

impl Drop for ActorThread {
    fn drop(&mut self) {
        self.system.stop();
        if !self.is_current()
            && let Some(thread) = self.thread.take()
        {
            let _ = thread.join();
        }
    }
}
