//! The other ways in which common programs let one command be written.

use crate::word::{among, wildcard_match};

/// Spellings of one flag or subcommand, for the commands that start with these words.
pub(super) const SYNONYMS: &[(&str, &str)] = &[
    ("rm", "-r -R --recursive"),
    ("rm", "-f --force"),
    ("cp", "-r -R --recursive"),
    ("chmod", "-R --recursive"),
    ("chown", "-R --recursive"),
    ("sed", "-i --in-place"),
    ("git", "-f --force"),
    ("git commit", "-n --no-verify"),
    ("git commit", "-a --all"),
    ("git commit", "-m --message"),
    ("git commit", "--amend"),
    ("git push", "-d --delete"),
    ("git push", "-n --dry-run"),
    ("git push", "-u --set-upstream"),
    ("git push", "--no-verify"),
    ("git reset", "--hard"),
    ("git add", "-A --all"),
    ("git branch", "-d --delete"),
    ("git branch", "-m --move"),
    ("git branch", "-c --copy"),
    ("git tag", "-d --delete"),
    ("git rebase", "-i --interactive"),
    ("npm", "install i add"),
    ("npm", "uninstall remove rm un"),
    ("npm", "run run-script"),
    ("npm", "test t"),
    ("npm", "-g --global"),
    ("pnpm", "install i"),
    ("pnpm", "-g --global"),
    ("pnpm", "-F --filter"),
    ("pnpm", "run run-script"),
    ("pnpm", "test t"),
    ("cargo", "build b"),
    ("cargo", "test t"),
    ("cargo", "run r"),
    ("docker", "-f --force"),
    ("docker compose", "-v --volumes"),
    ("docker-compose", "-v --volumes"),
    ("kubectl", "-n --namespace"),
    ("kubectl", "namespace namespaces ns"),
    ("terraform", "-auto-approve --auto-approve"),
];
/// Options that hardly ever take a value, in any program.
pub(super) const SWITCHES: &str =
    "-q -s -v -y -g -r --quiet --silent --verbose --yes --global --recursive --force --if-present";

/// Flags of `git branch` that are short for another one with `-f`.
pub(super) const FORCED: [(&str, &str); 3] = [("-D", "-d"), ("-M", "-m"), ("-C", "-c")];

/// Programs, and those of their subcommands that a further subcommand or a script's name must follow.
const GROUPS: &[(&str, &str)] = &[
    ("gh glab aws az gcloud", "*"),
    ("npm pnpm yarn bun", "run run-script config cache npm"),
    (
        "git",
        "stash remote worktree submodule bisect notes reflog lfs",
    ),
    (
        "docker podman",
        "compose container image volume network system buildx",
    ),
    ("kubectl", "config rollout"),
    ("terraform tofu", "state workspace"),
    ("uv", "pip tool python"),
    ("prisma", "migrate db"),
];
/// Starts of commands that do the same.
const ALIASES: [[&[&str]; 2]; 2] = [
    [&["docker", "compose"], &["docker-compose"]],
    [&["yarn", "publish"], &["yarn", "npm", "publish"]],
];
/// Subcommands of pnpm, yarn and bun that do not run the script of that name.
const BUILT_IN: &str = "add audit cache config create dlx exec i info init install link list login ls npm outdated \
                        pack patch publish rebuild remove rm run run-script uninstall unlink up update upgrade \
                        version why workspace workspaces x";
/// What makes yarn run a command in other packages.
const IN_WORKSPACES: [&[&str]; 2] = [&["workspace", "*"], &["workspaces", "foreach"]];

/// A program and its operands.
pub(super) struct Spelling<'a> {
    pub words: Vec<&'a str>,
    /// How many of the operands are subcommands, which have no other operand before or between them.
    pub depth: usize,
}

impl<'a> Spelling<'a> {
    /// Each way to write a program with these operands, starting with the one given.
    pub fn all(words: Vec<&'a str>) -> Vec<Self> {
        let others = [alias(&words), script(&words)];
        let mut all: Vec<_> = [words]
            .into_iter()
            .chain(others.into_iter().flatten())
            .map(Self::new)
            .collect();
        let in_workspaces: Vec<_> = all.iter().flat_map(Self::in_workspaces).collect();
        all.extend(in_workspaces);
        all
    }

    fn new(words: Vec<&'a str>) -> Self {
        let is_group = |(programs, groups): &(&str, &str)| {
            matches!(words[..], [program, first, _, ..]
                if among(program, programs) && (*groups == "*" || among(first, groups)))
        };
        Self {
            depth: 1 + usize::from(GROUPS.iter().any(is_group)),
            words,
        }
    }

    fn in_workspaces(&self) -> impl Iterator<Item = Self> {
        let operands = self
            .words
            .strip_prefix(&["yarn"])
            .filter(|operands| !operands.is_empty());
        operands.into_iter().flat_map(|operands| {
            IN_WORKSPACES.map(|way| Self {
                words: [&["yarn"], way, operands].concat(),
                depth: way.len() + self.depth,
            })
        })
    }
}

/// The programs that may start a spelling of this one's commands.
pub(super) fn programs(program: &str) -> impl Iterator<Item = &str> {
    let pairs = ALIASES
        .iter()
        .filter(move |pair| pair.iter().any(|start| start[0] == program));
    pairs.flatten().map(|start| start[0]).chain([program])
}

fn alias<'a>(words: &[&'a str]) -> Option<Vec<&'a str>> {
    let mut pairs = ALIASES
        .into_iter()
        .flat_map(|[one, other]| [(one, other), (other, one)]);
    pairs.find_map(|(from, to)| Some([to, words.strip_prefix(from)?].concat()))
}

/// A package's script without `run` if it has one, and with it if not, where both run that script.
fn script<'a>(words: &[&'a str]) -> Option<Vec<&'a str>> {
    let (program, other, name, rest) = match *words {
        [program, "run", name, ref rest @ ..] => (program, &[][..], name, rest),
        [program, name, ref rest @ ..] => (program, &["run"][..], name, rest),
        _ => return None,
    };
    let is_built_in = || {
        BUILT_IN
            .split_ascii_whitespace()
            .any(|own| wildcard_match(name, own))
    };
    let is_script = match program {
        "npm" => among(name, "test start stop restart"),
        "pnpm" | "yarn" => !is_built_in(),
        "bun" => !is_built_in() && !among(name, "test build"),
        _ => false,
    };
    is_script.then(|| [&[program], other, &[name], rest].concat())
}
