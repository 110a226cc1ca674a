//! The session engine in place of dsh's loader. The plugin reports what the model has, and the rest follows from that.

use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_instructions::locations::dsh_home;
use ordain_instructions::skills::Skill;
use ordain_instructions::{
    InheritedContent, InheritedFile, NativeLoader, Project, Receipt, Session, Step,
};
use ordain_system::fs::{FileSystem, read_whole};
use ordain_system::{Env, paths, text};
use serde::Deserialize;
use serde_json::Value;
use sha1::{Digest, Sha1};

use super::Dsh;
use super::config::{GLOBAL_FILE, LoaderConfig, agents_home, open_project};
use super::patch_file::Patches;
use crate::embedded::{EmbeddedLoader, SyncResult};
use crate::hook::{EventError, HookProtocol};
use crate::loading::{LoadContext, NativeCoverage, other_repositories};

/// A session touches files, so a folder is touched through a file name that no rule is likely to single out.
const ANY_FILE: &str = "_";

/// What the plugin reports before a model request.
#[derive(Deserialize)]
struct Conversation {
    /// The folder that the session started in.
    cwd: PathBuf,
    /// The folder that the `working_directory` tool has moved to.
    working_directory: Option<PathBuf>,
    /// The settings of the built-in loader, if the agent has one.
    loader: Option<LoaderConfig>,
    /// The settings of the plugin's own entry.
    #[serde(default)]
    config: LoaderConfig,
    /// Where each message that the model has came from, oldest first.
    sources: Vec<MessageSource>,
    /// The tool calls that have succeeded since the last request.
    calls: Vec<ReportedCall>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum MessageSource {
    Ordain {
        receipt: Option<Receipt>,
    },
    AgentInstructions(BuiltInMessage),
    SkillCatalog {
        entries: Vec<CatalogEntry>,
    },
    #[serde(other)]
    Other,
}

/// A message of the built-in loader.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BuiltInMessage {
    /// On a baseline, JSON whose `projectRoot` is relative to `cwd`.
    baseline_identity: Option<String>,
    /// The working directory when it was sent.
    cwd: Option<PathBuf>,
    changes: Vec<BuiltInChange>,
}

/// What the built-in loader did with one file.
#[derive(Deserialize)]
struct BuiltInChange {
    /// The file's folder, a NUL, and its name.
    scope: String,
    path: String,
    /// The SHA-1 of the text. A removal has none.
    digest: Option<String>,
}

#[derive(Deserialize)]
struct CatalogEntry {
    name: String,
}

#[derive(Deserialize)]
struct ReportedCall {
    name: String,
    /// JSON, which the log holds in a string unless a script made the call.
    arguments: Value,
    /// The working directory when it ran.
    cwd: Option<PathBuf>,
}

impl EmbeddedLoader for Dsh {
    fn project(&self, fs: &dyn FileSystem, env: &Env, start: &Path) -> Project {
        let patches = Patches::read(fs, env).unwrap_or_default();
        let config = LoaderConfig::layered(
            patches.built_in_loader(),
            patches.plugin().unwrap_or_default(),
        );
        open_project(config.as_ref(), fs, env, start).0
    }

    fn sync(
        &self,
        fs: &dyn FileSystem,
        env: &Env,
        conversation: &str,
    ) -> Result<SyncResult, EventError> {
        let conversation: Conversation = serde_json::from_str(conversation)?;
        let config = LoaderConfig::layered(conversation.loader, conversation.config);
        let start = resolved(fs, conversation.cwd);
        let working_directory = match conversation.working_directory {
            Some(folder) => resolved(fs, folder),
            None => start.clone(),
        };
        let (mut project, mut errors) = open_project(config.as_ref(), fs, env, &start);
        // dsh's own loader follows the working directory into another project.
        if !working_directory.starts_with(project.root()) {
            (project, errors) = open_project(config.as_ref(), fs, env, &working_directory);
        }

        let (receipts, catalog) = read_sources(fs, &project, conversation.sources);
        let mut session = Session::recover(project.clone(), receipts);
        if working_directory != project.start() {
            session.touch(working_directory.join(ANY_FILE));
        }
        for call in &conversation.calls {
            call.add_to(&mut session, fs, &project);
        }
        let skills = NativeSkills::new(fs, env, &project, catalog);
        let Step { message, notices } = session.step_with(fs, &skills);

        let mut lines: Vec<_> = notices.iter().map(ToString::to_string).collect();
        lines.extend(errors.iter().map(ConfigError::to_string));
        lines.extend(hidden_global_notice(fs, &project));
        Ok(SyncResult {
            receipt: message.as_ref().map(|message| session.receipt(message)),
            message,
            notices: lines
                .iter()
                .map(|line| format!("ordain: {}", text::printable(line)))
                .collect(),
        })
    }
}

fn resolved(fs: &dyn FileSystem, path: PathBuf) -> PathBuf {
    fs.resolve(&path).unwrap_or(path)
}

