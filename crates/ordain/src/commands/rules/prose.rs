//! The instruction files of a project, and the sentences in them that read like rules.

use std::path::{Path, PathBuf};

use ordain_agents::loading::{FileKind, Overview, OverviewRequest};
use ordain_connect::install::AgentStatus;
use ordain_instructions::{Overrides, Project};
use ordain_rules::Rule;
use ordain_rules::sentence::SearchableText;
use ordain_system::fs::Disk;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::commands::Here;

const SEARCH: usize = 1_000_000;
const MAX_NESTED: usize = 200;
const BINDING: [&str; 6] = ["never", "always", "must", "do not", "don't", "forbidden"];

/// The instruction files, and what each agent gets of them.
pub struct ProjectInstructions {
    pub overview: Overview,
    pub agents: Vec<AgentStatus>,
}

pub struct Sentence<'a> {
    pub file: &'a Path,
    pub line: usize,
    /// On one line, with code in backticks and no other markup.
    pub text: String,
}

impl ProjectInstructions {
    pub fn of(here: &Here) -> Self {
        let (project, _) =
            Project::open_leniently(&Disk, &here.env, &here.cwd, None, &Overrides::default());
        let agents = AgentStatus::of_each(ordain_agents::ALL, &here.env, &here.cwd);
        let live: Vec<_> = agents.iter().map(AgentStatus::setup).collect();
        let nested: Vec<PathBuf> = ordain_agents::loading::nearby(&project, project.root(), SEARCH)
            .files
            .into_iter()
            .take(MAX_NESTED)
            .collect();
        let question = OverviewRequest {
            fs: &Disk,
            project: &project,
            touched: &[],
            nested: &nested,
            agents: &live,
        };
        Self {
            overview: Overview::new(question),
            agents,
        }
    }

    /// The "never", "always" and "must" sentences that no rule states.
    pub fn unenforced(&self, rules: &[&Rule]) -> Vec<Sentence<'_>> {
        let mut found = Vec::new();
        // A file that a link reaches outside the project may be private.
        for row in self
            .overview
            .rows
            .iter()
            .filter(|row| row.kind != FileKind::Skill && row.reached_by.is_none())
        {
            let (mut line, mut counted) = (1, 0);
            for (offset, text) in sentences(&row.text) {
                line += row.text[counted.min(offset)..offset].matches('\n').count();
                counted = offset;
                let prose = SearchableText::new(&text);
                let states = |rule: &&Rule| {
                    prose.find(&rule.says).is_some()
                        || SearchableText::new(&rule.says).find(&text).is_some()
                };
                if BINDING.iter().any(|word| prose.find(word).is_some())
                    && !rules.iter().any(states)
                {
                    found.push(Sentence {
                        file: &row.file,
                        line,
                        text,
                    });
                }
            }
        }
        found
    }
}

/// Each sentence outside headings and code blocks, with the offset at which it starts.
fn sentences(markdown: &str) -> Vec<(usize, String)> {
    let mut done = Vec::new();
    let (mut current, mut skipping) = (None::<(usize, String)>, false);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let piece = match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Heading { .. })
            | Event::End(TagEnd::CodeBlock | TagEnd::Heading(_)) => {
                skipping = !skipping;
                continue;
            }
            Event::Start(Tag::Item | Tag::Paragraph)
            | Event::End(TagEnd::Item | TagEnd::Paragraph) => {
                done.extend(current.take());
                continue;
            }
            _ if skipping => continue,
            Event::Code(code) => {
                current
                    .get_or_insert((range.start, String::new()))
                    .1
                    .extend(["`", &code, "`"]);
                continue;
            }
            Event::Text(text) => text,
            Event::SoftBreak | Event::HardBreak => " ".into(),
            _ => continue,
        };
        for word in piece.split_inclusive(' ') {
            let (_, text) = current.get_or_insert((range.start, String::new()));
            text.push_str(word);
            if [". ", "! ", "? "].iter().any(|end| text.ends_with(end))
                && !["e.g. ", "i.e. ", "etc. "]
                    .iter()
                    .any(|end| text.ends_with(end))
            {
                done.extend(current.take());
            }
        }
    }
    done.into_iter()
        .map(|(offset, text)| (offset, text.trim().to_owned()))
        .collect()
}
