//! Variables, functions and aliases, and assignments to them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::PowerShell;
use super::syntax::{Accessor, Node};
use super::value::{Item, Value};
use crate::shell::ENTRY_COST;
use crate::shell::files::WriteMode;
use crate::shell_word;

const OUTER_SCOPES: &[&str] = &["global:", "script:"];
const OTHER_SCOPES: &[&str] = &["local:", "private:", "using:", "variable:"];
/// The drives whose items are kept in [`Variables`] or in the environment.
const VARIABLE_DRIVES: &[&str] = &["env", "alias", "function", "variable"];

/// The names that the code has defined, in lower case. As on PowerShell's own drives, a function
/// is `function:NAME` and an alias is `alias:NAME`. The environment is in the shell's scope.
#[derive(Clone, Default)]
pub(super) struct Variables {
    values: Rc<BTreeMap<Rc<str>, Rc<Value>>>,
    /// The names whose changes outlast the function that makes them.
    shared: Rc<BTreeSet<Rc<str>>>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(key(name).as_str()).map(Rc::as_ref)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        let lower = name.to_lowercase();
        if OUTER_SCOPES.iter().any(|scope| lower.contains(scope)) {
            self.share(name);
        }
        Rc::make_mut(&mut self.values).insert(key(name).into(), Rc::new(value));
    }

    /// Makes changes to the variable visible to the callers of the running function.
    pub fn share(&mut self, name: &str) {
        Rc::make_mut(&mut self.shared).insert(key(name).into());
    }

    /// Ends a function's scope. `outer` holds the variables from before the call.
    pub fn return_to(&mut self, outer: Self) {
        let mut values = outer.values;
        for name in self.shared.iter() {
            if let Some(value) = self.values.get(name) {
                Rc::make_mut(&mut values).insert(name.clone(), value.clone());
            }
        }
        self.values = values;
    }

    /// The names whose values differ from those in `other`.
    pub fn differences(&self, other: &Self) -> Vec<Rc<str>> {
        if Rc::ptr_eq(&self.values, &other.values) {
            return Vec::new();
        }
        let only_in_other = other
            .values
            .keys()
            .filter(|name| !self.values.contains_key(*name));
        let mut names: Vec<_> = only_in_other.cloned().collect();
        for (name, ours) in self.values.iter() {
            let theirs = other.values.get(name);
            if !theirs.is_some_and(|theirs| Rc::ptr_eq(ours, theirs) || ours == theirs) {
                names.push(name.clone());
            }
        }
        names
    }

    /// Widens the variables so that they also cover `other`, the result of another branch.
    /// Returns the cost of doing so.
    pub fn merge(&mut self, other: &Self) -> usize {
        let mut cost = self.copy_cost();
        for name in self.differences(other) {
            let both = [self.get(&name), other.get(&name)];
            let both = both.map(|value| value.cloned().unwrap_or_else(Value::nothing));
            cost += both.iter().map(Value::cost).sum::<usize>();
            self.set(&name, Value::any_of(both));
        }
        if !Rc::ptr_eq(&self.shared, &other.shared) {
            Rc::make_mut(&mut self.shared).extend(other.shared.iter().cloned());
        }
        cost
    }

    /// The cost of the first change after a clone.
    pub fn copy_cost(&self) -> usize {
        (self.values.len() + self.shared.len()) * ENTRY_COST
    }
}

fn key(name: &str) -> String {
    let mut key = name.to_lowercase();
    if key.contains(':') {
        for scope in OUTER_SCOPES.iter().chain(OTHER_SCOPES) {
            key = key.replace(scope, "");
        }
    }
    if key == "psitem" { "_".into() } else { key }
}

/// The name of the variable that a path such as `Env:\PATH` or `Alias:g` refers to.
pub(super) fn variable_at(path: &str) -> Option<String> {
    let (drive, name) = path.split_once(':')?;
    let drive = drive.to_ascii_lowercase();
    if !VARIABLE_DRIVES.contains(&drive.as_str()) {
        return None;
    }
    Some(format!("{drive}:{}", name.trim_start_matches(['/', '\\'])))
}

fn environment_name(name: &str) -> Option<&str> {
    let (drive, name) = name.split_once(':')?;
    drive.eq_ignore_ascii_case("env").then_some(name)
}

/// `${C:\a.txt}` stands for the content of that file.
fn is_file_variable(name: &str) -> bool {
    name.split_once(':')
        .is_some_and(|(drive, _)| drive.len() == 1)
}

