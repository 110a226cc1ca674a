//! Runs a command as an alias, a function, a cmdlet, a script or a program, in PowerShell's order.

use std::{mem, slice};

use super::PowerShell;
use super::cmdlets::parameters::{BoundArguments, Signature};
use super::syntax::{ArgumentNode, Command, ScriptBlock};
use super::value::{self, Item, Value};
use crate::action::ActionKind;
use crate::shell::scripts::ScriptInvocation;
use crate::shell::windows::{has_extension, with_slashes};
use crate::shell_word::{self, ANY_WORDS, GAP, ShellWord};

/// A command is followed with at most this many combinations of its arguments' values.
const MAX_ARGUMENT_LISTS: usize = 24;
/// Recursion is followed once with the real arguments, and once more with unknown ones, which
/// cover all deeper calls.
const MAX_ACTIVE_CALLS: usize = 2;

/// An evaluated argument.
#[derive(Clone)]
pub(super) enum Argument {
    /// `-Name`, or `-Name:value`.
    Named(String, Option<Vec<Item>>),
    /// A word without quotes, whose wildcards are matched if it is given to a program.
    Bare(ShellWord),
    Positional(Vec<Item>),
}

impl Argument {
    /// The objects that it holds.
    pub fn items(&self) -> Vec<Item> {
        match self {
            Self::Named(_, items) => items.clone().unwrap_or_default(),
            Self::Bare(word) => vec![value::from_word(word)],
            Self::Positional(items) => items.clone(),
        }
    }
}

/// What a command is called with.
#[derive(Clone, Copy)]
pub(super) struct Invocation<'i> {
    pub arguments: &'i [Argument],
    /// The objects that are piped in.
    pub input: &'i [Item],
    /// Whether it runs in its caller's scope.
    pub is_dot_sourced: bool,
}

impl<'i> Invocation<'i> {
    pub fn with_arguments(arguments: &'i [Argument]) -> Self {
        Self {
            arguments,
            input: &[],
            is_dot_sourced: false,
        }
    }
}

impl PowerShell<'_, '_> {
    pub(super) fn run_command(&mut self, command: &Command, input: &[Item]) -> Value {
        let names = self.evaluate(&command.name).into_items();
        let lists = self.argument_lists(&command.arguments);
        self.run_alternatives(lists, |powershell, arguments| {
            let invocation = Invocation {
                arguments: &arguments,
                input,
                is_dot_sourced: command.is_dot_sourced,
            };
            powershell.invoke_any(&names, invocation)
        })
    }

    /// Every combination of the values that the arguments may have.
    fn argument_lists(&mut self, nodes: &[ArgumentNode]) -> Vec<Vec<Argument>> {
        let mut lists = vec![Vec::new()];
        for node in nodes {
            let mut value = match node {
                ArgumentNode::Named(_, Some(node)) | ArgumentNode::Positional(node) => {
                    self.evaluate(node)
                }
                ArgumentNode::Splat(name) => self.variable(name),
                ArgumentNode::Named(_, None) | ArgumentNode::Bare(_) => Value::nothing(),
            };
            if lists.len() * value.variants().len() > MAX_ARGUMENT_LISTS {
                value = value.widened().into();
            }
            if !self.shell.spend(lists.len() * value.cost()) {
                return Vec::new();
            }
            let mut longer_lists = Vec::new();
            for mut list in lists {
                for items in &value.variants()[1..] {
                    longer_lists.push([list.clone(), to_arguments(node, items)].concat());
                }
                list.extend(to_arguments(node, &value.variants()[0]));
                longer_lists.push(list);
            }
            lists = longer_lists;
        }
        lists
    }

    /// Runs a command that may be any of `commands`, each a name or a script block.
    pub(super) fn invoke_any(&mut self, commands: &[Item], invocation: Invocation) -> Value {
        self.run_alternatives(commands.iter().collect(), |powershell, command| {
            powershell.descend(|powershell| powershell.invoke(command, invocation))
        })
    }

    fn invoke(&mut self, command: &Item, invocation: Invocation) -> Value {
        let arguments = invocation.arguments.iter().flat_map(Argument::items);
        let cost: usize = arguments.map(|item| item.cost()).sum();
        let input_cost: usize = invocation.input.iter().map(Item::cost).sum();
        if !self.shell.spend(cost + input_cost) {
            return Value::nothing();
        }
        if let Item::Block(block) = command {
            return self.call(block, invocation);
        }
        let name = self.join(slice::from_ref(command), "");
        self.invoke_defined(&name, &["alias", "function"], invocation)
    }

