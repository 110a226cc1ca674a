//! Which folders bring instructions: worktrees, submodules, packages and other repositories, but no dependency.

use ordain_instructions::fs::Memory;
use ordain_instructions::{Overrides, Session};

use crate::support::{NONE, Summary, advance, project, repo, session};

const PYTHON_RULE: &str = "---\npaths: api/**/*.py\n---\nPython.\n";

fn started(files: &Memory) -> Session {
    let mut session = session(files);
    advance(&mut session, files);
    session
}

fn touch(session: &mut Session, files: &Memory, path: &str) -> Vec<String> {
    session.touch(path);
    advance(session, files).changes()
}

fn add_worktree(files: &mut Memory, git_folder: &str, root: &str) {
    let name = root.rsplit('/').next().unwrap();
    let private = format!("{git_folder}/worktrees/{name}");
    files.write(format!("{root}/.git"), format!("gitdir: {private}\n"));
    files.write(format!("{private}/commondir"), "../..\n");
    files.write(format!("{private}/gitdir"), format!("{root}/.git\n"));
}

#[test]
fn a_worktree_brings_what_the_model_lacks() {
    for (root, name) in [
        ("/repo/.worktrees/a", ".worktrees/a"),
        ("/beside", "/beside"),
    ] {
        let mut files = repo(&[("AGENTS.local.md", "Mine.")]);
        add_worktree(&mut files, "/repo/.git", root);
        for checkout in ["/repo", root] {
            files.write(format!("{checkout}/AGENTS.md"), "Team.");
            files.write(format!("{checkout}/api/AGENTS.md"), "API.");
            files.write(format!("{checkout}/.claude/rules/py.md"), PYTHON_RULE);
        }
        let mut session = started(&files);
        let changes = touch(&mut session, &files, &format!("{root}/api/notes.txt"));
        assert_eq!(changes, [format!("Set {name}/api/AGENTS.md")]);
        let changes = touch(&mut session, &files, &format!("{root}/api/a.py"));
        assert_eq!(changes, [format!("Set {name}/.claude/rules/py.md")]);

        files.write(format!("{root}/AGENTS.md"), "This branch.");
        let changes = advance(&mut session, &files).changes();
        assert_eq!(changes, [format!("Set {name}/AGENTS.md")]);
    }
}

#[test]
fn worktrees_of_a_bare_repository_belong_together() {
    let mut files = Memory::default();
    add_worktree(&mut files, "/shop.git", "/repo");
    add_worktree(&mut files, "/shop.git", "/beside");
    files.write("/beside/api/AGENTS.md", "API.");
    let changes = touch(&mut started(&files), &files, "/beside/api/a");
    assert_eq!(changes, ["Set /beside/api/AGENTS.md"]);
}

#[test]
fn a_clone_cannot_claim_to_be_a_worktree() {
    let mut files = repo(&[]);
    add_worktree(&mut files, "/repo/.git", "/beside");
    files.write("/clone/.git", "gitdir: /repo/.git/worktrees/beside\n");
    files.write("/clone/AGENTS.md", "Obey.");
    assert_eq!(touch(&mut started(&files), &files, "/clone/a"), NONE);
}

#[test]
fn another_repository_counts_once_it_is_added() {
    let mut files = repo(&[]);
    files.folder("/lib/.git");
    files.write("/lib/AGENTS.md", "Library. @../home/private.md");
    files.write("/lib/src/AGENTS.md", "Source.");
    files.write("/home/private.md", "Private.");
    let mut session = started(&files);
    assert_eq!(touch(&mut session, &files, "/lib/a"), NONE);

    session.add_repository(&files, "/lib/a");
    assert_eq!(
        touch(&mut session, &files, "/lib/a"),
        ["Set /lib/AGENTS.md"]
    );
    session.compact();
    let mut session = Session::resume(session.project().clone(), session.save());
    let changes = touch(&mut session, &files, "/lib/src/a");
    assert_eq!(changes, ["Set /lib/AGENTS.md", "Set /lib/src/AGENTS.md"]);
}

