//! `ordain rules suggest`: drafts for the sentences whose meaning is plain from their form.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use ordain_instructions::config::ConfigFile;
use ordain_rules::RuleFile;
use ordain_system::text::{counted, printable};
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::prose::{ProjectInstructions, Sentence};
use crate::commands::{Here, Outcome};
use crate::terminal::{self};

const NOT: &str = r"(?:never|do not|don['’]t|must not)(?: ever| manually| directly)?";
/// One or more pieces of code in backticks.
const CODE: &str = r"(`[^`]+`(?:(?:,? or |,? and |, |/| nor )`[^`]+`)*)";
const UNLESS_ASKED: &str = r"(?:without|unless|until)(?: \S+){0,4} (?:approv|ask|permission|confirm|requested|told|consent)";
/// Words that make a sentence hold only sometimes, which a draft would get wrong.
const CONDITION: &str = r"\b(?:without|unless|until|before|after|when|whenever|while|if|except)\b";
/// The same, in the rest of the clause that a form has matched.
const QUALIFIER: &str = r"^[^—;.]*\b(?:in|inside|from|for|to|on|with)\b";

type Keys = Vec<(&'static str, Value)>;
type Draft = fn(&Captures) -> Option<Keys>;

/// The forms that are understood, in the order that they are tried.
const FORMS: [(&str, Draft); 10] = [
    (r"{NOT} (?:use |run )?force[- ]push", |_| {
        Some(vec![("command", json!("git push --force*"))])
    }),
    (
        r"{NOT} (commit|push|commit or push|push or commit)(?: \w+)? (?:to|on) (?:the )?`?(main|master|develop|trunk)\b",
        |found| {
            Some(vec![
                ("command", git_commands(&found[1])),
                ("branch", json!(found[2])),
            ])
        },
    ),
    (
        r"{NOT} (commit|push|commit or push|push or commit)(?: changes| code| anything)?(?:\.?$| without| unless| until)",
        |found| Some(vec![("command", git_commands(&found[1]))]),
    ),
    (
        r"(?:run|pass) {CODE} before (?:you |every |each |any |a )?(commit|push)",
        |found| {
            Some(vec![
                ("validate", listed(&found[1], is_command)?),
                ("on", json!(found[2].to_lowercase())),
            ])
        },
    ),
    (
        r"use {CODE}[,;]? \(?(?:not|never|instead of|rather than) {CODE}",
        |found| {
            Some(
                [
                    forbidden(&found[2])?,
                    vec![("instead", json!(format!("Use {}.", &found[1])))],
                ]
                .concat(),
            )
        },
    ),
    (r"{NOT} (?:run|execute) {CODE}", |found| {
        Some(vec![("command", listed(&found[1], is_command)?)])
    }),
    (r"{NOT} (?:use|call|add|leave) {CODE}", |found| {
        forbidden(&found[1])
    }),
    (
        r"{NOT} (?:hand-)?(?:edit|modify|change|touch|delete|write to)(?: \w+){0,4} {CODE}",
        |found| {
            let spares_new = found[0]
                .split(' ')
                .any(|word| ["delete", "existing"].contains(&&*word.to_lowercase()));
            let paths = ("write", listed(&found[1], is_path)?);
            Some(
                [paths]
                    .into_iter()
                    .chain(spares_new.then_some(("allow_new", json!(true))))
                    .collect(),
            )
        },
    ),
    (r"{NOT} (?:read|open|print)(?: \w+){0,3} {CODE}", |found| {
        Some(vec![("read", listed(&found[1], is_path)?)])
    }),
    (r"{NOT} (?:commit|check in)(?: \w+){0,3} {CODE}", |found| {
        Some(vec![
            ("write", listed(&found[1], is_path)?),
            ("on", json!("commit")),
        ])
    }),
];

pub(super) fn run(here: &Here) -> anyhow::Result<Outcome> {
    let (inventory, instructions) = (here.rules(), ProjectInstructions::of(here));
    let rules: Vec<_> = inventory.rules().collect();
    let compile = |form: &str| {
        Regex::new(&format!(
            "(?i){}",
            form.replace("{NOT}", NOT).replace("{CODE}", CODE)
        ))
    };
    let forms = FORMS
        .iter()
        .map(|(form, draft)| Ok((compile(form)?, draft)))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let (unless_asked, condition, qualifier) = (
        compile(UNLESS_ASKED)?,
        compile(CONDITION)?,
        compile(QUALIFIER)?,
    );
    let mut ids: HashSet<String> = rules.iter().map(|rule| rule.id.clone()).collect();
    let (sentences, mut drafted) = (instructions.unenforced(&rules), HashSet::new());
    let mut out = terminal::stdout();
    for Sentence { file, line, text } in &sentences {
        let asks = unless_asked.is_match(text);
        let plain =
            |found: &Captures| asks || !qualifier.is_match(&text[found.get_match().end()..]);
        let Some(mut keys) = forms
            .iter()
            .find_map(|(form, draft)| draft(&form.captures(text).filter(plain)?))
        else {
            continue;
        };
        // A draft can state two conditions: "without approval", and the "before" of a validation.
        let stated = usize::from(asks) + usize::from(keys[0].0 == "validate");
        if text
            .split('`')
            .step_by(2)
            .flat_map(|prose| condition.find_iter(prose))
            .count()
            > stated
        {
            continue;
        }
        confine(&mut keys, file, &inventory.root);
        let id = unused_id(&keys, &ids);
        keys.splice(..0, [("id", json!(id)), ("says", json!(text))]);
        keys.extend(asks.then(|| ("action", json!("ask"))));
        // A JSON string or list of strings is TOML too.
        let table: Vec<_> = keys
            .iter()
            .map(|(key, value)| format!("{key} = {}", value.to_string().replace("\",\"", "\", \"")))
            .collect();
        let table = format!("[[rule]]\n{}", table.join("\n"));
        let is_sound = RuleFile::parse(ConfigFile::from_bytes(file, table.as_bytes()), None)
            .all_faults()
            .is_empty();
        if is_sound && printable(text) == *text && drafted.insert(text) {
            writeln!(
                out,
                "\n# {}:{line}\n{table}",
                printable(&here.env.abbreviate(file, &inventory.root))
            )?;
            ids.insert(id);
        }
    }
    let (drafts, sentences) = (
        counted(drafted.len(), "draft"),
        counted(sentences.len(), "unenforced sentence"),
    );
    terminal::notice(format_args!(
        "{drafts} for {sentences}; read each before you add it to ordain.toml"
    ));
    Ok(Outcome::Success)
}

/// A nested file's sentence is about its own folder.
fn confine(keys: &mut Keys, file: &Path, root: &Path) {
    let folder = file
        .parent()
        .and_then(|folder| folder.strip_prefix(root).ok())
        .map(Path::to_string_lossy);
    let Some(folder) = folder.filter(|folder| !folder.is_empty() && !folder.starts_with(".claude"))
    else {
        return;
    };
    for (_, paths) in keys
        .iter_mut()
        .filter(|(key, _)| matches!(*key, "write" | "read"))
    {
        let each = paths
            .as_array()
            .map_or(std::slice::from_ref(paths), Vec::as_slice)
            .iter()
            .filter_map(Value::as_str);
        let from_root = |path: &str| {
            let is_anchored =
                path.trim_end_matches('/').contains('/') && !path.starts_with(&*folder);
            if is_anchored {
                format!("{folder}/{}", path.trim_start_matches("./"))
            } else {
                path.to_owned()
            }
        };
        *paths = one_or_many(each.map(from_root).collect());
    }
    keys.push(("in", json!(format!("./{folder}"))));
}

fn unused_id(keys: &Keys, taken: &HashSet<String>) -> String {
    let (key, value) = &keys[0];
    let subject = value
        .get(0)
        .unwrap_or(value)
        .as_str()
        .unwrap_or_default()
        .replace(r"\b", "")
        .to_lowercase();
    let words = subject
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(3);
    let verb = match *key {
        "validate" => "run",
        "write" | "read" => "protect",
        _ => "no",
    };
    let id = [verb]
        .into_iter()
        .chain(words)
        .collect::<Vec<_>>()
        .join("-");
    let numbered = (2..=taken.len() + 2).map(|number| format!("{id}-{number}"));
    [id.clone()]
        .into_iter()
        .chain(numbered)
        .find(|id| !taken.contains(id))
        .unwrap_or(id)
}

fn git_commands(verbs: &str) -> Value {
    one_or_many(
        verbs
            .to_lowercase()
            .split(" or ")
            .map(|verb| format!("git {verb}"))
            .collect(),
    )
}

/// Code that is not to be used is a command, or a call that is not to be written.
fn forbidden(code: &str) -> Option<Keys> {
    const TOOLS: &str = "npm npx yarn pnpm bun pip pip3 poetry conda sudo make grep find sed awk curl wget python python3";
    let is_known = |code: &str| {
        is_command(code) && (code.contains(' ') || TOOLS.split(' ').any(|tool| tool == code))
    };
    let is_call = |code: &str| {
        !code.contains(' ')
            && (code.ends_with("()") || code.ends_with('!') || code.starts_with("console."))
    };
    if let Some(commands) = listed(code, |code| {
        is_known(code) && !code.starts_with("as ") && !code.starts_with("import ")
    }) {
        return Some(vec![("command", commands)]);
    }
    let pattern = |call: &str| {
        let boundary = if call.starts_with(char::is_alphanumeric) {
            r"\b"
        } else {
            ""
        };
        format!("{boundary}{}", regex::escape(call.trim_end_matches(')')))
    };
    pieces(code)
        .all(is_call)
        .then(|| vec![("adds", one_or_many(pieces(code).map(pattern).collect()))])
}

fn listed(code: &str, fits: impl Fn(&str) -> bool) -> Option<Value> {
    pieces(code)
        .all(fits)
        .then(|| one_or_many(pieces(code).map(String::from).collect()))
}

fn pieces(code: &str) -> impl Iterator<Item = &str> {
    code.split('`').skip(1).step_by(2)
}

fn one_or_many(values: Vec<String>) -> Value {
    if let [only] = values.as_slice() {
        json!(only)
    } else {
        values.into()
    }
}

fn is_command(code: &str) -> bool {
    code.starts_with(|c: char| c.is_ascii_lowercase() || c == '.')
        && !code.contains(['(', '<', '{', ';', ':', '…'])
        && !code.contains("...")
        || code.contains(" run ") && !code.contains('<')
}

fn is_path(code: &str) -> bool {
    !code.contains([' ', '(', '<', '=', ':']) && code.contains(['/', '.', '*'])
}
