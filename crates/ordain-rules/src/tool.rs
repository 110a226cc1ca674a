//! The name of an agent's tool, and the patterns of the `tool` key.

use std::fmt;

use ordain_system::glob;

use crate::shell_word::wildcard_match;

/// How Claude Code, Codex and dsh begin the name of an MCP tool, and what they put after the server's name.
const MCP_PREFIX: &str = "mcp__";
const MCP_SEPARATOR: &str = "__";

/// The name of a tool.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ToolName {
    /// One of the agent's own tools.
    BuiltIn(String),
    /// A tool of an MCP server.
    Mcp {
        /// The server, as the agent's settings name it.
        server: String,
        /// The server's name for the tool.
        tool: String,
    },
    /// `server_tool`, from an agent that does not show at which underscore the server's name ends.
    Joined(String),
}

/// A value of `tool`: `server/tool`, or the bare name of an agent's own tool.
#[derive(Debug)]
pub struct ToolPattern {
    text: String,
    server: Option<String>,
    tool: String,
}

impl ToolName {
    /// Reads `mcp__server__tool` as an MCP tool, and any other name as a built-in one.
    pub fn parse(name: &str) -> Self {
        let parts = name
            .strip_prefix(MCP_PREFIX)
            .and_then(|rest| rest.split_once(MCP_SEPARATOR));
        match parts {
            Some((server, tool)) => Self::Mcp {
                server: server.to_owned(),
                tool: tool.to_owned(),
            },
            None => Self::BuiltIn(name.to_owned()),
        }
    }

    /// Reads an entry of `catches` or `allows`.
    pub(crate) fn from_example(example: &str) -> Self {
        match example.split_once('/') {
            Some((server, tool)) => Self::Mcp {
                server: server.to_owned(),
                tool: tool.to_owned(),
            },
            None => Self::parse(example),
        }
    }

    /// The words of the name that say what an MCP tool does; `None` for a built-in tool.
    pub(crate) fn mcp_words(&self) -> Option<Vec<String>> {
        let (Self::Mcp { tool: name, .. } | Self::Joined(name)) = self else {
            return None;
        };
        let mut spaced = String::new();
        let mut follows_lower_case = false;
        for c in name.chars() {
            if c.is_uppercase() && follows_lower_case {
                spaced.push(' ');
            }
            follows_lower_case = c.is_lowercase();
            spaced.push(c.to_ascii_lowercase());
        }
        let words = spaced.split(|c: char| !c.is_alphanumeric());
        Some(words.map(String::from).collect())
    }
}

impl fmt::Display for ToolName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(name) | Self::Joined(name) => f.write_str(name),
            Self::Mcp { server, tool } => write!(f, "{server}/{tool}"),
        }
    }
}

impl ToolPattern {
    /// Parses a pattern, also in the spelling of Claude Code's permissions. The error is a message for its author.
    pub fn parse(text: String) -> Result<Self, String> {
        if text.contains(['(', ' ']) || text.contains(',') && !text.contains('{') {
            return Err(
                "write one name, as \"server/tool\" or \"WebFetch\"; several go in a list".into(),
            );
        }
        let (server, tool) = if let Some(rest) = text.strip_prefix(MCP_PREFIX) {
            let (server, tool) = rest.split_once(MCP_SEPARATOR).unwrap_or((rest, "*"));
            (Some(server), tool)
        } else if let Some((server, tool)) = text.split_once('/') {
            (Some(server), tool)
        } else {
            (None, text.as_str())
        };
        if server == Some("") || tool.is_empty() || tool.contains('/') {
            return Err("write it as \"server/tool\", with `*` for any server or tool".into());
        }
        let server = server.map(comparable);
        let tool = comparable(tool);
        for pattern in server.iter().chain([&tool]) {
            glob::validate(pattern)?;
        }
        Ok(Self { text, server, tool })
    }

    /// As written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn matches(&self, name: &ToolName) -> bool {
        match name {
            ToolName::BuiltIn(tool) => self.matches_bare(tool),
            ToolName::Mcp { server, tool } => self.matches_mcp(server, tool),
            // A tool that a plugin adds has such a name too.
            ToolName::Joined(name) => {
                self.matches_bare(name)
                    || name
                        .match_indices('_')
                        .any(|(at, _)| self.matches_mcp(&name[..at], &name[at..]))
            }
        }
    }

    fn matches_bare(&self, tool: &str) -> bool {
        self.server.is_none() && wildcard_match(&self.tool, &comparable(tool))
    }

    fn matches_mcp(&self, server: &str, tool: &str) -> bool {
        self.server
            .as_ref()
            .is_some_and(|pattern| wildcard_match(pattern, &comparable(server)))
            && wildcard_match(&self.tool, &comparable(tool))
    }
}

/// Agents differ in case and separators: `WebFetch`, `web_fetch`, `webfetch`. Some replace a server's `-` by `_`.
fn comparable(name: &str) -> String {
    name.replace(['_', '-', '.', ':', ' '], "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, name: &ToolName) -> bool {
        ToolPattern::parse(pattern.into()).unwrap().matches(name)
    }

    #[test]
    fn one_pattern_fits_every_agents_spelling() {
        for name in [
            ToolName::parse("mcp__my-hub__merge_pull_request"),
            ToolName::parse("mcp__my_hub__merge_pull_request"),
            ToolName::Joined("my_hub_merge_pull_request".into()),
        ] {
            for pattern in ["my-hub/merge_*", "*/merge_pull_request", "mcp__my-hub"] {
                assert!(matches(pattern, &name), "{pattern} {name}");
            }
            for pattern in ["my-hub/get_*", "m/*", "merge_pull_request"] {
                assert!(!matches(pattern, &name), "{pattern} {name}");
            }
        }
        assert!(matches("WebFetch", &ToolName::parse("web_fetch")));
        assert!(!matches("*/*", &ToolName::parse("web_fetch")));
    }

    #[test]
    fn a_pattern_that_could_never_match_is_an_error() {
        for pattern in ["a/b, c/d", "WebFetch(domain:x)", "github/", "a/b/c"] {
            assert!(ToolPattern::parse(pattern.into()).is_err(), "{pattern}");
        }
    }
}
