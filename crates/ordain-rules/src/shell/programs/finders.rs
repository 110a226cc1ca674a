//! Programs that select files by name: `find`, `fd`, and searches with a file filter.

use super::paths_or_cwd;
use super::table::Program;
use super::xargs::{PLACEHOLDER, with_placeholder};
use crate::action::FileEffect;
use crate::shell::Shell;
use crate::shell::options::{Arguments, take_word};
use crate::shell_word::{self, ANY_DEPTH, GAP, ShellWord};

/// The options of `find` that come before its starting points.
const FIND_LEADING_OPTIONS: &[&str] = &["-H", "-L", "-P", "-E"];
/// The tests of `find` that leave files out by something other than a name pattern.
const FIND_NARROWING_TESTS: &[&str] = &[
    "!", "-not", "-prune", "-empty", "-newer", "-mtime", "-mmin", "-atime", "-ctime", "-size",
    "-perm", "-user", "-regex", "-iregex",
];
const FD_EXEC_OPTIONS: &[&str] = &["-x", "-X", "--exec", "--exec-batch"];
/// A search for more names than this is taken to match any name.
const MAX_NAMES: usize = 16;
/// How many patterns of a filter are looked at.
const MAX_FILTER_PATTERNS: usize = 32;

/// Which files `find` or `fd` selects.
#[derive(Default)]
struct FileQuery<'a> {
    roots: Vec<&'a str>,
    /// File names, with gaps for wildcards.
    names: Vec<ShellWord>,
    /// Whether some files with those names are left out.
    narrowed: bool,
}

impl FileQuery<'_> {
    /// Paths with gaps that represent the results.
    fn results(&self) -> Vec<ShellWord> {
        let names = if (1..=MAX_NAMES).contains(&self.names.len()) {
            self.names.as_slice()
        } else {
            &[GAP.to_owned()]
        };
        let mut paths = Vec::new();
        for root in paths_or_cwd(&self.roots) {
            let root = root.trim_end_matches('/');
            for name in names {
                if self.narrowed {
                    paths.push(format!("{root}/{name}"));
                } else {
                    paths.push(format!("{root}/{ANY_DEPTH}/{name}"));
                }
            }
        }
        paths
    }
}

/// The arguments of `find`. How its tests combine with `-a` and `-o` is ignored.
#[derive(Default)]
struct FindCommand<'a> {
    query: FileQuery<'a>,
    /// The patterns of `-path`. They say more than the query does.
    paths: Vec<ShellWord>,
    /// The commands of `-exec`.
    commands: Vec<&'a [ShellWord]>,
    /// The files of `-fprint`.
    output_files: Vec<&'a str>,
    deletes: bool,
}

impl<'a> FindCommand<'a> {
    fn parse(mut words: &'a [ShellWord]) -> Self {
        let mut find = Self::default();
        take_while(&mut words, |word| FIND_LEADING_OPTIONS.contains(&word));
        let roots = take_while(&mut words, |word| !word.starts_with(['-', '(', '!']));
        find.query.roots = roots.iter().map(ShellWord::as_str).collect();

        let mut negated = false;
        while let Some(test) = take_word(&mut words) {
            let excludes = negated || words.get(1).is_some_and(|next| next == "-prune");
            match (test, words.first().map(ShellWord::as_str)) {
                ("-exec" | "-execdir" | "-ok" | "-okdir", _) => {
                    let command = take_while(&mut words, |word| !matches!(word, ";" | "+"));
                    find.commands.push(command);
                }
                ("-name" | "-iname", Some(name)) if !excludes => {
                    find.query.names.push(shell_word::from_wildcards(name))
                }
                ("-path" | "-ipath" | "-wholename", Some(path)) if !excludes => {
                    find.paths.push(shell_word::from_wildcards(path))
                }
                ("-fprint" | "-fprintf" | "-fls", Some(file)) => find.output_files.push(file),
                ("-delete", _) => find.deletes = true,
                ("-maxdepth", Some("0" | "1")) | ("-type", Some("l")) => find.query.narrowed = true,
                _ => find.query.narrowed |= FIND_NARROWING_TESTS.contains(&test),
            }
            negated = matches!(test, "!" | "-not");
        }
        find
    }
}

