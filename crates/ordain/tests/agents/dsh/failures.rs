//! dsh stays usable when ordain, or a part of its plugin, is missing or fails.

use std::fs;

use ordain_agents::launch::{RequestKind, ScriptStep, Transcript};

use super::{BUILT_IN, project, read};
use crate::lab::{Lab, assert_sees, last};

agent_tests!(
    [dsh]:
    loses_nothing_when_killed,
    hands_back_to_the_loader,
    goes_on_without_its_modules,
    goes_on_with_an_unknown_interface,
    goes_on_when_the_plugin_cannot_start,
);

const MODULES: &str = "home/.local/share/ordain/js";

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
    // Each process answers one request, and dies after it has read the next.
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
    assert_one_message(&transcript, "not running");
}

#[track_caller]
fn assert_one_message(transcript: &Transcript, words: &str) {
    let output = &transcript.output;
    let messages: Vec<_> = output
        .lines()
        .filter(|line| line.contains("ordain"))
        .collect();
    assert_eq!(messages.len(), 1, "{output}");
    assert!(
        messages[0].contains(words) && messages[0].contains("ordain install"),
        "{output}"
    );
}

/// Runs a session in which dsh's own loader must do the work.
#[track_caller]
fn play_with_the_built_in_loader(lab: &Lab, mut steps: Vec<ScriptStep>) -> Transcript {
    steps.extend([read(lab, "a"), ScriptStep::shell("touch made")]);
    let transcript = lab.play(steps);
    assert_sees(last(&transcript), &["TEAM_RULE", "IN_A"], &["ordain-file"]);
    assert!(lab.path("repo/made").exists(), "{}", transcript.output);
    transcript
}

fn goes_on_without_its_modules(lab: &Lab) {
    fs::remove_dir_all(project(lab).install().path(MODULES)).unwrap();
    assert_one_message(
        &play_with_the_built_in_loader(lab, vec![]),
        "cannot be loaded",
    );
}

/// The instructions go back to dsh's loader, and the rules still hold.
fn goes_on_with_an_unknown_interface(lab: &Lab) {
    let rule = "[[rule]]\nid = 'tags'\nsays = 'Only CI tags a release.'\ncommand = 'git tag'\n";
    project(lab).write("repo/ordain.toml", rule);
    lab.install();
    // dsh needs its own interface, so it is the plugin that is made to ask for other names.
    let module = format!("{MODULES}/dsh.mjs");
    let source = lab
        .read(&module)
        .replace("session.events", "session.gone")
        .replace("snapshotEvents", "gone");
    lab.write(module, source);

    let transcript = play_with_the_built_in_loader(lab, vec![ScriptStep::shell("git tag v1")]);
    assert_one_message(&transcript, "does not work with this dsh");
    assert_eq!(lab.git(&["tag"]).stdout, "");
}

fn goes_on_when_the_plugin_cannot_start(lab: &Lab) {
    let module = format!("{MODULES}/dsh.mjs");
    let source = project(lab)
        .install()
        .read(&module)
        .replace("ctx.on(", "ctx.gone(");
    lab.write(module, source);
    assert_one_message(
        &play_with_the_built_in_loader(lab, vec![]),
        "does not work with this dsh",
    );
}
