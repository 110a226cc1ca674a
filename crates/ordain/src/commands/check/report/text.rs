//! Findings for a person, as a compiler prints them.

use std::io::{
    Write, {self},
};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use ordain_system::text::printable;

use super::{Placed, Report};
use crate::commands::check::codes::Severity;
use crate::terminal;

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let width = terminal::width();
    let renderer = Renderer::styled().term_width(width);
    for placed in &report.findings {
        writeln!(out, "{}\n", renderer.render(&[group(placed, width)]))?;
    }
    terminal::paragraph(out, "", report.summary())
}

fn group(placed: &Placed, width: usize) -> Group<'_> {
    /// The room that `    = help: ` takes.
    const FOOTER: usize = 13;
    let Placed {
        finding,
        file,
        place,
        ..
    } = placed;
    let wrapped = |text: &str, indent: usize| wrapped(text, width.saturating_sub(indent).max(20));
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let heading = finding.severity.name().len() + finding.code.id.len() + "[]: ".len();
    let group = Group::with_title(
        level
            .primary_title(wrapped(&finding.message, heading))
            .id(finding.code.id),
    );
    let group = match place {
        Some(place) => group.element(
            Snippet::source(&place.excerpt)
                .path(printable(file))
                .line_start(place.line)
                .annotation(AnnotationKind::Primary.span(place.marked.clone())),
        ),
        None => group.element(Origin::path(printable(file))),
    };
    let named: Vec<_> = placed
        .named()
        .iter()
        .map(|file| printable(file).into_owned())
        .collect();
    let related =
        (!named.is_empty()).then(|| Level::NOTE.with_name("others").message(named.join("\n")));
    group
        .elements(related)
        .element(Level::HELP.message(wrapped(&finding.help, FOOTER)))
}

/// Wraps text, but no command between backticks, which is there to be copied.
fn wrapped(text: &str, width: usize) -> String {
    const UNBROKEN: &str = "\u{a0}";
    let text = printable(text);
    let parts = text.split('`').enumerate();
    let parts: Vec<_> = parts
        .map(|(n, part)| part.replace(' ', if n % 2 == 1 { UNBROKEN } else { " " }))
        .collect();
    let options =
        textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&parts.join("`"), options.break_words(false)).replace(UNBROKEN, " ")
}
