//! The supervisor of a device that could not be set up.

use actix::{Actor, Context, Handler};

use super::{Ask, DeviceError, Wiring};
use crate::clock;
use crate::coverage::{Notice, Presence};

pub struct AbsentSupervisor(DeviceError);

impl AbsentSupervisor {
    pub fn new(reason: String, wiring: &Wiring) -> Self {
        wiring.report(Notice::Presence(Presence::Unreachable(reason.as_str().into()), clock::now()));
        Self(DeviceError::Absent { reason })
    }
}

impl Actor for AbsentSupervisor {
    type Context = Context<Self>;
}

impl Handler<Ask> for AbsentSupervisor {
    type Result = ();

    fn handle(&mut self, ask: Ask, _: &mut Context<Self>) {
        ask.refuse(&self.0);
    }
}
