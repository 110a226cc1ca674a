//! The session engine in place of dsh's loader. The plugin reports what the model has, and all is worked out from that.

use std::path::{Path, PathBuf};

use ordain_instructions::skills::Skill;
use ordain_instructions::{
    InheritedContent, InheritedFile, NativeLoader, Project, Receipt, Session, Step,
};
use ordain_system::fs::{
    FileSystem, {self},
};
use ordain_system::{Env, paths, text};
use serde::Deserialize;
use serde_json::Value;
use sha1::{Digest, Sha1};

use super::Dsh;
use super::config::{Config, Patches};
use crate::embedded::{EmbeddedLoader, SyncResult};
use crate::hook::{EventError, HookProtocol};
use crate::loading::{LoadContext, NativeCoverage};

#[derive(Deserialize)]
struct Conversation {
    cwd: PathBuf,
    /// The settings of the built-in loader, if the agent has one.
    loader: Option<Config>,
    /// Those of the plugin's own entry.
    #[serde(default)]
    config: Config,
    /// Where each message that the model has came from, oldest first.
    sources: Vec<Source>,
    /// The tool calls that have succeeded since the last request.
    calls: Vec<ReportedCall>,
}

#[derive(Deserialize)]
#[serde(
    tag = "kind",
    rename_all = "kebab-case",
    rename_all_fields = "camelCase"
)]
enum Source {
    Ordain {
        receipt: Option<Receipt>,
    },
    AgentInstructions {
        baseline_identity: Option<String>,
        changes: Vec<Change>,
    },
    SkillCatalog {
        entries: Vec<Listed>,
    },
    #[serde(other)]
    Other,
}

/// What the built-in loader did with one file.
#[derive(Deserialize)]
struct Change {
    scope: String,
    path: String,
    /// The SHA-1 of the text. A removal has none.
    digest: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
}

#[derive(Deserialize)]
struct ReportedCall {
    name: String,
    /// JSON, which the log holds in a string unless a script made the call.
    arguments: Value,
}

impl EmbeddedLoader for Dsh {
    fn project(&self, fs: &dyn FileSystem, env: &Env, start: &Path) -> Project {
        let patches = Patches::read(fs, env).unwrap_or_default();
        let config = Config::layered(patches.built_in(), patches.plugin().unwrap_or_default());
        Config::project(config.as_ref(), fs, env, start).0
    }

    fn sync(
        &self,
        fs: &dyn FileSystem,
        env: &Env,
        conversation: &str,
    ) -> Result<SyncResult, EventError> {
        let Conversation {
            cwd,
            loader,
            config,
            sources,
            calls,
        } = serde_json::from_str(conversation)?;
        let start = fs.resolve(&cwd).unwrap_or(cwd);
        let (project, faults) =
            Config::project(Config::layered(loader, config).as_ref(), fs, env, &start);

        let (receipts, catalog) = account(fs, &project, sources);
        let mut session = Session::recover(project.clone(), receipts);
        for file in calls.iter().flat_map(|call| call.touches(fs, &project)) {
            session.touch(file);
        }
        let own = LoadContext {
            fs,
            env,
            start: &start,
            version: None,
            touches: &[],
        }
        .predict_skills(self);
        let host = Skills {
            catalog,
            predicted: NativeCoverage::new(self, &project, &own),
        };
        let Step { message, notices } = session.step_beside(fs, &host);

        let notices = notices
            .iter()
            .map(ToString::to_string)
            .chain(faults.iter().map(ToString::to_string));
        let notices = notices.chain(hidden_global(fs, &project));
        Ok(SyncResult {
            receipt: message.as_ref().map(|message| session.receipt(message)),
            message,
            notices: notices
                .map(|notice| format!("ordain: {}", text::printable(&notice)))
                .collect(),
        })
    }
}

