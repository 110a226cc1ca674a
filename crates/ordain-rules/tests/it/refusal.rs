//! The words of a refusal, which `audit` must find in the logs of every release.

use ordain_rules::refusal::{self, RefusalText};
use ordain_rules::{Decision, GuardOutcome};

use crate::project::Project;

#[test]
fn the_headings_never_change() {
    let decisions = [Decision::Deny, Decision::Ask, Decision::Warn];
    assert_eq!(
        decisions.map(refusal::call_heading),
        [
            "ordain refused this call.",
            "ordain: this call needs a person's approval.",
            "ordain let this call through, with a warning."
        ]
    );
    assert_eq!(
        decisions.map(refusal::git_heading),
        [
            "ordain refused this.",
            "ordain: this needs a person's approval.",
            "ordain let this through, with a warning."
        ]
    );
    assert_eq!(
        refusal::hook_failure("it timed out"),
        "ordain could not judge this call, so it is refused: it timed out."
    );
}

#[test]
fn a_refusal_from_the_first_release_is_understood() {
    let logged = "error: ordain: this needs a person's approval.\n\
        Rule `push` (ordain.toml:1): Ask first.\n  This would run `git push`.\n\
        Rule `gen` (ordain.toml:6): Keep out.\n  This may write gen/….\n\
        A person can allow it once: type `ordain approve 3f9a12c4` in your own terminal, then try again.";
    assert!(refusal::occurs_in(logged));
    assert!(!refusal::occurs_in(
        "ordain let this through, with a warning."
    ));
    let text = RefusalText(logged);
    assert!(text.offers_approval());
    assert!(text.confirms_rule("push"));
    assert!(text.names_rule("gen") && !text.confirms_rule("gen"));
    assert!(!text.names_rule("pus"));
}

#[test]
fn what_the_guard_writes_can_be_read_back() {
    let mut project = Project::with_rule("command = 'git push'");
    project.can_ask = false;
    for (command, is_certain) in [("git push", true), ("git $x", false)] {
        let GuardOutcome::Deny(text) = project.shell(command) else {
            panic!("{command} was not refused")
        };
        assert!(refusal::occurs_in(&text), "{text}");
        assert_eq!(RefusalText(&text).confirms_rule("it"), is_certain, "{text}");
        assert_eq!(RefusalText(&text).offers_approval(), !is_certain, "{text}");
    }
}
