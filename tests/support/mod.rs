//! What tests and benchmarks share: a loopback server, a browser to drive, Metro and its devices, a faulty network
//! and the real binary.
//!
//! Every call blocks, and works inside or outside a tokio runtime. Every wait ends in a panic that names its condition.

// Each test or benchmark binary uses a different part.
#![allow(dead_code, unused_imports)]

mod app;
mod binary;
pub mod broker;
mod browser;
mod cdp;
mod checks;
pub mod frames;
mod gateway;
pub mod mcp;
mod metro;
mod phone;
mod proxy;
pub mod recipe;
mod rig;
mod scripted;
mod server;
pub mod summaries;
mod tap;
mod transport;
mod upstream;
mod wait;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use app::App;
pub use binary::{Finished, Running, Sandbox};
pub use broker::{Broker, Client};
pub use browser::{BROWSER_ARGS, Browser, Extension, chromium};
pub use cdp::{Cdp, Tab};
pub use checks::{
    assert_complete, assert_partial, assert_valid, body, listed, listed_if, outcome_of, record, verdict_on,
};
pub use gateway::Gateway;
pub use metro::{Metro, listed_socket};
pub use phone::Phone;
pub use proxy::Proxy;
pub use rig::{Rig, capture, observe, window};
pub use scripted::Scripted;
pub use server::{Hit, Server, SocketMessage};
pub use tap::Tap;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
pub use upstream::Upstream;
pub use wait::{PATIENCE, wait_at_most, wait_for, wait_until};

/// Runs the servers and proxies, so that a test which blocks never stalls them.
pub static BACKGROUND: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

/// A path under tests/fixtures.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// A listener on a free loopback port, and that port.
fn listen() -> (TcpListener, u16) {
    let _context = BACKGROUND.enter();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    (TcpListener::from_std(listener).unwrap(), port)
}
