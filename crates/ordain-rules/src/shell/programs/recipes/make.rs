//! Plain Makefiles: variables, includes and explicit rules. Every branch of a conditional counts.

use std::collections::{BTreeMap, HashSet};

use super::{Expander, Recipe, RecipeCall, Recipes, Variables, split_settings};
use crate::shell::Shell;
use crate::shell::options::Arguments;
use crate::shell_word::{GAP, ShellWord};

const FILE_NAMES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];
const CONDITIONALS: &[&str] = &["ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"];
const INCLUDES: &[&str] = &["include", "-include", "sinclude"];

#[derive(Default)]
struct Makefile {
    variables: Variables,
    /// The targets of each rule, as indices into `rules`.
    targets: BTreeMap<String, Vec<usize>>,
    rules: Vec<MakeRule>,
    first_target: Option<String>,
    /// The included files that are still to be read.
    includes: Vec<String>,
}

#[derive(Default)]
struct MakeRule {
    prerequisites: String,
    lines: Vec<String>,
}

impl Shell<'_> {
    pub(super) fn run_make(&mut self, arguments: &Arguments) {
        for folder in arguments.values(&["-C", "--directory"]) {
            self.enter_folder(folder);
        }
        let file = match arguments.value(&["-f", "--file", "--makefile"]) {
            Some(name) => Some(self.resolve_normalized(name)),
            None => self.find_in(&self.scope.cwd, FILE_NAMES),
        };
        let Some(file) = file else {
            return;
        };
        let (mut goals, settings) = split_settings(&arguments.operands);
        // The number in `-j 4` is not a goal.
        goals.retain(|goal| goal.parse::<usize>().is_err());

        let mut makefile = Makefile::default();
        makefile.set("MAKE", "make");
        makefile.set("RM", "rm -f");
        makefile.set("CURDIR", &self.scope.cwd.to_string_lossy());
        let mut seen = HashSet::new();
        let mut next = Some(file.clone());
        while let Some(path) = next {
            if seen.insert(path.clone())
                && let Some(text) = self.recipe_file_text(&path)
            {
                makefile.add(&text);
            }
            next = makefile
                .includes
                .pop()
                .map(|name| self.resolve_normalized(&name));
        }
        makefile.variables.extend(settings);

        let mut calls: Vec<_> = goals.into_iter().map(RecipeCall::new).collect();
        let default_goal = makefile.variables.get(".DEFAULT_GOAL");
        if calls.is_empty()
            && let Some(goal) = default_goal.or(makefile.first_target.as_ref())
        {
            calls.push(RecipeCall::new(goal));
        }
        self.run_calls(&file, &makefile, calls);
    }
}

