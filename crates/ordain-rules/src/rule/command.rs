//! Command patterns: a program, the operands that follow it in order, and flags that may stand anywhere.

use std::cell::OnceCell;

use ordain_instructions::paths;

use crate::action::Stage;
use crate::decide::Match;
use crate::shell::options::{self, Argument};
use crate::shell::programs::{self, git};
use crate::word::{self, WORDS, Word, among, wildcard_match};

/// Spellings of one flag or subcommand, for the commands that start with these words.
const SYNONYMS: &[(&str, &str)] = &[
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
    ("git tag", "-d --delete"),
    ("git rebase", "-i --interactive"),
    ("npm", "install i add"),
    ("npm", "uninstall remove rm un"),
    ("npm", "run run-script"),
    ("npm", "test t"),
    ("npm", "-g --global"),
    ("pnpm", "install i"),
    ("pnpm", "-g --global"),
    ("cargo", "build b"),
    ("cargo", "test t"),
    ("cargo", "run r"),
    ("docker", "-f --force"),
    ("docker compose", "-v --volumes"),
    ("kubectl", "-n --namespace"),
    ("kubectl", "namespace namespaces ns"),
    ("terraform", "-auto-approve --auto-approve"),
];
/// Options that hardly ever take a value, in any program.
const SWITCHES: &str = "-q -s -v -y -g -r --quiet --silent --verbose --yes --global --recursive --force";

/// A value of `command`.
#[derive(Debug)]
pub struct CommandPattern {
    text: String,
    program: String,
    operands: Vec<String>,
    flags: Vec<String>,
}

impl CommandPattern {
    pub(super) fn parse(text: String) -> Result<Self, String> {
        let words = crate::shell::split(&text).ok_or("a quote is not closed")?;
        if let Some(operator) = words.iter().find(|word| among(word, "| || && ; & > >> <")) {
            return Err(format!(
                "it names one program, so `{operator}` has no meaning; use a list for several"
            ));
        }
        words.iter().try_for_each(|word| paths::validate_glob(word))?;
        let mut words = words.into_iter();
        let program = words.next().unwrap_or_default();
        if program.contains('=') {
            return Err("it must start with a program, not with a variable".into());
        }
        let (flags, operands) =
            words.filter(|word| word != "--").partition(|word| word.starts_with('-') && word != "-");
        Ok(Self { text, program: word::base_name(&program).into(), operands, flags })
    }

    /// As written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it is a commit or a push that git's hooks can recognise from what git tells them.
    pub(super) fn is_seen_at(&self, stage: Stage) -> bool {
        let (subcommand, flags) = match stage {
            Stage::Commit => ("commit", ""),
            Stage::Push => ("push", "-f --force --force* -d --delete"),
        };
        self.program == "git"
            && self.operands.first().is_none_or(|first| first == subcommand)
            && self.flags.iter().all(|flag| among(flag, flags))
    }

    /// Whether each of its plain words occurs somewhere in the text.
    pub(crate) fn is_mentioned_in(&self, text: &str) -> bool {
        let words = self.operands.iter().map(String::as_str).chain([self.program.as_str()]);
        words.filter(|word| !word.contains(['*', '?', '[', '{'])).all(|word| text.contains(word))
    }

    pub(crate) fn matches(&self, command: &Command) -> Match {
        let program = self.matches_program(command);
        if program == Match::No {
            return Match::No;
        }
        let line = command.line.get_or_init(|| Line::read(command));
        // With an unknown program, only the other words are evidence.
        let is_bare = self.operands.is_empty() && self.flags.is_empty();
        if program == Match::Maybe && is_bare && word::is_blank(command.name) {
            return Match::No;
        }
        match program.min(self.matches_operands(line)) {
            Match::No => Match::No,
            level => self.flags.iter().map(|flag| self.matches_flag(flag, line)).fold(level, Match::min),
        }
    }

