//! The differences between names that some disks ignore.

use std::borrow::Cow;
use std::path::{Component, Path};

use unicode_normalization::UnicodeNormalization;

/// Which differences between two names do not count. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NameFolding {
    /// `A` is `a`, as on macOS and Windows by default.
    pub case: bool,
    /// `é` as one character is `e` followed by an accent, as on macOS.
    pub accent_form: bool,
}

impl NameFolding {
    /// Ignores all that any disk ignores.
    pub const ALL: Self = Self {
        case: true,
        accent_form: true,
    };
    /// Ignores only case.
    pub const CASE: Self = Self {
        case: true,
        accent_form: false,
    };

    /// A spelling that two texts share if they differ only in what is ignored.
    pub fn fold(self, text: &str) -> Cow<'_, str> {
        if text.is_ascii() {
            if self.case && text.bytes().any(|byte| byte.is_ascii_uppercase()) {
                return text.to_ascii_lowercase().into();
            }
            return text.into();
        }
        let mut folded = text.to_owned();
        if self.case {
            // By way of capitals, so that letters with two small forms, such as `σ` and `ς`, meet.
            let capitals = text.chars().flat_map(char::to_uppercase);
            folded = capitals.flat_map(char::to_lowercase).collect();
        }
        if self.accent_form {
            folded = folded.nfc().collect();
        }
        folded.into()
    }

    /// Whether the two paths have the same names.
    pub fn is_same(self, a: &Path, b: &Path) -> bool {
        self.ends_with(a, b) && a.components().count() == b.components().count()
    }

    /// Like [`Path::strip_prefix`]. On Windows, `/` is the root of every drive.
    pub fn strip_prefix<'p>(self, path: &'p Path, base: &Path) -> Option<&'p Path> {
        let mut rest = path.components();
        if cfg!(windows)
            && base.components().next() == Some(Component::RootDir)
            && matches!(path.components().next(), Some(Component::Prefix(_)))
        {
            rest.next();
        }
        for wanted in base.components() {
            if !self.is_same_name(rest.next()?, wanted) {
                return None;
            }
        }
        Some(rest.as_path())
    }

    /// Like [`Path::ends_with`].
    pub fn ends_with(self, path: &Path, end: &Path) -> bool {
        let mut names = path.components();
        end.components().rev().all(|wanted| {
            let name = names.next_back();
            name.is_some_and(|name| self.is_same_name(name, wanted))
        })
    }

    fn is_same_name(self, a: Component, b: Component) -> bool {
        if a == b {
            return true;
        }
        match (a.as_os_str().to_str(), b.as_os_str().to_str()) {
            (Some(a), Some(b)) if a.is_ascii() && b.is_ascii() => {
                self.case && a.eq_ignore_ascii_case(b)
            }
            (Some(a), Some(b)) => self.fold(a) == self.fold(b),
            _ => false,
        }
    }
}
