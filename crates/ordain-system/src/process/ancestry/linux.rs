//! Reads `/proc`. Without it no process has a parent.

use std::fs;

use super::{Ancestor, parse_environment};

pub fn parent(process: u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    String::from_utf8_lossy(&status)
        .lines()
        .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
}

pub fn describe(process: u32) -> Ancestor {
    let block = fs::read(format!("/proc/{process}/environ")).unwrap_or_default();
    Ancestor {
        env: parse_environment(&String::from_utf8_lossy(&block)),
        program_name: None,
    }
}
