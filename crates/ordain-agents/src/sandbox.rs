//! The settings that make an agent's own sandbox cover the paths that `ordain run` covers on Linux.

use std::path::Path;

use ordain_system::System;
use ordain_system::paths::with_slashes;
use serde_json::json;

use crate::claude::Claude;
use crate::codex::Codex;
use crate::{Agent, Identity};

/// The absolute paths that a sandbox is to cover.
#[derive(Debug, Default)]
pub struct ProtectedPaths<'a> {
    /// They can be read, and not changed.
    pub read_only: Vec<&'a Path>,
    /// They can be neither read nor changed.
    pub hidden: Vec<&'a Path>,
}

/// Settings for one agent's sandbox.
#[derive(Debug)]
pub struct SandboxSettings {
    /// The agent.
    pub agent: Identity,
    /// Where they go, in words.
    pub location: &'static str,
    /// The settings, in the syntax of that file.
    pub text: String,
}

/// The settings of each agent whose sandbox can deny single paths on `system`.
pub fn settings(system: System, paths: &ProtectedPaths) -> Vec<SandboxSettings> {
    match system {
        System::Linux | System::MacOs => vec![claude(paths), codex(paths)],
        System::Windows => vec![codex(paths)],
    }
}

/// See <https://code.claude.com/docs/en/sandboxing>.
fn claude(paths: &ProtectedPaths) -> SandboxSettings {
    let hidden = claude_paths(&paths.hidden);
    let unwritable = [claude_paths(&paths.read_only), hidden.clone()].concat();
    let settings = json!({
        "sandbox": {
            "enabled": true,
            "allowUnsandboxedCommands": false,
            "filesystem": { "denyRead": hidden, "denyWrite": unwritable },
        }
    });
    SandboxSettings {
        agent: Claude.identity(),
        location: "the project's .claude/settings.local.json",
        text: format!("{settings:#}"),
    }
}

/// Two slashes mark a path as absolute in every release.
fn claude_paths(paths: &[&Path]) -> Vec<String> {
    paths
        .iter()
        .map(|path| format!("/{}", with_slashes(path)))
        .collect()
}

/// See <https://developers.openai.com/codex/permissions>.
fn codex(paths: &ProtectedPaths) -> SandboxSettings {
    let mut lines = vec![
        r#"default_permissions = "ordain""#.to_owned(),
        r#"permissions.ordain.extends = ":workspace""#.to_owned(),
    ];
    for (paths, access) in [(&paths.read_only, "read"), (&paths.hidden, "deny")] {
        for path in paths {
            // A JSON string is a TOML string too.
            let key = json!(with_slashes(path));
            lines.push(format!(
                "permissions.ordain.filesystem.{key} = \"{access}\""
            ));
        }
    }
    SandboxSettings {
        agent: Codex.identity(),
        location: "the top of its config.toml, in place of any `sandbox_mode`",
        text: lines.join("\n"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn each_agent_gets_both_kinds_of_path_in_its_own_syntax() {
        let paths = ProtectedPaths {
            read_only: vec![Path::new("/repo/gen")],
            hidden: vec![Path::new("/repo/\"é\".env")],
        };
        let found = settings(System::MacOs, &paths);
        let claude: Value = serde_json::from_str(&found[0].text).unwrap();
        assert_eq!(
            claude["sandbox"]["filesystem"],
            json!({
                "denyRead": ["//repo/\"é\".env"],
                "denyWrite": ["//repo/gen", "//repo/\"é\".env"],
            })
        );
        let codex: Value = toml::from_str(&found[1].text).unwrap();
        assert_eq!(
            codex["permissions"]["ordain"]["filesystem"],
            json!({ "/repo/gen": "read", "/repo/\"é\".env": "deny" })
        );
    }
}
