//! Takes out of a summary what the agent may not learn. What goes is marked unread, so no check passes for lack of it.

use netproof_actors::redact::REDACTED;
use netproof_actors::summary::{Counts, Unreadable};

use crate::mcp::secrets::Secrets;
use crate::{Record, Summary};

pub(super) fn take_out(summary: &mut Summary, secrets: &Secrets) {
    let has_secret = |text: &str| secrets.hide(text) != text;
    summary.requests.iter_mut().chain(&mut summary.messages).for_each(|record| take_out_of(record, has_secret));
    for host in summary.sockets.iter_mut().flat_map(|socket| &mut socket.host).filter(|host| has_secret(host)) {
        *host = REDACTED.into();
    }
    summary.requests_by_type = Counts::of(&summary.requests, summary.type_field()).by_type;
}

fn take_out_of(record: &mut Record, has_secret: impl Fn(&str) -> bool) {
    // The window has redacted the whole path if the method, host, port or path held a secret.
    if record.path == REDACTED && record.unread.as_ref().is_none_or(|unread| unread.url.is_none()) {
        record.unread.get_or_insert_default().url = Some(Unreadable::HiddenValue);
    }
    record.port = record.port.filter(|_| record.host != REDACTED);
    record.third_party = record.third_party.filter(|_| record.host != REDACTED);
    // Whether it needed escapes would tell which characters a secret has.
    if record.unread.as_ref().is_some_and(|unread| unread.may_hold_secret) {
        record.canaries.iter_mut().for_each(|hit| hit.form = REDACTED.into());
    }
    // Its size could tell the length of a secret.
    if let Some(unread) = &mut record.unread {
        unread.unopened = None;
    }
    // These are the keys of a body or a query.
    record.types_elsewhere.iter_mut().for_each(|found| found.path = REDACTED.into());
    if !record.unread_type_paths.is_empty() {
        record.unread_type_paths = vec![REDACTED.into()];
    }
    // A secret goes as a value does that is shaped like one, so that its shape makes no difference.
    if record.types.iter().flatten().any(|name| has_secret(name)) {
        for names in record.types.iter_mut().chain(record.element_types.iter_mut().flatten()) {
            names.retain(|name| !has_secret(name));
        }
        if let Some(shared) = &mut record.shared_types {
            shared.retain(|shared| !has_secret(&shared.name));
        }
        if record.types.iter().flatten().next().is_none() {
            record.protocol = None;
        }
        Unreadable::UnsafeValue.note_in(&mut record.unread.get_or_insert_default().body);
    }
}
