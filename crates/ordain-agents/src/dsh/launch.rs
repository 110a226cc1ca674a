//! Starts dsh's headless profile.

use std::fs;
use std::path::PathBuf;

use ordain_system::Env;
use serde_json::{Value, json};

use super::Dsh;
use crate::launch::{
    DUMMY_KEY, History, Invocation, Launch, LaunchContext, LaunchError, ModelApi, NativeToolCall,
    SUB_AGENT_TASK, ScriptedCall,
};

impl Launch for Dsh {
    fn protocol(&self, _version: Option<crate::Version>) -> ModelApi {
        ModelApi::ChatCompletions
    }

    fn invocation(&self, stage: &LaunchContext) -> Result<Invocation, LaunchError> {
        let in_scratch = |name: &str| stage.scratch.join(name).to_string_lossy().into_owned();
        // `settings.yaml` can name another provider or address, so an empty one takes its place.
        let mut patch = vec![
            json!({ "id": "settings", "config": { "path": in_scratch("settings.yaml") } }),
            json!({ "id": "llm-deepseek", "config": { "baseURL": stage.url } }),
            json!({ "id": "agent-default-model", "config": { "provider": "deepseek-official", "model": "deepseek-v4-flash" } }),
            // By default it would keep all of so short a conversation, and never compact it.
            json!({ "id": "compaction-basic", "config": { "retainTokens": 100 } }),
        ];
        match stage.history {
            History::Discard => {
                patch.push(json!({ "id": "session-persistence-jsonl", "config": { "root": in_scratch("sessions") } }));
            }
            History::Keep => {}
            History::Resume => return Err(LaunchError::Unsupported("resume a session")),
        }
        // JSON is YAML, and a patch on the command line is applied last.
        let file = in_scratch("patch.yml");
        fs::write(&file, Value::from(patch).to_string())?;
        let mut invocation = Invocation::default();
        invocation
            .set("DEEPSEEK_API_KEY", DUMMY_KEY)
            .set("DEEPSEEK_BASE_URL", &stage.url);
        invocation.args(["--profile", "headless", "--patch", &file, stage.prompt]);
        Ok(invocation)
    }

    fn overriding_settings(&self, _env: &Env) -> Vec<PathBuf> {
        Vec::new()
    }

    fn is_turn(&self, _path: &str, body: &Value) -> bool {
        // The request for a title offers no tools, but the one for a summary does.
        let last = body["messages"]
            .as_array()
            .and_then(|messages| messages.last());
        let opening = last
            .and_then(|last| last["content"].as_str()?.lines().next())
            .unwrap_or_default();
        !body["tools"][0].is_null() && !opening.contains("compaction engine")
    }

    fn tool_call(&self, call: &ScriptedCall, _request: &Value) -> NativeToolCall {
        match call {
            ScriptedCall::Read(path) => {
                NativeToolCall::new("read", json!({ "file_path": path.to_string_lossy() }))
            }
            ScriptedCall::Write(path, content) => NativeToolCall::new(
                "write",
                json!({ "file_path": path.to_string_lossy(), "content": content }),
            ),
            ScriptedCall::Shell(command) => {
                NativeToolCall::new("bash", json!({ "command": command, "description": "Run" }))
            }
            ScriptedCall::Delegate => NativeToolCall::new(
                "subagent",
                json!({ "description": "Help", "prompt": SUB_AGENT_TASK, "run_in_background": false }),
            ),
            ScriptedCall::Tool(call) => call.clone(),
        }
    }
}
