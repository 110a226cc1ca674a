//! Reads the paths out of a code block that draws a folder tree, with lines or by indentation alone.

use std::ops::Range;

use super::markdown::{Reference, ReferenceKind};
use super::spelling;
use crate::repo::code::span_in;

const BRANCHES: [&str; 5] = ["├", "└", "|--", "`--", "+--"];
const DRAWING: &[char] = &[' ', '\t', '\u{a0}', '│', '├', '└', '─', '|', '`', '+', '-'];

struct TreeLine<'t> {
    /// The number of characters before the name.
    indent: usize,
    name: &'t str,
}

/// A reference for each entry, with the path from the top of the tree. It is empty if the block is no tree.
pub fn entries(text: &str, block: Range<usize>) -> Vec<Reference> {
    let lines: Vec<_> = text[block.clone()].lines().filter_map(parse_line).collect();
    if !is_tree(&text[block.clone()], &lines) {
        return Vec::new();
    }
    let mut references = Vec::new();
    let mut open: Vec<&TreeLine<'_>> = Vec::new();
    for line in &lines {
        while open
            .last()
            .is_some_and(|parent| parent.indent >= line.indent)
        {
            open.pop();
        }
        open.push(line);
        let names: Vec<_> = open
            .iter()
            .map(|line| line.name.trim_matches('/'))
            .filter(|name| !matches!(*name, "" | "."))
            .collect();
        let mut path = names.join("/");
        if line.name.ends_with('/') {
            path.push('/');
        }
        if spelling::is_literal(&path) && !line.name.starts_with('/') {
            references.push(Reference {
                list: Some(block.start),
                is_first_in_item: true,
                ..Reference::new(ReferenceKind::TreeEntry, path, span_in(text, line.name))
            });
        }
    }
    references
}

fn parse_line(line: &str) -> Option<TreeLine<'_>> {
    if line.trim_start().starts_with("```") {
        return None;
    }
    let rest = line.trim_start_matches(DRAWING);
    let name = rest.split_whitespace().next()?;
    let indent = line[..line.len() - rest.len()].chars().count();
    (!name.starts_with('#')).then_some(TreeLine { indent, name })
}

fn is_tree(block: &str, lines: &[TreeLine<'_>]) -> bool {
    let path_count = lines
        .iter()
        .filter(|line| spelling::names_file_or_folder(line.name))
        .count();
    let has_child = lines
        .windows(2)
        .any(|pair| pair[0].name.ends_with('/') && pair[1].indent > pair[0].indent);
    path_count * 2 > lines.len()
        && (has_child || BRANCHES.iter().any(|branch| block.contains(branch)))
}
