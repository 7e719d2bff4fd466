//! `netproof devices`: what would be observed.

use netproof_actors::MetroDevice;

use super::device_flags::DeviceFlags;
use super::interrupts::Interrupts;
use super::{CliError, Exit, terminal};
use crate::broker_client::BrokerClient;
use crate::device::parse_metro_url;
use crate::text::printable;
use crate::{Error, Observer, Settings, TargetInfo};

const AFTER_HELP: &str = "\
Examples:
  netproof devices --cdp http://127.0.0.1:9222
  netproof devices --load-extension dist/chrome
  netproof devices --metro http://localhost:8081

Exits with 3 if the device cannot be reached or has nothing to observe.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    device: DeviceFlags,
}

pub async fn run(args: Args, settings: Settings) -> Result<Exit, CliError> {
    let listing = targets(&args.device, settings);
    let unavailable = |message: &str| CliError::new(Exit::Unproven, message);
    match Interrupts::catch()?.race(listing).await {
        None => Err(unavailable("interrupted before the device answered")),
        Some(Err(error @ (Error::Launch(_) | Error::Device(_)))) => Err(unavailable(&error.to_string())),
        Some(Err(error)) => Err(error.into()),
        Some(Ok(targets)) if targets.is_empty() => Err(unavailable(
            "nothing to observe. Open a tab or start the app, or check --extension-id and that the extension is running",
        )),
        Some(Ok(targets)) => {
            terminal::print(&targets.iter().map(describe).collect::<String>())?;
            Ok(Exit::Done)
        }
    }
}

/// With no choice among several mobile devices, those of all of them.
async fn targets(flags: &DeviceFlags, settings: Settings) -> Result<Vec<TargetInfo>, Error> {
    match (&flags.device_name, &flags.metro, &flags.broker) {
        (None, _, Some(socket)) => BrokerClient::all_targets(socket.clone(), &settings.limits).await,
        (None, Some(url), _) if let devices @ [_, _, ..] = &MetroDevice::list(&parse_metro_url(url)?).await?[..] => {
            let mut targets = Vec::new();
            for device in devices {
                let observer = Observer::new(flags.device().device_name(&device.id), settings.clone()).await?;
                targets.extend(observer.targets().await?);
            }
            Ok(targets)
        }
        _ => Observer::new(flags.device(), settings).await?.targets().await,
    }
}

fn describe(target: &TargetInfo) -> String {
    let row = |kind: &str, text: &str| format!("{kind:<16}{}\n", printable(text));
    row(target.kind.name(), &target.url) + &target.devtools_url.as_deref().map(|link| row("", link)).unwrap_or_default()
}
