//! How much longer a real app takes to start while it is observed. It is JupyterLite, which is full of promises.

use netproof::{Assertion, Device, Proof, WindowSpec};
use serde_json::json;

use crate::slowdown::{self, Slowdown};
use crate::support::{Browser, Tab, Upstream, assert_complete, capture, observe, window};

const SERVER: &str = "-m http.server 0 --bind 127.0.0.1 --directory notebooks/site";

/// The milliseconds until the app shows its launcher, on the page's own clock.
fn start(tab: &Tab, url: &str) -> f64 {
    tab.navigate(url);
    let shown = "while (!document.querySelector('.jp-Launcher')) await new Promise(later => setTimeout(later, 5));
        return performance.now()";
    tab.run(shown).as_f64().unwrap()
}

/// The last is no way of observing. It shows what stacks across `await` would cost, which netproof does not ask for.
pub fn compare(rounds: usize) -> [Slowdown; 5] {
    let ((_app, proxy), browser) = (Upstream::start(SERVER), Browser::start());
    let url = proxy.secure_url("app.test/lab/index.html");
    let in_new_tab = |turn: &dyn Fn(&Tab) -> f64| {
        let tab = browser.cdp.open_blank();
        let elapsed = turn(&tab);
        tab.close();
        elapsed
    };
    let observed = |spec: WindowSpec| {
        in_new_tab(&|tab| {
            let mut elapsed = 0.0;
            assert_complete(&capture(&observe(Device::attach(browser.url())), spec.clone(), || {
                elapsed = start(tab, &url)
            }));
            elapsed
        })
    };
    let under_check = Proof::new(window(), Assertion::new().forbidden_types(["track"])).unwrap().window;
    let with_async_stacks = |tab: &Tab| {
        tab.cdp.call("Runtime.enable", json!({}));
        tab.cdp.call("Runtime.setAsyncCallStackDepth", json!({"maxDepth": 8}));
        let mut elapsed = 0.0;
        capture(&observe(Device::attach(browser.url())), under_check.clone(), || elapsed = start(tab, &url));
        elapsed
    };
    slowdown::compare(
        rounds,
        [
            ("No observer", &mut || in_new_tab(&|tab| start(tab, &url))),
            ("netproof", &mut || observed(window())),
            ("netproof with origins", &mut || observed(window().origins(true))),
            ("netproof with all that check turns on", &mut || observed(under_check.clone())),
            ("That, and stacks across await", &mut || in_new_tab(&with_async_stacks)),
        ],
    )
}