    fn matches_program(&self, command: &Command) -> Match {
        let named = |name| match name {
            _ if word::is_known(name) => wildcard_match(&self.program, name).into(),
            _ => compare(&self.program, name),
        };
        named(command.plain).max(if command.name == command.plain { Match::No } else { named(command.name) })
    }

    /// A subcommand must come first. Later operands may have others between them, but an option's value counts
    /// only where it could just as well be the next operand.
    fn matches_operands(&self, line: &Line) -> Match {
        // The best match so far of each count of operands: with nothing but values between them, and with anything.
        let mut best = vec![(Match::No, Match::No); self.operands.len() + 1];
        best[0] = (Match::Yes, line.is_a_list.into());
        for Operand { text, after_option } in &line.operands {
            for count in (0..best.len()).rev() {
                let (tight, loose) = best[count];
                if *text == WORDS && !after_option {
                    let reached = tight.max(loose).min(Match::Maybe);
                    best[count..].iter_mut().for_each(|(_, loose)| *loose = reached.max(*loose));
                } else if let Some(wanted) = self.operands.get(count) {
                    let same =
                        self.spellings(wanted).map(|wanted| compare(wanted, text)).max().unwrap_or(Match::No);
                    let same = if *after_option && word::is_blank(text) { Match::No } else { same };
                    let next = &mut best[count + 1];
                    next.0 = next.0.max(tight.min(same));
                    next.1 = next.1.max(if *after_option { tight } else { tight.max(loose) }.min(same));
                }
                if !after_option {
                    best[count].0 = Match::No;
                }
            }
        }
        if self.operands.is_empty() { Match::Yes } else { best[self.operands.len()].1 }
    }

    fn matches_flag(&self, flag: &str, line: &Line) -> Match {
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let one = |name: &str| {
            let given = |(actual, actual_value): &(String, Option<&str>)| {
                let abbreviates = |full: &str| full != name || self.is_listed(name);
                let is_short_for =
                    |full: &str| actual.len() > 4 && full.starts_with(actual.as_str()) && abbreviates(full);
                let same =
                    |wanted: &str| if is_short_for(wanted) { Match::Yes } else { compare(wanted, actual) };
                let named = self.spellings(name).map(same).max().unwrap_or(Match::No);
                value.map_or(named, |value| {
                    named.min(actual_value.map_or(Match::No, |actual| compare(value, actual)))
                })
            };
            line.flags.iter().map(given).max().unwrap_or(Match::No)
        };
        // `-rf` is two flags, and `-delete` is one.
        let letters = name
            .strip_prefix('-')
            .filter(|letters| letters.len() <= 4 && letters.chars().all(char::is_alphabetic));
        let apart =
            letters.and_then(|letters| letters.chars().map(|letter| one(&format!("-{letter}"))).min());
        let hidden = if line.may_hide_flags && !self.operands.is_empty() { Match::Maybe } else { Match::No };
        one(name).max(apart.unwrap_or(Match::No)).max(hidden)
    }

    fn spellings<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        self.synonyms(word).flat_map(str::split_ascii_whitespace).chain([word])
    }

    fn is_listed(&self, word: &str) -> bool {
        self.synonyms(word).next().is_some()
    }

    fn synonyms<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        let applies = |command: &str| {
            let rest = command.strip_prefix(&self.program);
            rest.is_some_and(|rest| {
                rest.is_empty()
                    || self.operands.first().is_some_and(|own| rest.strip_prefix(' ') == Some(own))
            })
        };
        SYNONYMS
            .iter()
            .filter(move |(command, same)| {
                applies(command) && same.split(' ').any(|each| wildcard_match(word, each))
            })
            .map(|(_, same)| *same)
    }
}

