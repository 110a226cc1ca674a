//! What the spelling of a word says about whether it is a path.

use std::path::Path;

use ordain_system::paths;

/// The longest path that is looked for.
const MAX_BYTES: usize = 300;

/// Words that stand for a name of the reader's choosing.
const PLACEHOLDERS: &[&str] = &[
    "123",
    "1234",
    "12345",
    "abc",
    "bar",
    "baz",
    "example",
    "foo",
    "filename",
    "my",
    "myapp",
    "mymodule",
    "n",
    "name",
    "nn",
    "nnn",
    "nnnn",
    "qux",
    "some",
    "something",
    "to",
    "x",
    "xx",
    "xxx",
    "xxxx",
    "xyz",
    "your",
    "yyyy",
    "yyyymmdd",
];

/// Folders that a build, an installer or a test run makes.
const OUTPUTS: &[&str] = &[
    ".build",
    ".cache",
    ".git",
    ".next",
    ".venv",
    "__pycache__",
    "artifacts",
    "bin",
    "build",
    "coverage",
    "dist",
    "gen",
    "generated",
    "logs",
    "node_modules",
    "obj",
    "out",
    "output",
    "target",
    "temp",
    "tmp",
    "venv",
];

/// The path in a code span, without a line number or a symbol after it. A bare name could be anywhere.
pub fn of_code(code: &str) -> Option<String> {
    let path = code.split([':', '#']).next()?;
    let is_relative =
        path.contains('/') && !path.starts_with(['/', '@', '-']) && !code.contains("://");
    (is_relative && !code.contains(' ') && is_plain(path)).then(|| path.to_owned())
}

/// The path that a link leads to, unless that is a URL or a place on the same page.
pub fn of_link(destination: &str) -> Option<String> {
    let path = destination
        .trim_start_matches('@')
        .split(['#', '?'])
        .next()?;
    let path = match path.split_once(':') {
        Some((path, line))
            if line.starts_with(|c: char| c.is_ascii_digit()) && path.contains('/') =>
        {
            path
        }
        Some(_) => return None,
        None => path,
    };
    let path = percent_encoding::percent_decode_str(path)
        .decode_utf8()
        .ok()?;
    let is_host = path.starts_with("//") || path.starts_with("www.") || has_domain(&path);
    (!is_host && is_plain(&path)).then(|| path.into_owned())
}

/// Whether it is free of wildcards, variables and gaps.
pub fn is_plain(path: &str) -> bool {
    path.len() <= MAX_BYTES
        && path.contains(char::is_alphanumeric)
        && path
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-+@ ".contains(c))
        && !path.contains("...")
        && !path.contains("//")
}

/// Whether it ends in a slash or an extension, as no branch, package or `and/or` does.
pub fn names_a_file_or_folder(path: &str) -> bool {
    let is_extension = |text: &str| {
        text.len() <= 10
            && text.starts_with(|c: char| c.is_ascii_lowercase())
            && text
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    let extension = Path::new(path)
        .extension()
        .and_then(|extension| extension.to_str());
    !has_domain(path) && (path.ends_with('/') || extension.is_some_and(is_extension))
}

/// Whether a name that no file has is a placeholder, or the output of some program.
pub fn is_notional(name: &str) -> bool {
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    let mut spaced = String::new();
    for (c, next) in stem.chars().zip(stem.chars().skip(1).chain([' '])) {
        spaced.push(c.to_ascii_lowercase());
        spaced.extend((c.is_lowercase() && next.is_uppercase()).then_some(' '));
    }
    let mut words = spaced.split([' ', '-', '_']);
    // `to` gives away `path/to`, but is part of many real names.
    let is_placeholder =
        |word: &str| PLACEHOLDERS.contains(&word) && (word != "to" || stem == word);
    // Files are often named in capitals, and folders hardly ever, but for short forms such as `ADR`.
    let is_shouted = name.len() > 3
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    words.any(is_placeholder)
        || is_shouted
        || OUTPUTS
            .iter()
            .any(|output| name.eq_ignore_ascii_case(output))
        || name.starts_with(".env")
        || name.contains(".local.")
}

/// Whether an import that leads out of the repository is one, and not an alias such as `@/utils` or `@~/x`.
pub fn may_leave(path: &str) -> bool {
    const SYSTEM: [&str; 8] = [
        "/etc/", "/home/", "/opt/", "/proc/", "/root/", "/Users/", "/var/", "~/.",
    ];
    let is_system = SYSTEM.iter().any(|folder| path.starts_with(folder));
    is_system
        || !path.starts_with('/') && (!path.starts_with('~') || paths::is_markdown(path.as_ref()))
}

fn has_domain(path: &str) -> bool {
    let first = path.split('/').next().unwrap_or_default();
    [".com", ".org", ".net", ".io", ".dev", ".ai"]
        .iter()
        .any(|ending| first.ends_with(ending))
}
