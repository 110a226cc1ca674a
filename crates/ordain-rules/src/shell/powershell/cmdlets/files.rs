//! Cmdlets that read and change files.
//!
//! Those that remove, copy or move are followed as `rm`, `cp` and `mv`, so that a rule about
//! `rm -rf` also covers `Remove-Item -Recurse -Force`.

use std::slice;

use super::CmdletCall;
use super::parameters::BoundArguments;
use super::table::CmdletRole;
use crate::action::FileEffect;
use crate::shell::files::WriteMode;
use crate::shell::powershell::PowerShell;
use crate::shell::powershell::dotnet::parent;
use crate::shell::powershell::value::{self, Item, Value};
use crate::shell::powershell::variables::variable_at;
use crate::shell_word::{self, ANY_DEPTH, GAP, ShellWord};

impl PowerShell<'_, '_> {
    pub(in crate::shell::powershell) fn read(&mut self, path: &str) -> Value {
        match variable_at(path) {
            Some(name) => self.variable(&name),
            None => value::from_stream(self.shell.read_file(path)),
        }
    }

    pub(in crate::shell::powershell) fn write(
        &mut self,
        path: &str,
        content: &[Item],
        mode: WriteMode,
    ) {
        if !self.shell.spend(content.iter().map(Item::cost).sum()) {
            return;
        }
        if let Some(name) = variable_at(path) {
            self.set_variable(&name, content.to_vec().into());
        } else if !path.eq_ignore_ascii_case("nul") {
            let path = self.shell.resolve(path);
            self.shell.write_file(path, value::to_stream(content), mode);
            self.shell.disk_changed = true;
        }
    }

    /// Records a change that adds no text.
    pub(in crate::shell::powershell) fn touch(&mut self, path: &str) {
        self.shell
            .change_file(path, FileEffect::Append(ShellWord::new()));
    }

    /// Follows a cmdlet as the Unix command that does the same.
    pub(in crate::shell::powershell) fn run_as(&mut self, command: &[&str], paths: &[ShellWord]) {
        if !paths.is_empty() {
            self.shell.run_on_paths(command, paths);
        }
    }

    pub(super) fn read_selected(&mut self, call: &CmdletCall) -> Value {
        let mut content = Value::nothing();
        for path in self.selected_paths(call) {
            content.append(&self.read(&path));
        }
        content
    }

    /// Only file objects that are piped in are read. Strings are searched themselves.
    pub(super) fn search(&mut self, call: &CmdletCall) -> Value {
        let every_file = format!("/{ANY_DEPTH}/{GAP}");
        let mut input = call.input.to_vec();
        input.retain(|item| matches!(item, Item::File(_)));
        for path in self.paths_with_input(&call.bound, &input) {
            // A search of a whole folder is recorded as that of `grep -r` is.
            self.read(path.strip_suffix(&every_file).unwrap_or(&path));
        }
        Value::unknown()
    }

    pub(super) fn write_selected(&mut self, call: &CmdletCall, content: &[Item], mode: WriteMode) {
        let mode = if call.bound.is_on("Append") {
            WriteMode::Append
        } else {
            mode
        };
        let mut input = call.input.to_vec();
        input.retain(|item| matches!(item, Item::File(_)));
        for path in self.paths_with_input(&call.bound, &input) {
            self.write(&path, content, mode);
        }
    }

    pub(super) fn tee(&mut self, call: &CmdletCall) -> Value {
        match call.bound.items("Variable") {
            [name] => self.set_variable(name.as_str(), call.input.to_vec().into()),
            _ => self.write_selected(call, call.input, WriteMode::Overwrite),
        }
        call.input.to_vec().into()
    }

    /// `New-Item` or `mkdir`.
    pub(super) fn create(&mut self, role: CmdletRole, call: &CmdletCall) -> Value {
        let bound = &call.bound;
        let mut paths = self.literal_paths(bound.items("Path"));
        if let Some(name) = bound.get("Name") {
            let name = self.destination(name);
            if paths.is_empty() {
                paths.push(".".into());
            }
            for path in &mut paths {
                *path = format!("{path}/{name}");
            }
        }
        let value = bound.get("Value").unwrap_or(call.input);
        let item_type = match role {
            CmdletRole::MakesFolders => "directory".into(),
            _ => self.join(bound.items("ItemType"), "").to_lowercase(),
        };
        let mut created = Vec::new();
        for path in paths {
            // The type may be abbreviated too.
            match item_type.chars().next() {
                Some('d' | 'c') => self.run_as(&["mkdir"], slice::from_ref(&path)),
                Some('s' | 'j' | 'h') => {
                    let target = self.destination(value);
                    self.run_as(&["ln", "-T"], &[target, path.clone()]);
                }
                _ => self.write(&path, value, WriteMode::Overwrite),
            }
            created.push(self.file_item(&path));
        }
        created.into()
    }

    pub(super) fn remove(&mut self, call: &CmdletCall) {
        let mut command = vec!["rm"];
        for (switch, option) in [("Recurse", "-r"), ("Force", "-f")] {
            if call.bound.is_on(switch) {
                command.push(option);
            }
        }
        let mut files = Vec::new();
        for path in self.selected_paths(call) {
            match variable_at(&path) {
                Some(name) => self.set_variable(&name, Value::nothing()),
                None => files.push(path),
            }
        }
        self.run_as(&command, &files);
    }

    /// `Copy-Item` or `Move-Item`.
    pub(super) fn transfer(&mut self, command: &[&str], call: &CmdletCall) {
        let sources = self.selected_paths(call);
        if sources.is_empty() {
            return;
        }
        let mut destinations = self.matching_paths(call.bound.items("Destination"));
        if destinations.is_empty() {
            destinations.push(".".into());
        }
        for destination in destinations {
            for source in &sources {
                self.run_as(command, &[source.clone(), destination.clone()]);
            }
        }
    }

    pub(super) fn rename(&mut self, call: &CmdletCall) {
        let new_name = self.destination(call.bound.items("NewName"));
        for path in self.selected_paths(call) {
            let folder = match parent(&path) {
                "" => ".",
                folder => folder,
            };
            let renamed = format!("{folder}/{}", shell_word::base_name(&new_name));
            self.run_as(&["mv", "-T"], &[path, renamed]);
        }
    }

    pub(super) fn download(&mut self, bound: &BoundArguments) -> Value {
        for file in self.literal_paths(bound.items("InFile")) {
            self.read(&file);
        }
        for file in self.literal_paths(bound.items("OutFile")) {
            self.write(&file, &[Item::Unknown], WriteMode::Overwrite);
        }
        Value::unknown()
    }
}
