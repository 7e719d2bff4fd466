//! Bounds and waits: the embedded defaults, overridden by a user's TOML.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use netproof_actors::Limits;
use toml::{Table, Value};

use crate::Error;
use crate::text_file::read_text;

const DEFAULTS: &str = include_str!("../config/defaults.toml");
const MAX_FILE_BYTES: u64 = 64 << 10;
/// The one key that has no default.
const BROWSER: &str = "browser";

/// The bounds and waits of an [`Observer`](crate::Observer).
///
/// ```
/// let settings = netproof::Settings::from_toml("edge_timeout_ms = 10_000")?;
/// # Ok::<(), netproof::Error>(())
/// ```
///
/// These are the keys and their defaults:
///
#[doc = concat!("```toml\n", include_str!("../config/defaults.toml"), "```")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    pub(crate) limits: Limits,
    pub(crate) browser: Option<PathBuf>,
    pub(crate) launch_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self::parse("").expect("the embedded defaults are valid")
    }
}

impl Settings {
    /// The defaults, overridden by the keys in `text`. An unknown key or a value out of range is refused.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(|problem| Error::Settings { problem })
    }

    /// The defaults, overridden by the keys in a TOML file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let settings =
            read_text(path, MAX_FILE_BYTES).map_err(|error| error.to_string()).and_then(|text| Self::parse(&text));
        settings.map_err(|problem| Error::Settings { problem: format!("{}: {problem}", path.display()) })
    }

    fn parse(text: &str) -> Result<Self, String> {
        let keys = Keys { defaults: table(DEFAULTS)?, chosen: table(text)? };
        keys.refuse_unknown()?;
        let hard = Limits::HARD;
        let max_requests = keys.number("max_requests", 1..=hard.max_requests)?;
        let max_duration_ms = keys.number("max_duration_ms", 1..=hard.max_duration_ms)?;
        let limits = Limits {
            max_open_windows: keys.number("max_open_windows", 1..=hard.max_open_windows as u64)? as usize,
            max_summary_bytes: keys.number("max_summary_bytes", 4_096..=hard.max_summary_bytes as u64)? as usize,
            max_requests,
            default_max_requests: keys.number("default_max_requests", 1..=max_requests)?,
            max_duration_ms,
            default_max_duration_ms: keys.number("default_max_duration_ms", 1..=max_duration_ms)?,
            max_body_bytes: keys.number("max_body_bytes", 1..=hard.max_body_bytes as u64)? as usize,
            edge_timeout: Duration::from_millis(keys.number("edge_timeout_ms", 1..=60_000)?),
            max_reconnect_delay: Duration::from_millis(keys.number("max_reconnect_delay_ms", 1..=60_000)?),
            mobile_settle: Duration::from_millis(keys.number("mobile_settle_ms", 0..=10_000)?),
        };
        let launch_timeout = Duration::from_millis(keys.number("launch_timeout_ms", 1..=600_000)?);
        Ok(Self { limits, browser: keys.browser()?, launch_timeout })
    }
}

/// The parser's own report quotes the line, which could be a secret if the wrong file was named.
fn table(text: &str) -> Result<Table, String> {
    text.parse().map_err(|error: toml::de::Error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        format!("line {line} is not TOML: {}", error.message())
    })
}

struct Keys {
    defaults: Table,
    chosen: Table,
}

impl Keys {
    fn refuse_unknown(&self) -> Result<(), String> {
        let known: Vec<&str> = self.defaults.keys().map(String::as_str).chain([BROWSER]).collect();
        match self.chosen.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => Err(format!("there is no setting {key:?}. The settings are {}", known.join(", "))),
            None => Ok(()),
        }
    }

    /// A chosen value must be in `range`. A default gives way to a bound that was lowered.
    fn number(&self, key: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
        let unsigned = |value: &Value| u64::try_from(value.as_integer()?).ok();
        let number = match self.chosen.get(key) {
            Some(value) => unsigned(value).filter(|number| range.contains(number)),
            None => self.defaults.get(key).and_then(unsigned).map(|number| number.min(*range.end())),
        };
        number.ok_or_else(|| format!("{key} must be a whole number from {} to {}", range.start(), range.end()))
    }

    fn browser(&self) -> Result<Option<PathBuf>, String> {
        match self.chosen.get(BROWSER) {
            None => Ok(None),
            Some(Value::String(path)) if !path.is_empty() => Ok(Some(path.into())),
            Some(_) => Err(format!("{BROWSER} must be a path in quotes, such as \"/usr/bin/chromium\"")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        Settings::from_toml(text).unwrap_err().to_string()
    }

    #[test]
    fn defaults_are_the_hard_limits() {
        assert_eq!(format!("{:?}", Settings::default().limits), format!("{:?}", Limits::HARD));
    }

    #[test]
    fn chosen_keys_override_and_the_rest_stay() {
        let settings = Settings::from_toml("edge_timeout_ms = 250\nbrowser = 'chrome'").unwrap();
        assert_eq!(settings.limits.edge_timeout, Duration::from_millis(250));
        assert_eq!(settings.browser, Some("chrome".into()));
        assert_eq!(settings.limits.max_open_windows, 16);
    }

    #[test]
    fn hard_bounds_cannot_be_raised() {
        let bounds = [
            ("max_open_windows", 16),
            ("max_summary_bytes", 4 << 20),
            ("max_requests", 10_000),
            ("max_duration_ms", 3_600_000),
            ("max_body_bytes", 1 << 20),
        ];
        for (key, bound) in bounds {
            assert!(Settings::from_toml(&format!("{key} = {bound}")).is_ok());
            let message = refusal(&format!("{key} = {}", bound + 1));
            assert!(message.contains(key) && message.ends_with(&format!("to {bound}")), "{message}");
        }
    }

    #[test]
    fn only_whole_positive_numbers_are_taken() {
        for value in ["0", "-1", "1.5", "'3'", "true", "[1]"] {
            assert!(refusal(&format!("edge_timeout_ms = {value}")).contains("from 1 to 60000"), "{value}");
        }
    }

    #[test]
    fn default_follows_a_lowered_bound_but_a_chosen_one_is_refused() {
        assert_eq!(Settings::from_toml("max_requests = 5").unwrap().limits.default_max_requests, 5);
        assert!(refusal("max_requests = 5\ndefault_max_requests = 6").contains("from 1 to 5"));
    }

    #[test]
    fn unknown_key_is_named_beside_the_known_ones() {
        let message = refusal("edge_timeout = 3");
        assert!(message.contains("\"edge_timeout\"") && message.contains("edge_timeout_ms"), "{message}");
    }

    #[test]
    fn syntax_error_gives_the_line_without_quoting_it() {
        let message = refusal("max_requests = 5\nPASSWORD=hunter2");
        assert!(message.contains("line 2") && !message.contains("hunter2"), "{message}");
    }

    #[test]
    fn file_with_a_byte_order_mark_and_crlf_is_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{feff}# mine\r\nmax_open_windows = 2\r\n").unwrap();
        assert_eq!(Settings::from_file(&file).unwrap().limits.max_open_windows, 2);
    }
}
