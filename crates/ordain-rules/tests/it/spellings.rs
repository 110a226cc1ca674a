//! Which commands a pattern takes for the one that it names.

use crate::project::Project;

#[test]
fn a_later_word_is_not_taken_for_a_subcommand() {
    let rules = "command = ['gh pr merge', 'npm run deploy', 'make deploy', 'fly apps destroy', 'npm install left-pad']";
    Project::with_rule(rules).assert_decisions(
        r#"
        allow gh pr view "$n"
        allow gh pr checks $PR
        allow gh pr checkout merge
        ask   gh pr "$verb" 1
        ask   gh $words
        deny  gh pr -R a/b merge $PR
        allow fly apps restart "$app"
        allow npm run test -- "$f"
        allow npm run test -- deploy
        deny  npm run --if-present deploy -- now
        allow make -C deploy test
        deny  make -C app test deploy
        deny  npm install a left-pad
        "#,
    );
}

#[test]
fn two_dashes_are_required_only_before_a_wildcard() {
    Project::with_rule("command = ['git checkout -- *', 'git restore -- .', 'npm test -- -u']")
        .assert_decisions(
            "
        allow git checkout main
        allow git checkout $branch
        deny  git checkout -- a
        deny  git checkout HEAD -- a
        deny  git restore .
        deny  npm test -- a -u
        allow npm test
        ",
        );
}

#[test]
fn one_command_has_many_spellings() {
    let rules = "command = ['git branch -D', 'npm test', 'pnpm lint', 'yarn run e2e', 'yarn publish', \
                 'docker compose down -v', 'pnpm run build --filter webapp', 'curl -X POST']";
    Project::with_rule(rules).assert_decisions(
        r"
        deny  git branch -df x
        deny  git branch --delete --force x
        allow git branch -d x
        allow git branch -f x
        deny  npm run test
        allow npm run test:unit
        deny  pnpm run lint
        deny  yarn e2e
        deny  yarn workspace a run e2e
        deny  yarn workspace a publish
        deny  yarn workspaces foreach -A npm publish
        allow yarn run publish
        allow yarn workspace a add publish
        allow yarn workspace $name build
        deny  docker-compose -f a.yml down --volumes
        allow docker-compose down
        deny  pnpm --filter webapp run build
        deny  pnpm -F webapp build
        deny  pnpm run build --filter=webapp
        allow pnpm --filter api run build
        allow pnpm --filter lint build
        deny  curl a.b -XPOST
        allow curl -X GET a.b
        ",
    );
}
