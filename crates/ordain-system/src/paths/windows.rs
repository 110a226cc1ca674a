//! The ways to spell a Windows path or program, as functions of text that every system can test.
//!
//! See <https://learn.microsoft.com/en-us/windows/win32/fileio/naming-a-file>.

use std::borrow::Cow;

const SEPARATORS: [char; 2] = ['\\', '/'];
/// Turns off Windows's own clean-up of the path that follows.
const VERBATIM: &str = r"\\?\";
/// The extensions that Windows tries when a program is named without one.
const PROGRAM_EXTENSIONS: &[&str] = &["exe", "com", "cmd", "bat"];

/// The usual spelling of the path that `text` opens: with backslashes, a capital drive letter and no `\\?\`.
///
/// Git Bash's `/c/x` and Cygwin's `/cygdrive/c/x` become `C:\x`. `.env.` and `.env::$DATA` become `.env`.
pub fn normalize(text: &str) -> String {
    let text = with_drive_letter(text).replace('/', "\\");
    let text = strip_namespace(&text);
    let (drive, rest) = match split_drive(&text) {
        Some((letter, rest)) => (format!("{}:", letter.to_ascii_uppercase()), rest),
        None => (String::new(), text.as_ref()),
    };
    let names: Vec<&str> = rest.split('\\').map(opened_name).collect();
    drive + &names.join("\\")
}

/// The path without its leading `\\?\`, unless it would then name another file.
pub fn strip_verbatim(text: &str) -> Cow<'_, str> {
    let Some(rest) = text.strip_prefix(VERBATIM) else {
        return text.into();
    };
    if rest.split('\\').any(|name| name.ends_with(['.', ' '])) {
        return text.into();
    }
    strip_namespace(text)
}

/// The name without an extension such as `.exe`, in any case.
pub fn strip_program_extension(name: &str) -> &str {
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return name;
    };
    let is_program = PROGRAM_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    if is_program { stem } else { name }
}

/// Whether the text starts with a drive letter, a colon and a separator.
pub fn starts_with_drive(text: &str) -> bool {
    split_drive(text).is_some_and(|(_, rest)| rest.starts_with(SEPARATORS))
}

fn split_drive(text: &str) -> Option<(char, &str)> {
    let letter = text.chars().next().filter(char::is_ascii_alphabetic)?;
    Some((letter, text[1..].strip_prefix(':')?))
}

/// Turns `/c/x` and `/cygdrive/c/x` into `c:/x`.
fn with_drive_letter(text: &str) -> Cow<'_, str> {
    let Some(names) = text.strip_prefix("/cygdrive/").or(text.strip_prefix('/')) else {
        return text.into();
    };
    let (first, rest) = names.split_once(SEPARATORS).unwrap_or((names, ""));
    if matches!(first.as_bytes(), [letter] if letter.is_ascii_alphabetic()) {
        return format!("{first}:/{rest}").into();
    }
    text.into()
}

/// Removes `\\?\` or `\\.\` before a drive or a network share. Devices and volumes have no other spelling.
fn strip_namespace(text: &str) -> Cow<'_, str> {
    let Some(rest) = text.strip_prefix(VERBATIM).or(text.strip_prefix(r"\\.\")) else {
        return text.into();
    };
    if starts_with_drive(rest) {
        return rest.into();
    }
    match rest.split_once('\\') {
        Some((first, share)) if first.eq_ignore_ascii_case("UNC") => format!(r"\\{share}").into(),
        _ => text.into(),
    }
}

/// The name without a stream after a colon, and without the final dots and spaces that Windows ignores.
fn opened_name(name: &str) -> &str {
    let file = name.split_once(':').map_or(name, |(file, _stream)| file);
    match file.trim_end_matches(['.', ' ']) {
        "" => name,
        trimmed => trimmed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_file_gives_the_usual_one() {
        for text in [
            r"C:\repo\.env",
            r"c:\repo\.env",
            "c:/repo/.env",
            r"C:/repo\.env",
            "/c/repo/.env",
            "/C/repo/.env",
            "/cygdrive/c/repo/.env",
            r"\\?\C:\repo\.env",
            r"\\.\c:\repo\.env",
            "//?/C:/repo/.env",
            r"C:\repo.\.env. ",
            r"C:\repo\.env::$DATA",
        ] {
            assert_eq!(normalize(text), r"C:\repo\.env", "{text}");
        }
    }

    #[test]
    fn other_paths_keep_their_meaning() {
        for (text, expected) in [
            ("/c", r"C:\"),
            ("/cd/x", r"\cd\x"),
            ("/é/x", r"\é\x"),
            ("c/x", r"c\x"),
            ("../a/./b/", r"..\a\.\b\"),
            ("//server/share/x", r"\\server\share\x"),
            (r"\\?\UNC\server\share\x", r"\\server\share\x"),
            (r"\\.\pipe\x", r"\\.\pipe\x"),
            ("", ""),
        ] {
            assert_eq!(normalize(text), expected, "{text}");
        }
    }

    #[test]
    fn a_verbatim_prefix_stays_only_where_it_is_needed() {
        assert_eq!(strip_verbatim(r"\\?\C:\repo"), r"C:\repo");
        assert_eq!(strip_verbatim(r"\\?\UNC\host\share"), r"\\host\share");
        for needed in [r"\\?\C:\repo\name.", r"\\?\Volume{1}\x", r"C:\repo"] {
            assert_eq!(strip_verbatim(needed), needed);
        }
    }

    #[test]
    fn only_the_extension_of_a_program_is_removed() {
        assert_eq!(strip_program_extension("git.EXE"), "git");
        assert_eq!(strip_program_extension("npm.cmd"), "npm");
        assert_eq!(strip_program_extension("deploy.sh"), "deploy.sh");
    }
}