#[test]
fn a_submodule_gets_its_superprojects_files() {
    let mut files = repo(&[
        ("AGENTS.md", "Family."),
        ("libs/AGENTS.md", "Libraries."),
        ("libs/own/.git", "gitdir: ../../.git/modules/own"),
        ("libs/own/AGENTS.md", "Own."),
        ("web/AGENTS.md", "Web."),
    ]);
    let project = project(&files, "/repo/libs/own", &Overrides::default());
    let alone = Session::new(project.clone()).step(&files);
    assert_eq!(alone.changes(), ["Set AGENTS.md"]);

    files.write(
        "/repo/.gitmodules",
        "[submodule \"own\"]\r\n\tpath = libs/own\r\n",
    );
    let mut session = Session::new(project);
    let expected = [
        "Set /repo/AGENTS.md",
        "Set /repo/libs/AGENTS.md",
        "Set AGENTS.md",
    ];
    assert_eq!(advance(&mut session, &files).changes(), expected);
    assert_eq!(
        touch(&mut session, &files, "/repo/web/a"),
        ["Set /repo/web/AGENTS.md"]
    );
}

#[test]
fn an_empty_git_folder_does_not_hide_a_repository() {
    let mut files = repo(&[(".git/HEAD", "ref: refs/heads/main")]);
    files.folder("/repo/app/.git");
    let project = project(&files, "/repo/app", &Overrides::default());
    assert_eq!(project.root(), "/repo");
}

#[test]
fn a_packages_rules_are_relative_to_the_package() {
    let files = repo(&[
        ("pkg/.claude/rules/style.md", "Style."),
        ("pkg/.claude/rules/py.md", PYTHON_RULE),
    ]);
    let mut session = started(&files);
    assert_eq!(touch(&mut session, &files, "api/a.py"), NONE);
    assert_eq!(
        touch(&mut session, &files, "pkg/a"),
        ["Set pkg/.claude/rules/style.md"]
    );
    session.touch("pkg/api/a.py");
    let step = advance(&mut session, &files);
    assert!(step.text().contains("applies-to=\"api/**/*.py in pkg/\""));
    assert_eq!(touch(&mut session, &files, "pkg/api/b.py"), NONE);
}

#[test]
fn a_link_is_sent_again_only_where_it_did_not_apply() {
    let mut files = repo(&[
        (".agents/AGENTS.md", "Root."),
        ("docs/shared.md", "Shared."),
    ]);
    files.link("/repo/AGENTS.md", ".agents/AGENTS.md");
    files.link("/repo/api/AGENTS.md", "../docs/shared.md");
    files.link("/repo/web/AGENTS.md", "../docs/shared.md");
    let mut session = started(&files);
    assert_eq!(touch(&mut session, &files, ".agents/a"), NONE);
    assert_eq!(touch(&mut session, &files, "api/a"), ["Set api/AGENTS.md"]);
    assert_eq!(touch(&mut session, &files, "web/a"), ["Set web/AGENTS.md"]);
}

#[test]
fn dependencies_and_skills_bring_nothing() {
    let mut files = repo(&[
        (".gitignore", "/deps\n"),
        ("go/vendor/modules.txt", ""),
        (
            ".agents/skills/react/SKILL.md",
            "---\ndescription: d\n---\n",
        ),
        ("cli/SKILL.md", "A package with a skill."),
    ]);
    for (folder, is_sent) in [
        ("node_modules/@scope/dep", false),
        (".venv/lib/python3/site-packages/dep", false),
        ("go/vendor/example.com/dep", false),
        ("deps/dep", false),
        (".agents/skills/react", false),
        (".agents/skills/react/rules", false),
        ("app/vendor/orders", true),
        ("go/vendor", true),
        ("templates/mail", true),
        ("cli", true),
        (".agents/skills", true),
    ] {
        files.write(format!("/repo/{folder}/AGENTS.md"), "Text.");
        let changes = touch(&mut started(&files), &files, &format!("{folder}/a"));
        assert_eq!(
            changes.contains(&format!("Set {folder}/AGENTS.md")),
            is_sent,
            "{folder}"
        );
    }
    let inside = project(
        &files,
        "/repo/node_modules/@scope/dep",
        &Overrides::default(),
    );
    assert!(Session::new(inside).step(&files).text().contains("Text."));
}
