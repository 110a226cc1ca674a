//! What Claude Code loads.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::imports::{
    ImportMention, MarkdownRegions, {self},
};
use ordain_instructions::path_rules::{
    PathPatterns, {self},
};
use ordain_system::{git, paths};
use serde_json::Value;

use super::Claude;
use crate::Agent;
use crate::loading::{
    Access, Arrival, Exclusion, FileKind, Loader, LoaderDefaults, Loading, MissReason, OpenedFile,
    SkillFile, SkillIdentity, SkillLister, strings,
};
use crate::settings::Syntax;

const SHARED: [&str; 2] = ["CLAUDE.md", ".claude/CLAUDE.md"];
const LOCAL: &str = "CLAUDE.local.md";
const FALLBACK: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];
const SKILLS: &str = ".claude/skills";
const PLUGIN_IDS: [&str; 2] = ["agents-md@builtin", "cc-plugin-agents-md@builtin"];

const MAX_FILE: usize = 4 << 20;
/// A nested `AGENTS.md` comes as hook text, and above this size only a preview of it does.
const MAX_NESTED_FALLBACK: usize = 100_000;
const PREVIEW: usize = 2000;
const MAX_IMPORT_DEPTH: usize = 4;
/// The extensions that an import may have, if it has one. `.markdown` and `.mdx` are not among them.
const IMPORTED: &str = "md txt text rst adoc org tex json yaml yml toml xml csv ini cfg conf properties env lock log \
    html css scss js jsx mjs cjs ts tsx vue svelte py pyi rb go rs java kt scala c h cpp hpp cs swift php lua sh bash \
    zsh ps1 sql graphql proto ex dart gradle";

impl Loading for Claude {
    fn habits(&self) -> LoaderDefaults {
        LoaderDefaults {
            names: &["CLAUDE.md", LOCAL, "AGENTS.md"],
            override_name: None,
            skill_folders: &[SKILLS],
            nests: true,
            imports: true,
        }
    }

    fn load_instructions(&self, loader: &mut Loader<'_>) {
        let mut run = Run::new(loader);
        run.start();
        run.loader.arrival = Arrival::Touch;
        for touch in run
            .loader
            .touches(&[Access::Read, Access::Write, Access::Print])
        {
            run.touch(&touch.file, touch.access);
        }
    }

    fn load_skills(&self, loader: &mut Loader<'_>) {
        let mut lister = SkillLister::new(SkillIdentity::Folder, objection).with_hidden_folders();
        let start = loader.start;
        let top = loader.git_root().or(loader.env.home()).unwrap_or(start);
        let own = self.home(loader.env).map(|home| home.join("skills"));
        let shared = start
            .ancestors()
            .take_while(|&folder| folder == start || folder.starts_with(top));
        for folder in own
            .into_iter()
            .chain(shared.map(|folder| folder.join(SKILLS)))
        {
            lister.list(loader, &folder);
        }
        loader.arrival = Arrival::Touch;
        for touch in loader.touches(&[Access::Read, Access::Write]) {
            for folder in loader.below_start(&touch.file) {
                lister.list(loader, &folder.join(SKILLS));
            }
        }
    }
}

/// Without front matter, the first line serves as the description.
fn objection(skill: &SkillFile<'_>) -> Option<MissReason> {
    let is_misplaced = skill.fields.end == 0 && skill.file.text.trim_start().starts_with("---");
    is_misplaced
        .then_some(MissReason::InvalidSkill(
            "whose front matter is not at the very top",
        ))
        .or(skill.user_only())
}

struct Run<'l, 'a> {
    loader: &'l mut Loader<'a>,
    /// Whether `AGENTS.md` loads beside `CLAUDE.md`, and not only in its absence.
    loads_both: bool,
    /// The file on the chain that has switched `AGENTS.md` off.
    rival: Option<PathBuf>,
    /// The rules with `paths:`, each with the folder that those are relative to.
    dormant: Vec<(OpenedFile, PathPatterns, PathBuf)>,
    /// Whether the user has approved imports from outside the start folder; looked up only if one is met.
    outside_approved: Option<bool>,
    /// Whether nothing loads at the start.
    managed_only: bool,
}

