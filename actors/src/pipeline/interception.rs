//! Has the browser show each request before it goes out, which is the only way to the bodies sent as a page unloads.
//!
//! It only observes: each request is let go unchanged. The network log stays the judge of what was sent.

use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, ActorFutureExt, AsyncContext, Context, Handler, Message, SpawnHandle, WrapFuture};
use futures_util::future::join_all;
use serde_json::json;
use tokio::sync::{oneshot, watch};

use super::Actors;
use super::chosen_files::ChosenFiles;
use super::release::Releases;
use crate::cdp::{Link, PausedRequest};
use crate::clock;
use crate::coverage::Notice;
use crate::netlog::InterceptedBody;
use crate::router::{Input, Query};
use crate::supervisor::{Ask, Edge};

/// How often it asks whether interception must be restarted or ended.
const CHECK_INTERVAL: Duration = Duration::from_secs(5);
/// An upload that has not gone out after this long may be one that is paused for good.
const MAX_UPLOAD_WAIT: Duration = Duration::from_secs(2);
/// How long a restart waits for the browser to finish with a large body. One of 20 MiB took it 11 s on a busy machine.
const MAX_CATCH_UP: Duration = Duration::from_secs(60);
/// How long an upload is held back for a file that its page is still reading.
const MAX_FILE_WAIT: Duration = Duration::from_millis(800);

#[derive(Message)]
#[rtype(result = "()")]
pub enum Need {
    /// A window that reads content is about to start. The answer comes once every target is intercepted.
    Begin {
        id: String,
        max_duration: Duration,
        ready: oneshot::Sender<()>,
    },
    End {
        id: String,
    },
}

struct Running {
    link: Link,
    /// The tap ends once this is dropped.
    _tap: Arc<()>,
}

pub struct Interceptor {
    actors: Actors,
    /// Each window that needs it, and when that closes itself.
    windows: Vec<(String, Instant)>,
    running: Option<Running>,
    timer: Option<SpawnHandle>,
}

impl Interceptor {
    pub fn new(actors: Actors) -> Self {
        Self { actors, windows: Vec::new(), running: None, timer: None }
    }

    /// Nothing else is handled until it is done, so a second window never starts on half of it.
    fn restart(&mut self, ready: Option<oneshot::Sender<()>>, context: &mut Context<Self>) {
        self.timer.take().map(|timer| context.cancel_future(timer));
        let is_needed = self.is_needed();
        let restarting = restart(self.actors.clone(), self.running.take(), is_needed);
        context.wait(restarting.into_actor(self).map(move |running, this, context| {
            this.running = running;
            ready.map(|ready| ready.send(()));
            this.timer = is_needed.then(|| this.check_later(context));
        }));
    }

    /// What a page sends during a restart is not intercepted, so there is one only when something calls for it.
    fn check_later(&self, context: &mut Context<Self>) -> SpawnHandle {
        let (actors, link) = (self.actors.clone(), self.running.as_ref().map(|running| running.link.clone()));
        let checking = async move {
            tokio::time::sleep(CHECK_INTERVAL).await;
            match link {
                Some(link) if !link.is_closed() => has_stuck_upload(&actors, &link).await,
                _ => true,
            }
        };
        context.spawn(checking.into_actor(self).map(|is_broken, this, context| {
            if is_broken || !this.is_needed() {
                this.restart(None, context);
            } else {
                this.timer = Some(this.check_later(context));
            }
        }))
    }

    fn is_needed(&mut self) -> bool {
        self.windows.retain(|(_, expires)| *expires > clock::now());
        !self.windows.is_empty() && self.actors.is_alive()
    }
}

/// Chromium drops an event of over 256 MiB without a word, and the request in it stays paused until interception is
/// turned off. The only sign is a large upload that does not go out.
async fn has_stuck_upload(actors: &Actors, link: &Link) -> bool {
    let oldest = actors.route(Query::OldestWaitingUpload).await.ok().flatten();
    let is_stuck = oldest.is_some_and(|reported_at| reported_at + MAX_UPLOAD_WAIT < clock::now());
    if is_stuck {
        // If its event were still on its way, the app could finish and end the window, whose barrier would then be
        // stuck behind that event. So the browser is first asked a command, to catch up with it.
        let _ = link.call("", "Browser.getVersion", json!({}), MAX_CATCH_UP).await;
    }
    is_stuck
}

