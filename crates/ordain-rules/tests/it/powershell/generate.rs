//! Random PowerShell commands that are safe to run: they call only a stub and cmdlets, and name no
//! absolute path.

use fastrand::Rng;

/// In each form, `§` is a command, `¶` the same as a string, and `µ` a fresh name.
#[rustfmt::skip]
const COMPOUND_FORMS: &[&str] = &[
    "§; §", "§\n§", "§\r\n§", "$( § ) && $( § )", "$( § ) | Out-Null", "$( § )\n  | Out-Null", "& { § }", ". { § }", "@( § )",
    "<# a #> §", "§ # git push\n", "if ($true) { § } else { § }", "if ($false) {}\nelseif ($( § ) -eq 9) {} else { § }",
    "foreach ($µ in 1) { § }", "for ($µ = 0; $µ -lt 1; $µ++) { § }", "do { § } until ($true)", "1 | % { § }", "1 | ? { § }",
    "(,1).ForEach({ § })", "switch ('a') { b { § } a { § } }", "switch (1) { { § } {} default { § } }", "try { § } catch { § }",
    "try { throw 1 } catch [Exception] { § } finally { § }", "function µ { § }; µ", "function µ($a = $( § )) {}; µ",
    "filter µ { § }; 1 | µ", "function µ { param([scriptblock]$Do) & $Do }; µ -d { § }", "$µ = { § }; & $µ", "$µ = { § }; $µ.Invoke()",
    "$µ = $( § )", "\"a $( § ) b\"", "echo a$( § )b", "$µ = @{ a = $( § ) }", "$true ? $( § ) : 0", "$null ?? $( § )",
    "[void]$( § )", "$( § ) > log", "$( § ) 2>&1 >$null", "@\"\n$( § )\n\"@", "Invoke-Command { § }", "Measure-Command -Ex { § }",
    "1 | select @{ n = 'a'; e = { § } }", "echo ¶", "iex ¶", "¶ | Invoke-Expression", "$µ = ¶; iex -c $µ",
    "& ([scriptblock]::Create(¶))",
];

/// In each, `¤` is one of [`GIT`] and `‡` one of [`PUSH`].
#[rustfmt::skip]
pub const PUSHES: &[&str] = &[
    "¤ ‡", "¤ ‡ origin main", "¤ -C . ‡", "¤ `\n ‡", "¤ status", "echo git ‡", "git --% push\n", "$µ = '-C', '.', 'push'; ¤ @µ",
    "$µ = @('-C'); $µ += '.', 'push'; ¤ $µ", "$µ = 'status'; if ($true) { $µ = 'push' }; ¤ $µ", "$env:µ = 'push'; ¤ $env:µ",
    "Set-Alias µ git; µ ‡", "function µ { git @args }; µ ‡", "function µ($a, $b) { git $b }; µ -b ‡ status", "echo ‡ | % { git $_ }",
    "$µ = @{ FilePath = 'git'; ArgumentList = '-C . push'; Wait = $true }; Start-Process @µ", "sh -c 'git push'",
];
#[rustfmt::skip]
const GIT: &[&str] = &["git", "& git", "& 'git'", ". git", "g`it", "& ('g' + 'it')", "& (gcm git)", "&“git”"];
#[rustfmt::skip]
const PUSH: &[&str] = &[
    "push", "'push'", "\"push\"", "pu'sh'", "pu`sh", "('pu' + 'sh')", "$('push')", "\"pu$('sh')\"", "('{0}sh' -f 'pu')",
    "('p', 'ush' -join '')", "('a', 'push')[1]", "@{ a = 'push' }.a", "‘push’",
];

/// In each, `†` is one of [`PATHS`].
#[rustfmt::skip]
#[cfg(unix)]
pub const WRITES: &[&str] = &[
    "Set-Content † x", "Set-Content -Va x -Pat †", "ac -LiteralPath † x", "'x' > †", "'x' *>> †", "'x' | Out-File † -App",
    "'x' | Tee-Object -File †", "clc †", "ri † -fo", "Remove-Item -Path:† -WhatIf", "gi † | del", "(Get-Item †).Delete()",
    "Copy-Item source.txt †", "cpi -Dest † source.txt", "Move-Item † moved.txt -Force", "ren † b.txt", "ni † -Force -Value x",
    "$µ = @{ Path = †; Value = 1 }; Set-Content @µ", "Get-Content †", "Copy-Item † copy.txt", "Test-Path †",
    "[IO.File]::WriteAllText((Join-Path $PWD †), 'x')", "gci gen -r -Filter *.txt | % { Remove-Item $_.FullName }",
    "pushd gen; Set-Content a.txt x; popd",
];
#[rustfmt::skip]
const PATHS: &[&str] = &[
    "'gen/a.txt'", "'gen\\a.txt'", "'.\\gen\\..\\gen/a.txt'", "\"$PWD/gen/a.txt\"", "(Join-Path gen a.txt)", "'gen/a.t*'", "'other.txt'",
];

#[rustfmt::skip]
const NOISE: &[&str] = &[
    " ", "\n", "\r", ";", "`", "'", "\"", "''", "#", "<#", "#>", "(", ")", "{", "}", "$", "@", ",", "|", "-", "–", ":", "=", "[", "]", "\u{a0}",
];

/// A command that nests up to `depth` levels deep around some of `simple_forms`.
pub fn command(rng: &mut Rng, depth: usize, simple_forms: &[&str]) -> String {
    let forms = if depth == 0 || rng.u8(..5) == 0 {
        simple_forms
    } else {
        COMPOUND_FORMS
    };
    let name = format!("n{}", rng.u32(..));
    let mut text = String::new();
    for c in pick(rng, forms).chars() {
        match c {
            '§' => text += &command(rng, depth - 1, simple_forms),
            '¶' => text += &quoted(&command(rng, depth - 1, simple_forms)),
            'µ' => text += &name,
            '¤' => text += pick(rng, GIT),
            '‡' => text += pick(rng, PUSH),
            '†' => text += pick(rng, PATHS),
            _ => text.push(c),
        }
    }
    text
}

pub fn mutated(rng: &mut Rng, mut text: String) -> String {
    for _ in 0..rng.usize(1..3) {
        let at = text.floor_char_boundary(rng.usize(..=text.len()));
        if rng.u8(..3) == 0 && at < text.len() {
            text.remove(at);
        } else {
            text.insert_str(at, pick(rng, NOISE));
        }
    }
    text
}

fn pick<'t>(rng: &mut Rng, texts: &[&'t str]) -> &'t str {
    texts[rng.usize(..texts.len())]
}

fn quoted(code: &str) -> String {
    let mut text = String::from("'");
    for c in code.chars() {
        if matches!(c, '\'' | '‘' | '’') {
            text.push(c);
        }
        text.push(c);
    }
    text + "'"
}