fn compare(wanted: &str, actual: &str) -> Match {
    let trimmed = |path| {
        Some(str::trim_end_matches(path, '/').trim_start_matches("./")).filter(|path| !path.is_empty())
    };
    if wildcard_match(wanted, actual) || trimmed(wanted).is_some_and(|wanted| Some(wanted) == trimmed(actual))
    {
        Match::Yes
    } else if !word::is_known(actual) && word::could_be(actual, wanted) {
        Match::Maybe
    } else {
        Match::No
    }
}

/// A command to be matched. Its arguments are sorted out once, and only if some pattern names its program.
pub(crate) struct Command<'a> {
    /// The program without its folder.
    name: &'a str,
    /// And without its version.
    plain: &'a str,
    arguments: &'a [Word],
    line: OnceCell<Line<'a>>,
}

impl<'a> Command<'a> {
    pub fn new(words: &'a [Word]) -> Self {
        let (program, arguments) = words.split_first().map_or(("", words), |(first, rest)| (first, rest));
        Self {
            name: word::base_name(program),
            plain: programs::plain_name(program),
            arguments,
            line: OnceCell::new(),
        }
    }
}

#[derive(Default)]
struct Line<'a> {
    flags: Vec<(String, Option<&'a str>)>,
    operands: Vec<Operand<'a>>,
    /// Whether unknown words stand where flags usually do: right after the subcommand.
    may_hide_flags: bool,
    /// Whether the first operand is no subcommand.
    is_a_list: bool,
}

struct Operand<'a> {
    text: &'a str,
    /// It follows an option that may take it as a value.
    after_option: bool,
}

impl<'a> Line<'a> {
    fn read(command: &Command<'a>) -> Self {
        let (name, mut words) = (command.plain, command.arguments);
        let subcommand = words.first().filter(|_| name == "git");
        let valued =
            subcommand.map_or_else(|| programs::lookup(name).valued, |subcommand| git::valued(subcommand));
        let mut line = Self { is_a_list: programs::takes_a_list(name), ..Self::default() };
        let mut after_option = false;
        while let Some((word, rest)) = words.split_first() {
            if word == "--" {
                line.operands.extend(rest.iter().map(|text| Operand { text, after_option: false }));
                break;
            }
            let (was_after_option, next) =
                (std::mem::take(&mut after_option), rest.first().map(Word::as_str));
            options::take(&mut words, valued, |argument| match argument {
                Argument::Flag(flag) => {
                    let is_switch = among(&flag.name, SWITCHES) || flag.name.starts_with("--no-");
                    after_option = flag.value.is_none() && !is_switch && name != "git" && !line.is_a_list;
                    line.operands.extend(
                        flag.value.filter(|_| name != "git").map(|text| Operand { text, after_option: true }),
                    );
                    line.flags.push((flag.name, flag.value.or(next)));
                }
                // cargo's `+nightly` is no subcommand.
                Argument::Operand(text) => {
                    let after_option = was_after_option || name == "cargo" && text.starts_with('+');
                    line.may_hide_flags |= text == WORDS && line.operands.len() <= 1;
                    line.operands.push(Operand { text, after_option });
                }
            });
            // `-auto-approve` and `-name` are single flags.
            if word.len() > 2 && word.starts_with('-') && !word.starts_with("--") {
                let (name, value) =
                    word.split_once('=').map_or((word.as_str(), next), |(name, value)| (name, Some(value)));
                line.flags.push((name.into(), value));
            }
        }
        if subcommand.is_some_and(|subcommand| subcommand == "push") {
            line.spell_out_refspecs();
        }
        line
    }

    /// In a push, `+main` forces, `:main` deletes, and `HEAD:main` names the branch `main`.
    fn spell_out_refspecs(&mut self) {
        for Operand { text, .. } in self.operands.iter_mut().skip(2) {
            let implied =
                [('+', "--force"), (':', "--delete")].into_iter().filter(|(sign, _)| text.starts_with(*sign));
            self.flags.extend(implied.map(|(_, flag)| (flag.into(), None)));
            *text = git::destination(text);
        }
    }
}
