//! The hooks of Gemini.

use super::Gemini;
use crate::hook::{Hooks, Subscription};

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::new("SessionStart", 1),
    Subscription::new("BeforeAgent", 1),
    Subscription::new("BeforeTool", 1),
    Subscription::new("AfterTool", 1),
];

impl Hooks for Gemini {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }
}
