//! Checks on the hosts that requests and sockets went to.

use std::collections::BTreeSet;

use netproof_actors::redact::{REDACTED, host_and_path};
use url::Host;

use super::evidence::Evidence;
use super::message::counted_messages;
use super::rules::{Finding, Rule, listed, validate_each};
use super::verdict::Outcome;
use crate::text::counted;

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
        validate_each(self.patterns(), HostPattern::parse)
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let patterns: Vec<_> = self.patterns().iter().flat_map(|text| HostPattern::parse(text)).collect();
        let forbids = matches!(self, Self::Forbidden(_));
        let summary = evidence.summary;
        let socket_hosts = || summary.sockets.iter().map(|socket| socket.host.as_deref());
        let messages_to = |hosts: &BTreeSet<Option<&str>>| {
            evidence.messages.iter().filter(|it| hosts.contains(&Some(it.record.host.as_str()))).collect::<Vec<_>>()
        };

        let seen: BTreeSet<_> =
            evidence.messages.iter().map(|it| Some(it.record.host.as_str())).chain(socket_hosts()).collect();
        let (mut offending, mut unknown) = (BTreeSet::new(), BTreeSet::new());
        for host in seen {
            let best = |name: String| patterns.iter().map(|it| it.matches(&name)).max().unwrap_or(Match::No);
            match host.and_then(as_recorded).map_or(Match::Maybe, best) {
                Match::Maybe => unknown.insert(host),
                sure if (sure == Match::Yes) == forbids => offending.insert(host),
                _ => continue,
            };
        }
        let traffic_to = |hosts: &BTreeSet<Option<&str>>| {
            let sockets = socket_hosts().filter(|host| hosts.contains(host)).count();
            let messages = Some(counted_messages(&messages_to(hosts))).filter(|words| !words.is_empty());
            let sockets = (sockets > 0).then(|| counted(sockets as u64, "socket"));
            messages.into_iter().chain(sockets).collect::<Vec<_>>().join(" and ")
        };

        if !offending.is_empty() {
            let message = format!("saw {} to {}", traffic_to(&offending), listed(offending.iter().flatten()));
            let offenders = messages_to(&offending).into_iter().map(|message| message.record);
            return Finding::new(Outcome::Failed, message).decided_by(offenders);
        }
        let message = match self {
            Self::Allowed([]) => "saw no request or socket".into(),
            Self::Allowed(hosts) => format!("saw no request or socket outside {}", listed(*hosts)),
            Self::Forbidden(hosts) => format!("saw no request or socket to {}", listed(*hosts)),
        };
        let remedy = match unknown.iter().flatten().find_map(|host| host.rsplit_once(&format!("{REDACTED}."))) {
            _ if unknown.contains(&None) => ": open a first window before the app opens its sockets".into(),
            Some((_, domain)) => format!(": a label of it is redacted, so name it as *.{domain}"),
            None => String::new(),
        };
        Finding::new(Outcome::Passed, message).unless([
            evidence.list_not_whole(),
            evidence.hosts_may_be_hidden(),
            (!unknown.is_empty()).then(|| format!("the host of {} is not known{remedy}", traffic_to(&unknown))),
        ])
    }
}

/// A host as a browser spells it, less a trailing dot. `None` for what is no host, such as `<redacted>`.
fn canonical(text: &str) -> Option<String> {
    let host = Host::parse(text).ok()?.to_string();
    Some(host.trim_end_matches('.').to_owned()).filter(|host| !host.is_empty())
}

/// Like [`canonical`], but a host with some labels redacted is still one.
fn as_recorded(text: &str) -> Option<String> {
    let is_partly_redacted = text != REDACTED && text.split('.').any(|label| label == REDACTED);
    if is_partly_redacted { Some(text.trim_end_matches('.').to_ascii_lowercase()) } else { canonical(text) }
}

/// The order is one of rank: of several patterns the best match counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    No,
    /// The part that decides is redacted or unknown.
    Maybe,
    Yes,
}

enum HostPattern {
    Exact(String),
    /// With its leading dot.
    Suffix(String),
}

impl HostPattern {
    /// Refuses whatever no host could match, since forbidding that would always pass.
    fn parse(text: &str) -> Result<Self, &'static str> {
        const NO_HOST: &str = "is not a host. Give one such as api.example.test, *.example.test or [::1]";
        if text.contains('/') {
            return Err("has a scheme or a path. Give the host alone, such as api.example.test");
        }
        if text.rsplit_once(':').is_some_and(|(host, _)| canonical(host).is_some()) {
            return Err("has a port, which a summary does not keep. Give the host alone");
        }
        let below = text.strip_prefix("*.");
        let host = canonical(below.unwrap_or(text)).ok_or(NO_HOST)?;
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        match (Host::parse(&host), below) {
            (Ok(Host::Domain(_)), _) if !host.split('.').all(is_label) => Err(NO_HOST),
            (Ok(Host::Domain(_)), Some(_)) => Ok(Self::Suffix(format!(".{host}"))),
            (Ok(_), None) => Ok(Self::Exact(host)),
            _ => Err(NO_HOST),
        }
    }

    fn matches(&self, host: &str) -> Match {
        let (name, is_sure, has_room) = match self {
            Self::Exact(name) => (&name[..], host == name, label_count(host) == label_count(name)),
            Self::Suffix(suffix) => (&suffix[1..], host.ends_with(suffix), label_count(host) >= label_count(suffix)),
        };
        let fits = |(seen, named): (&str, &str)| seen == named || seen == REDACTED;
        // A redacted label stands only for one that would be redacted.
        let would_be_redacted = || host_and_path(&format!("http://{name}/")).0.contains(REDACTED);
        if is_sure {
            Match::Yes
        } else if has_room && host.rsplit('.').zip(name.rsplit('.')).all(fits) && would_be_redacted() {
            Match::Maybe
        } else {
            Match::No
        }
    }
}

fn label_count(host: &str) -> usize {
    host.split('.').count()
}
