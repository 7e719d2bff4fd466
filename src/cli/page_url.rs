//! The `--url` of `record` and `run`.

use url::{ParseError, Url};

use super::device_flags::DeviceFlags;
use super::{CliError, Exit};
use crate::Observer;
use crate::device::Platform;

pub enum PageUrl {
    Whole(Url),
    /// Such as `popup.html`.
    InExtension(String),
}

impl PageUrl {
    /// Not left to clap, whose error would quote the URL with any secret in it.
    pub fn parse(text: &str, device: &DeviceFlags) -> Result<Self, CliError> {
        match Url::parse(text) {
            Ok(url) if matches!(url.scheme(), "http" | "https" | "file" | "data" | "about" | "chrome-extension") => {
                Ok(Self::Whole(url))
            }
            Err(ParseError::RelativeUrlWithoutBase) if device.may_have_extension() => {
                Ok(Self::InExtension(text.into()))
            }
            _ => Err(not_a_page()),
        }
    }

    /// `None` for a page of an extension whose browser did not start.
    pub fn on(&self, observer: &Observer) -> Result<Option<Url>, CliError> {
        match (self, observer.extension_root()) {
            _ if observer.platform() == Some(Platform::Mobile) => Err(CliError::new(
                Exit::Invalid,
                "--url needs a browser, and this device is a mobile app. Leave it out",
            )),
            (Self::Whole(url), _) => Ok(Some(url.clone())),
            (Self::InExtension(path), Some(root)) => {
                Url::parse(&root).and_then(|root| root.join(path)).map(Some).map_err(|_| not_a_page())
            }
            (Self::InExtension(_), None) if observer.cdp_url().is_none() => Ok(None),
            (Self::InExtension(_), None) => Err(not_a_page()),
        }
    }
}

fn not_a_page() -> CliError {
    let problem = "--url must be a whole URL with its scheme, such as http://localhost:3000/, \
        or with an extension one of its pages, such as popup.html";
    CliError::new(Exit::Invalid, problem)
}
