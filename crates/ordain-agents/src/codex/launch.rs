//! Starts `codex exec`.

use std::path::PathBuf;

use ordain_instructions::Env;
use ordain_instructions::text::shell_word;
use serde_json::{Value, json};

use super::Codex;
use crate::launch::{
    Call, DUMMY_KEY, Error, History, Invocation, Launch, Protocol, SUB_AGENT_TASK, Stage, ToolCall,
};

impl Launch for Codex {
    fn protocol(&self) -> Protocol {
        Protocol::Responses
    }

    fn invocation(&self, stage: &Stage) -> Result<Invocation, Error> {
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
    fn tool_call(&self, call: &Call, request: &Value) -> ToolCall {
        let shell = |command: &str| ToolCall::new("exec_command", json!({ "cmd": command }));
        let call = match call {
            Call::Read(path) => shell(&format!("cat {}", shell_word(&path.to_string_lossy()))),
            Call::Write(file, content) => {
                let lines: String = content.lines().flat_map(|line| ["+", line, "\n"]).collect();
                let patch = format!(
                    "*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch\n",
                    file.display()
                );
                ToolCall::new("apply_patch", patch.into())
            }
            Call::Shell(command) => shell(command),
            Call::Delegate => collaboration(
                "spawn_agent",
                json!({ "task_name": "help", "message": SUB_AGENT_TASK, "fork_turns": "none" }),
            ),
            Call::Tool(call) => call.clone(),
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
            return ToolCall::new(
                "exec",
                format!("text(await tools.{}({}));", call.name, call.input).into(),
            );
        }
        call
    }

    fn wait_for_sub_agent(&self) -> Option<ToolCall> {
        Some(collaboration("wait_agent", json!({ "timeout_ms": 60_000 })))
    }
}

fn collaboration(name: &str, input: Value) -> ToolCall {
    ToolCall {
        namespace: Some("collaboration"),
        ..ToolCall::new(name, input)
    }
}
