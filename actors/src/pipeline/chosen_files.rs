//! The files that were chosen in a page's fields, or dropped or pasted on it.
//!
//! Chromium shows the body of an upload with a hole where each such file is. The listener in the page reads the files,
//! and they are put back here. Only its name and the length that was sent say which file a hole is, so no hole is filled
//! once there is a file that was not read.
//!
//! Giving the page a copy in memory would leave no hole, but a form that is sent again on a reload would then lack it.

use base64::Engine;
use memchr::memmem;
use serde::Deserialize;

use crate::cdp::{BASE64, FILES_BINDING, parse};

/// A file past either bound is not read.
const MAX_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 256;
const NAME_MARK: &[u8] = b"; filename=\"";

/// What `typing.js` says.
#[derive(Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
enum Report {
    /// A field that it can see is about to open a chooser.
    Choosing,
    Chosen,
    Read {
        name: String,
        base64: String,
    },
    Missed,
}

#[derive(PartialEq)]
struct File {
    name: String,
    bytes: Vec<u8>,
}

/// It holds their content, so it has no `Debug`.
#[derive(Default)]
pub struct ChosenFiles {
    files: Vec<File>,
    being_read: usize,
    expects_a_chooser: bool,
    has_missed_one: bool,
}

impl ChosenFiles {
    /// Takes in a `Runtime.bindingCalled` frame.
    pub fn handle_call(&mut self, frame: &str) {
        // Each key that is typed makes such a frame too.
        let call = frame.contains(FILES_BINDING).then(|| parse(frame)).flatten();
        let call = call.filter(|call| call["params"]["name"] == FILES_BINDING);
        match call.and_then(|call| serde_json::from_str(call["params"]["payload"].as_str()?).ok()) {
            Some(Report::Choosing) => self.expects_a_chooser = true,
            Some(Report::Chosen) => self.being_read += 1,
            Some(Report::Read { name, base64 }) => {
                self.being_read = self.being_read.saturating_sub(1);
                match BASE64.decode(base64) {
                    Ok(bytes) => self.add(File { name, bytes }),
                    Err(_) => self.note_missed(),
                }
            }
            Some(Report::Missed) => self.note_missed(),
            None => {}
        }
    }

    /// Takes in a `Page.fileChooserOpened` frame. It is the only sign of a field that a script keeps outside the document.
    pub fn handle_chooser(&mut self, frame: &str) {
        // One that has no field is of `showOpenFilePicker`, whose files leave no hole.
        let has_field = parse(frame).is_none_or(|event| !event["params"]["backendNodeId"].is_null());
        if has_field && !std::mem::take(&mut self.expects_a_chooser) {
            self.note_missed();
        }
    }

    fn add(&mut self, file: File) {
        if !self.has_missed_one && !self.files.contains(&file) {
            self.files.push(file);
        }
        if self.files.len() > MAX_FILES || self.files.iter().map(|file| file.bytes.len()).sum::<usize>() > MAX_BYTES {
            self.note_missed();
        }
    }

    pub fn is_worth_waiting(&self) -> bool {
        self.being_read > 0 && !self.has_missed_one
    }

    pub fn note_missed(&mut self) {
        (self.has_missed_one, self.files) = (true, Vec::new());
    }

    /// The whole body. `None` if it is not sure which file belongs in one of its holes.
    pub fn fill(&self, parts: Vec<Option<Vec<u8>>>) -> Option<Vec<u8>> {
        let (mut body, mut used) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Some(bytes) => body.extend(bytes),
                None => {
                    let file = self.file_named_last_in(&body)?;
                    body.extend(&file.bytes);
                    used.push(file);
                }
            }
            if body.len() > MAX_BYTES {
                return None;
            }
        }
        // A script can send one file under the name of another.
        for other in self.files.iter().filter(|file| !used.contains(file)) {
            if used.iter().any(|file| file.bytes.len() == other.bytes.len() && file.bytes != other.bytes) {
                return None;
            }
        }
        Some(body).filter(|body| !body.is_empty())
    }

    fn file_named_last_in(&self, head: &[u8]) -> Option<&File> {
        let name = head[memmem::rfind(head, NAME_MARK)? + NAME_MARK.len()..].split(|byte| *byte == b'"').next()?;
        let mut candidates = self.files.iter().filter(|file| file.name.as_bytes() == name);
        candidates.next().filter(|_| candidates.next().is_none() && self.being_read == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(files: &[(&str, &str)]) -> ChosenFiles {
        let mut chosen = ChosenFiles::default();
        for (name, text) in files {
            chosen.add(File { name: name.to_string(), bytes: text.as_bytes().into() });
        }
        chosen
    }

    fn filled(chosen: &ChosenFiles, names: &[&str]) -> Option<String> {
        let head = |name| format!("; filename=\"{name}\"");
        let body = chosen.fill(names.iter().flat_map(|name| [Some(head(name).into()), None]).collect())?;
        Some(String::from_utf8(body).unwrap().replace("; filename=", ""))
    }

    #[test]
    fn hole_gets_a_file_only_if_no_other_could_be_meant() {
        assert_eq!(filled(&chosen(&[("a", "one"), ("b", "four"), ("b", "four")]), &["b"]).unwrap(), r#""b"four"#);
        assert_eq!(filled(&chosen(&[("a", "one")]), &["another"]), None);
        assert_eq!(filled(&chosen(&[("a", "one"), ("a", "four")]), &["a"]), None);
        assert_eq!(filled(&chosen(&[]), &["a"]), None);
        let of_one_size = chosen(&[("a", "one"), ("b", "two")]);
        assert_eq!(filled(&of_one_size, &["a"]), None);
        assert_eq!(filled(&of_one_size, &["a", "b"]).unwrap(), r#""a"one"b"two"#);
    }

    #[test]
    fn no_file_stands_in_for_one_that_is_unread() {
        let mut slow = chosen(&[("a", "one")]);
        slow.being_read = 1;
        assert_eq!(filled(&slow, &["a"]), None);
        let large = "x".repeat(MAX_BYTES);
        assert_eq!(filled(&chosen(&[("a", "one"), ("b", &large), ("a", "two")]), &["a"]), None);
    }
}
