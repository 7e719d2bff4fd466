//! The recent responses of chosen tabs.

use std::fmt;
use std::sync::Arc;

use netproof_actors::{JournalHandle, Pipeline, lost_journal_page};

use crate::backend::Backend;
use crate::observer::block_on;
use crate::{Error, JournalError, JournalOptions, JournalPage, JournalQuery, Observer, ResponseBody};

/// The newest 200 HTTP(S) responses of the tabs that it owns, in memory only.
///
/// It lists them without headers or cookies, and reads text bodies of up to 128 KiB. Clones share the journal and keep
/// its observer alive. It ends when the last one is dropped.
///
/// ```no_run
/// use netproof::{JournalOptions, JournalQuery, Observer};
///
/// # async fn receipt(observer: Observer, blank_tab: &str) -> Result<(), netproof::Error> {
/// let journal = observer.journal(JournalOptions::default()).await?;
/// journal.own_tab(blank_tab).await?;
/// // Navigate the tab, and drive the page.
/// for record in journal.list(JournalQuery::default().url_includes("/receipt")).await.records {
///     println!("{}", journal.read(record.response_id).await?.body);
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Journal {
    handle: Arc<JournalHandle>,
    observer: Observer,
}

impl Observer {
    /// Starts a journal, which records nothing until it [owns a tab](Journal::own_tab). The device must be a browser.
    pub async fn journal(&self, options: JournalOptions) -> Result<Journal, Error> {
        let handle = self.ask(|backend| async move { browser(&backend)?.journal(options).await }).await?;
        Ok(Journal { handle: Arc::new(handle), observer: self.clone() })
    }

    /// The blocking form of [`journal`](Self::journal).
    pub fn journal_blocking(&self, options: JournalOptions) -> Result<Journal, Error> {
        self.wait_for(self.journal(options))
    }
}

impl Journal {
    /// Records the tab with this CDP target id, and the popups, frames and dedicated workers that it goes on to open.
    ///
    /// Open the tab blank, and navigate it once this has returned. After a lost connection, call it again.
    pub async fn own_tab(&self, target_id: &str) -> Result<(), Error> {
        let (handle, tab) = (self.handle.clone(), target_id.to_owned());
        self.observer.ask(|backend| async move { browser(&backend)?.own_tab(&handle, &tab).await }).await
    }

    /// One page of records, oldest first. Once the observer is closed it is empty, with `gap` set.
    pub async fn list(&self, query: JournalQuery) -> JournalPage {
        let (handle, lost) = (self.handle.clone(), lost_journal_page(&query));
        let page = self.observer.run(|backend| async move { backend.pipeline()?.list(&handle, query).await });
        page.await.ok().flatten().unwrap_or(lost)
    }

    /// The body of a listed response, exactly as it was sent, or why not. It waits up to 10 s for the body to finish.
    pub async fn read(&self, response_id: u64) -> Result<ResponseBody, JournalError> {
        let handle = self.handle.clone();
        let body = self.observer.run(move |_| async move { handle.read(response_id).await });
        body.await.unwrap_or(Err(JournalError::Unavailable))
    }

    /// The blocking form of [`own_tab`](Self::own_tab).
    pub fn own_tab_blocking(&self, target_id: &str) -> Result<(), Error> {
        block_on(self.own_tab(target_id))
    }

    /// The blocking form of [`list`](Self::list).
    pub fn list_blocking(&self, query: JournalQuery) -> JournalPage {
        block_on(self.list(query))
    }

    /// The blocking form of [`read`](Self::read).
    pub fn read_blocking(&self, response_id: u64) -> Result<ResponseBody, JournalError> {
        block_on(self.read(response_id))
    }
}

fn browser(backend: &Backend) -> Result<&Pipeline, JournalError> {
    backend.pipeline().ok_or(JournalError::NotABrowser)
}

impl fmt::Debug for Journal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Journal").finish_non_exhaustive()
    }
}
