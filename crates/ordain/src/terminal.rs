//! Writing to a person: styles, widths, and text that stays text.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use ordain_system::text::printable;
use serde::Serialize;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Wipes the line that the cursor is on, so that it can be drawn again.
pub const CLEAR_LINE: &str = "\r\x1b[K";

/// Standard output, which drops styles in a pipe or under `NO_COLOR`.
pub fn stdout() -> impl Write {
    anstream::stdout().lock()
}

/// Text in a style. Control characters in it are spelled out, so it may come from any file or log.
pub fn paint(style: Style, text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{style}{}{style:#}", printable(&text.to_string())))
}

/// A file's text for standard output: as it is in a pipe, and with control characters spelled out on a terminal.
pub fn document(text: &str) -> Cow<'_, str> {
    if !io::stdout().is_terminal() {
        return text.into();
    }
    text.split('\n')
        .map(|line| printable(&line.replace('\t', "    ")).into_owned())
        .collect::<Vec<_>>()
        .join("\n")
        .into()
}

/// The columns to fill: `COLUMNS`, else the terminal's width, else 80.
pub fn width() -> usize {
    let stated = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok());
    let measured =
        || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    stated
        .or_else(measured)
        .filter(|&columns| columns > 0)
        .unwrap_or(80)
        .clamp(30, 120)
}

/// Writes `text` wrapped to the terminal, with `lead` before its first line and the others aligned under it.
pub fn paragraph(out: &mut impl Write, lead: impl Display, text: impl Display) -> io::Result<()> {
    let lead = lead.to_string();
    let hanging = " ".repeat(textwrap::core::display_width(&lead));
    let options = textwrap::Options::new(width())
        .initial_indent(&lead)
        .subsequent_indent(&hanging)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    writeln!(
        out,
        "{}",
        textwrap::fill(&printable(&text.to_string()), options)
    )
}

/// An indented [`paragraph`] after a short label, as in the reports of `install` and `doctor`.
pub fn labelled(
    out: &mut impl Write,
    style: Style,
    label: &str,
    text: impl Display,
) -> io::Result<()> {
    paragraph(
        out,
        format_args!("  {} ", paint(style, format_args!("{label:<7}"))),
        text,
    )
}

/// A [`paragraph`] that is all in one style.
pub fn styled(out: &mut impl Write, style: Style, lead: &str, text: &str) -> io::Result<()> {
    write!(out, "{style}")?;
    paragraph(out, lead, text)?;
    write!(out, "{style:#}")
}

/// Writes a value to standard output as JSON.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut text = serde_json::to_vec_pretty(value)?;
    text.push(b'\n');
    io::stdout().write_all(&text)
}

/// Tells the user something on standard error, beside the result.
pub fn notice(message: impl Display) {
    write_to_stderr(WARN.bold(), "note", message);
}

/// Tells the user on standard error why a command failed.
pub fn error(message: impl Display) {
    write_to_stderr(BAD.bold(), "error", message);
}

fn write_to_stderr(style: Style, label: &str, message: impl Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(
        anstream::stderr(),
        "{}: {}",
        paint(style, label),
        paint(Style::new(), message)
    );
}
