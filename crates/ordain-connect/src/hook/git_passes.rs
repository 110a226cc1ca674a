//! What an agent's hook does for the git hooks that come after it.

use std::path::Path;
use std::time::SystemTime;

use ordain_agents::hook::{HookEvent, HookEventKind, HookReply};
use ordain_rules::CallReview;
use ordain_rules::approvals::ApprovalStore;

use super::HookRun;
use crate::git_hooks::replacement;

/// For an agent that switches git's hooks off: makes the call run ordain's all the same.
pub(super) fn keep_hooks_on(
    run: HookRun<'_>,
    event: &HookEvent,
    project: &Path,
    review: &CallReview,
    reply: &mut HookReply,
) {
    if !run.protocol.switches_git_hooks_off()
        || !review.evaluation.has_rule_files
        || !replacement::is_needed(&review.actions, project)
    {
        return;
    }
    match replacement::provide(run.env) {
        Ok(folder) => reply.tool_input = run.protocol.with_git_hooks(event, &folder, run.env),
        Err(error) => reply.notices.push(format!(
            "ordain: git's hooks will not check this command, because they cannot be set up: {error}"
        )),
    }
}

/// Records the edits that were asked about and have now been made, so that their commit is not asked about too.
pub(super) fn confirm_edits(run: HookRun<'_>, event: &HookEvent) {
    if let HookEventKind::AfterTools(completed) = &event.kind
        && let Ok(store) = ApprovalStore::open(run.env, SystemTime::now())
    {
        for completed in completed {
            // A failure is safe: the commit hook asks again.
            let _ = store.confirm_edits(&event.session, &completed.call);
        }
    }
}
