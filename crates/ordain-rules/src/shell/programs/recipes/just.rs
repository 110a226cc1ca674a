//! Plain justfiles: variables, aliases, imports, and recipes with parameters and dependencies.

use std::collections::{BTreeMap, HashSet};

use super::{Expander, Recipe, RecipeCall, Recipes, Variables};
use crate::shell::Shell;
use crate::shell::files::normalize;
use crate::shell::options::Arguments;
use crate::shell::quoting::split;
use crate::shell::scripts::is_shell_script;
use crate::shell_word::GAP;

const FILE_NAMES: &[&str] = &["justfile", "Justfile", ".justfile", "JUSTFILE"];
/// With these, just runs no recipe.
const LISTING_OPTIONS: &[&str] = &[
    "-l",
    "--list",
    "-s",
    "--show",
    "--summary",
    "--dump",
    "--evaluate",
    "--variables",
    "--fmt",
    "-h",
    "--help",
    "-V",
    "--version",
];

#[derive(Default)]
struct Justfile {
    variables: Variables,
    aliases: BTreeMap<String, String>,
    recipes: BTreeMap<String, JustRecipe>,
    first_recipe: Option<String>,
    /// The imported files that are still to be read.
    imports: Vec<String>,
}

#[derive(Default)]
struct JustRecipe {
    /// As written: `name`, `name=default`, `+name` or `*name`.
    parameters: Vec<String>,
    dependencies: String,
    lines: Vec<String>,
}

impl Shell<'_> {
    pub(super) fn run_just(&mut self, arguments: &Arguments) {
        if arguments.has(LISTING_OPTIONS) {
            return;
        }
        let file = match arguments.value(&["-f", "--justfile"]) {
            Some(name) => Some(self.resolve_normalized(name)),
            None => self.find_upwards(FILE_NAMES),
        };
        let Some(file) = file else {
            return;
        };
        let mut justfile = Justfile::default();
        let mut seen = HashSet::new();
        let mut next = Some(file.clone());
        while let Some(path) = next {
            if seen.insert(path.clone())
                && let Some(text) = self.recipe_file_text(&path)
            {
                justfile.add(&text);
            }
            let import = justfile.imports.pop();
            next = import.map(|name| normalize(&file.with_file_name(name)));
        }
        match arguments.value(&["-d", "--working-directory"]) {
            Some(folder) => self.enter_folder(folder),
            None => self.enter_folder_of(&file),
        }
        let mut operands = arguments.operands.as_slice();
        while let Some((name, value)) = operands.first().and_then(|word| word.split_once('=')) {
            justfile.variables.insert(name.into(), value.into());
            operands = &operands[1..];
        }
        let calls = justfile.calls(operands);
        self.run_calls(&file, &justfile, calls);
    }
}

impl Justfile {
    fn add(&mut self, text: &str) {
        let mut current = None;
        for line in text.replace("\\\n", " ").lines() {
            if line.starts_with([' ', '\t']) {
                if let Some(recipe) = current.as_ref().and_then(|name| self.recipes.get_mut(name)) {
                    recipe.lines.push(line.trim_start().into());
                }
            } else if !line.is_empty() && !line.starts_with(['#', '[']) {
                current = self.add_statement(line);
            }
        }
    }

    /// Returns the name of the recipe that the line starts, if it starts one.
    fn add_statement(&mut self, line: &str) -> Option<String> {
        if let Some((left, value)) = line.split_once(":=") {
            let value = value.trim();
            match left.split_whitespace().collect::<Vec<_>>()[..] {
                ["alias", name] => self.aliases.insert(name.into(), value.into()),
                ["export", name] | [name] => {
                    self.variables.insert(name.into(), string_value(value))
                }
                _ => None,
            };
            return None;
        }
        if let Some(("import" | "import?", name)) = line.split_once(' ')
            && !name.contains(':')
        {
            self.imports.push(string_value(name.trim()));
            return None;
        }
        let (header, dependencies) = split_at_colon(line)?;
        let mut words = split(header)?.into_iter();
        let name = words.next()?.trim_start_matches('@').to_owned();
        self.first_recipe.get_or_insert_with(|| name.clone());
        // A recipe may be defined once for each system. All its definitions count.
        let recipe = self.recipes.entry(name.clone()).or_default();
        recipe.parameters = words.collect();
        recipe.dependencies += dependencies.split('#').next().unwrap_or_default();
        Some(name)
    }

