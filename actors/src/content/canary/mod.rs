//! Values that must not leave: what is accepted as one, and how each is found and hidden in any of its forms.

mod charsets;
mod field;
mod named;
mod needles;
mod numbers;
mod phrases;
mod runs;
mod scrubber;
mod search;
mod spellings;

pub use field::field_of;
pub use named::{Named, Refusal, Secret, check_all, is_searchable, read_variables};
pub use numbers::MIN_NATIONAL_DIGITS;
pub use scrubber::{HiddenValues, Scrubber};
pub use search::{Finder, Found, Searched};
pub use spellings::as_whole_word;
