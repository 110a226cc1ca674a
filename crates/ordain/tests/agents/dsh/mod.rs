//! What is particular to dsh, where ordain runs in place of the agent's loader.

use std::fs;

use ordain_agents::launch::{RequestKind, ScriptStep, Transcript};
use serde_json::{Value, json};

use crate::lab::{Lab, assert_sees, last};

agent_tests!(
    [dsh]:
    keeps_the_loaders_settings,
    respects_a_disabled_loader,
    follows_the_preset,
    lists_each_skill_once,
    resumes_from_the_log_alone,
    takes_over_from_the_loader,
    keeps_what_compaction_kept,
    holds_through_an_overflow,
    loses_nothing_when_killed,
    hands_back_to_the_loader,
);

const PATCHES: &str = "home/.dsh/cordis.patch.yml";
/// How the built-in loader heads a file, at the start or later.
const BUILT_IN: &str = "nstructions from:";
const NOTHING: &[&str] = &[];

fn project(lab: &Lab) -> &Lab {
    lab.write("repo/AGENTS.md", "TEAM_RULE\n")
        .write("repo/file.txt", "data\n");
    for (folder, rule) in [("a", "IN_A"), ("b", "IN_B"), ("c", "IN_C")] {
        lab.write(format!("repo/{folder}/AGENTS.md"), rule)
            .write(format!("repo/{folder}/file.txt"), "data\n");
    }
    lab
}

fn read(lab: &Lab, folder: &str) -> ScriptStep<'static> {
    ScriptStep::read(lab.path("repo").join(folder).join("file.txt"))
}

/// Adds a patch after those that are there.
fn patch(lab: &Lab, patch: &Value) {
    let before = fs::read_to_string(lab.path(PATCHES)).unwrap_or_default();
    lab.write(PATCHES, format!("{before}- {patch}\n"));
}

fn as_on_the_web(lab: &Lab, config: &Value) {
    let name = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/dsh/web.mjs");
    if !fs::read_to_string(lab.path(PATCHES)).is_ok_and(|patches| patches.contains(name)) {
        patch(
            lab,
            &json!({ "insert": [{ "id": "web-test", "name": name }] }),
        );
    }
    patch(lab, &json!({ "id": "web-test", "config": config }));
}

/// Goes on with the only session there is.
fn resume(lab: &Lab, steps: Vec<ScriptStep>) -> Transcript {
    let only = |folder| {
        fs::read_dir(folder)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    };
    let session = only(only(lab.path("home/.dsh/sessions")));
    as_on_the_web(
        lab,
        &json!({ "resume": session.file_name().unwrap().to_str() }),
    );
    lab.play(steps)
}

/// The status that `explain` gives each file, by its name.
fn explained(lab: &Lab, name: &str) -> Value {
    let report = lab.ordain(&["explain", "--agent", "dsh", "--json"]).json();
    let files = report["agents"][0]["files"].as_array().unwrap();
    let file = files
        .iter()
        .find(|file| file["file"].as_str().unwrap().ends_with(name));
    file.unwrap_or_else(|| panic!("{name} is not in {report:#}"))["status"].clone()
}

fn keeps_the_loaders_settings(lab: &Lab) {
    project(lab)
        .write("repo/RULES.md", "CHOSEN_RULE @more.md")
        .write("repo/more.md", "IMPORTED_RULE");
    lab.write("repo/AGENTS.local.md", "PERSONAL_RULE")
        .write("home/mine/AGENTS.md", "GLOBAL_RULE");
    let config =
        json!({ "maxBytes": 9000, "instructionFileCandidates": ["RULES.md"], "dshHome": "~/mine" });
    patch(
        lab,
        &json!({ "id": "agent-instructions", "config": config }),
    );
    patch(
        lab.install(),
        &json!({ "id": "ordain", "config": { "localInstructionFileCandidates": [] } }),
    );

    let transcript = lab.play(vec![read(lab, "a"), read(lab, "b")]);
    let (once, never) = (
        ["CHOSEN_RULE", "IMPORTED_RULE", "GLOBAL_RULE"],
        ["TEAM_RULE", "PERSONAL_RULE", "IN_A"],
    );
    assert_sees(last(&transcript), &once, &never);
    let statuses = [
        "/RULES.md",
        "/more.md",
        "mine/AGENTS.md",
        "repo/AGENTS.md",
        "/AGENTS.local.md",
    ];
    assert_eq!(
        statuses.map(|name| explained(lab, name)),
        ["visible", "visible", "visible", "hidden", "hidden"]
    );
}