impl<'l, 'a> Run<'l, 'a> {
    fn new(loader: &'l mut Loader<'a>) -> Self {
        let root = loader.git_root().unwrap_or(loader.start);
        let user = Claude
            .home(loader.env)
            .map(|home| loader.settings(&home.join("settings.json"), Syntax::Json));
        let mut layers = vec![user.unwrap_or_default()];
        let places = [
            (loader.start, "settings.json"),
            (root, "settings.local.json"),
            (loader.start, "settings.local.json"),
        ];
        layers.extend(places.map(|(folder, name)| {
            loader.settings(&folder.join(".claude").join(name), Syntax::Json)
        }));

        let globs = layers
            .iter()
            .filter_map(|layer| strings(&layer["claudeMdExcludes"]))
            .flatten();
        for glob in globs.filter(|glob| ordain_system::glob::validate(glob).is_ok()) {
            loader.bar(
                Exclusion::Glob(glob),
                MissReason::Excluded("claudeMdExcludes"),
            );
        }
        let option =
            |id: &&str| layers[0]["pluginConfigs"][id]["options"]["instructionFiles"].as_str();
        let mode = PLUGIN_IDS.iter().find_map(option);
        let switch = |layer: &Value| {
            PLUGIN_IDS
                .iter()
                .find_map(|id| layer["enabledPlugins"][id].as_bool())
        };
        if layers.iter().rev().find_map(switch) == Some(false)
            || matches!(mode, Some("claude-md" | "managed-only"))
        {
            loader.bar(
                Exclusion::Unasked("AGENTS.md"),
                MissReason::Excluded("the setting of the agents-md plugin"),
            );
        }
        if loader.env.is_on("CLAUDE_CODE_DISABLE_CLAUDE_MDS") {
            loader.bar(
                Exclusion::Below("/".into()),
                MissReason::Excluded("CLAUDE_CODE_DISABLE_CLAUDE_MDS"),
            );
        }
        let (loads_both, managed_only) = (
            mode == Some("claude-md-and-agents-md"),
            mode == Some("managed-only"),
        );
        Self {
            loader,
            loads_both,
            rival: None,
            dormant: Vec::new(),
            outside_approved: None,
            managed_only,
        }
    }

    fn start(&mut self) {
        let start = self.loader.start;
        let ancestors = paths::descent(Path::new("/"), start);
        let home = Claude.home(self.loader.env);
        if self.managed_only {
            let own = home.iter().map(|home| home.join("CLAUDE.md"));
            let shared = ancestors.iter().flat_map(|folder| {
                [SHARED[0], SHARED[1], LOCAL, path_rules::FOLDER].map(|n| folder.join(n))
            });
            for path in own.chain(shared) {
                self.loader.bar(
                    Exclusion::Below(path),
                    MissReason::Excluded("instructionFiles = managed-only"),
                );
            }
        }
        if let Some(home) = home {
            if let Some(file) = self.loader.open(&home.join("CLAUDE.md"), FileKind::Global) {
                self.take(&file, true, 0);
            }
            self.rules(&home.join("rules"), start, true);
        }

        // In a worktree inside its main checkout, that checkout's tracked files would only repeat its own.
        let worktree = self.loader.git_root().unwrap_or(start);
        let main = git::main_checkout(self.loader.fs, worktree);
        let is_repeat = |folder: &Path| {
            main.as_ref().is_some_and(|main| folder.starts_with(main))
                && !folder.starts_with(worktree)
        };
        for &folder in &ancestors {
            let found = self.folder(folder, !is_repeat(folder));
            self.rival = self.rival.take().or(found);
        }
        for folder in ancestors.into_iter().filter(|folder| !is_repeat(folder)) {
            self.fallback(folder, None);
        }
    }

    fn touch(&mut self, touched: &Path, access: Access) {
        if !touched.starts_with(self.loader.start) {
            return;
        }
        for folder in self.loader.below_start(touched) {
            self.loader.follows_edits = true;
            let rival = self.folder(folder, true);
            self.loader.follows_edits = false;
            if access == Access::Read {
                self.fallback(folder, rival);
            }
        }
        self.loader.follows_edits = true;
        let matches = |(_, patterns, base): &mut (OpenedFile, PathPatterns, PathBuf)| {
            touched
                .strip_prefix(base)
                .is_ok_and(|inside| patterns.matches(inside))
        };
        for (file, ..) in self.dormant.extract_if(.., matches).collect::<Vec<_>>() {
            self.take(&file, file.kind == FileKind::Global, 0);
        }
    }

    /// Loads a folder's `CLAUDE.md` family and rules, and returns the first that counts against `AGENTS.md`.
    fn folder(&mut self, folder: &Path, with_shared: bool) -> Option<PathBuf> {
        let is_global = |file: &OpenedFile| {
            Claude
                .home(self.loader.env)
                .is_some_and(|home| file.path == home.join("CLAUDE.md"))
        };
        let mut files = if with_shared {
            self.loader
                .open_all(folder, &SHARED, FileKind::Instructions)
        } else {
            Vec::new()
        };
        files.retain(|file| !is_global(file));
        files.retain(|file| self.take(file, false, 0));
        if with_shared {
            self.rules(&folder.join(path_rules::FOLDER), folder, false);
        }
        files.extend(
            self.loader
                .open(&folder.join(LOCAL), FileKind::Instructions)
                .filter(|file| self.take(file, false, 0)),
        );
        files.into_iter().next().map(|file| file.path)
    }

