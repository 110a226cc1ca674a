//! Fitting files into one text of at most `max_bytes`.
//!
//! Room goes to the most specific scope first. The first file that does not fit ends the taking, so nothing
//! is ever skipped from the middle: it is cut if it belongs to the most specific scope, and left out if not.

use std::borrow::Cow;

use ordain_system::text;

use crate::frame::{
    Heading, Occasion, {self},
};
use crate::{InstructionFile, Project};

const NO_ROOM: &str = "ordain: max_bytes leaves no room for instructions";

/// A file that should be sent.
pub(crate) struct Offer<'a> {
    pub source: &'a InstructionFile,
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

    let mut text = String::new();
    let mut lines = String::new();
    for line in removals.iter().map(|path| frame::removed(path)) {
        if !lines.is_empty() && lines.len() + line.len() > room {
            enclose(&mut text, &open, budget, |text| text.push_str(&lines));
            text.push_str("\n\n");
            lines.clear();
        }
        lines += &line;
    }

    let mut sections: Vec<_> = offers
        .iter()
        .map(|offer| Section::new(project, offer))
        .collect();
    let room = room.saturating_sub(lines.len());
    let whole: usize = sections.iter().map(Section::size).sum();
    if whole <= room {
        for section in &mut sections {
            section.kept = Some(section.body.len());
        }
    } else {
        // However many files are left out, naming them must leave room to send one.
        let naming_room = room / 2;
        choose(&mut sections, room, naming_room);
        name_omitted(&sections, naming_room, &mut lines);
    }
    let mut fits = Vec::new();
    text.reserve(open.len() + lines.len() + whole.min(room) + frame::CLOSE.len());
    enclose(&mut text, &open, budget, |text| {
        text.push_str(&lines);
        fits.extend(sections.iter().map(|section| section.write(text)));
    });
    Rendered { text, fits }
}

/// Adds a frame around what `fill` writes. A budget too small for a frame gets what fits of a bare notice.
fn enclose(text: &mut String, open: &str, budget: usize, fill: impl FnOnce(&mut String)) {
    let start = text.len();
    text.push_str(open);
    fill(text);
    text.push_str(frame::CLOSE);
    if text.len() - start > budget {
        let lines = &text[start + open.len()..text.len() - frame::CLOSE.len()];
        let bare = text::prefix(if lines.is_empty() { NO_ROOM } else { lines }, budget).to_owned();
        text.replace_range(start.., &bare);
    }
}

struct Section<'a> {
    source: &'a InstructionFile,
    open: String,
    body: Cow<'a, str>,
    first_line: usize,
    path: String,
    /// How many bytes of the body are sent.
    kept: Option<usize>,
}

impl<'a> Section<'a> {
    fn new(project: &Project, offer: &Offer<'a>) -> Self {
        let source = offer.source;
        let start = offer.skip.max(source.start);
        let first_line = text::line_at(&source.text, start);
        let path = project.name_of(&source.file);
        let folder = source
            .scope
            .folder()
            .filter(|&folder| folder != project.root());
        let reach = match (&source.importer, &source.patterns) {
            // It holds wherever it is imported, which may be in other folders too.
            (Some(importer), _) => Some(("imported-by", project.name_of(importer))),
            (_, Some(patterns)) => Some(("applies-to", patterns.0.join(", "))),
            _ => folder.map(|folder| ("applies-to", project.name_of(folder) + "/")),
        };
        let from_line = (start > source.start).then_some(first_line);
        let heading = Heading {
            path: &path,
            reach,
            replaces: offer.replaces,
            from_line,
        };
        // What lies past the budget cannot be sent, and need not be looked at.
        let body = frame::defuse(text::prefix(
            &source.text[start..],
            project.settings().max_bytes,
        ));
        Self {
            source,
            open: frame::open_file(&heading),
            body,
            first_line,
            path,
            kept: None,
        }
    }

    /// The most bytes that it takes whole.
    fn size(&self) -> usize {
        self.overhead(self.source.truncated) + self.body.len()
    }

    /// The most bytes that it takes besides its body.
    fn overhead(&self, cut: bool) -> usize {
        let mark = if cut {
            frame::cut(self.first_line + self.body.len()).len()
        } else {
            0
        };
        self.open.len() + "\n".len() + mark + frame::CLOSE_FILE.len()
    }

    fn write(&self, out: &mut String) -> (Fit, usize) {
        let Some(kept) = self.kept else {
            return (Fit::Omitted, 0);
        };
        let body = &self.body[..kept];
        out.extend([
            self.open.as_str(),
            body,
            if body.is_empty() || body.ends_with('\n') {
                ""
            } else {
                "\n"
            },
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
    let mut unnamed: usize = sections
        .iter()
        .map(|section| frame::omitted(&section.path).len())
        .sum();
    for (rank, scope) in sections
        .chunk_by_mut(|a, b| a.source.scope == b.source.scope)
        .rev()
        .enumerate()
    {
        let (supplements, main): (Vec<_>, Vec<_>) = scope
            .iter_mut()
            .partition(|s| s.source.role.is_supplement());
        for section in main.into_iter().rev().chain(supplements) {
            unnamed -= frame::omitted(&section.path).len();
            let available = room.saturating_sub(unnamed.min(naming_room));
            if section.size() > available {
                let kept = text::prefix(
                    &section.body,
                    available.saturating_sub(section.overhead(true)),
                )
                .len();
                section.kept = (rank == 0 && kept > 0).then_some(kept);
                return;
            }
            section.kept = Some(section.body.len());
            room -= section.size();
        }
    }
}

fn name_omitted(sections: &[Section<'_>], room: usize, out: &mut String) {
    let omitted: Vec<_> = sections
        .iter()
        .filter(|s| s.kept.is_none())
        .map(|s| frame::omitted(&s.path))
        .collect();
    if omitted.iter().map(String::len).sum::<usize>() <= room {
        return out.extend(omitted);
    }
    let Some(mut room) = room.checked_sub(frame::omitted_more(omitted.len()).len()) else {
        return;
    };
    let fits = |line: &&String| {
        room.checked_sub(line.len())
            .map(|left| room = left)
            .is_some()
    };
    let named = omitted.iter().take_while(fits).count();
    out.extend(omitted[..named].iter().map(String::as_str));
    out.push_str(&frame::omitted_more(omitted.len() - named));
}
