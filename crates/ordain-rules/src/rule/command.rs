//! Command patterns: a program, the operands that follow it in order, and flags that may stand anywhere.

use std::cell::OnceCell;
use std::sync::OnceLock;

use super::spellings::{
    FORCED, SWITCHES, SYNONYMS, Spelling, {self},
};
use crate::action::GitStage;
use crate::decide::Match;
use crate::shell::options::{
    Argument, {self},
};
use crate::shell::programs::{
    git, {self},
};
use crate::word::{
    ShellWord, WORDS, among, wildcard_match, {self},
};

/// A value of `command`.
#[derive(Debug)]
pub struct CommandPattern {
    text: String,
    program: String,
    arguments: Vec<String>,
    forms: OnceLock<Vec<Form>>,
}

#[derive(Debug)]
struct Form {
    program: String,
    operands: Vec<String>,
    /// How many of the operands are subcommands.
    depth: usize,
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
        words
            .iter()
            .try_for_each(|word| ordain_system::glob::validate(word))?;
        let mut words = words.into_iter();
        let program = words.next().unwrap_or_default();
        if program.contains('=') {
            return Err("it must start with a program, not with a variable".into());
        }
        let program = word::base_name(&program).into();
        Ok(Self {
            text,
            program,
            arguments: words.collect(),
            forms: OnceLock::new(),
        })
    }

    /// The ways to write what it names, of which the first is its own.
    fn forms(&self) -> &[Form] {
        self.forms
            .get_or_init(|| Form::all(&self.program, &self.arguments))
    }

    /// As written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it is a commit or a push that git's hooks can recognise from what git tells them.
    pub(super) fn is_seen_at(&self, stage: GitStage) -> bool {
        let (subcommand, flags) = match stage {
            GitStage::Commit => ("commit", ""),
            GitStage::Push => ("push", "-f --force --force* -d --delete"),
        };
        let own = &self.forms()[0];
        own.program == "git"
            && own.operands.first().is_none_or(|first| first == subcommand)
            && own.flags.iter().all(|flag| among(flag, flags))
    }

    /// Whether each of its plain words occurs somewhere in the text.
    pub(crate) fn is_mentioned_in(&self, text: &str) -> bool {
        self.forms().iter().any(|form| {
            let words = form.operands.iter().chain([&form.program]);
            words
                .filter(|word| !word.contains(['*', '?', '[', '{']))
                .all(|word| text.contains(word))
        })
    }

    pub(crate) fn matches(&self, command: &Command) -> Match {
        if spellings::programs(&self.program).all(|program| command.runs(program) == Match::No) {
            return Match::No;
        }
        self.forms()
            .iter()
            .map(|form| form.matches(command))
            .max()
            .unwrap_or_default()
    }
}

/// A pattern's program with its operands, and its flags with their values.
fn sort_out<'a>(
    program: &'a str,
    mut arguments: &'a [String],
    takes_value: impl Fn(&str) -> bool,
) -> (Vec<&'a str>, Vec<String>) {
    let is_flag = |word: &str| word.starts_with('-') && word != "-";
    let (mut words, mut flags) = (vec![program], Vec::new());
    while let Some(word) = arguments.split_off_first() {
        match arguments {
            _ if word == "--" => {
                // Before a wildcard, only the `--` tells what is meant: files, say, and not a branch.
                flags.extend(
                    arguments
                        .first()
                        .is_none_or(|next| next == "*")
                        .then(|| word.clone()),
                );
                words.extend(arguments.iter().map(String::as_str));
                break;
            }
            _ if !is_flag(word) => words.push(word),
            [value, rest @ ..] if takes_value(word) && !is_flag(value) => {
                flags.push(format!("{word}={value}"));
                arguments = rest;
            }
            _ => flags.push(word.clone()),
        }
    }
    (words, flags)
}

/// Whether an option that takes a value does so under every subcommand, so that the value is never an operand.
fn has_known_options(program: &str) -> bool {
    among(program, "npm pnpm yarn bun") || programs::takes_a_list(program)
}

