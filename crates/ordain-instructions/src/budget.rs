//! Fits files into one text of at most `max_bytes`.
//!
//! Space goes to the most specific scope first. The first file that does not fit ends the selection, so nothing
//! is ever skipped from the middle: it is cut if it belongs to the most specific scope, and left out if not.

use std::borrow::Cow;
use std::ops::Range;

use ordain_system::text;

use crate::frame::{self, AppliesTo, FileHeading, FrameKind};
use crate::{InstructionFile, Project, Repeat, locations};

const BUDGET_TOO_SMALL: &str = "ordain: max_bytes leaves no room for instructions";

/// A file that should be sent.
pub(crate) struct PendingFile<'a> {
    pub source: &'a InstructionFile,
    /// Whether the model has an older text of it.
    pub replaces: bool,
    /// How many bytes of its text the model already has.
    pub skip: usize,
    /// Whether the model has been given any version of it.
    pub was_mentioned: bool,
    /// What the model has of it from other files.
    pub repeat: Option<Repeat>,
}

impl PendingFile<'_> {
    pub fn left_out(&self) -> &[Range<usize>] {
        self.repeat.as_ref().map_or(&[], |repeat| &repeat.ranges)
    }

    /// Whether there is nothing to say of it: it has no text of its own, and no earlier version to withdraw.
    pub fn is_unmentioned(&self) -> bool {
        !self.was_mentioned && self.repeat.as_ref().is_some_and(|repeat| repeat.is_whole)
    }
}

/// How much of a [`PendingFile`] was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Whole { bytes: usize },
    Cut { bytes: usize, line: usize },
    Omitted,
}

impl Fit {
    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Whole { .. })
    }
}

pub(crate) struct Rendered {
    pub text: String,
    /// One for each pending file, in order.
    pub fits: Vec<Fit>,
}

/// Renders all the removals, and as many of the files as then fit.
pub(crate) fn render(
    project: &Project,
    kind: FrameKind,
    removals: &[&str],
    files: &[PendingFile<'_>],
) -> Rendered {
    let max_bytes = project.settings().max_bytes;
    let opening = frame::open(kind, &project.root().to_string_lossy());
    let capacity = max_bytes.saturating_sub(opening.len() + frame::CLOSE.len());

    // Removals never wait, so those that overflow one frame start another.
    let mut text = String::new();
    let mut content = String::new();
    for path in removals {
        let line = frame::removed(path);
        if !content.is_empty() && content.len() + line.len() > capacity {
            write_frame(&mut text, &opening, &content, max_bytes);
            text.push_str("\n\n");
            content.clear();
        }
        content += &line;
    }

    let mut blocks: Vec<_> = files
        .iter()
        .filter(|file| !file.is_unmentioned())
        .map(|file| FileBlock::new(project, file))
        .collect();
    let available = capacity.saturating_sub(content.len());
    if blocks.iter().map(FileBlock::size).sum::<usize>() <= available {
        for block in &mut blocks {
            block.kept = Some(block.body.len());
        }
    } else {
        // However many files are left out, their names must leave space to send one.
        let max_name_bytes = available / 2;
        select(&mut blocks, available, max_name_bytes);
        write_omitted_names(&mut content, &blocks, max_name_bytes);
    }

    let mut fits = Vec::new();
    let mut blocks = blocks.iter();
    for file in files {
        if file.is_unmentioned() {
            fits.push(Fit::Whole { bytes: 0 });
        } else if let Some(block) = blocks.next() {
            fits.push(block.write(&mut content));
        }
    }
    write_frame(&mut text, &opening, &content, max_bytes);
    Rendered { text, fits }
}

/// Writes `content` in a frame. If the frame itself does not fit, writes what fits without one.
fn write_frame(out: &mut String, opening: &str, content: &str, max_bytes: usize) {
    if opening.len() + content.len() + frame::CLOSE.len() <= max_bytes {
        out.extend([opening, content, frame::CLOSE]);
    } else if content.is_empty() {
        out.push_str(text::prefix(BUDGET_TOO_SMALL, max_bytes));
    } else {
        out.push_str(text::prefix(content, max_bytes));
    }
}

/// One file between its tags.
struct FileBlock<'a> {
    source: &'a InstructionFile,
    path: String,
    opening_tag: String,
    body: Cow<'a, str>,
    /// The parts of the file's text that the body is made of.
    parts: Vec<Range<usize>>,
    /// How many bytes of the body are sent; `None` if the file is left out.
    kept: Option<usize>,
}

impl<'a> FileBlock<'a> {
    fn new(project: &Project, file: &PendingFile<'a>) -> Self {
        let source = file.source;
        let start = file.skip.max(source.start);
        let first_line = text::line_at(&source.text, start);
        let path = project.name_of(&source.file);
        let opening_tag = frame::open_file(&FileHeading {
            path: &path,
            applies_to: applies_to(project, source),
            replaces: file.replaces,
            from_line: (start > source.start).then_some(first_line),
            originals: original_names(project, file),
        });
        let parts = parts_between(start..source.text.len(), file.left_out());
        // What lies past the budget cannot be sent, and need not be escaped.
        let max_bytes = project.settings().max_bytes;
        let body = if let [only] = &parts[..] {
            frame::escape_tags(text::prefix(&source.text[only.clone()], max_bytes))
        } else {
            let joined: String = parts.iter().map(|it| &source.text[it.clone()]).collect();
            Cow::Owned(frame::escape_tags(text::prefix(&joined, max_bytes)).into_owned())
        };
        Self {
            source,
            path,
            opening_tag,
            body,
            parts,
            kept: None,
        }
    }

