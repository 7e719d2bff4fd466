//! Chromium makes some requests in the browser's process, and reports those differently from a renderer's.

use super::Dialect;
use crate::cdp::network::{Params, ResponseParams};
use crate::session::Profile;
use crate::target_kind::TargetKind;

pub struct Chromium;

impl Dialect for Chromium {
    fn made_at(&self, request: &Params<'_>) -> Option<f64> {
        let is_redirect = request.response.is_some();
        request.timestamp.filter(|_| !is_redirect && !is_made_by_browser(request))
    }

    fn is_worker_script(&self, params: &Params<'_>, response: &ResponseParams<'_>) -> bool {
        is_made_by_browser(params) && params.resource_type.decode() == "Script" && !response.from_service_worker
    }

    /// The browser makes a target's own navigation or script request, and can do so before anyone is attached.
    fn may_precede_attach(&self, params: &Params<'_>, profile: &Profile) -> bool {
        profile.may_have_unseen_first_load && profile.kind != TargetKind::Worker && is_made_by_browser(params)
    }
}

/// The ids of a renderer's own requests have a dot.
fn is_made_by_browser(params: &Params<'_>) -> bool {
    !params.request_id.decode().contains('.')
}
