//! What a verdict says of the canaries that a check names: where each went, and which typed values nobody followed.

use std::collections::BTreeSet;

use netproof_actors::summary::{TYPED, TypedField, is_typed, names_canary};

use super::evidence::Evidence;
use super::finding::Doubt;
use crate::text::listed;

impl Evidence<'_> {
    /// The fields that `name` stands for. `None` if it is not about what was typed.
    fn typed_fields(&self, name: &str) -> Option<Vec<&TypedField>> {
        let scope = self.summary.scope.as_ref()?;
        let is_given = scope.canaries.iter().any(|given| given == name);
        let fields = scope.typed.as_ref().filter(|_| is_typed(name) && !is_given)?;
        Some(fields.iter().filter(|field| names_canary(name, &field.name)).collect())
    }

    /// Why a value that `name` stands for may have been sent unseen.
    pub(super) fn typed_value_missed(&self, name: &str) -> Doubt {
        let fields = self.typed_fields(name)?;
        // A check that names one field says nothing at all unless a value of that field was followed.
        let is_void = name != TYPED && fields.iter().all(|field| field.not_followed.is_some());
        if is_void && fields.is_empty() {
            let names: BTreeSet<_> = self.typed_fields(TYPED)?.iter().map(|field| &field.name).collect();
            let others =
                if names.is_empty() { "nothing was typed".into() } else { format!("it had {}", listed(names)) };
            return Some(format!("the pattern names a field that the window did not have ({others})"));
        }
        let missed = fields.iter().filter(|field| is_void || field.not_followed.is_some_and(|why| why.is_a_doubt()));
        let missed: Vec<_> = missed.filter_map(|field| why_not_followed(field)).collect();
        let remedy = "give its value in the window's `canaries`, and name that canary in the check";
        let remedy = self.front_end.for_the_window(remedy).unwrap_or_default();
        (!missed.is_empty()).then(|| format!("{}{remedy}", listed(missed)))
    }

    /// A mistyped canary would pass everything, so a pass says where each one went. Ignored messages count here.
    pub(super) fn canary_notes<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<String> {
        let mut notes = Vec::new();
        for name in names.collect::<BTreeSet<_>>() {
            let Some(fields) = self.typed_fields(name) else {
                let check = self.front_end.list_of_one("required_requests", &format!("canary={name}"));
                notes.push(match self.places_of(name) {
                    Some(places) => format!("the canary {name} was seen in {places}"),
                    None => {
                        format!("the canary {name} was never seen anywhere: to show that the test used it, add {check}")
                    }
                });
                continue;
            };
            let followed: Vec<_> = fields.iter().filter(|it| it.not_followed.is_none()).map(|it| &it.name).collect();
            notes.extend(match self.places_of(name) {
                _ if fields.is_empty() => Some("nothing was typed".into()),
                _ if followed.is_empty() => None,
                Some(places) => Some(format!("followed {}, seen in {places}", listed(followed))),
                None => Some(format!("followed {}, seen nowhere", listed(followed))),
            });
            let missed: Vec<_> = fields.into_iter().filter_map(why_not_followed).collect();
            notes.extend((!missed.is_empty()).then(|| listed(missed)));
        }
        // Without this, a value that went to the first party in a large upload would seem never to have been sent.
        let records = self.summary.requests.iter().chain(&self.summary.messages);
        let unsearched = records.filter(|it| it.unread.as_ref().is_some_and(|it| it.unsearched().next().is_some()));
        let hosts: BTreeSet<_> = unsearched.map(|record| &record.host).collect();
        if !notes.is_empty() && !hosts.is_empty() {
            notes.push(format!("not all that went to {} could be searched", listed(hosts)));
        }
        notes
    }

    fn places_of(&self, name: &str) -> Option<String> {
        let mut places = BTreeSet::new();
        for record in self.summary.requests.iter().chain(&self.summary.messages) {
            let hits = record.canaries.iter().filter(|hit| names_canary(name, &hit.name));
            places.extend(hits.map(|hit| (&record.host, &hit.place)));
        }
        (!places.is_empty()).then(|| listed(places.iter().map(|(host, place)| format!("a {place} to {host}"))))
    }
}

pub(super) fn why_not_followed(field: &TypedField) -> Option<String> {
    Some(format!("{} {}", field.name, field.not_followed?))
}
