//! The memory of this process.

use std::process::Command;

/// A figure such as `VmRSS:`. Only Linux has them.
pub fn status_kib(label: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.split(label).nth(1)?.split_whitespace().next()?.parse().ok()
}

pub fn resident_kib() -> u64 {
    status_kib("VmRSS:").unwrap_or_else(|| {
        let listed = Command::new("ps").args(["-o", "rss=", "-p", &std::process::id().to_string()]).output().unwrap();
        String::from_utf8(listed.stdout).unwrap().trim().parse().unwrap()
    })
}
