//! The audit as one HTML page, with no script and nothing to fetch. `html!` escapes every value in it.

mod timeline;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use ordain_audit::{FileReport, Report, RuleReport, SessionCounts, SessionReport, agent_title};
use ordain_instructions::Project;
use ordain_system::text::{collapse_whitespace, pluralize, printable, with_thousands_separators};

use super::wording::{self, Claim, Tone};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// The most rows of one table. The JSON has them all.
const MAX_ROWS: usize = 500;

struct PageSection {
    id: &'static str,
    heading: &'static str,
    body: Markup,
}

impl PageSection {
    fn new(id: &'static str, heading: &'static str, body: Markup) -> Self {
        Self { id, heading, body }
    }
}

pub fn render(report: &Report, project: &Project) -> String {
    let sections = sections(report, project);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Audit of " (report.project) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    p { code { "ordain audit" } }
                    h1 { (headline(report)) }
                    p { (wording::audit_scope(report)) }
                    nav aria-label="Sections" {
                        @for section in &sections { a href={ "#" (section.id) } { (section.heading) } }
                    }
                }
                main {
                    @for PageSection { id, heading, body } in &sections {
                        section id=(id) { h2 { (heading) } (body) }
                    }
                }
                footer {
                    "Made by ordain " (env!("CARGO_PKG_VERSION")) " from the agents' own logs. Times are in UTC. "
                    "A log shows what happened, and promises nothing about the next session."
                }
            }
        }
    };
    page.into_string()
}

/// The sections that have something to show.
fn sections(report: &Report, project: &Project) -> Vec<PageSection> {
    let mut sections = Vec::new();
    if !report.rules.is_empty() {
        sections.push(PageSection::new("rules", "Rules", rules(report)));
    }
    if report.rules.iter().any(|rule| !rule.violations.is_empty()) {
        let body = timeline::render(report, project);
        sections.push(PageSection::new("violations", "Violations", body));
    }
    if !report.files.is_empty() {
        sections.push(PageSection::new(
            "files",
            "Instruction files",
            files(report),
        ));
    }
    if !report.unguided.is_empty() {
        let heading = "Edited without instructions";
        sections.push(PageSection::new(
            "folders",
            heading,
            unguided_folders(report),
        ));
    }
    sections.push(PageSection::new(
        "next",
        "What to do next",
        next_steps(report),
    ));
    if !report.sessions.is_empty() {
        sections.push(PageSection::new("sessions", "Sessions", sessions(report)));
    }
    if !report.problems.is_empty() {
        let body = log_problems(report, project);
        sections.push(PageSection::new("faults", "Not read", body));
    }
    sections
}

fn headline(report: &Report) -> String {
    let project = printable(&report.project);
    let broken = report
        .rules
        .iter()
        .filter(|rule| rule.has_unapproved_violations())
        .count();
    if report.sessions.is_empty() {
        format!("No sessions in {project}")
    } else if report.rules.is_empty() {
        format!("What the agents were told in {project}")
    } else if broken == 0 {
        format!("No violation found in {project}")
    } else {
        let rules = pluralize(report.rules.len(), "rule");
        format!("Agents went against {broken} of {rules} in {project}")
    }
}

fn rules(report: &Report) -> Markup {
    let columns = html! {
        th scope="col" { "Rule" }
        th scope="col" { "Discovered" small { "in a file today" } }
        th scope="col" { "Visible" small { "reached the model" } }
        th scope="col" { "Followed" small { "in the logged calls" } }
        th scope="col" { "Enforced" small { "by a hook or CI today" } }
    };
    let rows = report.rules.iter().map(|rule| rule_row(rule, report));
    html! {
        p { "Four separate claims. Two are about the project as it is today, and two are counted in the logs." }
        (table("Rules", &columns, rows))
    }
}

fn rule_row(rule: &RuleReport, report: &Report) -> Markup {
    html! {
        tr {
            th scope="row" { (with_code_spans(&rule.says)) small { code { (printable(&rule.id)) } } }
            td { (claim_cell(&wording::discovered(rule), None)) }
            td { (claim_cell(&wording::visible(rule), Some(rule.visible))) }
            td { (claim_cell(&wording::followed(rule), None)) }
            td { (claim_cell(&wording::enforced(rule, report), None)) }
        }
    }
}

fn files(report: &Report) -> Markup {
    let columns = html! {
        th scope="col" { "File" }
        @for agent in &report.agents { th scope="col" { (agent_title(agent)) } }
    };
    html! {
        p {
            "How many sessions got each file, of those that worked where it applies. "
            "Below each count is today's prediction."
        }
        (table("Instruction files", &columns, report.files.iter().map(file_row)))
    }
}

