//! A child process, together with whatever it starts.

use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, thread};

/// How often a running process is checked.
pub const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A process and its descendants, all of which are killed when this is dropped.
pub struct ProcessGroup {
    child: Child,
    members: imp::Members,
}

impl ProcessGroup {
    /// Starts the first process.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let (child, members) = imp::spawn(command)?;
        Ok(Self { child, members })
    }

    /// How the first process ended, if it has.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Waits for the first process to end. Returns `None` if it is still running after `timeout`.
    pub fn wait_timeout(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        loop {
            let status = self.try_wait()?;
            if status.is_some() || started.elapsed() > timeout {
                return Ok(status);
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Both fail only if nothing is left to end.
        self.members.kill();
        let _ = self.child.wait();
    }
}

#[cfg(unix)]
mod imp {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};

    use rustix::process::{Pid, Signal, kill_process_group};

    /// A process group.
    pub struct Members(Pid);

    pub fn spawn(command: &mut Command) -> io::Result<(Child, Members)> {
        let child = command.process_group(0).spawn()?;
        let members = Members(Pid::from_child(&child));
        Ok((child, members))
    }

    impl Members {
        pub fn kill(&self) {
            let _ = kill_process_group(self.0, Signal::KILL);
        }
    }
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library has no job objects")]
mod imp {
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
    use std::process::{Child, Command};
    use std::{io, ptr};

    use windows_sys::Win32::System::JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, TerminateJobObject,
    };

    /// A job object, which the children of its processes join.
    pub struct Members(OwnedHandle);

    pub fn spawn(command: &mut Command) -> io::Result<(Child, Members)> {
        // SAFETY: both arguments may be null, and the result is null or a handle that nothing else owns.
        let job =
            unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut child = command.spawn()?;
        // SAFETY: both handles are open.
        if unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) } == 0 {
            let error = io::Error::last_os_error();
            // A process that has already ended cannot join, and need not.
            if child.try_wait()?.is_none() {
                child.kill()?;
                return Err(error);
            }
        }
        Ok((child, Members(job)))
    }

    impl Members {
        pub fn kill(&self) {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Stdio;

    use super::*;

    /// A shell that runs until its input ends.
    fn shell() -> ProcessGroup {
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
        ProcessGroup::spawn(command.stdin(Stdio::piped()).stdout(Stdio::null())).unwrap()
    }

    #[test]
    fn waiting_ends_with_the_process_or_at_the_timeout() {
        let mut quick = shell();
        quick.child.stdin = None;
        let status = quick.wait_timeout(Duration::from_mins(1)).unwrap();
        assert!(status.is_some());
        let mut slow = shell();
        assert_eq!(slow.wait_timeout(Duration::ZERO).unwrap(), None);
    }
}
