//! Hides the first keys of a value in a path.
//!
//! A search box can send a path with each key. The first few are too short to tell from the app's own words, except that
//! they stand where the whole value stands later.

use foldhash::HashSet;
use percent_encoding::percent_decode_str;

use crate::content::canary::Scrubber;
use crate::redact::REDACTED;
use crate::summary::{Record, Summary, Unreadable};

/// Fewer tell next to nothing, and are often the app's own, as in `/users/me`.
const MIN_CHARS: usize = 3;

/// The whole values have been hidden already.
pub fn hide_beginnings(Summary { requests, origins, scope, .. }: &mut Summary, scrubber: &Scrubber) {
    let has_value = |record: &&Record| record.unread.as_ref().is_some_and(|it| it.url == Some(Unreadable::HiddenValue));
    let address_of = |record: &Record| record.host.clone() + &record.path;
    let addresses =
        requests.iter().filter(has_value).map(address_of).chain(origins.iter().flat_map(|it| it.page.clone()));
    let folders: HashSet<_> = addresses.filter_map(|it| Some(it.split_once(REDACTED)?.0.to_owned())).collect();
    if folders.is_empty() {
        return;
    }
    // The summary has these names anyway, and a check must see one that stands in a path.
    let is_type = |text: &str| scope.iter().flat_map(|it| &it.searched_types).any(|it| it.eq_ignore_ascii_case(text));
    let is_beginning = |segment: &str| {
        let text = percent_decode_str(segment).decode_utf8_lossy();
        let stem = text.rsplit_once('.').map_or(&*text, |(stem, _)| stem);
        let begins_a_value =
            |text: &str| text.chars().count() >= MIN_CHARS && scrubber.has_value_that_begins_with(text);
        (begins_a_value(&text) || begins_a_value(stem)) && !text.split('.').any(is_type)
    };
    let hide = |address: &str| {
        let mut shown = String::new();
        for segment in address.split('/') {
            shown += if folders.contains(&shown) && is_beginning(segment) { REDACTED } else { segment };
            shown.push('/');
        }
        shown.pop();
        shown
    };
    for page in origins.iter_mut().flat_map(|origin| &mut origin.page) {
        *page = hide(page);
    }
    for record in requests {
        if let Some(path) = hide(&address_of(record)).strip_prefix(&record.host).filter(|path| **path != record.path) {
            record.path = path.into();
            Unreadable::HiddenValue.note_in(&mut record.unread.get_or_insert_default().url);
        }
    }
}
