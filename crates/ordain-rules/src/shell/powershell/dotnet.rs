//! Members of objects, and the .NET methods that reach files or run code.
//!
//! The types of most objects are not known, so their methods are recognised by name alone.

use std::mem;
use std::rc::Rc;

use ordain_system::paths::with_slashes;

use super::PowerShell;
use super::commands::{Argument, Invocation};
use super::operators::element;
use super::syntax::{Accessor, Node};
use super::value::{Item, Value};
use crate::action::FileEffect;
use crate::shell::expand::unknown_number;
use crate::shell::files::WriteMode;
use crate::shell::windows::split_command_line;
use crate::shell_word::{self, GAP, ShellWord};

/// The properties that give the path of a file, a location or a command.
const PATH_PROPERTIES: &[&str] = &[
    "definition",
    "fullname",
    "mycommand",
    "path",
    "providerpath",
    "pspath",
    "source",
];
/// The methods that change the list or table which they are called on.
const MUTATING_METHODS: &[&str] = &["insert", "remove", "removeat", "clear", "reverse", "sort"];

/// A type's name in lower case, without the namespace that `using` lets code leave out.
pub(super) fn plain_type_name(name: &str) -> String {
    let name = name.rsplit_once('.').map_or(name, |(_, name)| name);
    name.trim().to_ascii_lowercase()
}

impl PowerShell<'_, '_> {
    pub(super) fn access_target(&mut self, target: &Node, accessors: &[Accessor]) -> Value {
        let mut object = self.evaluate(target);
        if let [Accessor::Call { method, arguments }] = accessors
            && let (Node::Variable(_), Node::Text(method)) = (target, method)
        {
            let method = method.to_ascii_lowercase();
            if matches!(method.as_str(), "add" | "addrange") {
                let added = self.run_sequence(arguments);
                object.append(&added);
                self.run_blocks_in(&added.into_items());
                self.change_in_place(target, object);
                return Value::unknown();
            }
            if MUTATING_METHODS.contains(&method.as_str()) {
                self.change_in_place(target, object.widened().into());
            }
        }
        self.access(object, accessors)
    }

    pub(super) fn access(&mut self, mut object: Value, accessors: &[Accessor]) -> Value {
        for accessor in accessors {
            let (Accessor::Member(name) | Accessor::Call { method: name, .. }) = accessor;
            let name = self.evaluate_to_text(name).to_lowercase();
            let arguments = match accessor {
                Accessor::Member(_) => None,
                Accessor::Call { arguments, .. } => Some(self.method_arguments(arguments)),
            };
            if !self.shell.spend(object.cost()) {
                return Value::nothing();
            }
            let mut results = Vec::new();
            for items in object.variants() {
                results.push(match &arguments {
                    Some(arguments) => self.call_method(items, &name, arguments),
                    None => property(items, &name),
                });
            }
            object = Value::any_of(results);
        }
        object
    }

    fn method_arguments(&mut self, nodes: &[Node]) -> Vec<Vec<Item>> {
        let mut arguments = Vec::new();
        for node in nodes {
            arguments.push(self.evaluate(node).into_items());
        }
        arguments
    }

    pub(super) fn call_method(
        &mut self,
        object: &[Item],
        method: &str,
        arguments: &[Vec<Item>],
    ) -> Value {
        let first = argument(arguments, 0);
        match (object, method) {
            ([Item::Type(name)], _) => return self.call_static(name, method, arguments),
            (_, "invoke" | "invokereturnasis") => {
                let arguments = arguments.concat().into_iter();
                let arguments: Vec<_> = arguments
                    .map(|item| Argument::Positional(vec![item]))
                    .collect();
                return self.invoke_any(object, Invocation::with_arguments(&arguments));
            }
            (_, "foreach") => return self.for_each_object(object, first),
            (_, "where") => return self.filter(object, first),
            (_, "getnewclosure" | "tostring" | "toarray") if first.is_empty() => {
                return object.to_vec().into();
            }
            ([Item::Text(text)], "trim") if first.is_empty() => return Value::text(text.trim()),
            ([Item::Text(text) | Item::File(text)], "replace") => {
                if let ([Item::Text(old)], [Item::Text(new)]) = (first, argument(arguments, 1)) {
                    return self.replace(text, old, new);
                }
            }
            (_, "invokescript" | "addscript") => return self.run_each_as_code(first),
            (_, "newscriptblock") => return self.call_static("scriptblock", "create", arguments),
            (_, "downloadfile") => self.write_dotnet(argument(arguments, 1), WriteMode::Overwrite),
            (_, "save") => self.write_dotnet(first, WriteMode::Overwrite),
            (_, "load") => return self.read_dotnet(first),
            _ => self.call_file_method(object, method, first),
        }
        self.run_blocks_in(&arguments.concat());
        Value::unknown()
    }

