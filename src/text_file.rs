//! Reading a text file as people's editors and shells save it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

const BOM: &str = "\u{feff}";

/// The text of a UTF-8 file, without its byte order mark. As with [`std::fs`], an error does not name the path.
pub(crate) fn read_text(path: &Path, max_bytes: u64) -> io::Result<String> {
    let file = File::open(path)?;
    if file.metadata()?.len() > max_bytes {
        return Err(too_large(max_bytes));
    }
    // A pipe has no length, and a file can grow.
    let mut bytes = Vec::new();
    file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large(max_bytes));
    }
    decode(bytes)
}

fn decode(bytes: Vec<u8>) -> io::Result<String> {
    // Without a byte order mark, ASCII in UTF-16 is valid UTF-8 with a zero in every other byte.
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=255, ..] | [1..=255, 0, ..]) {
        return Err(io::Error::new(ErrorKind::InvalidData, "it looks like UTF-16; save it as UTF-8"));
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        io::Error::new(ErrorKind::InvalidData, format!("line {line} is not UTF-8; save the file as UTF-8"))
    })?;
    if text.starts_with(BOM) {
        text.drain(..BOM.len());
    }
    Ok(text)
}

fn too_large(max_bytes: u64) -> io::Error {
    let limit = match max_bytes.trailing_zeros() {
        20.. => format!("{} MiB", max_bytes >> 20),
        10.. => format!("{} KiB", max_bytes >> 10),
        _ => format!("{max_bytes} bytes"),
    };
    io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {limit}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8], max_bytes: u64) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read_text(file.path(), max_bytes).map_err(|error| error.to_string())
    }

    #[test]
    fn byte_order_mark_is_dropped() {
        assert_eq!(read("\u{feff}café\r\n".as_bytes(), 100).unwrap(), "café\r\n");
    }

    #[test]
    fn utf16_is_named_with_or_without_its_mark() {
        for bytes in [&b"\xff\xfe{\0"[..], b"\xfe\xff\0{", b"{\0}\0", b"\0{\0}"] {
            assert!(read(bytes, 100).unwrap_err().contains("UTF-16"), "{bytes:?}");
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert!(read(b"one\ncaf\xe9", 100).unwrap_err().starts_with("line 2 is not UTF-8"));
    }

    #[test]
    fn limit_is_inclusive() {
        assert_eq!(read(b"1234", 4).unwrap(), "1234");
        assert!(read(b"12345", 4).unwrap_err().ends_with("4 bytes"));
    }

    #[test]
    fn endless_file_stops_at_the_limit() {
        assert!(read_text(Path::new("/dev/zero"), 2048).unwrap_err().to_string().ends_with("2 KiB"));
    }
}
