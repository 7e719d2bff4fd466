//! What was typed into fields, as canaries. It holds the values, so nothing here has a `Debug`.

mod familiar;
mod field;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use self::field::{Field, Stage};
use super::held::{Held, Sent};
use crate::content::canary::{as_whole_word, is_searchable};
use crate::restriction::{ContextId, SharedRestriction};
use crate::summary::{NotFollowed, TYPED, TYPED_PASSWORD, TypedField};

/// A field that is typed key by key has about ten.
const MAX_VALUES: usize = 8_192;
const MAX_VALUE_BYTES: usize = 2 << 20;
/// Past this many, their values so far count as whole, and each begins anew with its next key.
const MAX_FIELDS: usize = 1_024;
/// A password that is too short to search for is still hidden, unless it is so plain that it would hide the app's words.
const MIN_HIDDEN_CHARS: usize = 6;

/// What `typing.js` says of one field.
#[derive(Deserialize)]
struct Report {
    /// No other field has this.
    id: String,
    /// What the page calls it, the likeliest first.
    names: Vec<String>,
    /// The lines that are new in it. `None` if it cannot be read.
    lines: Option<Vec<String>>,
    /// The URLs that the page has loaded or links to, less those of its earlier reports.
    urls: Vec<String>,
}

/// Where a value was typed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Origin {
    context: Option<ContextId>,
    name: Arc<str>,
}

#[derive(Clone, Copy)]
struct Entered {
    stage: Stage,
    /// The number of the first held part that was sent after the typing began. No earlier one can have it from the field.
    began: usize,
}

impl Entered {
    fn merge(&mut self, again: Self) {
        (self.stage, self.began) = (self.stage.max(again.stage), self.began.min(again.began));
    }
}

/// They are in order, so a value comes just after those that it begins with.
#[derive(Clone, Default)]
struct Values {
    all: BTreeMap<(Origin, String), Entered>,
    bytes: usize,
    not_followed: BTreeSet<(Origin, NotFollowed)>,
    short_passwords: BTreeSet<String>,
}

impl Values {
    fn add(&mut self, origin: &Origin, line: &str, entered: Entered) {
        self.add_one(origin, line, entered);
        if matches!(entered.stage, Stage::Longest | Stage::Whole) {
            for address in field::addresses_in(line) {
                self.add_one(origin, address, entered);
            }
        }
    }

    fn add_one(&mut self, origin: &Origin, text: &str, entered: Entered) {
        let key = (origin.clone(), text.to_owned());
        if !is_searchable(text) && entered.stage != Stage::Secret {
            if entered.stage == Stage::Whole && !text.trim().is_empty() {
                self.leave_out(key.0, NotFollowed::TooShort);
                let is_telling = text.len() >= MIN_HIDDEN_CHARS && !field::is_one_word(text);
                if *origin.name == *TYPED_PASSWORD && is_telling && self.short_passwords.len() < MAX_FIELDS {
                    self.short_passwords.insert(key.1);
                }
            }
        } else if let Some(known) = self.all.get_mut(&key) {
            known.merge(entered);
        } else if self.all.len() < MAX_VALUES && self.bytes < MAX_VALUE_BYTES {
            self.bytes += text.len();
            self.all.insert(key, entered);
        } else {
            self.leave_out(key.0, NotFollowed::TooMuch);
        }
    }

    fn add_present<'a>(&mut self, fields: impl Iterator<Item = &'a (Origin, usize, Field)>) {
        for (origin, began, field) in fields {
            self.add(origin, field.value(), Entered { stage: Stage::Whole, began: *began });
        }
    }

    /// A word in which a slip was mended, and which then went on, was never the field's value.
    fn take_mended_words_for_half(&mut self) {
        let mut values = self.all.iter_mut().peekable();
        while let Some(((origin, text), entered)) = values.next() {
            let goes_on = values.peek().is_some_and(|((of, next), _)| of == origin && next.starts_with(text));
            if entered.stage == Stage::Longest && goes_on && field::is_one_word(text) {
                entered.stage = Stage::Half;
            }
        }
    }

    /// Any value may be a piece of a secret, and so even why it is not followed would tell something.
    fn give_up_all_but_secrets(&mut self) {
        let others = self.all.iter().filter(|(_, entered)| entered.stage != Stage::Secret);
        let origins = others.map(|((origin, _), _)| origin).chain(self.not_followed.iter().map(|(origin, _)| origin));
        self.not_followed = origins.map(|origin| (origin.clone(), NotFollowed::Unreadable)).collect();
        self.all.retain(|_, entered| entered.stage == Stage::Secret);
        self.short_passwords.clear();
    }

    fn leave_out(&mut self, mut origin: Origin, why: NotFollowed) {
        if self.not_followed.len() >= MAX_FIELDS {
            origin.name = field::name_among(&[]);
        }
        self.not_followed.insert((origin, why));
    }
}

#[derive(Default)]
pub struct Typed {
    fields: HashMap<String, (Origin, usize, Field)>,
    /// Those that a field had before its present one.
    earlier: Values,
    /// What [`familiar::words_among`] has found so far. The messages that showed it may be gone by now.
    familiar: HashSet<(Option<ContextId>, String, bool)>,
}

