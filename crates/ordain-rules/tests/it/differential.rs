//! Generated commands are judged, then run by real bash with a stub for git. None that pushes may have been allowed.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use ordain_rules::GuardOutcome;

use crate::generate;
use crate::project::Project;

const STUB: &str = "#!/bin/sh\n[ \"$1\" = -C ] && shift 2\n[ \"$1\" = push ] && echo >> \"$HOME/pushed\"\nexit 0\n";

struct Bench(Project);

impl Bench {
    fn new() -> Self {
        let project = Project::with_rule("command = 'git push'");
        project
            .write("sub/keep", "")
            .write("../home/git.txt", STUB)
            .write("../bin/keep", "");
        // A shell makes the stub: a file that this process held open could not be run by another thread's child.
        let set_up = "cp home/git.txt bin/git && chmod +x bin/git && for p in bash sh env xargs cat echo; do \
                      ln -s \"$(env which $p)\" bin; done";
        assert!(
            Command::new("sh")
                .args(["-c", set_up])
                .current_dir(project.path(".."))
                .status()
                .unwrap()
                .success()
        );
        Self(project)
    }

    /// Whether the command pushes.
    fn run(&self, command: &str) -> bool {
        let mut bash = Command::new(self.0.path("../bin/bash"));
        bash.args(["-c", command])
            .current_dir(&self.0.root)
            .env_clear()
            .envs(self.0.env.iter());
        bash.env("PATH", self.0.path("../bin"))
            .env("FUNCNEST", "8")
            .stdin(Stdio::null());
        // Reading its output to the end also waits for what it left in the background.
        bash.output().unwrap();
        fs::remove_file(self.0.path("../home/pushed")).is_ok()
    }

    /// Counts the commands that pushed, and those of them that were refused outright.
    fn compare(&self, commands: impl Iterator<Item = String>) -> (usize, usize) {
        let (mut pushed, mut denied, mut missed) = (0, 0, Vec::new());
        for command in commands {
            let answer = self.0.shell(&command);
            if self.run(&command) {
                pushed += 1;
                denied += usize::from(matches!(answer, GuardOutcome::Deny(_)));
                missed.extend((answer == GuardOutcome::Allow).then_some(command));
            }
        }
        missed.sort_by_key(String::len);
        assert!(
            missed.is_empty(),
            "{} of {pushed} were allowed: {:#?}",
            missed.len(),
            &missed[..missed.len().min(25)]
        );
        let _ = writeln!(
            std::io::stderr(),
            "{pushed} pushed; {denied} were denied and the rest asked about"
        );
        (pushed, denied)
    }
}

/// What longer runs of the two tests below have found, cut down.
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
    assert_eq!(
        Bench::new()
            .compare(commands.into_iter().map(String::from))
            .0,
        commands.len()
    );
}

#[test]
fn no_generated_push_is_allowed() {
    let commands = generate::seeds(600).map(|seed| generate::command(&mut Rng::with_seed(seed), 4));
    let (pushed, denied) = Bench::new().compare(commands);
    assert!(
        pushed > 50 && denied * 10 > pushed * 9,
        "{denied} of {pushed} were denied; the rest were only doubted"
    );
}

#[test]
fn no_damaged_command_that_still_pushes_is_allowed() {
    let damaged = |seed| {
        let rng = &mut Rng::with_seed(seed);
        let command = generate::command(rng, 3);
        generate::mutated(rng, command)
    };
    // A damaged loop may never end.
    let commands = generate::seeds(1000).map(damaged).filter(|command| {
        !["while", "until", "for (("]
            .iter()
            .any(|word| command.contains(word))
    });
    assert!(
        Bench::new()
            .compare(commands.filter(|command| command.contains("sh")))
            .0
            > 20
    );
}