fn respects_a_disabled_loader(lab: &Lab) {
    patch(
        project(lab),
        &json!({ "id": "agent-instructions", "disabled": true }),
    );
    assert_sees(
        last(&lab.install().play(vec![read(lab, "a")])),
        NOTHING,
        &["TEAM_RULE", "IN_A"],
    );
    assert_eq!(explained(lab, "repo/AGENTS.md"), "hidden");

    patch(
        lab,
        &json!({ "id": "ordain", "config": { "maxBytes": 65536 } }),
    );
    assert_sees(
        last(&lab.play(vec![read(lab, "a")])),
        &["TEAM_RULE", "IN_A"],
        &[],
    );
    assert_eq!(explained(lab, "repo/AGENTS.md"), "visible");
}

/// The web profile runs one loader for each preset that has one, where no patch reaches it.
fn follows_the_preset(lab: &Lab) {
    project(lab).install().write("repo/RULES.md", "CHOSEN_RULE");
    let config =
        json!({ "maxBytes": 9000, "instructionFileCandidates": ["AGENTS.md", "RULES.md"] });
    let loader =
        json!({ "id": "loader", "name": "@deepseek-ai/dsh-agent-instructions", "config": config });
    let persona = json!({ "id": "persona", "name": "@deepseek-ai/dsh-persona", "config": { "text": "Help." } });
    lab.write(
        "home/.dsh/.agent-presets/with/agent.cordis.yml",
        json!([loader]).to_string(),
    );
    lab.write(
        "home/.dsh/.agent-presets/without/agent.cordis.yml",
        json!([persona]).to_string(),
    );
    let presets = json!({ "id": "presets", "name": "@deepseek-ai/dsh-agent-presets", "config": { "default": "with" } });
    patch(
        lab,
        &json!({ "id": "agent-instructions", "disabled": true }),
    );
    patch(lab, &json!({ "insert": [presets] }));

    as_on_the_web(lab, &json!({ "preset": "with" }));
    let transcript = lab.play(vec![read(lab, "a"), read(lab, "b")]);
    assert_sees(
        last(&transcript),
        &["TEAM_RULE", "CHOSEN_RULE", "IN_A", "IN_B"],
        &[BUILT_IN],
    );
    as_on_the_web(lab, &json!({ "preset": "without" }));
    assert_sees(
        last(&lab.play(vec![read(lab, "a")])),
        NOTHING,
        &["TEAM_RULE", "IN_A"],
    );
}

fn lists_each_skill_once(lab: &Lab) {
    let skill = |folder: &str, name: &str, more: &str| {
        let text = format!("---\nname: {name}\ndescription: ABOUT_{name}\n{more}---\nBODY");
        lab.write(format!("{folder}/{name}/SKILL.md"), text);
    };
    skill("repo/.agents/skills", "native", "");
    skill("repo/.claude/skills", "foreign", "");
    skill(
        "repo/.claude/skills",
        "private",
        "disable-model-invocation: true\n",
    );
    skill("repo/.claude/skills", "custom", "");
    skill("home/elsewhere", "custom", "");
    let config = json!({ "customSkillDirs": [lab.path("home/elsewhere")] });
    patch(
        project(lab).install(),
        &json!({ "id": "skill-filesystem", "config": config }),
    );

    for request in lab
        .play_across_compaction(vec![read(lab, "a")], vec![])
        .of(RequestKind::Main)
    {
        assert_sees(
            request,
            &["ABOUT_native", "ABOUT_foreign", "ABOUT_custom"],
            &["ABOUT_private", "BODY"],
        );
    }
}

fn resumes_from_the_log_alone(lab: &Lab) {
    project(lab)
        .install()
        .play(vec![read(lab, "a"), read(lab, "b")]);
    lab.write("repo/b/AGENTS.md", "EDITED_RULE");
    let transcript = resume(lab, vec![read(lab, "a"), read(lab, "c")]);
    assert_sees(
        last(&transcript),
        &["TEAM_RULE", "IN_A", "IN_B", "EDITED_RULE", "IN_C"],
        &[BUILT_IN],
    );
}

