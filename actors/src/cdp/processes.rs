//! The browser's list of its processes.

use serde_json::Value;

/// The id of the network process in a reply to `SystemInfo.getProcessInfo`.
pub fn network_process_in(listing: &Value) -> Option<u64> {
    let mut processes = listing["processInfo"].as_array()?.iter();
    processes.find(|process| process["type"] == "network.mojom.NetworkService")?["id"].as_u64()
}
