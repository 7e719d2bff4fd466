//! What may be kept of a URL or a value.

mod shapes;
mod urls;

pub(crate) use shapes::{is_safe_segment, is_safe_value, sensitive_word_in};
pub use urls::{MAX_PATH_CHARS, REDACTED, host_and_path, redact_filter, redact_url};
pub(crate) use urls::{host_of, is_network_url};
