//! What the sentence around a path says about whether it should exist.

use ordain_system::text::prefix;

use super::markdown::Reference;

/// How far a sentence is read on each side of a path, in bytes.
const REACH: usize = 400;

/// Before a path, these forbid it or ask for it to be made.
const FORBIDS_OR_MAKES: &[&str] = &[
    "add", "adding", "adds", "avoid", "cannot", "copy", "don't", "drop", "instead", "make",
    "neither", "never", "new", "no", "nor", "not", "place", "put", "rather", "save", "store",
    "without", "write", "writing",
];

/// Anywhere in its sentence, these say that it is made on demand, optional, gone or someone else's.
const MAY_BE_ABSENT: &[&str] = &[
    "absent",
    "cloned",
    "consumer",
    "consumers",
    "copied",
    "copies",
    "create",
    "created",
    "creates",
    "creating",
    "deleted",
    "deprecated",
    "downloaded",
    "downloads",
    "downstream",
    "emits",
    "emitted",
    "eventually",
    "exist",
    "exists",
    "external",
    "forbidden",
    "formerly",
    "future",
    "generate",
    "generated",
    "generates",
    "generating",
    "gitignore",
    "gitignored",
    "gone",
    "ignored",
    "installed",
    "installs",
    "longer",
    "missing",
    "moved",
    "optional",
    "optionally",
    "output",
    "outputs",
    "planned",
    "present",
    "previously",
    "produce",
    "produced",
    "produces",
    "prohibited",
    "proposed",
    "removed",
    "renamed",
    "replaced",
    "saved",
    "saves",
    "scaffold",
    "scaffolds",
    "sibling",
    "submodule",
    "suggested",
    "uncommitted",
    "untracked",
    "upstream",
    "user's",
    "was",
    "were",
    "will",
    "would",
    "writes",
    "written",
    "yet",
];

/// Before a path, these make it an illustration.
const ILLUSTRATES: &[&str] = &[
    "e.g", "eg", "example", "examples", "instance", "like", "say", "such",
];

/// Directly before a path, these make it the shape of a name.
const SHAPES: &[&str] = &["convention", "form", "format", "pattern", "scheme"];

/// Common words of other languages that can be written in ASCII, none of which is an English one.
const FOREIGN: &str = "aucun avec dalam dans das dat dengan der des deve een el het ist jamais jangan keine \
                       las les los mai nao nella nicht nie niemals niet nooit nunca para pas por que sempre \
                       siempre sind sont toujours uma una und une untuk voor yang";

/// Directly before a path, these tell the reader to go there.
const SENDS: &[&str] = &["consult", "edit", "follow", "read", "run", "see", "update"];

/// Whether the sentence, or the line that introduces its list, allows for the path not to exist.
pub fn excuses(text: &str, reference: &Reference) -> bool {
    let Context {
        lead,
        before,
        after,
    } = Context::of(text, reference);
    let earlier = || lead.iter().chain(&before);
    let all = || earlier().chain(&after);
    let is_elsewhere = |pair: &[String]| {
        ["repo", "repos", "repository", "repositories"].contains(&&*pair[1])
            && !["this", "the", "our", "of", "from", "at"].contains(&&*pair[0])
    };
    any_of(earlier(), FORBIDS_OR_MAKES)
        || any_of(earlier(), ILLUSTRATES)
        || any_of(before.last().into_iter(), SHAPES)
        || is_old_name(text, reference)
        || any_of(all(), MAY_BE_ABSENT)
        || before.windows(2).chain(after.windows(2)).any(is_elsewhere)
        // In a language that these lists do not cover, only a map of the repository is judged.
        || reference.heads.is_none() && before.iter().chain(&after).any(|word| is_foreign(word))
}

fn is_foreign(word: &str) -> bool {
    !word.is_ascii() || FOREIGN.split(' ').any(|foreign| foreign == word)
}