impl Shell<'_> {
    pub(super) fn run_find(&mut self, words: &[ShellWord]) {
        let find = FindCommand::parse(words);
        self.change_files(&find.output_files, &FileEffect::Touch);
        let results = if find.paths.is_empty() {
            find.query.results()
        } else {
            find.paths
        };
        if find.deletes {
            for path in &results {
                self.change_file(path, FileEffect::Remove);
            }
        }
        for command in &find.commands {
            self.run_for_each_item(command, PLACEHOLDER, &results);
        }
        if find.commands.is_empty() {
            self.print(results.join("\n") + "\n");
        }
    }

    pub(super) fn run_fd(&mut self, row: &Program, mut words: &[ShellWord]) {
        let own_words = take_while(&mut words, |word| !FD_EXEC_OPTIONS.contains(&word));
        let arguments = Arguments::parse(own_words, row.value_options);
        let (pattern, roots) = arguments.operands.split_first().unwrap_or((&".", &[]));
        let query = FileQuery {
            roots: roots.to_vec(),
            names: arguments
                .values(&["-e", "--extension"])
                .map(|extension| format!("{GAP}.{extension}"))
                .collect(),
            narrowed: *pattern != "." || arguments.has(&["-E", "--exclude"]),
        };
        let results = query.results();
        match words {
            [_exec, command @ ..] => {
                self.run_for_each_item(&with_placeholder(command), PLACEHOLDER, &results)
            }
            [] => self.print(results.join("\n") + "\n"),
        }
    }

    /// Records that a search of `roots` reads the files that its filters name.
    pub(super) fn read_filtered_files(
        &mut self,
        row: &Program,
        arguments: &Arguments,
        roots: &[&str],
    ) {
        for name in arguments
            .values(row.filter_options)
            .flat_map(named_by_filter)
        {
            for root in paths_or_cwd(roots) {
                if !self.spend(name.len()) {
                    return;
                }
                self.read_file(&format!("{root}/{name}"));
            }
        }
    }
}

/// The relative paths that a search's filter names: each pattern, with and without its stars.
///
/// The disk is not asked what else they match, because a search with a filter reads no more than
/// one without.
pub(crate) fn named_by_filter(filter: &str) -> Vec<ShellWord> {
    let mut names = Vec::new();
    for pattern in filter_patterns(filter) {
        if pattern.starts_with('!') || !shell_word::is_known(&pattern) {
            continue;
        }
        for name in [pattern.replace("**/", ""), pattern.replace('*', "")] {
            if name.contains(char::is_alphanumeric) {
                names.push(name.trim_start_matches('/').to_owned());
            }
        }
    }
    names.dedup();
    names
}

/// Splits a filter such as `*.{ts,pem}` or `*.ts,*.pem` into its patterns.
fn filter_patterns(filter: &str) -> Vec<String> {
    let (prefix, list, suffix) = split_at_braces(filter).unwrap_or(("", filter, ""));
    list.split([',', ' '])
        .take(MAX_FILTER_PATTERNS)
        .map(|item| format!("{prefix}{item}{suffix}"))
        .collect()
}

/// The text before, inside and after the first pair of braces.
fn split_at_braces(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('{')?;
    let (inside, after) = rest.split_once('}')?;
    Some((before, inside, after))
}

/// Removes and returns the leading words that satisfy `predicate`.
fn take_while<'a>(
    words: &mut &'a [ShellWord],
    predicate: impl Fn(&str) -> bool,
) -> &'a [ShellWord] {
    let count = words.iter().take_while(|word| predicate(word)).count();
    let (taken, rest) = words.split_at(count);
    *words = rest;
    taken
}
