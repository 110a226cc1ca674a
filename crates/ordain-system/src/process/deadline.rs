//! Ends this process on time, with a message, whatever it is stuck in.
//!
//! A watchdog thread would need no `unsafe`, but starting one adds a sixth to the time of a hook. Windows has
//! no alarm signal, so it gets that thread.

#![expect(unsafe_code, reason = "the standard library cannot handle a signal")]

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// What a process prints as it ends, and its exit status.
#[derive(Debug, Default)]
pub struct ExitMessage {
    /// For standard output.
    pub stdout: String,
    /// For standard error.
    pub stderr: String,
    /// The exit status.
    pub status: u8,
}

/// Null until [`start`], and then a message that is never freed.
static MESSAGE: AtomicPtr<ExitMessage> = AtomicPtr::new(ptr::null_mut());

/// Makes the process end with `message` after this many seconds.
pub fn start(seconds: u32, message: ExitMessage) {
    set_message(message);
    set_alarm(seconds);
}

#[cfg(windows)]
fn set_alarm(seconds: u32) {
    use std::fs::File;
    use std::io::{self, Write};
    use std::os::windows::io::AsHandle;
    use std::time::Duration;

    /// Writes past the stream's lock, which the thread that is stuck may hold.
    fn write_unlocked(stream: impl AsHandle, text: &str) -> io::Result<()> {
        File::from(stream.as_handle().try_clone_to_owned()?).write_all(text.as_bytes())
    }

    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(seconds.into()));
        // SAFETY: `start` stored a leaked box before it started this thread.
        let message = unsafe { &*MESSAGE.load(Ordering::Acquire) };
        let _ = write_unlocked(io::stdout(), &message.stdout);
        let _ = write_unlocked(io::stderr(), &message.stderr);
        std::process::exit(message.status.into());
    });
}

#[cfg(unix)]
fn set_alarm(seconds: u32) {
    let handler: extern "C" fn(libc::c_int) = expire;
    // SAFETY: `expire` has the signature of a handler, and calls only what is safe in one.
    unsafe {
        libc::signal(libc::SIGALRM, handler as libc::sighandler_t);
        libc::alarm(seconds);
    }
}

/// Replaces the message.
pub fn set_message(message: ExitMessage) {
    MESSAGE.store(Box::into_raw(Box::new(message)), Ordering::Release);
}

#[cfg(unix)]
extern "C" fn expire(_signal: libc::c_int) {
    // SAFETY: `start` stored a leaked box before it set this handler. A handler may call `write` and `_exit`.
    unsafe {
        let message = &*MESSAGE.load(Ordering::Acquire);
        libc::write(
            libc::STDOUT_FILENO,
            message.stdout.as_ptr().cast(),
            message.stdout.len(),
        );
        libc::write(
            libc::STDERR_FILENO,
            message.stderr.as_ptr().cast(),
            message.stderr.len(),
        );
        libc::_exit(message.status.into());
    }
}
