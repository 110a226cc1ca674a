//! What one model had in its context, line by line of its log.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use ordain_agents::Agent;
use ordain_agents::loading::{FileKind, FileRow};
use ordain_agents::log::{Json, LineNumber, LogGap, TextChannel, unescape};
use ordain_system::paths;

use super::presence::Presence;
use super::report::{Sight, Via};
use super::today::{Likeness, Today, likeness};

/// When a log's text is searched for the rules' sentences.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// For each, while it is not in the context. It then seems lost if only a repetition of it was kept.
    WhileMissing,
    Everything,
}

pub struct Context<'a> {
    today: &'a Today<'a>,
    search: Search,
    /// The rules whose sentences are being looked for.
    wanted: Vec<usize>,
    /// The folder that the session started in, as this checkout has it.
    start: PathBuf,
    /// By the index of the rule.
    sentences: HashMap<usize, Presence<TextChannel>>,
    /// The folders of which some instruction file came.
    folders: HashMap<PathBuf, Presence<()>>,
    /// The gaps that a compaction closes.
    gaps: Presence<LogGap>,
    summaries: Presence<()>,
    pub lacks_start_files: bool,
    lacks_global_file: bool,
    /// The instruction files that came at some time, and how.
    pub files: BTreeMap<PathBuf, BTreeSet<Via>>,
    /// The files that the agent may have sent in an earlier version, without a name.
    unmatched: HashSet<PathBuf>,
}

impl<'a> Context<'a> {
    pub fn new(today: &'a Today<'a>, start: PathBuf, search: Search) -> Self {
        Self {
            today,
            search,
            wanted: (0..today.rules.len()).collect(),
            start,
            sentences: HashMap::default(),
            folders: HashMap::default(),
            gaps: Presence::default(),
            summaries: Presence::default(),
            lacks_start_files: false,
            lacks_global_file: false,
            files: BTreeMap::new(),
            unmatched: HashSet::default(),
        }
    }

    pub fn show(&mut self, line: LineNumber, channel: TextChannel, text: Json<'_>) {
        let mut has_any = false;
        self.today.sentences.find(text, &self.wanted, &mut |rule| {
            self.sentences.entry(rule).or_default().enter(line, channel);
            has_any = true;
        });
        if has_any {
            self.want_missing();
        }
    }

    fn want_missing(&mut self) {
        if self.search == Search::WhileMissing {
            let is_missing = |rule: &usize| !self.sentences.get(rule).is_some_and(Presence::stands);
            self.wanted = (0..self.today.rules.len()).filter(is_missing).collect();
        }
    }

    pub fn load(&mut self, line: LineNumber, file: &Path, via: Via) {
        let row = self.today.row(file);
        for name in row.into_iter().flat_map(FileRow::names).chain([file]) {
            self.folders
                .entry(ordain_instructions::locations::governed_by(name).to_owned())
                .or_default()
                .enter(line, ());
        }
        self.files
            .entry(row.map_or(file, |row| &row.file).to_owned())
            .or_default()
            .insert(via);
    }

    /// Works out by their text which files an agent sent: at most one of its home, and of each folder down to the start.
    pub fn load_unnamed(&mut self, line: LineNumber, text: &str, agent: &dyn Agent) {
        let today = self.today;
        let is_habitual = |row: &FileRow| {
            row.names().any(|name| {
                agent
                    .habits()
                    .names
                    .iter()
                    .any(|known| name.ends_with(known))
            })
        };
        let chain = paths::descent(today.project.root(), &self.start)
            .into_iter()
            .map(Path::to_owned);
        for folder in agent
            .home(today.project.env())
            .into_iter()
            .chain(chain)
            .collect::<Vec<_>>()
        {
            let lies_here = |row: &&FileRow| {
                row.kind != FileKind::Skill
                    && row.names().any(|name| name.parent() == Some(&folder))
            };
            let here = || today.overview.rows.iter().filter(lies_here);
            let alike = here()
                .map(|row| (row, likeness(&row.text, text)))
                .filter(|(_, like)| *like != Likeness::None);
            match alike.max_by_key(|&(row, like)| (like == Likeness::Whole, is_habitual(row))) {
                Some((row, Likeness::Whole)) => self.load(line, &row.file, Via::Agent),
                Some((row, _)) => self.load(line, &row.file, Via::AgentInPart),
                None => {
                    for row in here().filter(|row| is_habitual(row)) {
                        self.unmatched.insert(row.file.clone());
                        self.folders
                            .entry(folder.clone())
                            .or_default()
                            .enter(line, ());
                    }
                }
            }
        }
    }

