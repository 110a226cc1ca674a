//! OpenCode's database, with the tables of version 1, of version 2, or of both.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ordain_agents::log::{LogEvent, SessionStart, sessions_in};
use ordain_system::Env;
use tempfile::TempDir;

use crate::log::describe_sessions;

const V1: &str = include_str!("logs/opencode/sessions.sql");
const V2: &str = include_str!("logs/opencode/sessions-v2.sql");

/// What OpenCode 2 does with the sessions of version 1 when it first starts, here with one message each.
const IMPORT: &str = r#"
    INSERT INTO session_v2 SELECT * FROM session;
    INSERT INTO session_message
        SELECT 'copy_' || id, id, 'assistant', 1, time_created, '{"content":[]}' FROM session;
"#;

/// A home folder that holds OpenCode's database.
struct Home(TempDir);

impl Home {
    fn with_database(scripts: &[&str]) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(home.database().parent().unwrap()).unwrap();
        let database = rusqlite::Connection::open(home.database()).unwrap();
        let script = format!("BEGIN; {} COMMIT;", scripts.concat());
        database.execute_batch(&script).unwrap();
        home
    }

    fn database(&self) -> PathBuf {
        self.0.path().join(".local/share/opencode/opencode.db")
    }

    fn latest_session(&self, since: SystemTime) -> Option<SessionStart> {
        let env = Env::from_iter([("HOME", self.0.path())]);
        let logs = ordain_agents::by_id("opencode").unwrap().logs().unwrap();
        logs.latest_session(&env, since)
    }
}

fn stories_of(scripts: &[&str]) -> String {
    describe_sessions(&Home::with_database(scripts).database())
}

#[test]
fn version_2_tells_what_its_model_did_and_saw() {
    insta::assert_snapshot!(stories_of(&[V2]));
}

#[test]
fn version_2_1_has_no_table_of_parts() {
    let without_parts = stories_of(&[V2, "DROP TABLE session_part;"]);
    assert_eq!(without_parts, stories_of(&[V2]));
}

#[test]
fn parts_take_the_place_of_a_messages_content() {
    let copy_to_parts = "INSERT INTO session_part
        SELECT message.id, session_id, part.key, part.value
        FROM session_message AS message, json_each(data, '$.content') AS part;";
    let clear_content =
        "UPDATE session_message SET data = json_replace(data, '$.content', json('[]'));";
    let expected = stories_of(&[V2]);
    assert_eq!(stories_of(&[V2, copy_to_parts]), expected);
    assert_eq!(stories_of(&[V2, copy_to_parts, clear_content]), expected);
}

#[test]
fn a_compaction_keeps_the_messages_that_it_names() {
    let keep_everything = "UPDATE session_message AS compaction
        SET data = json_set(data, '$.metadata.keepID',
            (SELECT id FROM session_message WHERE session_id = compaction.session_id ORDER BY seq))
        WHERE type = 'compaction';";
    let forgetful_read = "Ran+ seq 3\n  Ran read";
    assert!(stories_of(&[V2]).contains(forgetful_read));
    assert!(!stories_of(&[V2, keep_everything]).contains(forgetful_read));
}

#[test]
fn a_session_that_both_versions_hold_is_read_once_from_its_latest_copy() {
    let each_alone = stories_of(&[V2]) + &stories_of(&[V1]);
    assert_eq!(stories_of(&[V1, V2, IMPORT]), each_alone);

    let continue_in_version_2 = r#"UPDATE session_message SET time_created = 1900000000000,
        data = '{"content":[{"type":"tool","name":"shell","state":{"status":"completed","input":{"command":"later"}}}]}'
        WHERE id LIKE 'copy_%';"#;
    let continued = stories_of(&[V1, V2, IMPORT, continue_in_version_2]);
    assert_eq!(continued.matches("Ran later").count(), 3);
}

#[test]
fn calls_follow_a_session_that_moves() {
    let script = r#"
        DELETE FROM session_v2;
        INSERT INTO session_v2 VALUES ('moved', NULL, '/new', 0);
        INSERT INTO session_message VALUES
            ('before', 'moved', 'assistant', 1, 1, '{"content":[{"type":"tool","name":"shell","state":{"input":{"command":"ls"}}}]}'),
            ('move', 'moved', 'location-switched', 2, 2, '{"location":{"directory":"/new"},"previous":{"location":{"directory":"/old"}}}');
        INSERT INTO session_message SELECT 'after', session_id, type, 3, 3, data FROM session_message WHERE id = 'before';
    "#;
    let home = Home::with_database(&[V2, script]);
    let mut folders = Vec::new();
    sessions_in(&home.database()).unwrap()[0].replay(&mut |_, event| {
        if let LogEvent::Used { tool, .. } = event {
            folders.push(tool.cwd.clone());
        }
    });
    assert_eq!(folders, ["/old", "/new"].map(PathBuf::from));
}

#[test]
fn the_latest_session_is_one_that_a_person_started() {
    let latest_v1 = "ses_d2ac7c038ffet2JWy1hZRVAaV3";
    let latest_v2 = "ses_d29661417ffeDHYvR7en0tqEf6";
    let later_sub_agent =
        "INSERT INTO session_v2 VALUES ('child', 'parent', '/repo', 1900000000000);";
    for (scripts, expected) in [
        (&[V1][..], latest_v1),
        (&[V2, later_sub_agent], latest_v2),
        (&[V1, V2], latest_v2),
    ] {
        let home = Home::with_database(scripts);
        let latest = home.latest_session(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(latest.id, expected);
        assert_eq!(home.latest_session(latest.time), None);
    }
}

#[test]
fn a_database_that_has_not_changed_is_not_searched() {
    let home = Home::with_database(&[V2]);
    let database = File::options().write(true).open(home.database()).unwrap();
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
    database.set_modified(long_ago).unwrap();
    assert_eq!(home.latest_session(long_ago), None);
}