impl Typed {
    pub fn handle_report(
        &mut self,
        report: &str,
        context: Option<ContextId>,
        held: &mut Held,
        restriction: Option<&SharedRestriction>,
    ) {
        let Ok(Report { id, names, lines, urls }) = serde_json::from_str(report) else {
            return self.earlier.leave_out(Origin { context, name: field::name_among(&[]) }, NotFollowed::Unreadable);
        };
        if self.fields.len() >= MAX_FIELDS {
            self.earlier.add_present(std::mem::take(&mut self.fields).values());
        }
        let secrets_in = |text: &str| restriction.map(|it| it.secrets_in(text)).unwrap_or_default();
        for url in urls.into_iter().filter(|url| secrets_in(url).is_empty()) {
            held.hold(Sent::OfPage { url, context }, Weak::new());
        }
        let new = || (Origin { context, name: field::name_among(&names) }, held.next_number(), Field::default());
        let (origin, began, field) = self.fields.entry(id).or_insert_with(new);
        match lines {
            Some(mut lines) => {
                for line in &mut lines {
                    for secret in secrets_in(line) {
                        self.earlier.add(origin, &secret, Entered { stage: Stage::Secret, began: *began });
                        line.clear();
                    }
                }
                field.enter(lines, |text, stage| self.earlier.add(origin, text, Entered { stage, began: *began }))
            }
            None => self.earlier.leave_out(origin.clone(), NotFollowed::Unreadable),
        }
    }

    /// The values that are worth a search, and what is left out.
    pub fn followed(&mut self, held: &Held, restriction: Option<&SharedRestriction>) -> Followed {
        let mut values = self.earlier.clone();
        values.add_present(self.fields.values());
        values.take_mended_words_for_half();
        if restriction.is_some_and(|it| it.0.may_hold_edited_secret()) {
            values.give_up_all_but_secrets();
        }
        let entered = values.all.iter().map(|((origin, text), entered)| (origin.context, text.as_str(), *entered));
        self.familiar.extend(familiar::words_among(entered, held, restriction.is_some()));
        let Values { all, not_followed, short_passwords, .. } = values;
        let names: BTreeSet<_> = all.keys().map(|(origin, _)| origin.name.to_lowercase()).collect();
        let mut followed = Followed { values: Vec::new(), not_followed, short_passwords };
        for ((origin, text), Entered { stage, .. }) in all {
            let is_half = stage == Stage::Half;
            let is_listed = |as_half| self.familiar.contains(&(origin.context, text.clone(), as_half));
            let is_familiar = stage != Stage::Secret && (is_listed(false) || is_listed(is_half));
            // `password` is the beginning of many a test's password, and what SDKs call that field.
            let word = text.trim_end().to_lowercase();
            let is_name = origin.name.contains(&word) || names.contains(&format!("{TYPED}.{word}"));
            if is_familiar || is_half && is_name {
                followed.not_followed.extend((stage == Stage::Whole).then_some((origin, NotFollowed::WordOfTheApp)));
                continue;
            }
            // The search for a shorter beginning finds this one too, in every form but a hash.
            let has_beginning = |(of, shorter): &(Origin, String)| *of == origin && text.starts_with(shorter);
            if is_half && !field::may_be_hashed(&text) && followed.values.last().is_some_and(has_beginning) {
                continue;
            }
            let is_common_word = is_half && field::is_one_word(&text) && *origin.name != *TYPED_PASSWORD;
            followed.values.push((origin, if is_common_word { as_whole_word(&text) } else { text }));
        }
        followed
    }
}

pub struct Followed {
    values: Vec<(Origin, String)>,
    not_followed: BTreeSet<(Origin, NotFollowed)>,
    short_passwords: BTreeSet<String>,
}

impl Origin {
    /// `confinement` is the context of a window that has only one.
    fn is_seen_from(&self, confinement: Option<ContextId>) -> bool {
        confinement.is_none() || confinement == self.context
    }
}

impl Followed {
    pub fn values_to_hide(&self) -> Arc<[String]> {
        self.values.iter().map(|(_, text)| text).chain(&self.short_passwords).cloned().collect()
    }

    pub fn canaries_in(&self, confinement: Option<ContextId>) -> Vec<(Arc<str>, String)> {
        let seen = self.values.iter().filter(|(origin, _)| origin.is_seen_from(confinement));
        seen.map(|(origin, text)| (origin.name.clone(), text.clone())).collect()
    }

    pub fn fields_in(&self, confinement: Option<ContextId>) -> Vec<TypedField> {
        let followed = self.values.iter().map(|(origin, _)| (origin, None));
        let all = followed.chain(self.not_followed.iter().map(|(origin, why)| (origin, Some(*why))));
        let mut fields = BTreeSet::new();
        for (origin, not_followed) in all.filter(|(origin, _)| origin.is_seen_from(confinement)) {
            fields.insert(TypedField { name: origin.name.to_string(), not_followed });
        }
        fields.into_iter().collect()
    }
}
