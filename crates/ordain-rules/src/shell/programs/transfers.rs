//! Programs that copy, move, unpack and patch.

use ordain_system::paths;

use super::super::Shell;
use super::super::files::Piece;
use super::super::options::Arguments;
use super::{Program, Role};
use crate::action::{FileChange, FileEffect};
use crate::patch;
use crate::word::{
    ShellWord, {self},
};

impl Shell<'_> {
    /// `cp`, `mv`, `ln` and their kin.
    pub(super) fn transfer(&mut self, role: Role, arguments: &Arguments) {
        let folder = arguments.value("-t --target-directory");
        let (destination, sources) = match (folder, arguments.operands.as_slice()) {
            (Some(folder), sources) => (folder, sources),
            (None, [_]) if role == Role::Links => (".", &arguments.operands[..]),
            (None, [sources @ .., last]) => (*last, sources),
            (None, []) => return,
        };
        let into_folder = folder.is_some()
            || sources.len() > 1
            || destination.ends_with(['/', '.'])
            || !arguments.has("-T -n --no-target-directory")
                && self.world.is_folder(&self.locate(destination));
        for source in sources {
            let mut target = self.locate(destination);
            // `rsync a/ b` and `cp -r a/. b` copy what is in the folder.
            if into_folder
                && !(source.ends_with("/.") || source.ends_with('/') && arguments.has("-a -r"))
            {
                target.push(word::base_name(source));
            }
            match role {
                Role::Links => {
                    let from = if arguments.has("-s --symbolic") {
                        target.with_file_name(source)
                    } else {
                        self.locate(source)
                    };
                    self.change(target.clone(), FileEffect::Touch);
                    self.links
                        .insert(paths::absolute(&target, ""), paths::absolute(&from, ""));
                }
                Role::Moves => {
                    let content = self.read(source);
                    self.change(self.locate(source), FileEffect::Remove);
                    self.fill(target, content, false);
                }
                _ if arguments.has("--delete") => self.change(target, FileEffect::Remove),
                _ => {
                    let content = self.read(source);
                    self.fill(target, content, false);
                }
            }
        }
    }

    pub(super) fn dd(&mut self, operands: &[&str]) {
        for (key, file) in operands
            .iter()
            .filter_map(|operand| operand.split_once('='))
        {
            match key {
                "if" => drop(self.read(file)),
                "of" => self.fill(self.locate(file), vec![Piece::unknown()], false),
                _ => {}
            }
        }
    }

    pub(super) fn tar(&mut self, row: Program, words: &[ShellWord]) {
        let mut words = words.to_vec();
        if let Some(first) = words.first_mut().filter(|first| !first.starts_with('-')) {
            first.insert(0, '-');
        }
        let arguments = Arguments::parse(&words, row.valued);
        let creates = arguments.has("-c -r -u --create");
        match arguments
            .value("-f --file")
            .filter(|archive| *archive != "-")
        {
            Some(archive) if creates => self.change(self.locate(archive), FileEffect::Touch),
            archive => drop(archive.map(|archive| self.read(archive))),
        }
        arguments
            .values("-C --directory")
            .for_each(|folder| self.enter(folder));
        if creates {
            arguments
                .operands
                .iter()
                .for_each(|member| drop(self.read(member)));
        } else if arguments.has("-x --extract") && !arguments.has("-O --to-stdout") {
            self.change_all(
                &[&["."], &arguments.operands[..]].concat(),
                &FileEffect::Touch,
            );
        }
        self.stdout.push(Piece::unknown());
    }

    pub(super) fn patch(&mut self, arguments: &Arguments) {
        if let Some(file) = arguments.operands.first() {
            return self.edit(&[file]);
        }
        let strip = arguments
            .value("-p --strip")
            .and_then(|count| count.parse().ok());
        self.apply_diff(
            arguments.value("-i --input").unwrap_or("-"),
            strip.unwrap_or(0),
        );
    }

    pub(super) fn apply_diff(&mut self, file: &str, strip: usize) {
        let diff = self.read(file);
        let diff = self.text_of(&diff);
        self.apply(patch::unified(&diff, &self.scope.cwd, strip));
    }

    pub(super) fn apply_patch(&mut self, operands: &[&str]) {
        let input = self.input();
        let text = operands
            .first()
            .map_or_else(|| self.text_of(&input), |&text| text.into());
        self.apply(patch::envelope(&text, &self.scope.cwd));
    }

    fn apply(&mut self, changes: Vec<FileChange>) {
        for FileChange { path, effect } in changes {
            self.change(path, effect);
        }
    }
}
