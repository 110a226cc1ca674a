//! Plain Taskfiles: variables, and tasks with commands, dependencies and aliases.

use std::slice;

use serde_json::Value;

use super::{Expander, Recipe, RecipeCall, Recipes, Variables, split_settings};
use crate::action::{ActionKind, UnanalyzableReason};
use crate::shell::Shell;
use crate::shell::options::Arguments;
use crate::shell::quoting::quote_words;
use crate::shell_word::GAP;

const FILE_NAMES: &[&str] = &[
    "Taskfile.yml",
    "taskfile.yml",
    "Taskfile.yaml",
    "taskfile.yaml",
    "Taskfile.dist.yml",
    "Taskfile.dist.yaml",
];
/// With these, task runs nothing.
const LISTING_OPTIONS: &[&str] = &[
    "-l",
    "--list",
    "-a",
    "--list-all",
    "--summary",
    "--status",
    "-h",
    "--help",
    "--version",
];

struct Taskfile {
    tasks: Value,
    variables: Variables,
}

impl Shell<'_> {
    pub(super) fn run_task(&mut self, arguments: &Arguments) {
        if arguments.has(LISTING_OPTIONS) {
            return;
        }
        for folder in arguments.values(&["-d", "--dir"]) {
            self.enter_folder(folder);
        }
        let file = match arguments.value(&["-t", "--taskfile"]) {
            Some(name) => Some(self.resolve_normalized(name)),
            None => self.find_upwards(FILE_NAMES),
        };
        let Some(file) = file else {
            return;
        };
        let text = self.recipe_file_text(&file).unwrap_or_default();
        let Ok(document) = serde_saphyr::from_str::<Value>(&text) else {
            self.emit(ActionKind::Unknown {
                reason: UnanalyzableReason::Syntax,
                source: Some(text.into()),
            });
            return;
        };
        let operands = &arguments.operands;
        let (own, passed_on) = operands.split_at(arguments.separator.unwrap_or(operands.len()));
        let (mut names, settings) = split_settings(own);
        if names.is_empty() {
            names.push("default");
        }
        let mut taskfile = Taskfile {
            tasks: document["tasks"].clone(),
            variables: variables(&document),
        };
        taskfile.variables.extend(settings);
        taskfile
            .variables
            .insert("CLI_ARGS".into(), quote_words(passed_on));
        self.enter_folder_of(&file);
        self.run_calls(
            &file,
            &taskfile,
            names.into_iter().map(RecipeCall::new).collect(),
        );
    }
}

impl Taskfile {
    fn find(&self, name: &str) -> Option<&Value> {
        let tasks = self.tasks.as_object()?;
        tasks.get(name).or_else(|| {
            let mut all = tasks.values();
            all.find(|task| items(&task["aliases"]).iter().any(|alias| alias == name))
        })
    }
}

impl Recipes for Taskfile {
    fn recipe(&self, call: &RecipeCall) -> Option<Recipe> {
        let task = self.find(&call.name)?;
        let mut expander = Expander::new(&self.variables);
        expander.locals = variables(task);
        let mut recipe = Recipe {
            folder: task["dir"].as_str().map(|dir| expander.expand_braces(dir)),
            ..Recipe::default()
        };
        for dependency in items(&task["deps"]) {
            if let Some(name) = dependency.as_str().or(dependency["task"].as_str()) {
                recipe.dependencies.push(RecipeCall::new(name));
            }
        }
        // A task may be just its command, or a list of them.
        let steps = task.get("cmds").unwrap_or(task);
        for step in items(steps) {
            let step = step.get("defer").unwrap_or(step);
            if let Some(command) = step.as_str().or(step["cmd"].as_str()) {
                recipe.commands.push(expander.expand_braces(command));
            } else if let Some(name) = step["task"].as_str() {
                recipe.dependencies.push(RecipeCall::new(name));
            }
        }
        Some(recipe)
    }
}

/// The items of a list, or else the value itself.
fn items(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(slice::from_ref(value), Vec::as_slice)
}

fn variables(table: &Value) -> Variables {
    let all = table["vars"].as_object().into_iter().flatten();
    all.map(|(name, value)| (name.clone(), value.as_str().unwrap_or(GAP).to_owned()))
        .collect()
}
