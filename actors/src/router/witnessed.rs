//! Turns a segment of the network log into records of what CDP missed, and says what it covers.

use std::sync::Arc;

use crate::coverage::{LogCoverage, Notice};
use crate::message::{Body, RawRequest, RequestReader, Unreadable};
use crate::netlog::{Cut, ReportedRequests};
use crate::window::Delivery;

pub fn delivery(Cut { segment, trusted }: Cut, reported: &mut ReportedRequests, reader: &RequestReader) -> Delivery {
    let mut delivery = Delivery::default();
    let (from, until) = (segment.start.running_at, segment.cut_at);
    let log = reported.compare(segment).map(|findings| {
        for (at, entry) in &findings.missed {
            let body = &entry.upload_id.as_ref().map_or(Body::None, |_| Body::Unreadable(Unreadable::OnlyWitnessed));
            let resource_type = entry.request_type.ends_with("frame").then_some("document");
            let request =
                RawRequest { at: *at, method: &entry.method, url: &entry.url, body, target: None, resource_type };
            delivery.requests += 1;
            delivery.records.extend(reader.read(&request));
        }
        Arc::new(LogCoverage { from, until, trusted, checked: findings.checked, unexplained: findings.unexplained })
    });
    delivery.notices.push(Notice::LogCoverage(log));
    delivery
}
