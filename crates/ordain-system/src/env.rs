//! The environment of a process as a value, and the folders that it names.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::System;
use crate::paths::{join, with_slashes};

/// The variables that name the home folder. Agents on Windows go by `USERPROFILE`, even where Git Bash sets `HOME`.
const HOME_VARIABLES: &[&str] = match System::CURRENT {
    System::Windows => &["USERPROFILE", "HOME"],
    System::Linux | System::MacOs => &["HOME"],
};

/// Environment variables. Nothing else in ordain reads them, so a test or a harness can supply its own.
#[derive(Clone, Debug, Default)]
pub struct Env {
    variables: Vec<(OsString, OsString)>,
    /// The account's home folder, if `HOME` is unset.
    account_home: Option<PathBuf>,
}

impl Env {
    /// The environment of this process.
    ///
    /// Without `HOME`, the account's home folder stands in for `~` and for the user's settings, so that their
    /// rules still hold. It does not for any folder that is written to.
    pub fn current() -> Self {
        let mut env: Self = std::env::vars_os().collect();
        if env.home().is_none() {
            env.account_home = std::env::home_dir();
        }
        env
    }

    /// The value of a variable, unless it is unset or empty. On Windows the case of its name does not matter.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self
            .variables
            .iter()
            .rfind(|(key, _)| is_same_name(key, name))?;
        Some(value.as_os_str()).filter(|value| !value.is_empty())
    }

    /// The same environment with one variable set.
    #[must_use]
    pub fn with(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut env = self.clone();
        env.variables.push((name.into(), value.into()));
        env
    }

    /// Whether a variable that is a switch says yes.
    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| {
            ["1", "true", "yes", "on"]
                .iter()
                .any(|yes| value.eq_ignore_ascii_case(yes))
        })
    }

    /// Every variable, for passing on to a child process.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables
            .iter()
            .map(|(key, value)| (key.as_os_str(), value.as_os_str()))
    }

    /// The user's home folder.
    pub fn home(&self) -> Option<&Path> {
        self.stated_home().or(self.account_home.as_deref())
    }

    fn stated_home(&self) -> Option<&Path> {
        HOME_VARIABLES
            .iter()
            .filter_map(|variable| self.get(variable))
            .map(Path::new)
            .find(|home| home.has_root())
    }

    /// The absolute folder that `variable` names, else `default` under `HOME`.
    pub fn folder(&self, variable: &str, default: &str) -> Option<PathBuf> {
        self.path(variable)
            .or_else(|| Some(join(self.stated_home()?, default)))
    }

    /// The absolute path that `variable` names. A relative one would change its meaning with every `cd`.
    pub fn path(&self, variable: &str) -> Option<PathBuf> {
        Some(self.expand(Path::new(self.get(variable)?))).filter(|path| path.has_root())
    }

    /// Where the user's own settings and global file live.
    pub fn ordain_home(&self) -> Option<PathBuf> {
        if let Some(home) = self.path("ORDAIN_HOME") {
            return Some(home);
        }
        let config = match self.path("XDG_CONFIG_HOME") {
            Some(config) => config,
            None => self.home()?.join(".config"),
        };
        Some(config.join("ordain"))
    }

    /// Where ordain keeps what it records: sessions, trust, approvals and installations.
    pub fn state_dir(&self) -> Option<PathBuf> {
        Some(
            self.folder("XDG_STATE_HOME", ".local/state")?
                .join("ordain"),
        )
    }

    /// Replaces a leading `~` with the home folder.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.to_owned(),
        }
    }

    /// Names a path for a reader: relative to `root` if it lies there, else to `~`, else in full.
    pub fn abbreviate(&self, path: &Path, root: &Path) -> String {
        match path.strip_prefix(root) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            Ok(inside) => with_slashes(inside).into_owned(),
            Err(_) => self.with_tilde(path),
        }
    }

    /// Names a path for a reader: relative to `~` if it lies there, else in full.
    pub fn with_tilde(&self, path: &Path) -> String {
        match self.home().and_then(|home| path.strip_prefix(home).ok()) {
            Some(inside) => format!("~/{}", with_slashes(inside)),
            None => with_slashes(path).into_owned(),
        }
    }
}

fn is_same_name(key: &OsStr, name: &str) -> bool {
    match System::CURRENT {
        System::Windows => key.eq_ignore_ascii_case(name),
        System::Linux | System::MacOs => key == name,
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let variables = pairs
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()))
            .collect();
        Self {
            variables,
            account_home: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_windows_ignores_the_case_of_a_name() {
        let env = Env::from_iter([("Path", "/bin")]);
        assert_eq!(env.get("PATH").is_some(), cfg!(windows));
    }

    #[test]
    fn the_home_folder_on_windows_is_the_profile() {
        let env = Env::from_iter([("HOME", "/home"), ("USERPROFILE", r"C:\Users\dev")]);
        let home = Path::new(if cfg!(windows) {
            r"C:\Users\dev"
        } else {
            "/home"
        });
        assert_eq!(env.home(), Some(home));
        assert_eq!(env.state_dir(), Some(home.join(".local/state/ordain")));
    }
}
