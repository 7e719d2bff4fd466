//! The library on a React Native device, behind Metro's real proxy.

use netproof::{Device, GapReason, Observer, Settings, Status, Summary, WindowSpec};
use serde_json::json;

use crate::support::{
    Metro, Phone, Proxy, Scripted, assert_complete, assert_partial, body, capture, listed, observe, record, window,
};

fn observe_metro(metro: &Metro) -> Observer {
    observe(Device::metro(metro.url()))
}

#[track_caller]
fn assert_unavailable(summary: &Summary, reason: &str) {
    assert_eq!(summary.status, Status::Unavailable, "{:?}", summary.coverage_gap_reasons);
    assert!(summary.unavailable_reasons.concat().contains(reason), "{:?}", summary.unavailable_reasons);
}

#[test]
fn steady_window_matches_the_servers_log() {
    let phone = Phone::new();
    let observer = observe_metro(&phone.metro);
    phone.fetch("api.test/before");
    let summary = capture(&observer, window().body_json_fields(["type"]), || {
        phone.server.clear_log();
        phone.tab.post_json(&phone.server.url("api.test/info?token=hunter2"), json!({"type": "candles"}));
        phone.tab.run("await Promise.all(Array.from({length: 200}, (_, n) => fetch(`/item/${n}`)))");
    });
    phone.assert_exact(&summary, 201);
    assert_eq!(body(&summary, "/info"), json!({"type": "candles"}));
    assert_eq!(record(&summary, "/info").target.as_deref(), Some("app"));
    assert!(!json!(summary).to_string().contains("hunter2"));
    let scope = summary.scope.unwrap();
    assert_eq!(scope.device, "mobile");
    for unseen in ["native_sdks", "webviews", "images", "redirect_hops"] {
        assert!(scope.not_covered.contains(&unseen.into()), "{:?}", scope.not_covered);
    }
}

/// The window around `rotate` is partial and keeps what it saw, and the next is complete.
#[track_caller]
fn assert_survives(rotate: impl FnOnce(&mut Phone)) -> Summary {
    let mut phone = Phone::new();
    let observer = observe_metro(&phone.metro);
    let rotated = capture(&observer, window(), || {
        phone.fetch("api.test/before");
        // Another window's edge shows that the request has left the device.
        capture(&observer, WindowSpec::new("edge"), || {});
        rotate(&mut phone);
    });
    assert_partial(&rotated, GapReason::TargetLost);
    assert!(rotated.reconnects >= 1);
    record(&rotated, "/before");

    phone.server.clear_log();
    phone.assert_exact(&capture(&observer, window(), || phone.fetch("api.test/later")), 1);
    rotated
}

#[test]
fn app_restart_is_partial_once() {
    assert_survives(|phone| {
        phone.app.quit();
        phone.app.connect();
    });
}

#[test]
fn js_reload_is_partial_once() {
    assert_survives(|phone| phone.reload());
}

#[test]
fn silent_reconnect_is_partial_once() {
    assert_survives(|phone| phone.app.reconnect_silently());
}

#[test]
fn page_removal_is_partial_once() {
    assert_survives(|phone| {
        phone.app.remove_page();
        phone.app.add_page();
    });
}

#[test]
fn eviction_is_partial_once() {
    let summary = assert_survives(|phone| drop(phone.metro.devtools(&phone.app)));
    assert!(summary.coverage_gap_reasons.concat().contains("DevTools"), "{:?}", summary.coverage_gap_reasons);
}

#[test]
fn metro_restart_is_partial_once() {
    assert_survives(|phone| {
        phone.metro.restart();
        phone.app.connect();
    });
}

