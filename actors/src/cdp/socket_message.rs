//! A `Network.webSocketFrameSent` event. Despite its name it stands for a whole message.

use super::json::{JsonReader, Read, Text};

pub const TEXT_OPCODE: u8 = 1;
pub const BINARY_OPCODE: u8 = 2;
pub const CLOSE_OPCODE: u8 = 8;

#[derive(Default)]
pub struct PayloadParams<'a> {
    pub opcode: Option<u8>,
    /// Base64, unless the opcode is that of text.
    pub data: Option<Text<'a>>,
}

impl<'a> PayloadParams<'a> {
    pub fn of(frame: &'a str) -> Read<Self> {
        let mut payload = Self::default();
        JsonReader::new(frame).object(|key, params| match key {
            "params" => params.object(|key, value| if key == "response" { payload.read(value) } else { value.skip() }),
            _ => params.skip(),
        })?;
        Ok(payload)
    }

    fn read(&mut self, response: &mut JsonReader<'a>) -> Read<()> {
        response.object(|key, value| match key {
            "opcode" => value.number().map(|opcode| self.opcode = Some(opcode as u8)),
            "payloadData" => value.string().map(|data| self.data = Some(data)),
            _ => value.skip(),
        })
    }
}
