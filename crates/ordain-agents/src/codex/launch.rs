//! Starts `codex exec`.

use std::path::PathBuf;

use ordain_system::Env;
use ordain_system::text::shell_word;
use serde_json::{Value, json};

use super::Codex;
use crate::launch::{
    DUMMY_KEY, History, Invocation, Launch, LaunchContext, LaunchError, ModelApi, NativeToolCall,
    SUB_AGENT_TASK, ScriptedCall,
};

impl Launch for Codex {
    fn protocol(&self, _version: Option<crate::Version>) -> ModelApi {
        ModelApi::Responses
    }

    fn invocation(&self, stage: &LaunchContext) -> Result<Invocation, LaunchError> {
        let provider = format!(
            "model_providers.ordain={{name='ordain',base_url='{}/v1',env_key='ORDAIN_STAND_IN_KEY',\
             request_max_retries=0,stream_max_retries=0}}",
            stage.url
        );
        let mut invocation = Invocation::default();
        invocation.set("ORDAIN_STAND_IN_KEY", DUMMY_KEY);
        // Its own sandbox cannot always start inside a namespace, and the script says exactly what will run.
        invocation.args([
            "exec",
            "--skip-git-repo-check",
            "--dangerously-bypass-approvals-and-sandbox",
        ]);
        for setting in [
            "model_provider='ordain'",
            &provider,
            "analytics.enabled=false",
            "notify=[]",
        ] {
            invocation.args(["--config", setting]);
        }
        let history: &[&str] = match stage.history {
            History::Discard => &["--ephemeral"],
            History::Keep => &[],
            History::Resume => &["resume", "--last"],
        };
        invocation.args(history).args([stage.prompt]);
        Ok(invocation)
    }

    fn overriding_settings(&self, _env: &Env) -> Vec<PathBuf> {
        let profile = "/Library/Managed Preferences/com.openai.codex.plist";
        [
            "/etc/codex/managed_config.toml",
            "/etc/codex/requirements.toml",
            profile,
        ]
        .map(PathBuf::from)
        .into()
    }

    fn is_turn(&self, path: &str, body: &Value) -> bool {
        let metadata = body["client_metadata"]["x-codex-turn-metadata"]
            .as_str()
            .unwrap_or_default();
        let metadata: Value = serde_json::from_str(metadata).unwrap_or_default();
        path.ends_with("/responses")
            && metadata["request_kind"]
                .as_str()
                .is_none_or(|kind| kind == "turn")
    }

    /// Codex has no tool for reading or writing a file: a model uses the shell and patches.
    fn tool_call(&self, call: &ScriptedCall, request: &Value) -> NativeToolCall {
        let shell = |command: &str| NativeToolCall::new("exec_command", json!({ "cmd": command }));
        let call = match call {
            ScriptedCall::Read(path) => {
                shell(&format!("cat {}", shell_word(&path.to_string_lossy())))
            }
            ScriptedCall::Write(file, content) => {
                let lines: String = content.lines().flat_map(|line| ["+", line, "\n"]).collect();
                let patch = format!(
                    "*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch\n",
                    file.display()
                );
                NativeToolCall::new("apply_patch", patch.into())
            }
            ScriptedCall::Shell(command) => shell(command),
            ScriptedCall::Delegate => collaboration(
                "spawn_agent",
                json!({ "task_name": "help", "message": SUB_AGENT_TASK, "fork_turns": "none" }),
            ),
            ScriptedCall::Tool(call) => call.clone(),
        };
        // Most models reach these tools only from JavaScript that they pass to `exec`.
        let is_offered = |name: &str| {
            request["tools"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|tool| tool["name"] == name)
        };
        if ["exec_command", "write_stdin", "apply_patch"].contains(&call.name.as_str())
            && !is_offered(&call.name)
        {
            return NativeToolCall::new(
                "exec",
                format!("text(await tools.{}({}));", call.name, call.input).into(),
            );
        }
        call
    }

    fn wait_for_sub_agent(&self) -> Option<NativeToolCall> {
        Some(collaboration("wait_agent", json!({ "timeout_ms": 60_000 })))
    }
}

fn collaboration(name: &str, input: Value) -> NativeToolCall {
    NativeToolCall {
        namespace: Some("collaboration"),
        ..NativeToolCall::new(name, input)
    }
}