async fn restart(actors: Actors, before: Option<Running>, is_needed: bool) -> Option<Running> {
    if let Some(Running { link, .. }) = &before {
        link.send_unanswered("", "Fetch.disable", json!({}));
    }
    if !is_needed {
        return None;
    }
    let running = match before.filter(|before| !before.link.is_closed()) {
        Some(before) => before,
        None => {
            // The barrier has every target attached, so that each can be renewed.
            actors.barrier(Edge::Start).await;
            listen(&actors, actors.link().await.ok()?)
        }
    };
    let (link, timeout) = (&running.link, actors.limits.edge_timeout);
    // A command that is answered late still takes effect, and the requests that it pauses must be let go.
    let _ = link.call("", "Fetch.enable", json!({"patterns": [{"urlPattern": "http*"}]}), timeout).await;
    // A target that was there before is intercepted only once its loaders are renewed, which this pair of commands does.
    let renew = async |session| {
        link.send_unanswered(session, "Fetch.enable", json!({"patterns": [{"urlPattern": "netproof:none"}]}));
        link.call(session, "Fetch.disable", json!({}), timeout).await
    };
    let sessions = actors.supervise(Ask::Sessions).await.unwrap_or_default();
    join_all(sessions.iter().map(|session| renew(session.as_str()))).await;
    Some(running)
}

fn listen(actors: &Actors, link: Link) -> Running {
    let (tap, router, answering) = (Arc::new(()), actors.router.clone(), link.clone());
    let (is_wanted, max_bytes) = (Arc::downgrade(&tap), actors.limits.max_body_bytes);
    let (mut releases, chosen) = (Releases::default(), watch::Sender::<ChosenFiles>::default());
    actors.taps.add(move |envelope, frame| {
        if is_wanted.strong_count() == 0 {
            return false;
        }
        if envelope.method == "Runtime.bindingCalled" {
            chosen.send_modify(|chosen| chosen.handle_call(frame));
        } else if envelope.method == "Fetch.requestPaused"
            && envelope.session.is_empty()
            && let Ok(paused) = PausedRequest::of(frame)
        {
            if paused.is_navigation {
                router.do_send(Input::Notice(Notice::NavigationIntercepted));
            }
            if let Some(values) = Some(paused.credentials()).filter(|values| !values.is_empty()) {
                router.do_send(Input::Credentials(paused.url.decode().into(), values));
            }
            let (release, parts) = (releases.params_for(&paused), paused.body_parts(max_bytes));
            let (method, url, key) = (paused.method.decode().into(), paused.url.decode().into(), paused.network_key());
            let awaits_a_file = parts.contains(&None) && chosen.borrow().is_reading();
            let (router, answering, chosen) = (router.clone(), answering.clone(), chosen.clone());
            let let_go = move |chosen: &ChosenFiles| {
                answering.send_unanswered("", "Fetch.continueRequest", release);
                if let Some((body, size)) = chosen.body_of(parts, max_bytes) {
                    let (size, at) = (size as u64, clock::now());
                    router.do_send(Input::Intercepted(Box::new(InterceptedBody { method, url, key, size, body, at })));
                }
            };
            if awaits_a_file {
                // A form can be sent as soon as its file is chosen, and its page would be gone before it had read that.
                actix::spawn(async move {
                    let mut changes = chosen.subscribe();
                    let settled = changes.wait_for(|chosen| !chosen.is_reading());
                    if tokio::time::timeout(MAX_FILE_WAIT, settled).await.is_err() {
                        chosen.send_modify(ChosenFiles::stop_waiting);
                    }
                    let_go(&chosen.borrow());
                });
            } else {
                let_go(&chosen.borrow());
            }
        }
        true
    });
    Running { link, _tap: tap }
}

impl Actor for Interceptor {
    type Context = Context<Self>;
}

impl Handler<Need> for Interceptor {
    type Result = ();

    fn handle(&mut self, need: Need, context: &mut Context<Self>) {
        match need {
            Need::Begin { id, max_duration, ready } => {
                self.windows.retain(|(expired, _)| *expired != id);
                self.windows.push((id, clock::now() + max_duration));
                match &self.running {
                    Some(running) if !running.link.is_closed() => drop(ready.send(())),
                    _ => self.restart(Some(ready), context),
                }
            }
            Need::End { id } => {
                self.windows.retain(|(open, _)| *open != id);
                if self.windows.is_empty() && self.timer.is_some() {
                    self.restart(None, context);
                }
            }
        }
    }
}
