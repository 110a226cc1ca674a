//! One file under two spellings loads once.

use std::fs;
use std::path::Path;

use ordain_instructions::fs::{Disk, FileSystem, Memory};
use ordain_instructions::{Env, Overrides, Project, Session};
use ordain_system::paths::NameFolding;

use crate::support::{NONE, Summary, advance, first, repo};

const FILES: &[(&str, &str)] = &[
    (".git/HEAD", ""),
    ("AGENTS.md", "Root. @agents.md @docs/a.md @DOCS/A.md"),
    ("docs/a.md", "Imported."),
    ("sub/AGENTS.md", "Nested."),
    ("sub/x", ""),
];

fn assert_each_file_loads_once(fs: &dyn FileSystem, root: &Path) {
    let project = Project::open(fs, &Env::default(), root, &Overrides::default()).unwrap();
    let mut session = Session::new(project);
    let text = advance(&mut session, fs).text().to_owned();
    assert_eq!(text.matches("Root.").count(), 1, "{text}");
    assert_eq!(text.matches("Imported.").count(), 1, "{text}");
    session.touch("SUB/X");
    assert_eq!(advance(&mut session, fs).changes(), ["Set sub/AGENTS.md"]);
    for spelling in ["sub/x", "Sub/x", "sUb/removed", "../REPO/sUB/new"] {
        session.touch(spelling);
        assert_eq!(advance(&mut session, fs).changes(), NONE, "{spelling}");
    }
}

#[test]
fn a_file_loads_once_where_case_is_ignored() {
    let mut memory = Memory::with_folding(NameFolding::CASE);
    for (name, text) in FILES {
        memory.write(Path::new("/repo").join(name), *text);
    }
    assert_each_file_loads_once(&memory, Path::new("/repo"));
}

#[test]
fn two_files_that_differ_in_case_both_load() {
    let memory = repo(&[
        ("AGENTS.md", "@a.md @A.md"),
        ("a.md", "Small."),
        ("A.md", "Capital."),
    ]);
    let step = first(&memory);
    assert!(step.text().contains("Small.") && step.text().contains("Capital."));
}

#[test]
#[ignore = "needs TMPDIR on a disk that ignores case"]
fn a_file_loads_once_on_a_real_disk() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("repo");
    for (name, text) in FILES {
        let file = root.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    assert_each_file_loads_once(&Disk, &root);
}
