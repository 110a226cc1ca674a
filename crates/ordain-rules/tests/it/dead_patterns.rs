//! A pattern as people type it either works, or is reported with the right spelling.

use std::path::Path;

use ordain_rules::RuleSet;
use ordain_system::Env;
use ordain_system::fs::Memory;

use crate::project::{Project, rule};

fn replacements(keys: &str) -> Vec<String> {
    let env = Env::default();
    let mut fs = Memory::default();
    fs.write("/repo/src/gen/a.ts", "")
        .write("/repo/db/migrations/1.sql", "")
        .write("/repo/ordain.toml", rule("it", keys));
    let files = RuleSet::new(&fs, &env).files(Path::new("/repo"));
    let dead = files[0].rules[0].dead_patterns(&fs, &env);
    dead.into_iter()
        .flat_map(|dead| dead.replacements)
        .collect()
}

#[test]
fn a_dead_pattern_is_reported_with_the_right_spelling() {
    let cases: &[(&str, &[&str])] = &[
        ("command = 'Bash(git push:*)'", &["git push"]),
        ("command = 'npm publish:*'", &["npm publish"]),
        ("command = 'git push *'", &["git push"]),
        ("command = '^git push'", &["git push"]),
        ("command = '`git push`'", &["git push"]),
        ("command = 'git push –force'", &["git push --force"]),
        (
            "command = 'git push, npm publish'",
            &["git push", "npm publish"],
        ),
        ("write = 'src/gen/**, *.lock'", &["src/gen/**", "*.lock"]),
        ("write = 'src/gen/** '", &["src/gen/**"]),
        ("write = 'gen/**'", &["src/gen/**"]),
        ("write = 'db/migration/*.sql'", &["db/migrations/*.sql"]),
        ("read = 'Read(.env)'", &[".env"]),
        ("branch = 'origin/main'", &["main"]),
        ("branch = 'refs/heads/main, master'", &["main", "master"]),
    ];
    for (keys, expected) in cases {
        assert_eq!(replacements(keys), *expected, "{keys}");
    }
}

#[test]
fn a_pattern_that_works_is_not_reported() {
    for keys in [
        "command = ['npm run test:*', 'git checkout -- *', 'rm -rf *', 'cargo test --features a,b']",
        "command = 'git tag *'\nallows = 'git tag'",
        "write = ['*.{ts,js}', 'src/gen/**', 'secrets/**', './gen', '~/.ssh', '.env']",
        "branch = ['main', 'release/*']",
    ] {
        assert_eq!(replacements(keys), [""; 0], "{keys}");
    }
}

#[test]
fn a_wildcard_for_a_program_keeps_to_its_folder() {
    Project::with_rule("command = './node_modules/.bin/*'").assert_decisions(
        "
        allow ls
        allow ./bin/jest
        deny  ./node_modules/.bin/jest
        deny  ../repo/node_modules/.bin/jest -u
        ",
    );
}
