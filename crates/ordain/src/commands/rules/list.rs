//! `ordain rules`: prints each rule, where it is stated, who sees it and what enforces it.

use std::io::{self, Write};

use anstyle::Style;
use anyhow::bail;
use ordain_agents::loading::Visibility;
use ordain_check::rules::{self, RuleListing, RuleStatus, UnenforcedSentence};
use ordain_rules::Decision;
use ordain_system::text::{collapse_whitespace, pluralize, prefix};

use super::decision_style;
use crate::commands::{CommandContext, Outcome};
use crate::terminal::{self, BAD, BOLD, DIM, GOOD, WARN, paint};

const MAX_SENTENCES: usize = 20;
const MAX_SENTENCE_BYTES: usize = 300;

pub fn run(here: &CommandContext, json: bool) -> anyhow::Result<Outcome> {
    let listing = rules::list(&here.env, &here.cwd, &here.rules());
    if json {
        terminal::json(&listing)?;
    } else {
        write_listing(&mut terminal::stdout(), &listing)?;
    }
    for problem in listing.rules.iter().flat_map(|rule| &rule.dead_patterns) {
        terminal::notice(problem);
    }
    for error in &listing.errors {
        terminal::error(error);
    }
    if !listing.errors.is_empty() {
        bail!("until that is fixed, agents are refused every call that could change something");
    }
    Ok(Outcome::Success)
}

fn write_listing(out: &mut impl Write, listing: &RuleListing) -> io::Result<()> {
    if listing.rules.is_empty() && listing.errors.is_empty() {
        let message = "No hard rule applies here. Rules are `[[rule]]` tables in ordain.toml.";
        terminal::paragraph(out, "", message)?;
    }
    for (index, rule) in listing.rules.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_rule(out, rule)?;
    }
    if !listing.unenforced.is_empty() {
        write_unenforced(out, &listing.unenforced)?;
    }
    Ok(())
}

fn write_rule(out: &mut impl Write, rule: &RuleStatus) -> io::Result<()> {
    let state = if rule.enforced {
        paint(GOOD, "enforced")
    } else if rule.action == Decision::Warn {
        paint(DIM, "only warns")
    } else {
        paint(BAD, "not enforced yet")
    };
    let id = paint(BOLD, &rule.id);
    let action = paint(decision_style(rule.action), rule.action.name());
    let source = paint(DIM, &rule.source);
    writeln!(out, "{id}  {action}  {source}  {state}")?;

    write_field(out, DIM, "says", &collapse_whitespace(&rule.says))?;
    write_statements(out, rule)?;
    for enforcer in &rule.enforcers {
        let (style, sign) = if enforcer.active {
            (GOOD, '+')
        } else {
            (WARN, '-')
        };
        let label = format!("{sign} {}", enforcer.boundary);
        write_field(out, style, &label, &enforcer.state)?;
        write_field(out, DIM, "    misses", &enforcer.gap)?;
    }
    Ok(())
}

/// Writes where the rule's sentence is, and which agents see it.
fn write_statements(out: &mut impl Write, rule: &RuleStatus) -> io::Result<()> {
    if rule.stated.is_empty() {
        let message = "no instruction file, so a model learns of it only when refused";
        return write_field(out, WARN, "stated in", message);
    }
    let places: Vec<_> = rule.stated.iter().map(ToString::to_string).collect();
    write_field(out, DIM, "stated in", &places.join(", "))?;

    let groups: [(Style, &str, &[Visibility]); 3] = [
        (DIM, "seen by", &[Visibility::Visible]),
        (DIM, "seen later by", &[Visibility::Later]),
        (WARN, "not seen by", &[Visibility::Cut, Visibility::Hidden]),
    ];
    for (style, label, visibilities) in groups {
        let agents: Vec<_> = rule
            .agents
            .iter()
            .filter(|(_, visibility)| visibilities.contains(visibility))
            .map(|(id, _)| *id)
            .collect();
        if !agents.is_empty() {
            write_field(out, style, label, &agents.join(", "))?;
        }
    }
    Ok(())
}

fn write_field(out: &mut impl Write, style: Style, label: &str, text: &str) -> io::Result<()> {
    let label = paint(style, format!("{label:<16}"));
    terminal::paragraph(out, format_args!("  {label}"), text)
}

fn write_unenforced(out: &mut impl Write, sentences: &[UnenforcedSentence]) -> io::Result<()> {
    let heading = format!(
        "{} that no rule enforces",
        pluralize(sentences.len(), "sentence")
    );
    writeln!(out, "\n{}", paint(BOLD, heading))?;
    for sentence in sentences.iter().take(MAX_SENTENCES) {
        let text = prefix(&sentence.text, MAX_SENTENCE_BYTES);
        terminal::paragraph(out, "  ", format_args!("{}: {text}", sentence.source))?;
    }
    let more = if sentences.len() > MAX_SENTENCES {
        "`--json` lists them all. "
    } else {
        ""
    };
    let hint = format!("{more}`ordain rules suggest` drafts rules for the plain ones.");
    terminal::paragraph(out, "", hint)
}
