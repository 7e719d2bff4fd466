//! Consecutive Network frames of one session, on their way to its target actor.

use std::time::Instant;

use super::network::Topic;

/// Small enough to stay in the processor's cache, and large enough to spread the cost of waking 16 windows.
const FULL_BYTES: usize = 128 << 10;

/// The frames are copied in. Holding on to the originals would keep the socket from reusing its read buffer.
#[derive(actix::Message)]
#[rtype(result = "()")]
pub struct Frames {
    text: String,
    /// Each frame's topic, and where it ends in the text.
    ends: Vec<(Topic, usize)>,
    pub at: Instant,
}

impl Frames {
    /// Frames that follow a full batch are likely to fill another.
    pub fn new(at: Instant, follows_full: bool) -> Self {
        let bytes = if follows_full { FULL_BYTES + FULL_BYTES / 8 } else { FULL_BYTES / 32 };
        Self { text: String::with_capacity(bytes), ends: Vec::with_capacity(bytes / 512), at }
    }

    #[inline]
    pub fn push(&mut self, topic: Topic, frame: &str) {
        self.text.push_str(frame);
        self.ends.push((topic, self.text.len()));
    }

    pub fn is_full(&self) -> bool {
        self.text.len() >= FULL_BYTES
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Topic, &str)> {
        self.ends.iter().scan(0, |start, &(topic, end)| Some((topic, &self.text[std::mem::replace(start, end)..end])))
    }
}
