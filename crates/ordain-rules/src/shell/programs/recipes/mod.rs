//! Package scripts, and the recipes of make, just and task. They are read like local shell scripts, and never run.

mod just;
mod make;
mod package_scripts;
mod task;
mod workspaces;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::dry_run::is_dry_run;
use super::plain_name;
use super::table::Program;
use crate::action::{ActionKind, UnanalyzableReason};
use crate::shell::options::Arguments;
use crate::shell::{DISK_ACCESS_COST, MAX_SOURCE_BYTES, PARSE_COST_PER_BYTE, STEP_COST, Shell};
use crate::shell_word::{self, GAP, ShellWord};

/// How many times a variable's value may refer to another variable.
const MAX_VARIABLE_DEPTH: usize = 12;
/// How many variables are looked up for one recipe. Further ones are unknown.
const MAX_LOOKUPS: usize = 2_000;

/// The values of a recipe file's variables, as written.
type Variables = BTreeMap<String, String>;

/// A recipe, with its variables filled in.
#[derive(Default)]
struct Recipe {
    /// The recipes that it runs besides its own commands, each with its arguments.
    dependencies: Vec<RecipeCall>,
    /// Each is given to a shell of its own.
    commands: Vec<ShellWord>,
    /// Where they run, if not in the usual folder.
    folder: Option<ShellWord>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct RecipeCall {
    name: String,
    arguments: Vec<ShellWord>,
}

impl RecipeCall {
    fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            arguments: Vec::new(),
        }
    }
}

/// A Makefile, a justfile or a Taskfile.
trait Recipes {
    /// `None` if there is no such recipe.
    fn recipe(&self, call: &RecipeCall) -> Option<Recipe>;
}

/// Fills in variables. Values that refer to each other can describe exponential work, so that is limited.
struct Expander<'a> {
    variables: &'a Variables,
    /// The recipe's own variables, which come first.
    locals: Variables,
    lookups_left: usize,
    bytes_left: usize,
    depth: usize,
}

impl<'a> Expander<'a> {
    fn new(variables: &'a Variables) -> Self {
        Self {
            variables,
            locals: Variables::new(),
            lookups_left: MAX_LOOKUPS,
            bytes_left: MAX_SOURCE_BYTES,
            depth: 0,
        }
    }

    /// The variable's value after `expand`, or a gap if it is unknown.
    fn value(&mut self, name: &str, expand: fn(&mut Self, &str) -> ShellWord) -> ShellWord {
        let value = match self.locals.get(name).or(self.variables.get(name)) {
            Some(value) if value.len() <= self.bytes_left => value.clone(),
            _ => return GAP.into(),
        };
        if self.lookups_left == 0 || self.depth == MAX_VARIABLE_DEPTH {
            return GAP.into();
        }
        self.lookups_left -= 1;
        self.bytes_left -= value.len();
        self.depth += 1;
        let expanded = expand(self, &value);
        self.depth -= 1;
        expanded
    }

    /// Fills in each `{{name}}` of just and `{{.NAME}}` of task. Any other expression is unknown.
    fn expand_braces(&mut self, mut text: &str) -> ShellWord {
        let mut expanded = ShellWord::new();
        while let Some((before, rest)) = text.split_once("{{")
            && let Some((name, after)) = rest.split_once("}}")
        {
            expanded += before;
            expanded += &self.value(name.trim().trim_start_matches('.'), Self::expand_braces);
            text = after;
        }
        expanded + text
    }
}

