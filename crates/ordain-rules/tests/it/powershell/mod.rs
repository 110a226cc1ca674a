//! PowerShell and `cmd`.

#[cfg(unix)]
mod differential;
mod generate;

use fastrand::Rng;
use ordain_rules::{ActionKind, Dialect, EvalContext, GuardOutcome, ToolCall};
use ordain_system::Env;

use crate::generate::seeds;
use crate::project::{Project, kind, rule};

const TASKS: &str = r"
[CmdletBinding(SupportsShouldProcess = $true)]
param(
    [Parameter(Position = 0)] [ValidateSet('test', 'release')] [string]$Task = 'test',
    [switch]$Push
)
$ErrorActionPreference = 'Stop'
switch ($Task) {
    'test' { cargo test }
    'release' { git push }
    default { git push }
}
if ($Push -and $Task -ne 'release') { & $PSScriptRoot\..\ship.ps1 }
";

fn project() -> Project {
    let rules = [
        rule("push", "command = 'git push'"),
        rule("others", "command = ['npm publish', 'Stop-Computer']"),
        rule("generated", "write = 'src/gen/**'"),
        rule("secrets", "read = '.env'"),
    ];
    let project = Project::new(&rules.concat());
    let utf16: Vec<u8> = "\u{feff}git push\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    project
        .write("src/gen/a.ts", "old\n")
        .write("src/app.ts", "old\n")
        .write(".env", "K=SECRET_VALUE\n")
        .write("ship.ps1", "git push origin main\n")
        .write("wide.ps1", utf16)
        .write("build.ps1", "& $tool build\r\nWrite-Output built\r\n")
        .write("lib.psm1", "function Ship { git push }\n")
        .write("tools/tasks.ps1", TASKS)
        .write("deploy.bat", "@echo off\r\nrem ship it\r\ngit %1\r\n");
    project
}

fn answer(project: &Project, command: &str) -> GuardOutcome {
    project.answer(&ToolCall::powershell(command, project.root.clone()))
}

