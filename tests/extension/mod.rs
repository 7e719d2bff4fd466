//! Browser extensions.

mod example_wallet;
mod launch;
mod ownership;
mod restarts;
mod tabs;
