//! Random shell commands that are safe to run: they call only stubs and builtins, and name no absolute path.

use fastrand::Rng;

/// In each form, `§` is a command, `¶` the same in quotes for a nested shell, and `µ` a fresh name.
#[rustfmt::skip]
const FORMS: &[&str] = &[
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
#[rustfmt::skip]
const CALLS: &[&str] = &[
    "‹git› ‹push›", "‹git› ‹push› origin main", "‹git› -C . ‹push›", "command ‹git› ‹push›", "env A=1 ‹git› ‹push›", "A=1 ‹git› 2>log ‹push›",
    "echo ‹push› | xargs ‹git›", "µ='git push'; $µ", "µ=(git push); \"${µ[@]}\"", "set -- git push; \"$@\"", "µ() { \"$@\"; }; µ git push",
    "git $x", "git \"${x:-status}\"", "$y git push", "x=push", "x=status", "y=echo", "y=", "unset x y", "read x <<< push", "for x in push status; do :; done",
    "printf -v x push", "declare x=push", ": ${x:=push}", "x=$(echo push)", "x+=sh", "x=pu",
];
const OTHERS: &[&str] = &[
    "true",
    "false",
    "git status",
    "git stash push",
    "echo git push",
    "echo 'a)' \"b'\" \\(",
    "test -e log",
];
#[rustfmt::skip]
const NOISE: &[&str] = &[
    "'", "\"", "`", "\\", "\\\n", "\n", " ", "\t", ";", "&", "|", "(", ")", "{", "}", "$", "$(", "${", "$((", "<", "<<", "#", "=", "*", "[", "]",
    ",", "!", "é", "\r", "$'", "''", "\\`",
];

pub fn command(rng: &mut Rng, depth: usize) -> String {
    let form = match (depth, rng.u8(..8)) {
        (0, 0..3) => rng.choice(CALLS),
        (0, _) => rng.choice(OTHERS),
        (_, 0) => {
            return format!(
                "echo `{}`",
                command(rng, depth - 1)
                    .replace('\\', r"\\")
                    .replace('`', r"\`")
                    .replace('$', r"\$")
            );
        }
        _ => rng.choice(FORMS),
    };
    let name = format!("v{}", rng.u32(..));
    let mut text = form
        .unwrap()
        .replace('µ', &name)
        .replace("‹git›", &spelled(rng, "git"))
        .replace("‹push›", &spelled(rng, "push"));
    while let Some((at, hole)) = text
        .match_indices(['§', '¶'])
        .next()
        .map(|(at, hole)| (at, hole.to_owned()))
    {
        let depth = rng.usize(..depth);
        let inner = command(rng, depth);
        text.replace_range(
            at..at + hole.len(),
            &if hole == "§" {
                inner
            } else {
                quoted(rng, &inner)
            },
        );
    }
    text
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

fn spelled(rng: &mut Rng, word: &str) -> String {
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

fn quoted(rng: &mut Rng, code: &str) -> String {
    if rng.bool() {
        format!("'{}'", code.replace('\'', r"'\''"))
    } else {
        format!(
            "\"{}\"",
            code.replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('$', r"\$")
                .replace('`', r"\`")
        )
    }
}

/// The seeds to try: a fixed few, or the range in `ORDAIN_SEEDS`, such as `1000..50000`.
pub fn seeds(by_default: u64) -> std::ops::Range<u64> {
    let env = ordain_system::Env::current();
    let given = env
        .get("ORDAIN_SEEDS")
        .and_then(|range| range.to_str()?.split_once(".."));
    given.map_or(0..by_default, |(from, to)| {
        from.parse().unwrap()..to.parse().unwrap()
    })
}
