//! Who is acting: an agent or a person.

/// The variable that `ordain run` sets, and that any other harness can set to be known as an agent.
pub const OWN_MARKER: &str = "ORDAIN_AGENT";

/// Who is acting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// A coding agent, to whom every rule applies.
    Agent,
    /// A person, or someone who may be one. Only rules for `everyone` apply.
    Anyone,
}
