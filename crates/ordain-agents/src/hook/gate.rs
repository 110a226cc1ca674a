//! Putting tool calls to the rules.

use ordain_rules::Call;

use super::{Event, Handler, Reply};

pub(super) fn judge(_handler: Handler<'_>, _event: &Event, _calls: &[Call], _can_ask: bool) -> Reply {
    Reply::default()
}

pub(super) fn has_rules(_handler: Handler<'_>, _event: Option<&Event>, _input: &[u8]) -> bool {
    false
}
