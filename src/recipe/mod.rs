//! Recipe v1 documents: reading, checking and running them.
//!
//! A new action is an entry in [`catalogue`] and an arm in [`actions`].

mod actions;
pub mod canaries;
pub mod catalogue;
mod document;
mod named_types;
mod params;
mod path;
mod problem;
mod runner;
mod template;
mod trace;
mod validate;

pub use self::actions::RunSetup;
pub use self::catalogue::DeviceKind;
pub use self::document::Recipe;
pub use self::params::Params;
pub use self::problem::Problem;
pub use self::runner::{Report, execute};
pub use self::trace::{Entry, RUN_FILES};
pub use self::validate::{validate, warnings};
