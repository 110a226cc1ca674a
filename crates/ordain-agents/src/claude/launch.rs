//! Starts Claude Code in print mode.

use std::path::PathBuf;

use ordain_system::Env;
use ordain_system::fs::Disk;
use serde_json::{Value, json};

use super::Claude;
use super::install::{MANAGED, project_settings};
use crate::Agent;
use crate::launch::{
    DUMMY_KEY, History, Invocation, Launch, LaunchContext, LaunchError, ModelApi, NativeToolCall,
    SUB_AGENT_TASK, ScriptedCall,
};
use crate::settings::{
    Syntax, {self},
};

/// Variables that send requests elsewhere, or with the user's own credentials.
const ROUTES: [&str; 11] = [
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_GATEWAY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

impl Launch for Claude {
    fn protocol(&self, _version: Option<crate::Version>) -> ModelApi {
        ModelApi::Messages
    }

    fn invocation(&self, stage: &LaunchContext) -> Result<Invocation, LaunchError> {
        if !stage.trusted {
            require_trust(stage)?;
        }
        let mut variables = vec![
            ("ANTHROPIC_BASE_URL", stage.url.as_str()),
            ("ANTHROPIC_API_KEY", DUMMY_KEY),
            ("NO_PROXY", "127.0.0.1"),
            ("CLAUDE_CODE_MAX_RETRIES", "0"),
            ("DISABLE_AUTOUPDATER", "1"),
        ];
        variables.extend(ROUTES.map(|name| (name, "")));
        let mut invocation = Invocation::default();
        // The `env` of a settings file beats the environment, and only `--settings` beats that.
        let mut settings = json!({ "apiKeyHelper": "" });
        for (name, value) in variables {
            invocation.set(name, value);
            settings["env"][name] = value.into();
        }
        invocation.args([
            "--print",
            stage.prompt,
            "--settings",
            &settings.to_string(),
            "--strict-mcp-config",
        ]);
        invocation.args([
            "--allowedTools",
            "Read,Write,Edit,Bash,Glob,Grep,Agent,Skill",
        ]);
        invocation.args(match stage.history {
            History::Discard => Some("--no-session-persistence"),
            History::Keep => None,
            History::Resume => Some("--continue"),
        });
        Ok(invocation)
    }

    fn overriding_settings(&self, env: &Env) -> Vec<PathBuf> {
        let managed = PathBuf::from(MANAGED);
        let profile = "/Library/Managed Preferences/com.anthropic.claudecode.plist".into();
        let from_server = self.home(env).map(|home| home.join("remote-settings.json"));
        [managed.with_extension("d"), managed, profile]
            .into_iter()
            .chain(from_server)
            .collect()
    }

    fn is_turn(&self, path: &str, body: &Value) -> bool {
        // A request to compact offers the tools too, so that it can reuse the cached prompt.
        let mut said = body["messages"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|message| message["role"] == "user");
        let asks_for_summary = said
            .next_back()
            .is_some_and(|last| last.to_string().contains("create a detailed summary"));
        !path.contains("/count_tokens") && !body["tools"][0].is_null() && !asks_for_summary
    }

    fn tool_call(&self, call: &ScriptedCall, _request: &Value) -> NativeToolCall {
        match call {
            ScriptedCall::Read(path) => {
                NativeToolCall::new("Read", json!({ "file_path": path.to_string_lossy() }))
            }
            ScriptedCall::Write(path, content) => NativeToolCall::new(
                "Write",
                json!({ "file_path": path.to_string_lossy(), "content": content }),
            ),
            ScriptedCall::Shell(command) => {
                NativeToolCall::new("Bash", json!({ "command": command }))
            }
            ScriptedCall::Delegate => NativeToolCall::new(
                "Agent",
                json!({
                    "subagent_type": "general-purpose", "description": "Help",
                    "prompt": SUB_AGENT_TASK, "run_in_background": false,
                }),
            ),
            ScriptedCall::Tool(call) => call.clone(),
        }
    }
}

/// Print mode shows no trust dialog: it would run a cloned repository's hooks unasked.
fn require_trust(stage: &LaunchContext) -> Result<(), LaunchError> {
    const INERT: [&str; 6] = [
        "$schema",
        "attribution",
        "claudeMdExcludes",
        "disableAllHooks",
        "model",
        "permissions",
    ];
    let can_run_commands = |file: &PathBuf| {
        let settings = settings::read(&Disk, file, Syntax::Json).unwrap_or_default();
        settings
            .as_object()
            .is_some_and(|keys| keys.keys().any(|key| !INERT.contains(&key.as_str())))
    };
    let is_the_users = |file: &PathBuf| *file == stage.home.join("settings.json");
    let mut files = project_settings(&Disk, stage.cwd)
        .into_iter()
        .filter(|file| !is_the_users(file));
    let Some(file) = files.find(can_run_commands) else {
        return Ok(());
    };
    let record = stage
        .env
        .folder("CLAUDE_CONFIG_DIR", "")
        .ok_or(LaunchError::NoHome)?
        .join(".claude.json");
    let projects = &settings::read(&Disk, &record, Syntax::Json)?["projects"];
    let mut folders = stage.cwd.ancestors().chain(file.ancestors());
    let is_trusted = folders
        .any(|folder| projects[&*folder.to_string_lossy()]["hasTrustDialogAccepted"] == true);
    if is_trusted {
        Ok(())
    } else {
        Err(LaunchError::Untrusted(file.clone()))
    }
}
