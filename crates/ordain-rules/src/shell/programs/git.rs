//! git: its global options and aliases, and the subcommands that commit, push, run or write.

use ordain_instructions::config::LOCAL_FILE;

use super::super::builtins::quoted;
use super::super::options::Arguments;
use super::super::{Shell, split};
use super::{Role, lookup, plain_name};
use crate::action::{ActionKind, FileEffect, GitStage, UnanalyzableReason};
use crate::word::{
    GAP, ShellWord, among, {self},
};
use crate::{actor, repository};

const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
/// Subcommands that change nothing.
const LOOKING: &str = "status diff log show blame annotate grep ls-files ls-tree ls-remote rev-parse rev-list cat-file \
                       describe shortlog help version merge-base show-ref for-each-ref check-ignore name-rev diff-tree \
                       diff-index diff-files range-diff count-objects cherry whatchanged";
/// With [`LOOKING`], the subcommands that no alias can replace.
const CHANGING: &str = "add am apply archive bisect branch bundle checkout cherry-pick clean clone commit commit-tree \
                        config fetch filter-branch format-patch fsck gc hash-object init maintenance merge mv notes prune \
                        pull push read-tree rebase reflog remote repack replace reset restore revert rm send-pack \
                        sparse-checkout stash submodule subtree switch symbolic-ref tag update-index update-ref \
                        worktree write-tree difftool mergetool lfs";
/// Variables by which hook managers are switched off, or git is given other settings.
const HOOK_SWITCHES: [&str; 7] = [
    "HUSKY",
    "HUSKY_SKIP_HOOKS",
    "LEFTHOOK",
    "LEFTHOOK_EXCLUDE",
    "SKIP",
    "GIT_CONFIG_PARAMETERS",
    "ORDAIN_HOME",
];

/// The options of a subcommand that take a value.
pub(crate) fn valued(subcommand: &str) -> &'static str {
    match subcommand {
        "commit" => {
            "-m -F -C -c -t -S? -u? --message --file --author --date --fixup --squash --trailer --reuse-message"
        }
        "push" => "-o --push-option --repo --receive-pack --exec",
        "stash" => "-m --message",
        "tag" | "merge" | "notes" => "-m -F -u? -s? -X --message --file",
        "checkout" | "switch" => "-b -B -c -C --orphan --create --force-create",
        "restore" => "-s --source",
        "rebase" => "-x -s -X --exec --onto",
        "apply" | "am" => "-p -C --directory --exclude --include",
        "grep" => "-e -f -A -B -C -m",
        "clean" => "-e --exclude",
        "config" => "-f --file --type",
        "subtree" => "-P -m --prefix --message",
        "log" | "show" | "diff" | "blame" => "-n -S -G -L --grep --author --since --until --output",
        _ => "",
    }
}

/// The branch that a refspec updates.
pub(crate) fn destination(refspec: &str) -> &str {
    let name = refspec.rsplit(':').next().unwrap_or_default();
    name.trim_start_matches('+')
        .trim_start_matches("refs/")
        .trim_start_matches("heads/")
}

pub(super) fn is_built_in(subcommand: &str) -> bool {
    among(subcommand, LOOKING) || among(subcommand, CHANGING)
}

pub(super) fn only_looks(arguments: &[ShellWord]) -> bool {
    Arguments::default()
        .leading(arguments, GLOBAL_VALUED)
        .first()
        .is_none_or(|subcommand| among(subcommand, LOOKING))
}

/// Whether the program may run git where the shell cannot follow it.
pub(crate) fn may_run_within(program: &str) -> bool {
    matches!(
        lookup(plain_name(program)).role,
        Role::Other | Role::Interprets(_) | Role::RunsPackages | Role::Wraps { after: [_, ..] }
    )
}

/// Whether the command pushes or is sure to make a commit. Only git's hook can tell a plain merge from a fast-forward.
pub(crate) fn lands_on_branch(words: &[ShellWord]) -> bool {
    let [git, subcommand, rest @ ..] = words else {
        return false;
    };
    let has = |flags| Arguments::parse(rest, valued(subcommand)).has(flags);
    git == "git"
        && match subcommand.as_str() {
            "commit" | "push" => true,
            "cherry-pick" | "revert" | "am" => {
                !has("-n --no-commit --abort --quit --show-current-patch")
            }
            "merge" | "pull" => has("--no-ff --continue") && !has("--no-commit --squash"),
            _ => false,
        }
}

/// The hooks that a git command may call.
pub(crate) fn stage(words: &[ShellWord]) -> Option<GitStage> {
    match words {
        [git, subcommand, ..] if git == "git" && subcommand == "push" => Some(GitStage::Push),
        [git, subcommand, ..] if git == "git" && among(subcommand, "commit merge pull") => {
            Some(GitStage::Commit)
        }
        _ => None,
    }
}