/// The receipts of the model's instructions, whoever sent them, and the skills that dsh has listed.
fn read_sources(
    fs: &dyn FileSystem,
    project: &Project,
    sources: Vec<MessageSource>,
) -> (Vec<Receipt>, Vec<CatalogEntry>) {
    let mut receipts = Vec::new();
    let mut catalog = Vec::new();
    // The built-in loader's paths are relative to the root of its latest baseline.
    let mut root = project.root().to_owned();
    for source in sources {
        match source {
            MessageSource::Ordain { receipt } => receipts.extend(receipt),
            MessageSource::AgentInstructions(message) => {
                if let Some(baseline_root) = message.baseline_root(fs, project) {
                    root = baseline_root;
                }
                let is_baseline = message.baseline_identity.is_some();
                let files = message
                    .changes
                    .into_iter()
                    .map(|change| change.into_inherited(fs, project, &root));
                receipts.push(Receipt::inherited(project, is_baseline, files.collect()));
            }
            MessageSource::SkillCatalog { entries } => catalog = entries,
            MessageSource::Other => {}
        }
    }
    (receipts, catalog)
}

impl BuiltInMessage {
    fn baseline_root(&self, fs: &dyn FileSystem, project: &Project) -> Option<PathBuf> {
        let identity: Value = serde_json::from_str(self.baseline_identity.as_ref()?).ok()?;
        let cwd = resolved(
            fs,
            self.cwd.as_deref().unwrap_or(project.start()).to_owned(),
        );
        Some(paths::absolute(&cwd, identity["projectRoot"].as_str()?))
    }
}

impl BuiltInChange {
    fn into_inherited(self, fs: &dyn FileSystem, project: &Project, root: &Path) -> InheritedFile {
        let file = match self.global_folder(project.env()) {
            Some(folder) => folder.join(GLOBAL_FILE),
            None => paths::absolute(root, &self.path),
        };
        InheritedFile {
            held: self.content(fs, &file, project.settings().max_source_bytes),
            file,
            path: self.path,
        }
    }

    /// The folder of the file, if it is one of the user's global files.
    fn global_folder(&self, env: &Env) -> Option<PathBuf> {
        let (folder, _) = self.scope.split_once('\0')?;
        // A project's folder may have one of these names too, but then the path starts with it.
        if Path::new(&self.path).starts_with(folder) {
            return None;
        }
        match folder {
            "user-global" => dsh_home(env),
            "agents-global" => agents_home(env),
            _ => None,
        }
    }

    /// What the model has of the file. The log holds only a digest, so the text comes from the disk.
    fn content(&self, fs: &dyn FileSystem, file: &Path, max_bytes: usize) -> InheritedContent {
        let Some(digest) = &self.digest else {
            return InheritedContent::Removed;
        };
        if let Ok(Some(bytes)) = read_whole(fs, file, max_bytes)
            && format!("{:x}", Sha1::digest(text::strip_bom(&bytes))) == *digest
        {
            return InheritedContent::Text(text::decode(&bytes).text);
        }
        InheritedContent::Outdated
    }
}

impl ReportedCall {
    /// Records the files that the call touched.
    fn add_to(&self, session: &mut Session, fs: &dyn FileSystem, project: &Project) {
        let input = match &self.arguments {
            Value::String(json) => json.clone(),
            arguments => arguments.to_string(),
        };
        let cwd = resolved(
            fs,
            self.cwd.as_deref().unwrap_or(project.start()).to_owned(),
        );
        // A call that cannot be read must not keep the baseline from the model.
        for call in Dsh.call(&self.name, &input, &cwd).unwrap_or_default() {
            let mut is_outside = false;
            for file in call.touches(fs, project.env()) {
                if file.starts_with(project.root()) {
                    session.touch(file);
                } else {
                    // The model may know the project by a link.
                    session.touch(resolved(fs, file));
                    is_outside = true;
                }
            }
            if is_outside {
                other_repositories::add_edited(session, fs, &call);
            }
        }
    }
}

/// A notice if dsh's global file exists, but ordain's own is loaded in its place.
fn hidden_global_notice(fs: &dyn FileSystem, project: &Project) -> Option<String> {
    let hidden = dsh_home(project.env())?.join(GLOBAL_FILE);
    if project.settings().max_bytes == 0 || !fs.is_file(&hidden) {
        return None;
    }
    let loaded = project
        .global_files()
        .into_iter()
        .find(|file| fs.is_file(file))?;
    if fs.resolve(&loaded).ok() == fs.resolve(&hidden).ok() {
        return None;
    }
    Some(format!(
        "{} is not loaded, since {} takes its place; move its text there",
        project.name_of(&hidden),
        project.name_of(&loaded)
    ))
}

/// The skills that ordain leaves to dsh.
struct NativeSkills {
    catalog: Vec<CatalogEntry>,
    /// A skill that is predicted but is not in the catalog was kept from this agent on purpose.
    predicted: NativeCoverage,
}

impl NativeSkills {
    fn new(fs: &dyn FileSystem, env: &Env, project: &Project, catalog: Vec<CatalogEntry>) -> Self {
        let context = LoadContext {
            fs,
            env,
            start: project.start(),
            version: None,
            touches: &[],
        };
        Self {
            catalog,
            predicted: NativeCoverage::new(&Dsh, project, &context.predict_skills(&Dsh)),
        }
    }
}

impl NativeLoader for NativeSkills {
    fn skips_repeats(&self) -> bool {
        true
    }

    fn lists(&self, skill: &Skill) -> bool {
        self.catalog.iter().any(|entry| entry.name == skill.name) || self.predicted.lists(skill)
    }
}
