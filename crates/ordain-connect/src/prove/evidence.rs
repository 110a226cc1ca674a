//! Finds the user's own files in a request, with no markers in them.
//!
//! Every agent passes a file on line by line, so its lines are the markers. A line that another file also holds
//! proves little, and is used only for a file that has no line of its own.

use std::collections::HashMap;
use std::ops::Range;

use ordain_agents::loading::{FileKind, FileRow, OverviewCell, Visibility};
use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::imports;
use ordain_system::text;
use ordain_system::text::squeezed;
use serde::Serialize;

/// A shorter line could stand in an agent's own prompt by chance.
const TELLING_BYTES: usize = 24;
/// A longer line may be cut, or sent in parts.
const LONG_BYTES: usize = 200;
/// The shortest part of such a line that is counted.
const PART_BYTES: usize = 32;
/// How much of a skill's description is looked for, since agents shorten them.
const SUMMARY_BYTES: usize = 80;

/// How much of a file a request holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "presence", rename_all = "kebab-case")]
pub enum Presence {
    /// All of it.
    Whole {
        /// How often.
        times: usize,
    },
    /// Some of it.
    Cut {
        /// The first line that is not whole.
        line: usize,
    },
    /// A skill's name, without its description.
    NameOnly,
    /// Nothing.
    Absent,
    /// The file has no line that could be recognised.
    Unknown,
}

/// What was expected of one file, and what a request shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct PresenceCheck {
    /// By the agent's measured behaviour.
    pub predicted: Presence,
    /// In the request.
    pub observed: Presence,
}

/// A file, and what a model is predicted to get of it.
pub struct Expectation<'a> {
    /// The file.
    pub row: &'a FileRow,
    /// How much of it.
    pub cell: &'a OverviewCell,
    /// How often, if at all.
    pub times: usize,
}

/// One finding for each file. `noise` is other text known to be in the request, such as what tools have read.
pub fn compare(files: &[Expectation], request: &str, noise: &str) -> Vec<PresenceCheck> {
    let (request, noise) = (unescaped(request), unescaped(noise));
    let lines: Vec<_> = files.iter().map(lines_of).collect();
    let mut tallies: HashMap<&str, Tally> = HashMap::new();
    for line in lines.iter().flatten() {
        let tally = tallies.entry(&line.text).or_default();
        tally.written += line.repeats;
        tally.predicted += line.predicted;
    }
    for (text, is_noise) in [(&request, false), (&noise, true)] {
        for line in text.lines() {
            if let Some(tally) = tallies.get_mut(line.trim()) {
                *(if is_noise {
                    &mut tally.written
                } else {
                    &mut tally.seen
                }) += 1;
                tally.is_noise |= is_noise;
            }
        }
    }
    let evidence = Evidence::new(tallies, &request, &(expected_text(files) + &noise));
    let find = |(file, lines): (&Expectation, &Vec<Line>)| match file.row.kind {
        FileKind::Skill => evidence.of_skill(file, files),
        _ => evidence.of_file(lines),
    };
    files.iter().zip(&lines).map(find).collect()
}

/// A line of a file; one that the file repeats stands once.
struct Line {
    text: String,
    /// Where it first stands, from 1.
    number: usize,
    repeats: usize,
    /// How often it is expected to arrive whole from this file.
    predicted: usize,
    /// Whether it is expected to arrive in part.
    is_cut: bool,
}

/// One line across all files.
#[derive(Default)]
struct Tally {
    written: usize,
    predicted: usize,
    seen: usize,
    is_noise: bool,
}

struct Evidence<'a> {
    tallies: HashMap<&'a str, Tally>,
    /// The request's longer lines that are no file's, and may be parts of one.
    parts: Vec<&'a str>,
    /// Its list items that are no file's, and name a skill.
    entries: Vec<&'a str>,
    /// The request, with its spacing evened out.
    prose: String,
    /// What of that is expected from files other than skills, which may well mention one.
    accounted: String,
}

