//! When a search counts as reading a protected file.

use ordain_rules::ToolCall;

use crate::project::{Project, kind};

fn project_with_secrets() -> Project {
    Project::with_rule("read = ['.env*', '*.pem', 'secrets/**']\nexcept = '.env.example'")
}

#[test]
fn a_filter_that_names_a_protected_file_reads_it() {
    let project = project_with_secrets();
    project
        .write(".env", "")
        .write("secrets/a.ts", "")
        .assert_decisions(
            r#"
        deny  grep -r S --include=.env .
        deny  grep -r S --include '*.env' src
        deny  rg S -g .env -uu
        deny  rg S --glob '**/*.{ts,pem}'
        deny  rg S -g 'secrets/**'
        allow rg S -g '!.env' -g '*.ts' -g '*' -g "$names"
        allow rg S -g .env.example
        allow rg --files -g .env
        allow grep -r S --exclude=.env .
        "#,
        );
    for (filter, expected) in [
        (".env", true),
        ("*.ts,.env*", true),
        ("*.ts", false),
        ("", false),
    ] {
        let calls = ToolCall::searches(&project.root, filter);
        let denied = calls
            .iter()
            .any(|call| kind(&project.answer(call)) == "deny");
        assert_eq!(denied, expected, "{filter:?}");
    }
}

#[test]
fn reading_every_file_asks_only_if_a_protected_one_is_there() {
    let project = project_with_secrets();
    project
        .write("src/a.ts", "")
        .assert_decisions("allow find . -type f | xargs wc -l");
    project
        .write(".env", "")
        .write("secrets/key", "")
        .assert_decisions(
            "
        ask   find . -type f | xargs wc -l
        allow find src -type f | xargs wc -l
        deny  find secrets -type f | xargs cat
        ",
        );
}
