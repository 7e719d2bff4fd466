//! What a summary's claim leaves out, from its window's options and from what its sources cover.

use crate::redact::host_of;
use crate::summary::Scope;
use crate::window_spec::{WindowSpec, redacted};

/// What Chromium's Network domain leaves out with no sign, and its network log has.
const ONLY_IN_THE_LOG: &[&str] = &[
    "browser_initiated_requests",
    "connection_retries",
    "changes_by_a_driver",
    "service_worker_update_checks",
    "popups_released_by_another_debugger",
    "downloads_awaiting_a_response",
    "preflights_of_shared_workers",
];

/// What a device's summaries say about it in `scope`.
#[derive(Clone, Copy)]
pub struct DeviceClaim {
    pub device: &'static str,
    /// What none of the device's sources covers.
    pub not_covered: &'static [&'static str],
    /// What only an unbroken network log covers.
    pub not_covered_unwitnessed: &'static [&'static str],
    pub has_witness: bool,
    pub has_documents: bool,
    pub has_extension: bool,
}

/// How a window went, as far as that decides its claim.
pub struct Circumstances {
    pub has_unbroken_log: bool,
    pub ignores_unloads: bool,
    pub reads_content: bool,
    pub shows_as_robot: bool,
    pub has_canaries: bool,
    pub reads_socket_messages: bool,
    pub has_intercepted_a_navigation: bool,
    pub has_ended_by_time: bool,
    pub is_near_an_unload: bool,
    pub is_finished: bool,
    pub has_fired_alarms: bool,
}

impl DeviceClaim {
    pub const fn new(device: &'static str, not_covered: &'static [&'static str]) -> Self {
        Self {
            device,
            not_covered,
            not_covered_unwitnessed: &[],
            has_witness: false,
            has_documents: false,
            has_extension: false,
        }
    }

    /// A device whose frames come from Chromium's Network domain.
    pub const fn of_chromium(device: &'static str, not_covered: &'static [&'static str]) -> Self {
        Self { not_covered_unwitnessed: ONLY_IN_THE_LOG, ..Self::new(device, not_covered) }
    }

    /// The scope of a window as it starts. `type_paths` and `protocols` are the spec's, with `auto` spelled out.
    pub fn scope_of(&self, spec: &WindowSpec, type_paths: &[String], protocols: &[String]) -> Scope {
        // Every option is named, so a new one does not compile until it is in the scope or has a reason not to be.
        let WindowSpec {
            url_includes,
            url_excludes,
            methods,
            ignore_unload,
            origins,
            // These are in the scope in another form.
            type_field: _,
            type_fields: _,
            protocols: _,
            searched_types: _,
            field_names: _,
            typed: _,
            first_party_hosts: _,
            canaries: _,
            canaries_env: _,
            canaries_later: _,
            fast_forward_ms: _,
            // The summary has these beside its scope.
            id: _,
            body_json_fields: _,
            spans_a_run: _,
            // A front end acts on this, with a window of its own.
            tail: _,
            // Passing a cap is a gap.
            max_requests: _,
            max_duration_ms: _,
            // What these hide is marked as unread, or belongs to another session.
            fields_are_implied: _,
            hidden_canaries: _,
            restriction: _,
        } = spec;
        Scope {
            device: self.device.into(),
            browser: None,
            url_includes: redacted(url_includes),
            url_excludes: redacted(url_excludes),
            methods: methods.iter().map(|method| method.to_ascii_uppercase()).collect(),
            type_field: spec.type_path().into(),
            type_fields: type_paths.into(),
            protocols: protocols.into(),
            searched_types: if spec.reads_values() { spec.safe_searched_types() } else { Vec::new() },
            field_names: spec.field_names,
            canaries: spec.canary_names(),
            typed: (spec.typed && self.has_documents).then(Vec::new),
            first_party_hosts: Some(spec.own_hosts().map(|host| host_of(&format!("http://{host}/")).into()).collect()),
            origins: *origins,
            ignore_unload: *ignore_unload,
            witnessed: false,
            began_a_visit: false,
            fast_forward_ms: None,
            cut_short: None,
            not_covered: Vec::new(),
            unmatched_globs: Vec::new(),
        }
    }

    pub fn not_covered_in(&self, window: &Circumstances) -> Vec<String> {
        let mut names = self.not_covered.to_vec();
        names.retain(|name| !(window.reads_socket_messages && *name == "websocket_messages"));
        names.retain(|name| !(window.has_fired_alarms && *name == "idle_worker_restarts"));
        // A window that ignores unloads leaves out what the log has near them, whatever sent it.
        if !window.has_unbroken_log || window.ignores_unloads {
            names.extend(self.not_covered_unwitnessed);
        }
        if !window.has_unbroken_log && window.reads_content && !self.not_covered_unwitnessed.is_empty() {
            names.push("streamed_delete_bodies");
        }
        if window.has_intercepted_a_navigation {
            names.push("early_hints_preloads");
        }
        if self.has_documents && window.is_near_an_unload {
            names.push("slow_unload_handlers");
        }
        if window.has_ended_by_time {
            names.push("late_native_requests");
        }
        if window.shows_as_robot {
            names.push("withheld_from_robots");
        }
        if !window.is_finished {
            names.push("queued_requests");
        } else if self.has_extension && !window.has_fired_alarms {
            names.push("extension_alarms");
        }
        if window.has_canaries {
            names.push("other_encodings");
            names.extend((self.device == "mobile").then_some("native_cookies"));
        }
        names.into_iter().map(Into::into).collect()
    }
}
