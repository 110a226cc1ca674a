use crate::sandbox::Sandbox;

#[test]
fn bash_completes_commands_and_agents() {
    let sandbox = Sandbox::new();
    let script = sandbox.ordain(&["completions", "bash"]).succeeds().stdout;
    for (words, expected) in [("unin", "uninstall\n"), ("explain --agent ge", "gemini\n")] {
        let complete = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _ordain ordain "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[@]}""#;
        let session = format!("{script}\nCOMP_WORDS=(ordain {words})\n{complete}");
        assert_eq!(
            sandbox.run(&mut sandbox.command("bash"), &session).stdout,
            expected
        );
    }
}

#[test]
fn each_command_has_a_man_page() {
    let sandbox = Sandbox::new();
    sandbox.ordain(&["man", "../home/man1"]).succeeds();
    assert!(
        sandbox
            .read("home/man1/ordain.1")
            .contains(r"ordain\-explain(1)")
    );
    assert!(
        sandbox
            .read("home/man1/ordain-explain.1")
            .contains(r"\-\-touch")
    );
}
