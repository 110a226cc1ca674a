//! When a search counts as reading a protected file.

use ordain_rules::ToolCall;

use crate::project::{Project, kind};

fn project() -> Project {
    Project::with_rule("read = ['.env*', '*.pem', 'secrets/**']\nexcept = '.env.example'")
}

#[test]
fn a_filter_that_names_a_protected_file_reads_it() {
    let project = project();
    project.write(".env", "").write("secrets/a.ts", "").judges(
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
    let denies = |filter| {
        ToolCall::searches(&project.root, filter)
            .iter()
            .any(|call| kind(&project.answer(call)) == "deny")
    };
    assert_eq!(
        [".env", "*.ts,.env*", "*.ts", ""].map(denies),
        [true, true, false, false]
    );
}

#[test]
fn reading_every_file_asks_only_if_a_protected_one_is_there() {
    let project = project();
    project
        .write("src/a.ts", "")
        .judges("allow find . -type f | xargs wc -l");
    project.write(".env", "").write("secrets/key", "").judges("ask find . -type f | xargs wc -l\nallow find src -type f | xargs wc -l\ndeny find secrets -type f | xargs cat");
}
