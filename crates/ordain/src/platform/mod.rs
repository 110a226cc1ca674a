//! What only some systems can do.

pub mod confinement;
#[cfg(target_os = "linux")]
mod loopback;
