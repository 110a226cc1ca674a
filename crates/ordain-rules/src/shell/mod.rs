//! Works out what a shell command would do, without running it.
//!
//! The command is parsed, then interpreted over text that may have gaps (see [`crate::word`]). Every branch is
//! taken, variables and the working folder are followed, and a table says what each program does with its words.

mod braces;
mod builtins;
mod expand;
mod files;
mod flow;
pub(crate) mod options;
mod parse;
pub(crate) mod programs;
mod scope;
mod syntax;

use std::collections::BTreeMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::files::{Piece, Stream};
use self::scope::{Candidates, Scope};
use crate::EvalContext;
use crate::action::{Action, ActionKind, CommandLine, UnanalyzableReason};
use crate::word::ShellWord;

/// The longest command or script that is read.
pub(crate) const MAX_SOURCE_BYTES: usize = 512 << 10;
/// How deep compound commands, functions, wrappers and shells may nest, all counted together.
const MAX_DEPTH: usize = 120;
/// The work that one command may take, in bytes of text handled.
const FUEL: usize = 32 << 20;
/// What one command or one look at the disk costs, in the same unit.
const STEP: usize = 256;

/// The exit status of a command, where it is known.
type Status = Option<bool>;

pub(crate) fn actions(command: &str, cwd: &Path, world: EvalContext) -> Vec<Action> {
    let mut shell = Shell::new(cwd, world);
    shell.code(command);
    if shell.exhausted {
        shell.actions.push(Action::new(
            ActionKind::Unknown {
                doubt: UnanalyzableReason::TooLarge,
                source: None,
            },
            cwd,
        ));
    }
    shell.actions
}

/// The words of one simple command, with quotes removed and wildcards left as they are.
pub(crate) fn split(command: &str) -> Option<Vec<ShellWord>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<ShellWord>, None);
    for c in command.chars() {
        match (c, quote) {
            ('"' | '\'', None) => (quote, word) = (Some(c), word.or(Some(ShellWord::new()))),
            _ if quote == Some(c) => quote = None,
            (_, None) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

struct Shell<'a> {
    world: EvalContext<'a>,
    actions: Vec<Action>,
    scope: Scope,
    context: Context,
    /// What the running command can read.
    stdin: Stream,
    /// What has been printed since the innermost pipe or substitution began.
    stdout: Stream,
    /// What earlier parts of the command left at each path.
    written: BTreeMap<PathBuf, Stream>,
    /// The links that earlier parts made, and their targets.
    links: BTreeMap<PathBuf, PathBuf>,
    /// Whether a program has run that may have made any folder.
    disk_changed: bool,
    /// The branch that an earlier part switched to.
    branch: Option<ShellWord>,
    /// The git aliases that earlier parts defined.
    git_aliases: BTreeMap<String, ShellWord>,
    /// The variables that the running function has made local, and what they held.
    shadowed: Vec<(String, Option<Candidates>)>,
    /// What has been taken from files and the environment.
    private: Arc<[Arc<str>]>,
    /// The functions that are running.
    calling: Vec<String>,
    depth: usize,
    fuel: usize,
    exhausted: bool,
}

/// How the running code came to run.
#[derive(Clone, Default)]
struct Context {
    cause: Option<Arc<CommandLine>>,
    /// The text of the script file that it stands in.
    script: Option<Arc<str>>,
    /// It was only guessed from other code, or runs on another machine.
    inferred: bool,
    /// Its files are another machine's.
    remote: bool,
    /// It follows `&&` or `||`.
    conditional: bool,
}

impl<'a> Shell<'a> {
    fn new(cwd: &Path, world: EvalContext<'a>) -> Self {
        Self {
            world,
            actions: Vec::new(),
            scope: Scope::new(cwd.to_owned()),
            context: Context::default(),
            stdin: Stream::new(),
            stdout: Stream::new(),
            written: BTreeMap::new(),
            links: BTreeMap::new(),
            disk_changed: false,
            branch: None,
            git_aliases: BTreeMap::new(),
            shadowed: Vec::new(),
            private: Arc::default(),
            calling: Vec::new(),
            depth: 0,
            fuel: FUEL,
            exhausted: false,
        }
    }

    /// Runs source text in this shell.
    fn code(&mut self, source: &str) -> Status {
        const PARSING: usize = 8;
        self.spend(source.len().saturating_mul(PARSING))
            .then(|| self.run(&parse::parse(source)))?
    }

    /// Takes from the budget, and says whether work may go on.
    fn spend(&mut self, cost: usize) -> bool {
        self.exhausted |= cost > self.fuel;
        self.fuel = self.fuel.saturating_sub(cost);
        !self.exhausted
    }

    /// Does `work` one level further in, if the limits allow.
    fn deeper(&mut self, work: impl FnOnce(&mut Self) -> Status) -> Status {
        self.exhausted |= self.depth >= MAX_DEPTH;
        if !self.spend(STEP + self.scope.size()) {
            return None;
        }
        self.depth += 1;
        let status = work(self);
        self.depth -= 1;
        status
    }

    /// Does `work` in a process of its own, whose variables and folder end with it.
    fn subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (scope, context, shadowed) = (
            self.scope.clone(),
            self.context.clone(),
            mem::take(&mut self.shadowed),
        );
        let result = work(self);
        (self.scope, self.context, self.shadowed) = (scope, context, shadowed);
        result
    }

    /// What `work` prints.
    fn capture(&mut self, work: impl FnOnce(&mut Self)) -> Stream {
        let outer = mem::take(&mut self.stdout);
        work(self);
        mem::replace(&mut self.stdout, outer)
    }

    fn print(&mut self, text: impl Into<ShellWord>) {
        let text = text.into();
        if self.spend(text.len()) {
            self.stdout.push(Piece::Text(text.into()));
        }
    }

    /// Notes text that the agent has not seen, so that no refusal repeats it.
    fn keep_private(&mut self, text: &str) {
        if self.spend(self.private.len() * 16) && !self.private.iter().any(|known| **known == *text)
        {
            self.private = self.private.iter().cloned().chain([text.into()]).collect();
        }
    }

    fn emit(&mut self, deed: ActionKind) {
        self.emit_on(deed, self.branch.clone().map(|branch| vec![branch]));
    }

    fn emit_on(&mut self, deed: ActionKind, branches: Option<Vec<ShellWord>>) {
        let (cwd, cause, private) = (
            self.scope.cwd.clone(),
            self.context.cause.clone(),
            self.private.clone(),
        );
        let Context {
            inferred,
            conditional,
            ..
        } = self.context;
        let action = Action {
            deed,
            cwd,
            branches,
            cause,
            certain: !inferred,
            conditional,
            private,
        };
        // Judging a path takes a look at each folder on the way to it.
        let path = action
            .path()
            .unwrap_or(&action.cwd)
            .as_os_str()
            .as_encoded_bytes();
        let depth = memchr::memchr_iter(b'/', path).count() + 1;
        let is_local = !self.context.remote || matches!(action.deed, ActionKind::Run(_));
        if is_local && self.spend(STEP + depth.saturating_mul(depth) * 8) {
            self.actions.push(action);
        }
    }

    /// Notes code that cannot be read. Scripts compute commands all the time, as any other program does,
    /// so there only a failure to follow the text itself counts.
    fn doubt(&mut self, doubt: UnanalyzableReason) {
        let source = self.context.script.clone();
        if !self.context.inferred && (source.is_none() || doubt != UnanalyzableReason::Computed) {
            self.emit(ActionKind::Unknown { doubt, source });
        }
    }
}
