//! The inputs that wait behind a request whose body is being fetched, so that everything keeps its place.

use std::collections::VecDeque;

use super::Input;
use crate::message::Body;
use crate::session::Event;

/// Past this much, bodies are no longer waited for. Nothing is dropped.
const MAX_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Backlog {
    inputs: VecDeque<(Input, usize)>,
    bytes: usize,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.bytes > MAX_BYTES
    }

    pub fn push_back(&mut self, input: Input) {
        let entry = self.weighed(input);
        self.inputs.push_back(entry);
    }

    pub fn push_front(&mut self, input: Input) {
        let entry = self.weighed(input);
        self.inputs.push_front(entry);
    }

    pub fn pop(&mut self) -> Option<Input> {
        let (input, bytes) = self.inputs.pop_front()?;
        self.bytes -= bytes;
        Some(input)
    }

    fn weighed(&mut self, input: Input) -> (Input, usize) {
        let mut bytes = size_of::<Input>();
        if let Input::Events(batch) = &input {
            bytes += batch.events.capacity() * size_of::<Event>() + batch.events.iter().map(text_bytes).sum::<usize>();
        }
        if let Input::Intercepted(intercepted) = &input {
            bytes += intercepted.url.len() + intercepted.size as usize;
        }
        self.bytes += bytes;
        (input, bytes)
    }
}

fn text_bytes(event: &Event) -> usize {
    if let Event::SocketSent(sent) = event {
        let kept = sent.payload.as_ref().filter(|payload| !matches!(payload.body, Body::Unreadable(_)));
        return kept.and_then(|payload| payload.bytes).unwrap_or_default() as usize;
    }
    let Event::Request(_, request) = event else { return 0 };
    request.url.len() + request.body.bytes().map_or(0, <[u8]>::len)
}
