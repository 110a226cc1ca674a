//! Compares ordain with real zsh, as [`crate::differential`] does with bash. `scripts/test-zsh` runs these.

use fastrand::Rng;

use crate::differential::{PushCounts, ShellFixture};
use crate::generate::{self, ExtraForms};

#[rustfmt::skip]
const ZSH_FORMS: ExtraForms = ExtraForms {
    compound: &[
        "repeat 2 §", "repeat 1 { §; }", "repeat 1; do §; done", "for µ (a b) §", "for µ in a; §", "for µ (a) { §; }",
        "foreach µ (a b)\n§\nend", "if [[ -n a ]] { §; }", "if [[ -z a ]] { : } else { §; }", "if (( 1 )) §", "{ § }",
        "{ §; } always { §; }", "() { §; }", "function { §; } a", "µ µb() { §; }; µb", "cat =( § )", "{ §; } >! log",
        "{ §; } >>| log", "echo a | { §; }", "zsh -c ¶", "print -r -- ¶ | zsh", "print -r -- ¶ >log | zsh", "noglob eval ¶",
        "emulate sh -c ¶", "µ=¶; eval $µ", "print -r -- ¶ >µ.sh >log; . ./µ.sh", "echo ${(U)$( § )}", "case a { a) §;; }",
    ],
    pushes: &[
        "=git ‹push›", "noglob ‹git› ‹push›", "nocorrect ‹git› ‹push›", "true; - ‹git› ‹push›", "‹git› >! log ‹push›", "µ=(git push); $µ",
        "µ=(a git push); $µ[2] ${µ[3]}", "µ='git push'; ${=µ}", "µ='git push'; $=µ", "µ='git push'; ${(z)µ}", "µ=PUSH; git $µ:l",
        "setopt sh_word_split; µ='git push'; $µ", "echo push | read x; git $x", "for µ x (git push) $µ $x", "() { $argv } git push",
        "() { $* } git push", "µ=; $µ git push", "set -A µ git push; $µ", "µ='$(git push)'; : ${(e)µ}", ": sub(e:'git push':)",
        "echo 'git\\x20push' | sh", "µ='a b'; git -C $µ push", "git $x", "x=push",
    ],
};

fn fixture() -> ShellFixture {
    let mut fixture = ShellFixture::new("zsh");
    fixture.project.env = fixture.project.env.with("SHELL", "/bin/zsh");
    fixture
}

fn generated_commands() -> impl Iterator<Item = String> {
    generate::seeds(600)
        .map(|seed| generate::command_with(&mut Rng::with_seed(seed), 3, Some(&ZSH_FORMS)))
}

#[test]
#[ignore = "needs zsh"]
fn no_generated_push_is_allowed() {
    let PushCounts { pushed, denied } = fixture().assert_no_push_is_allowed(generated_commands());
    assert!(
        pushed > 50 && denied * 10 > pushed * 7,
        "{denied} of {pushed} were denied; the rest were only asked about"
    );
}

#[test]
#[ignore = "needs zsh"]
fn no_push_is_allowed_when_the_shell_was_taken_for_bash() {
    let mut fixture = fixture();
    fixture.project.env = fixture.project.env.with("SHELL", "/bin/bash");
    let counts = fixture.assert_no_push_is_allowed(generated_commands());
    assert!(counts.pushed > 50);
}

#[test]
#[ignore = "needs zsh"]
fn no_mutated_command_that_still_pushes_is_allowed() {
    let mut commands = Vec::new();
    for seed in generate::seeds(1000) {
        let rng = &mut Rng::with_seed(seed);
        let command = generate::command_with(rng, 2, Some(&ZSH_FORMS));
        let command = generate::mutated(rng, command);
        // A mutated loop may never end.
        let has_loop = ["while", "until", "for (("]
            .iter()
            .any(|keyword| command.contains(keyword));
        if !has_loop && command.contains("sh") {
            commands.push(command);
        }
    }
    assert!(fixture().assert_no_push_is_allowed(commands).pushed > 20);
}
