//! `ordain check`. Each case is a small repository, and the findings that it must give: all, and no others.

mod files;
mod loading;
mod output;
mod references;
mod settings;

use crate::sandbox::Sandbox;

/// A repository with these files. A content of `-> target` makes a link.
fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, content) in files {
        match content.strip_prefix("-> ") {
            Some(target) => sandbox.link(format!("repo/{path}"), target),
            None => sandbox.write(format!("repo/{path}"), content),
        };
    }
    sandbox
}

/// Each finding as `severity code file:line +related`, having checked that errors alone decide the status.
#[track_caller]
fn findings(sandbox: &Sandbox) -> Vec<String> {
    let ran = sandbox.ordain(&["check", "--format", "json"]);
    let brief = |finding: &serde_json::Value| {
        let [severity, code, file] =
            ["severity", "code", "file"].map(|key| finding[key].as_str().unwrap());
        let related = finding["related"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file.as_str().unwrap());
        let head = format!("{severity} {code} {file}:{}", finding["line"]);
        [head.as_str()]
            .into_iter()
            .chain(related.collect::<Vec<_>>())
            .collect::<Vec<_>>()
            .join(" +")
    };
    let found: Vec<_> = ran.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(brief)
        .collect();
    assert_eq!(
        ran.code,
        i32::from(found.iter().any(|finding| finding.starts_with("error"))),
        "{ran:#?}"
    );
    found
}

#[track_caller]
fn gives(files: &[(&str, &str)], expected: &[&str]) {
    assert_eq!(findings(&repository(files)), expected);
}

/// Instructions of this many lines, each of 100 bytes.
fn lines(count: usize) -> String {
    format!("{:.<99}\n", "Keep it short").repeat(count)
}
