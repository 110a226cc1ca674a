use super::{findings, gives, repository};

const EMPTY: (&str, &str) = ("a/AGENTS.md", "");
const LINK: (&str, &str) = ("b/AGENTS.md", "[a](gone.md)");

#[test]
fn codes_and_paths_can_be_silenced() {
    let with = |line: &str| {
        findings(&repository(&[
            EMPTY,
            LINK,
            ("ordain.toml", &format!("[check]\n{line}")),
        ]))
    };
    for line in [
        "ignore = ['broken-link']",
        "ignore = ['broken-link:b/**', 'empty-file:b']",
        "exclude = ['b/']",
    ] {
        assert_eq!(with(line), ["warning empty-file a/AGENTS.md:1"], "{line}");
    }
}

#[test]
fn a_faulty_setting_names_the_nearest_and_the_rest_still_apply() {
    let settings = "[check]\nagents = ['claud']\nignore = ['broken-lnk', 'empty-file']";
    let sandbox = repository(&[EMPTY, ("ordain.toml", settings)]);
    assert_eq!(
        findings(&sandbox),
        [
            "error bad-settings ordain.toml:2",
            "error bad-settings ordain.toml:3"
        ]
    );
    let text = sandbox.ordain(&["check"]).stdout;
    assert!(
        text.contains("`claude`") && text.contains("`broken-link`"),
        "{text}"
    );
}

#[test]
fn a_file_that_does_not_parse_is_one_finding() {
    gives(
        &[
            EMPTY,
            ("ordain.toml", "\n[check"),
            (".claude/settings.json", "{\n// why\n}"),
            ("opencode.jsonc", "{/**/}"),
        ],
        &[
            "error bad-settings .claude/settings.json:2",
            "error bad-settings ordain.toml:2",
            "warning empty-file a/AGENTS.md:1",
        ],
    );
}

#[test]
fn rules_are_held_to_their_examples_and_to_the_prose() {
    let rule = |says: &str, rest: &str| {
        let rule = format!("[[rule]]\nid = 'push'\nsays = '{says}'\n{rest}");
        findings(&repository(&[
            ("AGENTS.md", "- **Never**\n  push."),
            ("api/ordain.toml", &rule),
        ]))
    };
    assert_eq!(
        rule(
            "Never push.",
            "command = 'git push'\ncatches = 'git -C . push'"
        ),
        [""; 0]
    );
    assert_eq!(
        rule("Never push.", "command = 'git push'\ncatches = 'git pull'"),
        ["error failed-example api/ordain.toml:5"]
    );
    assert_eq!(
        rule("Never push.", "adds = '('"),
        ["error bad-rule api/ordain.toml:4"]
    );
    assert_eq!(
        rule("Do not push.", "command = 'git push'"),
        ["warning unstated-rule api/ordain.toml:3"]
    );
}

#[test]
fn options_choose_the_agents_and_what_fails() {
    let sandbox = repository(&[("AGENTS.md", "Test."), ("api/a.rs", "")]);
    let code = |args: &[&str]| {
        sandbox
            .ordain(&[&["-C", "api", "check"], args].concat())
            .code
    };
    assert_eq!(
        [
            code(&["--strict"]),
            code(&["--agent=gemini"]),
            code(&["--agent=gemini", "--strict"])
        ],
        [0, 0, 1]
    );
}