    /// Each recipe takes as many of the following operands as it has parameters.
    fn calls(&self, mut operands: &[&str]) -> Vec<RecipeCall> {
        if operands.is_empty() {
            return self
                .first_recipe
                .iter()
                .map(|name| RecipeCall::new(name))
                .collect();
        }
        let mut calls = Vec::new();
        while let Some((name, rest)) = operands.split_first() {
            let parameters = self.find(name).map_or(&[][..], |recipe| &recipe.parameters);
            let count = if parameters.iter().any(|parameter| is_variadic(parameter)) {
                rest.len()
            } else {
                parameters.len().min(rest.len())
            };
            let mut call = RecipeCall::new(name);
            call.arguments = rest[..count].iter().map(|&word| word.into()).collect();
            calls.push(call);
            operands = &rest[count..];
        }
        calls
    }

    fn find(&self, name: &str) -> Option<&JustRecipe> {
        self.recipes
            .get(self.aliases.get(name).map_or(name, String::as_str))
    }
}

impl Recipes for Justfile {
    fn recipe(&self, call: &RecipeCall) -> Option<Recipe> {
        let found = self.find(&call.name)?;
        let mut expander = Expander::new(&self.variables);
        for (index, parameter) in found.parameters.iter().enumerate() {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, ""));
            let value = match call.arguments.get(index..).unwrap_or_default() {
                [] => default.to_owned(),
                all if is_variadic(name) => all.join(" "),
                [first, ..] => first.clone(),
            };
            let name = name.trim_start_matches(['+', '*', '$']);
            expander.locals.insert(name.into(), value);
        }
        let mut commands = Vec::new();
        for line in &found.lines {
            commands.push(expander.expand_braces(line.trim_start_matches(['@', '-'])));
        }
        // A recipe that starts with `#!` is one script, in any language.
        if let Some(first) = commands.first().filter(|line| line.starts_with("#!")) {
            commands = if is_shell_script(first.as_bytes()) {
                vec![commands.join("\n")]
            } else {
                Vec::new()
            };
        }
        Some(Recipe {
            dependencies: dependencies(&found.dependencies, &mut expander),
            commands,
            folder: None,
        })
    }
}

/// Reads a list such as `build (push "main") && notify`.
fn dependencies(text: &str, expander: &mut Expander) -> Vec<RecipeCall> {
    let mut calls = Vec::new();
    for (index, part) in text.split(['(', ')']).enumerate() {
        let mut words = part.split_whitespace();
        if index % 2 == 0 {
            calls.extend(words.map(RecipeCall::new));
        } else if let Some(name) = words.next() {
            let mut call = RecipeCall::new(name);
            for word in words {
                call.arguments.push(if word.starts_with(['"', '\'']) {
                    string_value(word)
                } else {
                    expander.value(word, Expander::expand_braces)
                });
            }
            calls.push(call);
        }
    }
    calls
}

/// Splits a recipe's first line at the first colon outside quotes.
fn split_at_colon(line: &str) -> Option<(&str, &str)> {
    let mut quote = None;
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (None, ':') => return Some((&line[..at], &line[at + 1..])),
            (None, '"' | '\'') => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    None
}

fn is_variadic(parameter: &str) -> bool {
    parameter.starts_with(['+', '*'])
}

/// The value of a string in quotes. That of any other expression is unknown.
fn string_value(expression: &str) -> String {
    match split(expression).as_deref() {
        Some([text]) if expression.starts_with(['"', '\'']) => text.clone(),
        _ => GAP.into(),
    }
}
