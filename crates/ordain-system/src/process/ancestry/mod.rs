//! The processes above this one.
//!
//! The systems are asked directly. A library that lists processes would link frameworks that every hook then loads.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "linux.rs")]
mod imp;

use crate::Env;

/// The most processes that are looked at. Reused process ids could form a circle.
const MAX_DEPTH: usize = 1000;

/// What the system shows of a process above this one.
#[derive(Debug, Default)]
pub struct Ancestor {
    /// Its environment, which is empty if the system withholds it.
    pub env: Env,
    /// The name of its program. Only macOS gives it, since it withholds the environment of protected programs.
    pub program_name: Option<String>,
}

/// The processes above this one, nearest first.
pub fn ancestors() -> impl Iterator<Item = Ancestor> {
    std::iter::successors(imp::parent(std::process::id()), |&id| imp::parent(id))
        .take(MAX_DEPTH)
        .map(imp::describe)
}

/// Reads `NAME=value` entries that each end in a zero.
fn parse_environment(block: &str) -> Env {
    block
        .split('\0')
        .filter_map(|entry| entry.split_once('='))
        .collect()
}

/// Reads what macOS's `KERN_PROCARGS2` gives: the number of arguments, the program's path, zeros, the arguments,
/// and the environment.
#[cfg(any(target_os = "macos", test))]
fn parse_process_arguments(block: &[u8]) -> Option<Ancestor> {
    let (count, strings) = block.split_first_chunk()?;
    let strings = String::from_utf8_lossy(strings);
    let (program, padded) = strings.split_once('\0')?;
    let mut rest = padded.trim_start_matches('\0');
    for _ in 0..u32::from_ne_bytes(*count) {
        rest = rest.split_once('\0').map_or("", |(_, after)| after);
    }
    Some(Ancestor {
        env: parse_environment(rest),
        program_name: program.rsplit('/').next().map(str::to_owned),
    })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn an_argument_on_macos_is_not_taken_for_a_variable() {
        let mut block = 3_u32.to_ne_bytes().to_vec();
        block.extend(b"/opt/bin/codex\0\0\0codex\0\0ARGUMENT=1\0MARKER=a=b\0\0");
        let ancestor = parse_process_arguments(&block).unwrap();
        assert_eq!(ancestor.program_name.as_deref(), Some("codex"));
        assert_eq!(ancestor.env.get("ARGUMENT"), None);
        assert_eq!(ancestor.env.get("MARKER").unwrap(), "a=b");
        for end in 0..block.len() {
            parse_process_arguments(&block[..end]);
        }
    }

    /// The test starts itself twice: with a marker, and from there without it.
    #[test]
    fn a_variable_that_a_child_lacks_is_seen_in_its_parent() {
        const NAME: &str =
            "process::ancestry::tests::a_variable_that_a_child_lacks_is_seen_in_its_parent";
        const ROLE: &str = "ANCESTRY_TEST_ROLE";
        const MARKER: &str = "ANCESTRY_TEST_MARKER";
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", NAME]);
        match std::env::var(ROLE).as_deref() {
            Err(_) => child.env(ROLE, "parent").env(MARKER, "é"),
            Ok("parent") => child.env(ROLE, "child").env_remove(MARKER),
            Ok(_) => {
                assert_eq!(ancestors().next().unwrap().env.get(MARKER).unwrap(), "é");
                return;
            }
        };
        let output = child.output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
}
