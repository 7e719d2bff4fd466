//! The `--url` of `record` and `run`.

use url::Url;

use super::{CliError, Exit};
use crate::Observer;
use crate::device::Platform;

pub fn refuse_page_on_mobile(url: Option<&Url>, observer: &Observer) -> Result<(), CliError> {
    match (url, observer.platform()) {
        (Some(_), Some(Platform::Mobile)) => {
            Err(CliError::new(Exit::Invalid, "--url needs a browser, and this device is a mobile app. Leave it out"))
        }
        _ => Ok(()),
    }
}

/// Not left to clap, whose error would quote the URL with any secret in it.
pub fn parse_page_url(text: &str) -> Result<Url, CliError> {
    let is_page = |url: &Url| matches!(url.scheme(), "http" | "https" | "file" | "data" | "about" | "chrome-extension");
    let problem = "--url must be a whole URL with its scheme, such as http://localhost:3000/";
    Url::parse(text).ok().filter(is_page).ok_or_else(|| CliError::new(Exit::Invalid, problem))
}
