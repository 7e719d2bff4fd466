//! What a summary can and cannot show.

use netproof_actors::summary::{Record, Status, Summary, UNKNOWN_TYPE};

use super::verdict::narrowings;
use crate::text::counted;

/// Something that a check needs and the summary lacks, in words that say what to do about it.
pub(super) type Doubt = Option<String>;

pub(super) struct Evidence<'a> {
    pub summary: &'a Summary,
}

impl<'a> Evidence<'a> {
    pub fn new(summary: &'a Summary) -> Self {
        Self { summary }
    }

    /// The records that have one of `types`, in any element if they are a batch.
    pub fn records_of(&self, types: &[String]) -> Vec<&'a Record> {
        // Without the type field every record counts as `unknown`, which says nothing about its type.
        let untyped = self.type_field_not_captured().is_none().then_some(UNKNOWN_TYPE);
        let wanted =
            |name: &Option<String>| name.as_deref().or(untyped).is_some_and(|name| types.iter().any(|t| t == name));
        let field = self.summary.type_field();
        self.summary.requests.iter().filter(|record| record.types(field).iter().any(wanted)).collect()
    }

    pub fn list_not_whole(&self) -> Doubt {
        let status = self.summary.status;
        (status != Status::Complete).then(|| format!("the summary is {status}, so requests may be missing from it"))
    }

    /// A filter sees whole URLs and is echoed redacted, so none can be shown to have let every host through.
    pub fn hosts_may_be_hidden(&self) -> Doubt {
        let Some(scope) = &self.summary.scope else {
            return Some("the summary has no scope, so its filters and sockets are not known".into());
        };
        let filters = narrowings(scope).join("; ");
        (!filters.is_empty())
            .then(|| format!("the window's filters ({filters}) could hide a host: record without them"))
    }

    /// Whatever keeps the absence of a type from being shown.
    pub fn types_may_be_hidden(&self) -> [Doubt; 3] {
        [self.list_not_whole(), self.type_field_not_captured().or_else(|| self.no_type_read()), self.bodies_unread()]
    }

    pub fn type_field_not_captured(&self) -> Doubt {
        let field = self.summary.type_field();
        let captured = self.summary.projected_body_fields.iter().any(|name| name == field);
        (!captured)
            .then(|| format!("the type field {field:?} was not captured: add it to the window's body_json_fields"))
    }

    /// A run summary can be complete in spite of such bodies.
    pub fn bodies_unread(&self) -> Doubt {
        let count = self.summary.uninspectable_body_requests;
        (count > 0).then(|| format!("the body of {} could not be inspected", counted(count, "request")))
    }

    /// With a wrong type field no request has a type, and so none would have a forbidden one.
    fn no_type_read(&self) -> Doubt {
        let (records, field) = (&self.summary.requests, self.summary.type_field());
        let any_type = records.iter().flat_map(|record| record.types(field)).any(|name| name.is_some());
        let any_body = match self.summary.untyped_body_requests {
            Some(count) => count > 0,
            None => records.iter().any(may_have_had_a_body),
        };
        (any_body && !any_type)
            .then(|| format!("no request body had the field {field:?}: check the window's type_field"))
    }
}

/// Other hosts do not say which requests had a body.
fn may_have_had_a_body(record: &Record) -> bool {
    let bodiless = ["GET", "HEAD", "OPTIONS"].iter().any(|method| record.method.eq_ignore_ascii_case(method));
    !bodiless || record.batch.is_some() || record.body.as_ref().is_some_and(|fields| !fields.is_empty())
}
