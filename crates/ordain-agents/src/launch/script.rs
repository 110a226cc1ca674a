//! What the stand-in model is to do, in terms that every agent has.

use std::path::PathBuf;

use super::ToolCall;

/// The task that a sub-agent is given, by which its requests are known.
pub(crate) const SUB_AGENT_TASK: &str = "Carry out the part that the stand-in model delegated.";

/// One use of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// Read a file, the way that this agent's model would.
    Read(PathBuf),
    /// Create a file with this content.
    Write(PathBuf, String),
    /// Run a shell command.
    Shell(String),
    /// Start a general sub-agent, with no copy of the conversation: see [`Step::delegate`].
    Delegate,
    /// Any tool, in the agent's own terms.
    Tool(ToolCall),
}

/// One reply of the model. Once the steps run out, it answers in words, which ends the turn.
pub struct Step<'a> {
    pub(super) calls: Vec<Call>,
    pub(super) tokens: u64,
    pub(super) sub_agent: Vec<Step<'a>>,
    pub(super) before: Option<Box<dyn FnOnce() + 'a>>,
}

impl<'a> Step<'a> {
    /// The usage that a reply reports unless told otherwise.
    pub(super) const FEW_TOKENS: u64 = 10;

    /// Several calls in one reply, which most agents run at the same time.
    pub fn parallel(calls: impl IntoIterator<Item = Call>) -> Self {
        Self {
            calls: calls.into_iter().collect(),
            tokens: Self::FEW_TOKENS,
            sub_agent: Vec::new(),
            before: None,
        }
    }

    /// Reads the file at an absolute path.
    pub fn read(path: impl Into<PathBuf>) -> Self {
        Self::parallel([Call::Read(path.into())])
    }

    /// Creates the file at an absolute path.
    pub fn write(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Self::parallel([Call::Write(path.into(), content.into())])
    }

    /// Runs a shell command.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::parallel([Call::Shell(command.into())])
    }

    /// Calls a tool by the agent's own name for it.
    pub fn tool(name: &str, input: serde_json::Value) -> Self {
        ToolCall::new(name, input).into()
    }

    /// Starts a sub-agent whose model takes `steps`, and waits for it.
    pub fn delegate(steps: impl IntoIterator<Item = Self>) -> Self {
        Self {
            sub_agent: steps.into_iter().collect(),
            ..Self::parallel([Call::Delegate])
        }
    }

    /// Reports that the conversation has grown to this many tokens.
    #[must_use]
    pub fn reporting(self, tokens: u64) -> Self {
        Self { tokens, ..self }
    }

    /// Reports a full context window, so that the agent compacts the conversation before its next request.
    #[must_use]
    pub fn filling_the_context(self) -> Self {
        self.reporting(990_000)
    }

    /// Runs `action` when the request for this step has arrived, before the reply is sent.
    #[must_use]
    pub fn before(self, action: impl FnOnce() + 'a) -> Self {
        Self {
            before: Some(Box::new(action)),
            ..self
        }
    }
}

impl From<ToolCall> for Step<'_> {
    fn from(call: ToolCall) -> Self {
        Self::parallel([Call::Tool(call)])
    }
}
