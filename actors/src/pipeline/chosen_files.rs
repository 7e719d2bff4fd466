//! The files that were chosen in a page's fields, or dropped on it.
//!
//! Chromium shows the body of an upload with a hole where each file from disk is. The listener in the page reads those
//! files, and they are put back here. The length that was sent then shows whether the body is whole.

use std::collections::VecDeque;

use base64::Engine;
use memchr::memmem;
use serde::Deserialize;

use crate::cdp::{BASE64, FILES_BINDING, parse};

/// Past either bound the oldest file is forgotten, and an upload of it is unread.
const MAX_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 256;
const NAME_MARK: &[u8] = b"; filename=\"";

/// What `typing.js` says of one file.
#[derive(Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
enum Report {
    Chosen,
    Read { name: String, base64: String },
    Unreadable,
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
        let call = parse(frame).filter(|call| call["params"]["name"] == FILES_BINDING);
        match call.and_then(|call| serde_json::from_str(call["params"]["payload"].as_str()?).ok()) {
            Some(Report::Chosen) => self.being_read += 1,
            Some(Report::Read { name, base64 }) => {
                self.being_read = self.being_read.saturating_sub(1);
                if let Ok(bytes) = BASE64.decode(base64) {
                    self.add(File { name, bytes });
                }
            }
            Some(Report::Unreadable) => self.being_read = self.being_read.saturating_sub(1),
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

    pub fn are_all_read(&self) -> bool {
        self.being_read == 0
    }

    /// A page that has gone will never give its files.
    pub fn stop_waiting(&mut self) {
        self.being_read = 0;
    }

    /// The whole body. `None` if it is not sure which file belongs in one of its holes.
    pub fn fill(&self, parts: Vec<Option<Vec<u8>>>) -> Option<Vec<u8>> {
        let mut body = Vec::new();
        for part in parts {
            match part {
                Some(bytes) => body.extend(bytes),
                None => body.extend(&self.file_after(&body)?.bytes),
            }
            if body.len() > MAX_BYTES {
                return None;
            }
        }
        Some(body).filter(|body| !body.is_empty())
    }

    /// A file can also be chosen where no listener sees it, so one of another name never stands in, whatever its size.
    fn file_after(&self, head: &[u8]) -> Option<&File> {
        let name = head[memmem::rfind(head, NAME_MARK)? + NAME_MARK.len()..].split(|byte| *byte == b'"').next()?;
        let mut candidates = self.files.iter().filter(|file| file.name.as_bytes() == name);
        candidates.next().filter(|_| candidates.next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(files: &[(&str, &str)], name: &str) -> Option<String> {
        let mut chosen = ChosenFiles::default();
        for (name, text) in files {
            chosen.add(File { name: name.to_string(), bytes: text.as_bytes().into() });
        }
        let head = format!("; filename=\"{name}\"\r\n\r\n");
        let body = chosen.fill(vec![Some(head.clone().into()), None, Some(b"--".into())])?;
        Some(String::from_utf8(body).unwrap().replace(&head, ""))
    }

    #[test]
    fn hole_gets_a_file_only_if_no_other_could_be_meant() {
        assert_eq!(filled(&[("a", "one"), ("b", "two"), ("b", "two")], "b").unwrap(), "two--");
        assert_eq!(filled(&[("a", "one")], "another"), None);
        assert_eq!(filled(&[("a", "one"), ("a", "two")], "a"), None);
        assert_eq!(filled(&[], "a"), None);
    }
}
