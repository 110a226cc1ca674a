//! The folders that count as this project, and the translation of their paths to this checkout.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ordain_rules::ToolCall;
use ordain_system::git;

pub(crate) struct Checkouts {
    /// The root of this checkout.
    root: PathBuf,
    /// The roots of this checkout, of its worktrees, and of the project in logs from elsewhere.
    all_roots: Vec<PathBuf>,
}

impl Checkouts {
    pub fn new(root: &Path) -> Self {
        let root = root.to_owned();
        let mut all_roots = git_worktrees(&root);
        // With other root markers the project may be only a part of a repository, whose worktrees are not it.
        if !all_roots.contains(&root) {
            all_roots = vec![root.clone()];
        }
        Self { root, all_roots }
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.all_roots
    }

    /// Whether the folder is in the project, and not in another repository inside it.
    pub fn contains(&self, folder: &Path) -> bool {
        let Some(root) = self.root_of(folder) else {
            return false;
        };
        !folder
            .ancestors()
            .take_while(|above| *above != root)
            .any(|above| above.join(git::DIR).is_dir())
    }

    /// Treats a session's start folder on another machine as a part of this project.
    ///
    /// The root is taken to be the outermost folder with this project's name, or else the start folder itself.
    pub fn add_remote(&mut self, start: &Path) {
        if self.root_of(start).is_none() && start.has_root() {
            let same_name = start
                .ancestors()
                .filter(|above| above.file_name() == self.root.file_name())
                .last();
            self.all_roots.push(same_name.unwrap_or(start).to_owned());
        }
    }

    /// The corresponding path in this checkout.
    pub fn local_path<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        if let Some(other_root) = self.other_root_of(path)
            && let Ok(relative) = path.strip_prefix(other_root)
        {
            // Joining an empty path leaves a trailing separator, which `components` removes.
            return Cow::Owned(self.root.join(relative).components().collect());
        }
        Cow::Borrowed(path)
    }

    /// The call as it would have been made in this checkout.
    pub fn local_call<'a>(&self, call: &'a ToolCall) -> Cow<'a, ToolCall> {
        let Some(other_root) = self.other_root_of(call.folder()) else {
            return Cow::Borrowed(call);
        };
        let mut call = call.clone();
        match &mut call {
            ToolCall::Shell {
                command: text, cwd, ..
            }
            | ToolCall::Patch { text, cwd } => {
                *cwd = self.local_path(cwd).into_owned();
                *text = replace_path(
                    text,
                    &other_root.to_string_lossy(),
                    &self.root.to_string_lossy(),
                );
            }
            ToolCall::Tool { cwd: path, .. }
            | ToolCall::Read { path }
            | ToolCall::Search { path }
            | ToolCall::SearchLines { path, .. }
            | ToolCall::Write { path, .. }
            | ToolCall::Edit { path, .. } => *path = self.local_path(path).into_owned(),
        }
        Cow::Owned(call)
    }

    /// The root of the checkout that holds the path, unless that is this checkout.
    fn other_root_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        // This runs for every call, and comparing components is slow, so rule out the usual case first.
        if self.all_roots.len() == 1
            && let Some(text) = path.to_str()
            && !agent_worktree_folders().any(|folder| text.contains(folder))
        {
            return None;
        }
        self.root_of(path).filter(|root| *root != self.root)
    }

    /// The root of the innermost checkout that holds the path. An agent's own worktrees count even once deleted.
    fn root_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let known_root = self
            .all_roots
            .iter()
            .filter(|root| path.starts_with(root))
            .max_by_key(|root| root.as_os_str().len())?;
        let relative = path.strip_prefix(known_root).ok()?;
        let in_worktrees =
            agent_worktree_folders().find_map(|folder| relative.strip_prefix(folder).ok());
        let depth = match in_worktrees.map(|rest| rest.iter().count()) {
            None | Some(0) => relative.iter().count(),
            // The first component is the name of the worktree.
            Some(components) => components - 1,
        };
        path.ancestors().nth(depth)
    }
}

/// The worktrees of the repository at `root`; none if git cannot list them.
fn git_worktrees(root: &Path) -> Vec<PathBuf> {
    let mut command = git::command(root);
    command.args(["worktree", "list", "--porcelain", "-z"]);
    let Ok(output) = command.output() else {
        return Vec::new();
    };
    String::from_utf8_lossy(&output.stdout)
        .split('\0')
        .filter_map(|line| line.strip_prefix("worktree "))
        .map(PathBuf::from)
        .collect()
}

fn agent_worktree_folders() -> impl Iterator<Item = &'static str> {
    ordain_agents::ALL
        .iter()
        .filter_map(|agent| agent.logs()?.worktree_folder())
}

/// Replaces `old` where it is the start of a path, and not where it is a part of another path.
fn replace_path(text: &str, old: &str, new: &str) -> String {
    let mut replaced = String::new();
    let mut copied_to = 0;
    for (start, _) in text.match_indices(old) {
        let end = start + old.len();
        if !text[..start].ends_with(is_name_char) && !text[end..].starts_with(is_name_char) {
            replaced.push_str(&text[copied_to..start]);
            replaced.push_str(new);
            copied_to = end;
        }
    }
    replaced + &text[copied_to..]
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '.' | '_' | '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(command: &str, cwd: &str) -> ToolCall {
        ToolCall::shell(command, cwd)
    }

    #[test]
    fn paths_in_other_checkouts_are_translated_to_this_one() {
        let mut checkouts = Checkouts {
            root: "/me/shop".into(),
            all_roots: vec!["/me/shop".into()],
        };
        checkouts.add_remote("/ci/shop/api".as_ref());
        for (logged, local) in [
            ("/me/shop/gen/a", "/me/shop/gen/a"),
            ("/ci/shop/gen/a", "/me/shop/gen/a"),
            ("/me/shop/.claude/worktrees/fix/gen/a", "/me/shop/gen/a"),
            ("/ci/shop-old/a", "/ci/shop-old/a"),
        ] {
            assert_eq!(checkouts.local_path(logged.as_ref()), Path::new(local));
        }

        let logged = shell("cp /ci/shop-old/a /x/ci/shop/a '/ci/shop/gen'", "/ci/shop");
        let local = shell("cp /ci/shop-old/a /x/ci/shop/a '/me/shop/gen'", "/me/shop");
        assert_eq!(*checkouts.local_call(&logged), local);
    }
}
