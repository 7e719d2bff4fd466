//! Checks on the hosts that requests and sockets went to.

use std::collections::BTreeSet;

use url::Host;

use super::evidence::Evidence;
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
        let request_hosts = || summary.requests.iter().map(|record| Some(record.host.as_str()));

        let seen: BTreeSet<_> = request_hosts().chain(socket_hosts()).collect();
        let (mut offending, mut unknown) = (BTreeSet::new(), BTreeSet::new());
        for host in seen {
            match host.and_then(canonical) {
                None => unknown.insert(host),
                Some(name) if patterns.iter().any(|it| it.matches(&name)) == forbids => offending.insert(host),
                Some(_) => continue,
            };
        }
        let traffic_to = |hosts: &BTreeSet<Option<&str>>| {
            let requests = request_hosts().filter(|host| hosts.contains(host)).count();
            let sockets = socket_hosts().filter(|host| hosts.contains(host)).count();
            let kinds = [(requests, "request"), (sockets, "socket")].into_iter().filter(|(count, _)| *count > 0);
            kinds.map(|(count, noun)| counted(count as u64, noun)).collect::<Vec<_>>().join(" and ")
        };

        if !offending.is_empty() {
            let message = format!("saw {} to {}", traffic_to(&offending), listed(offending.iter().flatten()));
            let offenders = summary.requests.iter().filter(|record| offending.contains(&Some(record.host.as_str())));
            return Finding::new(Outcome::Failed, message).decided_by(offenders);
        }
        let message = match self {
            Self::Allowed([]) => "saw no request or socket".into(),
            Self::Allowed(hosts) => format!("saw no request or socket outside {}", listed(*hosts)),
            Self::Forbidden(hosts) => format!("saw no request or socket to {}", listed(*hosts)),
        };
        let remedy =
            if unknown.contains(&None) { ": open a first window before the app opens its sockets" } else { "" };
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

    fn matches(&self, host: &str) -> bool {
        match self {
            Self::Exact(name) => host == name,
            Self::Suffix(suffix) => host.ends_with(suffix),
        }
    }
}
