//! `xargs` and `parallel`, which run a command for each item of their input.

use std::mem;

use super::bsd;
use super::table::Program;
use crate::shell::Shell;
use crate::shell::options::{Arguments, OptionNames, skip_options};
use crate::shell::quoting::{interpret_escapes, split};
use crate::shell_word::{self, ANY_WORDS, GAP, ShellWord};

/// The text that `find`, `fd`, `parallel` and `xargs -i` replace with an item.
pub(super) const PLACEHOLDER: &str = "{}";
const XARGS_REPLACE_OPTIONS: OptionNames = &["-I", "-i", "--replace"];

impl Shell<'_> {
    pub(super) fn run_xargs(&mut self, row: &Program, words: &[ShellWord]) {
        let mut options = Arguments::default();
        let command = options.parse_leading(words, row.value_options);
        let input = match options.value(row.read_options) {
            Some(file) => self.read_file(file),
            None => mem::take(&mut self.stdin),
        };
        let input = self.stream_text(&input);
        if let Some(placeholder) = options.value(&["-J"]) {
            let items = xargs_items(&options, &input);
            self.run_program(&bsd::insert_items(command, placeholder, &items));
            return;
        }
        if options.has(XARGS_REPLACE_OPTIONS) {
            let placeholder = match options.value(XARGS_REPLACE_OPTIONS) {
                None | Some("") => PLACEHOLDER,
                Some(given) => given,
            };
            self.run_for_each_item(command, placeholder, &nonempty_lines(&input));
            return;
        }

        let command = if command.is_empty() {
            &["echo".into()]
        } else {
            command
        };
        let items = xargs_items(&options, &input);
        if items.is_empty() {
            self.run_with_items(command, &[]);
        }
        let batch_size = options.number(&["-n", "--max-args"]).unwrap_or(items.len());
        for batch in items.chunks(batch_size.max(1)) {
            self.run_with_items(command, batch);
        }
    }

    fn run_with_items(&mut self, command: &[ShellWord], items: &[ShellWord]) {
        if self.spend(command.len()) {
            self.run_program(&[command, items].concat());
        }
    }

    pub(super) fn run_parallel(&mut self, row: &Program, words: &[ShellWord]) {
        let mut groups = skip_options(words, row.value_options).split(|word| word == ":::");
        let code = with_placeholder(groups.next().unwrap_or_default()).join(" ");
        let mut items: Vec<ShellWord> = groups.flatten().cloned().collect();
        if items.is_empty() {
            let input = self.read_stdin();
            items = nonempty_lines(&self.stream_text(&input));
        }
        self.run_for_each_item(&["sh".into(), "-c".into(), code], PLACEHOLDER, &items);
    }

    /// Runs `command` with each item in place of `placeholder`. Without items it runs once with an
    /// unknown one, so that the command is still seen.
    pub(super) fn run_for_each_item(
        &mut self,
        command: &[ShellWord],
        placeholder: &str,
        items: &[ShellWord],
    ) {
        /// An item up to this long is taken not to lengthen the command.
        const SHORT_ITEM_BYTES: usize = 8;

        let items = if items.is_empty() {
            &[GAP.into()]
        } else {
            items
        };
        let command_bytes: usize = command.iter().map(ShellWord::len).sum();
        for item in items {
            // The command may be nothing but placeholders.
            if self.spend(command_bytes.saturating_mul(item.len().div_ceil(SHORT_ITEM_BYTES))) {
                let words: Vec<ShellWord> = command
                    .iter()
                    .map(|word| word.replace(placeholder, item))
                    .collect();
                self.run_program(&words);
            }
        }
    }
}

/// Splits the input of `xargs` into arguments.
fn xargs_items(options: &Arguments, input: &str) -> Vec<ShellWord> {
    let mut items = if let Some(delimiter) = options.value(&["-d", "--delimiter"]) {
        nonempty_lines(&input.replace(&interpret_escapes(delimiter), "\n"))
    } else if options.has(&["-0", "--null"]) {
        nonempty_lines(input)
    } else {
        split(input).unwrap_or_else(|| vec![GAP.into()])
    };
    // Unknown input may hold any number of items.
    for item in &mut items {
        if shell_word::is_wholly_unknown(item) {
            *item = ANY_WORDS.into();
        }
    }
    items
}

/// The command, with a placeholder added at its end if it has none.
pub(super) fn with_placeholder(command: &[ShellWord]) -> Vec<ShellWord> {
    let mut command = command.to_vec();
    if !command.iter().any(|word| word.contains(PLACEHOLDER)) {
        command.push(PLACEHOLDER.into());
    }
    command
}

fn nonempty_lines(text: &str) -> Vec<ShellWord> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(ShellWord::from)
        .collect()
}
