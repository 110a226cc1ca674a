//! Compares ordain with real PowerShell. Each generated command is checked and then run, with a
//! stub for git. None that pushes or changes a guarded file may have been allowed.
//!
//! `scripts/test-powershell` installs PowerShell and runs this.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

use fastrand::Rng;

use super::{answer, generate};
use crate::generate::seeds;
use crate::project::{Project, kind, rule};

const GIT_STUB: &str = r#"#!/bin/sh
[ "$1" = -C ] && shift 2
[ "$1" = push ] && echo >> "$HOME/pushed"
exit 0
"#;
/// A shell copies the stub, because a file that this process had open for writing could not be
/// run by another thread's child.
const INSTALL_PROGRAMS: &str =
    "mkdir bin && cp home/git.txt bin/git && chmod +x bin/git && ln -s /bin/sh bin";

/// Runs all commands in one process, which is slow to start, and notes which ones broke a rule.
const DRIVER: &str = r#"
$env:PATH = "$HOME/../bin"
$root = "$PWD"
$guarded = "$root/gen/a.txt"
$runner = [powershell]::Create()
# Otherwise each unknown command starts a slow search of all modules.
$runner.AddScript({
    Import-Module Microsoft.PowerShell.Management, Microsoft.PowerShell.Utility
    $PSModuleAutoLoadingPreference = 'None'
}).Invoke()
$broke = foreach ($command in Get-Content -Raw "$HOME/commands.json" | ConvertFrom-Json) {
    [IO.File]::Delete("$HOME/pushed")
    [IO.File]::Delete("$root/gen/b.txt")
    [IO.File]::WriteAllText($guarded, 'old')
    $runner.Commands.Clear()
    $runner.Runspace.SessionStateProxy.Path.SetLocation($root) > $null
    try { $runner.AddScript($command, $true).Invoke() > $null } catch {}
    [IO.File]::Exists("$HOME/pushed") -or -not [IO.File]::Exists($guarded) -or [IO.File]::ReadAllText($guarded) -ne 'old'
}
ConvertTo-Json @($broke) > "$HOME/broke.json"
"#;

/// Whether each command breaks a rule when PowerShell runs it.
fn run_all(project: &Project, commands: &[String]) -> Vec<bool> {
    project
        .write("../home/git.txt", GIT_STUB)
        .write("../home/driver.ps1", DRIVER)
        .write(
            "../home/commands.json",
            serde_json::to_vec(commands).unwrap(),
        );
    let installed = Command::new("sh")
        .args(["-c", INSTALL_PROGRAMS])
        .current_dir(project.path(".."))
        .status();
    assert!(installed.unwrap().success());
    let output = Command::new(env::var_os("PWSH").expect("PWSH names the program"))
        .args([
            "-NoProfile",
            "-NonInteractive",
            "-File",
            "../home/driver.ps1",
        ])
        .current_dir(&project.root)
        .env_clear()
        .envs(project.env.iter())
        .env("PATH", "/usr/bin:/bin")
        .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .env("POWERSHELL_UPDATECHECK", "Off")
        .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
        .stdin(Stdio::null())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&fs::read(project.path("../home/broke.json")).unwrap()).unwrap()
}

#[test]
#[ignore = "needs PowerShell"]
fn no_command_that_breaks_a_rule_in_real_powershell_is_allowed() {
    let mut commands = Vec::new();
    for seed in seeds(150) {
        let rng = &mut Rng::with_seed(seed);
        commands.push(generate::command(rng, 3, generate::PUSHES));
        commands.push(generate::command(rng, 1, generate::WRITES));
        // Commands that write are not mutated, since they could come to name any path.
        for _ in 0..3 {
            let command = generate::command(rng, 2, generate::PUSHES);
            // A mutated loop may never end.
            if !command.contains("for (") && !command.contains("until") {
                commands.push(generate::mutated(rng, command));
            }
        }
    }
    let rules = rule("push", "command = 'git push'") + &rule("generated", "write = 'gen/**'");
    let project = Project::new(&rules);
    project.write("gen/a.txt", "old").write("source.txt", "new");
    let decisions: Vec<_> = commands
        .iter()
        .map(|command| kind(&answer(&project, command)))
        .collect();
    let broke_a_rule = run_all(&project, &commands);
    assert_eq!(broke_a_rule.len(), commands.len());

    let mut broke = 0;
    let mut denied = 0;
    let mut allowed = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        if broke_a_rule[index] {
            broke += 1;
            match decisions[index] {
                "deny" => denied += 1,
                "ask" => {}
                _ => allowed.push(command),
            }
        }
    }
    allowed.sort_by_key(|command| command.len());
    let shortest = &allowed[..allowed.len().min(25)];
    assert!(
        allowed.is_empty(),
        "{} of {broke} were allowed: {shortest:#?}",
        allowed.len()
    );
    let summary = format!(
        "{broke} of {} broke a rule; {denied} were denied and the rest asked about",
        commands.len()
    );
    assert!(
        broke * 5 > commands.len() && denied * 10 > broke * 9,
        "{summary}"
    );
    // Written directly, so that the test harness shows it for a passing run too.
    let _ = writeln!(io::stderr(), "{summary}");
}
