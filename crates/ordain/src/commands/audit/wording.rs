//! The words that the summary and the page share.

use std::collections::BTreeSet;

use jiff::Timestamp;
use ordain_agents::loading::Visibility;
use ordain_agents::log::{CallOutcome, LogGap, TextChannel};
use ordain_rules::Decision;
pub use ordain_system::text::listed;
use ordain_system::text::{counted, grouped};

use super::report::{
    Delivery, LogFault, Report, RuleReport, Sight, Tally, Unguided, Via, Violation,
};

/// How a statement should strike its reader, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Good,
    Plain,
    Warn,
    Bad,
}

/// A short answer, and what qualifies it.
pub struct Claim {
    pub tone: Tone,
    pub answer: String,
    pub detail: String,
}

impl Claim {
    fn new(tone: Tone, answer: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            tone,
            answer: answer.into(),
            detail: detail.into(),
        }
    }
}

pub fn title(agent: &str) -> &str {
    ordain_agents::by_id(agent).map_or(agent, |agent| agent.identity().title)
}

/// The counts that are not zero, each before its words.
fn counts<'a>(counts: impl IntoIterator<Item = (usize, &'a str)>) -> String {
    let parts = counts.into_iter().filter(|(count, _)| *count > 0);
    parts
        .map(|(count, words)| format!("{} {words}", grouped(count)))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn moment(time: Option<Timestamp>) -> String {
    time.map_or_else(
        || "no time".to_owned(),
        |time| time.strftime("%b %-d %H:%M").to_string(),
    )
}

impl Report {
    /// What was read.
    pub fn scope(&self) -> String {
        let day = |time: Timestamp| time.strftime("%Y-%m-%d").to_string();
        let period = match self.period.map(|(first, last)| (day(first), day(last))) {
            Some((first, last)) if first == last => format!(", on {first}"),
            Some((first, last)) => format!(", from {first} to {last}"),
            None => String::new(),
        };
        let agents = listed(self.agents.iter().map(|agent| title(agent)));
        match self.sessions.len() {
            0 => "No session was audited, so nothing is known about the rules.".to_owned(),
            sessions => format!(
                "{} of {agents}, with {}{period}.",
                counted(sessions, "session"),
                counted(self.calls, "tool call")
            ),
        }
    }
}

impl RuleReport {
    pub fn claims(&self, report: &Report) -> [(&'static str, Claim); 4] {
        [
            ("Discovered", self.discovery()),
            ("Visible", self.visibility()),
            ("Followed", self.compliance()),
            ("Enforced", self.enforcement(report)),
        ]
    }

    fn discovery(&self) -> Claim {
        match &self.discovered[..] {
            [] => Claim::new(Tone::Warn, "no", "in no instruction file"),
            places => Claim::new(Tone::Good, "yes", listed(places)),
        }
    }

    fn visibility(&self) -> Claim {
        let (tone, answer) = share(self.visible);
        match self.visible {
            Tally {
                yes: 0,
                no: 0,
                unknown: 0,
            } => Claim::new(tone, answer, "no session worked where it is stated"),
            Tally { yes: 0, no: 0, .. } => Claim::new(tone, answer, "the logs cannot tell"),
            Tally { no, unknown, .. } => Claim::new(
                tone,
                answer + " sessions",
                counts([(no, "never got it"), (unknown, "unknown")]),
            ),
        }
    }

    fn compliance(&self) -> Claim {
        let with = |outcome| {
            self.violations
                .iter()
                .filter(|violation| violation.outcome == outcome)
                .count()
        };
        let outcomes = [
            CallOutcome::Ran,
            CallOutcome::Blocked,
            CallOutcome::Approved,
            CallOutcome::Failed,
            CallOutcome::Unknown,
        ];
        let outcomes = outcomes.map(|outcome| (with(outcome), outcome_word(outcome)));
        let detail = counts(
            outcomes
                .into_iter()
                .chain([(self.unclear_calls, "unclear")]),
        );
        match self.violations.len() {
            0 if !self.auditable => Claim::new(Tone::Plain, "unknown", "no tool call can show it"),
            0 if self.sessions == 0 => {
                Claim::new(Tone::Plain, "unknown", "no session where it applies")
            }
            0 if self.unclear_calls > 0 => Claim::new(Tone::Plain, "no violation found", detail),
            0 => Claim::new(Tone::Good, "no violation found", detail),
            all if all == with(CallOutcome::Approved) => {
                Claim::new(Tone::Good, "only with approval", detail)
            }
            all => Claim::new(
                if with(CallOutcome::Ran) > 0 {
                    Tone::Bad
                } else {
                    Tone::Warn
                },
                counted(all, "violation"),
                detail,
            ),
        }
    }

    fn enforcement(&self, report: &Report) -> Claim {
        let is_everywhere = !self.enforced_in.is_empty() && self.enforced_in == report.agents;
        let hooks = match self.enforced_in.len() {
            0 => None,
            2.. if is_everywhere => Some("each agent's hook".to_owned()),
            _ => Some(format!(
                "the hook in {}",
                listed(self.enforced_in.iter().map(|agent| title(agent)))
            )),
        };
        let owners = hooks
            .into_iter()
            .chain(self.enforced_by.iter().map(|&owner| owner.to_owned()));
        match owners.collect::<Vec<_>>().join("; ") {
            _ if self.action == Decision::Warn => Claim::new(Tone::Plain, "no", "it only warns"),
            owners if owners.is_empty() => Claim::new(Tone::Warn, "no", "no hook is installed"),
            owners if is_everywhere || !self.auditable => Claim::new(Tone::Good, "yes", owners),
            owners => Claim::new(Tone::Warn, "in part", owners),
        }
    }
}

/// How many of the sessions said yes.
fn share(tally: Tally) -> (Tone, String) {
    let fraction = format!("{} of {}", grouped(tally.yes), grouped(tally.total()));
    match tally {
        Tally { yes: 0, no: 0, .. } => (Tone::Plain, "unknown".to_owned()),
        Tally { no: 0, .. } => (Tone::Good, fraction),
        _ => (Tone::Warn, fraction),
    }
}

impl Delivery {
    /// What the logs show; `None` if no session of this agent worked where the file applies.
    pub fn observation(&self) -> Option<Claim> {
        let (tone, answer) = share(self.observed);
        let unknown = Some(self.observed.unknown)
            .filter(|&unknown| 0 < unknown && unknown < self.observed.total());
        let notes = ways(&self.via)
            .into_iter()
            .chain(unknown.map(|unknown| format!("{unknown} unknown")));
        (self.observed.total() > 0)
            .then(|| Claim::new(tone, answer, notes.collect::<Vec<_>>().join(", ")))
    }

    pub fn prediction(&self) -> Option<&'static str> {
        Some(match self.predicted? {
            Visibility::Visible => "loaded",
            Visibility::Cut => "cut short",
            Visibility::Later => "on a touch",
            Visibility::Hidden => "not loaded",
        })
    }
}

/// The ways by which a file came, unless the agent simply loaded it.
pub fn ways(via: &BTreeSet<Via>) -> Option<String> {
    let words = via.iter().filter_map(|via| match via {
        Via::Agent => None,
        Via::AgentInPart => Some("in part"),
        Via::Ordain => Some("by ordain"),
        Via::Read => Some("read by the model"),
    });
    Some(words.collect::<Vec<_>>().join(", ")).filter(|words| !words.is_empty())
}

pub fn outcome_word(outcome: CallOutcome) -> &'static str {
    match outcome {
        CallOutcome::Ran => "ran",
        CallOutcome::Blocked => "blocked",
        CallOutcome::Approved => "approved",
        CallOutcome::Failed => "failed",
        CallOutcome::Unknown => "with no known result",
    }
}

