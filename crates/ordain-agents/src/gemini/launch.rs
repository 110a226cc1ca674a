//! Starts Gemini CLI with `--prompt`.

use std::fs;
use std::path::{Path, PathBuf};

use ordain_system::fs::Disk;
use ordain_system::{Env, paths};
use serde_json::{Value, json};

use super::switches::system_settings;
use super::{Gemini, temporary_home, trust};
use crate::launch::{
    DUMMY_KEY, History, Invocation, Launch, LaunchContext, LaunchError, ModelApi, NativeToolCall,
    SUB_AGENT_TASK, ScriptedCall,
};
use crate::{Version, settings};

/// The status with which Gemini CLI exits in a folder that it does not trust.
const UNTRUSTED_STATUS: i32 = 55;

/// The files in `.gemini` that are addressed to Gemini's code reviewer, and that the CLI does not read.
const REVIEWER_FILES: [&str; 2] = ["config.yaml", "styleguide.md"];

impl Launch for Gemini {
    fn protocol(&self, _version: Option<Version>) -> ModelApi {
        ModelApi::GenerateContent
    }

    fn invocation(&self, context: &LaunchContext) -> Result<Invocation, LaunchError> {
        let mut invocation = Invocation::default();
        invocation
            .set("GEMINI_API_KEY", DUMMY_KEY)
            .set("GOOGLE_GEMINI_BASE_URL", &context.url);
        invocation
            .set("GEMINI_CLI_NO_RELAUNCH", "true")
            .set("GEMINI_SANDBOX", "false");
        // It does not start in a folder that it does not trust. Trust for one run is harmless where the project
        // has no settings or variables for it to take up, unless the user has refused it.
        let project_settings = first_project_settings(context.cwd);
        let user_has_decided = context.env.get(trust::VARIABLE).is_some()
            || trust::is_distrusted(&Disk, context.env, context.cwd);
        if context.trusted || (!user_has_decided && project_settings.is_none()) {
            invocation.set(trust::VARIABLE, "true");
        }
        invocation.needs_trust = project_settings.map(|file| (UNTRUSTED_STATUS, file));
        // A named model spares the requests that choose one.
        invocation.args([
            "--model",
            "gemini-3.1-pro-preview",
            "--approval-mode",
            "yolo",
            "--prompt",
            context.prompt,
        ]);
        match context.history {
            History::Discard => {
                let home = temporary_home::create(&context.home, context.scratch)?;
                invocation.set("GEMINI_CLI_HOME", home);
            }
            History::Keep => {}
            History::Resume => {
                invocation.args(["--resume", "latest"]);
            }
        }
        Ok(invocation)
    }

    fn overriding_settings(&self, env: &Env) -> Vec<PathBuf> {
        vec![system_settings(env)]
    }

    fn is_turn(&self, path: &str, _body: &Value) -> bool {
        path.contains(":streamGenerateContent")
    }

    fn tool_call(&self, call: &ScriptedCall, _request: &Value) -> NativeToolCall {
        match call {
            ScriptedCall::Read(path) => {
                NativeToolCall::new("read_file", json!({ "file_path": path.to_string_lossy() }))
            }
            ScriptedCall::Write(path, content) => NativeToolCall::new(
                "write_file",
                json!({ "file_path": path.to_string_lossy(), "content": content }),
            ),
            ScriptedCall::Shell(command) => {
                NativeToolCall::new("run_shell_command", json!({ "command": command }))
            }
            ScriptedCall::Delegate => NativeToolCall::new(
                "invoke_agent",
                json!({ "agent_name": "generalist", "prompt": SUB_AGENT_TASK }),
            ),
            ScriptedCall::Tool(call) => call.clone(),
        }
    }

    fn end_of_sub_agent(&self) -> Option<NativeToolCall> {
        Some(NativeToolCall::new(
            "complete_task",
            json!({ "result": { "response": "Done." } }),
        ))
    }
}

/// The first file of the project that a trusting Gemini CLI might take commands or variables from.
fn first_project_settings(cwd: &Path) -> Option<PathBuf> {
    let (root, _) = settings::project_roots(&Disk, cwd);
    for folder in paths::folders_between(root, cwd) {
        if let Ok(entries) = fs::read_dir(folder.join(".gemini")) {
            for entry in entries.flatten() {
                let file = entry.path();
                if file.exists() && !REVIEWER_FILES.iter().any(|name| file.ends_with(name)) {
                    return Some(file);
                }
            }
        }
        let variables = folder.join(".env");
        if variables.exists() {
            return Some(variables);
        }
    }
    None
}