/// Whether an arrow leads from it to another path.
fn is_old_name(text: &str, reference: &Reference) -> bool {
    let after = prefix(&text[reference.span.end..], REACH).trim_start();
    let target = ["→", "->", "=>"]
        .iter()
        .find_map(|arrow| after.strip_prefix(arrow)?.trim_start().strip_prefix('`'));
    target
        .and_then(|code| code.split('`').next())
        .is_some_and(|code| code.contains('/'))
}

/// Whether a link shows how links are written.
pub fn is_an_example(text: &str, reference: &Reference) -> bool {
    let Context { before, .. } = Context::of(text, reference);
    let last_words = before.iter().rev().take(2);
    any_of(
        last_words,
        &[
            "bad",
            "correct",
            "example",
            "format",
            "good",
            "incorrect",
            "like",
            "syntax",
            "wrong",
        ],
    ) || any_of(before.iter(), &["link", "links"]) && any_of(before.iter(), ILLUSTRATES)
}

/// Whether the text sends its reader to the file, as it would not to another project's.
pub fn sends_the_reader(text: &str, reference: &Reference) -> bool {
    let Context { before, .. } = Context::of(text, reference);
    any_of(before.last().into_iter(), SENDS)
}

/// The words around a reference, in lower case and without code.
struct Context {
    /// The line above its list or table, and a table's heading row.
    lead: Vec<String>,
    before: Vec<String>,
    after: Vec<String>,
}

impl Context {
    fn of(
        text: &str,
        Reference {
            span, block, list, ..
        }: &Reference,
    ) -> Self {
        let back = |from: usize, floor: usize| {
            &text[text.floor_char_boundary(from.saturating_sub(REACH).max(floor))..from]
        };
        let before = back(span.start, block.start.min(span.start));
        let after = &text
            [span.end..text.floor_char_boundary((span.end + REACH).min(block.end).max(span.end))];
        let lead = list.map_or("", |start| {
            back(start, 0)
                .trim_end()
                .rsplit('\n')
                .next()
                .unwrap_or_default()
        });
        let last_sentence = |text: &str| {
            // Counting backticks from the reference outwards keeps a span that the reach has cut from mattering.
            let mut prose: Vec<_> = text.rsplit('`').step_by(2).collect();
            prose.reverse();
            words(sentences(&prose.join(" ")).last().unwrap_or_default())
        };
        let prose_after = after.split('`').step_by(2).collect::<Vec<_>>().join(" ");
        let heading_row = list.and_then(|start| {
            prefix(&text[start..], REACH)
                .strip_prefix('|')?
                .lines()
                .next()
        });
        Self {
            lead: [last_sentence(lead), words(heading_row.unwrap_or_default())].concat(),
            before: last_sentence(before),
            after: words(sentences(&prose_after).next().unwrap_or_default()),
        }
    }
}

fn sentences(prose: &str) -> impl Iterator<Item = &str> {
    let is_end = |&at: &usize| {
        let (before, after) = (&prose[..at], &prose[at + 1..]);
        match prose.as_bytes()[at] {
            b'\n' => after
                .trim_start_matches(' ')
                .starts_with(['\n', '-', '*', '#', '|']),
            _ => {
                after.starts_with(char::is_whitespace)
                    && !["e.g", "i.e", "etc"].iter().any(|a| before.ends_with(a))
            }
        }
    };
    let ends = prose
        .match_indices(['.', '!', '?', '\n'])
        .map(|(at, _)| at)
        .filter(is_end)
        .chain([prose.len()]);
    ends.scan(0, |start, end| {
        Some(&prose[std::mem::replace(start, end + 1).min(end)..end])
    })
}

fn words(sentence: &str) -> Vec<String> {
    let sentence = sentence.to_lowercase().replace('’', "'");
    let words = sentence.split(|c: char| !c.is_alphanumeric() && !".'/".contains(c));
    words
        .map(|word| word.trim_matches(['.', '\'']))
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn any_of<'w>(mut words: impl Iterator<Item = &'w String>, cues: &[&str]) -> bool {
    words.any(|word| cues.contains(&word.as_str()))
}
