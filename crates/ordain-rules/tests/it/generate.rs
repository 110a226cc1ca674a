//! Random shell commands that are safe to run: they call only stubs and builtins, and
//! name no absolute path.

use std::ops::Range;

use fastrand::Rng;
use ordain_system::Env;

/// In each form, `§` is a command, `¶` the same in quotes for a nested shell, and `µ` a fresh name.
#[rustfmt::skip]
const COMPOUND_FORMS: &[&str] = &[
    "§; §", "§ && §", "§ || §", "§ | §", "§ |& §", "§\n§", "§ &\nwait", "! §", "( § )", "{ §; }", "{ §; } 2>&1 >log", "§ # §",
    "§ && \\\n§", "if §; then §; else §; fi", "if false; then :; elif §; then §; fi", "for µ in a b; do §; done",
    "while §; do §; break; done", "until §; do break; done", "for ((µ = 0; µ < 1; µ++)); do §; done",
    "case a in b) §;; a) §;& *) §;; esac", "case $( § ) in *) ;; esac", "µ() { §; }; µ", "function µ { §; }\nµ", "µ() ( § ); µ",
    "echo $( § )", "echo \"a $( § ) b\"", "µ=$( § )", "export µ=\"$( § )\"", "µ=(a \"$( § )\")", "echo ${µ:-$( § )}",
    "echo \"${µ:=\"$( § )\"}\"", "µ=a; echo ${µ/a/$( § )}", "µ=a; echo ${µ#$( § )}", "echo $(( $( § ) + 0 ))", "(( $( § ) 1 ))",
    "[[ -z $( § ) ]]", "[[ a == $( § ) || a =~ $( § ) ]]", "cat <( § )", "echo >\"log$( § )\"", "cat <<< \"$( § )\"",
    "cat <<µ\n a $( § ) '$( § )'\nµ\n:", "cat <<'µ'\n§\nµ\n:", "cat <<-µ | sh\n\t§\n\tµ\n:", "bash <<'µ'\n§\nµ\n:", "time §",
    "echo ¶", "sh -c ¶", "bash -ec ¶", "eval ¶", "µ=¶; eval \"$µ\"", "echo ¶ | bash", "printf '%s\\n' ¶ > µ.sh; . ./µ.sh",
    "bash <<< ¶", "( trap ¶ EXIT )", "env A=1 sh -c ¶", "echo a | xargs sh -c ¶", "source <(echo ¶)", "sh -c '\"$@\"' - sh -c ¶",
    "cd sub; §; cd ..",
];
/// Commands that push, or set variables by which a later one may. A word in `‹›` is respelled.
#[rustfmt::skip]
const POSSIBLE_PUSHES: &[&str] = &[
    "‹git› ‹push›", "‹git› ‹push› origin main", "‹git› -C . ‹push›", "command ‹git› ‹push›", "env A=1 ‹git› ‹push›", "A=1 ‹git› 2>log ‹push›",
    "echo ‹push› | xargs ‹git›", "µ='git push'; $µ", "µ=(git push); \"${µ[@]}\"", "set -- git push; \"$@\"", "µ() { \"$@\"; }; µ git push",
    "git $x", "git \"${x:-status}\"", "$y git push", "x=push", "x=status", "y=echo", "y=", "unset x y", "read x <<< push", "for x in push status; do :; done",
    "printf -v x push", "declare x=push", ": ${x:=push}", "x=$(echo push)", "x+=sh", "x=pu",
];
const HARMLESS_COMMANDS: &[&str] = &[
    "true",
    "false",
    "git status",
    "git stash push",
    "echo git push",
    "echo 'a)' \"b'\" \\(",
    "test -e log",
];
/// Text that [`mutated`] inserts.
#[rustfmt::skip]
const NOISE: &[&str] = &[
    "'", "\"", "`", "\\", "\\\n", "\n", " ", "\t", ";", "&", "|", "(", ")", "{", "}", "$", "$(", "${", "$((", "<", "<<", "#", "=", "*", "[", "]",
    ",", "!", "é", "\r", "$'", "''", "\\`",
];

