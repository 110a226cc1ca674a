//! Finding programs, looking at processes, and confining them.

pub mod ancestry;
pub mod bubblewrap;
pub mod confinement;
pub mod deadline;
pub mod group;
#[cfg(target_os = "linux")]
pub mod loopback;
mod programs;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
#[cfg(target_os = "linux")]
mod supervisor;

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use programs::{posix_shell, programs_on_path};
use signal_hook::consts as signals;

/// The signals that ask a process to stop.
const STOP_SIGNALS: &[i32] = &[
    signals::SIGINT,
    signals::SIGTERM,
    #[cfg(unix)]
    signals::SIGHUP,
    #[cfg(windows)]
    signals::SIGBREAK,
];

/// From now on a request to stop, such as Ctrl-C, sets the returned flag and does not end this process.
pub fn catch_interruptions() -> io::Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for &signal in STOP_SIGNALS {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    Ok(interrupted)
}
