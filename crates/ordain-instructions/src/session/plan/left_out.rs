//! Leaves out of a message the paragraphs that the model has, and sends them once their other copy goes.

use foldhash::HashSet;

use super::Planner;
use crate::budget::{self, Fit, PendingFile, Rendered};
use crate::frame::FrameKind;
use crate::session::repeats::KnownParagraphs;

impl<'a> Planner<'a> {
    /// Renders the files, each without the paragraphs that the model has or that an earlier one brings.
    pub(super) fn render(
        &self,
        kind: FrameKind,
        removals: &[&str],
        files: &mut [PendingFile<'a>],
    ) -> Rendered {
        if !self.native.skips_repeats() || files.is_empty() {
            return budget::render(self.project, kind, removals, files);
        }
        let known = self.known_paragraphs(files);
        let mut with_message = known.clone();
        for file in &mut *files {
            file.repeat = with_message.repeat_in(file.source, file.skip);
            with_message.add_source(file.source, usize::MAX, file.left_out());
        }
        let rendered = budget::render(self.project, kind, removals, files);
        if rendered.fits.iter().all(Fit::is_whole) {
            return rendered;
        }

        // The file that was to bring a paragraph may be the one that does not fit.
        for file in &mut *files {
            file.repeat = known.repeat_in(file.source, file.skip);
        }
        budget::render(self.project, kind, removals, files)
    }

    /// Sends each file again of which a paragraph was left out that the model no longer has.
    /// Returns whether all of them fitted.
    pub(super) fn send_left_out_paragraphs(&mut self) -> bool {
        let mut known = None;
        let mut files = Vec::new();
        for source in &self.current.sources {
            let Some(delivered) = self.delivered.files.get(&*source.file) else {
                continue;
            };
            if delivered.left_out.is_empty() || !delivered.has_text_of(source) {
                continue;
            }
            let known = known.get_or_insert_with(|| self.known_paragraphs(&[]));
            if !known.has_all(source, &delivered.left_out) {
                self.queue(&mut files, source, true);
            }
        }
        if files.is_empty() {
            return true;
        }
        let fits = self.send(FrameKind::Update, &[], &mut files);
        fits.iter().all(Fit::is_whole)
    }

    /// The paragraphs that the model has from files other than the `pending` ones.
    fn known_paragraphs(&self, pending: &[PendingFile<'_>]) -> KnownParagraphs<'a> {
        let pending: HashSet<_> = pending.iter().map(|file| &file.source.file).collect();
        let mut known = KnownParagraphs::default();
        for native in self.native_texts {
            known.add_native(native);
        }
        for source in &self.current.sources {
            if let Some(delivered) = self.delivered.files.get(&*source.file)
                && delivered.has_text_of(source)
                && !pending.contains(&source.file)
            {
                known.add_source(source, delivered.sure_bytes(), &delivered.left_out);
            }
        }
        known
    }
}
