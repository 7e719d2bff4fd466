//! Turns a query, a body or a socket message into one tree of values. It goes by the bytes, since SDKs mislabel them.

mod compression;
mod form;
mod json;
mod layers;
mod packets;
mod tokens;
mod tree;

pub use layers::{from_base64, is_word, may_hold_a_layer};
pub use tokens::Tokens;
pub use tree::{Kind, Tree, Value};

use super::Unreadable;
pub use crate::compression::MAX_DECODED_BYTES;

/// Compression, an encoding, and a string that holds JSON are each a layer.
const MAX_LAYERS: u8 = 4;
/// A value takes more room in the tree than it can in the text, so their number has a bound of its own.
const MAX_VALUES: usize = 250_000;
pub const MAX_DEPTH: usize = 128;

/// The place of a value in its tree. A value comes before those inside it.
pub type ValueId = u32;

/// `Ok(None)` if the bytes are not of the form that was tried, and an error if they are past a bound.
type Attempt<T = ValueId> = Result<Option<T>, Unreadable>;
