//! Keeps a window to one browser context.

use std::sync::Arc;

use super::{Delivery, Related, Relation};
use crate::coverage::Coverage;
use crate::message::RedactedRequest;
use crate::restriction::{ContextId, SharedRestriction};

pub struct Confinement {
    pub context: ContextId,
    restriction: SharedRestriction,
    has_seen_another: bool,
}

/// Whose the requests and messages of a delivery are.
pub enum Attribution {
    Own,
    Foreign,
    Unknown,
}

impl Confinement {
    pub fn of(restriction: &SharedRestriction) -> Option<Self> {
        Some(Self { context: restriction.0.context()?, restriction: restriction.clone(), has_seen_another: false })
    }

    pub fn attribute(&mut self, delivery: &Delivery, coverage: &Coverage) -> Attribution {
        match delivery.context {
            Some(context) if context == self.context => Attribution::Own,
            Some(_) => {
                self.has_seen_another = true;
                Attribution::Foreign
            }
            None if self.has_seen_another || coverage.has_left_out_a_gap || !self.restriction.0.is_alone() => {
                Attribution::Unknown
            }
            None => Attribution::Own,
        }
    }
}

/// Whether the delivery has anything from the window's time but resends of `kept`. The window's filters play no part,
/// since they would tell what another context sent.
pub fn has_unattributed(delivery: &Delivery, kept: &[Arc<RedactedRequest>], coverage: &Coverage) -> bool {
    let others = delivery.related.iter().filter(|related| !is_resend_of(kept, related));
    let records = delivery.records.iter().map(|(_, record)| record).chain(others.map(|related| &related.record));
    let mut records = records.chain(delivery.messages.iter().map(|message| &message.record));
    records.any(|record| !record.is_witnessed() || coverage.claims(record.at))
}

pub fn is_resend_of(kept: &[Arc<RedactedRequest>], related: &Related) -> bool {
    matches!(related.relation, Relation::Repeats) && kept.iter().any(|record| Arc::ptr_eq(record, &related.original))
}