    fn fallback(&mut self, folder: &Path, rival: Option<PathBuf>) {
        let rival = self.rival.clone().or(rival).filter(|_| !self.loads_both);
        for file in self
            .loader
            .open_all(folder, &FALLBACK, FileKind::Instructions)
        {
            match &rival {
                Some(rival) => self.loader.miss(&file, MissReason::HiddenBy(rival.clone())),
                None if self.loader.arrival == Arrival::Touch
                    && file.text.encode_utf16().count() > MAX_NESTED_FALLBACK =>
                {
                    self.loader.give_within(
                        &file,
                        PREVIEW,
                        MissReason::Budget(MAX_NESTED_FALLBACK, None),
                    );
                }
                None => _ = self.take(&file, false, 0),
            }
        }
    }

    fn rules(&mut self, folder: &Path, base: &Path, is_users: bool) {
        for path in path_rules::find(self.loader.fs, folder).0 {
            let Some(file) = self.loader.open(
                &path,
                if is_users {
                    FileKind::Global
                } else {
                    FileKind::Rule
                },
            ) else {
                continue;
            };
            if !is_users && file.real != file.path && !self.may_reach(&file.real) {
                self.loader.miss(&file, MissReason::OutsideProject);
            } else if let Some(PathPatterns(written)) = FrontMatter::parse(&file.text)
                .as_ref()
                .and_then(PathPatterns::of)
            {
                // Dropping the `/**` also lets `db/**` match a folder of that name at any depth.
                let loosened = written
                    .iter()
                    .map(|pattern| pattern.strip_suffix("/**").unwrap_or(pattern).to_owned());
                let patterns = PathPatterns(loosened.collect());
                self.loader.miss(&file, MissReason::NeedsMatch(written));
                self.dormant.push((file, patterns, base.to_owned()));
            } else {
                self.take(&file, is_users, 0);
            }
        }
    }

    /// Loads a file and its imports. Returns whether it has anything to say.
    fn take(&mut self, file: &OpenedFile, is_users: bool, depth: usize) -> bool {
        if self.loader.has(&file.real) {
            return true;
        }
        let stripped = stripped(&file.text);
        let removed: usize = stripped.iter().map(Range::len).sum();
        let is_stripped = |at: usize| imports::covers(&stripped, at);
        let is_empty = file
            .text
            .char_indices()
            .all(|(at, c)| c.is_whitespace() || is_stripped(at));
        if file.len > MAX_FILE || is_empty {
            self.loader.miss(
                file,
                if is_empty {
                    MissReason::Empty
                } else {
                    MissReason::TooLarge(MAX_FILE)
                },
            );
            return false;
        }
        let mut mentions = imports::mentions(&file.text);
        mentions.retain(|mention| is_import(mention) && !is_stripped(mention.offset));
        let seen = self.loader.give(file);
        (seen.bytes, seen.stripped) = (seen.bytes.saturating_sub(removed), stripped);

        for mention in mentions {
            let path = file.beside(self.loader.env.expand(mention.path().as_ref()));
            let Some(import) = self.loader.open_import(&path, file, mention.offset) else {
                continue;
            };
            if depth == MAX_IMPORT_DEPTH {
                self.loader
                    .miss(&import, MissReason::ImportTooDeep(MAX_IMPORT_DEPTH));
            } else if is_users || self.may_reach(&import.real) {
                self.take(&import, is_users, depth + 1);
            } else {
                self.loader.miss(&import, MissReason::ImportOutsideStart);
            }
        }
        true
    }

    fn may_reach(&mut self, real: &Path) -> bool {
        let loader = &mut *self.loader;
        real.starts_with(loader.start)
            || *self.outside_approved.get_or_insert_with(|| {
                let folder = loader
                    .env
                    .folder("CLAUDE_CONFIG_DIR", "")
                    .unwrap_or_default();
                let state = loader.settings(&folder.join(".claude.json"), Syntax::Json);
                let project = &state["projects"]
                    [&*loader.git_root().unwrap_or(loader.start).to_string_lossy()];
                project["hasClaudeMdExternalIncludesApproved"] == true
                    && project["hasTrustDialogAccepted"] == true
            })
    }
}

fn is_import(mention: &ImportMention<'_>) -> bool {
    let is_text = |found: &OsStr| {
        IMPORTED
            .split_whitespace()
            .any(|known| found.eq_ignore_ascii_case(known))
    };
    !mention.in_comment
        && !mention.in_html
        && mention
            .word
            .starts_with(|c: char| c.is_ascii_alphanumeric() || "._-/~".contains(c))
        && Path::new(&mention.path()).extension().is_none_or(is_text)
}

/// The front matter, and the comments that start a line of their own.
fn stripped(text: &str) -> Vec<Range<usize>> {
    let body = FrontMatter::parse(text).map_or(0, |front_matter| front_matter.end);
    let comments = if text.contains("<!--") {
        MarkdownRegions::of(text).comments
    } else {
        Vec::new()
    };
    let is_block = |comment: &Range<usize>| {
        let before = text[..comment.start].trim_end_matches(' ');
        comment.start >= body && (before.is_empty() || before.ends_with('\n'))
    };
    (body > 0)
        .then_some(0..body)
        .into_iter()
        .chain(comments.into_iter().filter(is_block))
        .collect()
}