    /// Runs what the code has defined under `name` on the first of `drives` that has it, or else
    /// the cmdlet, script or program of that name.
    fn invoke_defined(&mut self, name: &str, drives: &[&str], invocation: Invocation) -> Value {
        let Some((drive, later_drives)) = drives.split_first() else {
            return self.invoke_external(name, invocation);
        };
        let key = format!("{drive}:{}", name.to_lowercase());
        let definition = self.variables.get(&key).cloned();
        let definition = definition.unwrap_or_else(Value::nothing);
        let variants = definition.variants().iter().collect();
        self.run_alternatives(variants, |powershell, commands: &Vec<Item>| {
            if commands.is_empty() {
                powershell.invoke_defined(name, later_drives, invocation)
            } else {
                powershell.invoke_definition(&key, commands, invocation)
            }
        })
    }

    fn invoke_definition(&mut self, key: &str, commands: &[Item], invocation: Invocation) -> Value {
        let callers = self.shell.call_stack.iter();
        let unknown = [Argument::Positional(vec![Item::Unknown])];
        let arguments = match callers.filter(|caller| *caller == key).count() {
            ..MAX_ACTIVE_CALLS => invocation.arguments,
            MAX_ACTIVE_CALLS => &unknown,
            _ => return Value::unknown(),
        };
        self.shell.call_stack.push(key.into());
        let invocation = Invocation {
            arguments,
            ..invocation
        };
        let output = self.invoke_any(commands, invocation);
        self.shell.call_stack.pop();
        output
    }

    fn invoke_external(&mut self, name: &str, invocation: Invocation) -> Value {
        if let Some(output) = self.run_cmdlet(name, invocation) {
            return output;
        }
        let name = self.path(name);
        if has_extension(&name, &["ps1", "psm1"]) {
            return self.run_script(&name, invocation);
        }
        let script = format!("{name}.ps1");
        if name.contains('/') && self.shell.has_file(&script) && !self.shell.has_file(&name) {
            return self.run_script(&script, invocation);
        }
        let words = self.program_words(&name, invocation.arguments);
        // An unknown name may be that of a cmdlet that runs them.
        for argument in invocation.arguments {
            self.run_blocks_in(&argument.items());
        }
        self.run_program(&words, invocation.input)
    }

    pub(super) fn run_program(&mut self, words: &[ShellWord], input: &[Item]) -> Value {
        let outer_stdin = mem::replace(&mut self.shell.stdin, value::to_stream(input));
        let output = self.shell.capture(|shell| shell.run_windows_program(words));
        self.shell.stdin = outer_stdin;
        value::from_stream(output)
    }

    /// The command as a program receives it.
    pub(super) fn program_words(&mut self, name: &str, arguments: &[Argument]) -> Vec<ShellWord> {
        let mut words = vec![ShellWord::from(name)];
        for argument in arguments {
            match argument {
                Argument::Named(name, None) => words.push(format!("-{name}")),
                Argument::Named(name, Some(items)) => {
                    words.push(format!("-{name}:{}", self.join(items, " ")))
                }
                Argument::Bare(word) => words.extend(self.shell.expand_path(&with_slashes(word))),
                Argument::Positional(items) => {
                    for item in items {
                        let follows_option = words.last().is_some_and(|w| w.starts_with('-'));
                        words.push(self.program_word(item, follows_option));
                    }
                }
            }
        }
        words
    }

    fn program_word(&mut self, item: &Item, follows_option: bool) -> ShellWord {
        match item {
            Item::Block(_) => "{}".into(),
            // An option's value is taken to be one word, and not an array.
            Item::Unknown if follows_option => GAP.into(),
            Item::Unknown => ANY_WORDS.into(),
            _ => with_slashes(&self.join(slice::from_ref(item), "")),
        }
    }

    /// Runs a script file in this process.
    pub(super) fn run_script(&mut self, name: &str, invocation: Invocation) -> Value {
        if shell_word::is_known(shell_word::base_name(name)) {
            let words = self.program_words(name, invocation.arguments);
            self.shell.emit(ActionKind::Run(words));
        }
        self.run_script_file(name, invocation)
    }

    /// Like [`Self::run_script`], but the script itself is not recorded as a command.
    pub(super) fn run_script_file(&mut self, name: &str, invocation: Invocation) -> Value {
        let file = self.shell.resolve_normalized(name);
        let folder = file.parent().unwrap_or(&file);
        let locations = [
            ("PSScriptRoot", folder),
            ("PSCommandPath", &file),
            ("MyInvocation", &file),
        ];
        let mut outer_locations = Vec::new();
        for (variable, path) in locations {
            outer_locations.push((variable, self.variable(variable)));
            let path = Item::file(path);
            self.variables.set(variable, path.into());
        }
        let mut output = Value::unknown();
        self.shell
            .run_script_with(name, ScriptInvocation::ByShell, |shell, source| {
                let mut powershell = PowerShell {
                    shell,
                    variables: self.variables,
                    start_folder: self.start_folder,
                };
                if let Some(block) = powershell.parse(source) {
                    output = powershell.call(&block, invocation);
                }
            });
        for (variable, value) in outer_locations {
            self.variables.set(variable, value);
        }
        output
    }

