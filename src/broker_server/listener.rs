//! The socket, and the lock that makes one broker its owner.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::Mode;
use rustix::process::umask;
use tokio::net::{UnixListener, UnixStream};

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {}: {problem}", .path.display())]
pub(crate) struct ListenError {
    path: PathBuf,
    problem: ListenProblem,
}

#[derive(Debug, thiserror::Error)]
enum ListenProblem {
    #[error("another broker is already running there. Use that one, stop it, or choose another --socket")]
    Taken,
    #[error("it exists and is not a socket, so it was left alone. Choose another --socket")]
    NotASocket,
    #[error("{0}. Choose a --socket of under 100 bytes, in a folder that you can write to")]
    Io(#[from] io::Error),
}

/// Removes its socket when dropped, and only then gives up the lock.
pub(crate) struct Listener {
    socket: UnixListener,
    file: OwnedFile,
    _lock: Lock,
}

impl Listener {
    /// Call it before anything else makes files: it changes the process's umask for a moment.
    pub async fn bind(path: &Path) -> Result<Self, ListenError> {
        Self::take(path).await.map_err(|problem| ListenError { path: path.into(), problem })
    }

    async fn take(path: &Path) -> Result<Self, ListenProblem> {
        if path.symlink_metadata().is_ok_and(|found| !found.file_type().is_socket()) {
            return Err(ListenProblem::NotASocket);
        }
        let lock = Lock::take(&path.with_added_extension("lock"))?;
        // A broker that is not netproof's takes no lock.
        match UnixStream::connect(path).await {
            Ok(_) => return Err(ListenProblem::Taken),
            Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error.into()),
        }
        let usual = umask(Mode::from_raw_mode(0o177));
        let socket = UnixListener::bind(path);
        umask(usual);
        let socket = socket?;
        Ok(Self { socket, file: OwnedFile::new(path, &path.symlink_metadata()?), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub(super) async fn accept(&self) -> io::Result<UnixStream> {
        Ok(self.socket.accept().await?.0)
    }
}

/// The system releases it when the process ends, however that happens.
struct Lock {
    _file: OwnedFile,
    _held: File,
}

impl Lock {
    fn take(path: &Path) -> Result<Self, ListenProblem> {
        loop {
            let held = File::options().read(true).append(true).create(true).mode(0o600).open(path)?;
            match held.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Err(ListenProblem::Taken),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
            // The last owner may have removed the file between the open and the lock.
            let file = OwnedFile::new(path, &held.metadata()?);
            if file.is_in_place() {
                return Ok(Self { _file: file, _held: held });
            }
        }
    }
}

/// Removed when dropped, unless it holds someone's data or another file has taken its place.
struct OwnedFile {
    path: PathBuf,
    identity: (u64, u64),
}

impl OwnedFile {
    fn new(path: &Path, metadata: &fs::Metadata) -> Self {
        Self { path: path.into(), identity: (metadata.dev(), metadata.ino()) }
    }

    fn is_in_place(&self) -> bool {
        self.path.metadata().is_ok_and(|now| (now.dev(), now.ino()) == self.identity)
    }
}

impl Drop for OwnedFile {
    fn drop(&mut self) {
        if self.is_in_place() && self.path.symlink_metadata().is_ok_and(|now| now.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
