//! Copies files of the working folder into a run, within bounds and without the run's canaries.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use super::{Artifact, ArtifactPath, Run, RunError};
use crate::canaries::Canaries;

/// For all the copies of a run together.
const MAX_FILES: usize = 1_000;
const MAX_BYTES: usize = 64 << 20;
/// The files and folders that one node may come across.
const MAX_ENTRIES: usize = 10_000;
/// How PNG and JPEG begin.
const PICTURE_MARKS: [&[u8]; 2] = [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"];

/// A file or folder as a node names it. A copy has the same path in the run.
pub fn source_path(text: &str) -> Result<PathBuf, RunError> {
    match ArtifactPath::parse_for_reading(text.trim_end_matches('/')) {
        Ok(path) => Ok(path.as_str().into()),
        Err(_) => Err(refusal(text, "name a file or folder inside the working folder, with / and with no ..")),
    }
}

impl Run {
    /// Copies and indexes each file, and those in each folder. If one is refused, none is copied.
    pub(crate) fn copy_in<'a>(
        &mut self,
        node_id: &str,
        sources: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<Artifact>, RunError> {
        let files = self.read_all(sources.map(source_path).collect::<Result<_, _>>()?)?;
        let mut copied = Vec::new();
        let written = files.into_iter().try_for_each(|(path, bytes)| {
            self.folder.write(&path, &bytes)?;
            let artifact = Artifact { node_id: Some(node_id.into()), ..Artifact::new(&path, kind_of(&path, &bytes)) };
            self.artifacts.retain(|earlier| earlier.path != path);
            self.artifacts.push(artifact.clone());
            self.copies.insert(path, bytes.len());
            copied.push(artifact);
            Ok(())
        });
        written.and(self.index_copies(&[])).map(|()| copied)
    }

    /// Hides a canary that was named after the copies were made. A copy that might still hold it is removed.
    pub(super) fn scrub_copies(&mut self) -> Result<(), RunError> {
        let (mut removed, mut outcome) = (Vec::new(), Ok(()));
        for path in self.copies.keys() {
            let file = self.folder.path().join(path);
            let scrubbed = self.check_path(path).and_then(|()| {
                let bytes = read_up_to(&file, MAX_BYTES).map_err(|problem| refusal(path, problem))?;
                let clean = without_canaries(bytes, &self.canaries).map_err(|problem| refusal(path, problem))?;
                self.folder.write(path, &clean)
            });
            if scrubbed.is_err() {
                let removal = fs::remove_file(&file).map_err(|cause| refusal(path, cause));
                // The name of a folder may be what holds the canary. Only one that is now empty goes.
                let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != self.folder.path());
                let _ = folders.try_for_each(fs::remove_dir);
                removed.push(path.clone());
                outcome = outcome.and(removal).and(scrubbed);
            }
        }
        self.copies.retain(|path, _| !removed.contains(path));
        self.artifacts.retain(|artifact| !removed.contains(&artifact.path));
        outcome.and(self.index_copies(&removed)).map_err(|error| error.without(&self.canaries))
    }

    fn index_copies(&mut self, removed: &[String]) -> Result<(), RunError> {
        if self.copies.is_empty() && removed.is_empty() {
            return Ok(());
        }
        let mut manifest = Manifest::read(&self.folder)?;
        removed.iter().for_each(|path| manifest.remove(path));
        for artifact in self.artifacts.iter_mut().filter(|artifact| self.copies.contains_key(&artifact.path)) {
            artifact.scrub(&self.canaries);
            manifest.add(artifact);
        }
        manifest.write(&self.folder)
    }

    /// What is to be written, by path.
    fn read_all(&self, sources: Vec<PathBuf>) -> Result<BTreeMap<String, Vec<u8>>, RunError> {
        let (mut files, mut sizes) = (BTreeMap::new(), self.copies.clone());
        for file in files_in(sources, self.folder.path())? {
            let path = ArtifactPath::parse(file.to_str().ok_or_else(|| refusal(&file, "its name is not UTF-8"))?)?;
            let path = path.as_str();
            self.check_path(path)?;
            if sizes.remove(path).is_none() && self.folder.path().join(path).symlink_metadata().is_ok() {
                return Err(refusal(path, "the artifact folder already has something at that path"));
            }
            if sizes.len() == MAX_FILES {
                return Err(refusal(path, "a run takes copies of up to 1,000 files"));
            }
            let room = MAX_BYTES.saturating_sub(sizes.values().sum());
            let bytes = read_up_to(&file, room).map_err(|problem| refusal(path, problem))?;
            let bytes = without_canaries(bytes, &self.canaries).map_err(|problem| refusal(path, problem))?;
            sizes.insert(path.into(), bytes.len());
            files.insert(path.into(), bytes);
        }
        Ok(files)
    }
}

/// The regular files among `pending` and in its folders. The run's own folder is passed over.
fn files_in(mut pending: Vec<PathBuf>, run_folder: &Path) -> Result<Vec<PathBuf>, RunError> {
    let working = Path::new(".").canonicalize().map_err(|cause| refusal(".", cause))?;
    let (mut files, mut entries) = (Vec::new(), pending.len());
    while let Some(path) = pending.pop() {
        let real = path.canonicalize().map_err(|cause| refusal(&path, cause))?;
        if !real.starts_with(&working) {
            return Err(refusal(path, "it leaves the working folder through a symbolic link"));
        } else if real.is_file() {
            files.push(path);
        } else if !real.is_dir() {
            return Err(refusal(path, "it is neither a regular file nor a folder"));
        } else if real != run_folder {
            for entry in fs::read_dir(&path).map_err(|cause| refusal(&path, cause))? {
                entries += 1;
                if entries > MAX_ENTRIES {
                    return Err(refusal(path, "a node looks at up to 10,000 files and folders"));
                }
                pending.push(entry.map_err(|cause| refusal(&path, cause))?.path());
            }
        }
    }
    files.sort();
    Ok(files)
}

fn read_up_to(path: &Path, max_bytes: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| cause.to_string())? > max_bytes {
        return Err(format!("a run takes copies of up to {} MiB in all", MAX_BYTES >> 20));
    }
    Ok(bytes)
}

/// An archive or another encoding could hold a canary where no search finds it, so only known forms pass.
fn without_canaries(bytes: Vec<u8>, canaries: &Canaries) -> Result<Vec<u8>, &'static str> {
    if canaries.values().is_empty() {
        return Ok(bytes);
    }
    match str::from_utf8(&bytes) {
        // UTF-16 can be valid UTF-8, with a zero in every other byte.
        Ok(text) if !text.contains('\0') => Ok(canaries.scrubbed(text).into_bytes()),
        _ if !is_picture(&bytes) => Err("the run has canaries, so it takes only UTF-8 text, PNG and JPEG"),
        _ if canaries.are_in(&String::from_utf8_lossy(&bytes).replace('\0', "")) => Err("its bytes may hold a canary"),
        _ => Ok(bytes),
    }
}

fn is_picture(bytes: &[u8]) -> bool {
    PICTURE_MARKS.iter().any(|mark| bytes.starts_with(mark))
}

/// Never `report`, which is read as a network summary.
fn kind_of(path: &str, bytes: &[u8]) -> &'static str {
    match path.rsplit_once('.') {
        _ if is_picture(bytes) => "screenshot",
        Some((_, "json")) => "json",
        Some((_, "log" | "txt")) => "log",
        _ => "other",
    }
}

fn refusal(path: impl Into<PathBuf>, problem: impl ToString) -> RunError {
    RunError::Copy { path: path.into(), problem: problem.to_string() }
}
