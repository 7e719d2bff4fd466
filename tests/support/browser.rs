//! A Chromium that the test owns, and the fixture extension in it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::{Cdp, Tab, fixture, wait_for, wait_until};

/// Every test browser gets these, whoever starts it. They keep all traffic on loopback, and trust the server's key.
pub const BROWSER_ARGS: [&str; 4] = [
    "--ignore-certificate-errors-spki-list=YwJeCW+AuDZctv8eG81PD6E9tQMBeqB91XCcxxMCNiY=",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--no-sandbox",
];

const QUIET_ARGS: [&str; 9] = [
    "--headless",
    "--disable-quic",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    "--no-first-run",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--password-store=basic",
];

pub fn chromium() -> PathBuf {
    let on_path = || ["chromium", "chromium-browser", "google-chrome"].iter().find_map(|name| which::which(name).ok());
    let found = std::env::var_os("NETPROOF_BROWSER").map(PathBuf::from).or_else(on_path);
    found.expect("the tests need Chromium: run `make test`, or set NETPROOF_BROWSER")
}

pub struct Browser {
    pub cdp: Cdp,
    pub port: u16,
    process: Process,
}

impl Browser {
    pub fn start() -> Self {
        Self::with_args(&[])
    }

    pub fn with_extension() -> (Self, Extension) {
        let browser = Self::with_args(&[&format!("--load-extension={}", fixture("extension").display())]);
        let extension = Extension::open(&browser.cdp);
        (browser, extension)
    }

    pub fn with_args(args: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        let (profile, log) = (home.path().join("profile"), home.path().join("stderr"));
        let child = Command::new(chromium())
            .args(BROWSER_ARGS.iter().chain(&QUIET_ARGS).chain(args))
            .args([&format!("--user-data-dir={}", profile.display()), "--remote-debugging-port=0", "about:blank"])
            .envs([("HOME", home.path()), ("TMPDIR", home.path())])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&log).unwrap())
            .spawn();
        let mut process = Process { child: child.unwrap(), home };
        let port: u16 = wait_for("Chromium's debugging port", || {
            assert!(
                process.child.try_wait().unwrap().is_none(),
                "Chromium exited: {}",
                fs::read_to_string(&log).unwrap()
            );
            let text = fs::read_to_string(profile.join("DevToolsActivePort")).ok()?;
            text.split_once('\n')?.0.parse().ok()
        });
        let cdp = Cdp::connect(&format!("http://127.0.0.1:{port}"));
        cdp.call("Browser.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": process.home.path()}));
        Self { cdp, port, process }
    }

    pub fn kill(&mut self) {
        self.process.child.kill().unwrap();
        self.process.child.wait().unwrap();
    }

    /// What `Device::attach` and `--cdp` take.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

struct Process {
    child: Child,
    home: TempDir,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        // Its helper processes write to the profile for a moment longer.
        wait_until("the profile to be removed", || {
            fs::remove_dir_all(&self.home).is_ok() || !self.home.path().exists()
        });
    }
}

/// The fixture extension, driven by messages from its page: a debugger on its worker would keep that alive.
pub struct Extension {
    pub id: String,
    pub page: Tab,
}

impl Extension {
    /// Opens the extension's page in a browser that has it loaded, and waits until its worker answers.
    pub fn open(browser: &Cdp) -> Self {
        let worker = browser.wait_for_target("/fixture-worker.js");
        let id = worker["url"].as_str().unwrap().split('/').nth(2).unwrap().to_owned();
        let extension = Self { page: browser.open(&format!("chrome-extension://{id}/page.html")), id };
        extension.wake_worker();
        extension
    }

    pub fn wake_worker(&self) {
        let ask = "return chrome.runtime.sendMessage({to: 'service_worker'}).catch(() => false)";
        wait_until("the service worker to answer", || self.page.run(ask) == true);
    }

    pub fn stop_worker(&self) {
        self.page.cdp.call("ServiceWorker.enable", json!({}));
        self.page.cdp.call("ServiceWorker.stopAllWorkers", json!({}));
        self.page.cdp.wait_for_event(r#""runningStatus":"stopped""#);
        self.page.cdp.call("ServiceWorker.disable", json!({}));
    }

    /// Opens the offscreen document. Its first statement fetches `first_url`, if there is one.
    pub fn open_offscreen(&self, first_url: Option<&str>) {
        let url = format!("offscreen.html#{}", first_url.unwrap_or_default());
        let options = json!({"url": url, "reasons": ["DOM_PARSER"], "justification": "It makes requests for a test"});
        self.page.run(&format!("await chrome.offscreen.createDocument({options})"));
    }

    /// Has the `service_worker` or the `offscreen` document fetch `url`.
    #[track_caller]
    pub fn fetch_from(&self, target: &str, url: &str) {
        let message = json!({"to": target, "url": url});
        assert_eq!(self.page.run(&format!("return chrome.runtime.sendMessage({message})")), true, "{message}");
    }
}
