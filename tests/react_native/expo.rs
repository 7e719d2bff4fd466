//! The middleware of Expo's CLI, with its relay of Network events.

use netproof::{Device, GapReason, Status, Summary};
use serde_json::json;
use tokio_tungstenite::tungstenite::{self, Message};

use super::{Rig, built};
use crate::support::{Metro, Phone, assert_partial, capture, observe, wait_until, window};

const CORE_INSPECTOR: (&str, &str) = ("EXPO_UNSTABLE_CORE_NETWORK_INSPECTOR", "1");
const REMEDY: &str = "EXPO_PUBLIC_USE_RN_FETCH=1";

fn expo(sdk: u8, options: &[&str], env: &[(&str, &str)]) -> Metro {
    let cli = built(&format!("expo-{sdk}/cli"));
    Metro::with(&[&["--expo", cli.to_str().unwrap()], options].concat(), env)
}

/// From SDK 59 the CLI attaches a debugger of its own, which would evict one that came first.
fn app_behind(sdk: u8, options: &[&str], env: &[(&str, &str)]) -> Rig {
    let rig = Rig::of(expo(sdk, options, env), "ios");
    wait_until("Expo's own debugger", || sdk < 59 || rig.app.debuggers_so_far() > 0);
    rig
}

/// Sends a request's event as Expo's native code does, and returns once the relay has passed it on.
fn relay(metro: &Metro, id: &str, url: &str) {
    let (mut socket, _) = tungstenite::connect(format!("ws://127.0.0.1:{}/inspector/network", metro.port)).unwrap();
    let request = json!({"url": url, "method": "GET", "headers": {}, "postData": ""});
    let params = json!({"requestId": id, "documentURL": "mobile", "request": request, "type": "Other"});
    let event = json!({"method": "Network.requestWillBeSent", "params": params});
    socket.send(Message::text(event.to_string())).unwrap();
    socket.send(Message::Ping("".into())).unwrap();
    assert!(socket.read().unwrap().is_pong());
}

#[track_caller]
fn assert_advises_the_remedy(summary: &Summary) {
    assert_partial(summary, GapReason::UnreportedRequest);
    let advice = summary.coverage_gap_reasons.concat();
    assert!(advice.contains(REMEDY) && !advice.contains(CORE_INSPECTOR.0), "{advice}");
}

#[test]
#[ignore = "make test-react-native"]
fn window_at_localhost_is_complete_and_lists_a_relayed_request_once() {
    for (sdk, fetch, env) in
        [(57, "reported", &[][..]), (57, "reported", &[CORE_INSPECTOR]), (59, "reported_by_expo", &[])]
    {
        let rig = app_behind(sdk, &[], env);
        rig.app.tell(json!({"order": "evaluation", "value": fetch}));
        let summary = rig.capture(window(), || {
            rig.get("api.test/info");
            relay(&rig.metro, "1", &rig.server.url("api.test/info"));
            relay(&rig.metro, "-2", "https://api.test/of-another-device");
        });
        rig.assert_exact(&summary, 1);

        let unknown_form = rig.capture(window(), || relay(&rig.metro, "a-b", "https://api.test/info"));
        assert_partial(&unknown_form, GapReason::EventsLost);
    }
}

#[test]
#[ignore = "make test-react-native"]
fn app_that_shows_nothing_of_its_fetch_is_complete_only_without_the_relay() {
    app_behind(59, &[], &[CORE_INSPECTOR]).assert_next_is_complete();
    assert_partial(&app_behind(59, &[], &[]).capture(window(), || {}), GapReason::UnreportedRequest);
}

#[test]
#[ignore = "make test-react-native"]
fn failed_probe_of_the_relay_is_unavailable() {
    for (sdk, fault) in [(57, "drop"), (59, "drop"), (57, "stall")] {
        let rig = app_behind(sdk, &["--relay", fault], &[]);
        rig.app.tell(json!({"order": "evaluation", "value": "reported"}));
        let summary = rig.capture(window(), || rig.get("api.test/info"));
        assert_eq!(summary.status, Status::Unavailable, "{sdk} {fault}");
        assert!(summary.unavailable_reasons.concat().contains("Expo's relay"), "{:?}", summary.unavailable_reasons);
    }
}

/// The probe needs a JavaScript engine. Each script leaves the globals as Expo's and Metro's runtimes would.
#[test]
#[ignore = "make test-react-native"]
fn fetch_that_bypasses_the_reporter_is_partial_on_any_server_until_the_remedy() {
    const RESET: &str = "globalThis.real ??= fetch; const wrap = () => { globalThis.fetch = (...all) => real(...all) };
        wrap(); delete globalThis.process; delete globalThis.__r;
        const sdk = major => { globalThis.expo = {expoModulesCoreVersion: {major}} };
        const install = () => { fetch[Symbol.for('expo.builtin')] = true };
        const remedy = () => { globalThis.process = {env: {EXPO_PUBLIC_USE_RN_FETCH: '1'}} };
        const bundle = isInitialized => { globalThis.__r = {getModules: () => new Map([
            [7, {isInitialized, verboseName: 'node_modules/expo/src/winter/fetch/fetch.ts'}]])} };";
    for metro in [expo(57, &[], &[]), Metro::start()] {
        let phone = Phone::behind(metro);
        let observer = observe(Device::metro(phone.metro.url()));
        for (script, is_reported) in [
            ("sdk(57); install()", false),
            ("sdk(57); install(); wrap()", false),
            ("sdk(57); install(); remedy()", false),
            ("sdk(undefined)", false),
            ("sdk(57); remedy(); bundle(true)", false),
            ("sdk(55); bundle(true)", false),
            ("sdk(57); remedy(); bundle(false)", true),
            ("sdk(58); fetch.polyfill = true", true),
            ("sdk(55)", true),
            ("sdk(59); install(); bundle(true)", true),
        ] {
            phone.tab.run(&format!("{RESET} {script}"));
            phone.server.clear_log();
            let summary = capture(&observer, window(), || phone.fetch("api.test/info"));
            assert_eq!(summary.status == Status::Complete, is_reported, "{script}");
            if is_reported { phone.assert_exact(&summary, 1) } else { assert_advises_the_remedy(&summary) }
        }
    }
}