impl<'a> Evidence<'a> {
    fn new(tallies: HashMap<&'a str, Tally>, request: &'a str, accounted: &str) -> Self {
        let others = request
            .lines()
            .map(str::trim)
            .filter(|line| !tallies.contains_key(line));
        Self {
            parts: others
                .clone()
                .filter(|line| line.len() >= PART_BYTES)
                .collect(),
            // A path alone would not do: it may also stand in the output of `git status`.
            entries: others
                .filter(|line| line.starts_with("- ") && line.contains("/SKILL.md"))
                .collect(),
            tallies,
            prose: squeezed(request),
            accounted: squeezed(accounted),
        }
    }

    fn of_file(&self, lines: &[Line]) -> PresenceCheck {
        let tally = |line: &Line| &self.tallies[&*line.text];
        let mut lines: Vec<_> = lines.iter().filter(|line| !tally(line).is_noise).collect();
        let telling = lines
            .iter()
            .map(|line| line.text.len())
            .max()
            .unwrap_or(0)
            .min(TELLING_BYTES);
        let is_own = |line: &&Line| tally(line).written == line.repeats;
        let has_own = lines
            .iter()
            .any(|line| is_own(line) && line.text.len() >= telling);
        lines.retain(|line| !has_own || is_own(line));
        let predicted = |line: &Line| (line.predicted, line.is_cut && line.text.len() > LONG_BYTES);
        let observed = |line: &Line| {
            let from_others = tally(line).predicted - line.predicted;
            match tally(line).seen.saturating_sub(from_others) {
                0 if line.text.len() > LONG_BYTES => self.in_parts(&line.text),
                times => (times, false),
            }
        };
        PresenceCheck {
            predicted: presence(&lines, telling, predicted),
            observed: presence(&lines, telling, observed),
        }
    }

    /// How often the parts of a long line add up to it, and whether there are any.
    fn in_parts(&self, line: &str) -> (usize, bool) {
        let found: usize = self
            .parts
            .iter()
            .filter(|part| line.contains(**part))
            .map(|part| part.len())
            .sum();
        (usize::from(found + 2 * PART_BYTES > line.len()), found > 0)
    }

    fn of_skill(&self, skill: &Expectation, all: &[Expectation]) -> PresenceCheck {
        let summary = summary(skill.row);
        let predicted = match skill.cell.status {
            Visibility::Visible => Presence::Whole { times: 1 },
            Visibility::Cut => Presence::NameOnly,
            Visibility::Later | Visibility::Hidden => Presence::Absent,
        };
        let name = |row: &FileRow| {
            row.file
                .parent()
                .and_then(|folder| folder.file_name())
                .map(ToOwned::to_owned)
        };
        let is_listed_twin = |other: &Expectation| {
            let is_alike =
                || name(other.row) == name(skill.row) || self::summary(other.row) == summary;
            other.row.kind == FileKind::Skill && other.cell.status < skill.cell.status && is_alike()
        };
        let is_listed =
            |words: &str| self.prose.matches(words).count() > self.accounted.matches(words).count();

        let path = format!(
            "/{}/SKILL.md",
            name(skill.row).unwrap_or_default().display()
        );

        let observed = if summary.is_empty() || all.iter().any(is_listed_twin) {
            return PresenceCheck {
                predicted: Presence::Unknown,
                observed: Presence::Unknown,
            };
        } else if is_listed(&summary) {
            Presence::Whole { times: 1 }
        } else if self.entries.iter().any(|entry| entry.contains(&path)) {
            Presence::NameOnly
        } else {
            Presence::Absent
        };
        PresenceCheck {
            predicted,
            observed,
        }
    }
}

