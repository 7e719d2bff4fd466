//! React Native leaves redirects and parts of bodies out, reports Metro's calls as the app's, and can have Expo's
//! events mixed in.

use super::{Dialect, Source};
use crate::cdp::Endpoint;
use crate::cdp::network::{Params, RequestParams, header};
use crate::ownership::Initiator;

/// Both platforms cut a body at 512 KiB, and iOS gives no sign of that if it has inflated it.
const CUT_BYTES: usize = 512 << 10;
/// iOS ends a body at its first zero byte, which these types are likely to have.
const BINARY_TYPES: &[&str] = &["grpc", "protobuf", "octet-stream"];
/// What a simulator, a forwarded port and Android's emulator call the machine that Metro runs on.
const NAMES_OF_THIS_MACHINE: &[&str] = &["localhost", "127.0.0.1", "[::1]", "10.0.2.2"];
/// Not `open-url`, with which an app has the machine load any address.
const METRO_PATHS: &[&str] = &["symbolicate", "open-stack-frame", "hot"];

/// What is known about an app and its server.
#[derive(Clone)]
pub struct ReactNative {
    /// Each `host:port` under which the app can know Metro.
    metro_addresses: Vec<String>,
    has_expo_relay: bool,
    pub is_android: bool,
    /// Whether it is known that only React Native's own code reports requests.
    pub has_one_reporter: bool,
}

pub static UNKNOWN_APP: ReactNative = ReactNative::UNKNOWN;

impl ReactNative {
    pub const UNKNOWN: Self =
        Self { metro_addresses: Vec::new(), has_expo_relay: false, is_android: false, has_one_reporter: false };

    pub fn new(metro: &Endpoint, has_expo_relay: bool) -> Self {
        let aliases = NAMES_OF_THIS_MACHINE.iter().filter(|_| metro.is_loopback());
        let aliases = aliases.map(|name| format!("{name}:{}", metro.port()));
        Self { metro_addresses: aliases.chain([metro.authority()]).collect(), has_expo_relay, ..Self::UNKNOWN }
    }

    /// The address is compared as text, so that no URL can read as Metro's here and as another host's on the device.
    pub fn initiator_of(&self, url: &str) -> Initiator {
        let rest = url.strip_prefix("http://").or_else(|| url.strip_prefix("ws://"));
        let is_metros =
            rest.and_then(|rest| rest.split(['?', '#']).next()?.split_once('/')).is_some_and(|(at, path)| {
                self.metro_addresses.iter().any(|metro| metro == at)
                    && (METRO_PATHS.contains(&path) || path.ends_with(".bundle"))
            });
        if is_metros { Initiator::Metro } else { Initiator::App }
    }
}

impl Dialect for ReactNative {
    /// React Native's own events have a UUID and no type. Those that Expo relays have a number and a type.
    fn source_of(&self, request: &Params<'_>) -> Source {
        if request.resource_type.raw_len() == 0 || request.document_url.decode() != "mobile" {
            return Source::Device;
        }
        let is_numbered = request.request_id.decode().parse::<i64>().is_ok();
        if is_numbered && self.has_expo_relay { Source::Relay } else { Source::Unknown }
    }

    fn hides_body(&self, request: &RequestParams<'_>, method: &str) -> bool {
        let Some(text) = request.post_data.map(|text| text.decode()) else { return false };
        let given = |name| header(request.headers, name).map(|value| value.to_ascii_lowercase());
        let is_binary = || given("content-type").is_some_and(|its| BINARY_TYPES.iter().any(|name| its.contains(name)));
        if text.is_empty() {
            // Only React Native's own code for Android never gives an empty text for a body.
            let may_have_body = ["POST", "PUT", "PATCH"].iter().any(|name| name.eq_ignore_ascii_case(method));
            return !(self.is_android && self.has_one_reporter)
                && (may_have_body || method != "GET" && is_binary())
                && given("content-length").is_none_or(|length| length != "0");
        }
        // Android puts a label in place of each file of a form, and U+FFFD in place of bytes that are not UTF-8.
        text.len() >= CUT_BYTES
            || text == "[Preview unavailable]"
            || text.contains("[Binary data")
            || if self.is_android { text.contains(char::REPLACEMENT_CHARACTER) } else { is_binary() }
    }

    fn hides_redirects(&self) -> bool {
        true
    }

    /// It reports them before it has tried to connect.
    fn reports_headers_once_sent(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_metros_own_paths_at_its_own_address_are_metros() {
        let is_metros = |metro: &str, url: &str| {
            ReactNative::new(&Endpoint::parse(metro).unwrap(), false).initiator_of(url) == Initiator::Metro
        };
        for url in ["http://10.0.2.2:8081/symbolicate", "ws://localhost:8081/hot", "http://[::1]:8081/src/A.bundle?a"] {
            assert!(is_metros("http://127.0.0.1:8081", url), "{url}");
            assert!(!is_metros("http://build.test:8081", url), "{url}");
        }
        assert!(is_metros("http://build.test:8081", "http://build.test:8081/symbolicate"));
        for url in [
            "http://other.test:8081/symbolicate",
            "http://localhost:8082/symbolicate",
            "http://localhost:8081@other.test/symbolicate",
            "http://localhost:8081.other.test/symbolicate",
            "http://other.test/?http://localhost:8081/symbolicate",
            "http://localhost:8081/open-url",
            "http://localhost:8081/api/orders?a.bundle",
        ] {
            assert!(!is_metros("http://localhost:8081", url), "{url}");
        }
    }
}
