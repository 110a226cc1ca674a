//! Recognizes the English phrases whose meaning is clear enough to become a rule.

use regex::{Captures, Regex};

use super::intent::{Intent, Subject, SubjectKey};
use super::subjects::{self, WELL_KNOWN_PROGRAMS, commands, forbidden_code, paths};

/// The parts that several patterns share, by the placeholder that stands for them.
const PARTS: &[(&str, &str)] = &[
    (
        "{NOT}",
        r"{START}(?:never|do not|don['’]t|must not|should not)(?: ever| manually| directly)?",
    ),
    // An order starts a clause. After a subject, "never" describes what something else does.
    (
        "{START}",
        r"(?:^\W*|[:;,(—–-] ?|\byou (?:must |should )?|\bplease )",
    ),
    (
        "{LIST}",
        r"({ITEM}(?:(?:,? or |,? and |, | ?/ ?| nor ){ITEM})*)",
    ),
    ("{ITEM}", r"(?:`[^`]+`|\b(?:{PROGRAMS})\b)"),
    (
        "{GITHUB}",
        r"(?:create a release|comment on an issue|(?:open|create|merge) (?:a )?(?:PR|pull request)s?)",
    ),
    // Any other noun would make the sentence be about a part of the file.
    (
        "{FILES}",
        r"(?: (?:the|any|anything|an|a|existing|generated|auto-generated|files?|code|contents|folder|directory|in|inside|under|from|of|directly|manually))*",
    ),
];
const UNLESS_APPROVED: &str = r"\b(?:without|unless|until)(?: \S+){0,4} (?:approv|ask|permission|confirm|request|told|consent|instruct)";
/// Words that make a sentence hold only sometimes, which a draft would get wrong.
const CONDITION: &str =
    r"\b(?:without|unless|until|before|after|when|whenever|while|if|except|only for|but)\b";
/// What can follow a phrase in its clause and leave its meaning whole.
const HARMLESS_END: &str = r"^(?: (?:files?|folders?|director(?:y|ies)|branch(?:es)?|commands?|commits?|statements?|trailers?|syntax|directly|manually|by hand|yourself|ever|anywhere|at all))*(?:\s*(?:$|[.;:!,()—–]|- )| (?:because|as|since|instead|without|unless|until)\b)";
/// Words before a phrase that limit it to some place or purpose.
const SCOPE: &str = r"\b(?:in|inside|within|under|for|on|during)\b";

