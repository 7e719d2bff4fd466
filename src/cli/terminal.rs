//! Writing to the standard streams, quietly if one has closed.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use super::arguments::without_secrets;
use crate::canaries::OF_PROCESS;
use crate::text::printable;

/// Writes a command's result to standard output. A reader that has left, as `head` does, is no error.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Writes one [`printable`] line to standard output.
pub fn print_line(line: impl Display) -> io::Result<()> {
    let line = OF_PROCESS.read().scrubbed(&line.to_string());
    print(&(printable(&line) + "\n"))
}

/// Writes one [`printable`] line to standard error. A URL that it quotes from the arguments is redacted.
pub fn note(line: impl Display) {
    let line = printable(&without_secrets(&line.to_string())) + "\n";
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Standard error without canaries, for the log, which writes each event at once.
pub struct Log;

impl Write for Log {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = OF_PROCESS.read().scrubbed(&String::from_utf8_lossy(event));
        io::stderr().write_all(text.as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
