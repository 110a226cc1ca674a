//! The ways in which a command can keep git's hooks from checking a commit or a push.

use super::config::{ConfigOverride, HOOKS_PATH_KEY};
use crate::action::{ActionKind, GitStage};
use crate::shell::Shell;
use crate::shell::options::Arguments;
use crate::shell::programs::plain_name;
use crate::shell::programs::table::{Role, lookup};
use crate::shell_word::GAP;

/// Variables that switch off a hook manager, or give git or ordain other settings.
const HOOK_DISABLING_VARIABLES: &[&str] = &[
    "HUSKY",
    "HUSKY_SKIP_HOOKS",
    "LEFTHOOK",
    "LEFTHOOK_EXCLUDE",
    "SKIP",
    "GIT_CONFIG_PARAMETERS",
    "ORDAIN_HOME",
];
/// git accepts any unambiguous prefix of `--no-verify`, and this is the shortest.
const NO_VERIFY_PREFIX: &str = "--no-veri";

/// Whether the program may run git in a way that the analysis cannot see.
pub(crate) fn may_run_within(program: &str) -> bool {
    match lookup(plain_name(program)).role {
        Role::Unknown | Role::Interprets(_) | Role::RunsPackages => true,
        Role::Wraps { subcommands } => !subcommands.is_empty(),
        _ => false,
    }
}

impl Shell<'_> {
    /// Whether this git command runs without its hooks, or hides from them that an agent runs it.
    pub(super) fn skips_hooks(
        &self,
        subcommand: &str,
        arguments: &Arguments,
        overrides: &[ConfigOverride],
    ) -> bool {
        has_no_verify(subcommand, arguments)
            || overrides
                .iter()
                .any(|setting| setting.key == HOOKS_PATH_KEY)
            || HOOK_DISABLING_VARIABLES
                .iter()
                .any(|name| self.scope.is_assigned(name))
            || self.scope.environment_cleared
            || self.hides_agent_marker()
    }

    /// Whether the command may have emptied a variable by which git hooks recognise an agent.
    pub(in crate::shell::programs) fn hides_agent_marker(&self) -> bool {
        self.context
            .agent_markers
            .iter()
            .filter_map(|name| self.scope.possible_values(name))
            .any(|values| values.iter().any(|value| value.concat().is_empty()))
    }

    pub(in crate::shell::programs) fn emit_all_hooks_skipped(&mut self) {
        self.emit(ActionKind::SkipHooks(GitStage::Commit));
        let any_branch = Some(vec![GAP.into()]);
        self.emit_on_branches(ActionKind::SkipHooks(GitStage::Push), any_branch);
    }
}

fn has_no_verify(subcommand: &str, arguments: &Arguments) -> bool {
    if subcommand == "commit" && arguments.has(&["-n"]) {
        return true;
    }
    arguments
        .flags
        .iter()
        .any(|flag| flag.name.starts_with(NO_VERIFY_PREFIX))
}
