//! Starts `opencode run`.

use std::path::{Path, PathBuf};

use ordain_system::fs::Disk;
use ordain_system::{Env, paths};
use serde_json::{Value, json};

use super::OpenCode;
use crate::launch::{
    DUMMY_KEY, History, Invocation, Launch, LaunchContext, LaunchError, ModelApi, NativeToolCall,
    SUB_AGENT_TASK, ScriptedCall,
};
use crate::settings::{
    Syntax, {self},
};

/// Settings in this variable outrank those of the user's and the project's files.
const INLINE: &str = "OPENCODE_CONFIG_CONTENT";
const MODEL: &str = "ordain/stand-in";

impl Launch for OpenCode {
    fn protocol(&self, _version: Option<crate::Version>) -> ModelApi {
        ModelApi::ChatCompletions
    }

    fn invocation(&self, stage: &LaunchContext) -> Result<Invocation, LaunchError> {
        let inline = stage.env.get(INLINE).unwrap_or_default().as_encoded_bytes();
        let mut config = settings::parse(Path::new(INLINE), inline, Syntax::Jsonc)?;
        config["provider"] = json!({ "ordain": {
            "npm": "@ai-sdk/openai-compatible",
            "options": { "baseURL": format!("{}/v1", stage.url), "apiKey": DUMMY_KEY },
            "models": { "stand-in": { "limit": { "context": 900_000, "output": 8000 } } },
        }});
        config["enabled_providers"] = json!(["ordain"]);
        config["model"] = MODEL.into();
        config["small_model"] = MODEL.into();
        config["share"] = "disabled".into();
        config["snapshot"] = false.into();

        let mut invocation = Invocation {
            litter: litter(stage.cwd),
            ..Invocation::default()
        };
        invocation.set(INLINE, config.to_string());
        invocation
            .set("OPENCODE_DISABLE_AUTOUPDATE", "1")
            .set("OPENCODE_DISABLE_MODELS_FETCH", "1");
        // It installs its plugin package at every start, and would wait for the network.
        invocation.set("npm_config_offline", "true");
        invocation.args(["run", "--auto", "--model", MODEL]);
        match stage.history {
            History::Discard => invocation.set("OPENCODE_DB", ":memory:"),
            History::Keep => &mut invocation,
            History::Resume => invocation.args(["--continue"]),
        }
        .args([stage.prompt]);
        Ok(invocation)
    }

    fn overriding_settings(&self, _env: &Env) -> Vec<PathBuf> {
        let profile = "/Library/Managed Preferences/ai.opencode.managed.plist";
        [
            "/etc/opencode",
            "/Library/Application Support/opencode",
            profile,
        ]
        .map(PathBuf::from)
        .into()
    }

    fn own_folders(&self, cwd: &Path) -> Vec<PathBuf> {
        cwd.ancestors()
            .map(|folder| folder.join(".opencode"))
            .filter(|folder| folder.is_dir())
            .collect()
    }

    fn is_turn(&self, _path: &str, body: &Value) -> bool {
        !body["tools"][0].is_null()
    }

    fn tool_call(&self, call: &ScriptedCall, _request: &Value) -> NativeToolCall {
        match call {
            ScriptedCall::Read(path) => {
                NativeToolCall::new("read", json!({ "filePath": path.to_string_lossy() }))
            }
            ScriptedCall::Write(path, content) => NativeToolCall::new(
                "write",
                json!({ "filePath": path.to_string_lossy(), "content": content }),
            ),
            ScriptedCall::Shell(command) => {
                NativeToolCall::new("bash", json!({ "command": command, "description": "Run" }))
            }
            ScriptedCall::Delegate => NativeToolCall::new(
                "task",
                json!({ "subagent_type": "general", "description": "Help", "prompt": SUB_AGENT_TASK }),
            ),
            ScriptedCall::Tool(call) => call.clone(),
        }
    }
}

/// It notes the project's id in `.git`, adds `$schema` to settings, and makes each `.opencode` an npm package.
fn litter(cwd: &Path) -> Vec<PathBuf> {
    const IN_ITS_FOLDER: [&str; 6] = [
        ".gitignore",
        "node_modules",
        "package.json",
        "package-lock.json",
        "opencode.json",
        "opencode.jsonc",
    ];
    let (root, checkout) = settings::project_roots(&Disk, cwd);
    let mut litter = vec![checkout.join(".git/opencode")];
    for folder in paths::descent(root, cwd) {
        litter.extend(["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)));
        litter.extend(IN_ITS_FOLDER.map(|name| folder.join(".opencode").join(name)));
    }
    litter
}
