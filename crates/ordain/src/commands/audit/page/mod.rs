//! The audit as one HTML page, with no script and nothing to fetch. `html!` escapes every value in it.

mod timeline;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use ordain_system::text::{counted, grouped, printable, squeezed};

use super::report::{Report, RuleReport, SessionReport, Tally};
use super::wording::{Claim, Tone, moment, title, ways};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// The most rows of one table. The JSON has them all.
const MAX_ROWS: usize = 500;

/// How a log is named for a reader.
type Name<'a> = &'a dyn Fn(&Path) -> String;

pub fn render(report: &Report, name: Name<'_>) -> String {
    let has_violations = report.rules.iter().any(|rule| !rule.violations.is_empty());
    let sections = [
        (
            "rules",
            "Rules",
            (!report.rules.is_empty()).then(|| rules(report)),
        ),
        (
            "violations",
            "Violations",
            has_violations.then(|| timeline::render(report, name)),
        ),
        (
            "files",
            "Instruction files",
            (!report.files.is_empty()).then(|| files(report)),
        ),
        (
            "folders",
            "Edited without instructions",
            (!report.unguided.is_empty()).then(|| unguided(report)),
        ),
        ("next", "What to do next", Some(next(report))),
        (
            "sessions",
            "Sessions",
            (!report.sessions.is_empty()).then(|| sessions(report)),
        ),
        (
            "faults",
            "Not read",
            (!report.faults.is_empty()).then(|| faults(report, name)),
        ),
    ];
    let sections: Vec<_> = sections
        .into_iter()
        .filter_map(|(id, heading, body)| Some((id, heading, body?)))
        .collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Audit of " (report.project) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    p { code { "ordain audit" } }
                    h1 { (headline(report)) }
                    p { (report.scope()) }
                    nav aria-label="Sections" { @for (id, heading, _) in &sections { a href={ "#" (id) } { (heading) } } }
                }
                main { @for (id, heading, body) in &sections { section id=(id) { h2 { (heading) } (body) } } }
                footer {
                    "Made by ordain " (env!("CARGO_PKG_VERSION")) " from the agents' own logs. Times are in UTC. "
                    "A log shows what happened, and promises nothing about the next session."
                }
            }
        }
    };
    page.into_string()
}

fn headline(report: &Report) -> String {
    let project = printable(&report.project);
    let broken = report
        .rules
        .iter()
        .filter(|rule| rule.breaches().next().is_some())
        .count();
    match broken {
        _ if report.sessions.is_empty() => format!("No sessions in {project}"),
        _ if report.rules.is_empty() => format!("What the agents were told in {project}"),
        0 => format!("No violation found in {project}"),
        _ => format!(
            "Agents went against {broken} of {} in {project}",
            counted(report.rules.len(), "rule")
        ),
    }
}

fn rules(report: &Report) -> Markup {
    let row = |rule: &RuleReport| {
        html! {
            tr {
                th scope="row" { (prose(&rule.says)) small { code { (printable(&rule.id)) } } }
                @for (name, claim) in rule.claims(report) {
                    td { (answer(&claim, (name == "Visible").then_some(rule.visible))) }
                }
            }
        }
    };
    html! {
        p { "Four separate claims. Two are about the project as it is today, and two are counted in the logs." }
        (table("Rules", &html! {
            th scope="col" { "Rule" }
            th scope="col" { "Discovered" small { "in a file today" } }
            th scope="col" { "Visible" small { "reached the model" } }
            th scope="col" { "Followed" small { "in the logged calls" } }
            th scope="col" { "Enforced" small { "by a hook or CI today" } }
        }, report.rules.iter().map(row)))
    }
}