    /// The methods of `FileInfo` and `DirectoryInfo`.
    fn call_file_method(&mut self, object: &[Item], method: &str, first: &[Item]) {
        let mut files = object.to_vec();
        files.retain(|item| matches!(item, Item::File(_)));
        if files.is_empty() {
            return;
        }
        let method = match method {
            "moveto" => "move",
            "copyto" => "copy",
            other => other,
        };
        self.call_file_function(method, &[files, first.to_vec()]);
    }

    pub(super) fn call_static(
        &mut self,
        type_name: &str,
        method: &str,
        arguments: &[Vec<Item>],
    ) -> Value {
        let first = argument(arguments, 0);
        let second = argument(arguments, 1);
        match (type_name, method) {
            ("file" | "directory", _) => return self.call_file_function(method, arguments),
            ("filestream", "new") => return self.call_file_function("open", arguments),
            ("streamreader", "new") => return self.read_dotnet(first),
            ("streamwriter", "new") => self.write_dotnet(first, WriteMode::Overwrite),
            ("fileinfo" | "directoryinfo", "new") | ("path", "getfullpath") => {
                let paths = self.dotnet_paths(first).into_iter();
                return paths.map(Item::File).collect::<Vec<_>>().into();
            }
            ("path", "combine" | "join") => return self.combine_paths(arguments),
            ("zipfile", "extracttodirectory" | "createfromdirectory") => {
                self.read_dotnet(first);
                for path in self.dotnet_paths(second) {
                    self.shell.change_file(&path, FileEffect::Touch);
                }
            }
            ("process", "start") => {
                let mut words = vec![self.join(first, " ")];
                words.extend(split_command_line(&self.join(second, " ")));
                self.run_program(&words, &[]);
            }
            ("scriptblock", "create") => {
                let source = self.join(first, "\n");
                if let Some(block) = self.parse(&source) {
                    return Item::Block(Rc::new(block)).into();
                }
            }
            ("environment", "setenvironmentvariable") => {
                let name = format!("env:{}", self.join(first, ""));
                self.set_variable(&name, second.to_vec().into());
            }
            ("environment", "getenvironmentvariable") => {
                let name = format!("env:{}", self.join(first, ""));
                return self.variable(&name);
            }
            ("arraylist" | "list", "new") if first.is_empty() => {
                return Value::nothing();
            }
            _ => self.run_blocks_in(&arguments.concat()),
        }
        Value::unknown()
    }