    /// A tool read `file`, which may be an instruction file, and may or may not have shown it.
    pub fn read(&mut self, line: LineNumber, file: &Path, result: Json<'_>) {
        let Some(row) = self.today.row(file) else {
            return;
        };
        let text = result.text();
        if [&text, &unescape(&text)]
            .iter()
            .any(|text| likeness(&row.text, text) != Likeness::None)
        {
            self.load(line, file, Via::Read);
        }
    }

    pub fn drop_at(&mut self, now: LineNumber, goes: &dyn Fn(LineNumber) -> bool) {
        self.sentences
            .values_mut()
            .for_each(|presence| presence.drop_at(now, goes));
        self.want_missing();
        self.folders
            .values_mut()
            .for_each(|presence| presence.drop_at(now, goes));
        self.gaps.drop_at(now, goes);
        self.summaries.drop_at(now, goes);
    }

    pub fn lack(&mut self, line: LineNumber, gap: LogGap) {
        match gap {
            LogGap::StartFiles => self.lacks_start_files = true,
            LogGap::GlobalFile => self.lacks_global_file = true,
            LogGap::Summary => self.summaries.enter(line, ()),
            LogGap::History | LogGap::Damage => self.gaps.enter(line, gap),
        }
    }

    /// Whether the model had the rule's sentence when it wrote the reply at `line`.
    pub fn sight(&self, rule: usize, line: LineNumber) -> Sight {
        let presence = self.sentences.get(&rule);
        if let Some((line, channel)) = presence.and_then(|presence| presence.at(line)) {
            return Sight::Seen { channel, line };
        }
        let lost = presence.and_then(|presence| presence.lost_before(line));
        let may_be_summed_up = self
            .summaries
            .at(line)
            .and(lost.or(self.gaps.lost_before(line)))
            .map(|_| LogGap::Summary);
        let gap = self
            .standing_gap(rule)
            .or(self.gaps.at(line).map(|(_, gap)| gap))
            .or(may_be_summed_up);
        match (gap, lost) {
            (Some(gap), _) => Sight::Unknown { gap },
            (None, Some(line)) => Sight::Lost { line },
            (None, None) => Sight::Never,
        }
    }

    /// Whether the rule's sentence had come and gone before `line`.
    pub fn had_lost(&self, rule: usize, line: LineNumber) -> bool {
        self.sentences
            .get(&rule)
            .is_some_and(|presence| presence.lost_before(line).is_some())
    }

    /// Whether the model had the rule's sentence at any time, if the log can tell.
    pub fn ever_saw(&self, rule: usize) -> Option<bool> {
        let saw = self.sentences.contains_key(&rule);
        (saw || self.standing_gap(rule).is_none() && self.gaps.is_empty()).then_some(saw)
    }

    /// Whether the model may have got a file that the log does not show. `folder` is the one that it applies in.
    pub fn may_have_got(&self, row: &FileRow, folder: Option<&Path>) -> bool {
        let is_start_file = folder.is_none_or(|folder| self.start.starts_with(folder));
        self.lacks_start_files && is_start_file
            || self.lacks_global_file && folder.is_none()
            || !self.gaps.is_empty()
            || self.unmatched.contains(&row.file)
    }

    /// Whether the log shows that the model had none of the folder's instruction files at `line`.
    pub fn lacked(&self, folder: &Path, line: LineNumber) -> bool {
        let may_be_unlogged = self.lacks_start_files && self.start.starts_with(folder)
            || self.gaps.at(line).is_some();
        !may_be_unlogged
            && self
                .folders
                .get(folder)
                .is_none_or(|presence| presence.at(line).is_none())
    }

    fn standing_gap(&self, rule: usize) -> Option<LogGap> {
        let may_be_global = self.lacks_global_file && self.today.may_be_global(rule);
        self.lacks_start_files
            .then_some(LogGap::StartFiles)
            .or(may_be_global.then_some(LogGap::GlobalFile))
    }
}
