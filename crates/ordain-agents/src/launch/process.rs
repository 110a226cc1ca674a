//! An agent's process, together with whatever it starts.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::process::{Pid, Signal, kill_process_group};

/// How often a running process is checked.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A process group, all of which is killed when this is dropped.
pub(super) struct ProcessGroup(Child);

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.process_group(0).spawn().map(Self)
    }

    /// How the first process ended, if it has.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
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
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_ends_with_the_process_or_at_the_timeout() {
        let mut quick = ProcessGroup::spawn(&mut Command::new("true")).unwrap();
        assert!(
            quick
                .wait_timeout(Duration::from_mins(1))
                .unwrap()
                .is_some()
        );
        let mut slow = ProcessGroup::spawn(Command::new("sleep").arg("600")).unwrap();
        assert_eq!(slow.wait_timeout(Duration::ZERO).unwrap(), None);
    }
}
