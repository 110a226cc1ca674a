//! The hooks of Codex.

use super::Codex;
use crate::hook::{Hooks, Subscription};

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::new("SessionStart", 1),
    Subscription::new("SubagentStart", 1),
    Subscription::new("UserPromptSubmit", 1),
    Subscription::new("PreToolUse", 1),
    Subscription::new("PostToolUse", 1),
];

impl Hooks for Codex {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }
}
