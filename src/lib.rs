//! Records the HTTP requests that an app makes between two moments, and says whether the list is whole.
//!
//! An [`Observer`] watches one [`Device`] over the Chrome DevTools Protocol. A window on it records from
//! [`start`](Observer::start) to [`end`](Observer::end) and gives a [`Summary`]. Its [`Status`] is `Complete` only if
//! nothing could have been missed; every doubt is a named [`Gap`]. An [`Assertion`] then checks the summary's file.
//!
//! ```no_run
//! use netproof::{Assertion, Device, Observer, Outcome, Settings, Status, WindowSpec};
//!
//! # fn open_the_markets_page(_: Option<&str>) {}
//! # async fn test() -> Result<(), netproof::Error> {
//! let observer = Observer::new(Device::launch(), Settings::default()).await?;
//!
//! observer.start(WindowSpec::new("markets").url_includes(["/info"]).body_json_fields(["type"])).await?;
//! open_the_markets_page(observer.cdp_url());
//! let summary = observer.end("markets").await?;
//! netproof::write_summary("markets.json", &summary)?;
//!
//! let no_candles = Assertion::new().required_status(Status::Complete).forbidden_types(["candles"]);
//! assert_eq!(no_candles.check_file("markets.json")?.outcome, Outcome::Passed);
//! # Ok(())
//! # }
//! ```
//!
//! Each async call has a `_blocking` twin, and neither needs a tokio runtime.
//!
//! # Secrets
//!
//! A summary holds no query string, header, cookie or response body, and of a request body only the fields that its
//! window asked for.
//!
//! The library prints nothing and installs no signal handler or subscriber. Its own `tracing` events hold no secrets.
//! The logs of `tungstenite`, `tokio_tungstenite`, `ureq` and `ureq_proto` can hold raw traffic: keep them turned off.

#![warn(missing_docs)]

mod artifact;
mod assertion;
mod broker;
#[doc(hidden)]
pub mod cli;
mod device;
mod driver;
mod error;
mod journal;
mod launcher;
mod mcp;
mod observer;
mod recipe;
mod report;
mod run;
mod settings;
mod text;
mod text_file;

pub use netproof_actors::summary::{
    BlindInterval, Gap, GapReason, NodeEvent, Record, Scope, Socket, Status, Summary, Witness,
};
pub use netproof_actors::{
    Barrier, DeviceError, Feed, JournalError, JournalOptions, JournalPage, JournalQuery, Latency, ResponseBody,
    ResponseRecord, Stats, TargetInfo, TargetKind, WindowError, WindowSpec, WindowStats,
};

pub use self::artifact::{ArtifactError, read_summary, write_summary};
pub use self::assertion::{Assertion, AssertionError, Check, MaxCount, Outcome, Verdict};
pub use self::device::Device;
pub use self::error::Error;
pub use self::journal::Journal;
pub use self::launcher::LaunchError;
pub use self::observer::Observer;
pub use self::run::{Artifact, NodeResult, Run, RunError, RunOptions, RunStatus};
pub use self::settings::Settings;