type Interpret = fn(&Captures<'_>) -> Option<Intent>;

/// Each phrase's pattern and what it means, in the order that they are tried.
const PHRASES: &[(&str, Interpret)] = &[
    (
        r"{NOT} (?:use |run )?force[- ]push(?:es)?( to `?(?:main|master)\b`?)?",
        force_push,
    ),
    (r"{NOT} amend", |_| {
        Some(git("commit --amend").allowing("git commit"))
    }),
    (r"{NOT} (?:use|pass|commit with) `?--no-verify`?", |_| {
        Some(git("commit --no-verify").allowing("git commit"))
    }),
    (
        r"{NOT} (commit|push|commit or push|push or commit)(?: directly| changes| straight)* (?:to|on) (?:the )?`?(main|master|develop|trunk)\b`?",
        |found| Some(on_branch(git(&found[1]), &found[2])),
    ),
    (
        r"{NOT} (commit|push|commit or push|push or commit)(?: changes| code| anything)?(?:\.?$|(?P<end>) (?:without|unless|until))",
        |found| Some(git(&found[1]).allowing("git status")),
    ),
    (
        r"{NOT} ({GITHUB}(?:,? (?:or |and )?{GITHUB})*)\b",
        |found| github_commands(&found[1]),
    ),
    (
        r"{START}(?:no|(?:never|do not|don['’]t) (?:add|include)(?: an?)?|and no) `?co-authored-by:?`?",
        |_| {
            let subject = Subject::new("(?im)^co-authored-by:", "Co-Authored-By: A");
            Some(Intent::new(SubjectKey::Message, vec![subject]))
        },
    ),
    (
        r"{START}(?:always |must )?(?:run|pass) {LIST} before (?:you |every |each |any |a )?(commit|push)\w*",
        |found| {
            Some(
                commands(SubjectKey::Validate, &found[1])?
                    .with_option("on", found[2].to_lowercase()),
            )
        },
    ),
    (
        r"{START}(?:always |only )?use {LIST}(?: only)?(?:[,;]| -| —)? \(?(?:not|never(?: use)?|instead of|rather than) {LIST}",
        |found| replacement(&found[1], &found[2]),
    ),
    (r"{NOT} (?:run|execute) {LIST}", |found| {
        commands(SubjectKey::Command, &found[1])
    }),
    (r"{NOT} use (?:a )?bare `except:?`", |_| {
        let subject = Subject::new(r"^\s*except\s*:", "except:");
        Some(Intent::new(SubjectKey::Adds, vec![subject]).allowing("except OSError:"))
    }),
    (
        r"(?:{NOT} (?:use|call|leave)|{START}(?:forbidden:|no)) {LIST}",
        |found| forbidden_code(&found[1]),
    ),
    (r"{START}avoid(?: using)? {LIST}", |found| {
        Some(Intent {
            is_too_wide: true,
            ..forbidden_code(&found[1])?
        })
    }),
    (
        r"{NOT} (?:hand[- ])?(edit|modify|change|touch|delete|write to)(?: or (?:edit|modify|delete))?{FILES} {LIST}",
        |found| {
            let only_deleting = found[1].eq_ignore_ascii_case("delete");
            Some(Intent {
                allow_new: only_deleting || found[0].to_lowercase().contains(" existing "),
                // No rule tells deleting a file from editing it.
                is_too_wide: only_deleting,
                ..paths(SubjectKey::Write, &found[2])?
            })
        },
    ),
    (r"{NOT} (?:read|open|print){FILES} {LIST}", |found| {
        paths(SubjectKey::Read, &found[1])
    }),
    (r"{NOT} (?:commit|check in){FILES} {LIST}", |found| {
        Some(paths(SubjectKey::Write, &found[1])?.with_option("on", "commit"))
    }),
];

pub struct PhraseMatcher {
    phrases: Vec<(Regex, Interpret)>,
    unless_approved: Regex,
    condition: Regex,
    harmless_end: Regex,
    scope: Regex,
}

impl PhraseMatcher {
    pub fn new() -> Self {
        Self {
            phrases: PHRASES
                .iter()
                .map(|&(pattern, interpret)| (compile(pattern), interpret))
                .collect(),
            unless_approved: compile(UNLESS_APPROVED),
            condition: compile(CONDITION),
            harmless_end: compile(HARMLESS_END),
            scope: compile(SCOPE),
        }
    }

    /// What the sentence means, unless it has a condition that a rule cannot express.
    pub fn interpret(&self, sentence: &str) -> Option<Intent> {
        let mut intent = self.first_match(sentence)?;
        intent.asks = self.unless_approved.is_match(sentence);

        // A rule can express two conditions: "without approval", and the "before" of a validation.
        let expressed = usize::from(intent.asks) + usize::from(intent.key == SubjectKey::Validate);
        let outside_code = sentence.split('`').step_by(2);
        let conditions = outside_code.flat_map(|prose| self.condition.find_iter(prose));
        (conditions.count() <= expressed).then_some(intent)
    }

    fn first_match(&self, sentence: &str) -> Option<Intent> {
        for (regex, interpret) in &self.phrases {
            let Some(found) = regex.captures(sentence) else {
                continue;
            };
            let Some(mut intent) = interpret(&found) else {
                continue;
            };
            let before = &sentence[..found.get_match().start()];
            let rest = &sentence[found.name("end").unwrap_or(found.get_match()).end()..];
            let is_narrowed = !self.harmless_end.is_match(rest) || self.scope.is_match(before);
            if is_narrowed && (intent.key.takes_paths() || intent.key == SubjectKey::Validate) {
                continue;
            }
            // "Never run `pytest` directly" allows a script or a runner to run it.
            let allows_runners = intent.key == SubjectKey::Command
                && rest.starts_with(" directly")
                && intent.options.is_empty();
            intent.is_too_wide |= is_narrowed || allows_runners;
            return Some(intent);
        }
        None
    }
}

fn compile(pattern: &str) -> Regex {
    let mut pattern = pattern.to_owned();
    for (placeholder, part) in PARTS {
        pattern = pattern.replace(placeholder, part);
    }
    let pattern = pattern.replace("{PROGRAMS}", &WELL_KNOWN_PROGRAMS.join("|"));
    Regex::new(&format!("(?i){pattern}")).expect("the built-in patterns are valid")
}

/// Turns "commit or push" into `git commit` and `git push`.
fn git(subcommands: &str) -> Intent {
    let subcommands = subcommands.to_lowercase();
    let subjects = subcommands
        .split(" or ")
        .map(|name| Subject::literal(&format!("git {name}")));
    Intent::new(SubjectKey::Command, subjects.collect())
}

fn force_push(found: &Captures<'_>) -> Option<Intent> {
    let subject = Subject::new("git push --force*", "git push -f");
    let intent = Intent::new(SubjectKey::Command, vec![subject]).allowing("git push");
    match found.get(1) {
        Some(target) => Some(on_branch(
            intent,
            target.as_str().rsplit(' ').next()?.trim_matches('`'),
        )),
        None => Some(intent),
    }
}

fn on_branch(mut intent: Intent, branch: &str) -> Intent {
    for subject in &mut intent.subjects {
        subject.example = format!("git switch {branch} && {}", subject.example);
        if subject.pattern.starts_with("git push") {
            subject.example = format!("{} origin {branch}", subject.example);
        }
    }
    intent
        .with_option("branch", branch)
        .allowing("git push origin fix")
}

fn github_commands(activities: &str) -> Option<Intent> {
    const COMMANDS: &[(&str, &str)] = &[
        ("create a release", "gh release create"),
        ("comment on an issue", "gh issue comment"),
        ("merge ", "gh pr merge"),
        ("open ", "gh pr create"),
        ("create p", "gh pr create"),
        ("create a p", "gh pr create"),
    ];
    let activities = activities.to_lowercase();
    let named = COMMANDS
        .iter()
        .filter(|(words, _)| activities.contains(words));
    let subjects: Vec<_> = named
        .map(|(_, command)| Subject::literal(command))
        .collect();
    (!subjects.is_empty())
        .then(|| Intent::new(SubjectKey::Command, subjects).allowing("gh pr view"))
}

/// "Use this, not that."
fn replacement(wanted: &str, unwanted: &str) -> Option<Intent> {
    let mut intent = forbidden_code(unwanted)?;
    let first_wanted = *subjects::items(wanted).first()?;
    if intent.key == SubjectKey::Command && !subjects::is_command(first_wanted) {
        return None;
    }
    // Advice on any other program is often about the commands that go into scripts.
    let mut programs = intent
        .subjects
        .iter()
        .filter_map(|subject| subject.pattern.split(' ').next());
    intent.is_too_wide = intent.key == SubjectKey::Command
        && !programs.all(|name| name == "git" || WELL_KNOWN_PROGRAMS.contains(&name));
    // `uv run pytest` runs `pytest`, and `uv` can run `python`.
    let is_runner =
        first_wanted.contains(" run") || first_wanted.contains(" exec") || first_wanted == "uv";
    if intent.key == SubjectKey::Command && is_runner {
        intent = intent.with_option("except", first_wanted);
    }
    Some(
        intent
            .with_option("instead", format!("Use {wanted}."))
            .allowing(first_wanted),
    )
}
