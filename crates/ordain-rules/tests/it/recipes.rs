//! Package scripts and the recipes of task runners, and commands that only pretend to act.

use crate::project::Project;

fn project() -> Project {
    Project::with_rule("command = ['npm publish', 'git push']\nwrite = 'gen/**'")
}

#[test]
fn package_scripts_are_followed_with_their_hooks_and_arguments() {
    let manifest = r#"{"scripts": {
        "release": "npm run build && npm publish", "build": "tsc", "g": "git", "ship": "true", "postship": "git push",
        "postversion": "git push", "loop": "npm run loop", "all": "run-s build 'rel*'", "gen": "rm -r gen; protoc"}}"#;
    project()
        .write("package.json", format!("\u{feff}{manifest}"))
        .write("gen/a", "")
        .assert_decisions(
            r#"
        deny  npm run release
        deny  cd gen && pnpm release
        deny  yarn run release
        deny  bun release
        deny  npm run release --dry-run
        deny  npm run ship
        deny  npm run g -- push
        deny  npm version patch
        deny  npm run all
        deny  echo '{"scripts": {"x": "rm -r gen"}}' > package.json; npm run x
        allow npm run ship --ignore-scripts
        allow npm run g -- status
        allow npm run build
        allow npm run loop
        allow npm run gen
        allow npm install
        "#,
        );
}

#[test]
fn scripts_are_found_in_the_selected_workspaces() {
    let project = project();
    project
        .write("package.json", r#"{"workspaces": ["packages/*"]}"#)
        .write(
            "turbo.json",
            r#"{"tasks": {"ci": {"dependsOn": ["^ship"]}}}"#,
        )
        .write(
            "packages/a/package.json",
            r#"{"name": "@x/a", "scripts": {"ship": "npm publish"}}"#,
        )
        .write(
            "packages/b/package.json",
            r#"{"name": "@x/b", "scripts": {"ship": "true"}}"#,
        );
    let table = "
        deny  npm run ship --workspaces
        deny  npm run ship -w packages/a
        allow npm run ship -w @x/b
        allow npm run ship
        deny  npm --prefix packages/a run ship
        deny  pnpm -r ship
        deny  pnpm --filter '@x/*' run ship
        allow pnpm --filter b ship
        allow pnpm --filter '!@x/a' ship
        ask   pnpm --filter b... ship
        deny  yarn workspace @x/a ship
        allow yarn workspace @x/b ship
        deny  yarn workspaces foreach -A run ship
        deny  npx turbo run ci
        deny  pnpm turbo ship
        allow turbo ship --filter=@x/b
        allow turbo ship --dry-run
        ";
    project.assert_decisions(table);
    project
        .write("package.json", "{}")
        .write("pnpm-workspace.yaml", "packages:\n  - 'packages/**'\n")
        .assert_decisions(table);
}

#[test]
fn make_recipes_are_followed_through_variables_prerequisites_and_includes() {
    project()
        .write(
            "Makefile",
            "VERB ?= pack\r\ninclude more.mk\r\ntest:\r\n\t@echo git push $$HOME\r\nall: test ship\r\n\
             npm:\r\n\t-npm \\\r\n  $(VERB)\r\nagain:\r\n\t$(MAKE) ship\r\na: b\r\nb: a\r\n",
        )
        .write("more.mk", "GIT := git\nship: ; $(GIT) push\nto-%:\n\tgit $*\n.DEFAULT_GOAL := test\n")
        .write("sub/Makefile", "first:\n\tgit push\n")
        .assert_decisions(
            "
        allow make
        allow make -j 4 test npm a
        deny  make npm VERB=publish
        deny  make all
        deny  make again
        deny  make to-push
        deny  make -C sub
        deny  make -f sub/Makefile
        allow make -n ship
        ",
        );
}

#[test]
fn just_and_task_recipes_are_followed() {
    project()
        .write(
            "justfile",
            "tool := \"npm\"\nalias r := release\ntest:\n  echo ok\n[private]\nrelease: test\n  @{{tool}} publish\n\
             g verb='status':\n  git {{ verb }}\nship: (g \"push\")\nscript:\n  #!/bin/sh\n  v=push\n  git $v\n",
        )
        .write(
            "Taskfile.yml",
            "vars: {TOOL: npm}\ntasks:\n  default: echo ok\n  release:\n    cmds:\n      - '{{.TOOL}} publish'\n  \
             all: {deps: [release]}\n  nested: {cmds: [{task: all}]}\n  g: git {{.CLI_ARGS}}\n",
        )
        .assert_decisions(
            "
        allow just
        allow just g
        allow just g release
        allow just --show release
        deny  just test r
        deny  just g push
        deny  just ship
        deny  just script
        allow task
        deny  task nested
        deny  task g -- push
        allow task g -- status
        ",
        );
}

#[test]
fn recipes_that_describe_exponential_work_end() {
    let variables: Vec<_> = (0..60)
        .map(|n| format!("V{n} = $(V{0}) $(V{0}) $(V{0})", n + 1))
        .collect();
    project()
        .write(
            "Makefile",
            variables.join("\n") + "\nall:\n\techo $(V0)\n\tgit push\n",
        )
        .assert_decisions("stop make");
}

#[test]
fn a_dry_run_passes_only_where_the_program_honours_it() {
    Project::with_rule(
        "command = ['npm publish', 'git push', 'gh pr merge', 'deploy', 'kubectl delete']",
    )
    .assert_decisions(
        "
        allow npm publish --access public --dry-run
        allow git push -n origin main
        allow gh pr merge 1 --help
        allow kubectl delete pod a --dry-run=client
        deny  kubectl delete pod a --dry-run=none
        deny  npm publish --dry-run=false
        deny  npm publish --dry-run false
        deny  git push --dry-run --no-dry-run
        deny  git push -o --dry-run
        deny  gh pr merge 1 --body --help
        deny  deploy --dry-run --help
        ",
    );
}
