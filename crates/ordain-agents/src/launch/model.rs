//! The stand-in model: it takes an agent's requests, keeps them, and answers from a script.

use std::collections::VecDeque;
use std::io::Read;

use serde_json::Value;
use tiny_http::{Header, Method, Response};

use super::protocol::{ModelReply, ResponseBody};
use super::script::SUB_AGENT_TASK;
use super::{Launch, ScriptStep, ScriptedCall};

/// What the user types.
pub(super) const PROMPT: &str = "Do as the stand-in model says.";
/// The answer to any request that is no turn. After compaction it stands for the conversation.
const SUMMARY: &str = "The stand-in model has nothing to report.";
const MAX_REQUEST_BYTES: u64 = 256 << 20;

/// Whose request it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    /// A turn of the user's conversation.
    Main,
    /// A turn of a sub-agent that [`ScriptStep::delegate`] started.
    SubAgent,
    /// The agent's own business: a title, a summary or a count.
    Aside,
}

/// One request that reached the model.
#[derive(Clone, Debug)]
pub struct ModelRequest {
    /// Whose it is.
    pub speaker: RequestKind,
    /// Its body.
    pub body: Value,
    /// Every string in the body, one after another: all that a model could have read.
    pub text: String,
}

impl ModelRequest {
    /// Whether the agent has replaced earlier turns with a summary.
    pub fn follows_compaction(&self) -> bool {
        self.text.contains(SUMMARY)
    }
}

pub(super) struct ScriptedModel<'a> {
    agent: &'a dyn Launch,
    version: Option<crate::Version>,
    steps: VecDeque<ScriptStep<'a>>,
    sub_agent_steps: VecDeque<ScriptStep<'a>>,
    /// Tells the ids of this run's calls from those of a session that it resumes.
    run: String,
    pub requests: Vec<ModelRequest>,
    /// Whether the main conversation has come back after its last step.
    pub is_finished: bool,
}

impl<'a> ScriptedModel<'a> {
    pub fn new(
        agent: &'a dyn Launch,
        version: Option<crate::Version>,
        steps: Vec<ScriptStep<'a>>,
        run: String,
    ) -> Self {
        Self {
            agent,
            version,
            steps: steps.into(),
            sub_agent_steps: VecDeque::new(),
            run,
            requests: Vec::new(),
            is_finished: false,
        }
    }

    pub fn serve(&mut self, mut request: tiny_http::Request) {
        let path = request.url().to_owned();
        let mut bytes = Vec::new();
        // A full address, or a tunnel, is meant for another host: the stand-in is also the agent's proxy.
        let is_ours = *request.method() == Method::Post && path.starts_with('/');
        let body = (is_ours
            && request
                .as_reader()
                .take(MAX_REQUEST_BYTES)
                .read_to_end(&mut bytes)
                .is_ok())
        .then(|| serde_json::from_slice(&bytes).ok())
        .flatten();
        let (status, kind, text) = match body.map(|body| self.answer(&path, body)) {
            Some(ResponseBody::Json(value)) => (200, "application/json", value.to_string()),
            Some(ResponseBody::Events(events)) => (200, "text/event-stream", events),
            None => (404, "text/plain", String::new()),
        };
        let header = Header::from_bytes("content-type", kind).expect("the header is ASCII");
        // An agent that has hung up will show that by how it ends.
        let _ = request.respond(
            Response::from_data(text)
                .with_status_code(status)
                .with_header(header),
        );
    }

    fn answer(&mut self, path: &str, body: Value) -> ResponseBody {
        let mut text = String::new();
        gather_strings(&body, &mut text);
        let speaker = if !self.agent.is_turn(path, &body) {
            RequestKind::Aside
        } else if text.contains(SUB_AGENT_TASK) && !text.contains(PROMPT) && !text.contains(SUMMARY)
        {
            RequestKind::SubAgent
        } else {
            RequestKind::Main
        };
        let step = self.next_step(speaker);
        self.is_finished |= speaker == RequestKind::Main && step.is_none();
        let reply = ModelReply {
            id: format!("{}_{}", self.run, self.requests.len()),
            calls: step
                .iter()
                .flat_map(|step| &step.calls)
                .map(|call| self.agent.tool_call(call, &body))
                .collect(),
            text: if speaker == RequestKind::Aside {
                SUMMARY
            } else {
                "Done."
            },
            tokens: step.map_or(ScriptStep::FEW_TOKENS, |step| step.tokens),
        };
        let payload = self
            .agent
            .protocol(self.version)
            .render(&reply, path, &body);
        self.requests.push(ModelRequest {
            speaker,
            body,
            text,
        });
        payload
    }

    fn next_step(&mut self, speaker: RequestKind) -> Option<ScriptStep<'a>> {
        let mut step = match speaker {
            RequestKind::Main => self.steps.pop_front()?,
            RequestKind::SubAgent => self.sub_agent_steps.pop_front()?,
            RequestKind::Aside => return None,
        };
        if let Some(action) = step.before.take() {
            action();
        }
        if step.calls.contains(&ScriptedCall::Delegate) {
            self.sub_agent_steps = std::mem::take(&mut step.sub_agent).into();
            self.sub_agent_steps
                .extend(self.agent.end_of_sub_agent().map(ScriptStep::from));
            if let Some(wait) = self.agent.wait_for_sub_agent() {
                self.steps.push_front(wait.into());
            }
        }
        Some(step)
    }
}

fn gather_strings(value: &Value, text: &mut String) {
    match value {
        Value::String(string) => text.extend([string, "\n"]),
        Value::Array(items) => items.iter().for_each(|item| gather_strings(item, text)),
        Value::Object(members) => members
            .values()
            .for_each(|member| gather_strings(member, text)),
        _ => {}
    }
}
