//! One target of the scripted browser.

use serde_json::{Value, json};

use super::commands::Command;
use crate::tests::simulation::script::Millis;

/// A place in the browser's list of targets.
pub type TargetId = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Page,
    Frame,
    Worker,
    SharedWorker,
    ServiceWorker,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    /// It answers commands, and runs nothing until it is resumed.
    Held,
    Running,
    /// It is navigating, closing, crashed or showing a dialog, and answers nothing meanwhile.
    Silent,
    /// A service worker that answers nothing until it wakes.
    Stopped,
    Gone,
}

#[derive(Default)]
pub struct Session {
    pub id: String,
    pub reports_network: bool,
    pub reports_page: bool,
    pub auto_attaches: bool,
    /// Whether the target was held when this session began. Only then is a restart held too.
    pub held_the_start: bool,
    /// Only a session that was told of a stop is told of the restart.
    pub saw_a_stop: bool,
    /// Network events that wait in the renderer.
    pub held_events: Vec<(&'static str, Value)>,
    pub unanswered: Vec<Command>,
}

pub struct Target {
    pub name: String,
    pub kind: Kind,
    pub life: Life,
    pub is_owned: bool,
    pub is_first: bool,
    /// Another debugger holds on to it, so it wakes with no attach event.
    pub is_dormant: bool,
    pub parent: Option<TargetId>,
    pub opener: Option<String>,
    /// The origin of its top frame.
    pub site: String,
    /// A popup has none until it has navigated.
    pub url: String,
    /// It changes with each document.
    pub loader: u64,
    /// When its latest navigation commits.
    pub navigates_until: Option<Millis>,
    pub session: Option<Session>,
}

impl Target {
    pub fn new(number: u64, kind: Kind, site: String, is_owned: bool) -> Self {
        let mut target = Self {
            name: format!("T{number}"),
            kind,
            life: Life::Running,
            is_owned,
            is_first: false,
            is_dormant: false,
            parent: None,
            opener: None,
            site,
            url: String::new(),
            loader: number,
            navigates_until: None,
            session: None,
        };
        target.url = format!("{}/d{number}", target.origin());
        target
    }

    pub fn first(number: u64, site: String, is_owned: bool) -> Self {
        Self { is_first: true, ..Self::new(number, Kind::Page, site, is_owned) }
    }

    pub fn is_page(&self) -> bool {
        self.kind == Kind::Page
    }

    /// Only a frame of another site is a target of its own.
    pub fn origin(&self) -> &str {
        if self.kind == Kind::Frame { "https://frame.test" } else { &self.site }
    }

    /// A stopped worker that no debugger holds on to is no target any more.
    pub fn lose_session(&mut self) {
        self.session = None;
        if self.life == Life::Stopped && !self.is_dormant {
            self.life = Life::Gone;
        }
    }

    /// Its CDP `TargetInfo`.
    pub fn info(&self) -> Value {
        let kind = match self.kind {
            Kind::Page => "page",
            Kind::Frame => "iframe",
            Kind::Worker => "worker",
            Kind::SharedWorker => "shared_worker",
            Kind::ServiceWorker => "service_worker",
        };
        let attached = self.session.is_some() || self.is_dormant;
        let mut info = json!({"targetId": self.name, "type": kind, "url": self.url, "attached": attached});
        if let Some(opener) = &self.opener {
            info["openerId"] = opener.as_str().into();
        }
        info
    }

    /// Its CDP `Frame`.
    pub fn frame(&self) -> Value {
        json!({"id": self.name, "loaderId": format!("L{}", self.loader), "url": self.url})
    }
}
