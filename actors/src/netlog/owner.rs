//! Whose request an entry of the network log is.

use super::log::Entry;
use crate::ExtensionId;
use crate::redact::is_network_url;

#[derive(Debug, PartialEq)]
pub enum Owner {
    Ours,
    Other,
    Unknown,
}

pub fn owner_of(entry: &Entry, extension: Option<&ExtensionId>) -> Owner {
    const NO_INITIATOR: &str = "not an origin";
    let (initiator, isolation) = (entry.initiator.as_str(), entry.network_isolation_key.as_str());
    let is_browsers_own = initiator == NO_INITIATOR && entry.request_type == "other";
    if !is_network_url(&entry.url) || initiator.starts_with("devtools://") {
        return Owner::Other;
    }
    let Some(extension) = extension else {
        return match initiator {
            "" => Owner::Unknown,
            _ if is_browsers_own => Owner::Other,
            _ => Owner::Ours,
        };
    };
    // The isolation key begins with the site of the top frame, which shows a web frame in an extension's page.
    let is_extension =
        |site: &str| site.strip_prefix("chrome-extension://").is_some_and(|id| id.starts_with(extension.as_str()));
    match initiator {
        _ if is_extension(initiator) || is_extension(isolation) => Owner::Ours,
        // A sandboxed page has no origin of its own, and may be the extension's.
        "" | "null" if !isolation.starts_with("http") => Owner::Unknown,
        _ => Owner::Other,
    }
}
