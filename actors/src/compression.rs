//! The kinds of compression that a message can have.

use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

/// What all the layers of one message may come to, once decoded.
pub const MAX_DECODED_BYTES: usize = 8 << 20;
/// Brotli's extension for windows of up to 1 GiB, which HTTP does not allow, begins with this.
const LARGE_WINDOW: u8 = 0x11;
/// What a further stream is charged. Each needs a new decoder, so a run of empty ones would cost time and no bytes.
pub const STREAM_BYTES: usize = 32 << 10;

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