/// The receipts of the model's instructions, whoever sent them, and the skills that dsh has listed.
fn account(
    fs: &dyn FileSystem,
    project: &Project,
    sources: Vec<Source>,
) -> (Vec<Receipt>, Vec<Listed>) {
    let (mut receipts, mut catalog) = (Vec::new(), Vec::new());
    let mut root = project.root().to_owned();
    for source in sources {
        match source {
            Source::Ordain { receipt } => receipts.extend(receipt),
            Source::AgentInstructions {
                baseline_identity,
                changes,
            } => {
                let identity =
                    baseline_identity.and_then(|json| serde_json::from_str::<Value>(&json).ok());
                if let Some(folder) = identity
                    .as_ref()
                    .and_then(|identity| identity["projectRoot"].as_str())
                {
                    root = paths::absolute(project.start(), folder);
                }
                let files = changes
                    .into_iter()
                    .map(|change| change.inherited(fs, project, &root))
                    .collect();
                receipts.push(Receipt::inherited(project, identity.is_some(), files));
            }
            Source::SkillCatalog { entries } => catalog = entries,
            Source::Other => {}
        }
    }
    (receipts, catalog)
}

impl Change {
    fn inherited(self, fs: &dyn FileSystem, project: &Project, root: &Path) -> InheritedFile {
        // A project's folder may be named `user-global` too, but then the path says so.
        let is_global =
            self.scope.starts_with("user-global\0") && !self.path.starts_with("user-global/");
        let file =
            match ordain_instructions::locations::dsh_home(project.env()).filter(|_| is_global) {
                Some(home) => home.join("AGENTS.md"),
                None => paths::absolute(root, &self.path),
            };
        let held = self.digest.map_or(InheritedContent::Removed, |digest| {
            let bytes = fs::read_whole(fs, &file, project.settings().max_source_bytes)
                .ok()
                .flatten();
            let is_it = |bytes: &Vec<u8>| {
                format!("{:x}", Sha1::digest(text::without_mark(bytes))) == digest
            };
            bytes
                .filter(is_it)
                .map_or(InheritedContent::Outdated, |bytes| {
                    InheritedContent::Text(text::decode(&bytes).text)
                })
        });
        InheritedFile {
            file,
            path: self.path,
            held,
        }
    }
}

impl ReportedCall {
    fn touches(&self, fs: &dyn FileSystem, project: &Project) -> Vec<PathBuf> {
        let input = self
            .arguments
            .as_str()
            .map_or_else(|| self.arguments.to_string(), str::to_owned);
        // A call that cannot be read must not keep the baseline from the model.
        let calls = Dsh
            .call(&self.name, &input, project.start())
            .unwrap_or_default();
        let files = calls
            .iter()
            .flat_map(|call| call.touches(fs, project.env()));
        // The model may know the project by a link.
        let spelled = |file: PathBuf| {
            if file.starts_with(project.root()) {
                file
            } else {
                fs.resolve(&file).unwrap_or(file)
            }
        };
        files.map(spelled).collect()
    }
}

/// dsh would load its global file, which gives way to one of ordain's.
fn hidden_global(fs: &dyn FileSystem, project: &Project) -> Option<String> {
    let own = ordain_instructions::locations::dsh_home(project.env())
        .map(|home| home.join("AGENTS.md"))
        .filter(|own| fs.is_file(own))?;
    let taken = project
        .global_files()
        .into_iter()
        .find(|file| fs.is_file(file))?;
    (project.settings().max_bytes > 0 && fs.resolve(&taken).ok() != fs.resolve(&own).ok()).then(
        || {
            let (own, taken) = (project.name_of(&own), project.name_of(&taken));
            format!("{own} is not loaded, since {taken} takes its place; move its text there")
        },
    )
}

/// The skills that are dsh's to list. One that it should list and has not was kept from this agent on purpose.
struct Skills {
    catalog: Vec<Listed>,
    predicted: NativeCoverage,
}

impl NativeLoader for Skills {
    fn lists(&self, skill: &Skill) -> bool {
        self.catalog.iter().any(|listed| listed.name == skill.name) || self.predicted.lists(skill)
    }
}
