//! What only some systems can do.

pub mod bubblewrap;
pub mod confinement;
#[cfg(target_os = "linux")]
mod loopback;
