//! What the readers share: the line being read, the calls that wait for a result, and the faults so far.

use std::collections::VecDeque;
use std::io::{
    Seek, {self},
};
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use jiff::Timestamp;
use memchr::memmem::Finder;
use ordain_instructions::frame;
use ordain_rules::ToolCall;
use ordain_system::text;
use serde::Deserialize;

use super::{
    Blocks, CallOutcome, Json, LineNumber, LogError, LogErrorKind, LogEvent, LogGap, LoggedSession,
    Opened, TextChannel, ToolUse, json, scanner,
};

const BLOCK_BYTES: usize = 256 << 10;
const USUAL_LINE_BYTES: usize = 1 << 10;
/// From this size on, a second thread helps with one log.
const LARGE_LOG_BYTES: u64 = 16 << 20;
/// The most calls that wait for their result. Beyond that the oldest is taken to have none.
const MAX_WAITING: usize = 256;
/// The most faults of one log that are told apart by a name from it.
const MAX_FAULTS: usize = 32;

/// What starts a file that ordain delivered. Every text is searched for it.
static FRAME: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("ordain-file path="));

/// The meaning of a log that has one JSON record a line.
pub(crate) trait LogFormat: Send {
    type Record<'a>: Deserialize<'a>;

    fn take(&mut self, record: &Self::Record<'_>, log: &mut LogRecorder<'_>);
}

/// Passes what a reader finds on to the observer of a [replay](LoggedSession::replay).
pub struct LogRecorder<'a> {
    session: &'a LoggedSession,
    observer: &'a mut (dyn FnMut(LineNumber, LogEvent<'_>) + Send),
    pub(crate) line: LineNumber,
    /// Where the model's latest reply starts.
    reply: Option<LineNumber>,
    waiting: VecDeque<ToolUse>,
    faults: Vec<LogError>,
}

