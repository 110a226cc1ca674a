//! How an agent's hooks speak.

/// How an agent calls ordain, and how ordain answers.
pub trait Hooks {
    /// The events that `ordain install` registers in the agent's settings; none for an agent that takes a plugin.
    fn subscriptions(&self) -> &'static [Subscription] {
        &[]
    }
}

/// One event of an agent that ordain listens to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subscription {
    /// The agent's name for the event.
    pub event: &'static str,
    /// The agent's pattern for the tools that it concerns; `None` for all.
    pub matcher: Option<&'static str>,
    /// How many handlers share the event. The first is `ordain hook AGENT`; the others add `--part N`, from 2.
    pub handlers: u8,
}

impl Subscription {
    pub(crate) const fn new(event: &'static str, handlers: u8) -> Self {
        Self { event, matcher: None, handlers }
    }
}
