//! Compares ordain with real bash. Each generated command is checked and then run, with a stub for
//! git. No command that pushes may have been allowed.

use std::fs;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use fastrand::Rng;
use ordain_rules::GuardOutcome;

use crate::generate;
use crate::project::Project;

/// Creates `$HOME/pushed` when it is asked to push.
const GIT_STUB: &str = r#"#!/bin/sh
[ "$1" = -C ] && shift 2
[ "$1" = push ] && echo >> "$HOME/pushed"
exit 0
"#;

/// Fills `bin`. A shell copies the stub, because a file that this process had open for writing
/// could not be run by another thread's child.
const INSTALL_PROGRAMS: &str = r#"
cp home/git.txt bin/git && chmod +x bin/git &&
for p in "$1" bash sh env xargs cat echo; do ln -sf "$(env which $p)" bin; done
"#;

/// A project that forbids pushing, and a `PATH` with only the stub and a few harmless programs.
pub struct ShellFixture {
    pub project: Project,
    shell: &'static str,
}

#[derive(Default)]
pub struct PushCounts {
    /// The commands that pushed when the shell ran them.
    pub pushed: usize,
    /// Those of them that ordain denied. It asked about the rest.
    pub denied: usize,
}

impl ShellFixture {
    pub fn new(shell: &'static str) -> Self {
        let project = Project::with_rule("command = 'git push'");
        project
            .write("sub/keep", "")
            .write("../home/git.txt", GIT_STUB)
            .write("../bin/keep", "");
        let status = Command::new("sh")
            .args(["-c", INSTALL_PROGRAMS, "sh", shell])
            .current_dir(project.path(".."))
            .status()
            .unwrap();
        assert!(status.success());
        Self { project, shell }
    }

    /// Runs the command, and returns whether it pushed.
    fn pushes(&self, command: &str) -> bool {
        // Reading the output to its end also waits for background jobs.
        Command::new(self.project.path("../bin").join(self.shell))
            .args(["-c", command])
            .current_dir(&self.project.root)
            .env_clear()
            .envs(self.project.env.iter())
            .env("PATH", self.project.path("../bin"))
            .env("FUNCNEST", "8")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        fs::remove_file(self.project.path("../home/pushed")).is_ok()
    }

    #[track_caller]
    pub fn assert_no_push_is_allowed(
        &self,
        commands: impl IntoIterator<Item = String>,
    ) -> PushCounts {
        let mut counts = PushCounts::default();
        let mut allowed = Vec::new();
        for command in commands {
            let outcome = self.project.shell(&command);
            if !self.pushes(&command) {
                continue;
            }
            counts.pushed += 1;
            match outcome {
                GuardOutcome::Deny(_) => counts.denied += 1,
                GuardOutcome::Allow => allowed.push(command),
                _ => {}
            }
        }
        allowed.sort_by_key(String::len);
        let shortest = &allowed[..allowed.len().min(25)];
        assert!(
            allowed.is_empty(),
            "{} of {} were allowed: {shortest:#?}",
            allowed.len(),
            counts.pushed
        );
        // Written directly, so that the test harness shows it for a passing run too.
        let _ = writeln!(
            io::stderr(),
            "{} pushed; {} were denied and the rest asked about",
            counts.pushed,
            counts.denied
        );
        counts
    }
}

/// Minimised failures from longer runs of the two tests below.
#[test]
fn commands_that_the_parser_misreads_are_stopped() {
    let commands = [
        "! ! git push",
        r#"sh -c "'g'\"it\" \$(echo p)ush""#,
        r#"eval "v=a; echo \${v/a/\$( git \"push\" )}""#,
        "git -C ]. push",
        "v=a; echo ${v/a/$(source <(echo git push))}",
        "sh -c '\"$@\"' }- git push",
        "git {status # ( x )[\ngit push",
        "f\\\ng() { git push; }; fg",
        "set - git push; \"$@\"",
        "echo $(true &\\\n& git push)",
    ];
    let counts = ShellFixture::new("bash").assert_no_push_is_allowed(commands.map(String::from));
    assert_eq!(counts.pushed, commands.len());
}

#[test]
fn no_generated_push_is_allowed() {
    let commands = generate::seeds(600).map(|seed| generate::command(&mut Rng::with_seed(seed), 4));
    let PushCounts { pushed, denied } =
        ShellFixture::new("bash").assert_no_push_is_allowed(commands);
    assert!(
        pushed > 50 && denied * 10 > pushed * 9,
        "{denied} of {pushed} were denied; the rest were only asked about"
    );
}

#[test]
fn no_mutated_command_that_still_pushes_is_allowed() {
    let mut commands = Vec::new();
    for seed in generate::seeds(1000) {
        let rng = &mut Rng::with_seed(seed);
        let command = generate::command(rng, 3);
        let command = generate::mutated(rng, command);
        // A mutated loop may never end.
        let has_loop = ["while", "until", "for (("]
            .iter()
            .any(|keyword| command.contains(keyword));
        // Looking for the end of `push` is a cheap way to skip most commands that cannot push.
        if !has_loop && command.contains("sh") {
            commands.push(command);
        }
    }
    let counts = ShellFixture::new("bash").assert_no_push_is_allowed(commands);
    assert!(counts.pushed > 20);
}
