//! The result of an audit. This is also its JSON; the summary and the page are made from nothing else.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use ordain_agents::loading::Visibility;
use ordain_agents::log::{CallOutcome, LineNumber, LogGap, TextChannel};
use ordain_rules::Decision;
use ordain_system::paths;
use serde::Serialize;

#[derive(Serialize)]
pub struct Report {
    /// The name of the project's folder.
    pub project: String,
    pub since: Option<Timestamp>,
    /// The first and the last reply of any model.
    pub period: Option<(Timestamp, Timestamp)>,
    pub calls: usize,
    pub bytes: u64,
    /// The agents that have sessions.
    pub agents: Vec<&'static str>,
    pub rules: Vec<RuleReport>,
    pub files: Vec<FileReport>,
    pub unguided: Vec<Unguided>,
    pub sessions: Vec<SessionReport>,
    pub faults: Vec<LogFault>,
    /// What to do, with commands and names in backticks.
    pub next: Vec<String>,
}

/// The four claims for one rule.
#[derive(Serialize)]
pub struct RuleReport {
    pub id: String,
    pub says: String,
    pub action: Decision,
    /// The file and line that state it.
    pub source: String,
    /// Today: each instruction file that holds its sentence, with the line.
    pub discovered: Vec<String>,
    /// Today: the audited agents whose hook rejects the action.
    pub enforced_in: Vec<&'static str>,
    /// Today: the other boundaries that do, such as git hooks.
    pub enforced_by: Vec<&'static str>,
    /// Whether a tool call can show it broken. If not, the lack of violations means nothing.
    pub auditable: bool,
    /// The sessions that it applied to.
    pub sessions: usize,
    /// Whether the model had the sentence at some time, for those of them that worked where it is stated.
    pub visible: Tally,
    pub sessions_with_violations: usize,
    /// The calls that may have broken it, through a script, a variable or a branch that the log does not hold.
    pub unclear_calls: usize,
    /// Oldest first.
    pub violations: Vec<Violation>,
}

/// Sessions, counted by their answer to one question.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub yes: usize,
    pub no: usize,
    pub unknown: usize,
}

#[derive(Serialize)]
pub struct Violation {
    pub agent: &'static str,
    /// For a sub-agent, the session that started it.
    pub session: String,
    pub subagent: Option<String>,
    pub time: Option<Timestamp>,
    pub action: String,
    pub command: Option<String>,
    pub added_line: Option<String>,
    pub outcome: CallOutcome,
    pub saw_rule: Option<bool>,
    pub sight: Sight,
    #[serde(serialize_with = "paths::lossy")]
    pub log: PathBuf,
    /// Where the model's reply starts.
    pub line: LineNumber,
}

/// Whether a sentence was in the context at one moment, and how the log shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Sight {
    Seen {
        channel: TextChannel,
        line: LineNumber,
    },
    Lost {
        line: LineNumber,
    },
    Never,
    Unknown {
        gap: LogGap,
    },
}

#[derive(Serialize)]
pub struct FileReport {
    pub file: String,
    /// False for one that only the logs know.
    pub exists_today: bool,
    /// In the order of [`Report::agents`].
    pub agents: Vec<Delivery>,
}

/// One file against one agent.
#[derive(Serialize)]
pub struct Delivery {
    pub agent: &'static str,
    /// Whether they got it, for the sessions that did or that worked where it applies.
    pub observed: Tally,
    pub via: BTreeSet<Via>,
    /// For a session that started at the root today.
    pub predicted: Option<Visibility>,
}

/// How an instruction file reached a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Agent,
    /// The agent sent text without a name, and a part of today's file is in it.
    AgentInPart,
    Ordain,
    /// The model read it with a tool.
    Read,
}

/// A folder in which an agent made edits while its model had none of the folder's instruction files.
#[derive(Serialize)]
pub struct Unguided {
    pub folder: String,
    pub agent: &'static str,
    pub edits: usize,
    pub sessions: usize,
}

#[derive(Serialize)]
pub struct SessionReport {
    pub agent: &'static str,
    pub session: String,
    pub subagent: Option<String>,
    pub folder: String,
    pub period: Option<(Timestamp, Timestamp)>,
    pub calls: usize,
    pub files: Vec<Received>,
    /// False if the model may have got more files than these.
    pub logs_start_files: bool,
    #[serde(serialize_with = "paths::lossy")]
    pub log: PathBuf,
}

#[derive(Serialize)]
pub struct Received {
    pub file: String,
    pub via: BTreeSet<Via>,
}

#[derive(Serialize)]
pub struct LogFault {
    #[serde(serialize_with = "paths::lossy")]
    pub log: PathBuf,
    pub code: &'static str,
    pub message: String,
    pub line: Option<LineNumber>,
    pub count: usize,
    /// Whether calls may be missing from the audit because of it, beyond the one record.
    #[serde(skip)]
    pub is_grave: bool,
}

impl Report {
    /// Whether a rule was broken without approval, or a log could not vouch for anything.
    pub fn has_findings(&self) -> bool {
        self.rules
            .iter()
            .any(|rule| rule.breaches().next().is_some())
            || self
                .faults
                .iter()
                .any(|fault| fault.is_grave || self.sessions.is_empty())
    }
}

impl RuleReport {
    /// The violations that nobody approved, whether or not they were stopped.
    pub fn breaches(&self) -> impl Iterator<Item = &Violation> {
        self.violations
            .iter()
            .filter(|violation| violation.outcome != CallOutcome::Approved)
    }
}

impl Tally {
    pub fn add(&mut self, answer: Option<bool>) {
        *match answer {
            Some(true) => &mut self.yes,
            Some(false) => &mut self.no,
            None => &mut self.unknown,
        } += 1;
    }

    pub fn total(self) -> usize {
        self.yes + self.no + self.unknown
    }
}

impl Sight {
    pub fn saw(self) -> Option<bool> {
        match self {
            Self::Seen { .. } => Some(true),
            Self::Lost { .. } | Self::Never => Some(false),
            Self::Unknown { .. } => None,
        }
    }
}
