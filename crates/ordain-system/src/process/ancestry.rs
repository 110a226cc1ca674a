//! The processes above this one.

use std::fs;

use crate::Env;

/// The environment of each process above this one, nearest first. It is read from `/proc`, so without that
/// there are none.
pub fn environments() -> impl Iterator<Item = Env> {
    std::iter::successors(parent(std::process::id()), |&process| parent(process))
        .filter_map(environment)
}

fn parent(process: u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    String::from_utf8_lossy(&status)
        .lines()
        .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
}

fn environment(process: u32) -> Option<Env> {
    let block = fs::read(format!("/proc/{process}/environ")).ok()?;
    Some(
        String::from_utf8_lossy(&block)
            .split('\0')
            .filter_map(|entry| entry.split_once('='))
            .collect(),
    )
}