/// Sums up a file from `arrivals`: for each line, how often it is there whole, and whether it is there in part.
fn presence(
    lines: &[&Line],
    telling: usize,
    arrivals: impl Fn(&Line) -> (usize, bool),
) -> Presence {
    let arrivals: Vec<_> = lines.iter().map(|&line| (line, arrivals(line))).collect();
    let Some(times) = arrivals
        .iter()
        .map(|(line, (whole, _))| whole / line.repeats)
        .min()
    else {
        return Presence::Unknown;
    };
    let any_arrived = arrivals
        .iter()
        .any(|(line, (whole, part))| line.text.len() >= telling && (*whole > 0 || *part));
    // A line that is missing altogether places the cut better than one that lacks some of its repeats.
    let gaps = arrivals
        .iter()
        .filter(|(line, (whole, _))| *whole < line.repeats);
    match gaps.min_by_key(|(_, (whole, _))| *whole > 0) {
        _ if !any_arrived => Presence::Absent,
        Some((line, _)) => Presence::Cut { line: line.number },
        None => Presence::Whole { times },
    }
}

/// All that the model is expected to get of files other than skills.
fn expected_text(files: &[Expectation]) -> String {
    let arrived = files
        .iter()
        .filter(|file| file.row.kind != FileKind::Skill && file.cell.status.arrived());
    let copies = arrived
        .flat_map(|file| [text::prefix(&file.row.text, file.cell.reach), "\n"].repeat(file.times));
    unescaped(&copies.collect::<String>())
}

/// The lines of a file that reach a model unchanged, if they reach it at all.
fn lines_of(file: &Expectation) -> Vec<Line> {
    let text = &file.row.text;
    if file.row.kind == FileKind::Skill {
        return Vec::new();
    }
    let mut altered = altered_ranges(text).into_iter().peekable();
    let (mut lines, mut positions, mut end) = (Vec::<Line>::new(), HashMap::new(), 0);
    for (index, raw) in text.split_inclusive('\n').enumerate() {
        let start = end;
        end += raw.len();
        while altered.next_if(|range| range.end <= start).is_some() {}
        if altered.peek().is_some_and(|range| range.start < end)
            || !raw.contains(char::is_alphanumeric)
        {
            continue;
        }
        let position = *positions
            .entry(unescaped(raw.trim()))
            .or_insert_with_key(|text| {
                lines.push(Line {
                    text: text.clone(),
                    number: index + 1,
                    repeats: 0,
                    predicted: 0,
                    is_cut: false,
                });
                lines.len() - 1
            });
        let line = &mut lines[position];
        line.repeats += 1;
        match file.cell.status {
            Visibility::Cut if start + raw.trim_end().len() > file.cell.reach => {
                line.is_cut |= start < file.cell.reach
            }
            Visibility::Visible | Visibility::Cut => line.predicted += file.times,
            Visibility::Later | Visibility::Hidden => {}
        }
    }
    lines
}

/// Front matter and comments, which some agents take out, and imports, which some replace; sorted.
fn altered_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = imports::MarkdownRegions::of(text).comments;
    ranges.extend(FrontMatter::parse(text).map(|front_matter| 0..front_matter.end));
    ranges.extend(
        imports::mentions(text)
            .iter()
            .map(|mention| mention.offset..mention.offset + 1),
    );
    ranges.sort_unstable_by_key(|range| range.start);
    ranges
}

fn summary(skill: &FileRow) -> String {
    let description =
        FrontMatter::parse(&skill.text).and_then(|front_matter| front_matter.text("description"));
    let description = squeezed(&unescaped(&description.unwrap_or_default()));
    text::prefix(&description, SUMMARY_BYTES).to_owned()
}

/// Undoes what agents and ordain do to keep a text from closing the tags around it.
fn unescaped(text: &str) -> String {
    const ESCAPES: [(&str, &str); 7] = [
        ("&amp;", "&"),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&#39;", "'"),
        ("&apos;", "'"),
        ("<\\", "<"),
    ];
    ESCAPES
        .iter()
        .fold(text.to_owned(), |text, (escape, plain)| {
            text.replace(escape, plain)
        })
}
