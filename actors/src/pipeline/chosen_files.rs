//! The files that were chosen in a page's fields, or dropped or pasted on it.
//!
//! Chromium shows the body of an upload with a hole where each such file is, and does not say which file that is. The
//! listener in the page reads the files, and a hole is matched with one by its name and by the length that was sent.
//! That shows that the hole is a visitor's file: a page can also make one of its own, with `webkitRequestFileSystem`.
//! It does not prove what the file holds, so see [`Upload`] for how little depends on that.
//!
//! Giving the page a copy in memory would leave no hole, but a form that is sent again on a reload would then lack it.

use std::collections::VecDeque;

use base64::Engine;
use memchr::memmem;
use serde::Deserialize;

use crate::cdp::{BASE64, FILES_BINDING, parse};
use crate::message::{Body, Unreadable, Upload};

/// Past either bound the oldest file is forgotten.
const MAX_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 256;
const NAME_MARK: &[u8] = b"; filename=\"";

/// What `typing.js` says.
#[derive(Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
enum Report {
    Chosen,
    /// It has no `base64` if it could not be read.
    Read {
        name: String,
        base64: Option<String>,
    },
}

#[derive(PartialEq)]
struct File {
    name: String,
    bytes: Vec<u8>,
}

/// It holds their content, so it has no `Debug`.
#[derive(Default)]
pub struct ChosenFiles {
    files: VecDeque<File>,
    being_read: usize,
}

impl ChosenFiles {
    /// Takes in a `Runtime.bindingCalled` frame.
    pub fn handle_call(&mut self, frame: &str) {
        // Each key that is typed makes such a frame too.
        let call = frame.contains(FILES_BINDING).then(|| parse(frame)).flatten();
        let call = call.filter(|call| call["params"]["name"] == FILES_BINDING);
        match call.and_then(|call| serde_json::from_str(call["params"]["payload"].as_str()?).ok()) {
            Some(Report::Chosen) => self.being_read += 1,
            Some(Report::Read { name, base64 }) => {
                self.being_read = self.being_read.saturating_sub(1);
                if let Some(Ok(bytes)) = base64.map(|text| BASE64.decode(text)) {
                    self.add(File { name, bytes });
                }
            }
            None => {}
        }
    }

    fn add(&mut self, file: File) {
        self.files.retain(|known| *known != file);
        self.files.push_back(file);
        while self.files.len() > MAX_FILES || self.files.iter().map(|file| file.bytes.len()).sum::<usize>() > MAX_BYTES
        {
            self.files.pop_front();
        }
    }

    pub fn is_reading(&self) -> bool {
        self.being_read > 0
    }

    /// A page that closed while it read a file never says so.
    pub fn stop_waiting(&mut self) {
        self.being_read = 0;
    }

    /// The body that has these parts, and the size that it is sent with. `None` unless one file fits each of its holes.
    pub fn body_of(&self, parts: Vec<Option<Vec<u8>>>, max_bytes: usize) -> Option<(Body, usize)> {
        if !parts.contains(&None) {
            let bytes: Vec<u8> = parts.into_iter().flatten().flatten().collect();
            let size = bytes.len();
            return (size > 0).then(|| (Body::of_bytes(bytes, max_bytes), size));
        }
        let (mut upload, mut size) = (Upload::default(), 0);
        for part in &parts {
            let bytes = match part {
                Some(bytes) => bytes,
                None => &self.file_named_last_in(&upload.form)?.bytes,
            };
            upload.form.extend(part.iter().flatten());
            size += bytes.len();
            if size <= max_bytes {
                upload.with_files.extend(bytes);
            }
        }
        Some((
            if size > max_bytes { Body::Unreadable(Unreadable::TooLarge) } else { Body::Upload(upload.into()) },
            size,
        ))
    }

    fn file_named_last_in(&self, head: &[u8]) -> Option<&File> {
        let name = head[memmem::rfind(head, NAME_MARK)? + NAME_MARK.len()..].split(|byte| *byte == b'"').next()?;
        // A file from a folder is sent with its path, and a quote is escaped.
        let name = String::from_utf8_lossy(name.rsplit(|byte| *byte == b'/').next()?).replace("%22", "\"");
        let mut candidates = self.files.iter().filter(|file| file.name == name);
        match (candidates.next(), candidates.next()) {
            (Some(only), None) => Some(only),
            // A script can send a file under a name of its own.
            (None, _) if self.files.len() == 1 => self.files.front(),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(files: &[(&str, &str)], names: &[&str]) -> Option<String> {
        let mut chosen = ChosenFiles::default();
        for (name, text) in files {
            chosen.add(File { name: name.to_string(), bytes: text.as_bytes().into() });
        }
        let head = |name| format!("; filename=\"{name}\"");
        let parts = names.iter().flat_map(|name| [Some(head(name).into()), None]).collect();
        match chosen.body_of(parts, 100)? {
            (Body::Upload(upload), size) => {
                assert_eq!(upload.form, names.iter().map(head).collect::<String>().into_bytes());
                assert_eq!(upload.with_files.len(), size);
                Some(String::from_utf8(upload.with_files).unwrap().replace("; filename=", ""))
            }
            (_, size) => Some(format!("{size} bytes")),
        }
    }

    #[test]
    fn hole_gets_the_one_file_of_its_name() {
        assert_eq!(filled(&[("a", "one"), ("b", "two"), ("b", "two")], &["b"]).unwrap(), r#""b"two"#);
        assert_eq!(filled(&[("a", "one"), ("b", "two")], &["a", "b"]).unwrap(), r#""a"one"b"two"#);
        assert_eq!(filled(&[("a\"", "one"), ("b", "two")], &["in/a%22"]).unwrap(), r#""in/a%22"one"#);
        assert_eq!(filled(&[("a", "one")], &["another"]).unwrap(), r#""another"one"#);
        assert_eq!(filled(&[("a", "one"), ("b", "two")], &["a", "another"]), None);
        assert_eq!(filled(&[("a", "one"), ("a", "two")], &["a"]), None);
    }

    #[test]
    fn files_and_bodies_are_bounded() {
        let large = "x".repeat(MAX_BYTES);
        assert_eq!(filled(&[("a", "one"), ("b", &large[1..]), ("c", "x")], &["a"]), None);
        assert_eq!(filled(&[("a", &large[..100])], &["a"]).unwrap(), "114 bytes");
    }
}
