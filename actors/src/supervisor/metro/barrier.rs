//! The edge of a window in a React Native app.

use std::sync::Arc;
use std::time::Duration;

use actix::Addr;
use serde_json::json;
use tokio::sync::oneshot;

use super::session::Session;
use super::{MetroSupervisor, Report, Waiter};
use crate::cdp::CallError;
use crate::coverage::{Cause, OpenGap};
use crate::supervisor::Edge;
use crate::{Limits, TargetKind, clock};

/// A start that finds the runtime rotated goes on to its successor, so that the window can be whole.
pub async fn pass(edge: Edge, supervisor: Addr<MetroSupervisor>, limits: Limits) -> Vec<OpenGap> {
    if edge != Edge::Start && !limits.mobile_settle.is_zero() {
        tokio::time::sleep(limits.mobile_settle).await;
    }
    let began = clock::now();
    let time_left = || limits.edge_timeout.saturating_sub(clock::now() - began);
    let gap = |cause| vec![OpenGap::between(cause, Some(TargetKind::App), began, clock::now())];
    loop {
        let (reply, answer) = oneshot::channel();
        supervisor.do_send(Report::Wanted(Waiter::Barrier(edge, reply)));
        // With no session the device is out of reach, and its presence already says so.
        let Ok(Ok(session)) = tokio::time::timeout(time_left(), answer).await else { return Vec::new() };
        let collects = collect(&session, &supervisor, time_left()).await;
        let error = match session.ping(time_left()).await {
            Ok(()) if collects && session.is_relayed => return gap(Cause::ExpoRelay),
            Ok(()) => return Vec::new(),
            Err(CallError::Busy) => return gap(Cause::NoAnswer),
            Err(error) => error,
        };
        // The loss must reach the windows before this edge does. A closed socket reports its own, with Metro's reason.
        if matches!(error, CallError::Closed) {
            let _ = tokio::time::timeout(time_left(), session.ended.wait()).await;
        }
        let _ = supervisor.send(Report::Rotated(session)).await;
        match error {
            CallError::TimedOut { .. } => return gap(Cause::NoAnswer),
            _ if edge != Edge::Start => return Vec::new(),
            _ => {}
        }
    }
}

/// Has the runtime report requests, and says whether it does.
pub async fn collect(session: &Arc<Session>, supervisor: &Addr<MetroSupervisor>, timeout: Duration) -> bool {
    let enable = async || {
        let (collects, report) =
            match session.link.call("", "Network.enable", json!({"maxPostDataSize": 64 << 10}), timeout).await {
                Ok(_) => (true, Report::Collecting(session.clone())),
                Err(CallError::Refused { code, .. }) => (false, Report::Refused(session.clone(), code)),
                Err(CallError::Closed) => return false,
                Err(_) => (false, Report::Rotated(session.clone())),
            };
        let _ = supervisor.send(report).await;
        collects
    };
    *session.collects.get_or_init(enable).await
}
