//! What is known of the objects that PowerShell code passes around.

use std::collections::BTreeSet;
use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ordain_system::paths;

use super::syntax::ScriptBlock;
use crate::shell::ENTRY_COST;
use crate::shell::scope::MAX_POSSIBLE_VALUES;
use crate::shell::stream::{Chunk, Stream};
use crate::shell_word::{self, GAP, ShellWord};

/// One object.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Item {
    /// A string or a number.
    Text(ShellWord),
    Bool(bool),
    /// A file or folder by its absolute path, as `Get-ChildItem` outputs it.
    File(ShellWord),
    /// The lines of a file on disk. It is read only if its text turns out to matter.
    Content(PathBuf),
    /// A hash table. A table inside it is unknown, which keeps values shallow.
    Table(Rc<[(String, Value)]>),
    Block(Rc<ScriptBlock>),
    /// A .NET type, in lower case and without its namespace.
    Type(String),
    /// Any number of any objects.
    Unknown,
}

impl Item {
    pub fn text(text: impl Into<ShellWord>) -> Self {
        Self::Text(text.into())
    }

    /// Paths are taken apart at `/`, so a file's has that separator on Windows too.
    pub fn file(path: &Path) -> Self {
        Self::File(paths::with_slashes(path).into())
    }

    /// The object as a string, without reading any file.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Text(text) | Self::File(text) => text,
            Self::Bool(true) => "True",
            Self::Bool(false) => "False",
            _ => GAP,
        }
    }

    pub fn cost(&self) -> usize {
        let content = match self {
            Self::Table(entries) => entries
                .iter()
                .map(|(key, value)| key.len() + value.cost())
                .sum(),
            Self::Content(path) => path.as_os_str().len(),
            Self::Type(name) => name.len(),
            _ => self.as_str().len(),
        };
        ENTRY_COST + content
    }
}

/// Every list of objects that an expression may give, depending on which branches were taken.
/// There is at least one. `$null` is an empty list.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Value {
    variants: Vec<Vec<Item>>,
    /// Whether it is an array even if it has one element, so that `+` adds to it.
    pub is_array: bool,
}

impl From<Vec<Item>> for Value {
    fn from(items: Vec<Item>) -> Self {
        Self {
            variants: vec![items],
            is_array: false,
        }
    }
}

impl From<Item> for Value {
    fn from(item: Item) -> Self {
        vec![item].into()
    }
}

impl Value {
    pub fn nothing() -> Self {
        Vec::new().into()
    }

    pub fn unknown() -> Self {
        Item::Unknown.into()
    }

    pub fn text(text: impl Into<ShellWord>) -> Self {
        Item::text(text).into()
    }

    pub fn from_truth(truth: Option<bool>) -> Self {
        truth.map_or(Item::Unknown, Item::Bool).into()
    }

    /// A value that may be any of these.
    pub fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        let mut variants = Vec::new();
        let mut is_array = false;
        for value in values {
            is_array |= value.is_array;
            for variant in value.variants {
                if variants.len() > MAX_POSSIBLE_VALUES || !variants.contains(&variant) {
                    variants.push(variant);
                }
            }
        }
        let any = Self { variants, is_array };
        match any.variants.len() {
            0 => Self::nothing(),
            1..=MAX_POSSIBLE_VALUES => any,
            _ => any.widened().into(),
        }
    }

    pub fn variants(&self) -> &[Vec<Item>] {
        &self.variants
    }

    /// The objects of all variants together.
    pub fn into_items(self) -> Vec<Item> {
        self.variants.into_iter().flatten().collect()
    }

    /// One list that covers all variants: unknown objects, and then each text and path once.
    pub fn widened(&self) -> Vec<Item> {
        let mut seen = BTreeSet::new();
        let mut items = vec![Item::Unknown];
        for item in self.variants.iter().flatten() {
            if matches!(item, Item::Text(_) | Item::File(_)) && seen.insert(item.as_str()) {
                items.push(item.clone());
            }
        }
        items
    }

    /// Whether [`Self::append`] keeps every combination of the variants.
    pub fn can_append_exactly(&self, other: &Self) -> bool {
        self.variants.len() * other.variants.len() <= MAX_POSSIBLE_VALUES
    }

    /// Adds the objects of `other` to the end.
    pub fn append(&mut self, other: &Self) {
        if let [items] = other.variants() {
            for variant in &mut self.variants {
                variant.extend_from_slice(items);
            }
        } else if !self.can_append_exactly(other) {
            self.append(&other.widened().into());
        } else {
            for start in mem::take(&mut self.variants) {
                for end in &other.variants {
                    self.variants.push([start.as_slice(), end].concat());
                }
            }
        }
    }

    /// How the value counts in a condition, if that is known.
    pub fn truth(&self) -> Option<bool> {
        let [items] = self.variants() else {
            return None;
        };
        match items.as_slice() {
            [] => Some(false),
            [Item::Bool(truth)] => Some(*truth),
            [Item::Text(text)] if is_plain_text(text) => Some(!text.is_empty()),
            _ => None,
        }
    }

    pub fn cost(&self) -> usize {
        self.variants.iter().flatten().map(Item::cost).sum()
    }
}

/// Whether the text is known, and cannot be a number.
pub(super) fn is_plain_text(text: &str) -> bool {
    shell_word::is_known(text) && !may_be_number(text)
}

pub(super) fn may_be_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The objects as a program or a file receives them: a line for each.
pub(super) fn to_stream(items: &[Item]) -> Stream {
    items
        .iter()
        .map(|item| match item {
            Item::Content(path) => Chunk::File(path.clone()),
            _ => Chunk::Text(format!("{}\n", item.as_str()).into()),
        })
        .collect()
}

/// What a program prints or a file holds, as objects: one for each line.
pub(super) fn from_stream(stream: Stream) -> Value {
    let mut items = Vec::new();
    let mut text = ShellWord::new();
    for chunk in stream {
        match chunk {
            Chunk::Text(chunk) => text.push_str(&chunk),
            Chunk::File(path) => {
                items.extend(mem::take(&mut text).lines().map(from_word));
                items.push(Item::Content(path));
            }
        }
    }
    items.extend(text.lines().map(from_word));
    items.into()
}

/// A word or a line as an object.
pub(super) fn from_word(word: &str) -> Item {
    if shell_word::is_wholly_unknown(word) {
        Item::Unknown
    } else {
        Item::text(word)
    }
}