impl Makefile {
    fn add(&mut self, text: &str) {
        let text = text.replace("\\\n", " ");
        let mut lines = text.lines();
        let mut in_rule = false;
        while let Some(line) = lines.next() {
            if in_rule
                && let (Some(command), Some(rule)) =
                    (line.strip_prefix('\t'), self.rules.last_mut())
            {
                rule.lines.push(command.into());
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (keyword, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            if line.is_empty() || CONDITIONALS.contains(&keyword) {
                continue;
            }
            in_rule = false;
            if keyword == "define" {
                let body: Vec<_> = lines
                    .by_ref()
                    .take_while(|line| line.trim() != "endef")
                    .collect();
                self.set(rest.trim_end_matches([' ', '=', ':']), &body.join("\n"));
            } else if INCLUDES.contains(&keyword) {
                let names = self.words(rest);
                self.includes.extend(names);
            } else if matches!(keyword, "export" | "override") {
                self.add_statement(rest);
            } else {
                in_rule = self.add_statement(line);
            }
        }
    }

    /// Adds an assignment or the first line of a rule, and returns whether it is a rule.
    fn add_statement(&mut self, line: &str) -> bool {
        if let Some((name, value)) = line.split_once('=')
            && !name.trim_end_matches(':').contains(':')
        {
            self.assign(name, value.trim());
            return false;
        }
        let Some((targets, rest)) = line.split_once(':') else {
            return false;
        };
        let mut rule = MakeRule::default();
        let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
        // With `=`, the line sets a variable for these targets.
        if !prerequisites.contains('=') {
            rule.prerequisites = prerequisites.trim_start_matches(':').into();
        }
        if !command.is_empty() {
            rule.lines.push(command.into());
        }
        for target in self.words(targets) {
            if !target.starts_with('.') && !target.contains('%') {
                self.first_target.get_or_insert_with(|| target.clone());
            }
            self.targets
                .entry(target)
                .or_default()
                .push(self.rules.len());
        }
        self.rules.push(rule);
        true
    }

    /// `left` is the name, and the operator without its `=`.
    fn assign(&mut self, left: &str, value: &str) {
        let name = left.trim_end_matches(['?', '+', '!', ':']).trim();
        match (left.chars().next_back(), self.variables.get_mut(name)) {
            (Some('?'), Some(_)) => {}
            (Some('+'), Some(old)) => {
                old.push(' ');
                old.push_str(value);
            }
            (Some('!'), _) => self.set(name, GAP),
            _ => self.set(name, value),
        }
    }

    fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    fn words(&self, text: &str) -> Vec<String> {
        let expanded = expand(&mut Expander::new(&self.variables), text);
        expanded.split_whitespace().map(str::to_owned).collect()
    }

    /// The rules for a target, and what `%` stands for if they are pattern rules.
    fn rules_for<'a>(&self, name: &'a str) -> Option<(&[usize], &'a str)> {
        if let Some(indices) = self.targets.get(name) {
            return Some((indices, ""));
        }
        self.targets.iter().find_map(|(pattern, indices)| {
            let (prefix, suffix) = pattern
                .split_once('%')
                .filter(|(prefix, _)| !prefix.is_empty())?;
            Some((
                indices.as_slice(),
                name.strip_prefix(prefix)?.strip_suffix(suffix)?,
            ))
        })
    }
}

impl Recipes for Makefile {
    fn recipe(&self, call: &RecipeCall) -> Option<Recipe> {
        let (indices, stem) = self.rules_for(&call.name)?;
        let mut expander = Expander::new(&self.variables);
        expander.locals.insert("@".into(), call.name.clone());
        expander.locals.insert("*".into(), stem.into());
        let mut recipe = Recipe::default();
        for &index in indices {
            let rule = &self.rules[index];
            let prerequisites = expand(&mut expander, &rule.prerequisites);
            let names = prerequisites.split_whitespace();
            recipe.dependencies.extend(names.map(RecipeCall::new));
            for line in &rule.lines {
                for command in expand(&mut expander, line).lines() {
                    let command = command.trim_start_matches(['@', '-', '+', ' ', '\t']);
                    recipe.commands.push(command.into());
                }
            }
        }
        if self.targets.contains_key(".ONESHELL") {
            recipe.commands = vec![recipe.commands.join("\n")];
        }
        Some(recipe)
    }
}

/// Fills in `$(NAME)`, `${NAME}` and `$@`. The result of a function is unknown.
fn expand(expander: &mut Expander, mut text: &str) -> ShellWord {
    let mut result = ShellWord::new();
    while let Some((before, rest)) = text.split_once('$') {
        result += before;
        let (name, after) = split_reference(rest);
        if name == "$" {
            result.push('$');
        } else {
            // `$(call name,…)` is the variable of that name, with unknown arguments.
            let called = name
                .strip_prefix("call ")
                .and_then(|call| call.split(',').next());
            result += &expander.value(called.unwrap_or(name).trim(), expand);
        }
        text = after;
    }
    result + text
}

/// Splits the text after a `$` into the reference and what follows it.
fn split_reference(text: &str) -> (&str, &str) {
    let (open, close) = match text.chars().next() {
        Some('(') => ('(', ')'),
        Some('{') => ('{', '}'),
        _ => return text.split_at(text.ceil_char_boundary(1)),
    };
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        depth += i32::from(c == open) - i32::from(c == close);
        if depth == 0 {
            return (&text[1..at], &text[at + 1..]);
        }
    }
    (text, "")
}
