//! Chooses the version of the agent that a hook predicts by.

use std::borrow::Cow;

use ordain_agents::hook::{HookEvent, HookEventKind, HookReply, StartReason};

use super::HookRun;
use crate::prove::PROVING_VARIABLE;
use crate::status::version::VersionRecord;

/// The event with the version to predict by. If that version is unverified, a new session's reply says so.
pub(super) fn resolve_version<'e>(
    run: HookRun<'_>,
    event: &'e HookEvent,
    reply: &mut HookReply,
) -> Cow<'e, HookEvent> {
    let releases = run.agent.releases();
    let delivers = !matches!(
        event.kind,
        HookEventKind::BeforeTool { .. } | HookEventKind::Other
    );
    if !delivers
        || event
            .version
            .is_some_and(|version| releases.is_tested(version))
    {
        return Cow::Borrowed(event);
    }
    let record = VersionRecord::read(run.agent, run.env);
    let Some(mut version) = event.version.or(record.version()) else {
        return Cow::Borrowed(event);
    };

    // `prove` tests whether the version behaves as predicted, so the hooks must take it to do so.
    if !releases.is_tested(version)
        && !record.is_verified(version, releases)
        && !run.env.is_on(PROVING_VARIABLE)
    {
        if run.part == 1 && event.kind == HookEventKind::Start(StartReason::Fresh) {
            let agent = run.agent.identity();
            reply.notices.push(format!(
                "ordain: {} {version} is unverified; run `ordain prove --agent {}` once",
                agent.title, agent.id
            ));
        }
        if let Some(cautious) = releases.cautious {
            version = version.min(cautious);
        }
    }
    Cow::Owned(HookEvent {
        version: Some(version),
        ..event.clone()
    })
}
