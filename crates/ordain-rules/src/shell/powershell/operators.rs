//! Operators, casts and string interpolation.

use super::PowerShell;
use super::syntax::Node;
use super::value::{Item, Value, is_plain_text, may_be_number};
use crate::shell::expand::unknown_number;
use crate::shell::stream::Chunk;
use crate::shell_word::{self, GAP, ShellWord};

/// Casts that keep all that is known of a value.
const TRANSPARENT_CASTS: &[&str] = &[
    "array",
    "arraylist",
    "hashtable",
    "object",
    "ordered",
    "pscustomobject",
    "psobject",
    "scriptblock",
];
const NUMBER_TYPES: &[&str] = &["int", "int32", "int64", "long", "double", "decimal"];

impl PowerShell<'_, '_> {
    /// The objects as one string, with the text of any file among them.
    pub(super) fn join(&mut self, items: &[Item], separator: &str) -> ShellWord {
        let mut text = ShellWord::new();
        for (index, item) in items.iter().enumerate() {
            if !self.shell.spend(item.cost() + separator.len()) {
                break;
            }
            if index > 0 {
                text += separator;
            }
            match item {
                Item::Content(path) => {
                    let content = self.shell.stream_text(&[Chunk::File(path.clone())]);
                    text += content.trim_end_matches(['\r', '\n']);
                }
                _ => text += item.as_str(),
            }
        }
        text
    }

    /// The value as a string. One with several variants gives a gap.
    pub(super) fn evaluate_to_text(&mut self, node: &Node) -> ShellWord {
        match self.evaluate(node).variants() {
            [items] => self.join(items, " "),
            _ => GAP.into(),
        }
    }

    /// Each variant of the value as one string.
    fn join_variants(&mut self, value: &Value, separator: &str) -> Value {
        let mut texts = Vec::new();
        for items in value.variants() {
            texts.push(Value::text(self.join(items, separator)));
        }
        Value::any_of(texts)
    }

    pub(super) fn interpolate(&mut self, parts: &[Node]) -> Value {
        let mut texts = Value::nothing();
        for part in parts {
            let value = self.evaluate(part);
            let text = self.join_variants(&value, " ");
            // A widened list would be joined into text that hides what it may be.
            if texts.can_append_exactly(&text) {
                texts.append(&text);
            } else {
                texts.append(&Value::text(GAP));
            }
        }
        self.join_variants(&texts, "")
    }

    pub(super) fn array(&mut self, elements: &[Node]) -> Value {
        let mut array = self.run_sequence(elements);
        array.is_array = true;
        array
    }

    pub(super) fn cast(&mut self, type_name: &str, operand: &Node) -> Value {
        let value = self.evaluate(operand);
        match type_name {
            "void" => Value::nothing(),
            "string" => self.join_variants(&value, " "),
            "fileinfo" | "directoryinfo" | "streamreader" | "streamwriter" => {
                self.call_static(type_name, "new", &[value.into_items()])
            }
            "ref" => {
                self.change_in_place(operand, Value::unknown());
                Value::unknown()
            }
            _ if TRANSPARENT_CASTS.contains(&type_name) => value,
            _ if NUMBER_TYPES.contains(&type_name) => Value::text(unknown_number()),
            _ => {
                self.run_blocks_in(&value.into_items());
                Value::unknown()
            }
        }
    }

    pub(super) fn unary(&mut self, operator: &str, operand: &Node) -> Value {
        let value = self.evaluate(operand);
        match operator {
            "," | "+" => value,
            "!" | "not" => Value::from_truth(value.truth().map(|truth| !truth)),
            "join" => self.join_variants(&value, ""),
            "++" | "--" => {
                self.assign(operand, Value::text(unknown_number()));
                Value::nothing()
            }
            "-" => Value::text(format!("-{}", unknown_number())),
            _ => Value::unknown(),
        }
    }

    pub(super) fn binary(&mut self, first: &Node, rest: &[(String, Node)]) -> Value {
        let mut value = self.evaluate(first);
        for (operator, operand) in rest {
            let right = self.evaluate(operand);
            value = self.apply(&value, operator, &right);
        }
        value
    }

