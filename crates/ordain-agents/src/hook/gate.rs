//! Putting tool calls to the rules.

use std::path::{Path, PathBuf};

use ordain_instructions::fs::Disk;
use ordain_instructions::{Env, git};
use ordain_rules::{Answer, Call, Guard, rules_exist};

use super::{Event, Handler, Reply, Verdict};
use crate::install;

pub(super) fn judge(handler: Handler<'_>, event: &Event, calls: &[Call], can_ask: bool) -> Reply {
    let mut reply = Reply::default();
    if calls.is_empty() {
        return reply;
    }
    let start = start(handler, event);
    let project = git::find_root(&Disk, start, &[".git"]).unwrap_or(start);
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
            Answer::Allow => {}
            Answer::Warn(warning) => {
                reply.notices.push(warning.clone());
                reply.context = Some(warning);
            }
            Answer::Ask(question) => reply.verdict = Verdict::Ask(question),
            Answer::Deny(refusal) => {
                return Reply {
                    verdict: Verdict::Deny(refusal),
                    ..Reply::default()
                };
            }
        }
    }
    reply
}

/// The folder whose rules go wherever the agent does. An event's own folder may be just that of one command.
fn start<'a>(handler: Handler<'a>, event: &'a Event) -> &'a Path {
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
    let controls = crate::ALL
        .iter()
        .map(|&agent| install::controls(agent, env));
    let files = controls.flat_map(|it| {
        it.files
            .into_iter()
            .chain(it.in_any_folder.iter().map(PathBuf::from))
    });
    files.collect()
}
