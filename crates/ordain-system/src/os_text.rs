//! Converts between the system's names and the bytes and text that git, shells and people use.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

/// The name that these bytes spell.
#[cfg(unix)]
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, OsStr> {
    use std::os::unix::ffi::OsStrExt;
    OsStr::from_bytes(bytes).into()
}

/// The name that these bytes spell. git for Windows writes names as UTF-8.
#[cfg(windows)]
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, OsStr> {
    match String::from_utf8_lossy(bytes) {
        Cow::Borrowed(text) => Cow::Borrowed(text.as_ref()),
        Cow::Owned(text) => Cow::Owned(text.into()),
    }
}

/// A relative path as git writes it.
pub fn for_git(relative: &Path) -> Vec<u8> {
    let names: Vec<_> = relative.iter().map(OsStr::as_encoded_bytes).collect();
    names.join(&b'/')
}

/// The word in PowerShell's single quotes. PowerShell ends them at a typographic quote too.
pub fn powershell_word(word: &str) -> String {
    let mut quoted = String::from('\'');
    for character in word.chars() {
        if matches!(character, '\'' | '\u{2018}'..='\u{201b}') {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted.push('\'');
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_quote_that_powershell_knows_is_doubled() {
        assert_eq!(powershell_word("C:/O'Neil $x"), "'C:/O''Neil $x'");
        assert_eq!(powershell_word("O’Neil"), "'O’’Neil'");
    }
}
