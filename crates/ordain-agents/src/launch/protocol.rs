//! A model's reply, in each of the four APIs that agents speak.

use std::fmt::Write;

use serde_json::{Value, json};

/// An API between an agent and its model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelApi {
    /// Anthropic's Messages API.
    Messages,
    /// OpenAI's Responses API.
    Responses,
    /// OpenAI's Chat Completions API.
    ChatCompletions,
    /// Google's Gemini API.
    GenerateContent,
}

/// A call of one of an agent's tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NativeToolCall {
    /// The tool's name.
    pub name: String,
    /// The group that the tool belongs to, in the Responses API.
    pub namespace: Option<&'static str>,
    /// An object of arguments; in the Responses API, a string for a tool that takes free text.
    pub input: Value,
}

impl NativeToolCall {
    /// A call of a tool that belongs to no group.
    pub fn new(name: &str, input: Value) -> Self {
        Self {
            name: name.to_owned(),
            namespace: None,
            input,
        }
    }
}

/// What the model says: `calls`, or `text` if there are none.
pub(super) struct ModelReply {
    /// Unique in a conversation, across resumes too.
    pub id: String,
    pub calls: Vec<NativeToolCall>,
    pub text: &'static str,
    pub tokens: u64,
}

/// The body of an HTTP response.
pub(super) enum ResponseBody {
    Json(Value),
    Events(String),
}

impl ModelApi {
    pub(super) fn render(self, reply: &ModelReply, path: &str, request: &Value) -> ResponseBody {
        match self {
            Self::Messages if path.contains("/count_tokens") => {
                ResponseBody::Json(json!({ "input_tokens": reply.tokens }))
            }
            Self::Messages => messages(reply, request),
            Self::Responses => responses(reply),
            Self::ChatCompletions => chat_completions(reply, request),
            Self::GenerateContent => generate_content(reply, path),
        }
    }
}

impl ModelReply {
    /// Each call as `call` writes it, given its position and an id; with no calls, `text`.
    fn parts(
        &self,
        text: Value,
        call: impl Fn(usize, String, &NativeToolCall) -> Value,
    ) -> Vec<Value> {
        if self.calls.is_empty() {
            return vec![text];
        }
        self.calls
            .iter()
            .enumerate()
            .map(|(at, each)| call(at, format!("call_{}_{at}", self.id), each))
            .collect()
    }
}

fn messages(reply: &ModelReply, request: &Value) -> ResponseBody {
    let blocks = reply.parts(json!({ "type": "text", "text": reply.text }), |_, id, call| json!({ "type": "tool_use", "id": id, "name": call.name, "input": call.input }));
    let stop_reason = if reply.calls.is_empty() {
        "end_turn"
    } else {
        "tool_use"
    };
    let usage = json!({ "input_tokens": reply.tokens, "output_tokens": 1 });
    let message = |content: &[Value], stop_reason: Option<&str>| {
        json!({
            "id": format!("msg_{}", reply.id), "type": "message", "role": "assistant", "model": request["model"],
            "content": content, "stop_reason": stop_reason, "usage": usage,
        })
    };
    if request["stream"] != true {
        return ResponseBody::Json(message(&blocks, Some(stop_reason)));
    }
    let mut events = vec![json!({ "type": "message_start", "message": message(&[], None) })];
    for (index, mut block) in blocks.into_iter().enumerate() {
        // A block opens empty, and its content follows as a delta.
        let delta = match block.get_mut("input") {
            Some(input) => {
                json!({ "type": "input_json_delta", "partial_json": std::mem::replace(input, json!({})).to_string() })
            }
            None => {
                json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) })
            }
        };
        events.extend([
            json!({ "type": "content_block_start", "index": index, "content_block": block }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]);
    }
    events.push(
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
    );
    events.push(json!({ "type": "message_stop" }));
    ResponseBody::Events(stream(&events))
}

fn responses(reply: &ModelReply) -> ResponseBody {
    let text = json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": reply.text }] });
    let items = reply.parts(text, |_, id, call| {
        let mut item = match &call.input {
            Value::String(text) => json!({ "type": "custom_tool_call", "input": text }),
            arguments => json!({ "type": "function_call", "arguments": arguments.to_string() }),
        };
        item["call_id"] = id.into();
        item["name"] = call.name.as_str().into();
        item["namespace"] = call.namespace.into();
        item
    });
    let id = format!("resp_{}", reply.id);
    let usage =
        json!({ "input_tokens": reply.tokens, "output_tokens": 0, "total_tokens": reply.tokens });
    let mut events = vec![json!({ "type": "response.created", "response": { "id": id } })];
    events.extend(
        items
            .into_iter()
            .map(|item| json!({ "type": "response.output_item.done", "item": item })),
    );
    events.push(json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }));
    ResponseBody::Events(stream(&events))
}

fn chat_completions(reply: &ModelReply, request: &Value) -> ResponseBody {
    let deltas = reply.parts(json!({ "role": "assistant", "content": reply.text }), |index, id, call| {
        let function = json!({ "name": call.name, "arguments": call.input.to_string() });
        json!({ "role": "assistant", "tool_calls": [{ "index": index, "id": id, "type": "function", "function": function }] })
    });
    let chunk = |delta: Value, finish_reason: Option<&str>| {
        json!({
            "id": format!("chat_{}", reply.id), "object": "chat.completion.chunk", "created": 0, "model": request["model"],
            "choices": [{ "index": 0, "delta": delta, "finish_reason": finish_reason }],
        })
    };
    let mut last = chunk(
        json!({}),
        Some(if reply.calls.is_empty() {
            "stop"
        } else {
            "tool_calls"
        }),
    );
    last["usage"] = json!({ "prompt_tokens": reply.tokens, "completion_tokens": 1, "total_tokens": reply.tokens + 1 });
    let chunks: Vec<_> = deltas
        .into_iter()
        .map(|delta| chunk(delta, None))
        .chain([last])
        .collect();
    ResponseBody::Events(stream(&chunks) + "data: [DONE]\n\n")
}

fn generate_content(reply: &ModelReply, path: &str) -> ResponseBody {
    if path.contains(":countTokens") {
        return ResponseBody::Json(json!({ "totalTokens": reply.tokens }));
    }
    let parts = reply.parts(
        json!({ "text": reply.text }),
        |_, _, call| json!({ "functionCall": { "name": call.name, "args": call.input } }),
    );
    let response = json!({
        "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" }],
        "usageMetadata": { "promptTokenCount": reply.tokens, "totalTokenCount": reply.tokens },
    });
    if path.contains(":stream") {
        ResponseBody::Events(stream(&[response]))
    } else {
        ResponseBody::Json(response)
    }
}

/// Server-sent events, each named after its `type` if it has one.
fn stream(events: &[Value]) -> String {
    events.iter().fold(String::new(), |mut stream, event| {
        if let Some(name) = event["type"].as_str() {
            let _ = writeln!(stream, "event: {name}");
        }
        let _ = writeln!(stream, "data: {event}\n");
        stream
    })
}
