//! A model's reply, in each of the four APIs that agents speak.

use std::fmt::Write;
use std::mem;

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
    fn call_id(&self, index: usize) -> String {
        format!("call_{}_{index}", self.id)
    }
}

fn messages(reply: &ModelReply, request: &Value) -> ResponseBody {
    let mut blocks = Vec::new();
    for (index, call) in reply.calls.iter().enumerate() {
        let id = reply.call_id(index);
        blocks
            .push(json!({ "type": "tool_use", "id": id, "name": call.name, "input": call.input }));
    }
    let mut stop_reason = "tool_use";
    if blocks.is_empty() {
        blocks.push(json!({ "type": "text", "text": reply.text }));
        stop_reason = "end_turn";
    }
    let usage = json!({ "input_tokens": reply.tokens, "output_tokens": 1 });
    let mut message = json!({
        "id": format!("msg_{}", reply.id),
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "stop_reason": null,
        "usage": usage,
    });
    if request["stream"] != true {
        message["content"] = blocks.into();
        message["stop_reason"] = stop_reason.into();
        return ResponseBody::Json(message);
    }

    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let delta = take_delta(&mut block);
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
    ResponseBody::Events(event_stream(&events))
}

/// Moves a block's content into a delta: in a stream, a block opens empty.
fn take_delta(block: &mut Value) -> Value {
    if let Some(input) = block.get_mut("input") {
        let input = mem::replace(input, json!({}));
        return json!({ "type": "input_json_delta", "partial_json": input.to_string() });
    }
    let text = mem::replace(&mut block["text"], json!(""));
    json!({ "type": "text_delta", "text": text })
}

fn responses(reply: &ModelReply) -> ResponseBody {
    let mut items = Vec::new();
    for (index, call) in reply.calls.iter().enumerate() {
        let mut item = match &call.input {
            Value::String(text) => json!({ "type": "custom_tool_call", "input": text }),
            arguments => json!({ "type": "function_call", "arguments": arguments.to_string() }),
        };
        item["call_id"] = reply.call_id(index).into();
        item["name"] = call.name.as_str().into();
        item["namespace"] = call.namespace.into();
        items.push(item);
    }
    if items.is_empty() {
        let content = json!([{ "type": "output_text", "text": reply.text }]);
        items.push(json!({ "type": "message", "role": "assistant", "content": content }));
    }

    let id = format!("resp_{}", reply.id);
    let usage =
        json!({ "input_tokens": reply.tokens, "output_tokens": 0, "total_tokens": reply.tokens });
    let mut events = vec![json!({ "type": "response.created", "response": { "id": id } })];
    for item in items {
        events.push(json!({ "type": "response.output_item.done", "item": item }));
    }
    events.push(json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }));
    ResponseBody::Events(event_stream(&events))
}

fn chat_completions(reply: &ModelReply, request: &Value) -> ResponseBody {
    let mut deltas = Vec::new();
    for (index, call) in reply.calls.iter().enumerate() {
        let tool_call = json!({
            "index": index,
            "id": reply.call_id(index),
            "type": "function",
            "function": { "name": call.name, "arguments": call.input.to_string() },
        });
        deltas.push(json!({ "role": "assistant", "tool_calls": [tool_call] }));
    }
    let mut finish_reason = "tool_calls";
    if deltas.is_empty() {
        deltas.push(json!({ "role": "assistant", "content": reply.text }));
        finish_reason = "stop";
    }

    let mut chunks: Vec<_> = deltas
        .iter()
        .map(|delta| chat_chunk(reply, request, delta))
        .collect();
    let mut last = chat_chunk(reply, request, &json!({}));
    last["choices"][0]["finish_reason"] = finish_reason.into();
    last["usage"] = json!({
        "prompt_tokens": reply.tokens,
        "completion_tokens": 1,
        "total_tokens": reply.tokens + 1,
    });
    chunks.push(last);
    ResponseBody::Events(event_stream(&chunks) + "data: [DONE]\n\n")
}

fn chat_chunk(reply: &ModelReply, request: &Value, delta: &Value) -> Value {
    json!({
        "id": format!("chat_{}", reply.id),
        "object": "chat.completion.chunk",
        "created": 0,
        "model": request["model"],
        "choices": [{ "index": 0, "delta": delta, "finish_reason": null }],
    })
}

fn generate_content(reply: &ModelReply, path: &str) -> ResponseBody {
    if path.contains(":countTokens") {
        return ResponseBody::Json(json!({ "totalTokens": reply.tokens }));
    }
    let mut parts = Vec::new();
    for call in &reply.calls {
        parts.push(json!({ "functionCall": { "name": call.name, "args": call.input } }));
    }
    if parts.is_empty() {
        parts.push(json!({ "text": reply.text }));
    }
    let response = json!({
        "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" }],
        "usageMetadata": { "promptTokenCount": reply.tokens, "totalTokenCount": reply.tokens },
    });
    if path.contains(":stream") {
        ResponseBody::Events(event_stream(&[response]))
    } else {
        ResponseBody::Json(response)
    }
}

/// Server-sent events, each named after its `type` if it has one.
fn event_stream(events: &[Value]) -> String {
    let mut stream = String::new();
    // Writing to a string cannot fail.
    for event in events {
        if let Some(name) = event["type"].as_str() {
            let _ = writeln!(stream, "event: {name}");
        }
        let _ = writeln!(stream, "data: {event}\n");
    }
    stream
}
