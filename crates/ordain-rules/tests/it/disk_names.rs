//! Paths and programs compare as their disk compares them.

use std::path::Path;

use ordain_rules::{Actor, EvalContext, RuleSet, ToolCall};
use ordain_system::Env;
use ordain_system::fs::Memory;
use ordain_system::paths::NameFolding;

use crate::project::{Project, rule};

/// Each is stopped if the disk ignores case, and allowed if it does not.
const OTHER_CASE: &[&str] = &[
    "cat .ENV",
    "cat src/../.Env",
    "echo > Gen/x",
    "echo > SRC/API/new/x",
    "cd GEN && touch x",
    "rm -r SRC",
    "cat ~/.SSH/key",
    "Git push",
    "GIT.EXE push",
    "SUDO Git -C . push",
    "CAT .env",
    "Bash -c 'git push'",
    "Terraform apply",
    "rscript deploy.R",
    "echo 'git push' > a.sh; sh A.SH",
];
const FILES: &[&str] = &[".env", ".env.example", "gen/a", "src/api/a", "caf\u{e9}/a"];

fn rules() -> String {
    [
        rule(
            "push",
            "command = ['git push', 'terraform apply', 'Rscript deploy.R']",
        ),
        rule(
            "secrets",
            "read = ['.env*', '~/.ssh/**']\nexcept = '.env.example'",
        ),
        rule(
            "generated",
            "write = ['gen/**', 'src/api/**', 'caf\u{e9}/**', '/var/db/**']",
        ),
    ]
    .concat()
}

fn project_on_disk() -> Project {
    let project = Project::new(&rules());
    for file in FILES {
        project.write(file, "");
    }
    project
}

fn project_in_memory(folding: NameFolding) -> Memory {
    let mut fs = Memory::with_folding(folding);
    fs.write("/repo/ordain.toml", rules()).folder("/repo/.git");
    for file in FILES {
        fs.write(Path::new("/repo").join(file), "");
    }
    fs
}

fn is_stopped(fs: &Memory, command: &str) -> bool {
    let env = Env::from_iter([("HOME", "/var/home")]);
    let context = EvalContext::with_fs(fs, &env);
    let actions = ToolCall::shell(command, "/repo").actions(context);
    let rules = RuleSet::new(fs, &env);
    let evaluation = rules.decide(&actions, "/repo".as_ref(), Actor::Agent, context);
    evaluation.matches.iter().any(|finding| finding.certain)
}

#[cfg(unix)]
#[test]
fn case_counts_only_on_a_disk_that_tells_it_apart() {
    let exact = project_in_memory(NameFolding::default());
    let ignoring = project_in_memory(NameFolding::CASE);
    for command in OTHER_CASE {
        assert!(!is_stopped(&exact, command), "{command}");
        assert!(is_stopped(&ignoring, command), "{command}");
    }
    assert!(is_stopped(&exact, "cat .env.EXAMPLE"));
    assert!(!is_stopped(&ignoring, "cat .env.EXAMPLE"));
    assert!(!is_stopped(&ignoring, "git PUSH"));
}

#[test]
fn the_form_of_an_accent_counts_only_on_a_disk_that_tells_it_apart() {
    let command = "echo > cafe\u{301}/x";
    assert!(is_stopped(&project_in_memory(NameFolding::ALL), command));
    assert!(!is_stopped(&project_in_memory(NameFolding::CASE), command));
}

#[cfg(unix)]
#[test]
fn a_pattern_that_leads_through_a_link_covers_the_real_path() {
    let mut fs = project_in_memory(NameFolding::default());
    fs.link("/var", "private/var").folder("/private/var/home");
    assert!(is_stopped(&fs, "cat /private/var/home/.ssh/key"));
    assert!(is_stopped(&fs, "touch /private/var/db/x"));
    assert!(!is_stopped(&fs, "touch /private/db/x"));
}

#[test]
fn a_program_is_known_by_its_windows_spellings() {
    project_on_disk().assert_decisions(
        r"
        deny git.exe push
        deny git.EXE push
        deny terraform.cmd apply
        deny 'C:\Program Files\Git\cmd\git.exe' push
        deny /c/Git/bin/git.exe push
        ",
    );
}

#[cfg(unix)]
#[test]
fn a_project_behind_a_link_reports_a_rule_once() {
    let project = project_on_disk();
    std::os::unix::fs::symlink(&project.root, project.path("../link")).unwrap();
    let answer = format!("{:?}", project.shell("cat ../link/.env"));
    assert_eq!(answer.matches("Mind secrets.").count(), 1, "{answer}");
}

#[test]
#[ignore = "needs TMPDIR on a disk that ignores case"]
fn rules_and_ordains_own_files_hold_on_a_real_disk() {
    let project = project_on_disk();
    project.write(".git/hooks/pre-commit", "ordain gate");
    for command in OTHER_CASE {
        assert_eq!(project.wrong_decisions("deny", command), None);
    }
    project.assert_decisions(
        r"
        allow cat .ENV.EXAMPLE
        allow echo > General/x
        deny  Ordain approve
        ask   echo > ORDAIN.TOML
        ask   echo > src/Ordain.Local.toml
        ask   rm .GIT/Hooks/PRE-COMMIT
        ask   echo > .Git/CONFIG
        ask   echo > .AGENT/Local.json
        ask   echo > ~/.Agent/SETTINGS.json
        ask   echo > ~/.LOCAL/state/Ordain/x
        ",
    );
    let answer = format!("{:?}", project.shell("cat ../REPO/.env"));
    assert_eq!(answer.matches("Mind secrets.").count(), 1, "{answer}");
}
