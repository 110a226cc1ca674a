//! Functions, aliases, and the commands that change the shell itself.

use std::mem;
use std::rc::Rc;

use ordain_system::paths;

use super::files::{Piece, Start};
use super::options::{
    Arguments, {self},
};
use super::syntax::Node;
use super::{Shell, Status};
use crate::action::ActionKind;
use crate::word::{
    GAP, ShellWord, WORDS, {self},
};

impl Shell<'_> {
    /// Runs expanded words as the shell would: an alias, a function, a builtin or a program.
    pub(super) fn command(&mut self, words: &[ShellWord]) -> Status {
        let (name, arguments) = words.split_first()?;
        if let Some(meaning) = self.scope.aliases.get(name).cloned() {
            let aliases = self.scope.aliases.clone();
            Rc::make_mut(&mut self.scope.aliases).remove(name);
            self.code(&format!("{meaning} {}", quoted(arguments)));
            self.scope.aliases = aliases;
        } else if let Some(body) = self.scope.functions.get(name).cloned() {
            self.call_function(name, &body, arguments);
        } else {
            return self.builtin(words);
        }
        None
    }

    /// A function that calls itself is followed once more, and then with unknown arguments, which cover the rest.
    fn call_function(&mut self, name: &str, body: &Node, arguments: &[ShellWord]) {
        let unknown = [WORDS.to_owned()];
        let arguments = match self
            .calling
            .iter()
            .filter(|running| *running == name)
            .count()
        {
            0 | 1 => arguments,
            2 => &unknown,
            _ => return,
        };
        self.calling.push(name.into());
        self.with_arguments(arguments, |shell| _ = shell.run(body));
        self.calling.pop();
    }

    fn with_arguments(&mut self, arguments: &[ShellWord], work: impl FnOnce(&mut Self)) {
        let inner = self
            .scope
            .arguments
            .iter()
            .take(1)
            .chain(arguments)
            .cloned()
            .collect();
        let outer = mem::replace(&mut self.scope.arguments, inner);
        work(self);
        self.scope.arguments = outer;
    }

    fn builtin(&mut self, words: &[ShellWord]) -> Status {
        let (name, arguments) = words.split_first()?;
        let mut options = Arguments::default();
        match name.as_str() {
            "true" | ":" => return Some(true),
            "false" => return Some(false),
            "test" | "[[" => return test(arguments),
            "[" => return test(arguments.split_last()?.1),
            "command" | "builtin" => {
                let rest = options.leading(arguments, "");
                if !options.has("-v -V") {
                    return self.deeper(|shell| shell.builtin(rest));
                }
                self.print(rest.join("\n"));
            }
            "cd" | "pushd" | "popd" => {
                self.emit(ActionKind::Run(words.to_vec()));
                self.change_folder(name, options.leading(arguments, "").first());
            }
            "eval" => {
                self.emit(ActionKind::Run(words.to_vec()));
                self.code(&options.leading(arguments, "").join(" "));
            }
            "trap" => {
                if let [code, _, ..] = options.leading(arguments, "") {
                    self.subshell(|shell| shell.code(code));
                }
            }
            "source" | "." => {
                self.emit(ActionKind::Run(words.to_vec()));
                self.source(options.leading(arguments, ""));
            }
            "alias" => {
                let definitions = arguments.iter().filter_map(|word| word.split_once('='));
                Rc::make_mut(&mut self.scope.aliases)
                    .extend(definitions.map(|(k, v)| (k.into(), v.into())));
            }
            "unset" => {
                for name in options.leading(arguments, "") {
                    Rc::make_mut(&mut self.scope.functions).remove(name);
                    self.scope.set_all(name, Vec::new());
                }
            }
            "set" => {
                let rest = options::past_dash(options.leading(arguments, "-o"));
                if rest.first().is_some_and(|first| !first.starts_with('+')) {
                    self.scope.arguments = self
                        .scope
                        .arguments
                        .iter()
                        .take(1)
                        .chain(rest)
                        .cloned()
                        .collect();
                }
            }
            "shift" => self.shift(
                arguments
                    .first()
                    .map_or(Some(1), |count| count.parse().ok()),
            ),
            "read" | "mapfile" | "readarray" => self.read_into(arguments),
            "getopts" | "let" => {
                let names = arguments
                    .iter()
                    .flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && c != '_'));
                names
                    .chain(["OPTARG"])
                    .for_each(|name| self.scope.set(name, GAP));
            }
            "printf"
                if let [flag, variable, rest @ ..] = arguments
                    && flag == "-v" =>
            {
                self.scope.set(variable, super::programs::printf(rest));
            }
            _ => self.program(words),
        }
        None
    }

    /// A `cd` is taken to succeed, unless the folder is missing and nothing can have made it.
    fn change_folder(&mut self, verb: &str, folder: Option<&ShellWord>) {
        let target = match (verb, folder.map(ShellWord::as_str)) {
            ("popd", _) => self
                .scope
                .pushed
                .pop()
                .unwrap_or_else(|| self.scope.cwd.clone()),
            (_, Some("-")) => {
                let previous = self
                    .variable("OLDPWD")
                    .map_or_else(|| GAP.into(), |value| value.concat());
                self.locate(&previous)
            }
            (_, Some(folder)) => self.locate(folder),
            (_, None) => {
                let home = self.home();
                self.locate(&home)
            }
        };
        let target = paths::absolute(&target, "");
        if self.disk_changed || self.world.exists(&target) != Some(false) {
            let left = mem::replace(&mut self.scope.cwd, target);
            self.scope.set("OLDPWD", left.to_string_lossy());
            self.scope.pushed.extend((verb == "pushd").then_some(left));
        }
    }

    fn source(&mut self, words: &[ShellWord]) {
        let Some((file, arguments)) = words.split_first() else {
            return;
        };
        self.read(file);
        let outer = self.scope.candidates("BASH_SOURCE").cloned();
        self.scope.set("BASH_SOURCE", file.as_str());
        if arguments.is_empty() {
            self.script(file, Start::ByShell);
        } else {
            self.with_arguments(arguments, |shell| shell.script(file, Start::ByShell));
        }
        self.scope.restore("BASH_SOURCE", outer);
    }

    fn shift(&mut self, count: Option<usize>) {
        let mut arguments = self.scope.arguments.to_vec();
        let known = arguments
            .iter()
            .skip(1)
            .take_while(|word| *word != WORDS)
            .count();
        match count {
            Some(count) => drop(arguments.drain(1..=count.min(known))),
            None => drop(arguments.splice(1.., [WORDS.into()])),
        }
        self.scope.arguments = arguments.into();
    }

    /// A single variable may get any line of the input; several get unknown parts.
    fn read_into(&mut self, arguments: &[ShellWord]) {
        const MAX_LINES: usize = 6;
        let arguments = Arguments::parse(arguments, "-d -i -n -N -p -t -u");
        let input = self.input();
        let text = if input.iter().all(|piece| matches!(piece, Piece::Text(_))) {
            self.text_of(&input)
        } else {
            GAP.into()
        };
        let lines: Vec<_> = text
            .lines()
            .take(MAX_LINES + 1)
            .map(|line| vec![line.trim().to_owned()])
            .collect();
        match arguments.operands.as_slice() {
            [name]
                if (1..=MAX_LINES).contains(&lines.len()) && !arguments.has("-a -t -n -N -u") =>
            {
                self.scope.restore(name, Some(lines.into()));
            }
            names => names.iter().for_each(|name| self.scope.set(name, GAP)),
        }
    }
}

/// The string comparisons by which scripts pick a task.
fn test(words: &[ShellWord]) -> Status {
    let plain = |word: &ShellWord| word::is_known(word) && !word.contains(['*', '?', '[', '\\']);
    match words
        .iter()
        .map(|word| plain(word).then_some(word.as_str()))
        .collect::<Option<Vec<_>>>()?[..]
    {
        ["-z", text] => Some(text.is_empty()),
        ["-n", text] | [text] => Some(!text.is_empty()),
        [left, "=" | "==", right] => Some(left == right),
        [left, "!=", right] => Some(left != right),
        _ => None,
    }
}

/// Words as source text that gives them back.
pub(super) fn quoted(words: &[impl AsRef<str>]) -> String {
    let quote = |word: &str| {
        if word == WORDS {
            word.into()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words
        .iter()
        .map(|word| quote(word.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}
