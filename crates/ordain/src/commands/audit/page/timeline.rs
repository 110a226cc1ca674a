//! Violations over time: a lane for each rule, whose marks are links to the evidence below.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};
use ordain_audit::{Report, RuleReport, Violation, agent_title};
use ordain_instructions::Project;
use ordain_system::text::{pluralize, printable};

use super::{css_class, omitted_note};
use crate::commands::audit::wording::{
    Tone, sentence_evidence, short_time, violation_summary, violation_tone,
};

const COLUMNS: i64 = 32;
const AXIS_INTERVALS: i32 = 4;
/// How many of a rule's latest violations are listed, besides those that a mark leads to.
const MAX_LISTED: usize = 200;
const LEGEND: [(Tone, &str); 4] = [
    (Tone::Bad, "ran with the rule in context"),
    (Tone::Warn, "ran without it"),
    (Tone::Good, "stopped or approved"),
    (Tone::Plain, "the log cannot tell"),
];

/// The violations of one rule in one column.
struct TimelineMark {
    count: usize,
    /// The index of the worst violation, which gives the mark its look and its link.
    worst: usize,
}

struct RuleLane<'a> {
    number: usize,
    rule: &'a RuleReport,
    marks: BTreeMap<i64, TimelineMark>,
}

pub fn render(report: &Report, project: &Project) -> Markup {
    let period = timeline_period(report);
    let broken = report
        .rules
        .iter()
        .filter(|rule| !rule.violations.is_empty());
    let lanes: Vec<_> = broken
        .enumerate()
        .map(|(number, rule)| RuleLane::new(number, rule, period))
        .collect();
    html! {
        p { "A rule that was ignored needs enforcing. One that never arrived needs delivering. Each mark opens its evidence." }
        div.card {
            div.timeline {
                @for lane in &lanes { (lane.track()) }
                div.lane { span {} div.axis { @for label in axis_labels(period) { span { (label) } } } }
                div.lane {
                    span {}
                    div.legend { @for (tone, words) in LEGEND { span { i class={ "mark " (css_class(tone)) } {} (words) } } }
                }
            }
        }
        @for lane in &lanes { (lane.list(project)) }
    }
}

/// The period of the report, widened to include every violation.
fn timeline_period(report: &Report) -> (Timestamp, Timestamp) {
    let (mut first, mut last) = report.period.unwrap_or_default();
    for violation in report.rules.iter().flat_map(|rule| &rule.violations) {
        if let Some(time) = violation.time {
            first = first.min(time);
            last = last.max(time);
        }
    }
    (first, last)
}

fn axis_labels((first, last): (Timestamp, Timestamp)) -> Vec<String> {
    let length = last.duration_since(first);
    let format = if length < SignedDuration::from_mins(10) {
        "%H:%M:%S"
    } else if length < SignedDuration::from_hours(5 * 24) {
        "%b %-d %H:%M"
    } else {
        "%Y-%m-%d"
    };
    (0..=AXIS_INTERVALS)
        .filter_map(|step| first.checked_add(length * step / AXIS_INTERVALS).ok())
        .map(|time| time.strftime(format).to_string())
        .collect()
}

impl<'a> RuleLane<'a> {
    fn new(number: usize, rule: &'a RuleReport, (first, last): (Timestamp, Timestamp)) -> Self {
        let start = first.as_millisecond();
        let length = last.as_millisecond() - start + 1;
        let mut marks = BTreeMap::new();
        for (index, violation) in rule.violations.iter().enumerate() {
            let Some(time) = violation.time else { continue };
            let column = 1 + (time.as_millisecond() - start) * COLUMNS / length;
            let mark = marks.entry(column).or_insert(TimelineMark {
                count: 0,
                worst: index,
            });
            mark.count += 1;
            if violation_tone(violation) >= violation_tone(&rule.violations[mark.worst]) {
                mark.worst = index;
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

    fn mark_link(&self, column: i64, mark: &TimelineMark) -> Markup {
        let violation = &self.rule.violations[mark.worst];
        let mut label = format!(
            "{}, {}: {}",
            short_time(violation.time),
            agent_title(violation.agent),
            violation_summary(violation)
        );
        if mark.count > 1 {
            label = format!("{}, such as {label}", pluralize(mark.count, "violation"));
        }
        html! {
            a class={ "mark " (css_class(violation_tone(violation))) } style={ "grid-column:" (column) }
                href={ "#" (self.anchor(mark.worst)) } title=(label) aria-label=(label) {
                @match mark.count { 1 => {}, 2..100 => (mark.count), _ => "99+" }
            }
        }
    }

    fn track(&self) -> Markup {
        html! {
            div.lane role="group" aria-label=(printable(&self.rule.id)) {
                code { (printable(&self.rule.id)) }
                div.track style={ "grid-template-columns:repeat(" (COLUMNS) ",minmax(0,1fr))" } {
                    @for (&column, mark) in &self.marks { (self.mark_link(column, mark)) }
                }
            }
        }
    }

    fn is_listed(&self, index: usize) -> bool {
        let is_recent = self.rule.violations.len() - index <= MAX_LISTED;
        is_recent || self.marks.values().any(|mark| mark.worst == index)
    }

    fn list(&self, project: &Project) -> Markup {
        let all = &self.rule.violations;
        let listed: Vec<_> = (0..all.len())
            .rev()
            .filter(|&index| self.is_listed(index))
            .collect();
        html! {
            details.card.rule {
                summary { code { (printable(&self.rule.id)) } " " span { (pluralize(all.len(), "violation")) } }
                @for &index in &listed { (evidence(&all[index], &self.anchor(index), project)) }
                (omitted_note(all.len() - listed.len()))
            }
        }
    }
}

/// The anchor is on the part that is folded away, so that a browser unfolds it to follow a link.
fn evidence(violation: &Violation, anchor: &str, project: &Project) -> Markup {
    let tone = css_class(violation_tone(violation));
    html! {
        details.violation {
            summary {
                i class={ "mark " (tone) } {}
                time { (short_time(violation.time)) }
                span { (agent_title(violation.agent)) }
                code { (printable(&violation.action.replace('`', ""))) }
                b class=(tone) { (violation_summary(violation)) }
            }
            dl id=(anchor) {
                @if let Some(command) = &violation.command { dt { "Command" } dd { pre { (printable_lines(command)) } } }
                @else { dt { "Action" } dd { pre { (printable_lines(&violation.action)) } } }
                @if let Some(line) = &violation.added_line { dt { "Added line" } dd { pre { (printable_lines(line)) } } }
                dt { "Saw the rule" } dd { (sentence_evidence(violation.sentence)) }
                dt { "Session" }
                dd {
                    code { (printable(&violation.session)) }
                    @if let Some(subagent) = &violation.subagent { ", sub-agent " code { (printable(subagent)) } }
                }
                dt { "Log" } dd { code { (printable(&project.name_of(&violation.log))) } ", record " (violation.line) }
            }
        }
    }
}

/// Escapes control characters, but keeps the line breaks.
fn printable_lines(text: &str) -> String {
    let lines: Vec<_> = text
        .lines()
        .map(|line| printable(&line.replace('\t', "    ")).into_owned())
        .collect();
    lines.join("\n")
}
