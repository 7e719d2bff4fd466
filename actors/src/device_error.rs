//! Why a device is out of reach.

/// Why a device cannot be talked to.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// Nothing usable answers at the address.
    #[error("cannot reach a debugger at {address}: {cause}; check that it is running and that the address is right")]
    #[non_exhaustive]
    Unreachable {
        /// The host and port.
        address: String,
        /// What went wrong.
        cause: String,
    },
    /// There is no connection to make.
    #[error("{reason}")]
    #[non_exhaustive]
    Absent {
        /// Why there is none.
        reason: String,
    },
    /// No connected device is the one that was asked for.
    #[error("{}", no_such_device(.candidates))]
    #[non_exhaustive]
    NoSuchDevice {
        /// The devices that are connected.
        candidates: Vec<String>,
    },
    /// More than one device could be meant.
    #[error("several devices could be meant; choose one with --device: {}", .candidates.join(", "))]
    #[non_exhaustive]
    Ambiguous {
        /// The devices that are connected.
        candidates: Vec<String>,
    },
    /// The observer was closed.
    #[error("the observer was closed")]
    Closed,
}

/// A function, since a constructor would be part of the public surface.
pub fn absent_device(reason: String) -> DeviceError {
    DeviceError::Absent { reason }
}

fn no_such_device(candidates: &[String]) -> String {
    match candidates {
        [] => "no device is connected to Metro; start a debug build of the app".into(),
        _ => format!("no such device is connected to Metro; it has {}", candidates.join(", ")),
    }
}
