//! Finds the paragraphs of a file that the model already has from another.
//!
//! Tools such as rulesync and ruler write the same rules into each agent's file, with small differences.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use ordain_system::fs::FileSystem;
use ordain_system::{paths, text};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::state::Digest;
use crate::discovery::Applicability;
use crate::paragraphs::{Outline, Paragraph};
use crate::{InstructionFile, InstructionSet, Project, imports};

/// A file that the agent has given its model by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NativeFile {
    /// Where it really is.
    #[serde(with = "paths::lossless")]
    pub file: PathBuf,
    /// Where its instructions apply.
    pub applies_to: Applicability,
    /// How many bytes from the start of its text the model has.
    pub bytes: usize,
}

/// What is not sent of one file, because the model has it from others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeat {
    /// The file, with links not resolved.
    pub file: PathBuf,
    /// The files that the model has the text from.
    pub originals: Vec<PathBuf>,
    /// The parts of its text, in order.
    pub ranges: Vec<Range<usize>>,
    /// Whether that leaves nothing to send.
    pub is_whole: bool,
}

impl Repeat {
    pub(crate) fn whole(source: &InstructionFile, originals: Vec<PathBuf>) -> Self {
        Self {
            file: source.file.clone(),
            originals,
            ranges: Vec::from([Range {
                start: 0,
                end: source.text.len(),
            }]),
            is_whole: true,
        }
    }
}

/// A [`NativeFile`] that ordain does not load, such as `GEMINI.md`, and that is still as the model has it.
pub(super) struct NativeText {
    pub file: NativeFile,
    pub digest: Digest,
    pub text: String,
}

impl NativeText {
    /// Reads the files that the agent has just loaded, and those from `earlier` steps that have not changed.
    pub fn read_all(
        fs: &dyn FileSystem,
        project: &Project,
        current: &InstructionSet,
        loaded: &[NativeFile],
        earlier: &[(NativeFile, Digest)],
    ) -> Vec<Self> {
        let sources = current.sources.iter();
        let mut seen: HashSet<_> = sources.map(|source| &source.real).collect();
        let loaded = loaded.iter().map(|file| (file, None));
        let earlier = earlier.iter().map(|(file, digest)| (file, Some(*digest)));
        let mut texts = Vec::new();
        for (file, expected) in loaded.chain(earlier) {
            // Asking first puts the file in the session's fingerprint.
            if !seen.insert(&file.file) || !fs.is_file(&file.file) {
                continue;
            }
            let Ok(bytes) = fs.read(&file.file, project.settings().max_source_bytes) else {
                continue;
            };
            let digest = Digest(xxh3_64(&bytes));
            if expected.is_none_or(|expected| expected == digest) {
                texts.push(Self {
                    file: file.clone(),
                    digest,
                    text: text::decode(&bytes).text,
                });
            }
        }
        texts
    }
}

/// The paragraphs that the model has, by their digests.
#[derive(Clone, Default)]
pub(super) struct KnownParagraphs<'a>(HashMap<u64, Vec<KnownParagraph<'a>>>);

#[derive(Clone)]
struct KnownParagraph<'a> {
    file: &'a Path,
    applies_to: &'a Applicability,
    heading: Option<u64>,
}

impl<'a> KnownParagraphs<'a> {
    pub fn add_native(&mut self, native: &'a NativeText) {
        let NativeFile {
            file,
            applies_to,
            bytes,
        } = &native.file;
        self.add(file, applies_to, &native.text, *bytes, &[]);
    }

    /// Adds the paragraphs in the first `bytes` of a file, except those that were `left_out`.
    pub fn add_source(
        &mut self,
        source: &'a InstructionFile,
        bytes: usize,
        left_out: &[Range<usize>],
    ) {
        let applies_to = &source.applies_to;
        self.add(&source.file, applies_to, &source.text, bytes, left_out);
    }

    fn add(
        &mut self,
        file: &'a Path,
        applies_to: &'a Applicability,
        text: &str,
        bytes: usize,
        left_out: &[Range<usize>],
    ) {
        for paragraph in Outline::parse(text).paragraphs() {
            if paragraph.range.end <= bytes && !imports::covers(left_out, paragraph.range.start) {
                let copies = self.0.entry(paragraph.digest).or_default();
                copies.push(KnownParagraph {
                    file,
                    applies_to,
                    heading: paragraph.heading,
                });
            }
        }
    }

    /// What need not be sent of a file whose first `skip` bytes the model has.
    pub fn repeat_in(&self, source: &InstructionFile, skip: usize) -> Option<Repeat> {
        if self.0.is_empty() {
            return None;
        }
        let outline = Outline::parse(&source.text);
        let mut starts = Vec::new();
        let mut originals: Vec<PathBuf> = Vec::new();
        let mut is_whole = skip == 0 && !source.truncated;
        for paragraph in outline.paragraphs().filter(|it| it.range.start >= skip) {
            let Some(original) = self.original_of(&paragraph, source) else {
                is_whole = false;
                continue;
            };
            starts.push(paragraph.range.start);
            if !originals.iter().any(|known| known == original) {
                originals.push(original.to_owned());
            }
        }
        if starts.is_empty() {
            return None;
        }
        if is_whole {
            return Some(Repeat::whole(source, originals));
        }
        Some(Repeat {
            file: source.file.clone(),
            originals,
            ranges: outline.ranges_without(&starts),
            is_whole: false,
        })
    }

    /// Whether the model still has each paragraph that was `left_out` of a file.
    pub fn has_all(&self, source: &InstructionFile, left_out: &[Range<usize>]) -> bool {
        Outline::parse(&source.text)
            .paragraphs()
            .filter(|paragraph| imports::covers(left_out, paragraph.range.start))
            .all(|paragraph| self.original_of(&paragraph, source).is_some())
    }

    fn original_of(&self, paragraph: &Paragraph, source: &InstructionFile) -> Option<&'a Path> {
        let copies = self.0.get(&paragraph.digest)?;
        let original = copies.iter().find(|known| {
            // The same words under "Always" and under "Never" are two rules.
            let has_other_heading =
                (known.heading.zip(paragraph.heading)).is_some_and(|(theirs, ours)| theirs != ours);
            !has_other_heading && known.applies_to.covers(&source.applies_to)
        })?;
        Some(original.file)
    }
}
