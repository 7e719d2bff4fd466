//! The artifact folder, and paths that stay inside it.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use super::manifest::Manifest;
use super::{Artifact, RunError};
use crate::artifact::Destination;

pub const MANIFEST: &str = "artifact-manifest.json";
pub const RUN_SUMMARY: &str = "network/run-summary.json";
pub const REPORT: &str = "report.html";
pub const RESERVED: &[&str] =
    &[MANIFEST, RUN_SUMMARY, REPORT, "recipe.json", "recipe-resolution.json", "trace.json", "summary.json"];

/// A relative path that a node may write to, with no `.` or `..` in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArtifactPath(String);

impl ArtifactPath {
    pub fn parse(text: &str) -> Result<Self, RunError> {
        let path = Self::parse_for_reading(text)?;
        // Some file systems ignore letter case.
        let clashes = |reserved: &&str| {
            let ours = path.0.to_ascii_lowercase();
            Path::new(&ours).starts_with(reserved) || Path::new(reserved).starts_with(&ours)
        };
        if RESERVED.iter().any(clashes) {
            return Err(invalid(text, "is taken by a file that the run writes itself; choose another"));
        }
        Ok(path)
    }

    pub fn parse_for_reading(text: &str) -> Result<Self, RunError> {
        if text.contains(['\\', '\0']) {
            return Err(invalid(text, "has a backslash or NUL; write folders with /"));
        }
        let names = Path::new(text).components().filter(|part| *part != Component::CurDir).map(|part| match part {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        match names.collect::<Option<Vec<_>>>() {
            None => Err(invalid(text, "leaves the artifact folder; give a relative path with no ..")),
            Some(names) if names.is_empty() || text.ends_with('/') => Err(invalid(text, "does not name a file")),
            Some(names) => Ok(Self(names.join("/"))),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn invalid(path: &str, problem: &'static str) -> RunError {
    RunError::InvalidPath { path: format!("{path:.256}"), problem }
}

#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// Makes the folder if it is not there, and checks that it can be written to.
    pub fn open(path: &Path) -> Result<Self, RunError> {
        let folder = Self(make(path)?);
        folder.reserve(MANIFEST)?;
        Ok(folder)
    }

    /// A folder that need not be writable.
    pub fn existing(path: &Path) -> Result<Self, RunError> {
        path.canonicalize().map(Self).map_err(|cause| RunError::Folder { path: path.into(), cause })
    }

    pub fn index(&self, artifact: &Artifact) -> Result<(), RunError> {
        let mut manifest = Manifest::read(self)?;
        manifest.add(artifact);
        manifest.write(self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, relative: &str, bytes: &[u8]) -> Result<(), RunError> {
        Ok(self.reserve(relative)?.write(bytes)?)
    }

    /// Makes the folders above the file, one by one, so that none is made on the far side of a link.
    pub fn reserve(&self, relative: &str) -> Result<Destination, RunError> {
        let path = ArtifactPath::parse_for_reading(relative)?;
        let (folders, name) = path.0.rsplit_once('/').unwrap_or(("", &path.0));
        let mut parent = self.0.clone();
        for folder in folders.split_terminator('/') {
            parent = self.inside(make(&parent.join(folder))?, relative)?;
        }
        Ok(Destination::reserve(parent.join(name))?)
    }

    /// Where a file to read is. If it is missing, reading it will say so.
    pub fn locate(&self, path: &ArtifactPath) -> Result<PathBuf, RunError> {
        let joined = self.0.join(&path.0);
        self.inside(joined.canonicalize().unwrap_or(joined), &path.0)
    }

    fn inside(&self, resolved: PathBuf, relative: &str) -> Result<PathBuf, RunError> {
        let outside = || invalid(relative, "leaves the artifact folder through a symbolic link");
        resolved.starts_with(&self.0).then_some(resolved).ok_or_else(outside)
    }
}

fn make(folder: &Path) -> Result<PathBuf, RunError> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| folder.canonicalize());
    made.map_err(|cause| RunError::Folder { path: folder.into(), cause })
}
