//! The flag that gives a hosted browser its credentials.

use crate::Device;

#[derive(clap::Args)]
pub struct HeaderFlags {
    /// Send this header to the --cdp address, with its value from an environment variable. Repeat it for more
    #[arg(long, value_name = "HEADER=VARIABLE", requires = "cdp")]
    cdp_header_env: Vec<String>,
}

impl HeaderFlags {
    /// The device refuses a pair that lacks a part. Clap would quote it, and it may be the token itself.
    pub fn apply_to(&self, device: Device) -> Device {
        let pairs = self.cdp_header_env.iter().map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        pairs.fold(device, |device, (name, variable)| device.header_env(name, variable))
    }
}
