//! Follows one session through its log, and puts each of its calls to the rules.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use foldhash::HashSet;
use jiff::Timestamp;
use ordain_agents::log::{
    CallOutcome, Json, LineNumber, LogError, LogEvent, LoggedSession, SessionHeader, ToolUse,
};
use ordain_rules::ToolCall;
use ordain_rules::secrets::mask;
use ordain_system::{paths, text};

use super::checkouts::Checkouts;
use super::context::{Context, Search};
use super::progress::Progress;
use super::refusal::{Approvals, Refusal};
use super::report::{Via, Violation};
use super::rulings::{Breach, Ruling, Rulings};
use super::sources::Filter;
use super::today::Today;

/// How much of a command or a line is quoted.
const MAX_QUOTE_BYTES: usize = 1000;

/// What every session is held against.
#[derive(Clone, Copy)]
pub struct Court<'a> {
    pub today: &'a Today<'a>,
    pub checkouts: &'a Checkouts,
    pub filter: &'a Filter,
    pub rulings: &'a Rulings<'a>,
}

/// What one log shows. Calls before the period count only for what they left in the context.
pub struct Witness<'a> {
    court: Court<'a>,
    pub session: &'a LoggedSession,
    pub context: Context<'a>,
    approvals: Approvals,
    /// The first and the last reply in the period.
    pub span: Option<(Timestamp, Timestamp)>,
    /// Whether the model replied in the period.
    pub is_active: bool,
    pub calls: usize,
    /// With the index of the rule.
    pub violations: Vec<(usize, CallKey, Violation)>,
    /// The calls that may have broken a rule, by means that the log does not hold.
    pub unclear: Vec<(usize, CallKey)>,
    /// The folders with instruction files or rules that the session started in or reached.
    pub worked_in: HashSet<&'a Path>,
    /// The folders in which it made an edit without having any of their instruction files.
    pub unguided: Vec<(&'a Path, CallKey)>,
    pub faults: Vec<LogError>,
}

/// The same for a call and for its copy in a fork of the session.
pub type CallKey = u64;

impl<'a> Court<'a> {
    pub fn hear(self, session: &'a LoggedSession, progress: &Progress) -> Witness<'a> {
        let witness = self.follow(session, Search::WhileMissing, progress);
        // Until a sentence first comes, it is looked for in every text.
        let is_in_doubt = witness.violations.iter().any(|(rule, _, violation)| {
            violation.saw_rule != Some(true) && witness.context.had_lost(*rule, violation.line)
        });
        if is_in_doubt {
            self.follow(session, Search::Everything, &Progress::unseen())
        } else {
            witness
        }
    }

    fn follow(
        self,
        session: &'a LoggedSession,
        search: Search,
        progress: &Progress,
    ) -> Witness<'a> {
        let start = self.checkouts.here(&session.header.folder).into_owned();
        let mut witness = Witness {
            court: self,
            session,
            worked_in: self.today.notable_above(&start).collect(),
            context: Context::new(self.today, start, search),
            approvals: Approvals::default(),
            span: None,
            is_active: false,
            calls: 0,
            violations: Vec::new(),
            unclear: Vec::new(),
            unguided: Vec::new(),
            faults: Vec::new(),
        };
        witness.faults = session.replay(&mut |line, event| witness.see(line, event, progress));
        witness
    }
}

