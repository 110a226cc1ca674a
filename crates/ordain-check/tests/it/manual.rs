//! Keeps `docs/check.md` in step with the table of codes.

use ordain_check::{CODES, Code};

const MANUAL: &str = include_str!("../../../../docs/check.md");

#[test]
fn the_table_has_one_row_for_each_code() {
    let rows: Vec<_> = MANUAL
        .lines()
        .filter(|line| line.starts_with("| [`"))
        .collect();
    let expected: Vec<_> = CODES.iter().copied().map(table_row).collect();
    assert_eq!(rows, expected);
}

fn table_row(code: &Code) -> String {
    let Code { id, summary, .. } = code;
    format!("| [`{id}`](#{id}) | {} | {summary} |", code.severity.name())
}

#[test]
fn each_code_has_a_complete_section() {
    let mut headings = Vec::new();
    for section in MANUAL.split("\n### ").skip(1) {
        let (heading, body) = section.split_once('\n').unwrap();
        for part in ["**Problem.**", "**Effect.**", "**Fix.**"] {
            assert!(body.contains(part), "{heading} lacks {part}");
        }
        headings.push(heading);
    }
    let ids: Vec<_> = CODES.iter().map(|code| code.id).collect();
    assert_eq!(headings, ids);
}