impl<'a> LogRecorder<'a> {
    pub(super) fn new(
        session: &'a LoggedSession,
        observer: &'a mut (dyn FnMut(LineNumber, LogEvent<'_>) + Send),
    ) -> Self {
        Self {
            session,
            observer,
            line: 0,
            reply: None,
            waiting: VecDeque::new(),
            faults: Vec::new(),
        }
    }

    pub(crate) fn tell(&mut self, event: LogEvent<'_>) {
        (self.observer)(self.line, event);
    }

    /// A reply of the model starts at this line.
    pub(crate) fn replied(&mut self, time: Option<Timestamp>) {
        self.reply = Some(self.line);
        self.tell(LogEvent::Replied(time));
    }

    pub(crate) fn has_replied(&self) -> bool {
        self.reply.is_some()
    }

    /// Text entered the context. The files that ordain put in it are told too.
    pub(crate) fn shown(&mut self, channel: TextChannel, text: Json<'_>) {
        if !text.is_set() {
            return;
        }
        self.tell(LogEvent::Shown(channel, text));
        if FRAME.find(text.raw().as_bytes()).is_some() {
            let text = json::with_brackets(&text.text());
            for section in frame::sections(&text).filter(|section| section.text.is_some()) {
                self.tell(LogEvent::Loaded {
                    file: section.path.as_ref(),
                    by_ordain: true,
                });
            }
        }
    }

    /// The agent loaded this instruction file.
    pub(crate) fn loaded(&mut self, file: &str) {
        self.tell(LogEvent::Loaded {
            file: file.as_ref(),
            by_ordain: false,
        });
    }

    /// The agent loaded each file that `text` names on a line between `before` and `after`.
    pub(crate) fn loaded_under(&mut self, text: Json<'_>, before: &str, after: &str) {
        if text.mentions(before) {
            // The first line of a string follows its quote.
            for line in text
                .text()
                .lines()
                .map(|line| line.rsplit_once('"').map_or(line, |(_, rest)| rest))
            {
                if let Some(file) = line
                    .strip_prefix(before)
                    .and_then(|rest| rest.strip_suffix(after))
                {
                    self.loaded(file);
                }
            }
        }
    }

    /// What a call of one of the agent's tools does; nothing, for a tool that no rule can speak of.
    pub(crate) fn calls(&mut self, tool: &str, input: &str, cwd: &Path) -> Vec<ToolCall> {
        let Some(hooks) = self.session.agent.hooks() else {
            return Vec::new();
        };
        hooks.call(tool, input, cwd).unwrap_or_else(|_| {
            self.fault(LogErrorKind::UnreadableCall(
                text::prefix(tool, 60).to_owned(),
            ));
            Vec::new()
        })
    }

    /// A tool use of the latest reply, with no outcome yet.
    pub(crate) fn tool_use(
        &self,
        id: &str,
        time: Option<Timestamp>,
        cwd: &Path,
        calls: Vec<ToolCall>,
    ) -> ToolUse {
        let asked_at = self.reply.unwrap_or(self.line);
        ToolUse {
            id: id.to_owned(),
            asked_at,
            time,
            cwd: cwd.to_owned(),
            calls,
            outcome: CallOutcome::Unknown,
            exited_badly: false,
        }
    }

    /// The latest reply calls a tool, whose result is still to come.
    pub(crate) fn asked(
        &mut self,
        id: &str,
        time: Option<Timestamp>,
        tool: &str,
        input: &str,
        cwd: &Path,
    ) {
        let calls = self.calls(tool, input, cwd);
        if !calls.is_empty() {
            self.waiting.push_back(self.tool_use(id, time, cwd, calls));
        }
        if self.waiting.len() > MAX_WAITING {
            self.end(0, Json::default());
        }
    }

    /// The call with this id, if it waits for its result.
    pub(crate) fn waiting(&mut self, id: &str) -> Option<&mut ToolUse> {
        self.waiting.iter_mut().rfind(|tool| tool.id == id)
    }

    /// Notes how the command of a waiting call ended.
    pub(crate) fn exited(&mut self, id: &str, badly: bool) {
        if badly && let Some(tool) = self.waiting(id) {
            tool.exited_badly = true;
        }
    }

    /// The result of a call entered the context. `outcome` is given the call as it stands.
    pub(crate) fn answered(
        &mut self,
        id: &str,
        result: Json<'_>,
        outcome: impl FnOnce(&ToolUse) -> CallOutcome,
    ) {
        self.shown(TextChannel::ToolResult, result);
        if let Some(index) = self.waiting.iter().rposition(|tool| tool.id == id) {
            self.waiting[index].outcome = outcome(&self.waiting[index]);
            self.end(index, result);
        }
    }

    fn end(&mut self, index: usize, result: Json<'_>) {
        if let Some(tool) = self.waiting.remove(index) {
            self.tell(LogEvent::Used {
                tool: &tool,
                result,
            });
        }
    }

    pub(crate) fn unknown(&mut self, kind: &str) {
        self.fault(match kind {
            "" => LogErrorKind::Damaged,
            _ => LogErrorKind::UnknownRecord(text::prefix(kind, 60).to_owned()),
        });
    }

    pub(crate) fn fault(&mut self, mut problem: LogErrorKind) {
        if matches!(problem, LogErrorKind::Damaged | LogErrorKind::Long) {
            self.tell(LogEvent::Unlogged(LogGap::Damage));
        }
        let is_new = self.faults.iter().all(|fault| fault.problem != problem);
        if let LogErrorKind::UnknownRecord(name) | LogErrorKind::UnreadableCall(name) = &mut problem
            && is_new
            && self.faults.len() >= MAX_FAULTS
        {
            "…".clone_into(name);
        }
        match self
            .faults
            .iter_mut()
            .find(|fault| fault.problem == problem)
        {
            Some(fault) => fault.count += 1,
            None => self.faults.push(LogError {
                problem,
                line: Some(self.line.max(1)),
                count: 1,
            }),
        }
    }

    pub(super) fn finish(mut self) -> Vec<LogError> {
        while !self.waiting.is_empty() {
            self.end(0, Json::default());
        }
        self.faults
            .extend(self.reply.is_none().then(|| LogErrorKind::Empty.into()));
        self.faults
    }

    /// Gives each line of the session's file to `format`, in order.
    pub(crate) fn read_lines<F: LogFormat>(&mut self, format: &mut F) -> io::Result<()> {
        let opened = super::open(&self.session.file)?;
        let is_large = opened.file.metadata()?.len() >= LARGE_LOG_BYTES;
        let stages = Stages {
            reading: Mutex::new(Reading {
                blocks: Some(Blocks::new(opened, BLOCK_BYTES)),
                position: 0,
            }),
            parsing: Mutex::new(()),
            taking: Mutex::new((format, self)),
        };
        std::thread::scope(|scope| {
            if is_large {
                // Without a second thread the first does all the work.
                drop(std::thread::Builder::new().spawn_scoped(scope, || stages.work()));
            }
            stages.work();
        });
        Ok(())
    }
}

