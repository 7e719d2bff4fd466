//! Turns a segment of the network log into records of what CDP missed, and into a testimony.

use std::sync::Arc;

use crate::coverage::{Notice, Testimony};
use crate::request::{Body, RawRequest, Sieve, Unreadable};
use crate::window::Delivery;
use crate::witness::{Cut, Sightings};

pub fn delivery(Cut { segment, trusted }: Cut, sightings: &mut Sightings, sieve: &Sieve) -> Delivery {
    let mut delivery = Delivery::default();
    let testimony = segment.and_then(|segment| {
        let (from, until) = (segment.running_at, segment.cut_at);
        let findings = sightings.compare(segment)?;
        for (at, entry) in &findings.missed {
            let body = &entry.upload_id.as_ref().map_or(Body::None, |_| Body::Unreadable(Unreadable::OnlyWitnessed));
            let resource_type = entry.request_type.ends_with("frame").then_some("document");
            let request =
                RawRequest { at: *at, method: &entry.method, url: &entry.url, body, target: None, resource_type };
            delivery.requests += 1;
            delivery.records.extend(sieve.sift(&request));
        }
        Ok(Arc::new(Testimony { from, until, trusted, checked: findings.checked, unexplained: findings.unexplained }))
    });
    delivery.notices.push(Notice::Testimony(testimony));
    delivery
}
