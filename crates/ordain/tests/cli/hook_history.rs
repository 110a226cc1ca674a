//! Delivery through `ordain hook` when a conversation is rewound or forked, a hook dies, or a text is long.

use std::fs::{self, File};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::hook::{HookClient, NOTHING, context, markers, project, shell};
use crate::sandbox::Sandbox;

/// One session of an agent, with the log that the agent would write.
struct LoggedSession<'a> {
    client: HookClient<'a>,
    id: &'a str,
    log: PathBuf,
    turn: &'a str,
}

impl<'a> LoggedSession<'a> {
    fn new(sandbox: &'a Sandbox, agent: &'a str, id: &'a str, log: &str) -> Self {
        let log = sandbox.path(format!("sessions/{log}.jsonl"));
        sandbox.write(&log, "");
        Self {
            client: HookClient::new(sandbox, agent),
            id,
            log,
            turn: "",
        }
    }

    fn append(&self, line: &str) {
        let before = fs::read_to_string(&self.log).unwrap();
        fs::write(&self.log, format!("{before}{line}\n")).unwrap();
    }

    /// The markers that the model gets.
    fn send(&self, name: &str, mut fields: Value) -> String {
        fields["session_id"] = json!(self.id);
        fields["transcript_path"] = json!(self.log);
        fields["turn_id"] = json!(self.turn);
        fields["prompt_id"] = json!(self.turn);
        markers(&context(&self.client.send(name, &fields))).join(" ")
    }

    fn start(&self, source: &str) -> String {
        self.send("SessionStart", json!({ "source": source }))
    }

    fn prompt(&self, text: &str) -> String {
        self.send("UserPromptSubmit", json!({ "prompt": text }))
    }

    fn shell(&self, command: &str) -> String {
        self.send("PostToolUse", shell(command))
    }

    /// Claude Code logs a prompt after its hooks. The record's `uuid` is the name of the turn here.
    fn claude_prompt(&mut self, turn: &'a str, parent: Option<&str>, text: &str) -> String {
        self.turn = turn;
        let reply = self.prompt(text);
        let (parent, id) = (json!(parent), self.id);
        self.append(&format!(
            r#"{{"parentUuid":{parent},"promptId":"{turn}","uuid":"{turn}","sessionId":"{id}"}}"#
        ));
        reply
    }

    fn codex_event(&self, payload: &Value) {
        self.append(&json!({ "type": "event_msg", "payload": payload }).to_string());
    }

    fn codex_turn(&mut self, turn: &'a str) {
        self.turn = turn;
        self.codex_event(&json!({ "type": "task_started", "turn_id": turn }));
        self.codex_event(&json!({ "type": "user_message" }));
    }

    fn codex_base(&self, log: &str, end: u64) {
        let base = json!({ "thread_id": log, "end_byte_offset": end });
        self.append(
            &json!({ "type": "session_meta", "payload": { "history_base": base } }).to_string(),
        );
    }
}

fn two_folders() -> Sandbox {
    let sandbox = project();
    sandbox
        .write("repo/b/AGENTS.local.md", "OTHER\n")
        .write("repo/b/f", "x\n");
    sandbox
}

#[test]
fn claude_gets_back_what_a_rewind_removed_and_nothing_else() {
    let sandbox = two_folders();
    let mut claude = LoggedSession::new(&sandbox, "claude", "s", "s");
    assert_eq!(claude.start("startup"), "MINE");
    claude.claude_prompt("1", None, "");
    assert_eq!(claude.shell("wc a/f"), "NESTED");
    assert_eq!(claude.claude_prompt("2", Some("1"), "See @b/f."), "OTHER");
    claude.claude_prompt("3", Some("2"), "");
    assert_eq!(claude.shell("wc a/f b/f"), "");

    // The rewind shows only after the prompt, so the file that it names is answered then.
    claude.claude_prompt("4", Some("1"), "See @b/f.");
    assert_eq!(claude.shell("wc a/f"), "OTHER");
    claude.claude_prompt("5", None, "");
    assert_eq!(claude.shell("wc a/f"), "NESTED");
}

#[test]
fn text_sent_with_a_prompt_that_was_blocked_is_sent_again() {
    let sandbox = two_folders();
    let mut claude = LoggedSession::new(&sandbox, "claude", "s", "s");
    claude.start("startup");
    claude.claude_prompt("1", None, "");
    claude.turn = "blocked";
    assert_eq!(claude.prompt("@b/f"), "OTHER");
    assert_eq!(claude.claude_prompt("2", Some("1"), "@b/f"), "OTHER");
}

#[test]
fn a_fork_of_claude_goes_on_from_its_parent_and_leaves_it_alone() {
    let sandbox = two_folders();
    let mut parent = LoggedSession::new(&sandbox, "claude", "parent", "parent");
    parent.start("startup");
    parent.claude_prompt("1", None, "");
    parent.shell("wc a/f");

    let mut fork = LoggedSession::new(&sandbox, "claude", "fork", "fork");
    fs::copy(&parent.log, &fork.log).unwrap();
    assert_eq!(fork.start("fork"), "");
    fork.claude_prompt("2", Some("1"), "");
    assert_eq!(fork.shell("wc a/f b/f"), "OTHER");
    parent.claude_prompt("3", Some("1"), "");
    assert_eq!(parent.shell("wc a/f b/f"), "OTHER");

    let subagent = json!({ "agent_id": "1", "agent_type": "fork" });
    assert_eq!(parent.send("SubagentStart", subagent), "");
}

