//! The kinds of compression that a message can have.

use std::cell::RefCell;
use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use memchr::memmem;
use ruzstd::decoding::StreamingDecoder;

/// What all the layers of one message may come to, once decoded.
pub const MAX_DECODED_BYTES: usize = 8 << 20;
/// Brotli's extension for windows of up to 1 GiB, which HTTP does not allow, begins with this.
const LARGE_WINDOW: u8 = 0x11;
/// What a further stream is charged. Each needs a new decoder, so a run of empty ones would cost time and no bytes.
pub const STREAM_BYTES: usize = 32 << 10;

thread_local! {
    /// It keeps only its code tables between calls, and none of the text.
    static INFLATER: RefCell<libdeflater::Decompressor> = RefCell::default();
}

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zlib,
    Zstd,
    Deflate,
    Brotli,
}

impl Compression {
    /// Nothing tells these from other bytes, so they are tried last.
    pub const UNMARKED: [Self; 2] = [Self::Deflate, Self::Brotli];

    pub fn marked_in(bytes: &[u8]) -> Option<Self> {
        match *bytes {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, ..] => Some(Self::Zstd),
            [method, flags, ..] if method & 0x8f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0 => {
                Some(Self::Zlib)
            }
            _ => None,
        }
    }

    /// Appends up to `limit` bytes to `output`, and moves `input` past one stream.
    pub fn inflate(self, input: &mut &[u8], limit: usize, output: &mut Vec<u8>) -> io::Result<()> {
        if matches!(self, Self::Gzip) && gunzip_whole(input, limit, output) {
            *input = &[];
            return Ok(());
        }
        let mut drain = |decoder: &mut dyn Read| decoder.take(limit as u64).read_to_end(output).map(drop);
        match self {
            Self::Gzip => drain(&mut MultiGzDecoder::new(input)),
            Self::Zlib => drain(&mut ZlibDecoder::new(input)),
            Self::Deflate => drain(&mut DeflateDecoder::new(input)),
            Self::Zstd => {
                let decoder = StreamingDecoder::new_with_max_window_size(input, MAX_DECODED_BYTES as _);
                drain(&mut decoder.map_err(io::Error::other)?)
            }
            Self::Brotli if input.first() == Some(&LARGE_WINDOW) => Err(io::ErrorKind::InvalidData.into()),
            Self::Brotli => {
                let mut decoder = brotli_decompressor::Decompressor::new(input, 4_096);
                drain(&mut decoder)?;
                // It reports leftover bytes on the read after its last.
                decoder.read(&mut [0]).map(drop)
            }
        }
    }
}

/// Inflates `input` if it is one whole gzip member, and otherwise leaves `output` as it was.
///
/// libdeflate takes a third less time for that, but cannot give the readable part of anything else. The room that the
/// caller has made in `output` bounds what a failed try costs.
fn gunzip_whole(input: &[u8], limit: usize, output: &mut Vec<u8>) -> bool {
    let (before, room) = (output.len(), output.capacity() - output.len());
    let Some(stated) = input.last_chunk().filter(|_| input.len() <= room) else { return false };
    let size = u32::from_le_bytes(*stated) as usize;
    // It does not say where the member ended, but checks that its size stands there. So that must stand nowhere else.
    if size > limit.min(room) || memmem::find(&input[..input.len() - 1], stated).is_some() {
        return false;
    }
    output.resize(before + size, 0);
    let is_whole = INFLATER.with_borrow_mut(|it| it.gzip_decompress(input, &mut output[before..])) == Ok(size);
    output.truncate(if is_whole { before + size } else { before });
    is_whole
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn gzip(text: &str) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn only_one_whole_member_within_the_limit_and_the_room_is_inflated_at_once() {
        let (first, second) = (gzip(r#"{"type":"view"}"#), gzip(r#"{"type":"paid"}"#));
        let mut output = b"kept".to_vec();
        assert!(!gunzip_whole(&first, 100, &mut output));
        assert!(!gunzip_whole(&gzip(&"a".repeat(1_000)), 1_000, &mut Vec::with_capacity(100)));
        output.reserve(100);
        for input in [[&first[..], &second].concat(), [&first[..], b"hidden", &first[first.len() - 8..]].concat()] {
            assert!(!gunzip_whole(&input, 100, &mut output));
        }
        assert!(!gunzip_whole(&first, 14, &mut output));
        assert!(gunzip_whole(&first, 15, &mut output));
        assert_eq!(output, br#"kept{"type":"view"}"#);
    }

    proptest! {
        #[test]
        fn gzip_gives_what_a_streaming_decoder_gives(
            members in vec("[ab]{0,3}|[a-z ]{300}", 1..4),
            tail in vec(any::<u8>(), 0..2),
            repeated in 0..9usize,
            cut in prop_oneof![Just(0), 0..12usize],
        ) {
            let mut bytes: Vec<u8> = members.iter().flat_map(|text| gzip(text)).collect();
            let end = bytes.len();
            bytes.extend(tail);
            bytes.extend_from_within(end - repeated..end);
            bytes.truncate(bytes.len() - cut);
            let (mut input, mut output, mut expected) = (&bytes[..], Vec::with_capacity(1_000), Vec::new());
            let is_whole = Compression::Gzip.inflate(&mut input, MAX_DECODED_BYTES, &mut output).is_ok();
            prop_assert_eq!(is_whole, MultiGzDecoder::new(&bytes[..]).read_to_end(&mut expected).is_ok());
            prop_assert_eq!(output, expected);
        }
    }
}
