//! The server of one of the real apps, which `make real-apps` installs.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};

use regex::Regex;
use tempfile::NamedTempFile;

use super::{Server, wait_for};

/// An app's own server, on a free port.
pub struct Upstream {
    child: Child,
    log: NamedTempFile,
}

impl Upstream {
    /// Runs the installed Python with these arguments, and returns the proxy too.
    pub fn start(args: &str) -> (Self, Server) {
        let home = PathBuf::from(std::env::var_os("REAL_APPS").expect("run `make real-apps`"));
        let log = NamedTempFile::new().unwrap();
        let output = || File::options().append(true).open(&log).unwrap();
        let mut command = Command::new(home.join("bin/python"));
        command.arg("-u").args(args.split(' ')).current_dir(home).stdout(output()).stderr(output());
        let upstream = Self { child: command.spawn().unwrap(), log };
        let port = upstream.wait_for_output(r"http://127\.0\.0\.1:([1-9]\d*)\D").parse().unwrap();
        (upstream, Server::in_front_of(port))
    }

    /// Gives the first group of `pattern`, once the app has printed it.
    pub fn wait_for_output(&self, pattern: &str) -> String {
        let regex = Regex::new(pattern).unwrap();
        wait_for(pattern, || Some(regex.captures(&fs::read_to_string(&self.log).ok()?)?[1].to_owned()))
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
