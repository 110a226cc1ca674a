//! The list of rules: where each is stated, who sees it, and who enforces it.

use std::collections::BTreeMap;
use std::io::{
    Write, {self},
};

use ordain_agents::loading::{AgentColumn, Overview, Visibility};
use ordain_connect::enforcement::{Enforcer, EnforcerLookup};
use ordain_rules::rule::AppliesTo;
use ordain_rules::sentence::SearchableText;
use ordain_rules::{Decision, Rule};
use ordain_system::text;
use ordain_system::text::counted;
use serde::Serialize;

use super::prose::ProjectInstructions;
use crate::commands::{Here, Outcome};
use crate::terminal::{
    BAD, BOLD, DIM, GOOD, WARN, paint, {self},
};

const MAX_SHOWN: usize = 20;

#[derive(Serialize)]
struct Report<'a> {
    rules: Vec<Entry<'a>>,
    unenforced: Vec<Unenforced>,
    faults: Vec<String>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    says: &'a str,
    action: Decision,
    who: AppliesTo,
    #[serde(flatten)]
    place: Place,
    /// Where instruction files hold its sentence.
    stated: Vec<Place>,
    /// What each agent's model gets of that sentence.
    agents: BTreeMap<&'static str, Visibility>,
    /// Whether some boundary now stops what it forbids.
    enforced: bool,
    owners: Vec<Enforcer>,
}

#[derive(Serialize)]
struct Unenforced {
    #[serde(flatten)]
    place: Place,
    text: String,
}

#[derive(Serialize)]
struct Place {
    file: String,
    line: usize,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

pub(super) fn run(here: &Here, json: bool) -> anyhow::Result<Outcome> {
    let (inventory, instructions) = (here.rules(), ProjectInstructions::of(here));
    let rules: Vec<&Rule> = inventory.rules().collect();
    let place = |file: &_, line| Place {
        file: here.env.abbreviate(file, &inventory.root),
        line,
    };
    let mut machine = EnforcerLookup::new(&here.env, &inventory.root, &instructions.agents);
    let Overview { rows, columns } = &instructions.overview;
    let texts: Vec<_> = rows
        .iter()
        .map(|row| SearchableText::new(&row.text))
        .collect();

    let mut entries = Vec::new();
    for rule in &rules {
        let found: Vec<_> = texts
            .iter()
            .enumerate()
            .filter_map(|(row, text)| Some((row, text.find(&rule.says)?)))
            .collect();
        let best = |column: &AgentColumn| {
            let statuses = found
                .iter()
                .map(|(row, bytes)| column.cells[*row].narrowed(bytes).status);
            (
                column.agent.identity().id,
                statuses.min().unwrap_or(Visibility::Hidden),
            )
        };
        let stated = found.iter().map(|(row, bytes)| {
            place(
                &rows[*row].file,
                text::line_at(&rows[*row].text, bytes.start),
            )
        });
        let owners = machine.owners(rule);
        entries.push(Entry {
            id: &rule.id,
            says: &rule.says,
            action: rule.action,
            who: rule.who,
            place: place(rule.file(), rule.line()),
            stated: stated.collect(),
            agents: columns.iter().map(best).collect(),
            enforced: rule.action != Decision::Warn && owners.iter().any(|owner| owner.active),
            owners,
        });
    }
    let unenforced = instructions.unenforced(&rules).into_iter();
    let report = Report {
        rules: entries,
        unenforced: unenforced
            .map(|sentence| Unenforced {
                place: place(sentence.file, sentence.line),
                text: sentence.text,
            })
            .collect(),
        faults: inventory
            .files
            .iter()
            .flat_map(|file| file.all_faults())
            .map(|fault| fault.to_string())
            .collect(),
    };
    if json {
        terminal::json(&report)
    } else {
        report.write(&mut terminal::stdout())
    }?;
    report.faults.iter().for_each(terminal::error);
    anyhow::ensure!(
        report.faults.is_empty(),
        "until that is mended, agents are refused every call that could change something"
    );
    Ok(Outcome::Success)
}

impl Report<'_> {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        if self.rules.is_empty() && self.faults.is_empty() {
            terminal::paragraph(
                out,
                "",
                "No hard rule applies here. Rules are `[[rule]]` tables in ordain.toml.",
            )?;
        }
        for (nth, entry) in self.rules.iter().enumerate() {
            write!(out, "{}", if nth == 0 { "" } else { "\n" })?;
            entry.write(out)?;
        }
        if self.unenforced.is_empty() {
            return Ok(());
        }
        writeln!(
            out,
            "\n{}",
            paint(
                BOLD,
                format_args!(
                    "{} that no rule enforces",
                    counted(self.unenforced.len(), "sentence")
                )
            )
        )?;
        for Unenforced { place, text } in self.unenforced.iter().take(MAX_SHOWN) {
            terminal::paragraph(
                out,
                "  ",
                format_args!("{place}: {}", text::prefix(text, 300)),
            )?;
        }
        let more = if self.unenforced.len() > MAX_SHOWN {
            "`--json` lists them all. "
        } else {
            ""
        };
        terminal::paragraph(
            out,
            "",
            format_args!("{more}`ordain rules suggest` drafts rules for the plain ones."),
        )
    }
}

impl Entry<'_> {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (style, action) = super::trace::mark(Some(self.action));
        let standing = match (self.enforced, self.action) {
            (true, _) => paint(GOOD, "enforced"),
            (false, Decision::Warn) => paint(DIM, "only warns"),
            (false, _) => paint(BAD, "not enforced yet"),
        };
        writeln!(
            out,
            "{}  {}  {}  {standing}",
            paint(BOLD, self.id),
            paint(style, action),
            paint(DIM, &self.place)
        )?;
        let mut line = |style, label: &str, text: &str| {
            terminal::paragraph(
                out,
                format_args!("  {}", paint(style, format_args!("{label:<16}"))),
                text,
            )
        };
        line(DIM, "says", &text::squeezed(self.says))?;
        if self.stated.is_empty() {
            line(
                WARN,
                "stated in",
                "no instruction file, so a model learns of it only when refused",
            )?;
        } else {
            line(
                DIM,
                "stated in",
                &self
                    .stated
                    .iter()
                    .map(Place::to_string)
                    .collect::<Vec<_>>()
                    .join(", "),
            )?;
            for (style, label, statuses) in [
                (DIM, "seen by", &[Visibility::Visible][..]),
                (DIM, "seen later by", &[Visibility::Later]),
                (WARN, "not seen by", &[Visibility::Cut, Visibility::Hidden]),
            ] {
                let agents: Vec<_> = self
                    .agents
                    .iter()
                    .filter(|(_, status)| statuses.contains(status))
                    .map(|(id, _)| *id)
                    .collect();
                if !agents.is_empty() {
                    line(style, label, &agents.join(", "))?;
                }
            }
        }
        for Enforcer {
            boundary,
            active,
            state,
            gap,
        } in &self.owners
        {
            let (style, sign) = if *active { (GOOD, '+') } else { (WARN, '-') };
            line(style, &format!("{sign} {boundary}"), state)?;
            line(DIM, "    misses", gap)?;
        }
        Ok(())
    }
}
