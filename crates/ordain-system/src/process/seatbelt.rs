//! Confinement on macOS, through `sandbox-exec`.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// The last rule that matches decides. `mDNSResponder` would look up names for the process.
const OFFLINE: &str = r#"(version 1)
(allow default)
(deny network-outbound (remote ip "*:*"))
(deny network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow network-outbound (remote ip "localhost:*"))
"#;

/// A sandbox without a network, in which some folders are read-only.
#[derive(Default)]
pub struct Profile {
    pub read_only: Vec<PathBuf>,
    /// Folders below those that stay writable.
    pub writable: Vec<PathBuf>,
}

impl Profile {
    /// A command that runs `program` in the sandbox. Paths are passed as parameters, so none needs quoting.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(SANDBOX_EXEC);
        let mut rules = OFFLINE.to_owned();
        for (verb, folders) in [("deny", &self.read_only), ("allow", &self.writable)] {
            for (index, folder) in folders.iter().enumerate() {
                let name = format!("{verb}{index}");
                let _ = writeln!(rules, r#"({verb} file-write* (subpath (param "{name}")))"#);
                let mut definition = OsString::from(format!("{name}="));
                definition.push(folder);
                command.arg("-D").arg(definition);
            }
        }
        command.arg("-p").arg(rules).arg(program);
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_name_never_becomes_part_of_the_rules() {
        let profile = Profile {
            read_only: vec![r#"/a")(allow default)"#.into()],
            writable: vec!["/a/b".into()],
        };
        let command = profile.command(Path::new("/bin/agent"));
        let rules = format!(
            "{OFFLINE}(deny file-write* (subpath (param \"deny0\")))\n\
             (allow file-write* (subpath (param \"allow0\")))\n"
        );
        let denied = r#"deny0=/a")(allow default)"#;
        assert_eq!(
            command.get_args().collect::<Vec<_>>(),
            [
                "-D",
                denied,
                "-D",
                "allow0=/a/b",
                "-p",
                &rules,
                "/bin/agent"
            ]
        );
    }
}
