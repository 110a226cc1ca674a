//! JSON-RPC 2.0, one message a line.

use std::fmt::Display;
use std::io::{self, BufRead, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ordain_system::text::strip_bom;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

/// The longest line that is read.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// What a method answers.
pub type RpcResult = Result<Box<RawValue>, RpcError>;

#[derive(Debug, Serialize)]
pub struct RpcError {
    code: i32,
    message: String,
}

/// The error codes: those that the standard defines, then ordain's own.
#[derive(Clone, Copy)]
pub enum ErrorCode {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    NoSuchSession = -32001,
    BadSettings = -32002,
    BadState = -32003,
}

impl ErrorCode {
    pub fn because(self, message: impl Display) -> RpcError {
        RpcError {
            code: self as i32,
            message: message.to_string(),
        }
    }
}

#[derive(Deserialize)]
struct RpcRequest<'a> {
    #[serde(default, borrow, deserialize_with = "present")]
    id: Option<&'a RawValue>,
    jsonrpc: Option<&'a RawValue>,
    method: Option<&'a RawValue>,
    params: Option<&'a RawValue>,
}

/// `"id": null` asks for an answer, and no `id` does not.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

#[derive(Serialize)]
struct RpcResponse<'a> {
    jsonrpc: &'static str,
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    outcome: RpcOutcome,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum RpcOutcome {
    Result(Box<RawValue>),
    Error(RpcError),
}

impl<'a> RpcResponse<'a> {
    fn new(id: Option<&'a RawValue>, answer: RpcResult) -> Self {
        Self {
            jsonrpc: "2.0",
            id,
            outcome: answer.map_or_else(RpcOutcome::Error, RpcOutcome::Result),
        }
    }
}

/// Answers requests until the input ends. `call` gets each method's name and its parameters as JSON.
pub fn serve(
    mut input: impl BufRead,
    mut output: impl Write,
    mut call: impl FnMut(&str, &str) -> RpcResult,
) -> io::Result<()> {
    let mut line = Vec::new();
    let mut reply = Vec::new();
    while input
        .by_ref()
        .take(MAX_LINE_BYTES)
        .read_until(b'\n', &mut line)?
        > 0
    {
        if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            let error = ErrorCode::InvalidRequest
                .because(format_args!("a request is at most {MAX_LINE_BYTES} bytes"));
            serde_json::to_writer(&mut reply, &RpcResponse::new(None, Err(error)))?;
        } else if !line.trim_ascii().is_empty() {
            answer_line(strip_bom(&line), &mut call, &mut reply)?;
        }
        if !reply.is_empty() {
            reply.push(b'\n');
            output.write_all(&reply)?;
            output.flush()?;
        }
        line.clear();
        reply.clear();
    }
    Ok(())
}

fn answer_line(
    line: &[u8],
    call: &mut impl FnMut(&str, &str) -> RpcResult,
    reply: &mut Vec<u8>,
) -> serde_json::Result<()> {
    let message: &RawValue = match serde_json::from_slice(line) {
        Ok(message) => message,
        Err(error) => {
            return serde_json::to_writer(
                reply,
                &RpcResponse::new(None, Err(ErrorCode::Parse.because(error))),
            );
        }
    };
    let is_batch = message.get().starts_with('[');
    let batch: Vec<&RawValue> = if is_batch {
        serde_json::from_str(message.get())?
    } else {
        Vec::new()
    };
    if batch.is_empty() {
        return answer(message, call)
            .map_or(Ok(()), |response| serde_json::to_writer(reply, &response));
    }
    let responses: Vec<_> = batch
        .into_iter()
        .filter_map(|message| answer(message, call))
        .collect();
    if responses.is_empty() {
        Ok(())
    } else {
        serde_json::to_writer(reply, &responses)
    }
}

fn answer<'a>(
    message: &'a RawValue,
    call: &mut impl FnMut(&str, &str) -> RpcResult,
) -> Option<RpcResponse<'a>> {
    let request = if message.get().starts_with('{') {
        serde_json::from_str(message.get()).ok()
    } else {
        None
    };
    let Some(RpcRequest {
        id,
        jsonrpc,
        method,
        params,
    }) = request
    else {
        return Some(malformed(None));
    };
    let method = method.and_then(|method| serde_json::from_str::<String>(method.get()).ok());
    let (Some(r#""2.0""#), Some(method)) = (jsonrpc.map(RawValue::get), method) else {
        return Some(malformed(id));
    };
    let params = params.map_or("{}", RawValue::get);
    let result = catch_unwind(AssertUnwindSafe(|| call(&method, params))).unwrap_or_else(|_| {
        Err(ErrorCode::Internal.because("ordain met a bug; the details are on standard error"))
    });
    // A request without an id is a notification, which gets no answer.
    Some(RpcResponse::new(Some(id?), result))
}

fn malformed(id: Option<&RawValue>) -> RpcResponse<'_> {
    let shape = r#"a request is an object with "jsonrpc": "2.0" and a "method" that is a string"#;
    RpcResponse::new(id, Err(ErrorCode::InvalidRequest.because(shape)))
}

/// Reads a method's parameters.
pub fn params<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, RpcError> {
    serde_json::from_str(json).map_err(|error| ErrorCode::InvalidParams.because(error))
}

/// Writes a method's result.
pub fn result(value: &impl Serialize) -> RpcResult {
    serde_json::value::to_raw_value(value).map_err(|error| ErrorCode::Internal.because(error))
}
