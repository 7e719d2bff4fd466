//! The flags that choose a device.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::Device;

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceFlags {
    /// Launch a Chromium with a throw-away profile (the default)
    #[arg(long)]
    launch: bool,

    /// The browser to launch [default: NETPROOF_BROWSER, the browser setting, or a Chromium on PATH]
    #[arg(long, value_name = "PATH")]
    browser: Option<PathBuf>,

    /// An argument for the launched browser. Repeat it for more
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    browser_arg: Vec<OsString>,

    /// Show the launched browser's window
    #[arg(long)]
    headed: bool,

    /// Load this unpacked extension into the launched browser, and observe only it
    #[arg(long, value_name = "DIR", conflicts_with = "extension_id")]
    load_extension: Option<PathBuf>,

    /// Attach to a running Chromium at this http:// or ws:// debugging URL, and leave it as it was found
    #[arg(long, value_name = "URL", conflicts_with_all = ["launch", "browser", "browser_arg", "headed", "load_extension"])]
    cdp: Option<String>,

    /// Observe only this extension: its pages, service worker and offscreen document
    #[arg(long, value_name = "ID")]
    extension_id: Option<String>,
}

impl DeviceFlags {
    pub fn device(&self) -> Device {
        let mut device = self.cdp.as_ref().map_or_else(Device::launch, Device::attach).headed(self.headed);
        device = self.browser.iter().fold(device, Device::browser);
        device = self.browser_arg.iter().fold(device, Device::browser_arg);
        device = self.load_extension.iter().fold(device, Device::load_extension);
        self.extension_id.iter().fold(device, Device::extension_id)
    }
}
