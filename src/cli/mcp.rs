//! `netproof mcp`: a browser agent's tools, on standard input and output.

use std::path::PathBuf;

use super::interrupts::Interrupts;
use super::launch_flags::LaunchFlags;
use super::{CliError, Exit};
use crate::mcp::{Options, Secrets, Server};
use crate::{Device, Settings};

const AFTER_HELP: &str = "\
Examples:
  netproof mcp --capture-network
  netproof mcp --capture-network --cdp http://localhost:9222 --secret-config secrets.json

An MCP client starts this command. It runs until its input closes, or until SIGINT, SIGTERM or SIGHUP.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Offer tab_network, which lists the responses of the agent's own tabs and reads small text bodies
    #[arg(long)]
    capture_network: bool,

    /// Let tab_network read a body that has no Content-Length, if its counted size is within the limit
    #[arg(long, requires = "capture_network")]
    allow_undeclared_length: bool,

    /// A JSON file of the secrets that fill_secret may use, and of the origins that may get them
    #[arg(long, value_name = "FILE")]
    secret_config: Option<PathBuf>,

    #[command(flatten)]
    browser: BrowserFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Browser")]
struct BrowserFlags {
    #[command(flatten)]
    launching: LaunchFlags,

    /// Attach to a running Chromium at this http:// or ws:// debugging URL, and leave its own tabs alone
    #[arg(long, value_name = "URL", conflicts_with_all = ["browser", "browser_arg", "headed"])]
    cdp: Option<String>,
}

impl BrowserFlags {
    fn device(&self) -> Device {
        self.launching.apply_to(self.cdp.as_ref().map_or_else(Device::launch, Device::attach)).intercept(false)
    }
}

pub async fn run(args: Args, settings: Settings) -> Result<Exit, CliError> {
    let Args { capture_network, allow_undeclared_length, secret_config, browser } = args;
    let secrets = secret_config.as_deref().map(Secrets::from_file).transpose()?.unwrap_or_else(Secrets::none);
    let mut interrupts = Interrupts::catch()?;
    let device = Box::new(move || browser.device());
    let server = Server::new(Options { device, settings, secrets, capture_network, allow_undeclared_length });
    let served = interrupts.race(server.clone().serve_stdio()).await;
    server.shut_down().await;
    served.transpose()?;
    Ok(Exit::Done)
}
