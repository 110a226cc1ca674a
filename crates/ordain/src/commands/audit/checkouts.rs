//! The folders that count as this project, and how a path in one of them reads in this one.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ordain_instructions::Project;
use ordain_rules::ToolCall;
use ordain_system::git;

pub struct Checkouts {
    root: PathBuf,
    /// This checkout, its worktrees, and the places where logs from elsewhere had the project.
    all: Vec<PathBuf>,
}

impl Checkouts {
    pub fn of(project: &Project) -> Self {
        let root = project.root().to_owned();
        let mut list = git::command(&root);
        let listed = list
            .args(["worktree", "list", "--porcelain", "-z"])
            .output();
        let listed = listed.map(|output| output.stdout).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let mut all: Vec<_> = listed
            .split('\0')
            .filter_map(|line| line.strip_prefix("worktree "))
            .map(PathBuf::from)
            .collect();
        // With other root markers, the project may be a part of a repository, whose worktrees are not it.
        if !all.contains(&root) {
            all = vec![root.clone()];
        }
        Self { root, all }
    }

    pub fn all(&self) -> &[PathBuf] {
        &self.all
    }

    /// Whether the folder lies in the project, and not in another repository inside it.
    pub fn hold(&self, folder: &Path) -> bool {
        self.around(folder).is_some_and(|top| {
            !folder
                .ancestors()
                .take_while(|above| *above != top)
                .any(|above| above.join(".git").is_dir())
        })
    }

    /// Takes a folder on another machine for this project: the one of the same name above `start`, else `start`.
    pub fn adopt(&mut self, start: &Path) {
        if self.around(start).is_none() && start.is_absolute() {
            let namesake = start
                .ancestors()
                .filter(|above| above.file_name() == self.root.file_name())
                .last();
            self.all.push(namesake.unwrap_or(start).to_owned());
        }
    }

    /// Where this checkout has the path.
    pub fn here<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        match self.other(path).and_then(|top| path.strip_prefix(top).ok()) {
            Some(inside) => self
                .root
                .join(inside)
                .components()
                .collect::<PathBuf>()
                .into(),
            None => path.into(),
        }
    }

    /// The call as it would have been made in this checkout.
    pub fn call_here<'a>(&self, call: &'a ToolCall) -> Cow<'a, ToolCall> {
        let Some(top) = self.other(call.folder()) else {
            return Cow::Borrowed(call);
        };
        let mut call = call.clone();
        let (ToolCall::Shell { cwd: path, .. }
        | ToolCall::Patch { cwd: path, .. }
        | ToolCall::Read { path }
        | ToolCall::Search { path }
        | ToolCall::Write { path, .. }
        | ToolCall::Edit { path, .. }) = &mut call;
        *path = self.here(path).into_owned();
        if let ToolCall::Shell { command: text, .. } | ToolCall::Patch { text, .. } = &mut call {
            *text = replace_path(text, &top.to_string_lossy(), &self.root.to_string_lossy());
        }
        Cow::Owned(call)
    }

    fn other<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let may_be_in_worktree = |folder| path.to_str().is_none_or(|path| path.contains(folder));
        if self.all.len() == 1 && !worktree_folders().any(may_be_in_worktree) {
            return None;
        }
        self.around(path).filter(|top| *top != self.root)
    }

    /// The innermost checkout that holds the path. An agent's own worktrees count even once they are deleted.
    fn around<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let known = self
            .all
            .iter()
            .filter(|top| path.starts_with(top))
            .max_by_key(|top| top.as_os_str().len())?;
        let inside = path.strip_prefix(known).ok()?;
        let below = worktree_folders().find_map(|folder| {
            Some(
                inside
                    .strip_prefix(folder)
                    .ok()?
                    .iter()
                    .count()
                    .checked_sub(1),
            )
        });
        path.ancestors()
            .nth(below.flatten().unwrap_or_else(|| inside.iter().count()))
    }
}

fn worktree_folders() -> impl Iterator<Item = &'static str> {
    ordain_agents::ALL
        .iter()
        .filter_map(|agent| agent.logs()?.worktree_folder())
}

/// Replaces `old` where it stands as the start of a path, and not within another.
fn replace_path(text: &str, old: &str, new: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let (mut replaced, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(old) {
        let end = at + old.len();
        if !text[..at].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
            replaced.extend([&text[copied..at], new]);
            copied = end;
        }
    }
    replaced + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_of_other_checkouts_are_read_as_this_one() {
        let mut checkouts = Checkouts {
            root: "/me/shop".into(),
            all: vec!["/me/shop".into()],
        };
        checkouts.adopt("/ci/shop/api".as_ref());
        for path in [
            "/me/shop/gen/a",
            "/ci/shop/gen/a",
            "/me/shop/.claude/worktrees/fix/gen/a",
        ] {
            assert_eq!(checkouts.here(path.as_ref()), Path::new("/me/shop/gen/a"));
        }
        assert_eq!(
            checkouts.here("/ci/shop-old/a".as_ref()),
            Path::new("/ci/shop-old/a")
        );

        let shell = |command: &str, cwd: &str| ToolCall::Shell {
            command: command.into(),
            cwd: cwd.into(),
        };
        assert_eq!(
            *checkouts.call_here(&shell(
                "cp /ci/shop-old/a /x/ci/shop/a '/ci/shop/gen'",
                "/ci/shop"
            )),
            shell("cp /ci/shop-old/a /x/ci/shop/a '/me/shop/gen'", "/me/shop")
        );
    }
}