    /// The most bytes that it takes whole.
    fn size(&self) -> usize {
        let mut size = self.tags_size() + self.body.len();
        if self.source.truncated {
            size += self.cut_mark_size();
        }
        size
    }

    fn tags_size(&self) -> usize {
        self.opening_tag.len() + "\n".len() + frame::CLOSE_FILE.len()
    }

    /// The most bytes that the mark of a cut takes, since no body has more lines than bytes.
    fn cut_mark_size(&self) -> usize {
        frame::cut(self.source_line(0) + self.body.len() + self.left_out_bytes()).len()
    }

    fn left_out_bytes(&self) -> usize {
        let gaps = self.parts.windows(2);
        gaps.map(|pair| pair[1].start - pair[0].end).sum()
    }

    /// The line of the file that comes after this many lines of the body.
    fn source_line(&self, mut body_lines: usize) -> usize {
        let text = &self.source.text;
        for (index, part) in self.parts.iter().enumerate() {
            let lines = text[part.clone()].matches('\n').count();
            if body_lines < lines || index + 1 == self.parts.len() {
                return text::line_at(text, part.start) + body_lines;
            }
            body_lines -= lines;
        }
        text::line_at(text, text.len())
    }

    /// Keeps as much of the body as fits in `available` bytes, if any does.
    fn cut_to(&mut self, available: usize) {
        let for_body = available.saturating_sub(self.tags_size() + self.cut_mark_size());
        let kept = text::prefix(&self.body, for_body).len();
        if kept > 0 {
            self.kept = Some(kept);
        }
    }

    fn write(&self, out: &mut String) -> Fit {
        let Some(bytes) = self.kept else {
            return Fit::Omitted;
        };
        let body = &self.body[..bytes];
        out.push_str(&self.opening_tag);
        out.push_str(body);
        if !body.is_empty() && !body.ends_with('\n') {
            out.push('\n');
        }
        let mut fit = Fit::Whole { bytes };
        if bytes < self.body.len() || self.source.truncated {
            let line = self.source_line(text::line_at(body, bytes) - 1);
            out.push_str(&frame::cut(line));
            fit = Fit::Cut { bytes, line };
        }
        out.push_str(frame::CLOSE_FILE);
        fit
    }
}

/// What remains of `whole` without the `gaps`, which are in order.
fn parts_between(whole: Range<usize>, gaps: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = whole.start;
    for gap in gaps {
        if start < gap.start {
            parts.push(start..gap.start);
        }
        start = start.max(gap.end);
    }
    if start < whole.end {
        parts.push(start..whole.end);
    }
    parts
}

fn original_names(project: &Project, file: &PendingFile<'_>) -> Vec<String> {
    let originals = file.repeat.iter().flat_map(|repeat| &repeat.originals);
    originals
        .map(|original| project.name_of(original))
        .collect()
}

fn applies_to(project: &Project, source: &InstructionFile) -> AppliesTo {
    if let Some(importer) = &source.importer {
        return AppliesTo::Importer(project.name_of(importer));
    }
    if let Some(patterns) = &source.patterns {
        let patterns = patterns.0.join(", ");
        let folder = locations::folder_of_rule(&source.file);
        if folder == project.root() {
            return AppliesTo::Paths(patterns);
        }
        return AppliesTo::Paths(format!("{patterns} in {}/", project.name_of(folder)));
    }
    match source.scope.folder() {
        Some(folder) if folder != project.root() => AppliesTo::Paths(project.name_of(folder) + "/"),
        _ => AppliesTo::Everything,
    }
}

/// Decides how much of each block is kept. Up to `max_name_bytes` are held back to name those left out.
fn select(blocks: &mut [FileBlock<'_>], mut available: usize, max_name_bytes: usize) {
    let mut name_bytes: usize = blocks
        .iter()
        .map(|block| frame::omitted(&block.path).len())
        .sum();
    let scopes = blocks.chunk_by_mut(|a, b| a.source.scope == b.source.scope);
    for (index, scope) in scopes.rev().enumerate() {
        let is_most_specific = index == 0;
        let (supplements, main_files): (Vec<_>, Vec<_>) = scope
            .iter_mut()
            .partition(|block| block.source.role.is_supplement());
        for block in main_files.into_iter().rev().chain(supplements) {
            name_bytes -= frame::omitted(&block.path).len();
            let for_block = available.saturating_sub(name_bytes.min(max_name_bytes));
            if block.size() > for_block {
                if is_most_specific {
                    block.cut_to(for_block);
                }
                return;
            }
            block.kept = Some(block.body.len());
            available -= block.size();
        }
    }
}

/// Names the files that were left out. Those whose names do not fit in `max_bytes` are counted.
fn write_omitted_names(out: &mut String, blocks: &[FileBlock<'_>], max_bytes: usize) {
    let lines: Vec<_> = blocks
        .iter()
        .filter(|block| block.kept.is_none())
        .map(|block| frame::omitted(&block.path))
        .collect();
    if lines.iter().map(String::len).sum::<usize>() <= max_bytes {
        out.extend(lines);
        return;
    }
    let Some(mut available) = max_bytes.checked_sub(frame::omitted_more(lines.len()).len()) else {
        return;
    };
    let mut unnamed = lines.len();
    for line in &lines {
        if line.len() > available {
            break;
        }
        out.push_str(line);
        available -= line.len();
        unnamed -= 1;
    }
    out.push_str(&frame::omitted_more(unnamed));
}