fn is_switch(flag: &str) -> bool {
    among(flag, SWITCHES) || flag.starts_with("--no-")
}

impl Form {
    fn all(program: &str, arguments: &[String]) -> Vec<Self> {
        // The word after an option may be an operand or the option's value, so both readings are kept.
        let valued = if has_known_options(program) {
            programs::lookup(program).valued
        } else {
            ""
        };
        let mut readings = vec![
            sort_out(program, arguments, |flag| among(flag, valued)),
            sort_out(program, arguments, |flag| {
                !is_switch(flag) && !flag.contains('=')
            }),
        ];
        readings.dedup();
        let forms = readings.into_iter().flat_map(|(words, flags)| {
            Spelling::all(words)
                .into_iter()
                .map(move |Spelling { words, depth }| Self {
                    program: words[0].into(),
                    operands: words[1..].iter().map(|&word| word.into()).collect(),
                    depth,
                    flags: flags.clone(),
                })
        });
        forms.collect()
    }

    fn matches(&self, command: &Command) -> Match {
        let program = command.runs(&self.program);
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
            level => self
                .flags
                .iter()
                .map(|flag| self.matches_flag(flag, line))
                .fold(level, Match::min),
        }
    }

    /// Subcommands must come first. Later operands may have others between them, but an option's value or an
    /// unknown word counts only where it could just as well be the next operand.
    fn matches_operands(&self, line: &Line) -> Match {
        // The best match so far of each count of operands: with nothing but values between them, and with anything.
        let mut best = vec![(Match::No, Match::No); self.operands.len() + 1];
        best[0] = (Match::Yes, line.is_a_list.into());
        for Operand { text, after_option } in &line.operands {
            let is_blank = word::is_blank(text);
            for count in (0..best.len()).rev() {
                let (tight, loose) = best[count];
                let may_stray =
                    !after_option && (line.is_a_list || count >= self.depth && !is_blank);
                let reached = if may_stray { tight.max(loose) } else { tight };
                let wanted = self.operands.get(count);
                // A name between two subcommands, as of a workspace, is one word.
                let is_name = count + 1 < self.depth && wanted.is_some_and(|wanted| wanted == "*");
                if *text == WORDS && !after_option && !is_name {
                    best[count..]
                        .iter_mut()
                        .for_each(|(_, loose)| *loose = reached.min(Match::Maybe).max(*loose));
                } else if let Some(wanted) = wanted.filter(|_| !(*after_option && is_blank)) {
                    let same = self
                        .spellings(wanted)
                        .map(|wanted| compare(wanted, text))
                        .max()
                        .unwrap_or(Match::No);
                    let next = &mut best[count + 1];
                    *next = (next.0.max(tight.min(same)), next.1.max(reached.min(same)));
                }
                if !after_option {
                    best[count].0 = Match::No;
                }
            }
        }
        if self.operands.is_empty() {
            Match::Yes
        } else {
            best[self.operands.len()].1
        }
    }

    fn matches_flag(&self, flag: &str, line: &Line) -> Match {
        let (name, value) = flag
            .split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value)));
        let one = |name: &str| {
            let given = |(actual, actual_value): &(String, Option<&str>)| {
                let abbreviates = |full: &str| full != name || self.is_listed(name);
                let is_short_for = |full: &str| {
                    actual.len() > 4 && full.starts_with(actual.as_str()) && abbreviates(full)
                };
                let same = |wanted: &str| {
                    if is_short_for(wanted) {
                        Match::Yes
                    } else {
                        compare(wanted, actual)
                    }
                };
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
        let apart = letters.and_then(|letters| {
            letters
                .chars()
                .map(|letter| one(&format!("-{letter}")))
                .min()
        });
        let may_be_hidden = line.may_hide_flags && !self.operands.is_empty() && name != "--";
        one(name)
            .max(apart.unwrap_or(Match::No))
            .max(Match::from(may_be_hidden).min(Match::Maybe))
    }

    fn spellings<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        self.synonyms(word)
            .flat_map(str::split_ascii_whitespace)
            .chain([word])
    }

    fn is_listed(&self, word: &str) -> bool {
        self.synonyms(word).next().is_some()
    }

    fn synonyms<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        let applies = |command: &str| {
            let rest = command.strip_prefix(&self.program);
            rest.is_some_and(|rest| {
                rest.is_empty()
                    || self
                        .operands
                        .first()
                        .is_some_and(|own| rest.strip_prefix(' ') == Some(own))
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
        Some(str::trim_end_matches(path, '/').trim_start_matches("./"))
            .filter(|path| !path.is_empty())
    };
    if wildcard_match(wanted, actual)
        || trimmed(wanted).is_some_and(|wanted| Some(wanted) == trimmed(actual))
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
    arguments: &'a [ShellWord],
    line: OnceCell<Line<'a>>,
}

impl<'a> Command<'a> {
    pub fn new(words: &'a [ShellWord]) -> Self {
        let (program, arguments) = words
            .split_first()
            .map_or(("", words), |(first, rest)| (first, rest));
        Self {
            name: word::base_name(program),
            plain: programs::plain_name(program),
            arguments,
            line: OnceCell::new(),
        }
    }

    fn runs(&self, program: &str) -> Match {
        let named = |name| match name {
            _ if word::is_known(name) => wildcard_match(program, name).into(),
            _ => compare(program, name),
        };
        named(self.plain).max(if self.name == self.plain {
            Match::No
        } else {
            named(self.name)
        })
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
        let valued = subcommand.map_or_else(
            || programs::lookup(name).valued,
            |subcommand| git::valued(subcommand),
        );
        let mut line = Self {
            is_a_list: programs::takes_a_list(name),
            ..Self::default()
        };
        let mut after_option = false;
        while let Some((word, rest)) = words.split_first() {
            if word == "--" {
                line.flags.push((word.clone(), None));
                line.operands.extend(rest.iter().map(|text| Operand {
                    text,
                    after_option: false,
                }));
                break;
            }
            let (was_after_option, next) = (
                std::mem::take(&mut after_option),
                rest.first().map(ShellWord::as_str),
            );
            options::take(&mut words, valued, |argument| match argument {
                Argument::Flag(flag) => {
                    let is_exact = name == "git" || line.is_a_list;
                    after_option = flag.value.is_none() && !is_switch(&flag.name) && !is_exact;
                    let value = flag
                        .value
                        .filter(|_| name != "git" && !has_known_options(name));
                    line.operands.extend(value.map(|text| Operand {
                        text,
                        after_option: true,
                    }));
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
                let (name, value) = word
                    .split_once('=')
                    .map_or((word.as_str(), next), |(name, value)| (name, Some(value)));
                line.flags.push((name.into(), value));
            }
        }
        match subcommand.map(ShellWord::as_str) {
            Some("push") => line.spell_out_refspecs(),
            Some("branch") => line.spell_out_force(),
            _ => {}
        }
        line
    }

    /// `-D` is `-d` with `-f`, and the other way round.
    fn spell_out_force(&mut self) {
        for (forced, plain) in FORCED {
            let has = |flag: &str| {
                let mut own = SYNONYMS.iter().filter(|(command, same)| {
                    matches!(*command, "git" | "git branch") && among(flag, same)
                });
                own.any(|(_, same)| self.flags.iter().any(|(name, _)| among(name, same)))
            };
            if self.flags.iter().any(|(name, _)| name == forced) || has(plain) && has("-f") {
                self.flags
                    .extend([forced, plain, "-f"].map(|flag| (flag.into(), None)));
            }
        }
    }

    /// In a push, `+main` forces, `:main` deletes, and `HEAD:main` names the branch `main`.
    fn spell_out_refspecs(&mut self) {
        for Operand { text, .. } in self.operands.iter_mut().skip(2) {
            let implied = [('+', "--force"), (':', "--delete")]
                .into_iter()
                .filter(|(sign, _)| text.starts_with(*sign));
            self.flags
                .extend(implied.map(|(_, flag)| (flag.into(), None)));
            *text = git::destination(text);
        }
    }
}
