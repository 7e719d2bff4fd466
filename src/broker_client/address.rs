//! Where the broker of a Metro server listens when no path is given.

use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use netproof_actors::cdp::Endpoint;
use sha2::{Digest, Sha256};

use crate::Error;

/// The default socket for a Metro server. Its folder exists after this, and only this user can enter it.
pub(crate) fn default_socket(metro: &Endpoint) -> Result<PathBuf, Error> {
    let name = socket_name(metro);
    let user = rustix::process::geteuid().as_raw();
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = runtime.unwrap_or_else(std::env::temp_dir).join(format!("netproof-{user}"));
    make_private(&folder, user).map_err(|problem| {
        Error::invalid_device(format!("{}, the folder for brokers' sockets, {problem}", folder.display()))
    })?;
    Ok(folder.join(name))
}

/// A digest, because the whole path of a socket has room for only about 100 bytes.
fn socket_name(metro: &Endpoint) -> String {
    let authority = metro.authority();
    let server = match authority.rsplit_once(':') {
        Some(("127.0.0.1" | "[::1]", port)) => format!("localhost:{port}"),
        _ => authority,
    };
    let digest: String = Sha256::digest(server).iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    format!("metro-{digest}.sock")
}

/// Whoever can write to the folder could stand in for the broker, and forge its summaries.
fn make_private(folder: &Path, user: u32) -> Result<(), String> {
    match DirBuilder::new().mode(0o700).create(folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            return Err(format!("cannot be made: {error}. Set XDG_RUNTIME_DIR to a folder of your own"));
        }
        _ => {}
    }
    let found = folder.symlink_metadata().map_err(|error| format!("cannot be read: {error}"))?;
    if !found.is_dir() || found.uid() != user {
        Err("is not a folder that you own. Set XDG_RUNTIME_DIR to one that is".into())
    } else if found.mode() & 0o077 != 0 {
        Err("is open to other users. Check what it holds, then give it mode 700".into())
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn names_for_this_machine_share_a_socket_and_other_servers_do_not() {
        let name = |url| socket_name(&Endpoint::parse(url).unwrap());
        for same in ["http://127.0.0.1:8081", "http://LOCALHOST:8081/status?a=b", "http://[::1]:8081"] {
            assert_eq!(name(same), name("http://localhost:8081"), "{same}");
        }
        for other in ["http://localhost:8082", "http://metro.test:8081"] {
            assert_ne!(name(other), name("http://localhost:8081"), "{other}");
        }
    }

    #[test]
    fn folder_must_be_the_users_own_and_closed_to_others() {
        let (home, user) = (tempfile::tempdir().unwrap(), rustix::process::geteuid().as_raw());
        let (folder, link) = (home.path().join("sockets"), home.path().join("link"));
        assert_eq!([make_private(&folder, user), make_private(&folder, user)], [Ok(()), Ok(())]);
        assert!(make_private(&folder, user + 1).unwrap_err().contains("not a folder that you own"));
        symlink(&folder, &link).unwrap();
        assert!(make_private(&link, user).unwrap_err().contains("not a folder that you own"));
        set_permissions(&folder, Permissions::from_mode(0o750)).unwrap();
        assert!(make_private(&folder, user).unwrap_err().contains("open to other users"));
    }
}
