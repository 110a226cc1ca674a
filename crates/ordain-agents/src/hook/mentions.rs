//! Finds the files that a prompt names with `@`.

use std::path::Path;

use ordain_system::paths;

use crate::loading::{Access, Touch};

/// What may stand between a space and the `@`.
const OPENING: [char; 5] = ['(', '[', '`', '\'', '"'];
/// What may follow a name in a sentence.
const CLOSING: [char; 11] = ['.', ',', ';', ':', '?', '!', ')', ']', '`', '\'', '"'];

/// Every path that the prompt may name, whether or not it exists: `@a/b.rs`, `@a/b.rs#L10`, `@"a b"` and `@a\ b`.
///
/// `access` is how the agent's own loader sees such a file. It is counted on only for an `@` that starts a word.
pub(crate) fn mentions(prompt: &str, cwd: &Path, access: Access) -> Vec<Touch> {
    let mut touches = Vec::new();
    let mut end_of_last = 0;
    for (offset, _) in prompt.match_indices('@') {
        if offset < end_of_last {
            continue;
        }
        let access = match prompt[..offset].chars().next_back() {
            None => access,
            Some(before) if before.is_whitespace() => access,
            Some(before) if OPENING.contains(&before) => Access::Unnoticed,
            Some(_) => continue,
        };
        let written = leading_name(&prompt[offset + 1..]);
        end_of_last = offset + 1 + written.len();

        // Not every agent reads an escaped space.
        let name = written.replace("\\ ", " ");
        let access = if name == written {
            access
        } else {
            Access::Unnoticed
        };
        let without_lines = name.split('#').next().unwrap_or_default();
        let bare = without_lines.trim_end_matches(CLOSING);
        touches.push(Touch {
            file: paths::absolute(cwd, bare),
            access,
        });
        if bare != name {
            touches.push(Touch {
                file: paths::absolute(cwd, &name),
                access: Access::Unnoticed,
            });
        }
    }
    touches
}

/// The text in quotes, or else that up to the first space with no backslash before it.
fn leading_name(text: &str) -> &str {
    if let Some(quoted) = text.strip_prefix('"')
        && let Some((name, _)) = quoted.split_once('"')
    {
        return name;
    }
    for (offset, _) in text.match_indices(char::is_whitespace) {
        if !text[..offset].ends_with('\\') {
            return &text[..offset];
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_however_it_is_written() {
        for (prompt, name, access) in [
            ("@a/f", "a/f", Access::Read),
            ("Fix\r\n@a/f.rs, please", "a/f.rs", Access::Read),
            ("See @a/f#L1-9", "a/f", Access::Read),
            ("See @\"a b/規則\" now", "a b/規則", Access::Read),
            ("See @a\\ b/f now", "a b/f", Access::Unnoticed),
            ("See (@a/f).", "a/f", Access::Unnoticed),
            ("See @a/@types/f", "a/@types/f", Access::Read),
            ("See @c#/f", "c#/f", Access::Unnoticed),
        ] {
            let file = Path::new("/repo").join(name);
            let found = mentions(prompt, Path::new("/repo"), Access::Read);
            assert!(found.contains(&Touch { file, access }), "{prompt}");
        }
        assert_eq!(mentions("me@a/f", Path::new("/repo"), Access::Read), []);
    }
}