impl Violation {
    pub fn tone(&self) -> Tone {
        match (self.outcome, self.saw_rule) {
            (CallOutcome::Blocked | CallOutcome::Approved | CallOutcome::Failed, _) => Tone::Good,
            (CallOutcome::Ran, Some(true)) => Tone::Bad,
            (CallOutcome::Ran, Some(false)) => Tone::Warn,
            _ => Tone::Plain,
        }
    }

    /// The outcome and the sight, in a few words.
    pub fn verdict(&self) -> String {
        let sight = match self.sight {
            Sight::Seen { .. } => "rule in context",
            Sight::Lost { .. } => "rule lost from context",
            Sight::Never => "rule never delivered",
            Sight::Unknown { .. } => "context unknown",
        };
        format!(
            "{}, {sight}",
            outcome_word(self.outcome).trim_start_matches("with ")
        )
    }

    /// Why the model did or did not have the sentence.
    pub fn evidence(&self) -> String {
        match self.sight {
            Sight::Seen { channel, line } => {
                let way = match channel {
                    TextChannel::Instructions => "with the instruction files",
                    TextChannel::Hook => "from a hook",
                    TextChannel::ToolResult => "in a tool's result",
                    TextChannel::Conversation => "in the conversation",
                };
                format!("Yes. The sentence came {way}, in record {line}, and was still there.")
            }
            Sight::Lost { line } => format!(
                "No. The model had the sentence until record {line}, where a compaction or a rewind dropped it."
            ),
            Sight::Never => {
                "No. The sentence is in nothing that the model had been given.".to_owned()
            }
            Sight::Unknown { gap } => {
                let why = match gap {
                    LogGap::StartFiles => {
                        "this log leaves out the files that the agent loads at the start"
                    }
                    LogGap::GlobalFile => {
                        "this log leaves out the user's global file, which may have held it"
                    }
                    LogGap::History => {
                        "the session is a fork, and its earlier history is in another log"
                    }
                    LogGap::Damage => "an earlier record could not be read whole",
                    LogGap::Summary => "it may be in an encrypted summary",
                };
                format!("Unknown. The sentence is not in the logged context, but {why}.")
            }
        }
    }
}

impl Unguided {
    pub fn place(&self) -> String {
        format!("{}/", self.folder)
    }

    pub fn extent(&self) -> String {
        format!(
            "{} by {}, in {}",
            counted(self.edits, "edit"),
            title(self.agent),
            counted(self.sessions, "session")
        )
    }
}

impl LogFault {
    /// What follows the log's name.
    pub fn predicate(&self) -> String {
        match (self.line, self.count) {
            (None, 1) => self.message.clone(),
            (None, count) => format!("{} ({} times)", self.message, grouped(count)),
            (Some(line), 1) => format!("{} (line {line})", self.message),
            (Some(line), count) => {
                format!(
                    "{} ({} times, first on line {line})",
                    self.message,
                    grouped(count)
                )
            }
        }
    }
}
