//! The state of one shell, which a subshell copies and a branch forks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::syntax::Node;
use crate::word::{GAP, ShellWord};

/// A variable that could have more values than this is unknown.
const MAX_CANDIDATES: usize = 6;

/// The elements of an array; a plain variable has one.
pub(super) type Elements = Vec<ShellWord>;
/// Each value that a variable may have by now. An unset one has no elements.
pub(super) type Candidates = Rc<[Elements]>;

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub cwd: PathBuf,
    /// Where `popd` returns to.
    pub pushed: Vec<PathBuf>,
    /// `$0`, `$1` and so on.
    pub arguments: Rc<[ShellWord]>,
    pub functions: Rc<BTreeMap<String, Rc<Node>>>,
    pub aliases: Rc<BTreeMap<String, ShellWord>>,
    /// Whether `env -i` has hidden the environment that the call started with.
    pub cleared: bool,
    variables: Rc<BTreeMap<Rc<str>, Candidates>>,
}

impl Scope {
    pub fn new(cwd: PathBuf) -> Self {
        Self {
            cwd,
            arguments: Rc::new(["bash".into()]),
            ..Self::default()
        }
    }

    /// What copying the scope costs.
    pub fn size(&self) -> usize {
        self.variables.len() + self.functions.len() + self.aliases.len() + self.pushed.len()
    }

    /// What the command itself has put in the variable.
    pub fn candidates(&self, name: &str) -> Option<&Candidates> {
        self.variables.get(name)
    }

    /// The names of the variables that the command has set or unset.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(AsRef::as_ref)
    }

    pub fn set(&mut self, name: &str, value: impl Into<ShellWord>) {
        self.set_all(name, vec![value.into()]);
    }

    pub fn set_all(&mut self, name: &str, elements: Elements) {
        self.restore(name, Some(Rc::new([elements])));
    }

    pub fn restore(&mut self, name: &str, candidates: Option<Candidates>) {
        let variables = Rc::make_mut(&mut self.variables);
        match candidates {
            Some(candidates) => variables.insert(name.into(), candidates),
            None => variables.remove(name),
        };
    }

    /// Allows for `other` having happened instead. The working folder stays.
    pub fn merge(&mut self, other: &Self) {
        if self.arguments != other.arguments {
            self.arguments = self
                .arguments
                .iter()
                .take(1)
                .cloned()
                .chain([crate::word::WORDS.into()])
                .collect();
        }
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            for (name, body) in other.functions.iter() {
                let own = Rc::make_mut(&mut self.functions)
                    .entry(name.clone())
                    .or_insert_with(|| body.clone());
                if !Rc::ptr_eq(own, body) {
                    *own =
                        Node::Sequence(vec![Node::Shared(own.clone()), Node::Shared(body.clone())])
                            .into();
                }
            }
        }
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return;
        }
        let unset: Candidates = Rc::new([Elements::new()]);
        let own = self.variables.clone();
        for name in own.keys().chain(
            other
                .variables
                .keys()
                .filter(|name| !own.contains_key(*name)),
        ) {
            let (ours, theirs) = (
                own.get(name).unwrap_or(&unset),
                other.variables.get(name).unwrap_or(&unset),
            );
            if !Rc::ptr_eq(ours, theirs) {
                let mut all = ours.to_vec();
                all.extend(theirs.iter().filter(|value| !ours.contains(value)).cloned());
                if all.len() > MAX_CANDIDATES {
                    all = vec![vec![GAP.into()]];
                }
                self.restore(name, Some(all.into()));
            }
        }
    }
}
