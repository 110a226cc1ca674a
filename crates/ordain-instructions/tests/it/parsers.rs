//! Every reader of text, on seeded noise made of its own syntax.

use ordain_instructions::config::{ConfigFile, ConfigSection};
use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::path_rules::PathPatterns;
use ordain_instructions::{Overrides, frame, imports};

use crate::support::{Summary, first, repo};

const FRAGMENTS: [&str; 36] = [
    "---\n",
    "\n",
    " ",
    "\t",
    "paths:",
    "description: ",
    "- ",
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    ",",
    "*",
    "!",
    "|",
    ">",
    "&a",
    "@",
    "\\ ",
    "#",
    "`",
    "```",
    "<!--",
    "-->",
    "<div>",
    "é",
    "𝄞",
    "\u{feff}",
    "x.md",
    "=",
    "[instructions]",
    "max_bytes",
    "<ordain-file path=\"",
    "</ordain-file>",
];

fn noise() -> impl Iterator<Item = String> {
    let mut random = fastrand::Rng::with_seed(1);
    let rounds = std::env::var("ORDAIN_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    (0..rounds).map(move |_| {
        (0..random.usize(..24))
            .map(|_| random.choice(FRAGMENTS).unwrap())
            .collect()
    })
}

#[test]
fn a_mention_is_the_text_at_its_offset() {
    for text in noise() {
        for mention in imports::mentions(&text) {
            assert!(
                text[mention.offset..].starts_with(&format!("@{}", mention.word)),
                "{text:?}"
            );
            assert!(mention.path().len() <= mention.word.len());
        }
    }
}

#[test]
fn front_matter_ends_at_its_fence_whatever_it_holds() {
    for noise in noise() {
        let text = format!("---\n{noise}\n---\nbody");
        let front_matter = FrontMatter::parse(&text).unwrap();
        assert!(
            text[..front_matter.end].trim_end().ends_with("---"),
            "{text:?}"
        );
        assert!(
            front_matter
                .text("description")
                .is_none_or(|text| !text.contains('\n'))
        );
        assert!(!PathPatterns(front_matter.list("paths")).matches("".as_ref()));
    }
}

#[test]
fn an_error_in_settings_points_inside_the_file() {
    for text in noise() {
        if let Err(error) = ConfigFile::from_bytes("f".as_ref(), text.as_bytes())
            .section::<Overrides>(ConfigSection::Instructions)
        {
            assert!(
                error.position.unwrap().line <= 1 + text.matches('\n').count(),
                "{text:?}"
            );
        }
    }
}

#[test]
fn any_content_reads_back_as_one_file() {
    for text in noise() {
        assert!(frame::sections(&text).count() <= text.matches("<ordain-file").count());
        let step = first(&repo(&[("AGENTS.md", &text)]));
        assert_eq!(
            frame::sections(step.text())
                .map(|section| section.path)
                .collect::<Vec<_>>(),
            ["AGENTS.md"]
        );
    }
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_text() {
    let clean = "# Règles\n\n- 規則\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 =
        |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect::<Vec<_>>();
    for saved in [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        windows.clone().into_bytes(),
    ] {
        assert_eq!(
            first(repo(&[]).write("/repo/AGENTS.md", saved)),
            first(&repo(&[("AGENTS.md", clean)]))
        );
    }
    assert_eq!(
        first(repo(&[]).write("/repo/AGENTS.md", *b"caf\xe9")).problems(),
        ["garbled AGENTS.md"]
    );
}
