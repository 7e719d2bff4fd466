//! Has pages report what is typed into them, from a world of scripts that their own cannot see.

use serde_json::{Value, json};

use super::outbox::{Action, Purpose};
use super::source::text;
use super::targets::Targets;
use crate::cdp::{FILES_BINDING, hash};
use crate::restriction::ContextId;

const LISTENER: &str = include_str!("typing.js");
/// As the listener calls it.
const BINDING: &str = "netproofTyped";
const WORLD: &str = "netproof-typing";
/// No canary is longer.
const MAX_LINE_CHARS: usize = 4_096;
const ADD_SCRIPT: &str = "Page.addScriptToEvaluateOnNewDocument";

fn script() -> Value {
    json!({"source": LISTENER, "worldName": WORLD, "runImmediately": true})
}

impl Targets {
    /// A window also follows what was typed before it began, so each page reports what its fields hold.
    pub fn follow_typing(&mut self, within: Option<ContextId>) {
        self.typing_in.retain(|context| context.is_none() || self.observed.values().any(|it| it.context == *context));
        self.typing_in.insert(within);
        for session in self.owned_sessions() {
            if self
                .observed
                .get(&session)
                .is_some_and(|it| it.reports_typing && (within.is_none() || it.context == within))
            {
                // No other command runs a script in that world of every frame.
                self.outbox.ask(&session, ADD_SCRIPT, script(), Purpose::RereadFields);
            }
            self.listen_to_typing(&session);
        }
    }

    pub(super) fn handle_fields_reread(&mut self, session: &str, reply: &Value) {
        let script = json!({"identifier": reply["identifier"]});
        self.outbox.tell(session, "Page.removeScriptToEvaluateOnNewDocument", script);
    }

    pub(super) fn listen_to_typing(&mut self, session: &str) {
        let Some(target) = self.observed.get_mut(session) else { return };
        let is_wanted = self.typing_in.contains(&None) || self.typing_in.contains(&target.context);
        if is_wanted && target.has_documents() && target.is_owned() && !target.reports_typing {
            target.reports_typing = true;
            // Without this, the worlds of later documents would not get the binding.
            self.outbox.tell(session, "Runtime.enable", json!({}));
            self.outbox.tell(session, "Page.enable", json!({"enableFileChooserOpenedEvent": true}));
            for name in [BINDING, FILES_BINDING] {
                self.outbox.tell(session, "Runtime.addBinding", json!({"name": name, "executionContextName": WORLD}));
            }
            self.outbox.tell(session, ADD_SCRIPT, script());
        }
    }

    /// A chooser is the only sign of a field that the listener cannot reach. It takes three commands to hand that over.
    pub(super) fn handle_file_chooser(&mut self, session: &str, params: &Value) {
        // One that has no field is of `showOpenFilePicker`, whose files Chromium shows.
        if let Some(field) = params["backendNodeId"].as_u64() {
            let world = json!({"frameId": params["frameId"], "worldName": WORLD});
            self.outbox.ask(session, "Page.createIsolatedWorld", world, Purpose::FindWorldOfField(field));
        }
    }

    pub(super) fn handle_world_of_field(&mut self, session: &str, field: u64, world: &Value) {
        let node = json!({"backendNodeId": field, "executionContextId": world["executionContextId"]});
        self.outbox.ask(session, "DOM.resolveNode", node, Purpose::FindFileField);
    }

    pub(super) fn handle_file_field(&mut self, session: &str, node: &Value) {
        let (field, watch) = (&node["object"]["objectId"], "function () { netproofWatchFileField(this) }");
        self.outbox.tell(session, "Runtime.callFunctionOn", json!({"objectId": field, "functionDeclaration": watch}));
        self.outbox.tell(session, "Runtime.releaseObject", json!({"objectId": field}));
    }

    pub(super) fn handle_dialog_opening(&mut self, session: &str, params: &Value) {
        if let Some(target) = self.observed.get_mut(session) {
            target.suggested_answer = hash(text(&params["defaultPrompt"]));
        }
    }

    /// What is typed into `prompt()` raises no event in the page. It is reported as the listener reports a field.
    pub(super) fn handle_dialog_closed(&mut self, session: &str, params: &Value) {
        let Some(target) = self.observed.get(session).filter(|it| it.is_owned() && it.reports_typing) else { return };
        let answer = text(&params["userInput"]);
        if params["result"] == true && !answer.is_empty() && hash(answer) != target.suggested_answer {
            let lines = (answer.chars().count() <= MAX_LINE_CHARS).then(|| Vec::from_iter(answer.lines()));
            let report =
                json!({"id": format!("{session} {}", hash(answer)), "names": ["prompt"], "lines": lines, "urls": []});
            self.outbox.push(Action::Typing(report.to_string(), target.context));
        }
    }

    pub(super) fn handle_binding_call(&mut self, session: &str, params: &Value) {
        if let Some(target) = self.observed.get(session).filter(|it| it.is_owned() && params["name"] == BINDING) {
            self.outbox.push(Action::Typing(text(&params["payload"]).into(), target.context));
        }
    }
}
