//! Programs that copy, move, link, unpack and patch files.

use std::path::PathBuf;

use super::table::{Program, Role};
use crate::action::{FileChange, FileEffect};
use crate::patch;
use crate::shell::Shell;
use crate::shell::files::{WriteMode, normalize};
use crate::shell::options::Arguments;
use crate::shell_word::{self, ShellWord};

impl Shell<'_> {
    /// Runs `cp`, `mv`, `ln` or a program with the same operands.
    pub(super) fn transfer(&mut self, role: Role, arguments: &Arguments) {
        let target_folder = arguments.value(&["-t", "--target-directory"]);
        let (destination, sources) = match (target_folder, arguments.operands.as_slice()) {
            (Some(folder), sources) => (folder, sources),
            (None, sources @ [_]) if role == Role::Links => (".", sources),
            (None, [sources @ .., last]) => (*last, sources),
            (None, []) => return,
        };
        let into_folder = target_folder.is_some()
            || sources.len() > 1
            || destination.ends_with(['/', '.'])
            || (!arguments.has(&["-T", "-n", "--no-target-directory"])
                && self.is_folder(destination));
        for source in sources {
            let mut target = self.resolve(destination);
            if into_folder && !names_folder_content(source, arguments) {
                target.push(shell_word::base_name(source));
            }
            match role {
                Role::Links => self.link(source, target, arguments),
                Role::Moves => {
                    let content = self.read_file(source);
                    self.change_file(source, FileEffect::Remove);
                    self.write_file(target, content, WriteMode::Overwrite);
                }
                _ => self.copy(source, target, arguments),
            }
        }
    }

    fn copy(&mut self, source: &str, target: PathBuf, arguments: &Arguments) {
        // `rsync --delete` may remove anything below its target.
        if arguments.has(&["--delete"]) {
            self.change_path(target, FileEffect::Remove);
            return;
        }
        let content = self.read_file(source);
        self.write_file(target, content, WriteMode::Overwrite);
    }

    fn link(&mut self, source: &str, link: PathBuf, arguments: &Arguments) {
        // The target of a symbolic link is relative to the link's folder.
        let target = if arguments.has(&["-s", "--symbolic"]) {
            link.with_file_name(source)
        } else {
            self.resolve(source)
        };
        self.created_links
            .insert(normalize(&link), normalize(&target));
        self.change_path(link, FileEffect::Touch);
    }

    pub(super) fn run_dd(&mut self, operands: &[&str]) {
        for operand in operands {
            if let Some(file) = operand.strip_prefix("if=") {
                self.read_file(file);
            } else if let Some(file) = operand.strip_prefix("of=") {
                self.write_unknown(file);
            }
        }
    }

    pub(super) fn run_tar(&mut self, row: &Program, words: &[ShellWord]) {
        // `tar xf a.tar` means `tar -xf a.tar`.
        let mut words = words.to_vec();
        if let Some(first) = words.first_mut()
            && !first.starts_with('-')
        {
            first.insert(0, '-');
        }
        let arguments = Arguments::parse(&words, row.value_options);
        let packs = arguments.has(&["-c", "-r", "-u", "--create"]);
        if let Some(archive) = arguments.value(&["-f", "--file"])
            && archive != "-"
        {
            if packs {
                self.change_file(archive, FileEffect::Touch);
            } else {
                self.read_file(archive);
            }
        }
        for folder in arguments.values(&["-C", "--directory"]) {
            self.enter_folder(folder);
        }
        if packs {
            self.read_files(&arguments.operands);
        } else if arguments.has(&["-x", "--extract"]) && !arguments.has(&["-O", "--to-stdout"]) {
            self.change_file(".", FileEffect::Touch);
            self.change_files(&arguments.operands, &FileEffect::Touch);
        }
        self.print_unknown();
    }

    pub(super) fn run_patch(&mut self, arguments: &Arguments) {
        if let Some(file) = arguments.operands.first() {
            self.edit_files(&[file]);
            return;
        }
        let diff_file = arguments.value(&["-i", "--input"]).unwrap_or("-");
        let strip = arguments.number(&["-p", "--strip"]).unwrap_or(0);
        self.apply_diff(diff_file, strip);
    }

    /// Applies the unified diff in a file, with `strip` leading components removed from its paths.
    pub(super) fn apply_diff(&mut self, diff_file: &str, strip: usize) {
        let content = self.read_file(diff_file);
        let diff = self.stream_text(&content);
        self.apply_changes(patch::parse_unified(&diff, &self.scope.cwd, strip));
    }

    pub(super) fn run_apply_patch(&mut self, operands: &[&str]) {
        let input = self.read_stdin();
        let text = match operands.first() {
            Some(&text) => text.into(),
            None => self.stream_text(&input),
        };
        self.apply_changes(patch::parse_envelope(&text, &self.scope.cwd));
    }

    fn apply_changes(&mut self, changes: Vec<FileChange>) {
        for change in changes {
            self.change_path(change.path, change.effect);
        }
    }
}

/// `cp -r a/. b` and `rsync -a a/ b` copy what is in the folder, and not the folder itself.
fn names_folder_content(source: &str, arguments: &Arguments) -> bool {
    source.ends_with("/.") || (source.ends_with('/') && arguments.has(&["-a", "-r"]))
}
