//! Which program is the browser.

use std::env;
use std::path::{Path, PathBuf};

use super::{LaunchError, LaunchOptions};

const BROWSER_VARIABLE: &str = "NETPROOF_BROWSER";
const USUAL_BROWSERS: [&str; 10] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
/// Where the program is in one of Playwright's downloads, by platform and by Playwright's version.
const IN_A_DOWNLOAD: [&str; 6] = [
    "chrome-linux64/chrome",
    "chrome-linux-arm64/chrome",
    "chrome-linux/chrome",
    "chrome-mac-arm64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "chrome-mac-x64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "chrome-mac/Chromium.app/Contents/MacOS/Chromium",
];

pub(super) fn find_browser(options: &LaunchOptions, configured: Option<&Path>) -> Result<PathBuf, LaunchError> {
    let choices = [
        (options.browser.clone(), "--browser"),
        (path_in(BROWSER_VARIABLE), BROWSER_VARIABLE),
        (configured.map(PathBuf::from), "the browser setting"),
    ];
    if let Some((path, named_by)) = choices.into_iter().find_map(|(path, named_by)| Some((path?, named_by))) {
        return which::which(&path).map_err(|_| LaunchError::NotExecutable { path, named_by });
    }
    let usual = USUAL_BROWSERS.iter().find_map(|name| which::which(name).ok());
    usual.or_else(newest_of_playwright).ok_or(LaunchError::NoBrowser)
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn newest_of_playwright() -> Option<PathBuf> {
    let caches = || match cfg!(target_os = "macos") {
        true => Some(env::home_dir()?.join("Library/Caches")),
        false => path_in("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache"))),
    };
    let folder = path_in("PLAYWRIGHT_BROWSERS_PATH").or_else(|| Some(caches()?.join("ms-playwright")))?;
    let downloads = folder.read_dir().ok()?.flatten().filter_map(|download| {
        let revision: u32 = download.file_name().to_str()?.strip_prefix("chromium-")?.parse().ok()?;
        Some((revision, IN_A_DOWNLOAD.iter().find_map(|program| which::which(download.path().join(program)).ok())?))
    });
    downloads.max().map(|(_, program)| program)
}
