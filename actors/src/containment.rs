//! Keeps a panic inside the actor that had it, because `actix::Supervisor` does not survive one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Poll;

/// Runs one step of an actor. After `None` the caller must reset what the step touched, and report a loss.
pub fn contain<T>(actor: &'static str, step: impl FnOnce() -> T) -> Option<T> {
    let guarded = AssertUnwindSafe(|| {
        #[cfg(test)]
        tripwire::trip(actor);
        step()
    });
    catch_unwind(guarded).inspect_err(|_| tracing::error!(actor, "an actor panicked")).ok()
}

/// Runs a task to its end. `None` if it panicked, with the same duty for the caller.
pub async fn contain_task<T>(name: &'static str, task: impl Future<Output = T>) -> Option<T> {
    let mut task = std::pin::pin!(task);
    std::future::poll_fn(|context| match contain(name, || task.as_mut().poll(context)) {
        Some(progress) => progress.map(Some),
        None => Poll::Ready(None),
    })
    .await
}

#[cfg(test)]
pub mod tripwire {
    use std::cell::Cell;

    thread_local!(static ARMED: Cell<Option<&'static str>> = const { Cell::new(None) });

    /// Makes the next step of `actor` on this thread panic.
    pub fn arm(actor: &'static str) {
        ARMED.set(Some(actor));
    }

    pub(super) fn trip(actor: &'static str) {
        if ARMED.get() == Some(actor) {
            ARMED.set(None);
            panic!("forced panic in the {actor} actor");
        }
    }
}