impl Shell<'_> {
    /// Follows the recipes that a task runner is asked for. `words` start with the program.
    pub(super) fn run_recipes(&mut self, row: &Program, words: &[ShellWord]) {
        let run = match plain_name(&words[0]) {
            "make" | "gmake" => Self::run_make,
            "just" => Self::run_just,
            "task" => Self::run_task,
            "npm" | "pnpm" | "yarn" | "bun" => {
                self.in_subshell(|shell| shell.run_package_scripts(row, words));
                return;
            }
            "turbo" => Self::run_turbo,
            "npm-run-all" | "run-s" | "run-p" => Self::run_all_scripts,
            _ => return,
        };
        if !is_dry_run(words) {
            let arguments = Arguments::parse(&words[1..], row.value_options);
            self.in_subshell(|shell| run(shell, &arguments));
        }
    }

    /// The nearest file with one of these names, in the working folder or above it.
    fn find_upwards(&self, names: &[&str]) -> Option<PathBuf> {
        let mut folders = self.scope.cwd.ancestors();
        folders.find_map(|folder| self.find_in(folder, names))
    }

    fn find_in(&self, folder: &Path, names: &[&str]) -> Option<PathBuf> {
        let mut files = names.iter().map(|name| folder.join(name));
        files.find(|file| {
            self.written_files.contains_key(file) || self.context.exists(file) == Some(true)
        })
    }

    /// The text of a file of recipes, as earlier parts of the command left it.
    fn recipe_file_text(&mut self, file: &Path) -> Option<String> {
        if self.origin.remote || !self.spend(DISK_ACCESS_COST) {
            return None;
        }
        let text = if self.written_files.contains_key(file) {
            let content = self.file_content(file);
            self.stream_text(&content)
        } else if let Some(text) = self.context.text(file, MAX_SOURCE_BYTES * 4) {
            text
        } else {
            if self.context.fs.is_some_and(|fs| fs.is_file(file)) {
                self.emit(ActionKind::Unknown {
                    reason: UnanalyzableReason::TooLarge,
                    source: None,
                });
            }
            return None;
        };
        if !self.spend(text.len() * PARSE_COST_PER_BYTE / 4) {
            return None;
        }
        Some(text.replace("\r\n", "\n"))
    }

    /// Runs these recipes of `file` and those that they depend on, each once.
    fn run_calls(&mut self, file: &Path, recipes: &dyn Recipes, mut calls: Vec<RecipeCall>) {
        let mut seen = HashSet::new();
        calls.reverse();
        while let Some(call) = calls.pop() {
            if !shell_word::is_known(&call.name) || !seen.insert(call.clone()) {
                continue;
            }
            let Some(recipe) = recipes.recipe(&call) else {
                continue;
            };
            let size: usize = recipe.commands.iter().map(String::len).sum();
            if !self.spend(DISK_ACCESS_COST + size + recipe.dependencies.len() * STEP_COST) {
                return;
            }
            let folder = self.resolve_normalized(recipe.folder.as_deref().unwrap_or("."));
            for command in &recipe.commands {
                self.run_recipe_command(file, &folder, command);
            }
            calls.extend(recipe.dependencies.into_iter().rev());
        }
    }

    fn run_recipe_command(&mut self, file: &Path, folder: &Path, command: &str) {
        // Scripts that call each other in a circle do nothing new the second time.
        let key = (folder.to_owned(), command.to_owned());
        if !self.running_recipes.insert(key.clone()) {
            return;
        }
        self.in_subshell(|shell| {
            folder.clone_into(&mut shell.scope.cwd);
            // A recipe is how a project runs its generators, unless this very command wrote it.
            shell.origin.is_automatic |= !shell.written_files.contains_key(file);
            shell.start_new_shell(&[]);
            shell.run_script_source(file, command, Shell::run_source);
        });
        self.running_recipes.remove(&key);
    }

    /// Makes the folder that holds `file` the working folder.
    fn enter_folder_of(&mut self, file: &Path) {
        if let Some(folder) = file.parent() {
            folder.clone_into(&mut self.scope.cwd);
        }
    }
}

/// Sorts operands into the names of recipes and `NAME=value` settings.
fn split_settings<'a>(operands: &[&'a str]) -> (Vec<&'a str>, Variables) {
    let mut names = Vec::new();
    let mut settings = Variables::new();
    for &operand in operands {
        match operand.split_once('=') {
            Some((name, value)) => {
                settings.insert(name.into(), value.into());
            }
            None => names.push(operand),
        }
    }
    (names, settings)
}
