//! The user's shell.

use std::path::Path;

use crate::Env;

/// Whether the user's shell is zsh: by `SHELL`, or without that, because it is the default on macOS.
pub fn is_zsh(env: &Env) -> bool {
    let Some(shell) = env.get("SHELL") else {
        return cfg!(target_os = "macos");
    };
    let name = Path::new(shell).file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b"zsh")
}
