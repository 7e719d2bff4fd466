//! Inflates, and stops at the bound. Bytes that are left over after a stream make it invalid, so that nothing hides there.

use super::Attempt;
use super::tree::Tree;
use crate::compression::{Compression, STREAM_BYTES};

impl Tree {
    pub(super) fn inflate(&mut self, compression: Compression, mut input: &[u8]) -> Attempt<Vec<u8>> {
        let mut output = Vec::with_capacity((input.len() * 16).min(self.bytes_left()));
        let mut is_valid = true;
        while is_valid && !input.is_empty() {
            let before = output.len();
            is_valid = compression.inflate(&mut input, self.bytes_left() + 1, &mut output).is_ok();
            self.spend(output.len() - before)?;
            if !input.is_empty() {
                self.spend(STREAM_BYTES)?;
            }
        }
        Ok(is_valid.then_some(output))
    }
}