fn files(report: &Report) -> Markup {
    let rows = report.files.iter().map(|file| {
        html! {
            tr {
                th scope="row" { code { (printable(&file.file)) } @if !file.exists_today { small { "not here today" } } }
                @for delivery in &file.agents {
                    td {
                        @match delivery.observation() {
                            Some(claim) => (answer(&claim, Some(delivery.observed))),
                            None => b.plain aria-label="no session worked there" { "–" },
                        }
                        @if let Some(prediction) = delivery.prediction() { small { "today: " (prediction) } }
                    }
                }
            }
        }
    });
    html! {
        p {
            "How many sessions got each file, of those that worked where it applies. "
            "Below each count is today's prediction."
        }
        (table("Instruction files", &html! {
            th scope="col" { "File" }
            @for agent in &report.agents { th scope="col" { (title(agent)) } }
        }, rows))
    }
}

fn unguided(report: &Report) -> Markup {
    html! {
        p { "These folders have instruction files today. The model had none of them when it made these edits." }
        (list(report.unguided.iter().map(|entry| html! { code { (printable(&entry.place())) } " " (entry.extent()) })))
    }
}

fn next(report: &Report) -> Markup {
    html! { ol.card.list { @for step in &report.next { li { (prose(step)) } } } }
}

fn sessions(report: &Report) -> Markup {
    let row = |session: &SessionReport| {
        html! {
            tr {
                th scope="row" {
                    (title(session.agent)) @if session.subagent.is_some() { " sub-agent" }
                    small { code { (printable(session.subagent.as_ref().unwrap_or(&session.session))) } }
                }
                td { (moment(session.period.map(|(first, _)| first))) }
                td { (grouped(session.calls)) }
                td {
                    @for received in &session.files {
                        div { code { (printable(&received.file)) } @if let Some(ways) = ways(&received.via) { " (" (ways) ")" } }
                    }
                    @if !session.logs_start_files { small { "start files are not logged" } }
                    @else if session.files.is_empty() { small { "none found" } }
                }
            }
        }
    };
    let columns = html! { @for name in ["Session", "Started", "Calls", "Instruction files"] { th scope="col" { (name) } } };
    html! {
        details.card {
            summary { "The files that each session got, latest first" }
            (table("Sessions", &columns, report.sessions.iter().rev().map(row)))
        }
    }
}

fn faults(report: &Report, name: Name<'_>) -> Markup {
    let fault = |fault: &super::report::LogFault| html! { code { (printable(&name(&fault.log))) } " " (printable(&fault.predicate())) };
    html! {
        p { "The rest of each log was audited." }
        (list(report.faults.iter().map(fault)))
    }
}

/// A table that may scroll sideways, and so takes the keyboard's focus.
fn table(label: &str, columns: &Markup, rows: impl ExactSizeIterator<Item = Markup>) -> Markup {
    let left_out = rows.len().saturating_sub(MAX_ROWS);
    html! {
        div.card tabindex="0" role="region" aria-label=(label) {
            table { thead { tr { (columns) } } tbody { @for row in rows.take(MAX_ROWS) { (row) } } }
            (more(left_out))
        }
    }
}

fn list(items: impl ExactSizeIterator<Item = Markup>) -> Markup {
    let left_out = items.len().saturating_sub(MAX_ROWS);
    html! { div.card { ul.list { @for item in items.take(MAX_ROWS) { li { (item) } } } (more(left_out)) } }
}

fn more(left_out: usize) -> Markup {
    html! { @if left_out > 0 { p.more { "And " (grouped(left_out)) " more, which " code { "ordain audit --json" } " lists." } } }
}

fn answer(claim: &Claim, tally: Option<Tally>) -> Markup {
    html! {
        b class=(class(claim.tone)) { (claim.answer) }
        @if let Some(Tally { yes, no, unknown }) = tally {
            div.meter aria-hidden="true" {
                @for (count, tone) in [(yes, Tone::Good), (no, Tone::Warn), (unknown, Tone::Plain)] {
                    @if count > 0 { i class=(class(tone)) style={ "flex:" (count) } {} }
                }
            }
        }
        small { (printable(&claim.detail)) }
    }
}

/// Text in which backticks mark code.
fn prose(text: &str) -> Markup {
    let text = squeezed(text);
    html! { @for (index, part) in printable(&text).split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Plain => "plain",
        Tone::Warn => "warn",
        Tone::Bad => "bad",
    }
}
