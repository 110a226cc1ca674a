//! The state of one shell process. A subshell works on a copy, and so does each branch.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::syntax::Node;
use crate::shell_word::{ANY_WORDS, GAP, ShellWord};

/// A variable with more possible values than this is treated as unknown.
pub(super) const MAX_POSSIBLE_VALUES: usize = 6;

/// The value of a variable: the elements of an array, one for a scalar, or none if it is unset.
pub(super) type Elements = Vec<ShellWord>;
/// Every value that a variable may have, depending on which branches were taken.
pub(super) type PossibleValues = Rc<[Elements]>;

/// Scopes are cloned often, so their maps are copied only when they are changed.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub cwd: PathBuf,
    /// The folders that `popd` returns to.
    pub folder_stack: Vec<PathBuf>,
    /// `$0`, `$1` and so on.
    pub arguments: Rc<[ShellWord]>,
    pub functions: Rc<BTreeMap<String, Rc<Node>>>,
    pub aliases: Rc<BTreeMap<String, ShellWord>>,
    /// Whether `env -i` has hidden the environment that the command started with.
    pub environment_cleared: bool,
    /// The variables that the command has set or unset. The inherited environment is not here.
    variables: Rc<BTreeMap<Rc<str>, PossibleValues>>,
}

impl Scope {
    pub fn new(cwd: PathBuf) -> Self {
        Self {
            cwd,
            arguments: Rc::new(["bash".into()]),
            ..Self::default()
        }
    }

    /// How many entries a full copy of the scope has to copy.
    pub fn entry_count(&self) -> usize {
        self.variables.len() + self.functions.len() + self.aliases.len() + self.folder_stack.len()
    }

    /// The values that the command itself may have given to the variable.
    pub fn possible_values(&self, name: &str) -> Option<&PossibleValues> {
        self.variables.get(name)
    }

    /// Whether the command has set or unset the variable.
    pub fn is_assigned(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// The variables whose possible values differ from those in `earlier`.
    pub fn variables_changed_since(&self, earlier: &Self) -> Vec<Rc<str>> {
        self.variables
            .iter()
            .filter(|(name, values)| earlier.possible_values(name) != Some(values))
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn set(&mut self, name: &str, value: impl Into<ShellWord>) {
        self.set_elements(name, vec![value.into()]);
    }

    pub fn unset(&mut self, name: &str) {
        self.set_elements(name, Elements::new());
    }

    pub fn set_elements(&mut self, name: &str, elements: Elements) {
        self.set_possible_values(name, Rc::new([elements]));
    }

    pub fn set_possible_values(&mut self, name: &str, values: PossibleValues) {
        Rc::make_mut(&mut self.variables).insert(name.into(), values);
    }

    /// Returns the variable to the state that it had before the command started.
    pub fn reset(&mut self, name: &str) {
        Rc::make_mut(&mut self.variables).remove(name);
    }

    /// Puts back what [`Self::possible_values`] returned earlier.
    pub fn restore(&mut self, name: &str, saved: Option<PossibleValues>) {
        match saved {
            Some(values) => self.set_possible_values(name, values),
            None => self.reset(name),
        }
    }

    /// Replaces `$1`, `$2` and so on, and keeps `$0`.
    pub fn set_arguments(&mut self, arguments: &[ShellWord]) {
        let program = self.arguments.first();
        self.arguments = program.into_iter().chain(arguments).cloned().collect();
    }

    /// Widens this scope so that it also covers `other`, the result of another branch.
    /// The working folder is kept.
    pub fn merge(&mut self, other: &Self) {
        if self.arguments != other.arguments {
            self.set_arguments(&[ANY_WORDS.into()]);
        }
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            self.merge_functions(other);
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            self.merge_variables(other);
        }
    }

    /// A function that has two possible bodies runs both.
    fn merge_functions(&mut self, other: &Self) {
        for (name, theirs) in other.functions.iter() {
            let functions = Rc::make_mut(&mut self.functions);
            let ours = functions
                .entry(name.clone())
                .or_insert_with(|| theirs.clone());
            if !Rc::ptr_eq(ours, theirs) {
                let both = vec![Node::Shared(ours.clone()), Node::Shared(theirs.clone())];
                *ours = Rc::new(Node::Sequence(both));
            }
        }
    }

    fn merge_variables(&mut self, other: &Self) {
        let unset: PossibleValues = Rc::new([Elements::new()]);
        let before = self.variables.clone();
        let new_names = other
            .variables
            .keys()
            .filter(|name| !before.contains_key(*name));
        for name in before.keys().chain(new_names) {
            let ours = before.get(name).unwrap_or(&unset);
            let theirs = other.variables.get(name).unwrap_or(&unset);
            if !Rc::ptr_eq(ours, theirs) {
                self.set_possible_values(name, union(ours, theirs));
            }
        }
    }
}

fn union(ours: &[Elements], theirs: &[Elements]) -> PossibleValues {
    let mut values = ours.to_vec();
    values.extend(theirs.iter().filter(|value| !ours.contains(value)).cloned());
    if values.len() > MAX_POSSIBLE_VALUES {
        return Rc::new([vec![GAP.into()]]);
    }
    values.into()
}
