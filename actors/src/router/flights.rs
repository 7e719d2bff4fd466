//! The recent requests of a device, so that a later event finds its record.

use std::sync::Arc;

use foldhash::HashMap;

use crate::request::Record;
use crate::target::RequestKey;

/// A request is remembered until between one and two times this many have come after it.
const GENERATION: usize = 14_000;

pub struct Flight {
    /// Until the request finishes, if a window wanted it.
    pub record: Option<Arc<Record>>,
    pub era: u32,
    /// Its number among the witness's sightings.
    pub sighting: u32,
    /// Hashes of the session that reported it, and of the URL and body of its first hop.
    pub session: u64,
    pub first_hop: u64,
    /// Whether another session reports the same request.
    pub echoed: bool,
    pub answered: bool,
}

#[derive(Default)]
pub struct Flights {
    newer: HashMap<RequestKey, Flight>,
    older: HashMap<RequestKey, Flight>,
    unanswered: u64,
}

impl Flights {
    #[inline]
    pub fn get(&mut self, key: RequestKey) -> Option<&mut Flight> {
        self.newer.get_mut(&key).or_else(|| self.older.get_mut(&key))
    }

    /// Like `get`, for an event that says that the request has a response or an error.
    #[inline]
    pub fn answer(&mut self, key: RequestKey) -> Option<&mut Flight> {
        let flight = self.newer.get_mut(&key).or_else(|| self.older.get_mut(&key))?;
        self.unanswered -= u64::from(!flight.answered);
        flight.answered = true;
        Some(flight)
    }

    #[inline]
    pub fn insert(&mut self, key: RequestKey, flight: Flight) {
        if self.newer.len() >= GENERATION {
            self.unanswered -= self.older.drain().filter(|(_, flight)| !flight.answered).count() as u64;
            std::mem::swap(&mut self.newer, &mut self.older);
        }
        let replaced = self.newer.insert(key, flight);
        self.unanswered += u64::from(replaced.is_none_or(|earlier| earlier.answered));
    }

    pub fn unanswered(&self) -> u64 {
        self.unanswered
    }
}
