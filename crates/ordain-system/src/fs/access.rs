//! Who may use a file.
//!
//! On Windows a new file takes its permissions from its folder, and a user's profile is private already.

use std::io;
use std::path::Path;

use tempfile::{Builder, TempDir};

/// Makes a temporary folder for its owner alone.
pub fn private_temp_folder(prefix: &str) -> io::Result<TempDir> {
    let mut builder = Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir()
}

/// Whether the file belongs to someone who is neither this user nor the administrator.
#[cfg(unix)]
pub fn belongs_to_another_user(file: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let user = rustix::process::geteuid().as_raw();
    file.metadata()
        .is_ok_and(|metadata| metadata.uid() != 0 && metadata.uid() != user)
}

/// Whether the file may belong to someone else: any user can make folders on a drive, outside the profiles.
#[cfg(windows)]
pub fn belongs_to_another_user(file: &Path) -> bool {
    let profile = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    match (file.canonicalize(), profile) {
        (Ok(file), Some(profile)) => !file.starts_with(profile),
        _ => true,
    }
}