fn takes_over_from_the_loader(lab: &Lab) {
    project(lab)
        .write("home/.dsh/AGENTS.md", "GLOBAL_RULE")
        .write("repo/more.md", "IMPORTED_RULE");
    lab.write("repo/AGENTS.md", "\u{feff}TEAM_RULE\r\n@more.md\r\n");
    let bare = lab.play(vec![read(lab, "a"), read(lab, "b"), read(lab, "c")]);
    assert_sees(
        last(&bare),
        &["GLOBAL_RULE", "TEAM_RULE", "IN_A", "IN_B", "IN_C"],
        &["IMPORTED_RULE"],
    );

    fs::remove_file(
        lab.write("repo/b/AGENTS.md", "EDITED_RULE")
            .path("repo/c/AGENTS.md"),
    )
    .unwrap();
    let transcript = resume(lab.install(), vec![read(lab, "a"), read(lab, "b")]);
    let news = [
        "IMPORTED_RULE",
        "EDITED_RULE",
        "ordain-removed path=\"c/AGENTS.md\"",
    ];
    assert_sees(
        last(&transcript),
        &["GLOBAL_RULE", "TEAM_RULE", "IN_A"],
        &[],
    );
    assert_sees(last(&transcript), &news, &[]);
}

/// dsh keeps the latest turns, so a nested file can outlive the baseline.
fn keeps_what_compaction_kept(lab: &Lab) {
    let talk = ScriptStep::shell("seq 1000 1999");
    let steps = vec![
        read(lab, "a"),
        talk,
        read(lab, "b"),
        read(lab, "c").filling_the_context(),
        read(lab, "b"),
    ];
    let transcript = project(lab).install().play(steps);
    assert!(last(&transcript).follows_compaction());
    assert_sees(last(&transcript), &["TEAM_RULE", "IN_B", "IN_C"], &["IN_A"]);
    transcript
        .of(RequestKind::Main)
        .for_each(|request| assert_sees(request, &["TEAM_RULE"], &[]));
}

fn holds_through_an_overflow(lab: &Lab) {
    as_on_the_web(project(lab).install(), &json!({ "overflowAt": 4 }));
    let transcript = lab.play(vec![
        read(lab, "a"),
        ScriptStep::shell("seq 1000 1999"),
        read(lab, "b"),
        read(lab, "c"),
    ]);
    assert!(last(&transcript).follows_compaction());
    transcript
        .of(RequestKind::Main)
        .for_each(|request| assert_sees(request, &["TEAM_RULE"], &[]));
}

/// Puts a script in the program's place, in which `$ordain` is the program.
fn wrap_ordain(lab: &Lab, script: &str) {
    let script = format!("#!/bin/sh\nordain='{}'\n{script}\n", crate::sandbox::ORDAIN);
    // A shell writes it: a file that this process held open could not be run by another thread's child.
    let write = "rm -f \"$0\" && cat >\"$0\" && chmod +x \"$0\"";
    lab.run(
        lab.command("sh")
            .args(["-c", write])
            .arg(lab.path("home/bin/ordain")),
        &script,
    )
    .succeeds();
}

fn loses_nothing_when_killed(lab: &Lab) {
    // Each process answers one request, and dies with the next in its hands.
    wrap_ordain(
        project(lab).install(),
        "read -r line; printf '%s\\n' \"$line\" | \"$ordain\" serve; read -r line; kill -9 $$",
    );
    let transcript = lab.play(vec![
        read(lab, "a"),
        ScriptStep::shell("cat b/file.txt"),
        read(lab, "a"),
    ]);
    assert_sees(
        last(&transcript),
        &["TEAM_RULE", "IN_A", "IN_B"],
        &[BUILT_IN, "could not judge"],
    );
}

fn hands_back_to_the_loader(lab: &Lab) {
    fs::remove_file(project(lab).install().path("home/bin/ordain")).unwrap();
    let restore = || wrap_ordain(lab, "exec \"$ordain\" \"$@\"");
    let transcript = lab.play(vec![
        ScriptStep::shell("cat a/file.txt"),
        read(lab, "b").before(restore),
    ]);
    assert_sees(
        transcript.of(RequestKind::Main).next().unwrap(),
        &["TEAM_RULE", BUILT_IN],
        &[],
    );
    assert_sees(
        last(&transcript),
        &["TEAM_RULE", "IN_A", "IN_B", BUILT_IN],
        &[],
    );
    assert!(
        transcript.output.contains("ordain install"),
        "{}",
        transcript.output
    );
}
