//! Hands each of the browser's replies to the rule that asked for it.

use std::time::Instant;

use serde_json::{Value, json};

use super::outbox::{Action, Purpose};
use super::targets::{Phase, Targets};
use crate::cdp::{Product, reply_result};
use crate::coverage::Notice;

impl Targets {
    pub fn handle_reply(&mut self, id: i64, frame: Value, now: Instant) {
        let Some((session, purpose)) = self.outbox.take_unanswered(id) else { return };
        match (purpose, reply_result(frame)) {
            (Purpose::Identify, reply) => {
                if let Some(product) = Product::in_reply(&reply.unwrap_or_default()) {
                    product.warning().inspect(|warning| tracing::warn!("{warning}"));
                    // The headless shell has this name in its client hints too, whatever its user agent.
                    if product.to_string().starts_with("Headless") {
                        self.outbox.push(Action::Report(Notice::ShowsAsRobot));
                    }
                    self.outbox.push(Action::Report(Notice::Product(product)));
                }
            }
            (Purpose::AttachAll, Ok(_)) if self.phase == Phase::Attaching => self.phase = Phase::Attached,
            (Purpose::ListTargets(barrier), Ok(reply)) => self.handle_listing(barrier, &reply, now),
            (Purpose::AttachAll | Purpose::ListTargets(_), Err(_)) => self.outbox.push(Action::Reconnect),
            (Purpose::AttachUnannounced, Err(error)) => self.handle_failed_attach(id, &error),
            (Purpose::SetUp(step), reply) => self.handle_set_up(&session, step, reply.ok(), now),
            (Purpose::RereadDocuments, reply) => self.handle_frame_tree(&session, &reply.unwrap_or_default(), now),
            (Purpose::ReadHistory, reply) => self.handle_history(&session, &reply.unwrap_or_default(), now),
            (Purpose::LookForRobot, reply) => self.handle_robot_answer(&reply.unwrap_or_default()),
            (Purpose::RereadFields, reply) => self.handle_fields_reread(&session, &reply.unwrap_or_default()),
            (Purpose::FindWorldOfField(field), Ok(world)) => self.handle_world_of_field(&session, field, &world),
            (Purpose::FindFileField, Ok(node)) => self.handle_file_field(&session, &node),
            (Purpose::FindWorldOfField(_) | Purpose::FindFileField, Err(_)) => {}
            (Purpose::Ping(barrier), reply) => self.handle_ping(&session, barrier, reply.err()),
            (Purpose::ResumeAndDetach, _) => {
                self.outbox.tell("", "Target.detachFromTarget", json!({"sessionId": session.as_str()}));
            }
            (Purpose::AttachAll | Purpose::AttachUnannounced | Purpose::Resume | Purpose::Release, _) => {}
        }
        self.conclude(now);
    }

    /// The frame may have been an attach, so only a new connection makes the list of targets whole again.
    pub fn handle_unreadable_frame(&mut self) {
        self.outbox.push(Action::Reconnect);
    }
}
