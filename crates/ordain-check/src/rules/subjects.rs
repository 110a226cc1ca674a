//! Tells from the spelling of a code span whether it is a command, a path or source code.

use super::intent::{Intent, Subject, SubjectKey};

/// Programs whose bare name in "never use x" is surely a command.
pub const WELL_KNOWN_PROGRAMS: &[&str] = &[
    "npm", "npx", "yarn", "pnpm", "bun", "bunx", "pip", "pip3", "uv", "poetry", "pipenv", "conda",
    "sudo", "curl", "wget", "python", "python3", "pytest",
];
/// The same, but only between backticks, since each is also an English word or a part of one.
const COMMON_TOOLS: &[&str] = &["make", "grep", "find", "sed", "awk"];
/// Words that start a line of source code and no command.
const KEYWORDS: &[&str] = &[
    "as", "async", "await", "class", "const", "def", "else", "export", "for", "from", "if",
    "import", "let", "new", "pub", "return", "static", "throw", "try", "type", "use", "using",
    "var",
];
/// After a dot, these make a word a file's name and not a member of an object.
const EXTENSIONS: &[&str] = &[
    "go", "html", "js", "json", "lock", "md", "py", "rs", "sh", "toml", "ts", "tsx", "txt", "xml",
    "yaml", "yml",
];

/// The code spans in a list such as "`a`, `b` or c", and its well-known programs.
pub fn items(list: &str) -> Vec<&str> {
    let mut items = Vec::new();
    for (index, part) in list.split('`').enumerate() {
        if index % 2 == 1 {
            items.push(part);
        } else {
            items.extend(
                part.split([' ', ',', '/'])
                    .filter(|word| WELL_KNOWN_PROGRAMS.contains(word)),
            );
        }
    }
    items
}

pub fn commands(key: SubjectKey, list: &str) -> Option<Intent> {
    collect(key, list, |code| {
        is_command(code).then(|| Subject::literal(code))
    })
}

pub fn paths(key: SubjectKey, list: &str) -> Option<Intent> {
    collect(key, list, |code| {
        is_path(code).then(|| Subject::literal(code))
    })
}

/// Code that must not be used is a command not to run, or source code not to write.
pub fn forbidden_code(list: &str) -> Option<Intent> {
    collect(SubjectKey::Command, list, |code| {
        is_surely_command(code).then(|| Subject::literal(code))
    })
    .or_else(|| collect(SubjectKey::Adds, list, source_code))
}

/// Items of another kind are left out, so the rule forbids less than the sentence.
fn collect(key: SubjectKey, list: &str, subject: fn(&str) -> Option<Subject>) -> Option<Intent> {
    let subjects: Vec<_> = items(list).into_iter().filter_map(subject).collect();
    (!subjects.is_empty()).then(|| Intent::new(key, subjects))
}

/// A regular expression that finds a call with any arguments, a member, a decorator or a type.
fn source_code(code: &str) -> Option<Subject> {
    if code.contains([' ', '<', '*', '/', '…']) || code.contains("...") {
        return None;
    }
    let is_call = code.ends_with(')') || code.ends_with('!');
    let is_member = code
        .split_once('.')
        .is_some_and(|(object, _)| !object.is_empty())
        && code
            .rsplit('.')
            .next()
            .is_some_and(|last| !EXTENSIONS.contains(&last))
        && !code.contains('-');
    let is_type = code.starts_with(|c: char| c.is_ascii_uppercase())
        && code.matches(char::is_uppercase).count() > 1
        && code.contains(char::is_lowercase)
        && code.chars().all(char::is_alphanumeric);
    let is_decorator = code
        .strip_prefix('@')
        .is_some_and(|name| name.starts_with(char::is_uppercase) || name.starts_with("ts-"));
    if !is_call && !is_member && !is_type && !is_decorator {
        return None;
    }
    let literal = code
        .strip_suffix("()")
        .map_or(code, |name| &code[..=name.len()]);
    let boundary = |c: Option<char>| {
        if c.is_some_and(|c| c.is_ascii_alphanumeric()) {
            r"\b"
        } else {
            ""
        }
    };
    let pattern = [
        boundary(literal.chars().next()),
        &regex::escape(literal),
        boundary(literal.chars().last()),
    ]
    .concat();
    Some(Subject::new(pattern, code))
}

pub fn is_command(code: &str) -> bool {
    // A script's name may hold punctuation, as in `npm run db:reset`.
    let program = code.split(' ').next().unwrap_or(code);
    let checked = if WELL_KNOWN_PROGRAMS.contains(&program) {
        code.replace(':', "")
    } else {
        code.to_owned()
    };
    (code.starts_with(|c: char| c.is_ascii_lowercase()) || code.starts_with("./"))
        && !checked.contains([
            '(', '<', '{', '[', ';', ':', '…', '|', '&', '>', '$', '*', '"', '\'',
        ])
        && !code.contains("...")
        && !code.contains(" = ")
        && !KEYWORDS.contains(&program)
}

/// Stricter than [`is_command`], for phrases that may as well be about source code.
pub fn is_surely_command(code: &str) -> bool {
    is_command(code)
        && (code.contains(' ')
            || WELL_KNOWN_PROGRAMS.contains(&code)
            || COMMON_TOOLS.contains(&code))
}

fn is_path(code: &str) -> bool {
    !code.contains([' ', '(', '<', '{', '=', ':', '@'])
        && code.contains(['/', '.', '*'])
        && !code.contains("..")
}