/// A random command whose compound forms nest up to `depth` deep.
pub fn command(rng: &mut Rng, depth: usize) -> String {
    command_with(rng, depth, None)
}

/// Forms of another shell, which are mixed with those of bash.
pub struct ExtraForms {
    pub compound: &'static [&'static str],
    pub pushes: &'static [&'static str],
}

pub fn command_with(rng: &mut Rng, depth: usize, extra: Option<&ExtraForms>) -> String {
    let templates = match (depth, rng.u8(..8), extra) {
        (0, 0..2, Some(extra)) => extra.pushes,
        (1.., 4.., Some(extra)) => extra.compound,
        (0, 0..3, _) => POSSIBLE_PUSHES,
        (0, ..) => HARMLESS_COMMANDS,
        (_, 0, _) => return echo_in_backticks(&command_with(rng, depth - 1, extra)),
        _ => COMPOUND_FORMS,
    };
    let template = rng.choice(templates).unwrap();
    let name = format!("v{}", rng.u32(..));
    let mut text = template
        .replace('µ', &name)
        .replace("‹git›", &respell(rng, "git"))
        .replace("‹push›", &respell(rng, "push"));
    while let Some(at) = text.find(['§', '¶']) {
        let inner_depth = rng.usize(..depth);
        let mut inner = command_with(rng, inner_depth, extra);
        if text.remove(at) == '¶' {
            inner = quote(rng, &inner);
        }
        text.insert_str(at, &inner);
    }
    text
}

fn echo_in_backticks(code: &str) -> String {
    format!("echo `{}`", escape(code, &['\\', '`', '$']))
}

/// Puts a backslash before each of the `special` characters.
fn escape(code: &str, special: &[char]) -> String {
    let mut escaped = String::new();
    for c in code.chars() {
        if special.contains(&c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// The text with a few characters added or taken away.
pub fn mutated(rng: &mut Rng, mut text: String) -> String {
    for _ in 0..rng.usize(1..4) {
        let at = text.floor_char_boundary(rng.usize(..=text.len()));
        if rng.u8(..3) == 0 && at < text.len() {
            text.remove(at);
        } else {
            text.insert_str(at, rng.choice(NOISE).unwrap());
        }
    }
    text
}

/// Shell code that expands to `word`.
fn respell(rng: &mut Rng, word: &str) -> String {
    let (start, end) = word.split_at(rng.usize(1..word.len()));
    match rng.u8(..14) {
        0 => format!("'{start}'\"{end}\""),
        1 => format!("{start}\\{end}"),
        2 => format!("{start}\\\n{end}"),
        3 => format!("$'\\x{:x}'{}", word.as_bytes()[0], &word[1..]),
        4 => format!("$(echo {start}){end}"),
        5 => format!("{start}${{unset:-{end}}}"),
        6 => format!("{{{word},}}"),
        7 => format!("\"{start}\\\n{end}\""),
        _ => word.into(),
    }
}

/// The code as one word, in single or double quotes.
fn quote(rng: &mut Rng, code: &str) -> String {
    if rng.bool() {
        format!("'{}'", code.replace('\'', r"'\''"))
    } else {
        format!("\"{}\"", escape(code, &['\\', '"', '$', '`']))
    }
}

/// The seeds to try: the first `default_count`, or the range in `ORDAIN_SEEDS`, such as
/// `1000..50000`.
pub fn seeds(default_count: u64) -> Range<u64> {
    let env = Env::current();
    let range = env
        .get("ORDAIN_SEEDS")
        .and_then(|range| range.to_str()?.split_once(".."));
    match range {
        Some((from, to)) => from.parse().unwrap()..to.parse().unwrap(),
        None => 0..default_count,
    }
}
