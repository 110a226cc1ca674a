//! Ending this process on time, with last words on standard output, whatever it is stuck in.
//!
//! A watchdog thread would need no `unsafe`, but starting one adds a sixth to the time of a hook.

#![expect(unsafe_code, reason = "the standard library cannot handle a signal")]

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// Null, or a string that is never freed.
static LAST_WORDS: AtomicPtr<String> = AtomicPtr::new(ptr::null_mut());

/// Makes the process exit with status 0 after this many seconds.
pub fn start(seconds: u32) {
    let handler: extern "C" fn(libc::c_int) = expire;
    // SAFETY: `expire` has the signature of a handler, and calls only what is safe in one.
    unsafe {
        libc::signal(libc::SIGALRM, handler as libc::sighandler_t);
        libc::alarm(seconds);
    }
}

/// Sets what is written if the time runs out, in place of any earlier words.
pub fn set_last_words(words: String) {
    LAST_WORDS.store(Box::into_raw(Box::new(words)), Ordering::Release);
}

extern "C" fn expire(_signal: libc::c_int) {
    // SAFETY: the pointer is null or from a leaked box, and `write` and `_exit` may be called in a handler.
    unsafe {
        if let Some(words) = LAST_WORDS.load(Ordering::Acquire).as_ref() {
            libc::write(libc::STDOUT_FILENO, words.as_ptr().cast(), words.len());
        }
        libc::_exit(0);
    }
}
