//! Control flow. Every branch of a command as typed is taken. In a script file, one that its arguments rule out
//! is skipped, so that `./dev.sh test` is not judged by what `./dev.sh release` does.

use std::mem;

use super::files::Piece;
use super::scope::Scope;
use super::syntax::{Assignment, Kind, Node, Redirect, Text, Value};
use super::{Shell, Status};
use crate::word::{
    GAP, ShellWord, WORDS, {self},
};

impl Shell<'_> {
    pub(super) fn run(&mut self, node: &Node) -> Status {
        self.deeper(|shell| shell.step(node))
            .filter(|_| self.context.script.is_some())
    }

    fn step(&mut self, node: &Node) -> Status {
        match node {
            Node::Simple { assignments, words } => return self.simple(assignments, words),
            Node::Sequence(nodes) => return nodes.iter().fold(None, |_, node| self.run(node)),
            Node::Shared(node) => return self.run(node),
            Node::Chain(first, rest) => return self.chain(first, rest),
            Node::Not(node) => return self.run(node).map(|status| !status),
            Node::Declare { assignments, local } => self.declare(assignments, *local),
            Node::Pipeline(stages) => self.pipeline(stages),
            Node::Subshell(node) => _ = self.subshell(|shell| shell.run(node)),
            Node::If {
                branches,
                otherwise,
            } => self.branch(branches, otherwise),
            Node::Loop(body) => self.repeat(body),
            Node::For { name, items, body } => self.for_each(name, items, body),
            Node::Case {
                subject,
                arms,
                falls_through,
            } => self.case(subject, arms, *falls_through),
            Node::Function { name, body } => {
                std::rc::Rc::make_mut(&mut self.scope.functions).insert(name.clone(), body.clone());
            }
            Node::Redirected(node, redirects) => self.redirected(node, redirects),
            Node::Compute { names, text } => {
                self.expand_whole(text);
                for name in names {
                    self.scope.set(name, format!("0{GAP}"));
                }
            }
            Node::Unreadable(doubt) => self.doubt(*doubt),
        }
        None
    }

    /// A command is run once for each value that a variable in it may have.
    fn simple(&mut self, assignments: &[Assignment], words: &[Text]) -> Status {
        let undecided = words.iter().flatten().find_map(|part| match &part.kind {
            Kind::Parameter(parameter) => {
                let candidates = self.scope.candidates(&parameter.name)?;
                (candidates.len() > 1).then(|| (&parameter.name, candidates.clone()))
            }
            _ => None,
        });
        if let Some((name, candidates)) = undecided {
            self.either(candidates.iter(), |shell, value| {
                shell.scope.set_all(name, value.clone());
                shell.deeper(|shell| shell.simple(assignments, words));
            });
            return None;
        }
        let words = self.expand_words(words);
        if words.is_empty() {
            self.declare(assignments, false);
            return None;
        }
        self.with_locals(assignments, |shell| shell.command(&words))
    }

    /// Does `work` with the variables set, then puts back whatever was made local.
    pub(super) fn with_locals(
        &mut self,
        locals: &[Assignment],
        work: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        let outer = mem::take(&mut self.shadowed);
        self.declare(locals, true);
        let status = work(self);
        for (name, before) in mem::replace(&mut self.shadowed, outer).into_iter().rev() {
            self.scope.restore(&name, before);
        }
        status
    }

    fn declare(&mut self, assignments: &[Assignment], local: bool) {
        for Assignment {
            name,
            value,
            append,
        } in assignments
        {
            let mut elements = if *append {
                self.variable(name).unwrap_or_default()
            } else {
                Vec::new()
            };
            match value {
                Value::Array(words) => elements.extend(self.expand_words(words)),
                Value::Scalar(text) => {
                    elements.resize(elements.len().max(1), ShellWord::new());
                    elements[0] += &self.expand_whole(text);
                }
            }
            if local {
                self.shadowed
                    .push((name.clone(), self.scope.candidates(name).cloned()));
            }
            self.scope.set_all(name, elements);
        }
    }

    /// Tries each choice from the same state, and goes on with whatever any of them may have left.
    /// The first to change the folder decides it.
    fn either<T>(
        &mut self,
        choices: impl IntoIterator<Item = T>,
        mut take: impl FnMut(&mut Self, T),
    ) {
        let (start, mut merged) = (self.scope.clone(), None::<Scope>);
        for choice in choices {
            take(self, choice);
            let end = mem::replace(&mut self.scope, start.clone());
            self.spend(end.size() * 16);
            let merged = merged.get_or_insert_with(|| end.clone());
            merged.merge(&end);
            if merged.cwd == start.cwd {
                merged.cwd = end.cwd;
            }
        }
        self.scope = merged.unwrap_or(start);
    }

    fn chain(&mut self, first: &Node, rest: &[(bool, Node)]) -> Status {
        let start = self.scope.cwd.clone();
        let mut status = self.run(first);
        // The states in which the list may have stopped short.
        let mut stopped: Vec<Scope> = Vec::new();
        for (on_success, node) in rest {
            if status == Some(!on_success) {
                continue;
            }
            if !on_success {
                for earlier in stopped.drain(..) {
                    self.scope.merge(&earlier);
                }
            }
            let before = self.scope.clone();
            let outer = mem::replace(&mut self.context.conditional, true);
            let next = self.run(node);
            self.context.conditional = outer;
            if status.is_none() {
                if !on_success {
                    self.scope.merge(&before);
                    // In `cd a || cd b`, the first has worked.
                    if before.cwd != start {
                        self.scope.cwd.clone_from(&before.cwd);
                    }
                }
                stopped.push(before);
            }
            status = next.filter(|next| status.is_some() || next != on_success);
        }
        for earlier in stopped {
            self.scope.merge(&earlier);
        }
        status
    }

    fn pipeline(&mut self, stages: &[Node]) {
        let outer = self.stdin.clone();
        for stage in stages {
            self.stdin = self.capture(|shell| _ = shell.subshell(|shell| shell.run(stage)));
        }
        let output = mem::replace(&mut self.stdin, outer);
        self.stdout.extend(output);
    }

    fn branch(&mut self, branches: &[(Node, Node)], otherwise: &Node) {
        let mut open = Vec::new();
        let settled = branches.iter().any(|(condition, body)| {
            let status = self.run(condition);
            open.extend((status != Some(false)).then(|| (self.scope.clone(), body)));
            status == Some(true)
        });
        open.extend((!settled).then(|| (self.scope.clone(), otherwise)));
        self.either(open, |shell, (scope, body)| {
            shell.scope = scope;
            shell.run(body);
        });
    }

    /// One round shows which variables a loop changes. If there are any, a second runs with their new values,
    /// and whatever changes even then is unknown in a third.
    fn repeat(&mut self, body: &Node) {
        for round in 0..3 {
            let before = self.scope.clone();
            self.run(body);
            self.scope.merge(&before);
            let changed = |name: &&str| self.scope.candidates(name) != before.candidates(name);
            let changed: Vec<String> = self
                .scope
                .names()
                .filter(changed)
                .map(String::from)
                .collect();
            if changed.is_empty() && self.scope.arguments == before.arguments {
                break;
            }
            self.scope.cwd = before.cwd;
            for name in changed.iter().filter(|_| round == 1) {
                self.scope.set(name, GAP);
            }
        }
    }

    fn for_each(&mut self, name: &str, items: &[Text], body: &Node) {
        // The loop may be left after any round.
        let mut left: Option<Scope> = None;
        for item in self.expand_words(items) {
            self.scope.set(name, item.replace(WORDS, GAP));
            self.run(body);
            left.get_or_insert_with(|| self.scope.clone())
                .merge(&self.scope);
        }
        if let Some(left) = left {
            self.scope.merge(&left);
        }
    }

    fn case(&mut self, subject: &Text, arms: &[(Vec<Text>, Node)], falls_through: bool) {
        let subject = self.expand_whole(subject);
        let decidable = self.context.script.is_some() && word::is_known(&subject) && !falls_through;
        let mut open = Vec::new();
        let settled = arms.iter().any(|(patterns, body)| {
            let patterns: Vec<_> = patterns
                .iter()
                .map(|pattern| self.expand_pattern(pattern))
                .collect();
            let matches = patterns
                .iter()
                .any(|pattern| pattern == "*" || word::wildcard_match(pattern, &subject));
            if matches || !decidable || !patterns.iter().all(|pattern| word::is_known(pattern)) {
                open.push(Some(body));
            }
            matches && decidable
        });
        open.extend((!settled).then_some(None));
        self.either(open, |shell, body| _ = body.map(|body| shell.run(body)));
    }

    fn redirected(&mut self, node: &Node, redirects: &[Redirect]) {
        let (outer, mut outputs) = (self.stdin.clone(), Vec::new());
        let mut input = None;
        for redirect in redirects {
            match redirect {
                Redirect::Data(text) => {
                    input = Some(vec![Piece::Text(self.expand_whole(text).into())])
                }
                Redirect::From(file) => {
                    for name in self.expand_words(std::slice::from_ref(file)) {
                        input = Some(self.read(&name));
                    }
                }
                Redirect::To {
                    file,
                    append,
                    stdout,
                } => {
                    let names = self.expand_words(std::slice::from_ref(file));
                    outputs.extend(
                        names
                            .iter()
                            .map(|name| (self.locate(name), *append, *stdout)),
                    );
                }
            }
        }
        let given = input.is_some();
        self.stdin = input.unwrap_or_else(|| outer.clone());
        let mut printed = self.capture(|shell| _ = shell.run(node));
        // `$(< file)` prints the file.
        if given && matches!(node, Node::Simple { words, .. } if words.is_empty()) {
            printed.append(&mut self.stdin);
        }
        self.stdin = outer;
        for (path, append, stdout) in outputs.into_iter().rev() {
            let content = if stdout {
                mem::take(&mut printed)
            } else {
                vec![Piece::unknown()]
            };
            self.fill(path, content, append);
        }
        self.stdout.extend(printed);
    }
}