    /// Runs a script block, a function or a script, with its parameters bound.
    pub(super) fn call(&mut self, block: &ScriptBlock, invocation: Invocation) -> Value {
        let outer = self.variables.clone();
        self.shell.spend(outer.copy_cost());
        self.bind_parameters(block, invocation);
        let output = self.evaluate(&block.body);
        if !invocation.is_dot_sourced {
            self.variables.return_to(outer);
        }
        output
    }

    fn bind_parameters(&mut self, block: &ScriptBlock, invocation: Invocation) {
        let mut signature = Signature::default();
        for parameter in &block.parameters {
            if parameter.is_switch {
                signature.switches.push(&parameter.name);
            } else {
                signature.positional.push(&parameter.name);
            }
        }
        let count = block.parameters.len();
        if !self
            .shell
            .spend(count * (count + invocation.arguments.len()))
        {
            return;
        }
        let bound = BoundArguments::bind(&signature, invocation.arguments);
        self.variables.set("args", bound.unbound.clone().into());
        self.variables
            .set("input", invocation.input.to_vec().into());
        for parameter in &block.parameters {
            let attributes = self.run_sequence(&parameter.attributes);
            self.run_blocks_in(&attributes.into_items());
            let mut value = match (bound.get(&parameter.name), &parameter.default) {
                (Some(items), _) => items.to_vec().into(),
                (None, _) if bound.has_unknown_arguments => Value::unknown(),
                (None, Some(default)) => self.evaluate(default),
                (None, None) if parameter.is_switch => Item::Bool(false).into(),
                // It may be bound to each object of the pipeline.
                (None, None) => Value::any_of(invocation.input.iter().cloned().map(Value::from)),
            };
            // With `ValueFromRemainingArguments`, the last parameter takes the rest.
            if signature.positional.last() == Some(&parameter.name.as_str())
                && !parameter.attributes.is_empty()
            {
                value.append(&bound.unbound.clone().into());
            }
            self.shell.spend(value.cost());
            self.variables.set(&parameter.name, value);
        }
    }

    /// Runs a block in the current scope.
    pub(super) fn run_with_unknown_arguments(&mut self, block: &ScriptBlock) -> Value {
        for parameter in &block.parameters {
            let attributes = self.run_sequence(&parameter.attributes);
            self.run_blocks_in(&attributes.into_items());
            let value = match &parameter.default {
                Some(default) => Value::any_of([self.evaluate(default), Value::unknown()]),
                None => Value::unknown(),
            };
            self.variables.set(&parameter.name, value);
        }
        self.evaluate(&block.body)
    }

    /// Runs each script block that is handed to code which is not followed, and which may call it.
    pub(super) fn run_blocks_in(&mut self, items: &[Item]) {
        for item in items {
            if let Item::Block(block) = item {
                self.run_optionally(|powershell| {
                    powershell.for_each("_", &[Item::Unknown], |powershell| {
                        powershell.descend(|inner| inner.run_with_unknown_arguments(block))
                    })
                });
            }
        }
    }
}

/// The arguments that `node` gives if its value is `items`.
fn to_arguments(node: &ArgumentNode, items: &[Item]) -> Vec<Argument> {
    match node {
        ArgumentNode::Named(name, None) => vec![Argument::Named(name.clone(), None)],
        ArgumentNode::Named(name, Some(_)) => {
            vec![Argument::Named(name.clone(), Some(items.to_vec()))]
        }
        ArgumentNode::Bare(word) => vec![Argument::Bare(word.clone())],
        ArgumentNode::Positional(_) => vec![Argument::Positional(items.to_vec())],
        ArgumentNode::Splat(_) => splat(items),
    }
}

/// A table gives named arguments, and a list gives one argument for each element.
fn splat(items: &[Item]) -> Vec<Argument> {
    let [Item::Table(entries)] = items else {
        return items.iter().map(parse_argument).collect();
    };
    entries
        .iter()
        .map(|(name, value)| Argument::Named(name.clone(), Some(value.clone().into_items())))
        .collect()
}

/// Reads `-Name` and `-Name:value` in a word of `$args` or of a command line.
pub(super) fn parse_argument(word: &Item) -> Argument {
    let name = word.as_str().strip_prefix('-');
    let Some(name) = name.filter(|name| name.starts_with(char::is_alphabetic)) else {
        return Argument::Positional(vec![word.clone()]);
    };
    match name.split_once(':') {
        Some((name, value)) => Argument::Named(name.into(), Some(vec![Item::text(value)])),
        None => Argument::Named(name.into(), None),
    }
}