/// Each line is a decision and a command, in which `⏎` stands for a line break.
#[track_caller]
fn assert_decisions(project: &Project, table: &str) {
    let mut wrong = Vec::new();
    for row in table.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let (wanted, command) = row.split_once(' ').unwrap();
        let answer = answer(project, &command.trim_start().replace('⏎', "\n"));
        if kind(&answer) != wanted {
            wrong.push(format!("{row}\n    got {answer:?}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn commands_are_found_wherever_they_run() {
    assert_decisions(
        &project(),
        include_str!("../../cases/powershell/commands.txt"),
    );
}

#[test]
fn cmdlets_and_dotnet_methods_meet_the_rules_about_files() {
    assert_decisions(&project(), include_str!("../../cases/powershell/files.txt"));
}

#[test]
fn cmd_hides_nothing() {
    assert_decisions(&project(), include_str!("../../cases/powershell/cmd.txt"));
}

#[test]
fn ordinary_commands_are_allowed() {
    let project = project();
    project.write(
        "ordain.toml",
        include_str!("../../cases/typical-rules.toml"),
    );
    let commands = include_str!("../../cases/powershell/ordinary.txt").lines();
    let table: Vec<_> = commands.map(|line| format!("allow {line}")).collect();
    assert_decisions(&project, &table.join("\n"));
}

#[test]
fn bash_can_start_powershell_and_cmd() {
    project().assert_decisions(
        r#"
        deny  pwsh -Command "git push"
        deny  pwsh -NoProfile -ExecutionPolicy Bypass -c git push
        deny  powershell.exe "gc .env"
        deny  pwsh -wd src -c 'ri gen -r'
        deny  pwsh -EncodedCommand ZwBpAHQAIABwAHUAcwBoAA==
        deny  pwsh -nop -ec ZwBpAHQAIABwAHUAcwBoAA==
        deny  pwsh -cwa 'git $args' push
        deny  pwsh ship.ps1
        deny  ./ship.ps1
        deny  pwsh -File tools/tasks.ps1 -Task release
        deny  echo 'git push' | pwsh -Command -
        deny  echo 'git push' | pwsh
        deny  git $(pwsh -c '"pu" + "sh"')
        deny  cmd //c "git push"
        deny  cmd.exe /c deploy push
        ask   pwsh -c "$code"
        ask   pwsh -e "$code"
        ask   pwsh -e '*'
        allow pwsh -File tools/tasks.ps1 test
        allow pwsh -c Get-ChildItem
        allow pwsh -Version
        allow pwsh --help
        "#,
    );
}

#[test]
fn a_rule_about_a_unix_command_covers_the_cmdlet_that_does_the_same() {
    assert_decisions(
        &Project::with_rule("command = 'rm -rf'"),
        "deny  Remove-Item -Recurse -Force build
         deny  rm -rf build
         deny  cmd /c rd /s /q build
         allow Remove-Item a.txt",
    );
}

#[test]
fn added_text_is_checked() {
    assert_decisions(
        &Project::with_rule("adds = 'TODO'"),
        "deny  Add-Content a.txt 'TODO: later'
         deny  @\"⏎TODO⏎\"@ | Out-File a.txt
         deny  [IO.File]::WriteAllText('a.txt', 'TO' + 'DO')
         allow Set-Content a.txt done",
    );
}

#[test]
fn hiding_from_the_git_hooks_is_seen() {
    assert_decisions(
        &Project::with_rule("write = 'gen/**'\non = 'change'"),
        "ask   $env:AI_AGENT = $null; git commit -m x
         ask   Remove-Item Env:\\ai_agent; git commit -m x
         allow git commit -m $message",
    );
}

#[test]
fn a_broken_rule_file_can_be_read_and_nothing_else_done() {
    assert_decisions(
        &Project::new("[[rule"),
        "allow Get-Content ordain.toml | Select-Object -First 9
         deny  Stop-Computer",
    );
}

#[test]
fn a_refusal_does_not_repeat_what_a_file_holds() {
    let answer = answer(&project(), "git push \"$(Get-Content .env)\"");
    assert_eq!(kind(&answer), "deny");
    assert!(!format!("{answer:?}").contains("SECRET_VALUE"));
}

#[test]
fn a_shell_that_may_be_either_is_read_as_both() {
    let project = project();
    for (wanted, command) in [
        ("deny", "CI=1 git push"),
        ("deny", "for b in a; do git push; done"),
        ("deny", "gc .env"),
        ("ask", "iex $code"),
        ("allow", "cat <<END\ngit push\nEND"),
        ("allow", "$files = gci; $files | measure"),
    ] {
        let call = ToolCall::Shell {
            command: command.into(),
            dialect: Dialect::PowerShellOrBash,
            cwd: project.root.clone(),
        };
        assert_eq!(kind(&project.answer(&call)), wanted, "{command}");
    }
}

/// Whatever is cut short must be reported, and the test thread's small stack must suffice.
#[test]
fn deep_and_huge_commands_end_and_are_never_allowed() {
    let project = project();
    let mut commands = Vec::new();
    for (open, close) in [
        ("(", ")"),
        ("& {", "}"),
        ("\"$(", ")\""),
        ("@{a=", "}"),
        ("if ($a) {", "}"),
        ("while ($a) { $i += 'x';", "}"),
        ("1,2 | % {", "}"),
        ("$a = ", ""),
        ("[a(", ")]1"),
        ("$a[(", ")]"),
        ("$a.b((", "))"),
        ("echo (", ")"),
        ("iex ", ""),
        ("cmd /c ", ""),
        ("pwsh -c ", ""),
        ("cmd /c call ", ""),
    ] {
        for depth in [35, 4_000] {
            let (open, close) = (open.repeat(depth), close.repeat(depth));
            commands.push(format!("{open}git push{close}; git push"));
        }
    }
    for (start, repeated) in [
        ("$a = 'x';", "$a = $a + $a;"),
        ("$a = 1,2;", "$a = $a,$a;"),
        ("$a = @{};", "$a = @{a=$a; b=$a};"),
        ("$a = @();", "if ($b) { $a += $a + 'x' };"),
        ("$a = '{0}{0}';", "$a = $a -f $a;"),
        ("$a", ".b"),
        ("1", "+1"),
        ("", "!"),
        ("a", "|a"),
        ("a", "&&a"),
        ("a", " b"),
        ("", "[a()]"),
        ("", "\n"),
    ] {
        commands.push(format!("{start}{}; git push", repeated.repeat(8_000)));
    }
    commands.push("function f { f; f }; f; $b = { & $b; & $b }; & $b; git push".into());
    let nested = format!("{}iex $c{}", "(".repeat(30), ")".repeat(30));
    commands.push(format!("$c = '{nested}'; iex $c; git push"));
    commands.push(format!("echo '{}'", "x".repeat(4 << 20)));
    for command in commands {
        let decision = kind(&answer(&project, &command));
        assert!(matches!(decision, "deny" | "ask"), "{}", &command[..50]);
    }
}

#[test]
fn generated_code_parses_and_mutated_code_does_not_panic() {
    let env = Env::from_iter([("HOME", "/home/dev")]);
    let context = EvalContext::without_disk(&env);
    for seed in seeds(1000) {
        let rng = &mut Rng::with_seed(seed);
        let command = generate::command(rng, 3, generate::PUSHES);
        let actions = ToolCall::powershell(&command, "/r").actions(context);
        let is_unknown = |kind| matches!(kind, &ActionKind::Unknown { .. });
        assert!(
            !actions.iter().any(|action| is_unknown(&action.kind)),
            "{command}"
        );

        let mutated = generate::mutated(rng, command);
        ToolCall::powershell(&mutated, "/r").actions(context);
        ToolCall::shell(format!("cmd /c <<'END'\n{mutated}\nEND"), "/r").actions(context);
    }
}
