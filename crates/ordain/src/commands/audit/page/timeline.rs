//! Violations over time: a lane for each rule, whose marks are links to the evidence below.

use std::collections::BTreeMap;

use jiff::Timestamp;
use maud::{Markup, html};
use ordain_system::text::{counted, printable};

use super::{Name, class, more};
use crate::commands::audit::report::{Report, RuleReport, Violation};
use crate::commands::audit::wording::{Tone, moment, title};

const COLUMNS: i64 = 32;
/// How many of a rule's latest violations are listed, besides those that a mark leads to.
const MAX_LISTED: usize = 200;
const LEGEND: [(Tone, &str); 4] = [
    (Tone::Bad, "ran with the rule in context"),
    (Tone::Warn, "ran without it"),
    (Tone::Good, "stopped or approved"),
    (Tone::Plain, "the log cannot tell"),
];

/// The violations of one rule in one column.
struct Mark {
    count: usize,
    /// The index of the gravest, which gives the mark its look and its link.
    gravest: usize,
}

struct Lane<'a> {
    number: usize,
    rule: &'a RuleReport,
    marks: BTreeMap<i64, Mark>,
}

pub fn render(report: &Report, name: Name<'_>) -> Markup {
    let times = || {
        report
            .rules
            .iter()
            .flat_map(|rule| &rule.violations)
            .filter_map(|violation| violation.time)
    };
    let (first, last) = report.period.unwrap_or_default();
    let period = (times().fold(first, Ord::min), times().fold(last, Ord::max));
    let broken = report
        .rules
        .iter()
        .filter(|rule| !rule.violations.is_empty());
    let lanes: Vec<_> = broken
        .enumerate()
        .map(|(number, rule)| Lane::new(number, rule, period))
        .collect();
    html! {
        p { "A rule that was ignored needs enforcing. One that never arrived needs delivering. Each mark opens its evidence." }
        div.card {
            div.timeline {
                @for lane in &lanes { (lane.track()) }
                div.lane { span {} div.axis { @for label in axis(period) { span { (label) } } } }
                div.lane {
                    span {}
                    div.legend { @for (tone, words) in LEGEND { span { i class={ "mark " (class(tone)) } {} (words) } } }
                }
            }
        }
        @for lane in &lanes { (lane.list(name)) }
    }
}

fn axis((first, last): (Timestamp, Timestamp)) -> impl Iterator<Item = String> {
    let length = last.duration_since(first);
    let format = match length.as_mins() {
        ..10 => "%H:%M:%S",
        10..7200 => "%b %-d %H:%M",
        _ => "%Y-%m-%d",
    };
    (0..=4).filter_map(move |step| {
        Some(
            first
                .checked_add(length * step / 4)
                .ok()?
                .strftime(format)
                .to_string(),
        )
    })
}

impl<'a> Lane<'a> {
    fn new(number: usize, rule: &'a RuleReport, (first, last): (Timestamp, Timestamp)) -> Self {
        let since_first = |time: Timestamp| time.as_millisecond() - first.as_millisecond();
        let mut marks = BTreeMap::new();
        for (index, violation) in rule.violations.iter().enumerate() {
            let Some(time) = violation.time else { continue };
            let column = 1 + since_first(time) * COLUMNS / (since_first(last) + 1);
            let mark = marks.entry(column).or_insert(Mark {
                count: 0,
                gravest: index,
            });
            mark.count += 1;
            if violation.tone() >= rule.violations[mark.gravest].tone() {
                mark.gravest = index;
            }
        }
        Self {
            number,
            rule,
            marks,
        }
    }

    fn anchor(&self, index: usize) -> String {
        format!("v{}-{index}", self.number)
    }

    fn track(&self) -> Markup {
        let link = |column: i64, &Mark { count, gravest }: &Mark| {
            let violation = &self.rule.violations[gravest];
            let what = format!(
                "{}, {}: {}",
                moment(violation.time),
                title(violation.agent),
                violation.verdict()
            );
            let label = if count == 1 {
                what
            } else {
                format!("{}, such as {what}", counted(count, "violation"))
            };
            html! {
                a class={ "mark " (class(violation.tone())) } style={ "grid-column:" (column) }
                    href={ "#" (self.anchor(gravest)) } title=(label) aria-label=(label) {
                    @match count { 1 => {}, 2..100 => (count), _ => "99+" }
                }
            }
        };
        html! {
            div.lane role="group" aria-label=(printable(&self.rule.id)) {
                code { (printable(&self.rule.id)) }
                div.track style={ "grid-template-columns:repeat(" (COLUMNS) ",minmax(0,1fr))" } {
                    @for (&column, mark) in &self.marks { (link(column, mark)) }
                }
            }
        }
    }

    fn list(&self, name: Name<'_>) -> Markup {
        let all = &self.rule.violations;
        let is_listed = |&index: &usize| {
            all.len() - index <= MAX_LISTED || self.marks.values().any(|mark| mark.gravest == index)
        };
        let listed: Vec<_> = (0..all.len()).rev().filter(is_listed).collect();
        html! {
            details.card.rule {
                summary { code { (printable(&self.rule.id)) } " " span { (counted(all.len(), "violation")) } }
                @for &index in &listed { (evidence(&all[index], &self.anchor(index), name)) }
                (more(all.len() - listed.len()))
            }
        }
    }
}

/// The anchor is on the part that is folded away, so that a browser unfolds it to follow a link.
fn evidence(violation: &Violation, anchor: &str, name: Name<'_>) -> Markup {
    let tone = class(violation.tone());
    let lines = |text: &str| {
        text.lines()
            .map(|line| printable(&line.replace('\t', "    ")).into_owned())
            .collect::<Vec<_>>()
            .join("\n")
    };
    html! {
        details.violation {
            summary {
                i class={ "mark " (tone) } {}
                time { (moment(violation.time)) }
                span { (title(violation.agent)) }
                code { (printable(&violation.action.replace('`', ""))) }
                b class=(tone) { (violation.verdict()) }
            }
            dl id=(anchor) {
                @if let Some(command) = &violation.command { dt { "Command" } dd { pre { (lines(command)) } } }
                @else { dt { "Action" } dd { pre { (lines(&violation.action)) } } }
                @if let Some(line) = &violation.added_line { dt { "Added line" } dd { pre { (lines(line)) } } }
                dt { "Saw the rule" } dd { (violation.evidence()) }
                dt { "Session" }
                dd {
                    code { (printable(&violation.session)) }
                    @if let Some(subagent) = &violation.subagent { ", sub-agent " code { (printable(subagent)) } }
                }
                dt { "Log" } dd { code { (printable(&name(&violation.log))) } ", record " (violation.line) }
            }
        }
    }
}
