//! Programs that run a command for each of many paths or lines.

use super::super::options::Arguments;
use super::super::{Shell, split};
use super::Program;
use crate::action::FileEffect;
use crate::word::{
    FOUND, GAP, ShellWord, WORDS, {self},
};

/// Tests of `find` that pick files by something that a name does not show, or that leave some out.
const NARROWING: &str =
    "! -not -prune -empty -newer -mtime -mmin -atime -ctime -size -perm -user -regex -iregex";

impl Shell<'_> {
    pub(super) fn find(&mut self, words: &[ShellWord]) {
        let words = &words[words
            .iter()
            .take_while(|word| word::among(word, "-H -L -P -E"))
            .count()..];
        let (roots, mut rest) = words.split_at(
            words
                .iter()
                .take_while(|word| !word.starts_with(['-', '(', '!']))
                .count(),
        );
        let (mut names, mut paths, mut commands) = (Vec::new(), Vec::new(), Vec::new());
        let (mut narrowed, mut deletes, mut negated) = (false, false, false);
        while let Some(test) = rest.split_off_first() {
            let pruned = rest.get(1).is_some_and(|next| next == "-prune");
            match (test.as_str(), rest.first().map(ShellWord::as_str)) {
                ("-exec" | "-execdir" | "-ok" | "-okdir", _) => {
                    let length = rest
                        .iter()
                        .take_while(|word| !word::among(word, "; +"))
                        .count();
                    commands.extend(rest.split_off(..length));
                }
                ("-name" | "-iname", Some(name)) if !negated && !pruned => {
                    names.push(word::from_wildcards(name));
                }
                ("-path" | "-ipath" | "-wholename", Some(path)) if !negated && !pruned => {
                    paths.push(word::from_wildcards(path));
                }
                ("-fprint" | "-fprintf" | "-fls", Some(file)) => {
                    self.change(self.locate(file), FileEffect::Touch);
                }
                ("-delete", _) => deletes = true,
                ("-maxdepth", Some("0" | "1")) | ("-type", Some("l")) => narrowed = true,
                (test, _) => narrowed |= word::among(test, NARROWING),
            }
            negated = word::among(test, "! -not");
        }
        let found = if paths.is_empty() {
            found(roots, &names, narrowed)
        } else {
            paths
        };
        for path in found.iter().filter(|_| deletes) {
            self.change(self.locate(path), FileEffect::Remove);
        }
        for command in &commands {
            self.for_each_item(command, "{}", &found);
        }
        if commands.is_empty() {
            self.print(found.join("\n") + "\n");
        }
    }

    pub(super) fn fd(&mut self, row: Program, words: &[ShellWord]) {
        let own = words
            .iter()
            .take_while(|word| !word::among(word, "-x -X --exec --exec-batch"))
            .count();
        let arguments = Arguments::parse(&words[..own], row.valued);
        let roots: Vec<ShellWord> = arguments
            .operands
            .iter()
            .skip(1)
            .map(|&root| root.into())
            .collect();
        let names: Vec<ShellWord> = arguments
            .values("-e --extension")
            .map(|end| format!("{GAP}.{end}"))
            .collect();
        let narrowed = arguments
            .operands
            .first()
            .is_some_and(|pattern| *pattern != ".")
            || arguments.has("-E --exclude");
        let found = found(&roots, &names, narrowed);
        match words.get(own + 1..) {
            Some(command) => self.for_each_item(&with_placeholder(command), "{}", &found),
            None => self.print(found.join("\n") + "\n"),
        }
    }

    /// Notes that a search of `roots` reads the files that its filters name.
    pub(super) fn read_filtered(&mut self, row: Program, arguments: &Arguments, roots: &[&str]) {
        for name in arguments.values(row.filtering).flat_map(named_by_filter) {
            for root in if roots.is_empty() { &["."] } else { roots } {
                if !self.spend(name.len()) {
                    return;
                }
                self.read(&format!("{root}/{name}"));
            }
        }
    }

    pub(super) fn xargs(&mut self, row: Program, words: &[ShellWord]) {
        let mut options = Arguments::default();
        let command = options.leading(words, row.valued);
        let input = match options.value(row.reading) {
            Some(file) => self.read(file),
            None => std::mem::take(&mut self.stdin),
        };
        let text = self.text_of(&input);
        if options.has("-I -J -i --replace") {
            let placeholder = options
                .value("-I -J -i --replace")
                .filter(|given| !given.is_empty());
            return self.for_each_item(command, placeholder.unwrap_or("{}"), &lines(&text));
        }
        let items = match options
            .value("-d --delimiter")
            .map(super::output::unescaped)
        {
            Some(delimiter) => lines(&text.replace(&delimiter, "\n")),
            None if options.has("-0 --null") => lines(&text),
            None => split(&text).unwrap_or_else(|| vec![GAP.into()]),
        };
        let items: Vec<_> = items
            .into_iter()
            .map(|item| {
                if word::is_blank(&item) {
                    WORDS.into()
                } else {
                    item
                }
            })
            .collect();
        let command = if command.is_empty() {
            &["echo".into()]
        } else {
            command
        };
        let batch = options
            .value("-n --max-args")
            .and_then(|count| count.parse().ok())
            .unwrap_or(items.len());
        for items in items
            .chunks(batch.max(1))
            .chain(items.is_empty().then_some(&[][..]))
        {
            if self.spend(command.len()) {
                self.program(&[command, items].concat());
            }
        }
    }

    pub(super) fn parallel(&mut self, row: Program, words: &[ShellWord]) {
        let mut groups = Arguments::default()
            .leading(words, row.valued)
            .split(|word| word == ":::");
        let command = with_placeholder(groups.next().unwrap_or_default()).join(" ");
        let mut items: Vec<ShellWord> = groups.flatten().cloned().collect();
        if items.is_empty() {
            let input = self.input();
            items = lines(&self.text_of(&input));
        }
        self.for_each_item(&["sh".into(), "-c".into(), command], "{}", &items);
    }

    fn for_each_item(&mut self, command: &[ShellWord], placeholder: &str, items: &[ShellWord]) {
        let length: usize = command.iter().map(ShellWord::len).sum();
        for item in items
            .iter()
            .map(ShellWord::as_str)
            .chain(items.is_empty().then_some(GAP))
        {
            if self.spend(length.saturating_mul(item.len().div_ceil(8))) {
                self.program(
                    &command
                        .iter()
                        .map(|word| word.replace(placeholder, item))
                        .collect::<Vec<_>>(),
                );
            }
        }
    }
}

