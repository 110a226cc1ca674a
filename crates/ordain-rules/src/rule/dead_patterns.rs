//! Finds the patterns that are valid, but do not match what their author meant.

use std::path::Path;

use ordain_system::Env;
use ordain_system::fs::FileSystem;

use super::glob::has_wildcard;
use super::{PathGlob, Rule};
use crate::context::EvalContext;
use crate::repository;
use crate::search::slashed;

/// The programs whose operands are names of scripts, in which `test:*` is an ordinary glob.
const SCRIPT_RUNNERS: &[&str] = &[
    "npm", "pnpm", "yarn", "bun", "turbo", "nx", "task", "just", "make", "mise", "rake", "rails",
    "bundle", "mvn", "mvnw", "gradle", "gradlew", "php", "composer", "heroku", "npx",
];
/// The subcommands of those programs that are never the name of a script.
const NOT_SCRIPTS: &[&str] = &["run", "publish", "install", "add", "exec"];
const BRANCH_PREFIXES: &[&str] = &[
    "refs/heads/",
    "refs/remotes/",
    "remotes/",
    "origin/",
    "upstream/",
];

/// A pattern that misses what it seems to name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeadPattern {
    /// The key that has it.
    pub key: &'static str,
    /// As written.
    pub pattern: String,
    /// What is wrong, as words that can follow the pattern.
    pub problem: &'static str,
    /// What to write in its place.
    pub replacements: Vec<String>,
}

impl DeadPattern {
    /// The problem, in a sentence.
    pub fn message(&self, rule: &Rule) -> String {
        format!(
            "in the rule `{}`, `{} = {:?}` {}",
            rule.id, self.key, self.pattern, self.problem
        )
    }

    /// The right spelling, in a sentence.
    pub fn help(&self) -> String {
        match self.replacements.as_slice() {
            [single] => format!("write {single:?}"),
            several => format!("write {several:?}"),
        }
    }
}