fn file_row(file: &FileReport) -> Markup {
    html! {
        tr {
            th scope="row" {
                code { (printable(&file.file)) }
                @if !file.exists_today { small { "not here today" } }
            }
            @for delivery in &file.agents {
                td {
                    @match wording::observed_delivery(delivery) {
                        Some(claim) => (claim_cell(&claim, Some(delivery.observed))),
                        None => b.plain aria-label="no session worked there" { "–" },
                    }
                    @if let Some(predicted) = delivery.predicted {
                        small { "today: " (wording::predicted_delivery(predicted)) }
                    }
                }
            }
        }
    }
}

fn unguided_folders(report: &Report) -> Markup {
    let items = report.unguided.iter().map(|entry| {
        html! { code { (printable(&entry.folder)) "/" } " " (wording::unguided_edits(entry)) }
    });
    html! {
        p { "These folders have instruction files today. The model had none of them when it made these edits." }
        (list(items))
    }
}

fn next_steps(report: &Report) -> Markup {
    html! { ol.card.list { @for step in &report.next_steps { li { (with_code_spans(step)) } } } }
}

fn sessions(report: &Report) -> Markup {
    let columns = html! {
        @for name in ["Session", "Started", "Calls", "Instruction files"] { th scope="col" { (name) } }
    };
    html! {
        details.card {
            summary { "The files that each session got, latest first" }
            (table("Sessions", &columns, report.sessions.iter().rev().map(session_row)))
        }
    }
}

fn session_row(session: &SessionReport) -> Markup {
    let id = session.subagent.as_ref().unwrap_or(&session.session);
    html! {
        tr {
            th scope="row" {
                (agent_title(session.agent)) @if session.subagent.is_some() { " sub-agent" }
                small { code { (printable(id)) } }
            }
            td { (wording::short_time(session.period.map(|(first, _)| first))) }
            td { (with_thousands_separators(session.calls)) }
            td {
                @for received in &session.files {
                    div {
                        code { (printable(&received.file)) }
                        @if let Some(routes) = wording::unusual_routes(&received.via) { " (" (routes) ")" }
                    }
                }
                @if !session.logs_start_files { small { "start files are not logged" } }
                @else if session.files.is_empty() { small { "none found" } }
            }
        }
    }
}

fn log_problems(report: &Report, project: &Project) -> Markup {
    let items = report.problems.iter().map(|problem| {
        let log = project.name_of(&problem.log);
        html! { code { (printable(&log)) } " " (printable(&wording::log_problem(problem))) }
    });
    html! {
        p { "The rest of each log was audited." }
        (list(items))
    }
}

/// A table that may scroll sideways, and so takes the keyboard's focus.
fn table(label: &str, columns: &Markup, rows: impl ExactSizeIterator<Item = Markup>) -> Markup {
    let omitted = rows.len().saturating_sub(MAX_ROWS);
    html! {
        div.card tabindex="0" role="region" aria-label=(label) {
            table { thead { tr { (columns) } } tbody { @for row in rows.take(MAX_ROWS) { (row) } } }
            (omitted_note(omitted))
        }
    }
}

fn list(items: impl ExactSizeIterator<Item = Markup>) -> Markup {
    let omitted = items.len().saturating_sub(MAX_ROWS);
    html! {
        div.card {
            ul.list { @for item in items.take(MAX_ROWS) { li { (item) } } }
            (omitted_note(omitted))
        }
    }
}

fn omitted_note(omitted: usize) -> Markup {
    html! {
        @if omitted > 0 {
            p.more { "And " (with_thousands_separators(omitted)) " more, which " code { "ordain audit --json" } " lists." }
        }
    }
}

/// A claim, with a meter if it comes from counting sessions.
fn claim_cell(claim: &Claim, counts: Option<SessionCounts>) -> Markup {
    html! {
        b class=(css_class(claim.tone)) { (claim.answer) }
        @if let Some(SessionCounts { yes, no, unknown }) = counts {
            div.meter aria-hidden="true" {
                @for (count, tone) in [(yes, Tone::Good), (no, Tone::Warn), (unknown, Tone::Plain)] {
                    @if count > 0 { i class=(css_class(tone)) style={ "flex:" (count) } {} }
                }
            }
        }
        small { (printable(&claim.detail)) }
    }
}

/// Text in which backticks mark code.
fn with_code_spans(text: &str) -> Markup {
    let text = collapse_whitespace(text);
    html! {
        @for (index, part) in printable(&text).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn css_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Plain => "plain",
        Tone::Warn => "warn",
        Tone::Bad => "bad",
    }
}
