//! How a command ends.

use std::fmt::Display;
use std::process::ExitCode;

use super::terminal;

/// The exit codes, which mean the same for every command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Done, or passed.
    Done = 0,
    /// An assertion or the user's command failed.
    Failed = 1,
    /// The input or the usage is invalid.
    Invalid = 2,
    /// The evidence cannot show it, or there is none.
    Unproven = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// A message for the user and the code to exit with. Any error converts into one that exits as invalid input.
#[derive(Debug)]
pub struct CliError {
    exit: Exit,
    message: String,
}

impl CliError {
    pub(super) fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: message.to_string() }
    }

    /// Shows the message and gives the code.
    pub fn report(self) -> Exit {
        terminal::note(format_args!("error: {}", self.message));
        self.exit
    }
}

impl<E: std::error::Error> From<E> for CliError {
    fn from(error: E) -> Self {
        Self::new(Exit::Invalid, error)
    }
}