/// Paths that stand for what a search finds. Unless it is `narrowed`, that is every file with one of the names.
fn found(roots: &[ShellWord], names: &[ShellWord], narrowed: bool) -> Vec<ShellWord> {
    const MAX_NAMES: usize = 16;
    let (here, any) = ([".".to_owned()], [GAP.to_owned()]);
    let roots = if roots.is_empty() { &here } else { roots };
    let names = if (1..=MAX_NAMES).contains(&names.len()) {
        names
    } else {
        &any
    };
    let depth = if narrowed {
        String::new()
    } else {
        format!("{FOUND}/")
    };
    let path = |root: &str, name| format!("{}/{depth}{name}", root.trim_end_matches('/'));
    roots
        .iter()
        .flat_map(|root| names.iter().map(move |name| path(root, name)))
        .collect()
}

/// The relative paths that a search's filter spells out: each pattern in it, with and without its stars.
///
/// The disk is not asked what else they match, since a narrowed search reads no more than a plain one.
pub(crate) fn named_by_filter(filter: &str) -> Vec<ShellWord> {
    const MAX_PATTERNS: usize = 32;
    let braced = filter
        .split_once('{')
        .and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    let (start, (choices, end)) = braced.unwrap_or(("", (filter, "")));
    let patterns = choices
        .split([',', ' '])
        .take(MAX_PATTERNS)
        .map(|choice| [start, choice, end].concat());
    let mut names: Vec<ShellWord> = patterns
        .filter(|pattern| !pattern.starts_with('!') && word::is_known(pattern))
        .flat_map(|pattern| [pattern.replace("**/", ""), pattern.replace('*', "")])
        .map(|name| name.trim_start_matches('/').to_owned())
        .filter(|name| name.contains(char::is_alphanumeric))
        .collect();
    names.dedup();
    names
}

fn with_placeholder(command: &[ShellWord]) -> Vec<ShellWord> {
    let missing = !command.iter().any(|word| word.contains("{}"));
    command
        .iter()
        .cloned()
        .chain(missing.then(|| "{}".into()))
        .collect()
}

fn lines(text: &str) -> Vec<ShellWord> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(ShellWord::from)
        .collect()
}
