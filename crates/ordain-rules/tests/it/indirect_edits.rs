//! Edits whose target comes from a search, a loop or a helper, and edits to a rule's sentence.

use std::path::Path;

use ordain_rules::{Actor, Decision, EvalContext, RuleSet, ToolCall};
use ordain_system::Env;
use ordain_system::fs::Memory;

use crate::project::{Project, rule};

fn project() -> Project {
    let project = Project::with_rule("write = 'src/gen/**'");
    project
        .write("src/gen/api.ts", "foo\n")
        .write("src/app.ts", "foo bar\n");
    project
}

#[test]
fn a_bulk_edit_asks_only_if_it_would_reach_a_protected_file() {
    project().assert_decisions(
        r#"
        ask   grep -rl foo src | xargs sed -i s/a/b/
        ask   rg -l foo | xargs perl -pi -e s/a/b/
        ask   for f in $(git grep -l foo); do sed -i s/a/b/ "$f"; done
        ask   git ls-files '*.ts' | xargs sed -i s/a/b/
        allow grep -rl bar . | xargs sed -i s/a/b/
        allow grep -rl foo src --exclude-dir=gen | xargs sed -i s/a/b/
        allow grep -rl foo src | grep -v src/gen | xargs sed -i s/a/b/
        allow git ls-files '*.md' | xargs sed -i s/a/b/
        allow rg -l foo | xargs wc -l
        "#,
    );
}

#[test]
fn inline_code_asks_if_it_may_write_a_protected_path_that_it_names() {
    project().assert_decisions(
        r#"
        ask   python -c 'for f in ["src/gen/api.ts"]: open(f, "w")'
        ask   python -c 'def put(p): Path(p).write_text("")⏎put("src/gen/new.ts")'
        ask   python -c 'for p in Path("src").rglob("*.ts"): p.unlink()'
        ask   python -c 'for f in glob("src/**/*.ts"): os.remove(f)'
        ask   python -c '(Path("src") / "gen" / "api.ts").write_text("")'
        ask   python -c 'open(sys.argv[1], "w")' src/gen/api.ts
        ask   deno eval 'for (const f of ["src/gen/api.ts"]) Deno.writeTextFileSync(f, "")'
        allow python -c 'for f in ["src/gen/api.ts"]: print(open(f).read())'
        allow python -c 'for f in ["src/app.ts"]: open(f, "w").write(open("src/gen/api.ts").read())'
        allow python -c 'for p in Path("src").rglob("*.md"): p.write_text("")'
        allow python -c 'names = load("src/gen/api.ts"); names.remove(x)'
        "#,
    );
}

#[test]
fn changing_the_sentence_of_a_rule_asks() {
    Project::with_rule("command = 'a'")
        .write("AGENTS.md", "Use tabs.\r\n**Mind**\r\nit.\r\n")
        .write("notes.md", "Mind it.\n")
        .assert_decisions(
            "
        ask   echo Anything goes. > AGENTS.md
        ask   rm AGENTS.md
        ask   sed -i 's/Mind it/Forget it/' AGENTS.md
        allow echo 'Use spaces. Mind it.' > AGENTS.md
        allow echo More. >> AGENTS.md
        allow sed -i s/tabs/spaces/ AGENTS.md
        allow rm notes.md
        ",
        );
}

#[test]
fn a_protected_file_is_found_behind_many_others() {
    let env = Env::default();
    let mut fs = Memory::default();
    fs.write("/repo/ordain.toml", rule("it", "write = '*.lock'"));
    for n in 0..25_000 {
        fs.write(format!("/repo/big/{}/{n}", n / 500), "");
    }
    fs.write("/repo/big/z/z/a.lock", "");
    let context = EvalContext::with_fs(&fs, &env);
    let actions = ToolCall::shell("rm -r big", "/repo").actions(context);
    let evaluation =
        RuleSet::new(&fs, &env).decide(&actions, Path::new("/repo"), Actor::Agent, context);
    assert_eq!(evaluation.decision(), Some(Decision::Deny));
}