/// The three steps of a block. A thread takes the next lock before it lets go of the last, so blocks stay in
/// order while one is parsed and another is taken.
struct Stages<'s, 'a, F> {
    reading: Mutex<Reading>,
    parsing: Mutex<()>,
    taking: Mutex<(&'s mut F, &'s mut LogRecorder<'a>)>,
}

struct Reading {
    /// `None` after the end or an error.
    blocks: Option<Blocks<Opened>>,
    position: u64,
}

impl<F: LogFormat> Stages<'_, '_, F> {
    fn work(&self) {
        // With room for the rest of the last line.
        let mut block = Vec::with_capacity(2 * BLOCK_BYTES);
        while self.advance(&mut block).is_some() {}
    }

    /// Takes one block through the steps; `None` at the end, or once the other thread has panicked.
    fn advance(&self, block: &mut Vec<u8>) -> Option<()> {
        let mut reading = self.reading.lock().ok()?;
        let blocks = reading.blocks.as_mut()?;
        let filled = blocks.fill(block);
        let position = (&blocks.source().file)
            .stream_position()
            .unwrap_or(reading.position);
        let progress = position.saturating_sub(std::mem::replace(&mut reading.position, position));
        reading
            .blocks
            .take_if(|_| block.is_empty() || filled.end.is_err());

        let parsing = self.parsing.lock().ok()?;
        drop(reading);
        let mut records = Vec::with_capacity(BLOCK_BYTES / USUAL_LINE_BYTES);
        records.extend(lines(block).map(parse::<F::Record<'_>>));

        let mut taking = self.taking.lock().ok()?;
        drop(parsing);
        let (format, log) = &mut *taking;
        for record in &records {
            log.line += 1;
            match record {
                Ok(Some(record)) => format.take(record, log),
                Ok(None) => {}
                // The error that cut the line short is told instead.
                Err(LogErrorKind::Torn) if filled.end.is_err() => {}
                Err(problem) => log.fault(problem.clone()),
            }
        }
        if filled.abridged {
            log.fault(LogErrorKind::Long);
        }
        if let Err(error) = filled.end {
            log.fault(LogErrorKind::unreadable(&error));
        }
        log.tell(LogEvent::Progress(progress));
        Some(())
    }
}

/// The lines of a block, with their ends.
fn lines(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', block).map_or(block.len(), |at| at + 1);
        block.split_off(..end).filter(|line| !line.is_empty())
    })
}

/// The record on a line; none if it is blank.
pub(crate) fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<Option<T>, LogErrorKind> {
    let problem = if line.ends_with(b"\n") {
        LogErrorKind::Damaged
    } else {
        LogErrorKind::Torn
    };
    match text::without_mark(line).trim_ascii() {
        [] => Ok(None),
        // Anything else would pass for a record with no fields.
        line @ [b'{', ..] => simdutf8::basic::from_utf8(line)
            .ok()
            .and_then(scanner::parse)
            .ok_or(problem),
        _ => Err(problem),
    }
}
