//! A short stand-in for a request id.

use std::hash::BuildHasher;

/// Stands for a CDP request id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RequestKey(pub u64);

impl RequestKey {
    #[inline]
    pub fn of(request_id: &str) -> Self {
        Self(hash(request_id))
    }
}

#[inline]
pub fn hash(text: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(text)
}

#[inline]
pub fn hash_bytes(bytes: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(bytes)
}
