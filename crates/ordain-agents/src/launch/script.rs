//! What the scripted model is to do, in terms that every agent has.

use std::path::PathBuf;

use super::NativeToolCall;

/// The task that a sub-agent is given, by which its requests are known.
pub(crate) const SUB_AGENT_TASK: &str = "Carry out the part that the scripted model delegated.";

/// One use of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScriptedCall {
    /// Read a file, the way that this agent's model would.
    Read(PathBuf),
    /// Create a file with this content.
    Write(PathBuf, String),
    /// Run a shell command.
    Shell(String),
    /// Start a general sub-agent, with no copy of the conversation: see [`ScriptStep::delegate`].
    Delegate,
    /// Any tool, in the agent's own terms.
    Tool(NativeToolCall),
}

/// One reply of the model. Once the steps run out, it answers in words, which ends the turn.
pub struct ScriptStep<'a> {
    pub(super) calls: Vec<ScriptedCall>,
    pub(super) tokens: u64,
    pub(super) sub_agent: Vec<ScriptStep<'a>>,
    pub(super) before: Option<Box<dyn FnOnce() + 'a>>,
}

impl<'a> ScriptStep<'a> {
    /// The usage that a reply reports unless told otherwise.
    pub(super) const DEFAULT_TOKENS: u64 = 10;
    /// Past the point at which every agent compacts. The largest context window holds a million tokens.
    const FULL_CONTEXT_TOKENS: u64 = 990_000;

    /// Several calls in one reply, which most agents run at the same time.
    pub fn parallel(calls: impl IntoIterator<Item = ScriptedCall>) -> Self {
        Self {
            calls: calls.into_iter().collect(),
            tokens: Self::DEFAULT_TOKENS,
            sub_agent: Vec::new(),
            before: None,
        }
    }

    /// Reads the file at an absolute path.
    pub fn read(path: impl Into<PathBuf>) -> Self {
        Self::parallel([ScriptedCall::Read(path.into())])
    }

    /// Creates the file at an absolute path.
    pub fn write(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Self::parallel([ScriptedCall::Write(path.into(), content.into())])
    }

    /// Runs a shell command.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::parallel([ScriptedCall::Shell(command.into())])
    }

    /// Calls a tool by the agent's own name for it.
    pub fn tool(name: &str, input: serde_json::Value) -> Self {
        NativeToolCall::new(name, input).into()
    }

    /// Starts a sub-agent whose model takes `steps`, and waits for it.
    pub fn delegate(steps: impl IntoIterator<Item = Self>) -> Self {
        Self {
            sub_agent: steps.into_iter().collect(),
            ..Self::parallel([ScriptedCall::Delegate])
        }
    }

    /// Reports that the conversation has grown to this many tokens.
    #[must_use]
    pub fn with_token_count(self, tokens: u64) -> Self {
        Self { tokens, ..self }
    }

    /// Reports a full context window, so that the agent compacts the conversation before its next request.
    #[must_use]
    pub fn filling_the_context(self) -> Self {
        self.with_token_count(Self::FULL_CONTEXT_TOKENS)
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

impl From<NativeToolCall> for ScriptStep<'_> {
    fn from(call: NativeToolCall) -> Self {
        Self::parallel([ScriptedCall::Tool(call)])
    }
}
