//! What only some systems can do.

pub mod ancestry;
pub mod bubblewrap;
pub mod confinement;
pub mod deadline;
#[cfg(target_os = "linux")]
mod loopback;
