//! The flags that name canaries. Nothing here quotes a value.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use netproof_actors::redact::REDACTED;

use super::exit::{CliError, Exit};
use crate::canaries::OF_PROCESS;

type Pairs<'a> = Vec<(&'a str, &'a str)>;

/// The pairs are split here and not by clap, which would quote one that it refuses.
#[derive(clap::Args)]
pub struct CanaryFlags {
    /// Look for this value in all that is sent, also encoded or hashed. Only its name is kept. Repeat it for more
    #[arg(long, value_name = "NAME=VALUE")]
    canary: Vec<String>,

    /// The same, with the value in an environment variable and so off the command line
    #[arg(long, value_name = "NAME=VARIABLE")]
    canary_env: Vec<String>,
}

impl CanaryFlags {
    pub fn values(&self) -> Result<Pairs<'_>, CliError> {
        split(&self.canary, "--canary takes NAME=VALUE, with a name such as email")
    }

    pub fn variables(&self) -> Result<Pairs<'_>, CliError> {
        split(&self.canary_env, "--canary-env takes NAME=VARIABLE, such as email=TEST_EMAIL")
    }
}

fn split<'a>(pairs: &'a [String], form: &str) -> Result<Pairs<'a>, CliError> {
    // Base64 with no name before it would otherwise be taken for a name, and be quoted as one.
    let split = |pair: &'a String| pair.split_once('=').filter(|(_, value)| !value.trim_matches('=').is_empty());
    let refusal = || CliError::new(Exit::Invalid, format!("{form}. Neither part may be empty"));
    pairs.iter().map(|pair| split(pair).ok_or_else(refusal)).collect()
}

fn arguments() -> impl Iterator<Item = String> {
    std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).take_while(|argument| argument != "--")
}

/// Has the process hide the canaries among its arguments, whether or not those can be parsed.
pub fn hide_those_given() {
    let arguments: Vec<_> = arguments().collect();
    let values = arguments.iter().enumerate().filter_map(|(at, argument)| {
        let (flag, pair) = argument.split_once('=').or_else(|| Some((argument, arguments.get(at + 1)?)))?;
        let (_, value) = pair.split_once('=')?;
        match flag {
            "--canary" => Some(value.to_owned()),
            "--canary-env" => std::env::var(value).ok(),
            _ => None,
        }
    });
    OF_PROCESS.write().add(values);
}

/// Beside a canary flag, a stray word may be a value that was not quoted, or that lacks its `=`.
pub fn hide_stray_word(usage: &mut clap::Error) {
    let is_stray = usage.kind() == ErrorKind::UnknownArgument
        && usage.get(ContextKind::InvalidArg).is_some_and(|word| !word.to_string().starts_with("--"));
    if is_stray && arguments().any(|argument| argument.starts_with("--canar")) {
        usage.insert(ContextKind::InvalidArg, ContextValue::String(REDACTED.into()));
        let tip = "a canary is one argument, as in --canary 'NAME=VALUE'";
        usage.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
}
