//! Binds arguments to the parameters of a cmdlet or a function.

use std::collections::BTreeMap;
use std::iter::Peekable;

use crate::shell::powershell::commands::Argument;
use crate::shell::powershell::value::Item;

/// The parameters that every cmdlet has, and that take a value.
const COMMON_VALUES: &[&str] = &[
    "ErrorAction",
    "ErrorVariable",
    "InformationAction",
    "InformationVariable",
    "OutBuffer",
    "OutVariable",
    "PipelineVariable",
    "ProgressAction",
    "WarningAction",
    "WarningVariable",
];
const COMMON_SWITCHES: &[&str] = &["Confirm", "Debug", "Verbose", "WhatIf"];
/// Other names of parameters. They count where the command has the parameter.
const ALIASES: &[(&str, &str)] = &[
    ("Args", "ArgumentList"),
    ("Command", "ScriptBlock"),
    ("ea", "ErrorAction"),
    ("ev", "ErrorVariable"),
    ("First", "TotalCount"),
    ("Head", "TotalCount"),
    ("Last", "Tail"),
    ("LP", "LiteralPath"),
    ("ov", "OutVariable"),
    ("Path", "FilePath"),
    ("PSPath", "LiteralPath"),
    ("pv", "PipelineVariable"),
    ("RSE", "RedirectStandardError"),
    ("RSI", "RedirectStandardInput"),
    ("RSO", "RedirectStandardOutput"),
    ("s", "Recurse"),
    ("Target", "Value"),
    ("Type", "ItemType"),
    ("wa", "WarningAction"),
    ("wi", "WhatIf"),
];

/// The parameters of a command.
#[derive(Default)]
pub(in crate::shell::powershell) struct Signature<'s> {
    /// Those that need no name, in order.
    pub positional: Vec<&'s str>,
    /// The others that take a value.
    pub named: Vec<&'s str>,
    pub switches: Vec<&'s str>,
}

impl<'s> Signature<'s> {
    /// The parameters that `written` may mean. An exact name is preferred to an abbreviation, and
    /// the command's own parameter to a common one.
    fn candidates(&self, written: &str) -> Vec<&'s str> {
        let own = [&self.positional[..], &self.named, &self.switches].concat();
        let common = [COMMON_VALUES, COMMON_SWITCHES].concat();
        let all = [&own[..], &common].concat();
        if let Some(exact) = all.iter().find(|name| name.eq_ignore_ascii_case(written)) {
            return vec![exact];
        }
        for (alias, name) in ALIASES {
            if alias.eq_ignore_ascii_case(written) && all.contains(name) {
                return vec![name];
            }
        }
        for mut names in [own, common] {
            names.retain(|name| abbreviates(written, name));
            if !names.is_empty() {
                return names;
            }
        }
        ALIASES
            .iter()
            .filter(|(alias, name)| abbreviates(written, alias) && all.contains(name))
            .map(|&(_, name)| name)
            .collect()
    }

    fn is_switch(&self, name: &str) -> bool {
        self.switches.contains(&name) || COMMON_SWITCHES.contains(&name)
    }
}

fn abbreviates(written: &str, name: &str) -> bool {
    name.get(..written.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(written))
}

/// The arguments of one call, by the names of their parameters.
#[derive(Default)]
pub(in crate::shell::powershell) struct BoundArguments<'s> {
    values: BTreeMap<&'s str, Vec<Item>>,
    /// The arguments that no parameter takes, in order, as in `$args`.
    pub unbound: Vec<Item>,
    /// Whether an abbreviation fits several parameters. The first of them is taken.
    pub is_ambiguous: bool,
    /// Whether some arguments may be for any parameter.
    pub has_unknown_arguments: bool,
}

impl<'s> BoundArguments<'s> {
    pub fn bind(signature: &Signature<'s>, arguments: &[Argument]) -> Self {
        let mut bound = Self::default();
        let mut remaining = Vec::new();
        let mut arguments = arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            match argument {
                Argument::Named(name, value) => {
                    if !bound.bind_named(signature, name, value.as_deref(), &mut arguments) {
                        remaining.push(argument);
                    }
                }
                Argument::Bare(word) if word == "--" && !signature.positional.is_empty() => {}
                _ => remaining.push(argument),
            }
        }
        let mut free = signature.positional.clone();
        // `-LiteralPath` takes the place of the first positional parameter.
        if bound.has("LiteralPath") {
            free.retain(|&name| !matches!(name, "Path" | "FilePath"));
        }
        free.retain(|name| !bound.has(name));
        let mut free = free.into_iter();
        for argument in remaining {
            if let Argument::Named(name, _) = argument {
                bound.unbound.push(Item::text(format!("-{name}")));
                bound.unbound.extend(argument.items());
                continue;
            }
            let items = argument.items();
            bound.has_unknown_arguments |= items == [Item::Unknown];
            match free.next() {
                Some(name) => bound.values.entry(name).or_default().extend(items),
                None => bound.unbound.extend(items),
            }
        }
        bound
    }

    /// Returns whether the command has the parameter.
    fn bind_named<'a>(
        &mut self,
        signature: &Signature<'s>,
        written: &str,
        attached: Option<&[Item]>,
        following: &mut Peekable<impl Iterator<Item = &'a Argument>>,
    ) -> bool {
        let candidates = signature.candidates(written);
        let Some(&name) = candidates.first() else {
            return false;
        };
        self.is_ambiguous |= candidates.len() > 1;
        let value = match attached {
            Some(value) => value.to_vec(),
            None if signature.is_switch(name) => vec![Item::Bool(true)],
            None => following
                .next_if(|next| !matches!(next, Argument::Named(..)))
                .map(Argument::items)
                .unwrap_or_default(),
        };
        self.values.insert(name, value);
        true
    }

    pub fn get(&self, name: &str) -> Option<&[Item]> {
        self.values.get(name).map(Vec::as_slice)
    }

    /// The parameter's value, which is empty if it is not given.
    pub fn items(&self, name: &str) -> &[Item] {
        self.get(name).unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// Whether the switch is given, and may be on.
    pub fn is_on(&self, name: &str) -> bool {
        !matches!(self.items(name), [] | [Item::Bool(false)])
    }

    /// Whether the command only says what it would do.
    pub fn is_dry_run(&self) -> bool {
        self.items("WhatIf") == [Item::Bool(true)]
    }
}