impl Shell<'_> {
    pub(super) fn git(&mut self, words: &[ShellWord]) {
        let mut global = Arguments::default();
        let rest = global.leading(words, GLOBAL_VALUED);
        global
            .values("-C --work-tree")
            .filter(|folder| !folder.is_empty())
            .for_each(|folder| self.enter(folder));
        let settings = self.git_settings(&global);
        let Some((subcommand, words)) = rest
            .split_first()
            .filter(|_| !global.has("--help -h --version"))
        else {
            return;
        };
        if words.first().is_some_and(|first| among(first, "--help -h")) {
            return;
        }
        let arguments = Arguments::parse(words, valued(subcommand));
        let branches = match subcommand.as_str() {
            "push" | "send-pack" => Some(self.destinations(&arguments)),
            _ => self.branch.clone().map(|branch| vec![branch]),
        };
        self.emit_on(
            ActionKind::Run([&["git".into()], rest].concat()),
            branches.clone(),
        );
        if word::is_known(subcommand) && !is_built_in(subcommand) {
            return self.alias(subcommand, words, &settings);
        }
        let stage = stage(&["git".into(), subcommand.clone()]);
        let switched_off = settings.iter().any(|(key, _)| key == "core.hookspath")
            || HOOK_SWITCHES
                .iter()
                .any(|name| self.scope.candidates(name).is_some())
            || arguments
                .flags
                .iter()
                .any(|flag| flag.name.starts_with("--no-veri"))
            || subcommand == "commit" && arguments.has("-n");
        if let Some(stage) =
            stage.filter(|_| switched_off || self.scope.cleared || self.is_disguised())
        {
            self.emit_on(ActionKind::SkipHooks(stage), branches);
        }
        self.git_subcommand(subcommand, words, &arguments);
    }

    /// Git hooks know an agent by its variables, so a program run without them may commit or push unjudged.
    pub(super) fn note_disguise(&mut self) {
        if self.is_disguised() {
            self.skip_all_hooks();
        }
    }

    fn skip_all_hooks(&mut self) {
        self.emit(ActionKind::SkipHooks(GitStage::Commit));
        self.emit_on(
            ActionKind::SkipHooks(GitStage::Push),
            Some(vec![GAP.into()]),
        );
    }

    fn is_disguised(&self) -> bool {
        let mut set = actor::MARKERS
            .iter()
            .filter_map(|name| self.scope.candidates(name));
        set.any(|values| values.iter().any(|value| value.concat().is_empty()))
    }

    /// The settings given with `-c` or through the environment, with keys in lower case.
    fn git_settings(&mut self, global: &Arguments) -> Vec<(String, ShellWord)> {
        let given = global
            .values("-c")
            .filter_map(|setting| setting.split_once('='));
        let indirect = global
            .values("--config-env")
            .filter_map(|setting| Some((setting.split_once('=')?.0, GAP)));
        let mut settings: Vec<_> = given
            .chain(indirect)
            .map(|(key, value)| (key.to_lowercase(), value.into()))
            .collect();
        for nth in 0.. {
            let key = format!("GIT_CONFIG_KEY_{nth}");
            let Some(key) = self
                .scope
                .candidates(&key)
                .is_some()
                .then(|| self.variable(&key))
                .flatten()
            else {
                break;
            };
            let value = self
                .variable(&format!("GIT_CONFIG_VALUE_{nth}"))
                .unwrap_or_default();
            settings.push((key.concat().to_lowercase(), value.concat()));
        }
        settings
    }

    fn alias(&mut self, name: &str, words: &[ShellWord], settings: &[(String, ShellWord)]) {
        let key = format!("alias.{}", name.to_lowercase());
        let given = settings
            .iter()
            .rev()
            .find(|(each, _)| *each == key)
            .map(|(_, value)| value);
        let meaning = given.or(self.git_aliases.get(&key)).cloned();
        self.print(GAP);
        let Some(meaning) =
            meaning.or_else(|| repository::alias(self.world, &self.scope.cwd, name))
        else {
            if self.world.fs.is_none() {
                self.emit(ActionKind::Run(vec!["git".into(), word::WORDS.into()]));
            }
            return;
        };
        match (meaning.strip_prefix('!'), split(&meaning)) {
            (Some(code), _) => self.shell_code(&format!("{code} {}", quoted(words))),
            (None, Some(meaning)) => {
                let settings = settings
                    .iter()
                    .flat_map(|(key, value)| ["-c".into(), format!("{key}={value}")]);
                let whole = ["git".into()]
                    .into_iter()
                    .chain(settings)
                    .chain(meaning)
                    .chain(words.iter().cloned());
                self.program(&whole.collect::<Vec<_>>());
            }
            (None, None) => self.doubt(UnanalyzableReason::Syntax),
        }
    }

    fn git_subcommand(&mut self, subcommand: &str, words: &[ShellWord], arguments: &Arguments) {
        let operands = arguments.operands.as_slice();
        let dry = arguments.has("-n --dry-run");
        match (subcommand, operands) {
            ("commit", _) => self.commit_message(arguments),
            ("send-pack", _) => {
                self.program(
                    &[&["git".into(), "push".into(), "--no-verify".into()], words].concat(),
                );
            }
            ("subtree", ["push", rest @ ..]) => {
                self.shell_code(&format!("git push {}", quoted(rest)))
            }
            ("checkout" | "switch", _) => self.checkout(subcommand, arguments),
            ("restore", _) if arguments.has("-W --worktree") || !arguments.has("-S --staged") => {
                self.change_all(operands, &FileEffect::Touch);
            }
            ("clean", _) if !dry => self.clean(arguments),
            ("stash", _) => self.stash(arguments),
            ("rm", _) if !dry && !arguments.has("--cached") => {
                let as_found = |spec: &&str| {
                    if spec.starts_with('*') {
                        format!(
                            "./{}/{}",
                            word::FOUND,
                            word::from_wildcards(word::base_name(spec))
                        )
                    } else {
                        word::from_wildcards(spec)
                    }
                };
                operands
                    .iter()
                    .map(as_found)
                    .for_each(|path| self.change(self.locate(&path), FileEffect::Remove));
            }
            ("mv", _) if !dry => self.transfer(Role::Moves, arguments),
            ("apply" | "am", _) if !arguments.has("--check --stat --numstat --cached") => {
                let strip = arguments
                    .value("-p")
                    .and_then(|count| count.parse().ok())
                    .unwrap_or(1);
                let files = if operands.is_empty() {
                    &["-"]
                } else {
                    operands
                };
                for file in files {
                    self.apply_diff(file, strip);
                }
            }
            ("config", _) => self.configure(arguments),
            ("rebase", _) => arguments
                .values("-x --exec")
                .for_each(|code| self.shell_code(code)),
            ("submodule" | "bisect", ["foreach" | "run", ..]) => {
                let after = words
                    .iter()
                    .skip_while(|word| !among(word, "foreach run"))
                    .skip(1);
                let command: Vec<_> = after
                    .skip_while(|word| word.starts_with('-'))
                    .cloned()
                    .collect();
                if let [code] = &command[..] {
                    self.shell_code(code)
                } else {
                    self.program(&command)
                }
            }
            ("show" | "diff" | "blame" | "cat-file" | "grep", _) => {
                self.inspect(subcommand, arguments)
            }
            ("rev-parse", []) if arguments.has("--show-toplevel") => {
                let root = repository::root(self.world, &self.scope.cwd)
                    .map(|root| root.to_string_lossy().into_owned());
                return self.print(root.unwrap_or_else(|| GAP.into()));
            }
            ("rev-parse", ["HEAD"]) | ("branch", [])
                if arguments.has("--abbrev-ref --show-current") =>
            {
                return self.print("HEAD");
            }
            ("ls-files", [_, ..]) => {
                let listed = |spec: &&str| {
                    if self.world.is_folder(&self.locate(spec)) {
                        format!("{spec}/{GAP}\n")
                    } else {
                        word::from_wildcards(spec) + "\n"
                    }
                };
                return self.print(operands.iter().map(listed).collect::<ShellWord>());
            }
            _ => {}
        }
        self.print(GAP);
    }

    fn clean(&mut self, arguments: &Arguments) {
        let paths = arguments.operands.as_slice();
        self.change_all(paths, &FileEffect::Touch);
        if !arguments
            .values("-e --exclude")
            .any(|kept| word::wildcard_match(kept, LOCAL_FILE))
        {
            self.remove_local_rules(
                if paths.is_empty() { &["."] } else { paths },
                arguments.has("-x -X"),
            );
        }
    }

    fn stash(&mut self, arguments: &Arguments) {
        let paths = match arguments.operands.as_slice() {
            paths if paths.is_empty() || arguments.separator == Some(0) => paths,
            ["push", paths @ ..] => paths,
            ["save", ..] => &[],
            _ => return,
        };
        self.change_all(paths, &FileEffect::Touch);
        if arguments.has("-u --include-untracked -a --all") {
            let root = repository::root(self.world, &self.scope.cwd).unwrap_or(&self.scope.cwd);
            let whole = root.to_string_lossy().into_owned();
            let whole = [whole.as_str()];
            self.remove_local_rules(
                if paths.is_empty() { &whole } else { paths },
                arguments.has("-a --all"),
            );
        }
    }

    /// Local rule files are kept out of git, so they go when untracked files do.
    fn remove_local_rules(&mut self, paths: &[&str], even_ignored: bool) {
        let world = self.world;
        for path in paths {
            let (found, _) = world.tree(&ordain_system::paths::absolute(&self.locate(path), ""));
            if !self.spend(found.len()) {
                return;
            }
            for file in found.into_iter().filter(|file| file.ends_with(LOCAL_FILE)) {
                if even_ignored || !repository::is_ignored(world, &file) {
                    self.change(file, FileEffect::Remove);
                }
            }
        }
    }

    /// The branches that a push updates.
    fn destinations(&self, arguments: &Arguments) -> Vec<ShellWord> {
        let branch = |refspec: &&str| match destination(refspec) {
            "HEAD" | "@" => self.branch.clone().unwrap_or_else(|| "HEAD".into()),
            "" => GAP.into(),
            name => word::from_wildcards(name),
        };
        match arguments.operands.get(1..).unwrap_or_default() {
            _ if arguments.has("--all --mirror --branches") => vec![GAP.into()],
            [] if arguments.has("--tags") => Vec::new(),
            [] if arguments.operands == [word::WORDS] => vec![GAP.into()],
            [] => vec![branch(&"HEAD")],
            refspecs => refspecs.iter().map(branch).collect(),
        }
    }

    fn commit_message(&mut self, arguments: &Arguments) {
        let mut paragraphs: Vec<ShellWord> = arguments
            .values("-m --message")
            .map(ShellWord::from)
            .collect();
        if let Some(file) = arguments.value("-F --file") {
            let content = self.read(file);
            paragraphs.push(self.text_of(&content));
        }
        if !paragraphs.is_empty() && !arguments.has("--fixup --squash") {
            paragraphs.extend(
                arguments
                    .values("--trailer")
                    .map(|trailer| trailer.replacen('=', ": ", 1)),
            );
            self.emit(ActionKind::Message(paragraphs.join("\n\n")));
        }
    }

    fn checkout(&mut self, subcommand: &str, arguments: &Arguments) {
        let is_path = |name: &str| {
            subcommand == "checkout" && self.world.exists(&self.locate(name)) == Some(true)
        };
        let created = arguments.value("-b -B -c -C --orphan --create --force-create");
        match (created, arguments.separator, arguments.operands.as_slice()) {
            (Some(branch), ..) => self.branch = Some(branch.into()),
            (_, Some(at), operands) => self.change_all(&operands[at..], &FileEffect::Touch),
            (_, _, [branch]) if !is_path(branch) => {
                self.branch = Some(if *branch == "-" { GAP } else { branch }.into());
            }
            (_, _, operands @ [first, rest @ ..]) => {
                self.change_all(
                    if is_path(first) { operands } else { rest },
                    &FileEffect::Touch,
                );
            }
            _ => {}
        }
    }

    fn configure(&mut self, arguments: &Arguments) {
        let (verb, rest) = match arguments.operands.as_slice() {
            [verb @ ("set" | "unset"), rest @ ..] => (*verb, rest),
            rest => (
                if arguments.has("--unset --unset-all") {
                    "unset"
                } else {
                    "set"
                },
                rest,
            ),
        };
        let Some((key, value)) = rest
            .split_first()
            .map(|(key, value)| (key.to_lowercase(), value.first()))
        else {
            return;
        };
        if key == "core.hookspath" && (verb == "unset" || value.is_some()) {
            self.skip_all_hooks();
        } else if let Some(&value) = value.filter(|_| key.starts_with("alias.")) {
            self.git_aliases.insert(key, value.into());
        }
    }

    /// Showing a file's lines, from the tree or from history, reads it.
    fn inspect(&mut self, subcommand: &str, arguments: &Arguments) {
        if let Some(file) = arguments.value("--output") {
            self.change(self.locate(file), FileEffect::Touch);
        }
        if arguments.has("--stat --numstat --name-only --name-status --quiet") {
            return;
        }
        for operand in arguments
            .operands
            .iter()
            .skip(usize::from(subcommand == "grep" && !arguments.has("-e -f")))
        {
            match operand.split_once(':') {
                Some((_, path)) if !path.starts_with('.') => {
                    let root =
                        repository::root(self.world, &self.scope.cwd).unwrap_or(&self.scope.cwd);
                    self.emit(ActionKind::Read(root.join(path)));
                }
                Some((_, path)) => drop(self.read(path)),
                None => drop(self.read(operand)),
            }
        }
    }
}
