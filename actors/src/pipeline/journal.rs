//! The order in which a journal's calls go through a device's actors.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

use actix::{Actor, Addr};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::oneshot;

use super::Pipeline;
use crate::cdp::{PING, SessionId};
use crate::content::canary::HiddenValues;
use crate::journal::{Found, Input, JournalActor, Transfer};
use crate::supervisor::{Ask, JournalAsk};
use crate::{JournalError, JournalOptions, JournalPage, JournalQuery, ResponseBody, ResponseRecord};

const BODY_TIMEOUT: Duration = Duration::from_secs(10);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(10);
/// A page that shows a dialog answers nothing, and must not hold up a listing for long.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// A journal's actor, which ends when this is dropped.
pub struct JournalHandle {
    actor: Addr<JournalActor>,
    allow_undeclared_length: bool,
    hidden: Arc<Mutex<HiddenValues>>,
}

/// Gives each journal the canaries of every window that is open at any time in its life.
#[derive(Default)]
pub(super) struct JournalCanaries {
    of_windows: VecDeque<(String, Vec<String>)>,
    journals: Vec<Weak<Mutex<HiddenValues>>>,
}

impl JournalCanaries {
    /// Windows that close themselves may never be ended, so only this many of the newest are remembered.
    const MAX_WINDOWS: usize = 64;

    pub fn add<'a>(&mut self, window: &str, values: impl Iterator<Item = &'a str>) {
        let values: Vec<String> = values.map(Into::into).collect();
        if !values.is_empty() {
            self.journals.iter().filter_map(Weak::upgrade).for_each(|hidden| hidden.lock().add(&values));
            self.of_windows.truncate(Self::MAX_WINDOWS - 1);
            self.of_windows.push_front((window.into(), values));
        }
    }

    pub fn handle_end(&mut self, id: &str) {
        self.of_windows.retain(|(window, _)| window != id);
    }

    fn add_journal(&mut self) -> Arc<Mutex<HiddenValues>> {
        let hidden = Arc::<Mutex<HiddenValues>>::default();
        hidden.lock().add(self.of_windows.iter().flat_map(|(_, values)| values));
        self.journals.retain(|journal| journal.strong_count() > 0);
        self.journals.push(Arc::downgrade(&hidden));
        hidden
    }
}

impl Pipeline {
    /// Starts a journal with no tabs.
    pub async fn journal(&self, options: JournalOptions) -> Result<JournalHandle, JournalError> {
        let allow_undeclared_length = options.allow_undeclared_length;
        let begun = self.begin_journal().await;
        let start = |()| JournalHandle {
            actor: JournalActor::new(options).start(),
            allow_undeclared_length,
            hidden: self.hidden.lock().add_journal(),
        };
        begun.map(start).ok_or(JournalError::NotABrowser)
    }

    /// `None` if the device is not a browser.
    async fn begin_journal(&self) -> Option<()> {
        self.actors.supervise(|reply| Ask::Journal(JournalAsk::Begin(reply))).await
    }

    /// Returns once the tab's responses are recorded.
    pub async fn own_tab(&self, journal: &JournalHandle, tab: &str) -> Result<(), JournalError> {
        let owning = async {
            let link = self.link().await.ok()?;
            self.begin_journal().await?;
            // The tab's attach event comes before this answer.
            link.call("", "Target.getTargetInfo", json!({"targetId": tab}), COMMAND_TIMEOUT).await.ok()?;
            journal.actor.do_send(Input::Connected(link.clone()));
            let own = |reply| Ask::Journal(JournalAsk::Own { journal: journal.actor.clone(), tab: tab.into(), reply });
            let session = self.actors.supervise(own).await?;
            link.call(&session, PING, json!({}), COMMAND_TIMEOUT).await.ok()
        };
        owning.await.map(drop).ok_or(JournalError::TabUnavailable)
    }

    /// Lists what has arrived, once the journal's targets have handed over their events.
    pub async fn list(&self, journal: &JournalHandle, query: JournalQuery) -> Option<JournalPage> {
        let sessions =
            self.actors.supervise(|reply| Ask::Journal(JournalAsk::Sessions(journal.actor.clone(), reply))).await;
        if let Some((link, sessions)) = sessions {
            let flush = |session| link.call(SessionId::as_str(session), PING, json!({}), FLUSH_TIMEOUT);
            join_all(sessions.iter().map(flush)).await;
        }
        let mut page = journal.ask(|reply| Input::List(query, reply)).await?;
        page.records.iter_mut().for_each(|record| journal.hide_canaries(record));
        Some(page)
    }
}

impl JournalHandle {
    pub async fn read(&self, response_id: u64) -> Result<ResponseBody, JournalError> {
        let found = self.ask(|reply| Input::Find(response_id, reply)).await.flatten();
        let Found { mut record, request_id, origin, mut transfer, link } = found.ok_or(JournalError::NotFound)?;
        self.hide_canaries(&mut record);
        transfer.borrow().check_headers(self.allow_undeclared_length)?;
        let over = tokio::time::timeout(BODY_TIMEOUT, transfer.wait_for(Transfer::is_over)).await;
        let transfer = *over.map_err(|_| JournalError::Timeout)?.map_err(|_| JournalError::NotFound)?;
        transfer.size()?;
        for session in &origin.sessions {
            let params = json!({"requestId": request_id.as_str()});
            if let Ok(reply) = link.call(session, "Network.getResponseBody", params, COMMAND_TIMEOUT / 2).await {
                return transfer.body(record, &reply);
            }
        }
        Err(JournalError::Unavailable)
    }

    fn hide_canaries(&self, record: &mut ResponseRecord) {
        let scrubber = self.hidden.lock().scrubber();
        for text in [&mut record.url, &mut record.method, &mut record.content_type] {
            *text = scrubber.scrub(text).into_owned();
        }
    }

    async fn ask<T>(&self, input: impl FnOnce(oneshot::Sender<T>) -> Input) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.actor.do_send(input(reply));
        answer.await.ok()
    }
}

impl Drop for JournalHandle {
    fn drop(&mut self) {
        self.actor.do_send(Input::End);
    }
}
