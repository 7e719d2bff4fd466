//! Writing a file privately and in one step.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::ArtifactError;

/// A path that could be written when it was reserved. Nothing is on disk until [`write`](Self::write).
#[derive(Debug)]
pub(crate) struct Destination {
    path: PathBuf,
}

impl Destination {
    /// Finds a bad path before the work that would be lost with it.
    pub(crate) fn reserve(path: impl AsRef<Path>) -> Result<Self, ArtifactError> {
        let destination = Self { path: path.as_ref().into() };
        destination.draft()?;
        Ok(destination)
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<(), ArtifactError> {
        self.write_with(|file| file.write_all(bytes))
    }

    pub(crate) fn write_json<T: Serialize>(&self, value: &T) -> Result<(), ArtifactError> {
        self.write_with(|file| {
            serde_json::to_writer_pretty(&mut *file, value)?;
            file.write_all(b"\n")
        })
    }

    /// Replaces the file in one step, so that a reader never sees a part of it.
    pub(crate) fn write_with(
        &self,
        fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), ArtifactError> {
        let draft = self.draft()?;
        let mut file = BufWriter::new(draft.as_file());
        let written = fill(&mut file).and_then(|()| file.into_inner()?.sync_all());
        written.map_err(|cause| self.unwritable(cause))?;
        draft.persist(&self.path).map_err(|refusal| self.unwritable(refusal.error))?;
        Ok(())
    }

    /// A private file beside the destination, removed when it is dropped.
    fn draft(&self) -> Result<NamedTempFile, ArtifactError> {
        let not_regular = || ArtifactError::NotRegularFile { path: self.path.clone() };
        // `Path` reads `out/` and `out/.` as the file `out`, and the system does not.
        let name = self.path.file_name().ok_or_else(not_regular)?;
        if !self.path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()) {
            return Err(not_regular());
        }
        match fs::symlink_metadata(&self.path) {
            Ok(existing) if !existing.is_file() => return Err(not_regular()),
            Ok(existing) if existing.permissions().readonly() => {
                return Err(self.unwritable(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only")));
            }
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(self.unwritable(cause)),
            _ => {}
        }
        let folder = self.path.parent().ok_or_else(not_regular)?;
        let create = |path: &Path| File::options().write(true).create_new(true).mode(0o600).open(path);
        tempfile::Builder::new().prefix(".netproof-").make_in(folder, create).map_err(|cause| self.unwritable(cause))
    }

    fn unwritable(&self, cause: io::Error) -> ArtifactError {
        ArtifactError::Unwritable { path: self.path.clone(), cause }
    }
}
