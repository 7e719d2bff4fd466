//! The broker, which shares one device connection through a Unix socket, and its client.

mod address;
mod client;
pub(crate) mod hud;
pub(crate) mod server;

pub(crate) use self::address::default_socket;
pub(crate) use self::client::Client as BrokerClient;

/// Before a name, it makes the id of a stand-in for the first device to fit that name.
const AWAITED_NAME_PREFIX: &str = "awaited-name:";
