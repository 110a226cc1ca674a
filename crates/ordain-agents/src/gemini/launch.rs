//! Starts Gemini CLI with `--prompt`.
//!
//! It takes a custom address only when its settings file chooses an API key, and it always logs a session. So a run
//! that must leave no trace gets a stand-in home: a copy of the settings with that one change, and no credentials.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ordain_system::fs::Disk;
use ordain_system::{Env, paths};
use serde_json::{Value, json};

use super::Gemini;
use super::install::{is_distrusted, system_settings};
use crate::launch::{
    DUMMY_KEY, History, Invocation, Launch, LaunchContext, LaunchError, ModelApi, NativeToolCall,
    SUB_AGENT_TASK, ScriptedCall,
};
use crate::settings::{
    Syntax, {self},
};

const TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";
const UNTRUSTED_STATUS: i32 = 55;

impl Launch for Gemini {
    fn protocol(&self, _version: Option<crate::Version>) -> ModelApi {
        ModelApi::GenerateContent
    }

    fn invocation(&self, stage: &LaunchContext) -> Result<Invocation, LaunchError> {
        let mut invocation = Invocation::default();
        invocation
            .set("GEMINI_API_KEY", DUMMY_KEY)
            .set("GOOGLE_GEMINI_BASE_URL", &stage.url);
        invocation
            .set("GEMINI_CLI_NO_RELAUNCH", "true")
            .set("GEMINI_SANDBOX", "false");
        // It does not start in a folder that it does not trust. Trust for one run is harmless where the project
        // has no settings or variables for it to take up, unless the user has refused it.
        let project_settings = project_settings(stage.cwd);
        let is_decided =
            stage.env.get(TRUST).is_some() || is_distrusted(&Disk, stage.env, stage.cwd);
        if stage.trusted || !is_decided && project_settings.is_none() {
            invocation.set(TRUST, "true");
        }
        invocation.needs_trust = project_settings.map(|file| (UNTRUSTED_STATUS, file));
        // A named model spares the requests that choose one.
        invocation.args([
            "--model",
            "gemini-3.1-pro-preview",
            "--approval-mode",
            "yolo",
            "--prompt",
            stage.prompt,
        ]);
        match stage.history {
            History::Discard => invocation.set("GEMINI_CLI_HOME", stand_in_home(stage)?),
            History::Keep => &mut invocation,
            History::Resume => invocation.args(["--resume", "latest"]),
        };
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
fn project_settings(cwd: &Path) -> Option<PathBuf> {
    // These are addressed to Gemini's code reviewer.
    let is_inert =
        |file: &PathBuf| file.ends_with("config.yaml") || file.ends_with("styleguide.md");
    let (root, _) = settings::project_roots(&Disk, cwd);
    paths::descent(root, cwd).into_iter().find_map(|folder| {
        let own = fs::read_dir(folder.join(".gemini"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        own.chain([folder.join(".env")])
            .find(|file| file.exists() && !is_inert(file))
    })
}

fn stand_in_home(stage: &LaunchContext) -> Result<PathBuf, LaunchError> {
    let home = stage.scratch.join("home");
    let folder = home.join(".gemini");
    fs::create_dir_all(&folder)?;
    copy_context(&stage.home, &folder, 0)?;
    for (from, to, name) in [
        (
            stage.home.parent().ok_or(LaunchError::NoHome)?,
            &home,
            ".agents",
        ),
        (&stage.home, &folder, "extensions"),
        (&stage.home, &folder, "policies"),
        (&stage.home, &folder, "skills"),
    ] {
        if from.join(name).exists() {
            symlink(from.join(name), to.join(name))?;
        }
    }
    let mut settings = settings::read(
        &Disk,
        &stage.home.join("settings.json"),
        Syntax::JsonWithComments,
    )?;
    let mut security = settings["security"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    security.insert(
        "auth".to_owned(),
        json!({ "selectedType": "gemini-api-key" }),
    );
    security.remove("disableYoloMode");
    settings["security"] = security.into();
    fs::write(folder.join("settings.json"), settings.to_string())?;
    Ok(home)
}

/// Copies instruction files, memories and what locates them. Links would not do: an import may not leave the folder.
fn copy_context(from: &Path, to: &Path, depth: usize) -> io::Result<()> {
    const SKIPPED: [&str; 6] = [
        "extensions",
        "policies",
        "skills",
        "chats",
        "history",
        "tool-outputs",
    ];
    const KEPT: [&str; 4] = [
        "projects.json",
        ".project_root",
        "trustedFolders.json",
        "trusted_hooks.json",
    ];
    for entry in fs::read_dir(from).into_iter().flatten() {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let is_among = |names: &[&str]| names.iter().any(|known| name == *known);
        let is_text = paths::is_markdown(&path)
            || path.extension().is_some_and(|extension| extension == "txt");
        if path.is_dir() && !is_among(&SKIPPED) && depth < 4 {
            copy_context(&path, &to.join(&name), depth + 1)?;
        } else if path.is_file() && (is_text || is_among(&KEPT)) {
            fs::create_dir_all(to)?;
            // A file that is a link stays one, and so the same file as its target.
            if is_text && path.is_symlink() {
                symlink(&path, to.join(&name))?;
            } else {
                fs::copy(&path, to.join(&name))?;
            }
        }
    }
    Ok(())
}
