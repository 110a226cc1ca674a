//! What is particular to OpenCode: one plugin for two versions, their tools, and their switches.

use std::fs;

use ordain_agents::Version;
use ordain_agents::install::{InstallPaths, Obstacle};
use ordain_agents::launch::{AgentRun, ScriptStep};
use ordain_system::fs::Disk;
use serde_json::json;

use crate::lab::{Lab, assert_sees, last};

agent_tests!(
    [opencode]:
    checks_every_file_tool,
    does_not_repeat_a_file_that_ordain_sent_first,
    says_once_that_the_program_is_missing,
    says_once_that_a_module_is_missing,
    says_once_that_a_hook_failed,
    says_once_that_the_interface_is_unknown,
    version_1_is_switched_off_by_a_variable,
    version_2_is_switched_off_by_a_setting,
);

const PLUGIN: &str = "home/.config/opencode/plugins/ordain.js";
const MODULES: &str = "home/.local/share/ordain/js";

fn version(lab: &Lab) -> Version {
    let reported = AgentRun::new(lab.agent, &lab.env, &lab.path("repo")).reported_version();
    Version::parse(&reported.unwrap().unwrap()).unwrap()
}

fn is_version_2(lab: &Lab) -> bool {
    version(lab) >= Version::new(2, 0, 0)
}

fn checks_every_file_tool(lab: &Lab) {
    let rule = "[[rule]]\nid = 'gen'\nsays = 'LEAVE_GEN'\nwrite = 'gen/**'\nread = 'private/**'\n";
    lab.write("repo/ordain.toml", rule)
        .write("repo/gen/a", "kept")
        .write("repo/private/key", "HIDDEN_VALUE");
    let is_version_2 = is_version_2(lab);
    let path_key = if is_version_2 { "path" } else { "filePath" };
    let mut steps = vec![
        ScriptStep::read(lab.path("repo/private/key")),
        ScriptStep::tool("grep", json!({ "pattern": "HIDDEN", "path": "private" })),
        ScriptStep::write(lab.path("repo/gen/a"), "written"),
        ScriptStep::tool(
            "edit",
            json!({ path_key: "gen/a", "oldString": "kept", "newString": "edited" }),
        ),
        // Version 2 runs a call of `bash` as one of `shell`.
        ScriptStep::tool(
            "bash",
            json!({ "command": "echo x > a", "workdir": "gen", "description": "Run" }),
        ),
    ];
    if is_version_2 {
        let patch = "*** Begin Patch\n*** Delete File: ~/../repo/gen/a\n*** End Patch";
        steps.push(ScriptStep::tool("patch", json!({ "patchText": patch })));
        steps.push(ScriptStep::write("~/../repo/gen/a", "written"));
    }
    let refusals = steps.len();
    if is_version_2 {
        // ordain does not read these scripts, which is right only while they can reach no file and no shell.
        let key = lab.path("repo/private/key");
        for code in [
            format!("return (await fetch('file://{}')).text()", key.display()),
            "return tools.read({ path: 'private/key' })".to_owned(),
            "return tools.shell({ command: 'echo x > gen/a' })".to_owned(),
        ] {
            steps.push(ScriptStep::tool("execute", json!({ "code": code })));
        }
    }
    let transcript = lab.install().play(steps);
    let seen = &last(&transcript).text;
    assert_eq!(
        seen.matches("LEAVE_GEN").count(),
        refusals,
        "{}",
        transcript.output
    );
    assert!(!seen.contains("HIDDEN_VALUE"));
    assert_eq!(lab.read("repo/gen/a"), "kept");
}

fn does_not_repeat_a_file_that_ordain_sent_first(lab: &Lab) {
    lab.write("repo/a/AGENTS.md", "NESTED_RULE\n");
    let file = lab.path("repo/a/new.txt");
    let steps = vec![ScriptStep::write(&file, "data\n"), ScriptStep::read(&file)];
    assert_sees(last(&lab.install().play(steps)), &["NESTED_RULE"], &[]);
}

/// Asserts that OpenCode's tools still work, and that there is one notice, which holds `words`.
#[track_caller]
fn assert_usable_with_notice(lab: &Lab, words: &str) {
    let steps = vec![ScriptStep::shell("true"), ScriptStep::shell("touch made")];
    let transcript = lab.play(steps);
    assert!(lab.path("repo/made").exists(), "{}", transcript.output);
    // Version 1 prints a notice. Version 2 gets it as a message in the session.
    let shown = format!("{}\n{}", transcript.output, last(&transcript).text);
    let notices: Vec<_> = shown
        .lines()
        .filter(|line| line.contains("ordain: "))
        .collect();
    assert!(
        matches!(notices[..], [notice] if notice.contains(words)),
        "{notices:?}"
    );
}

fn says_once_that_the_program_is_missing(lab: &Lab) {
    fs::remove_file(lab.install().path("home/.local/share/ordain/bin/ordain")).unwrap();
    assert_usable_with_notice(lab, "ordain install");
}

fn says_once_that_a_module_is_missing(lab: &Lab) {
    fs::remove_file(lab.install().path(MODULES).join("client.mjs")).unwrap();
    assert_usable_with_notice(lab, "its plugin cannot start");
}

fn says_once_that_a_hook_failed(lab: &Lab) {
    let client = format!("{MODULES}/client.mjs");
    let fail = "\nClient.prototype.hook = () => { throw new Error('BROKEN'); };";
    lab.install().write(&client, lab.read(&client) + fail);
    assert_usable_with_notice(lab, "its plugin failed (BROKEN)");
}

/// A later release, played by a plugin that calls ordain's without one part of the interface.
fn says_once_that_the_interface_is_unknown(lab: &Lab) {
    let moved = lab.path("home/plugin.mjs");
    fs::rename(lab.install().path(PLUGIN), &moved).unwrap();
    let wrapper = format!(
        "import plugin from {};
        export default {{
            id: plugin.id,
            server: (host) => plugin.server({{ ...host, directory: undefined }}),
            setup: (host) => plugin.setup({{ ...host, tool: undefined }}),
        }};",
        json!(moved)
    );
    lab.write(PLUGIN, wrapper);
    assert_usable_with_notice(lab, "does not know the plugin interface");
}

/// Asserts whether the plugin is off, both by ordain's account and in a session.
#[track_caller]
fn assert_switched_off(lab: &Lab, expected: bool) {
    lab.install()
        .write("repo/AGENTS.local.md", "PERSONAL_RULE\n");
    let mut paths = InstallPaths::of(lab.agent, &lab.env).unwrap();
    paths.version = Some(version(lab));
    let installation = lab.agent.installation().unwrap();
    let obstacle = installation.obstacle(&Disk, &paths, &lab.path("repo"));
    assert_eq!(
        matches!(obstacle, Ok(Some(Obstacle::Disabled { .. }))),
        expected
    );
    let is_delivered = last(&lab.play(vec![])).text.contains("PERSONAL_RULE");
    assert_eq!(is_delivered, !expected);
}

fn version_1_is_switched_off_by_a_variable(lab: &Lab) {
    let lab = &Lab::new(lab.id()).with_variable("OPENCODE_PURE", "1");
    assert_switched_off(lab, !is_version_2(lab));
}

fn version_2_is_switched_off_by_a_setting(lab: &Lab) {
    // Version 1 does not have the setting.
    if is_version_2(lab) {
        lab.write("repo/opencode.json", r#"{"plugins": ["-ordain"]}"#);
        assert_switched_off(lab, true);
    }
}
