//! Paths in one person's home folder: `personal-path`.

use crate::codes::PERSONAL_PATH;
use crate::finding::Finding;
use crate::repo::LOCAL_INFIX;
use crate::repo::documents::Document;

const HOME_PREFIXES: &[&str] = &["/Users/", r":\Users\", "/home/"];
/// Placeholders, and the accounts of containers and CI machines.
const NOT_PERSONAL: &[&str] = &[
    "admin",
    "agent",
    "alice",
    "app",
    "bob",
    "claude",
    "coder",
    "codespace",
    "dev",
    "developer",
    "example",
    "foo",
    "jane",
    "john",
    "linuxbrew",
    "me",
    "name",
    "node",
    "public",
    "root",
    "runner",
    "sandbox",
    "shared",
    "someone",
    "test",
    "ubuntu",
    "vscode",
    "x",
    "xxx",
    "you",
];

/// One finding for the file, at the first such path.
pub fn check(document: &Document) -> Option<Finding> {
    if document.may_be_generic() || document.file.to_string_lossy().contains(LOCAL_INFIX) {
        return None;
    }
    let text = document.text();
    for prefix in HOME_PREFIXES {
        for (start, _) in text.match_indices(prefix) {
            let rest = &text[start + prefix.len()..];
            let length = rest
                .find(|c: char| !c.is_alphanumeric() && !"._-".contains(c))
                .unwrap_or(rest.len());
            let (account, after) = rest.split_at(length);
            let is_inside_path = prefix.starts_with('/')
                && text[..start].ends_with(|c: char| c.is_alphanumeric() || "._-*}]>)".contains(c));
            if !is_inside_path && after.starts_with(['/', '\\']) && is_personal(account) {
                let message = format!(
                    "this path is in the home folder of {account}, so it works for nobody else"
                );
                return Some(
                    Finding::new(&PERSONAL_PATH, &document.file, message)
                        .with_span(start..start + prefix.len() + length),
                );
            }
        }
    }
    None
}

fn is_personal(account: &str) -> bool {
    let account = account.to_lowercase();
    account.starts_with(char::is_alphabetic)
        && !account.contains("user")
        && !account.starts_with("your")
        && !NOT_PERSONAL.contains(&account.as_str())
}
