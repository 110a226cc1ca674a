//! Git commands are judged by the files and branches that they would really change.

use crate::project::{Project, rule};

fn committed(keys: &str) -> Project {
    let project = Project::with_rule(keys);
    project
        .write(".gitignore", "data\ndist\n")
        .write("data/prod.db", "rows")
        .write("dist/a.js", "")
        .write("src/gen/ä b.ts", "one\n")
        .write("src/app.ts", "one\n");
    project.git(&["init", "-q"]);
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", "files"]);
    project
}

#[test]
fn only_the_files_that_would_change_count() {
    let project = committed("write = ['data/', 'src/gen/**']\non = 'change'");
    project.write("src/app.ts", "two\n").assert_decisions(
        "
        allow git reset --hard
        allow git checkout .
        allow git clean -fd
        allow git stash -u
        allow git clean -fdx -e data
        allow git clean -fdxn
        deny  git clean -fdx
        deny  cd src && git stash -a
        ",
    );
    project.write("src/gen/ä b.ts", "two\n").assert_decisions(
        "
        ask   git restore src
        ask   git restore src/gen
        ask   git reset --hard
        ask   git checkout -f main
        ask   git stash
        allow git restore src/app.ts
        allow git reset
        ",
    );
    project.git(&["add", "-A"]);
    project.assert_decisions("allow git checkout .\nask git checkout HEAD .");
    project.git(&["commit", "-qm", "two"]);
    project.assert_decisions("deny git checkout HEAD~ -- .\nallow git reset --hard HEAD~");
    assert!(project.path("data/prod.db").exists());
}

#[test]
fn uncommitted_rule_files_are_protected() {
    let project = committed("command = 'a'");
    project
        .write("src/ordain.toml", rule("new", "command = 'b'"))
        .assert_decisions("ask git clean -fd\nask git stash -u\nallow git stash");
    project
        .write("ordain.toml", rule("other", "command = 'c'"))
        .assert_decisions("ask git stash\nask git checkout .\nask git reset --hard");
}

#[test]
fn asking_git_runs_no_filter() {
    let project = committed("write = 'src/gen/**'");
    project.git(&["config", "filter.a=b.clean", "touch ran; cat"]);
    project.git(&["config", "filter.a=b.required", "true"]);
    project
        .write(".gitattributes", "* filter=a=b\n")
        .write("src/gen/ä b.ts", "two\n")
        .assert_decisions("ask git reset --hard");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_rule_against_edits_by_hand_leaves_ordinary_work_alone() {
    let project = committed("write = ['dist/**', 'data/**', '*.lock', 'src/gen/**']");
    project.write("src/gen/ä b.ts", "two\n").assert_decisions(
        "
        allow git stash
        allow rm -rf dist
        allow rm dist/a.js
        allow rm -f .git/index.lock
        deny  echo > dist/a.js
        deny  rm -rf data
        deny  rm -rf src/gen
        ",
    );
    project.git(&["branch", "other"]);
    for branch in ["main", "other"] {
        project.git(&["switch", "-q", branch]);
        project.write("a.lock", branch).git(&["add", "a.lock"]);
        project.git(&["commit", "-qm", branch]);
    }
    project.assert_decisions("deny git checkout --theirs a.lock");
    project.git(&["read-tree", "-m", "main~", "other", "main"]);
    project.assert_decisions("allow git checkout --theirs a.lock\ndeny touch b.lock");
}

#[test]
fn a_branch_is_protected_from_every_command_that_moves_it() {
    let project = committed("branch = 'main'");
    project.git(&["switch", "-qc", "feat"]);
    project.assert_decisions(
        "
        deny  git branch -f main feat
        deny  git branch -M main
        deny  git checkout -B main
        deny  git update-ref refs/heads/main HEAD
        deny  git fetch . feat:main
        deny  git worktree add ../wt main && cd ../wt && git commit -m x
        allow git worktree add ../wt main && git commit -m x
        allow git branch -f other main
        allow git branch -f main origin/main
        allow git fetch origin main:main
        allow git checkout main && git checkout - && git commit -m x
        allow git push
        ",
    );
    project.git(&["config", "branch.feat.merge", "refs/heads/main"]);
    project.git(&["config", "push.default", "upstream"]);
    project.assert_decisions(
        "deny git push\ndeny git push origin feat\nallow git push origin feat:feat\nallow git -c push.default=current push",
    );
}

#[test]
fn commit_rules_pass_in_a_repository_that_the_command_creates() {
    let rules = rule("main", "branch = 'main'") + &rule("words", "message_must = '^fix: '");
    Project::new(&rules).assert_decisions(
        r#"
        allow cd "$(mktemp -d)" && git init -q && git commit --no-verify -m x
        allow git init ../new && git -C ../new commit -m x
        allow git init --bare ../a.git && git clone ../a.git ../b && cd ../b && git commit -m x && git push origin main
        allow git init ../a && git init ../b && cd ../b && git remote add up ../a && git push up main
        deny  git init ../b && cd ../b && git remote add origin host:a && git push origin main
        deny  git init ../new && git commit -m x
        deny  git init && git commit -m x
        deny  cd "$(tool)" && git init && git commit -m x
        deny  git init ../new && cd ../new && git push url main
        "#,
    );
}

#[test]
fn except_names_a_branch_unless_it_is_a_path() {
    let project =
        Project::with_rule("command = 'wipe'\nwrite = 'a'\nexcept = ['scratch-*', 'docs/**']");
    for (branch, decision) in [
        ("main", "deny"),
        ("scratch-1", "allow"),
        ("docs/typo", "deny"),
    ] {
        project
            .write(".git/HEAD", format!("ref: refs/heads/{branch}\n"))
            .assert_decisions(&format!("{decision} wipe\n{decision} touch a"));
    }
}