    pub(super) fn apply(&mut self, left: &Value, operator: &str, right: &Value) -> Value {
        let truths = (left.truth(), right.truth());
        match (operator, truths) {
            ("eq" | "ieq", _) => return Value::from_truth(are_equal(left, right)),
            ("ne" | "ine", _) => {
                return Value::from_truth(are_equal(left, right).map(|equal| !equal));
            }
            ("and", (Some(false), _) | (_, Some(false))) | ("or", (Some(false), Some(false))) => {
                return Item::Bool(false).into();
            }
            ("or", (Some(true), _) | (_, Some(true))) | ("and", (Some(true), Some(true))) => {
                return Item::Bool(true).into();
            }
            ("+", _) if left.is_array => {
                let mut longer = left.clone();
                longer.append(right);
                self.shell.spend(longer.cost());
                return longer;
            }
            ("??", _) => return Value::any_of([left.clone(), right.clone()]),
            _ => {}
        }
        let mut results = Vec::new();
        for right in right.variants() {
            // `-replace` and `-split` can be given code.
            self.run_blocks_in(right);
            for left in left.variants() {
                let cost = left.iter().chain(right).map(Item::cost).sum();
                if self.shell.spend(cost) {
                    results.push(self.apply_to_items(left, operator, right));
                }
            }
        }
        Value::any_of(results)
    }

    fn apply_to_items(&mut self, left: &[Item], operator: &str, right: &[Item]) -> Value {
        match operator {
            "+" => self.add(left, right),
            "-" | "/" | "%" | ".." => Value::text(unknown_number()),
            "join" => {
                let separator = self.join(right, " ");
                Value::text(self.join(left, &separator))
            }
            "replace" | "ireplace" | "creplace" => match (left, right) {
                ([Item::Text(text) | Item::File(text)], [Item::Text(pattern), Item::Text(new)]) => {
                    self.replace_pattern(text, pattern, new)
                }
                _ => Value::unknown(),
            },
            "f" => {
                let format = self.join(left, " ");
                Value::text(self.format(&format, right))
            }
            _ => Value::unknown(),
        }
    }

    fn add(&mut self, left: &[Item], right: &[Item]) -> Value {
        match left {
            [Item::Text(text)] if may_be_number(text) => Value::text(unknown_number()),
            [Item::Text(text)] => Value::text(format!("{text}{}", self.join(right, " "))),
            // It may be a string or a list.
            [Item::Unknown | Item::Content(_)] => {
                let text = Value::text(format!("{GAP}{}", self.join(right, " ")));
                Value::any_of([text, [left, right].concat().into()])
            }
            _ => [left, right].concat().into(),
        }
    }

    /// `-replace`, if the pattern is plain text and its case makes no difference.
    fn replace_pattern(&mut self, text: &str, pattern: &str, new: &str) -> Value {
        let old = pattern.replace(r"\.", ".").replace(r"\\", r"\");
        let is_plain = regex::escape(&old) == pattern && !new.contains('$');
        let count_in_any_case = text.to_lowercase().matches(&old.to_lowercase()).count();
        if is_plain && count_in_any_case == text.matches(&old).count() {
            self.replace(text, &old, new)
        } else {
            Value::unknown()
        }
    }

    /// Text that may be secret is not edited, because a refusal would no longer know to hide it.
    pub(super) fn replace(&mut self, text: &str, old: &str, new: &str) -> Value {
        let is_known = shell_word::is_known(text) && shell_word::is_known(old);
        let cost = text.matches(old).count().saturating_mul(new.len());
        if is_known && self.shell.private_texts.is_empty() && self.shell.spend(cost) {
            Value::text(text.replace(old, new))
        } else {
            Value::unknown()
        }
    }

    /// Fills in `{0}`, `{1}` and so on. A placeholder with a format of its own gives a gap.
    fn format(&mut self, mut format: &str, values: &[Item]) -> ShellWord {
        let mut text = ShellWord::new();
        while let Some((before, rest)) = format.split_once('{')
            && let Some((index, after)) = rest.split_once('}')
        {
            let value = element(values, index);
            text += before;
            text += &self.join(&[value], "");
            format = after;
        }
        text + format
    }
}

/// The element at a position that is given as text.
pub(super) fn element(items: &[Item], index: &str) -> Item {
    let Some(upto) = index.parse().ok().and_then(|at: usize| items.get(..=at)) else {
        return Item::Unknown;
    };
    let has_known_length = upto
        .iter()
        .all(|item| !matches!(item, Item::Unknown | Item::Content(_)));
    match upto.last() {
        Some(item) if has_known_length => item.clone(),
        _ => Item::Unknown,
    }
}

/// Compares the strings by which scripts pick a task. Other comparisons are unknown.
pub(super) fn are_equal(left: &Value, right: &Value) -> Option<bool> {
    let ([left], [right]) = (left.variants(), right.variants()) else {
        return None;
    };
    match (left.as_slice(), right.as_slice()) {
        ([Item::Text(left)], [Item::Text(right)]) => {
            if !is_plain_text(left) || !shell_word::is_known(right) {
                return None;
            }
            Some(left.to_lowercase() == right.to_lowercase())
        }
        ([], [Item::Text(text)]) if is_plain_text(text) && !text.is_empty() => Some(false),
        _ => None,
    }
}