    /// The static methods of `IO.File` and `IO.Directory`.
    fn call_file_function(&mut self, method: &str, arguments: &[Vec<Item>]) -> Value {
        let first = argument(arguments, 0);
        let second = argument(arguments, 1);
        let method = method.trim_end_matches("async");
        match method {
            "readalltext" | "readalllines" | "readallbytes" | "readlines" | "openread"
            | "opentext" => return self.read_dotnet(first),
            "writealltext" | "writealllines" | "writeallbytes" => {
                for path in self.dotnet_paths(first) {
                    self.write(&path, second, WriteMode::Overwrite);
                }
            }
            "appendalltext" | "appendalllines" | "appendallbytes" => {
                for path in self.dotnet_paths(first) {
                    self.write(&path, second, WriteMode::Append);
                }
            }
            "create" | "createtext" | "openwrite" => self.write_dotnet(first, WriteMode::Overwrite),
            "appendtext" => self.write_dotnet(first, WriteMode::Append),
            "open" | "openhandle" => {
                self.read_dotnet(first);
                // Without a third argument, the file is opened for writing too.
                let access = argument(arguments, 2);
                if !matches!(access, [access] if access.as_str().eq_ignore_ascii_case("read")) {
                    self.write_dotnet(first, WriteMode::Append);
                }
            }
            "delete" => self.run_on_dotnet_paths("rm", &[first]),
            "createdirectory" => self.run_on_dotnet_paths("mkdir", &[first]),
            "copy" => self.run_on_dotnet_paths("cp", &[first, second]),
            "move" | "replace" => self.run_on_dotnet_paths("mv", &[first, second]),
            "createsymboliclink" => self.run_on_dotnet_paths("ln", &[second, first]),
            _ if method.starts_with("set") => {
                for path in self.dotnet_paths(first) {
                    self.touch(&path);
                }
            }
            _ => {}
        }
        Value::unknown()
    }

    fn combine_paths(&mut self, arguments: &[Vec<Item>]) -> Value {
        let mut combined = ShellWord::new();
        for part in arguments {
            let part = match part.as_slice() {
                [part] => self.path(part.as_str()),
                _ => GAP.into(),
            };
            if part.starts_with('/') {
                combined.clear();
            } else if !combined.is_empty() {
                combined.push('/');
            }
            combined += &part;
        }
        Value::text(combined)
    }

    /// The absolute paths that .NET takes these for.
    fn dotnet_paths(&mut self, items: &[Item]) -> Vec<ShellWord> {
        let location = mem::replace(&mut self.shell.scope.cwd, self.start_folder.into());
        let mut paths = Vec::new();
        for path in self.literal_paths(items) {
            paths.push(with_slashes(&self.shell.resolve(&path)).into());
        }
        self.shell.scope.cwd = location;
        paths
    }

    fn read_dotnet(&mut self, files: &[Item]) -> Value {
        let mut content = Value::nothing();
        for path in self.dotnet_paths(files) {
            content.append(&self.read(&path));
        }
        content
    }

    /// Records that the files get unknown text.
    fn write_dotnet(&mut self, files: &[Item], mode: WriteMode) {
        for path in self.dotnet_paths(files) {
            self.write(&path, &[Item::Unknown], mode);
        }
    }

    fn run_on_dotnet_paths(&mut self, program: &str, operands: &[&[Item]]) {
        let paths = self.dotnet_paths(&operands.concat());
        self.run_as(&[program], &paths);
    }
}

fn argument(arguments: &[Vec<Item>], index: usize) -> &[Item] {
    arguments.get(index).map_or(&[], Vec::as_slice)
}

/// A property, a table's entry or a list's element. `name` is in lower case.
pub(super) fn property(object: &[Item], name: &str) -> Value {
    if let [Item::Table(entries)] = object {
        let entry = entries
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name));
        return entry.map_or_else(Value::unknown, |(_, value)| value.clone());
    }
    if name.parse::<usize>().is_ok() {
        return element(object, name).into();
    }
    if matches!(name, "count" | "length") {
        return Value::text(unknown_number());
    }
    let properties: Vec<_> = object
        .iter()
        .map(|item| item_property(item, name))
        .collect();
    if properties.is_empty() {
        return Value::unknown();
    }
    properties.into()
}

fn item_property(item: &Item, name: &str) -> Item {
    match (item, name) {
        (Item::Text(_) | Item::File(_), _) if PATH_PROPERTIES.contains(&name) => item.clone(),
        (Item::File(path), "name") => Item::text(shell_word::base_name(path)),
        (Item::File(path), "directory" | "directoryname" | "parent") => {
            Item::File(parent(path).into())
        }
        // `[IO.FileAccess]::Read`
        (Item::Type(type_name), _) if type_name == "fileaccess" => Item::text(name),
        _ => Item::Unknown,
    }
}

/// The path without its last part.
pub(super) fn parent(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
        None if shell_word::is_known(path) => "",
        None => GAP,
    }
}