/// What is wrong with a pattern, and what to write instead.
type Correction = (&'static str, Vec<String>);

impl Rule {
    /// Its patterns that miss what they seem to name. Paths are looked up in `fs`.
    pub fn dead_patterns(&self, fs: &dyn FileSystem, env: &Env) -> Vec<DeadPattern> {
        let context = EvalContext::with_fs(fs, env);
        let mut corrections = Vec::new();
        for pattern in &self.command {
            let text = pattern.as_str();
            let correction = correct_command(text).or_else(|| self.correct_trailing_star(text));
            corrections.push(("command", text, correction));
        }
        for (key, globs) in [
            ("write", &self.write),
            ("read", &self.read),
            ("in", &self.within),
        ] {
            for glob in globs {
                let correction = correct_list(glob.as_str())
                    .filter(|_| !self.names_existing_path(glob, context))
                    .or_else(|| correct_path(glob, self.folder()?, context));
                corrections.push((key, glob.as_str(), correction));
            }
        }
        for branch in &self.branch {
            corrections.push(("branch", branch, correct_branch(branch)));
        }
        let mut dead = Vec::new();
        for (key, pattern, correction) in corrections {
            if let Some((problem, replacements)) = correction {
                dead.push(DeadPattern {
                    key,
                    pattern: pattern.into(),
                    problem,
                    replacements,
                });
            }
        }
        dead
    }

    /// `git push *` needs an operand. That is meant only if an example allows the command without one.
    fn correct_trailing_star(&self, pattern: &str) -> Option<Correction> {
        let bare = pattern.strip_suffix(" *")?;
        let is_meant = self
            .examples
            .iter()
            .any(|example| !example.should_match && example.text == bare);
        if is_meant || !bare.contains(' ') || bare.contains(" -") || has_wildcard(bare) {
            return None;
        }
        Some((
            "misses the command when it has no further operand",
            vec![bare.into()],
        ))
    }

    fn names_existing_path(&self, glob: &PathGlob, context: EvalContext) -> bool {
        self.folder()
            .is_some_and(|folder| context.exists(&folder.join(glob.as_str())) == Some(true))
    }
}

fn correct_command(pattern: &str) -> Option<Correction> {
    let items = split_list(pattern);
    // In `cut -d , -f 1` and `--features a,b`, a comma belongs to the command.
    let is_list =
        pattern.contains(", ") && !pattern.contains(['"', '\'']) && !pattern.contains(" ,")
            || !pattern.contains(" -") && items.iter().all(|item| item.contains(' '));
    if items.len() > 1 && is_list {
        let commands = items.into_iter().map(plain_command).collect();
        return Some(("is read as one command, and not as a list", commands));
    }
    let plain = plain_command(pattern);
    if plain == pattern.trim() {
        return None;
    }
    Some(("is not how the command is typed in a shell", vec![plain]))
}

/// The command without the marks of Markdown, of a regular expression, or of an agent's permission list.
fn plain_command(pattern: &str) -> String {
    let mut text = pattern.trim().trim_matches('`').trim_start_matches("$ ");
    let mut is_permission = false;
    for tool in ["Bash(", "Shell(", "shell(", "run_shell_command("] {
        if let Some(inner) = text
            .strip_prefix(tool)
            .and_then(|rest| rest.strip_suffix(')'))
        {
            text = inner.trim_end_matches(" *");
            is_permission = true;
        }
    }
    if let Some(prefix) = text.strip_suffix(":*")
        && (is_permission || !is_script_prefix(prefix))
    {
        text = prefix;
    }
    let text = text
        .trim_start_matches('^')
        .trim_end_matches('$')
        .replace(r"\s+", " ");
    let text = text.trim_end_matches(r"\b").trim_end_matches(" .*");
    // Word processors turn two hyphens into a dash.
    let words: Vec<String> = text
        .split(' ')
        .map(|word| match word.strip_prefix(['–', '—']) {
            Some(letter) if letter.len() == 1 => format!("-{letter}"),
            Some(name) => format!("--{name}"),
            None => word.to_owned(),
        })
        .collect();
    words.join(" ")
}

/// Whether `:*` after these words is part of a name, such as that of a script or a refspec.
fn is_script_prefix(command: &str) -> bool {
    let Some((program, _)) = command.split_once(' ') else {
        return false;
    };
    let last = command.rsplit(' ').next().unwrap_or_default();
    let program = program.rsplit('/').next().unwrap_or_default();
    last.is_empty()
        || has_wildcard(last)
        || SCRIPT_RUNNERS.contains(&program) && !NOT_SCRIPTS.contains(&last)
}

fn correct_list(pattern: &str) -> Option<Correction> {
    let items = split_list(pattern);
    if items.len() > 1 {
        let items = items.into_iter().map(str::to_owned).collect();
        return Some(("is read as one pattern, and not as a list", items));
    }
    let mut plain = pattern.trim().trim_matches('`');
    for tool in ["Read(", "Edit(", "Write("] {
        if let Some(inner) = plain
            .strip_prefix(tool)
            .and_then(|rest| rest.strip_suffix(')'))
        {
            plain = inner;
        }
    }
    if plain == pattern {
        return None;
    }
    Some((
        "has characters around it that count as part of the name",
        vec![plain.into()],
    ))
}

fn correct_branch(pattern: &str) -> Option<Correction> {
    if let Some((problem, items)) = correct_list(pattern) {
        return Some((
            problem,
            items.iter().map(|item| local_branch(item).into()).collect(),
        ));
    }
    let local = local_branch(pattern);
    if local == pattern {
        return None;
    }
    Some(("is not the plain name of a branch", vec![local.into()]))
}

fn local_branch(name: &str) -> &str {
    BRANCH_PREFIXES.iter().fold(name, |name, prefix| {
        name.strip_prefix(prefix).unwrap_or(name)
    })
}

/// Splits at the commas outside braces and brackets.
fn split_list(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        match c {
            '{' | '[' => depth += 1,
            '}' | ']' => depth -= 1,
            ',' if depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(text[start..].trim());
    items.retain(|item| !item.is_empty());
    items
}

/// A path that is missing may be one that must not be created, so it is reported only if a similar one exists.
fn correct_path(glob: &PathGlob, folder: &Path, context: EvalContext) -> Option<Correction> {
    let [anchor] = &glob.anchors(folder, None)[..] else {
        return None;
    };
    let fixed = anchor.strip_prefix(folder).ok()?;
    if context.exists(anchor) != Some(false) || repository::is_ignored(context, &anchor.join("any"))
    {
        return None;
    }
    let fixed_text = slashed(fixed);
    let rest = glob
        .as_str()
        .trim_start_matches("./")
        .strip_prefix(&fixed_text)?;
    let (existing, _) = context.tree(folder);
    let similar = existing.iter().find_map(|path| {
        let relative = path.strip_prefix(folder).ok()?;
        let text = slashed(relative);
        // A pattern that starts with `./` is anchored on purpose.
        let is_deeper = relative.ends_with(fixed) && !glob.as_str().starts_with("./");
        (is_deeper || is_misspelling(&fixed_text, &text)).then_some(text)
    })?;
    Some(("matches nothing here", vec![format!("{similar}{rest}")]))
}

/// Whether the paths differ only in case, in a plural, or by one slip of the keyboard.
fn is_misspelling(written: &str, existing: &str) -> bool {
    /// In a shorter path, one other letter is likely to be another name.
    const MIN_BYTES: usize = 6;
    written.eq_ignore_ascii_case(existing)
        || written.len() >= MIN_BYTES
            && written.len().abs_diff(existing.len()) <= 1
            && !written.contains(|c: char| c.is_ascii_digit())
            && strsim::osa_distance(written, existing) == 1
}
