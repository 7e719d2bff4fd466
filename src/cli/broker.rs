//! `netproof broker`: one device connection, shared through a socket.

use std::path::{Path, PathBuf};

use netproof_actors::redact::redact_url;

use super::device_flags::DeviceFlags;
use super::interrupts::Interrupts;
use super::{CliError, Exit, terminal};
use crate::broker_client::default_socket;
use crate::broker_server::{Broker, ConsoleLog, Listener, Subject};
use crate::device::parse_metro_url;
use crate::{Error, Settings};

const AFTER_HELP: &str = "\
Examples:
  netproof broker --metro http://localhost:8081 --console-log console.log
  netproof broker --socket netproof.sock --load-extension dist/chrome

Prints one line that starts with \"listening\" when it is ready, and runs until SIGINT, SIGTERM or SIGHUP.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, mut_arg("broker", |flag| flag.hide(true)))]
pub struct Args {
    /// Where to listen [default: the Metro server's own socket, or for a browser one in a new temporary folder]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,

    /// Append the app's console calls to this file. They are not redacted
    #[arg(long, value_name = "FILE")]
    console_log: Option<PathBuf>,

    /// Also stop when standard input closes, so that the broker ends even if the program that started it is killed
    #[arg(long)]
    until_stdin_closes: bool,

    /// Install the extension inside the first window, so that this has what the install sends
    #[arg(long, requires = "load_extension")]
    capture_install: bool,

    #[command(flatten)]
    device: DeviceFlags,
}

pub async fn run(args: Args, settings: Settings) -> Result<Exit, CliError> {
    if args.device.broker.is_some() {
        return Err(CliError::new(Exit::Invalid, "a broker cannot use another one. Say where to listen with --socket"));
    }
    let mut interrupts = Interrupts::catch()?;
    if args.until_stdin_closes {
        interrupts.include_end_of_stdin()?;
    }
    let temporary;
    let socket = match (args.socket, &args.device.metro) {
        (Some(socket), _) => socket,
        (None, Some(url)) => default_socket(&parse_metro_url(url)?)?,
        (None, None) => {
            temporary = tempfile::Builder::new().prefix("netproof-broker-").tempdir()?;
            temporary.path().join("broker.sock")
        }
    };
    // The socket comes first: a broker that loses it must not have evicted the winner from a device.
    let listener = Listener::bind(&socket).await?;
    let log = args.console_log.as_deref().map(open_log).transpose()?;
    let subject = match args.device.metro.clone() {
        Some(url) => Subject::Metro { url, device_name: args.device.device_name },
        None => Subject::Browser(Box::new(args.device.device().capture_install(args.capture_install))),
    };
    let broker = match interrupts.race(Broker::open(subject, settings, log.as_ref())).await {
        None => return Ok(Exit::Done),
        Some(Err(error @ Error::Launch(_))) => return Err(CliError::new(Exit::Unproven, error)),
        Some(opened) => opened?,
    };
    let browser =
        broker.cdp_url().map(|url| format!(" cdpUrl={}", redact_url(url).trim_end_matches('/'))).unwrap_or_default();
    let announced = terminal::print_line(format_args!("listening on {}{browser}", listener.path().display()));
    if announced.is_ok() {
        interrupts.race(broker.serve(&listener)).await;
    }
    broker.close().await;
    Ok(announced.map(|()| Exit::Done)?)
}

fn open_log(path: &Path) -> Result<ConsoleLog, CliError> {
    ConsoleLog::open(path).map_err(|error| {
        CliError::new(Exit::Invalid, format_args!("cannot open the console log {}: {error}", path.display()))
    })
}
