//! The open browser sessions, and the browser that they share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, OwnedSemaphorePermit, Semaphore};

use super::error::ToolError;
use super::tabs::Tabs;
use crate::driver::{Context, Driver};
use crate::{Device, Journal, JournalOptions, Observer, Settings};

const MAX_SESSIONS: usize = 16;

pub(super) struct Sessions {
    device: Box<dyn Fn() -> Device + Send + Sync>,
    settings: Settings,
    /// Started by the first session, and again by the first after a crash.
    browser: AsyncMutex<Option<(Observer, Driver)>>,
    open: Mutex<Vec<Arc<Session>>>,
    places: Arc<Semaphore>,
    opened: AtomicU64,
}

pub(super) struct Session {
    pub id: String,
    pub context: Arc<Context>,
    pub journal: Option<Journal>,
    /// Calls that drive one session take turns.
    pub tabs: AsyncMutex<Tabs>,
    /// Given up on closing, even if a call still holds the session.
    place: Mutex<Option<OwnedSemaphorePermit>>,
}

impl Sessions {
    pub fn new(device: Box<dyn Fn() -> Device + Send + Sync>, settings: Settings) -> Self {
        let places = Arc::new(Semaphore::new(MAX_SESSIONS));
        Self { device, settings, places, browser: AsyncMutex::default(), open: Mutex::default(), opened: 0.into() }
    }

    /// A session with one blank tab. Unless it is [kept](Self::keep), it closes when it is dropped.
    pub async fn create(&self, journal: Option<JournalOptions>) -> Result<Session, ToolError> {
        self.forget_lost();
        let place = self.places.clone().try_acquire_owned().map_err(|_| {
            ToolError::new("SESSION_LIMIT", format_args!("{MAX_SESSIONS} sessions are open. Close one with tab_close"))
        })?;
        let (observer, driver) = self.browser().await?;
        let context = Arc::new(Context::create(driver).await?);
        let tab = context.open_tab().await?;
        let journal = match journal {
            Some(options) => Some(observer.journal(options).await?),
            None => None,
        };
        if let Some(journal) = &journal {
            journal.own_tab(tab.target_id()).await?;
        }
        let id = format!("s{}", self.opened.fetch_add(1, Relaxed) + 1);
        let tabs = Tabs::new(id.clone(), context.clone(), tab).into();
        Ok(Session { id, context, journal, tabs, place: Some(place).into() })
    }

    pub fn keep(&self, session: Session) {
        self.open.lock().push(Arc::new(session));
    }

    pub fn get(&self, id: &str) -> Result<Arc<Session>, ToolError> {
        let session = self.open.lock().iter().find(|session| session.id == id).cloned().ok_or_else(not_found)?;
        if session.context.is_connected() { Ok(session) } else { Err(ToolError::browser_gone()) }
    }

    pub fn list(&self) -> Vec<Arc<Session>> {
        self.open.lock().iter().filter(|session| session.context.is_connected()).cloned().collect()
    }

    pub async fn close(&self, id: &str) -> Result<(), ToolError> {
        let session = self.open.lock().extract_if(.., |session| session.id == id).next().ok_or_else(not_found)?;
        session.context.close().await;
        session.place.lock().take();
        Ok(())
    }

    /// Closes every session, and lets go of the browser.
    pub async fn close_all(&self) {
        let sessions = std::mem::take(&mut *self.open.lock());
        join_all(sessions.iter().map(|session| session.context.close())).await;
        if let Some((observer, _)) = self.browser.lock().await.take() {
            observer.close().await;
        }
    }

    fn forget_lost(&self) {
        self.open.lock().retain(|session| session.context.is_connected());
    }

    async fn browser(&self) -> Result<(Observer, Driver), ToolError> {
        let mut browser = self.browser.lock().await;
        if let Some((observer, _)) = browser.take_if(|(_, driver)| !driver.is_connected()) {
            observer.close().await;
        }
        if let Some(running) = &*browser {
            return Ok(running.clone());
        }
        let observer = Observer::new((self.device)(), self.settings.clone()).await?;
        let driver = Driver::connect(&observer).await?;
        Ok(browser.insert((observer, driver)).clone())
    }
}

fn not_found() -> ToolError {
    ToolError::new("SESSION_NOT_FOUND", "no open session has that session_id. Call tab_list, or tab_open for a new one")
}
