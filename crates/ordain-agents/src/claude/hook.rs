//! The hooks of Claude.

use super::Claude;
use crate::hook::{Hooks, Subscription};

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::new("SessionStart", 14),
    Subscription::new("SubagentStart", 14),
    Subscription::new("UserPromptSubmit", 7),
    Subscription::new("PreToolUse", 1),
    Subscription::new("PostToolBatch", 7),
];

impl Hooks for Claude {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }
}
