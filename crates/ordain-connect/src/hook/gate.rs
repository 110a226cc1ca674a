//! Putting tool calls to the rules.

use std::path::{Path, PathBuf};

use ordain_agents::hook::{CallDecision, HookEvent, HookReply};
use ordain_agents::install;
use ordain_rules::{Guard, GuardOutcome, ToolCall, rules_exist};
use ordain_system::fs::Disk;
use ordain_system::{Env, git};

use super::HookRun;

pub(super) fn judge(
    handler: HookRun<'_>,
    event: &HookEvent,
    calls: &[ToolCall],
    can_ask: bool,
) -> HookReply {
    let mut reply = HookReply::default();
    if calls.is_empty() {
        return reply;
    }
    let start = start(handler, event);
    let project = git::root(&Disk, start).unwrap_or(start);
    let hook_files = || hook_files(handler.env);
    let guard = Guard {
        env: handler.env,
        project,
        session: &event.session,
        hook_files: &hook_files,
        can_ask,
    };
    for call in calls {
        match guard.answer(call) {
            GuardOutcome::Allow => {}
            GuardOutcome::Warn(warning) => {
                reply.notices.push(warning.clone());
                reply.context = Some(warning);
            }
            GuardOutcome::Ask(question) => reply.verdict = CallDecision::Ask(question),
            GuardOutcome::Deny(refusal) => {
                return HookReply {
                    verdict: CallDecision::Deny(refusal),
                    ..HookReply::default()
                };
            }
        }
    }
    reply
}

/// The folder whose rules go wherever the agent does. An event's own folder may be just that of one command.
fn start<'a>(handler: HookRun<'a>, event: &'a HookEvent) -> &'a Path {
    let hook_runs_elsewhere = || handler.cwd != event.cwd && rules_exist(handler.cwd, handler.env);
    event.start.as_deref().unwrap_or_else(|| {
        if hook_runs_elsewhere() {
            handler.cwd
        } else {
            &event.cwd
        }
    })
}

/// The files by which an agent could unhook ordain, from itself or from another agent.
pub fn hook_files(env: &Env) -> Vec<PathBuf> {
    let controls = ordain_agents::ALL
        .iter()
        .map(|&agent| install::hook_settings_files(agent, env));
    let files = controls.flat_map(|it| {
        it.files
            .into_iter()
            .chain(it.in_any_folder.iter().map(PathBuf::from))
    });
    files.collect()
}
