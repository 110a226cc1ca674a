//! The git hooks that call `ordain gate`.

use std::io::Write;
use std::path::Path;

use ordain_agents::install::MARK;
use ordain_connect::git_hooks::{GitHook, GitHooks, HookManager};
use ordain_connect::install::Installer;

use super::report::Report;
use crate::commands::Here;
use crate::terminal::{
    WARN, {self},
};

const TITLE: &str = "git hooks";

/// Writes the hooks that nobody else has, and says what to add to the others.
pub(super) fn install(
    here: &Here,
    installer: &mut Installer,
    program: &Path,
    report: &mut Report,
) -> anyhow::Result<()> {
    let hooks = GitHooks::of(&here.cwd)?;
    let (ours, theirs): (Vec<_>, Vec<_>) = hooks
        .all
        .iter()
        .partition(|hook| hooks.is_ours_to_write(**hook));
    let theirs: Vec<_> = theirs
        .into_iter()
        .filter(|hook| !hooks.is_live(*hook))
        .collect();

    let changes = if ours.is_empty() {
        Vec::new()
    } else {
        installer.connect(&hooks.connection(&ours, &here.env)?, program)?
    };
    let unchanged = if theirs.is_empty() {
        "already installed"
    } else {
        "ordain does not change hooks that it did not write"
    };
    report.section(TITLE, &changes, unchanged)?;
    let additions: Vec<_> = theirs.iter().map(|hook| hooks.addition(*hook)).collect();
    for same_file in additions.chunk_by(|(a, _), (b, _)| a == b) {
        report.line(
            WARN,
            "to do",
            format_args!(
                "add this to {}",
                here.env.abbreviate(&same_file[0].0, &here.cwd)
            ),
        )?;
        for line in same_file.iter().flat_map(|(_, lines)| lines.lines()) {
            writeln!(terminal::stdout(), "{:10}{line}", "")?;
        }
    }
    if !theirs.is_empty() && matches!(hooks.manager, Some((_, HookManager::PreCommit))) {
        report.line(
            WARN,
            "to do",
            "run `pre-commit install -t pre-commit -t commit-msg -t pre-push`",
        )?;
    }
    Ok(())
}

pub(super) fn uninstall(
    here: &Here,
    installer: &mut Installer,
    report: &mut Report,
) -> anyhow::Result<()> {
    let hooks = GitHooks::of(&here.cwd)?;
    let is_ours = |hook: &GitHook| {
        std::fs::read_to_string(hooks.own_folder.join(hook.name))
            .map_or(true, |script| script.contains(MARK))
    };
    let ours: Vec<_> = hooks.all.iter().copied().filter(is_ours).collect();
    Ok(report.section(
        TITLE,
        &installer.disconnect(&hooks.connection(&ours, &here.env)?)?,
        "not installed",
    )?)
}
