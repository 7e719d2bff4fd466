//! Runs the real binary in a directory of its own.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use netproof::Summary;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::{NamedTempFile, TempDir};

use super::{BROWSER_ARGS, assert_valid, chromium, wait_for, wait_until};

/// A working directory, and a temporary directory that shows what a run left behind.
pub struct Sandbox {
    work: TempDir,
    temp: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { work: TempDir::new().unwrap(), temp: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.work.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Reads a summary file, which must agree with the schema.
    #[track_caller]
    pub fn summary(&self, name: &str) -> Summary {
        let json = serde_json::from_str(&self.read(name)).unwrap();
        assert_valid(&json);
        serde_json::from_value(json).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        names_in(self.work.path())
    }

    /// `netproof` with the words of `line` as its arguments. After `--launch` come the flags of a test browser.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_netproof"));
        command.current_dir(&self.work).env("TMPDIR", self.temp.path()).stdin(Stdio::null());
        // So that a broker's default socket is in the sandbox too.
        command.env_remove("XDG_RUNTIME_DIR");
        for word in line.split_whitespace() {
            command.arg(word);
            if word == "--launch" {
                command
                    .env("NETPROOF_BROWSER", chromium())
                    .args(BROWSER_ARGS.map(|arg| format!("--browser-arg={arg}")));
            }
        }
        command
    }

    pub fn spawn(&self, line: &str) -> Running {
        Running::start(&mut self.command(line))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Finished {
        self.spawn(line).finish()
    }

    /// The same with more arguments, which may hold spaces.
    #[track_caller]
    pub fn run_with(&self, line: &str, more: &[impl AsRef<OsStr>]) -> Finished {
        Running::start(self.command(line).args(more)).finish()
    }

    /// How many processes have their profile in this sandbox.
    pub fn browser_processes(&self) -> usize {
        let listing = Command::new("ps").args(["-A", "-ww", "-o", "args"]).output().expect("the tests need `ps`");
        let temp = self.temp.path().to_str().unwrap();
        String::from_utf8_lossy(&listing.stdout).lines().filter(|line| line.contains(temp)).count()
    }

    #[track_caller]
    pub fn assert_nothing_left(&self) {
        wait_until("the browser to be gone", || self.browser_processes() == 0);
        assert_eq!(names_in(self.temp.path()), [""; 0], "left in the temporary directory");
    }
}

fn names_in(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Its output goes to files, so it never blocks on a full pipe.
pub struct Running {
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let child = command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    /// Waits for a line on stderr that starts with `start`, and returns it.
    #[track_caller]
    pub fn wait_for_line(&mut self, start: &str) -> String {
        wait_for(&format!("a line that starts with {start:?}"), || {
            let exited = self.child.try_wait().unwrap().is_some();
            let stderr = text_of(&self.stderr);
            let line = stderr.lines().find(|line| line.starts_with(start));
            assert!(line.is_some() || !exited, "it exited before saying {start:?}: {stderr}");
            line.map(Into::into)
        })
    }

    /// Waits until a broker says that it is ready, or exits.
    #[track_caller]
    pub fn comes_to_listen(&mut self) -> bool {
        wait_for("the broker to listen or exit", || {
            let exited = self.child.try_wait().unwrap().is_some();
            (exited || text_of(&self.stdout).starts_with("listening")).then_some(!exited)
        })
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn interrupt(self) -> Finished {
        self.signal(Signal::INT);
        self.finish()
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        let status = wait_for("netproof to exit", || self.child.try_wait().unwrap());
        Finished { code: status.code(), stdout: text_of(&self.stdout), stderr: text_of(&self.stderr) }
    }
}

impl Drop for Running {
    /// Asks first, so that a failed test leaves no launched browser behind.
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.signal(Signal::TERM);
            let mut polls = 0..500;
            wait_until("netproof to stop", || polls.next().is_none() || !matches!(self.child.try_wait(), Ok(None)));
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn text_of(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into()
}

#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.output());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.output().contains(text), "{text:?} is not in: {}", self.output());
        self
    }
}
