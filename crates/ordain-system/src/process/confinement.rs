//! Confines what this process starts, for good: no network but loopback, and folders made read-only.
//!
//! On Linux the process itself moves into namespaces. On macOS only what [`command`] starts is confined.

pub use imp::{command, cut_off_network, protect};

#[cfg(target_os = "linux")]
mod imp {
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{fs, io};

    use rustix::fs::StatVfsMountFlags;
    use rustix::mount::{self, MountFlags, MountPropagationFlags};
    use rustix::process::{getegid, geteuid};
    use rustix::thread::UnshareFlags;

    use crate::process::loopback;

    /// A command that is confined as far as was asked for.
    pub fn command(program: &Path) -> Command {
        Command::new(program)
    }

    /// Must be called while the process has one thread. Some systems grant a user namespace and then refuse
    /// to set it up, which cannot be undone, so try this in a child process first.
    pub fn cut_off_network() -> io::Result<()> {
        loopback::isolate().or_else(|_| {
            enter_user_namespace()?;
            loopback::isolate()
        })
    }

    /// The user stays who they are, and their programs gain no privilege.
    fn enter_user_namespace() -> io::Result<()> {
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        loopback::unshare(UnshareFlags::NEWUSER)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
    }

    /// Makes a folder read-only, but for the folders of `except`. It takes the privilege that
    /// [`cut_off_network`] found or gained.
    pub fn protect(folder: &Path, except: &[PathBuf]) -> io::Result<()> {
        loopback::unshare(UnshareFlags::NEWNS)?;
        mount::mount_change(
            "/",
            MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC,
        )?;
        // Only the top mount becomes read-only, so whatever is mounted below it stays as it is.
        for own in except
            .iter()
            .map(PathBuf::as_path)
            .filter(|own| own.starts_with(folder))
            .chain([folder])
        {
            mount::mount_bind_recursive(own, own)?;
        }
        // In a user namespace, a mount may not drop these restrictions.
        let locked =
            StatVfsMountFlags::NOSUID | StatVfsMountFlags::NODEV | StatVfsMountFlags::NOEXEC;
        let kept = (rustix::fs::statvfs(folder)?.f_flag & locked)
            .bits()
            .try_into()
            .unwrap_or(0);
        let flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::from_bits_truncate(kept);
        Ok(mount::mount_remount(folder, flags, "")?)
    }
}

#[cfg(target_os = "macos")]
mod imp {
    use std::io;
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::sync::{Mutex, MutexGuard, PoisonError};

    use crate::process::seatbelt::Profile;

    /// A process can enter a sandbox only once, so the rules are gathered here and each child enters by itself.
    static PROFILE: Mutex<Option<Profile>> = Mutex::new(None);

    fn profile() -> MutexGuard<'static, Option<Profile>> {
        PROFILE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A command that is confined as far as was asked for.
    pub fn command(program: &Path) -> Command {
        match &*profile() {
            Some(profile) => profile.command(program),
            None => Command::new(program),
        }
    }

    /// Fails if this process is in a sandbox already.
    pub fn cut_off_network() -> io::Result<()> {
        let offline = Profile::default();
        let trial = offline.command(Path::new("/usr/bin/true")).output()?;
        if !trial.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&trial.stderr)));
        }
        *profile() = Some(offline);
        Ok(())
    }

    /// Makes a folder read-only, but for the folders of `except`. Call it after [`cut_off_network`].
    pub fn protect(folder: &Path, except: &[PathBuf]) -> io::Result<()> {
        let mut profile = profile();
        let profile = profile.as_mut().ok_or(io::ErrorKind::Unsupported)?;
        // The sandbox compares paths after following links.
        for own in except {
            profile.writable.push(own.canonicalize()?);
        }
        profile.read_only.push(folder.canonicalize()?);
        Ok(())
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod imp {
    use std::io;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    /// A plain command, since this system confines nothing.
    pub fn command(program: &Path) -> Command {
        Command::new(program)
    }

    /// Always fails on this system.
    pub fn cut_off_network() -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Always fails on this system.
    pub fn protect(_folder: &Path, _except: &[PathBuf]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
