//! The mobile tests on React Native's real inspector, behind the real proxies of Metro and Expo.
//!
//! They are ignored, because they need what `make test-react-native` builds.

mod campaign;
mod content;
mod expo;
mod inspector;
mod surfaces;
mod traffic;
mod windows;

use std::path::PathBuf;

use netproof::{Device, Observer, Summary, WindowSpec};

use crate::support::{Metro, Server, assert_complete, capture, listed, observe, window};
use inspector::Inspector;

/// A path under the folder in which `app/build.mk` has built.
fn built(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("REACT_NATIVE").expect("run `make test-react-native`")).join(name)
}

/// An app called Pixel, its Metro, the server that it talks to, and an observer.
struct Rig {
    observer: Observer,
    app: Inspector,
    metro: Metro,
    server: Server,
}

impl Rig {
    fn new() -> Self {
        Self::of(Metro::with(&["--one-debugger"], &[]), "android")
    }

    /// The observer uses the address that the docs give.
    fn of(metro: Metro, platform: &'static str) -> Self {
        let app = Inspector::start(&metro, "Pixel", platform);
        let observer = observe(Device::metro(format!("http://localhost:{}", metro.port)));
        Self { observer, app, metro, server: Server::start() }
    }

    fn get(&self, place: &str) {
        self.app.get(&self.server.url(place));
    }

    /// The server's log starts with the window.
    #[track_caller]
    fn capture(&self, spec: WindowSpec, act: impl FnOnce()) -> Summary {
        capture(&self.observer, spec, || {
            self.server.clear_log();
            act();
        })
    }

    /// The summary is complete and lists just what the server received, which is `count` requests.
    #[track_caller]
    fn assert_exact(&self, summary: &Summary, count: usize) {
        assert_complete(summary);
        assert_eq!((listed(summary), summary.requests.len()), (self.server.listed(), count));
    }

    #[track_caller]
    fn assert_next_is_complete(&self) {
        self.assert_exact(&self.capture(window(), || self.get("api.test/later")), 1);
    }
}
