//! What a summary can and cannot show.

use netproof_actors::summary::{Record, Scope, Status, Summary, UNKNOWN_TYPE};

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

    /// One record for each call of the app.
    pub fn calls(&self) -> Vec<&'a Record> {
        self.calls_by(|_, _| true).collect()
    }

    /// The records, less each repeat that `is_alike` to its original. Any other is all that shows its path or type.
    pub fn calls_by(&self, is_alike: impl Fn(&Record, &Record) -> bool) -> impl Iterator<Item = &'a Record> {
        let records = &self.summary.requests;
        let original = |record: &Record| records.get(usize::try_from(record.repeat_of?).ok()?);
        records.iter().filter(move |record| !original(record).is_some_and(|original| is_alike(record, original)))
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

    /// A filter is a substring, so one that was meant as a glob keeps out the very requests that it was to let in.
    pub fn glob_matched_nothing(&self) -> Doubt {
        let scope = self.summary.scope.as_ref()?;
        let advice = |filter: &str, substring: &str| match substring {
            "" => format!("the filter {filter:?} is read as plain text and matched nothing: record without it"),
            _ => format!(
                "the filter {filter:?} is read as plain text and matched nothing: use the substring {substring:?}"
            ),
        };
        let mut advices: Vec<_> = scope.unmatched_globs.iter().map(|it| advice(&it.filter, &it.substring)).collect();
        // Older summaries do not list such filters, and only an empty list shows that none matched.
        if advices.is_empty() && self.summary.requests.is_empty() {
            let longest_part = |glob: &'a str| glob.split('*').max_by_key(|part| part.len()).unwrap_or_default();
            let globs = scope.url_includes.iter().filter(|filter| filter.contains('*'));
            advices.extend(globs.map(|glob| advice(glob, longest_part(glob))));
        }
        (!advices.is_empty()).then(|| advices.join("; and "))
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

/// The choices of the window that make its claim smaller than "every request".
pub(super) fn narrowings(scope: &Scope) -> Vec<String> {
    let filters =
        [("url_includes", &scope.url_includes), ("url_excludes", &scope.url_excludes), ("methods", &scope.methods)];
    let used = filters.into_iter().filter(|(_, list)| !list.is_empty());
    let described = used.map(|(name, list)| format!("{name} {}", list.join(", ")));
    described.chain(scope.ignore_unload.then(|| "ignore_unload".into())).collect()
}

/// Other hosts do not say which requests had a body.
fn may_have_had_a_body(record: &Record) -> bool {
    let bodiless = ["GET", "HEAD", "OPTIONS"].iter().any(|method| record.method.eq_ignore_ascii_case(method));
    !bodiless || record.batch.is_some() || record.body.as_ref().is_some_and(|fields| !fields.is_empty())
}
