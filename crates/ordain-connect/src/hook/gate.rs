//! Putting tool calls to the rules.

use std::path::{Path, PathBuf};

use ordain_agents::hook::{CallDecision, HookEvent, HookReply};
use ordain_agents::install::hook_settings_files;
use ordain_agents::markers;
use ordain_rules::{Guard, GuardOutcome, ToolCall, rules_exist};
use ordain_system::fs::Disk;
use ordain_system::{Env, git};

use super::HookRun;

pub(super) fn judge(
    run: HookRun<'_>,
    event: &HookEvent,
    calls: &[ToolCall],
    can_ask: bool,
) -> HookReply {
    let mut reply = HookReply::default();
    if calls.is_empty() {
        return reply;
    }
    let start = start_folder(run, event);
    let guard = Guard {
        env: run.env,
        project: git::root(&Disk, start).unwrap_or(start),
        session: &event.session,
        hook_files: &|| hook_files(run.env),
        agent_markers: &markers::all().collect::<Vec<_>>(),
        can_ask,
    };
    for call in calls {
        let review = guard.review(call);
        reply.rules.extend(
            review
                .violations
                .iter()
                .map(|violation| violation.id.clone()),
        );
        match guard.answer_reviewed(call, &review) {
            GuardOutcome::Allow => {}
            GuardOutcome::Warn(warning) => {
                reply.notices.push(warning.clone());
                reply.context = Some(warning);
            }
            GuardOutcome::Ask(question) => reply.decision = CallDecision::Ask(question),
            GuardOutcome::Deny(refusal) => {
                return HookReply {
                    decision: CallDecision::Deny(refusal),
                    rules: reply.rules,
                    ..HookReply::default()
                };
            }
        }
    }
    reply
}

/// The folder whose rules go wherever the agent does. An event's own folder may be just that of one command.
fn start_folder<'a>(run: HookRun<'a>, event: &'a HookEvent) -> &'a Path {
    match &event.start {
        Some(start) => start,
        None if run.cwd != event.cwd && rules_exist(run.cwd, run.env) => run.cwd,
        None => &event.cwd,
    }
}

/// The files by which an agent could switch ordain off, for itself or for another agent.
pub fn hook_files(env: &Env) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for &agent in ordain_agents::ALL {
        let settings = hook_settings_files(agent, env);
        files.extend(settings.files);
        files.extend(settings.in_any_folder.iter().map(PathBuf::from));
    }
    files
}
