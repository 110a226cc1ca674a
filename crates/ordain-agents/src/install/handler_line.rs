//! A handler's command, in the language of the shell that runs it.

use std::path::Path;

use ordain_system::os_text::powershell_word;
use ordain_system::paths::with_slashes;
use ordain_system::text::shell_quote;
use serde_json::json;

/// A line that runs ordain and ends with its status, or succeeds if ordain is gone.
pub(super) struct HandlerLine<'a> {
    pub program: &'a Path,
    /// Words that need no quotes.
    pub arguments: &'a str,
    /// What the user is shown if the program is gone. It holds no quotes.
    pub message_if_missing: Option<&'a str>,
}

impl HandlerLine<'_> {
    pub fn for_sh(&self) -> String {
        let path = with_slashes(self.program);
        let program = shell_quote(&path);
        let if_missing = match self.message_if_missing {
            Some(message) => format!("echo '{}'", json!({ "systemMessage": message })),
            None => "exit 0".to_owned(),
        };
        let arguments = self.arguments;
        format!("test -x {program} && exec {program} {arguments}; {if_missing}")
    }

    /// The line has no double quotes, which agents escape in different ways on a Windows command line.
    /// Without its own `exit`, PowerShell would turn the status of a refusal into 1.
    pub fn for_powershell(&self) -> String {
        let program = powershell_word(&with_slashes(self.program));
        let if_missing = match self.message_if_missing {
            Some(message) => format!(
                "@{{ systemMessage = {} }} | ConvertTo-Json -Compress; exit 0",
                powershell_word(message)
            ),
            None => "exit 0".to_owned(),
        };
        let arguments = self.arguments;
        format!(
            "if (Test-Path -LiteralPath {program}) {{ & {program} {arguments}; exit $LASTEXITCODE }}; {if_missing}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_text_in_powershell() {
        let line = HandlerLine {
            program: Path::new("C:/O'Neil [$x]/ordain.exe"),
            arguments: "hook codex",
            message_if_missing: Some("Gone."),
        };
        assert_eq!(
            line.for_powershell(),
            "if (Test-Path -LiteralPath 'C:/O''Neil [$x]/ordain.exe') \
             { & 'C:/O''Neil [$x]/ordain.exe' hook codex; exit $LASTEXITCODE }; \
             @{ systemMessage = 'Gone.' } | ConvertTo-Json -Compress; exit 0"
        );
    }
}