#[test]
fn rotation_between_windows_costs_the_next_nothing() {
    let metro = Metro::start();
    let (mut device, observer) = (Scripted::start(&metro, "Pixel"), observe_metro(&metro));
    let rotations: [fn(&mut Scripted); 4] = [
        |_| {},
        |device| device.app.reconnect_silently(),
        |device| {
            device.app.quit();
            device.app.connect();
        },
        |device| {
            device.app.remove_page();
            device.app.add_page();
        },
    ];
    for rotate in rotations {
        rotate(&mut device);
        let summary = capture(&observer, window(), || device.get("/info"));
        assert_complete(&summary);
        assert_eq!(listed(&summary), ["GET api.test/info"]);
    }
}

#[test]
fn reload_just_before_the_end_is_never_missed() {
    let metro = Metro::start();
    let device = Scripted::start(&metro, "Pixel");
    let no_settling = Settings::from_toml("mobile_settle_ms = 0").unwrap();
    let observer = Observer::new_blocking(Device::metro(metro.url()), no_settling).unwrap();
    for _ in 0..20 {
        let summary = capture(&observer, window(), || device.emit("Runtime.executionContextsCleared", json!({})));
        assert_partial(&summary, GapReason::TargetLost);
    }
}

#[test]
fn refusal_is_unavailable_with_the_version_needed() {
    for (code, reason) in [(-32601, "does not support"), (-32603, "several React Native hosts")] {
        let metro = Metro::start();
        let (_device, observer) = (Scripted::refusing(&metro, code), observe_metro(&metro));
        for _ in 0..2 {
            let summary = capture(&observer, window(), || {});
            assert_unavailable(&summary, reason);
            assert_unavailable(&summary, "0.83");
        }
    }
}

#[test]
fn no_device_is_unavailable_until_one_connects() {
    let metro = Metro::start();
    let observer = observe_metro(&metro);
    assert_unavailable(&capture(&observer, window(), || {}), "no device");
    let device = Scripted::start(&metro, "Pixel");
    let summary = capture(&observer, window(), || device.get("/info"));
    assert_complete(&summary);
    assert_eq!(listed(&summary), ["GET api.test/info"]);
}

#[test]
fn no_metro_is_unavailable() {
    let nowhere = Proxy::dead_end();
    assert_unavailable(&capture(&observe(Device::metro(nowhere.url())), window(), || {}), "cannot reach");
}