impl PowerShell<'_, '_> {
    pub(super) fn variable(&mut self, name: &str) -> Value {
        if let Some(name) = environment_name(name) {
            return self.environment_variable(name);
        }
        if is_file_variable(name) {
            return self.read(name);
        }
        match key(name).as_str() {
            "null" => Value::nothing(),
            "true" => Item::Bool(true).into(),
            "false" => Item::Bool(false).into(),
            "pwd" => Value::text(self.shell.scope.cwd.to_string_lossy()),
            "home" => Value::text(self.shell.variable_or_gap("HOME")),
            _ => self
                .variables
                .get(name)
                .cloned()
                .unwrap_or_else(Value::unknown),
        }
    }

    /// Windows ignores the case of these names, and ordain knows them in upper case.
    fn environment_variable(&mut self, name: &str) -> Value {
        let name = name.to_ascii_uppercase();
        let text = self.shell.variable_or_gap(&name);
        if shell_word::is_wholly_unknown(&text) && name == "USERPROFILE" {
            return self.variable("home");
        }
        Value::text(text)
    }

    pub(super) fn set_variable(&mut self, name: &str, value: Value) {
        if let Some(name) = environment_name(name) {
            let mut possible = Vec::new();
            for items in value.variants() {
                possible.push(vec![self.join(items, " ")]);
            }
            for name in [name, &name.to_ascii_uppercase()] {
                let values = possible.as_slice().into();
                self.shell.scope.set_possible_values(name, values);
            }
        } else if is_file_variable(name) {
            self.write(name, &value.into_items(), WriteMode::Overwrite);
        } else {
            self.variables.set(name, value);
        }
    }

    pub(super) fn assign(&mut self, target: &Node, value: Value) {
        match target {
            Node::Variable(name) => self.set_variable(name, value),
            Node::Cast { operand, .. } => self.assign(operand, value),
            // `$a, $b = …`
            Node::Array(targets) => {
                let any_part = Value::from(value.widened());
                for target in targets {
                    if self.shell.spend(any_part.cost()) {
                        self.assign(target, any_part.clone());
                    }
                }
            }
            Node::Access { target, accessors } => self.assign_member(target, accessors, value),
            _ => {}
        }
    }

    fn assign_member(&mut self, target: &Node, accessors: &[Accessor], value: Value) {
        let object = self.evaluate(target);
        let changed = if let ([items], [Accessor::Member(key)]) = (object.variants(), accessors) {
            let key = self.evaluate_to_text(key);
            self.with_entry(items, key, &value)
        } else {
            self.access(object, accessors);
            Value::unknown()
        };
        self.run_blocks_in(&value.into_items());
        self.change_in_place(target, changed);
    }

    /// The object after one of its members or elements is set.
    fn with_entry(&mut self, object: &[Item], key: String, value: &Value) -> Value {
        match object {
            [Item::Table(entries)] if shell_word::is_known(&key) => {
                let mut entries = entries.to_vec();
                entries.retain(|(known, _)| !known.eq_ignore_ascii_case(&key));
                entries.push((key, without_tables(value)));
                Item::Table(entries.into()).into()
            }
            // A property of a file, such as its time.
            [Item::File(path)] => {
                self.touch(path);
                object.to_vec().into()
            }
            _ => Value::any_of([object.to_vec().into(), value.clone()])
                .widened()
                .into(),
        }
    }

    /// Records that the object in `target` was changed, which every scope sees.
    pub(super) fn change_in_place(&mut self, target: &Node, changed: Value) {
        if let Node::Variable(name) = target {
            self.variables.share(name);
            self.variables.set(name, changed);
        }
    }

    /// The entries of a table are evaluated, and any script blocks in them are run, because
    /// cmdlets such as `Select-Object` do that.
    pub(super) fn table(&mut self, entries: &[(Node, Node)]) -> Value {
        let mut table = Vec::new();
        for (key, value) in entries {
            let key = self.evaluate_to_text(key);
            let value = self.evaluate(value);
            table.push((key, without_tables(&value)));
            self.run_blocks_in(&value.into_items());
        }
        Item::Table(table.into()).into()
    }
}

fn without_tables(value: &Value) -> Value {
    let mut items = value.variants().iter().flatten();
    if items.any(|item| matches!(item, Item::Table(_))) {
        Value::unknown()
    } else {
        value.clone()
    }
}
