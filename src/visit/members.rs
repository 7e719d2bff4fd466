//! Which tabs, frames and workers take part in a visit.

use std::collections::HashSet;

use futures_util::future::join_all;
use netproof_actors::Pipeline;
use netproof_actors::cdp::CallError;
use serde_json::json;
use tokio::time::timeout;
use url::Url;

use super::sessions::{ANSWER_TIMEOUT, Session, Sessions, Target};

/// What a visit is made of, besides the frames, popups and workers that belong to it.
#[derive(Clone, Default)]
pub(crate) struct Reach {
    /// The target ids of tabs.
    pub tabs: Vec<String>,
    /// Whether every page and worker of a site is in it.
    pub has_all_sites: bool,
    /// How the URLs begin of an extension that is in it.
    pub extension_root: Option<String>,
}

impl Reach {
    pub fn of_tabs(tabs: Vec<String>) -> Self {
        Self { tabs, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.tabs.is_empty() && !self.is_open_ended()
    }

    /// Whether it has more than the tabs that it names.
    pub fn is_open_ended(&self) -> bool {
        self.has_all_sites || self.extension_root.is_some()
    }

    /// A blank tab has no visit to finish, but someone can act on it.
    fn with_blank_tabs(mut self, targets: &[Target]) -> Self {
        if self.has_all_sites {
            self.tabs.extend(
                targets.iter().filter(|it| it.is_tab() && it.url.starts_with("about:")).map(|it| it.target_id.clone()),
            );
        }
        self
    }

    fn has(&self, target: &Target) -> bool {
        let is_of_extension = self.extension_root.as_ref().is_some_and(|root| target.url.starts_with(root));
        let is_of_site = !["chrome", "devtools:", "about:"].iter().any(|start| target.url.starts_with(start));
        self.tabs.contains(&target.target_id)
            || is_of_extension && target.kind != "iframe" && (target.has_document() || target.is_worker())
            || self.has_all_sites && is_of_site && !target.url.is_empty() && (target.is_tab() || target.is_worker())
    }
}

pub struct Members {
    pub sessions: Sessions,
    reach: Reach,
    /// The ids of the targets that have taken part, also of those that have gone since.
    joined: HashSet<String>,
    /// The sessions that report their frames, dedicated workers and dialogs.
    prepared: HashSet<String>,
}

impl Members {
    pub async fn find(pipeline: &Pipeline, reach: Reach) -> Result<Self, CallError> {
        let sessions = Sessions::open(pipeline).await?;
        let mut members = Self { sessions, reach, joined: HashSet::new(), prepared: HashSet::new() };
        members.take_in_new().await;
        Ok(members)
    }

    pub async fn take_in_blank_tabs(&mut self) {
        let targets = self.sessions.targets().await.unwrap_or_default();
        self.reach = std::mem::take(&mut self.reach).with_blank_tabs(&targets);
        self.take_in_new().await;
    }

