//! What a summary can and cannot show.

use netproof_actors::summary::{Record, Scope, Status, Summary};

use super::message::Message;

/// Something that a check needs and the summary lacks, in words that say what to do about it.
pub(super) type Doubt = Option<String>;

pub(super) struct Evidence<'a> {
    pub summary: &'a Summary,
    /// The requests come first, so that `repeatOf` is an index here too.
    pub messages: Vec<Message<'a>>,
}

impl<'a> Evidence<'a> {
    pub fn new(summary: &'a Summary) -> Self {
        Self { summary, messages: Message::all_of(summary) }
    }

    /// One record for each call of the app.
    pub fn calls(&self) -> Vec<&'a Record> {
        self.messages_by(|_, _| true).filter(|message| message.is_request).map(|message| message.record).collect()
    }

    /// The messages, less each repeat that `is_alike` to its original. Any other is all that shows its path or type.
    pub fn messages_by(
        &self,
        is_alike: impl Fn(&Message<'a>, &Message<'a>) -> bool,
    ) -> impl Iterator<Item = &Message<'a>> {
        let original = |message: &Message<'a>| self.messages.get(usize::try_from(message.record.repeat_of?).ok()?);
        self.messages.iter().filter(move |message| !original(message).is_some_and(|it| is_alike(message, it)))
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
}

/// The choices of the window that make its claim smaller than "every request".
pub(super) fn narrowings(scope: &Scope) -> Vec<String> {
    let filters =
        [("url_includes", &scope.url_includes), ("url_excludes", &scope.url_excludes), ("methods", &scope.methods)];
    let used = filters.into_iter().filter(|(_, list)| !list.is_empty());
    let described = used.map(|(name, list)| format!("{name} {}", list.join(", ")));
    described.chain(scope.ignore_unload.then(|| "ignore_unload".into())).collect()
}