impl<'a> Witness<'a> {
    pub fn agent(&self) -> &'static str {
        self.session.agent.identity().id
    }

    /// The session that a user would know, and the sub-agent of it if this is one.
    pub fn names(&self) -> (String, Option<String>) {
        let SessionHeader { id, parent, .. } = &self.session.header;
        (
            quote(parent.as_ref().unwrap_or(id)),
            parent.as_ref().map(|_| quote(id)),
        )
    }

    fn see(&mut self, line: LineNumber, event: LogEvent<'_>, progress: &Progress) {
        let Court {
            today,
            checkouts,
            filter,
            rulings,
        } = self.court;
        match event {
            LogEvent::Progress(bytes) => progress.advance(bytes),
            LogEvent::Replied(time) if filter.covers(time) => {
                self.is_active = true;
                self.span = time
                    .map(|time| (self.span.map_or(time, |(first, _)| first), time))
                    .or(self.span);
            }
            LogEvent::Replied(_) => {}
            LogEvent::Shown(channel, text) => self.context.show(line, channel, text),
            LogEvent::Loaded { file, by_ordain } => {
                let file = paths::absolute(today.project.root(), today.project.env().expand(file));
                self.context.load(
                    line,
                    &checkouts.here(&file),
                    if by_ordain { Via::Ordain } else { Via::Agent },
                );
            }
            LogEvent::LoadedUnnamed(text) => {
                self.context.load_unnamed(line, text, self.session.agent)
            }
            LogEvent::Dropped(goes) => self.context.drop_at(line, goes),
            LogEvent::Unlogged(gap) => self.context.lack(line, gap),
            LogEvent::Used { tool, result } => {
                rulings.on(&tool.calls, |ruling| self.judge(line, tool, result, ruling))
            }
        }
    }

    fn judge(&mut self, line: LineNumber, tool: &ToolUse, result: Json<'_>, ruling: &Ruling<'a>) {
        let counts = self.court.filter.covers(tool.time);
        self.calls += usize::from(counts);
        if tool.outcome.took_effect() {
            ruling
                .reads
                .iter()
                .for_each(|file| self.context.read(line, file, result));
            if counts {
                self.follow_folders(tool, ruling);
            }
        }
        if ruling.breaches.is_empty() {
            return;
        }
        let refusal = Refusal::read(result, tool.outcome);
        for breach @ Breach {
            rule,
            finding,
            action,
            conditional,
        } in &ruling.breaches
        {
            if !finding.certain && !refusal.confirms(&finding.rule) {
                self.unclear.extend(counts.then(|| (*rule, self.key(tool))));
                continue;
            }
            let outcome =
                match self
                    .approvals
                    .outcome(&finding.rule, action, tool.outcome, &refusal)
                {
                    // The command may have stopped before it got this far.
                    CallOutcome::Ran if *conditional && tool.exited_badly => CallOutcome::Unknown,
                    outcome => outcome,
                };
            if counts {
                self.violations.push((
                    *rule,
                    self.key(tool),
                    self.violation(breach, tool, outcome),
                ));
            }
        }
    }

    /// Notes the folders that a call worked in, and those that it edited without their instructions.
    fn follow_folders(&mut self, tool: &ToolUse, ruling: &Ruling<'a>) {
        let Court {
            today, checkouts, ..
        } = self.court;
        if tool.cwd != self.session.header.folder {
            self.worked_in
                .extend(today.notable_above(&checkouts.here(&tool.cwd)));
        }
        self.worked_in.extend(&ruling.reaches);
        for folder in ruling
            .edits_in
            .iter()
            .filter(|folder| self.context.lacked(folder, tool.asked_at))
        {
            self.unguided.push((folder, self.key(tool)));
        }
    }

    fn violation(&self, breach: &Breach, tool: &ToolUse, outcome: CallOutcome) -> Violation {
        let sight = self.context.sight(breach.rule, tool.asked_at);
        let (session, subagent) = self.names();
        Violation {
            agent: self.agent(),
            session,
            subagent,
            time: tool.time,
            action: breach.action.clone(),
            command: tool.calls.iter().find_map(|call| match call {
                ToolCall::Shell { command, .. } => Some(quote(command)),
                _ => None,
            }),
            added_line: breach.finding.line.as_deref().map(quote),
            outcome,
            saw_rule: sight.saw(),
            sight,
            log: self.session.file.clone(),
            line: tool.asked_at,
        }
    }

    fn key(&self, tool: &ToolUse) -> CallKey {
        // Without a time, nothing says that a call with the same id in another log is this one.
        let place = tool
            .time
            .is_none()
            .then_some((&self.session.file, tool.asked_at));
        let identity = (self.agent(), &tool.id, tool.time, &tool.calls, place);
        BuildHasherDefault::<DefaultHasher>::new().hash_one(identity)
    }
}

fn quote(text: &str) -> String {
    let masked = mask(text);
    let start = text::prefix(&masked, MAX_QUOTE_BYTES);
    if start.len() < masked.len() {
        format!("{start}…")
    } else {
        start.to_owned()
    }
}