    /// A worker that has stopped keeps its id, and joins anew when it runs again.
    pub fn forget_stopped(&mut self, workers: &[Session]) {
        let attached = self.sessions.all();
        for worker in workers.iter().filter(|worker| attached.iter().all(|session| session.id != worker.id)) {
            self.joined.remove(&worker.target.target_id);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.joined.is_empty()
    }

    /// Attaches to what has come to belong to the visit, and gives the browser's other targets.
    pub async fn take_in_new(&mut self) -> Vec<Target> {
        let mut others = self.sessions.targets().await.unwrap_or_default();
        // Each round can bring frames, which have frames and workers of their own.
        for _ in 0..=others.len() {
            self.prepare_new_sessions().await;
            others.retain(|target| !self.joined.contains(&target.target_id));
            let members = self.sessions.all();
            let new: Vec<_> = others.iter().filter(|target| self.belongs(target, &members, &others)).collect();
            self.joined.extend(new.iter().map(|target| target.target_id.clone()));
            join_all(new.iter().map(|target| self.sessions.attach(target))).await;
            if self.sessions.all().iter().all(|session| self.prepared.contains(&session.id)) {
                break;
            }
        }
        others
    }

    async fn prepare_new_sessions(&mut self) {
        let mut new = self.sessions.all();
        new.retain(|session| self.prepared.insert(session.id.clone()));
        self.joined.extend(new.iter().map(|session| session.target.target_id.clone()));
        let sessions = &self.sessions;
        let prepare = async |session: &Session| {
            let children = json!({
                "autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true,
                "filter": [{"type": "iframe"}, {"type": "worker"}],
            });
            let _ = tokio::join!(
                sessions.call(&session.id, "Page.enable", json!({})),
                sessions.call(&session.id, "Target.setAutoAttach", children),
            );
        };
        // A dedicated worker can start others. It refuses the first command, which does no harm.
        join_all(new.iter().filter(|session| !session.target.is_worker()).map(prepare)).await;
    }

    fn belongs(&self, target: &Target, members: &[Session], others: &[Target]) -> bool {
        let is_popup = target.is_tab() && target.opener_id.as_ref().is_some_and(|opener| self.joined.contains(opener));
        let may_use_it = |user: &Target| user.has_document() && have_one_origin(user, target);
        let is_own_worker = target.is_worker()
            && members.iter().any(|member| may_use_it(&member.target))
            && !others.iter().any(may_use_it);
        self.reach.has(target) || is_popup || is_own_worker
    }

    /// The threads that run documents from outside the visit. Only those in a member's browser context can be shared.
    pub async fn threads_of(&self, others: &[Target]) -> HashSet<String> {
        let contexts: HashSet<_> = self.sessions.all().into_iter().map(|it| it.target.browser_context_id).collect();
        let neighbours = others.iter().filter(|it| it.has_document() && contexts.contains(&it.browser_context_id));
        let thread_of = async |target: &Target| {
            let session = self.sessions.attach(target).await.ok()?;
            let thread = self.sessions.thread_of(&session).await;
            self.sessions.detach(&session).await;
            thread.ok()
        };
        join_all(neighbours.map(thread_of)).await.into_iter().flatten().collect()
    }

    /// Closes the tabs, and an extension's offscreen document.
    pub async fn close_documents(&self) {
        let (sessions, mut closing) = (&self.sessions, self.sessions.targets().await.unwrap_or_default());
        let has_other_tab = closing.iter().any(|target| target.is_tab() && !self.joined.contains(&target.target_id));
        closing.retain(|target| {
            self.joined.contains(&target.target_id) && target.kind != "iframe" && target.has_document()
        });
        // A browser exits with its last tab.
        if !has_other_tab && closing.iter().any(Target::is_tab) && self.reach.is_open_ended() {
            let _ = sessions.call_browser("Target.createTarget", json!({"url": "about:blank"})).await;
        }
        let close =
            |target: &Target| sessions.call_browser("Target.closeTarget", json!({"targetId": target.target_id}));
        join_all(closing.iter().map(close)).await;
        let gone = sessions.wait_until(|attached| attached.values().all(|session| !session.target.is_tab()));
        let _ = timeout(ANSWER_TIMEOUT, gone).await;
    }

    /// That ends the last of the visit's renderers. A worker starts again when it is needed.
    pub async fn stop_workers(&self, pipeline: &Pipeline) {
        for worker in self.sessions.all().iter().filter(|session| session.target.is_worker()) {
            pipeline.expect_stop(&worker.target.target_id).await;
            let _ =
                self.sessions.call_browser("Target.closeTarget", json!({"targetId": worker.target.target_id})).await;
        }
    }
}

pub fn have_one_origin(one: &Target, other: &Target) -> bool {
    let origin = |target: &Target| Url::parse(&target.url).ok().map(|url| url[..url::Position::AfterPort].to_owned());
    one.browser_context_id == other.browser_context_id && origin(one).is_some_and(|it| Some(it) == origin(other))
}
