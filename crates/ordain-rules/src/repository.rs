//! Facts about a git repository, read from its files because starting git would cost more than a whole decision.

use std::path::{Path, PathBuf};

use ordain_system::{git, paths};

use crate::EvalContext;

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_INCLUDES: usize = 32;

/// The top of the checkout that holds `folder`.
pub(crate) fn root<'a>(world: EvalContext, folder: &'a Path) -> Option<&'a Path> {
    git::root(world.fs?, folder)
}

/// The branch that is checked out in `folder`: empty if there is none, and `None` if that cannot be known.
pub(crate) fn branch(world: EvalContext, folder: &Path) -> Option<String> {
    world.exists(folder)?;
    let head = git_dir(world, folder).and_then(|dir| world.text(&dir.join("HEAD"), MAX_FILE_BYTES));
    let name = head
        .as_deref()
        .and_then(|head| head.trim().strip_prefix("ref: refs/heads/"))
        .unwrap_or_default();
    // A repository that keeps its references in a reftable leaves this placeholder in the file.
    (name != ".invalid").then(|| name.to_owned())
}

/// What a git alias stands for. Conditional includes are all taken to hold.
pub(crate) fn alias(world: EvalContext, folder: &Path, name: &str) -> Option<String> {
    let env = world.env;
    let mut files: Vec<PathBuf> = [
        Some("/etc/gitconfig".into()),
        env.folder("XDG_CONFIG_HOME", ".config")
            .map(|config| config.join("git/config")),
        env.folder("GIT_CONFIG_GLOBAL", ".gitconfig"),
        common_dir(world, folder).map(|dir| dir.join("config")),
    ]
    .into_iter()
    .flatten()
    .collect();
    for _ in 0..MAX_INCLUDES {
        let file = files.pop()?;
        let text = world
            .text(&file, MAX_FILE_BYTES)
            .unwrap_or_default()
            .replace("\\\n", "");
        let mut found = None;
        for (section, key, value) in settings(&text) {
            if section == "alias" && key.eq_ignore_ascii_case(name) {
                found = Some(value);
            } else if section.starts_with("include") && key == "path" {
                files.push(file.with_file_name("").join(env.expand(Path::new(&value))));
            }
        }
        if found.is_some() {
            return found;
        }
    }
    None
}

/// Whether one of git's usual ignore files names this file. Patterns for a folder above it are not followed.
pub(crate) fn is_ignored(world: EvalContext, file: &Path) -> bool {
    let Some(root) = root(world, file) else {
        return false;
    };
    let own = file
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(root));
    let shared = [
        common_dir(world, root).map(|dir| dir.join("info/exclude")),
        world
            .env
            .folder("XDG_CONFIG_HOME", ".config")
            .map(|config| config.join("git/ignore")),
    ];
    let mut lists = own
        .map(|folder| (folder, folder.join(".gitignore")))
        .chain(shared.into_iter().flatten().map(|list| (root, list)));
    let verdict = lists.find_map(|(folder, list)| {
        let (path, name) = (
            file.strip_prefix(folder).ok()?.to_str()?,
            file.file_name()?.to_str()?,
        );
        world
            .text(&list, MAX_FILE_BYTES)?
            .lines()
            .rev()
            .find_map(|line| {
                let pattern = line
                    .trim_end()
                    .trim_start_matches('!')
                    .trim_start_matches("**/");
                let subject = if pattern.contains('/') { path } else { name };
                crate::word::wildcard_match(pattern.trim_start_matches('/'), subject)
                    .then(|| !line.starts_with('!'))
            })
    });
    verdict == Some(true)
}

fn git_dir(world: EvalContext, folder: &Path) -> Option<PathBuf> {
    let root = root(world, folder)?;
    let marker = root.join(".git");
    match world.text(&marker, MAX_FILE_BYTES) {
        Some(pointer) => Some(paths::absolute(
            root,
            pointer.strip_prefix("gitdir:")?.trim(),
        )),
        None => Some(marker),
    }
}

fn common_dir(world: EvalContext, folder: &Path) -> Option<PathBuf> {
    let dir = git_dir(world, folder)?;
    let pointer = world
        .text(&dir.join("commondir"), MAX_FILE_BYTES)
        .unwrap_or_default();
    Some(paths::absolute(&dir, pointer.trim()))
}

/// Each section, key and value of a git settings file.
fn settings(text: &str) -> impl Iterator<Item = (String, &str, String)> {
    let mut section = String::new();
    text.lines().filter_map(move |mut line| {
        if let Some((header, rest)) = line
            .trim_start()
            .strip_prefix('[')
            .and_then(|line| line.split_once(']'))
        {
            section = header.trim().to_ascii_lowercase();
            line = rest;
        }
        let (key, value) = line.split_once('=')?;
        Some((section.clone(), key.trim(), unquoted(value)))
    })
}

fn unquoted(value: &str) -> String {
    let (mut text, mut quoted, mut chars) = (String::new(), false, value.chars());
    while let Some(c) = chars.next() {
        match c {
            '"' => quoted = !quoted,
            '#' | ';' if !quoted => break,
            '\\' => text.extend(
                chars
                    .next()
                    .map(|escaped| if escaped == 'n' { '\n' } else { escaped }),
            ),
            _ => text.push(c),
        }
    }
    text.trim().to_owned()
}
