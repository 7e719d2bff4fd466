//! The supervisor of a device that could not be set up.

use actix::{Actor, Context, Handler};

use super::{Ask, DeviceError, Outputs};

pub struct AbsentSupervisor(DeviceError);

impl AbsentSupervisor {
    pub fn new(reason: String, outputs: &Outputs) -> Self {
        outputs.report_unreachable(&reason);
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
