//! Checks on the hosts that requests and sockets went to.

use std::collections::BTreeSet;

use netproof_actors::redact::REDACTED;

use super::evidence::Evidence;
use super::message::{Message, counted_messages};
use super::pattern::{HostPattern, Match, Pattern, Test};
use super::rules::{Finding, Rule, validate_each};
use super::unlisted::host_of;
use super::verdict::Outcome;
use crate::text::{counted, listed};

pub(super) enum Hosts<'t> {
    Allowed(&'t [String]),
    Forbidden(&'t [String]),
}

impl Hosts<'_> {
    fn patterns(&self) -> &[String] {
        let (Self::Allowed(patterns) | Self::Forbidden(patterns)) = self;
        patterns
    }
}

impl Rule for Hosts<'_> {
    fn field(&self) -> &'static str {
        match self {
            Self::Allowed(_) => "allowed_hosts",
            Self::Forbidden(_) => "forbidden_hosts",
        }
    }

    fn claims_absence(&self) -> bool {
        true
    }

    fn validate(&self) -> Result<(), String> {
        validate_each(self.patterns(), HostPattern::parse_without_port)
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let hosts = self.patterns().iter().flat_map(|text| HostPattern::parse_without_port(text));
        let pattern = Pattern::of(Test::Host(hosts.collect()));
        let (mut offending, mut unknown) = (Vec::new(), Vec::new());
        for message in evidence.messages.iter().chain(&evidence.unlisted) {
            match if message.host.is_some() { pattern.matches(message) } else { Match::Maybe } {
                Match::Maybe => unknown.push(message),
                sure if (sure == Match::Yes) == matches!(self, Self::Forbidden(_)) => offending.push(message),
                _ => {}
            }
        }
        let sockets_of = |messages: &[&Message<'a>]| {
            let hosts: BTreeSet<_> = messages.iter().filter(|it| it.is_unlisted).map(|it| &*it.record.host).collect();
            evidence.summary.sockets.iter().filter(move |socket| hosts.contains(host_of(socket)))
        };
        let traffic = |messages: &[&Message<'a>]| {
            let listed: Vec<_> = messages.iter().copied().filter(|message| !message.is_unlisted).collect();
            let (listed, sockets) = (counted_messages(&listed), sockets_of(messages).count());
            let sockets = (sockets > 0).then(|| counted(sockets as u64, "socket"));
            Some(listed).filter(|words| !words.is_empty()).into_iter().chain(sockets).collect::<Vec<_>>().join(" and ")
        };

        if !offending.is_empty() {
            let hosts: BTreeSet<_> = offending.iter().map(|message| &message.record.host).collect();
            return Finding::new(Outcome::Failed, format!("saw {} to {}", traffic(&offending), listed(hosts)))
                .decided_by(offending.iter().map(|message| message.record));
        }
        let message = match self {
            Self::Allowed([]) => "saw no request or socket".into(),
            Self::Allowed(hosts) => format!("saw no request or socket outside {}", listed(*hosts)),
            Self::Forbidden(hosts) => format!("saw no request or socket to {}", listed(*hosts)),
        };
        let remedy = match unknown.iter().find_map(|it| it.record.host.rsplit_once(&format!("{REDACTED}."))) {
            _ if sockets_of(&unknown).any(|socket| socket.host.is_none()) => {
                ": open a first window before the app opens its sockets".into()
            }
            Some((_, domain)) => format!(": a label of it is redacted, so name it as *.{domain}"),
            None => String::new(),
        };
        Finding::new(Outcome::Passed, message).unless([
            evidence.list_not_whole(),
            evidence.hosts_may_be_hidden(),
            (!unknown.is_empty()).then(|| format!("the host of {} is not known{remedy}", traffic(&unknown))),
        ])
    }
}