#[test]
fn placeholder_and_empty_bodies_are_uninspectable() {
    let metro = Metro::start();
    let (device, observer) = (Scripted::start(&metro, "Pixel"), observe_metro(&metro));
    let send = |spec: WindowSpec, method, headers, text| {
        let summary = capture(&observer, spec, || device.request(method, "/info", headers, text));
        assert_eq!(listed(&summary), [format!("{method} api.test/info")]);
        summary
    };
    let typed = || window().body_json_fields(["type"]);
    for (method, headers, text) in [
        ("POST", json!({}), "[Preview unavailable]"),
        ("POST", json!({}), "[Binary data, 12 bytes]"),
        ("POST", json!({}), ""),
        ("PUT", json!({"Content-Length": "12"}), ""),
        ("PATCH", json!({}), ""),
    ] {
        let summary = send(typed(), method, headers.clone(), text);
        assert_partial(&summary, GapReason::BodyUninspectable);
        assert_eq!(summary.uninspectable_body_requests, 1);
        assert_complete(&send(window(), method, headers, text));
    }
    assert_complete(&send(typed(), "GET", json!({}), ""));
    assert_complete(&send(typed(), "POST", json!({"Content-Length": "0"}), ""));
    let readable = send(typed(), "POST", json!({}), r#"{"type": "candles"}"#);
    assert_complete(&readable);
    assert_eq!(body(&readable, "/info"), json!({"type": "candles"}));
}

#[test]
fn network_is_enabled_once_for_any_number_of_windows() {
    let metro = Metro::start();
    let (device, observer) = (Scripted::start(&metro, "Pixel"), observe_metro(&metro));
    let ids = ["a", "b", "c", "d"];
    for _ in 0..2 {
        let starts = ids.map(|id| observer.start(WindowSpec::new(id)));
        pollster::block_on(futures_util::future::try_join_all(starts)).unwrap();
        device.get("/info");
        for id in ids {
            assert_eq!(listed(&observer.end_blocking(id).unwrap()), ["GET api.test/info"]);
        }
    }
    assert_eq!((device.app.received("Network.enable"), device.app.debuggers_so_far()), (1, 1));
}

#[test]
fn two_devices_need_a_choice_and_never_mix() {
    let mut phone = Phone::new();
    let (_app, tablet_tab) = phone.add_device("iPad");
    let refusal = Observer::new_blocking(Device::metro(phone.metro.url()), Settings::default()).unwrap_err();
    assert!(["Pixel", "iPad"].iter().all(|name| refusal.to_string().contains(name)), "{refusal}");

    let [pixel, ipad] = ["PIX", "pad"].map(|part| observe(Device::metro(phone.metro.url()).device_name(part)));
    let of_ipad = capture(&ipad, window(), || {
        let of_pixel = capture(&pixel, window(), || {
            phone.tab.fetch("/pixel");
            tablet_tab.fetch("/ipad");
        });
        assert_complete(&of_pixel);
        assert_eq!(listed(&of_pixel), ["GET app.test/pixel"]);
        phone.app.quit();
    });
    assert_complete(&of_ipad);
    assert_eq!(listed(&of_ipad), ["GET app.test/ipad"]);
}

#[test]
fn devtools_keeps_the_device_until_the_next_window_starts() {
    let phone = Phone::new();
    let observer = observe_metro(&phone.metro);
    observer.start_blocking(window()).unwrap();
    let devtools = phone.metro.devtools(&phone.app);
    // Longer than the longest pause between attempts to attach.
    let pause = json!({"expression": "new Promise(done => setTimeout(done, 1500))", "awaitPromise": true});
    devtools.call("Runtime.evaluate", pause);
    assert_partial(&observer.end_blocking("test").unwrap(), GapReason::TargetLost);
    devtools.call("Runtime.evaluate", json!({"expression": "0"}));
    assert_eq!(phone.app.debuggers_so_far(), 2);

    phone.assert_exact(&capture(&observer, window(), || phone.fetch("api.test/later")), 1);
    devtools.wait_for_disconnection();
}

#[test]
fn devtools_keeps_a_device_that_it_took_during_an_attach() {
    let metro = Metro::start();
    let (device, observer) = (Scripted::stalling(&metro), observe_metro(&metro));
    let _devtools = std::thread::scope(|scope| {
        scope.spawn(|| observer.start_blocking(window()).unwrap());
        crate::support::wait_until("the attach to begin", || device.app.debuggers_so_far() == 1);
        metro.devtools(&device.app)
    });
    // Longer than the longest pause between attempts to attach.
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert_eq!(device.app.debuggers_so_far(), 2);
    assert_unavailable(&observer.end_blocking("test").unwrap(), "DevTools");
}

#[test]
fn devtools_shares_a_runtime_that_allows_it() {
    let phone = Phone::new();
    phone.app.allow_several_debuggers();
    let summary = capture(&observe_metro(&phone.metro), window(), || {
        let devtools = phone.metro.devtools(&phone.app);
        devtools.call("Network.enable", json!({}));
        phone.fetch("api.test/shared");
        devtools.wait_for_event("/shared");
        devtools.call("Network.disable", json!({}));
        phone.fetch("api.test/after");
    });
    phone.assert_exact(&summary, 2);
}

#[test]
fn expo_relay_is_partial_and_says_how_to_turn_it_off() {
    let metro = Metro::with_expo_relay();
    let _device = Scripted::start(&metro, "Pixel");
    let summary = capture(&observe_metro(&metro), window(), || {});
    assert_partial(&summary, GapReason::EventsLost);
    assert!(summary.coverage_gap_reasons.concat().contains("EXPO_UNSTABLE_CORE_NETWORK_INSPECTOR=1"));
}