#[test]
fn codex_is_followed_through_the_logs_that_a_rewind_or_a_fork_goes_on_from() {
    let sandbox = two_folders();
    let mut first = LoggedSession::new(&sandbox, "codex", "s", "day1/first");
    first.codex_turn("1");
    assert_eq!(first.start("startup"), "MINE");
    assert_eq!(first.shell("wc a/f"), "NESTED");
    let end = fs::metadata(&first.log).unwrap().len();
    first.codex_turn("2");
    assert_eq!(first.prompt("@b/f"), "OTHER");

    for (id, source, turn) in [("s", "resume", "3"), ("fork", "fork", "4")] {
        let mut later = LoggedSession::new(&sandbox, "codex", id, &format!("day2/{turn}"));
        later.codex_base("first", end);
        later.codex_turn(turn);
        assert_eq!(later.start(source) + &later.prompt(""), "");
        assert_eq!(later.shell("wc a/f b/f"), "OTHER");
    }

    let mut looped = LoggedSession::new(&sandbox, "codex", "s", "looped");
    looped.codex_base("looped", u64::MAX);
    looped.codex_turn("5");
    assert_eq!(looped.start("resume"), "MINE");
}

#[test]
fn an_older_codex_rolls_turns_back_within_one_log() {
    let sandbox = two_folders();
    let mut codex = LoggedSession::new(&sandbox, "codex", "s", "s");
    codex.codex_turn("1");
    codex.start("startup");
    codex.codex_turn("2");
    assert_eq!(codex.prompt("@a/f"), "NESTED");
    for (turns, turn, expected) in [(1, "3", "NESTED"), (2, "4", "MINE NESTED")] {
        codex.codex_event(&json!({ "type": "thread_rolled_back", "num_turns": turns }));
        codex.codex_turn(turn);
        assert_eq!(codex.prompt("@a/f"), expected);
    }
}

#[test]
fn after_any_undos_and_forks_opencode_has_each_named_folder_once() {
    let sandbox = Sandbox::new();
    let rules = ["FIRST", "SECOND", "THIRD"];
    for rule in rules {
        sandbox
            .write(format!("repo/{rule}/AGENTS.local.md"), format!("{rule}\n"))
            .write(format!("repo/{rule}/f"), "x");
    }
    let mut random = fastrand::Rng::with_seed(3);
    let mut session = 0;
    // The mark and the rule of each reply that the conversation holds.
    let mut replies: Vec<(String, &str)> = Vec::new();
    for turn in 0..40 {
        if random.bool() {
            replies.truncate(random.usize(..=replies.len()));
            session += usize::from(random.bool());
        }
        let rule = random.choice(rules).unwrap();
        let mark = turn.to_string();
        let history: Vec<_> = replies.iter().map(|(mark, _)| mark).collect();
        let event = json!({
            "hook": "chat.message", "directory": sandbox.path("repo"), "sessionID": session.to_string(),
            "prompt": format!("@{rule}/f"), "mark": mark, "history": history,
        });
        let reply = HookClient::new(&sandbox, "opencode").send("", &event);
        let received = markers(reply["context"].as_str().unwrap_or_default());
        if replies.iter().any(|&(_, held)| held == rule) {
            assert_eq!(received, NOTHING, "turn {turn}");
        } else {
            assert_eq!(received, [rule], "turn {turn}");
            replies.push((mark, rule));
        }
    }
}

#[test]
fn the_touch_of_a_hook_that_ran_out_of_time_is_answered_by_the_next() {
    let sandbox = project();
    let codex = HookClient::new(&sandbox, "codex");
    codex.send("SessionStart", &json!({}));
    let lock = fs::read_dir(sandbox.path("home/.local/state/ordain/sessions"))
        .unwrap()
        .map(|entry| entry.unwrap().path().with_extension("lock"))
        .next();
    let lock = File::open(lock.unwrap()).unwrap();
    lock.lock().unwrap();
    let reply = codex.send("PostToolUse", &shell("cat a/f"));
    assert!(reply.to_string().contains("ran out of time"), "{reply}");
    drop(lock);

    for expected in [&["NESTED"][..], &NOTHING] {
        let reply = codex.send("PostToolUse", &shell("true"));
        assert_eq!(markers(&context(&reply)), expected);
    }
    let kept = fs::read_dir(sandbox.path("home/.local/state/ordain/touches"));
    assert_eq!(kept.unwrap().count(), 0);
}

#[test]
fn claude_may_read_but_not_edit_while_parts_of_a_text_are_to_come() {
    let sandbox = project();
    sandbox.write("repo/a/AGENTS.md", "A rule.\n".repeat(2000));
    let claude = HookClient::new(&sandbox, "claude");
    claude.send("SessionStart", &json!({}));
    let decision = |command| {
        claude.send("PreToolUse", &shell(command))["hookSpecificOutput"]["permissionDecision"]
            .take()
    };
    assert!(context(&claude.send("PostToolUse", &shell("wc a/f"))).contains("more to come"));
    assert_eq!(decision("cat a/f"), Value::Null);
    assert_eq!(decision("echo y > a/f"), "deny");
    assert!(context(&claude.send("PostToolUse", &shell("true"))).contains("the last"));
    assert_eq!(decision("echo y > a/f"), Value::Null);
}

#[test]
fn each_of_geminis_parallel_sub_agents_gets_a_nested_file() {
    let sandbox = project();
    let gemini = HookClient::new(&sandbox, "gemini");
    gemini.send("SessionStart", &json!({}));
    let delegate = json!({ "tool_name": "invoke_agent", "tool_input": { "prompt": "Help." } });
    let touch = json!({ "tool_name": "read_file", "tool_input": { "file_path": "a/f" } });
    gemini.send("BeforeTool", &delegate);
    gemini.send("BeforeTool", &delegate);
    for _ in 0..2 {
        let reply = gemini.send("AfterTool", &touch);
        assert_eq!(markers(&context(&reply)), ["NESTED"]);
    }
}
