//! A command for a shell that may be PowerShell or bash.

use std::path::Path;

use super::{actions, powershell_actions};
use crate::action::{Action, ActionKind, UnanalyzableReason};
use crate::context::EvalContext;

/// The actions of both readings. Most PowerShell looks to bash like commands that are computed, so
/// of valid PowerShell the bash reading adds only what is certain.
pub(crate) fn powershell_or_bash_actions(
    command: &str,
    cwd: &Path,
    context: EvalContext,
) -> Vec<Action> {
    let mut found = powershell_actions(command, cwd, context);
    let mut as_bash = actions(command, cwd, context);
    if matches!(&found[..], [only] if is_syntax_error(only)) {
        return as_bash;
    }
    as_bash.retain(|action| action.certain && !matches!(action.kind, ActionKind::Unknown { .. }));
    let kinds = found.iter().map(|action| &action.kind);
    if !kinds.eq(as_bash.iter().map(|action| &action.kind)) {
        found.append(&mut as_bash);
    }
    found
}

fn is_syntax_error(action: &Action) -> bool {
    matches!(
        action.kind,
        ActionKind::Unknown {
            reason: UnanalyzableReason::Syntax,
            source: None
        }
    )
}
