//! Fitting files into one text of at most `max_bytes`.
//!
//! Room goes to the most specific scope first. The first file that does not fit ends the taking, so nothing
//! is ever skipped from the middle: it is cut if it belongs to the most specific scope, and left out if not.

use std::borrow::Cow;

use crate::frame::{self, Heading, Occasion};
use crate::{Project, Source, text};

/// A file that should be sent.
pub(crate) struct Offer<'a> {
    pub source: &'a Source,
    pub replaces: bool,
    /// How many bytes of its text the model already has.
    pub skip: usize,
}

/// How much of an [`Offer`] was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Whole,
    Cut { line: usize },
    Omitted,
}

pub(crate) struct Rendered {
    pub text: String,
    /// The fate of each offer, and the bytes of it that were sent.
    pub fits: Vec<(Fit, usize)>,
}

/// Renders the removals, which never wait, and as many of the offers as there is then room for.
pub(crate) fn render(
    project: &Project,
    occasion: Occasion,
    removals: &[&str],
    offers: &[Offer<'_>],
) -> Rendered {
    let budget = project.settings().max_bytes;
    let open = frame::open(occasion, &project.root().to_string_lossy());
    let room = budget.saturating_sub(open.len() + frame::CLOSE.len());

    let mut texts = String::new();
    let mut lines = String::new();
    for line in removals.iter().map(|path| frame::removed(path)) {
        if !lines.is_empty() && lines.len() + line.len() > room {
            texts += &(enclose(&open, &lines, budget) + "\n\n");
            lines.clear();
        }
        lines += &line;
    }

    let mut sections: Vec<_> = offers.iter().map(|offer| Section::new(project, offer)).collect();
    let room = room.saturating_sub(lines.len());
    // However many files are left out, naming them must leave room to send one.
    let naming_room = room / 2;
    choose(&mut sections, room, naming_room);
    name_omitted(&sections, naming_room, &mut lines);
    let fits = sections.iter().map(|section| section.write(&mut lines)).collect();
    Rendered { text: texts + &enclose(&open, &lines, budget), fits }
}

/// A budget too small for the frame gets what fits of the bare lines, which hold no file's content then.
fn enclose(open: &str, lines: &str, budget: usize) -> String {
    let text = [open, lines, frame::CLOSE].concat();
    let bare = if lines.is_empty() { "ordain: max_bytes leaves no room for instructions" } else { lines };
    if text.len() <= budget { text } else { text::prefix(bare, budget).to_owned() }
}

struct Section<'a> {
    source: &'a Source,
    open: String,
    body: Cow<'a, str>,
    first_line: usize,
    /// The line that stands for it when it is left out.
    stand_in: String,
    /// How many bytes of the body are sent.
    kept: Option<usize>,
}

impl<'a> Section<'a> {
    fn new(project: &Project, offer: &Offer<'a>) -> Self {
        let source = offer.source;
        let start = offer.skip.max(source.start);
        let first_line = text::line_at(&source.text, start);
        let path = project.name_of(&source.file);
        let folder =
            source.scope.folder().filter(|&folder| folder != project.root()).map(|it| project.name_of(it));
        let from_line = (start > source.start).then_some(first_line);
        let heading = Heading { path: &path, folder: folder.as_deref(), replaces: offer.replaces, from_line };
        // What lies past the budget cannot be sent, and need not be looked at.
        let body = frame::defuse(text::prefix(&source.text[start..], project.settings().max_bytes));
        Self {
            source,
            open: frame::open_file(&heading),
            body,
            first_line,
            stand_in: frame::omitted(&path),
            kept: None,
        }
    }

    /// The most bytes that it takes besides its body.
    fn overhead(&self, cut: bool) -> usize {
        let mark = if cut { frame::cut(self.first_line + self.body.len()).len() } else { 0 };
        self.open.len() + "\n".len() + mark + frame::CLOSE_FILE.len()
    }

    fn write(&self, out: &mut String) -> (Fit, usize) {
        let Some(kept) = self.kept else { return (Fit::Omitted, 0) };
        let body = &self.body[..kept];
        out.extend([
            self.open.as_str(),
            body,
            if body.is_empty() || body.ends_with('\n') { "" } else { "\n" },
        ]);
        let mut fit = Fit::Whole;
        if kept < self.body.len() || self.source.truncated {
            let line = self.first_line + text::line_at(body, kept) - 1;
            out.push_str(&frame::cut(line));
            fit = Fit::Cut { line };
        }
        out.push_str(frame::CLOSE_FILE);
        (fit, kept)
    }
}

fn choose(sections: &mut [Section<'_>], mut room: usize, naming_room: usize) {
    let whole = |section: &Section<'_>| section.overhead(section.source.truncated) + section.body.len();
    if sections.iter().map(whole).sum::<usize>() <= room {
        return sections.iter_mut().for_each(|section| section.kept = Some(section.body.len()));
    }
    let mut unnamed: usize = sections.iter().map(|section| section.stand_in.len()).sum();
    for (rank, scope) in sections.chunk_by_mut(|a, b| a.source.scope == b.source.scope).rev().enumerate() {
        let (supplements, main): (Vec<_>, Vec<_>) =
            scope.iter_mut().partition(|s| s.source.role.is_supplement());
        for section in main.into_iter().rev().chain(supplements) {
            unnamed -= section.stand_in.len();
            let available = room.saturating_sub(unnamed.min(naming_room));
            if whole(section) > available {
                let kept =
                    text::prefix(&section.body, available.saturating_sub(section.overhead(true))).len();
                section.kept = (rank == 0 && kept > 0).then_some(kept);
                return;
            }
            section.kept = Some(section.body.len());
            room -= whole(section);
        }
    }
}

fn name_omitted(sections: &[Section<'_>], room: usize, out: &mut String) {
    let omitted: Vec<_> = sections.iter().filter(|s| s.kept.is_none()).map(|s| s.stand_in.as_str()).collect();
    if omitted.iter().map(|line| line.len()).sum::<usize>() <= room {
        return out.extend(omitted);
    }
    let Some(mut room) = room.checked_sub(frame::omitted_more(omitted.len()).len()) else { return };
    let fits = |line: &&&str| room.checked_sub(line.len()).map(|left| room = left).is_some();
    let named = omitted.iter().take_while(fits).count();
    out.extend(omitted[..named].iter().copied());
    out.push_str(&frame::omitted_more(omitted.len() - named));
}
