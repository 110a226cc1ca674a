//! Links release builds statically and at a fixed address, on Linux with glibc.
//!
//! A hook is a process for every tool call, and loading shared libraries and relocating itself would cost it
//! more than its work does. `-C target-feature=+crt-static` has the same effect, but a package cannot ask for
//! that flag, so `cargo install` would go without. Set `ORDAIN_DYNAMIC=1` for an ordinary executable.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The shared libraries that rustc names, and the archives that stand in for each.
const STAND_INS: [(&str, &[&str]); 3] = [
    ("libc.so", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
    ("libgcc_s.so", &["libgcc_eh.a"]),
    ("libm.so", &["libm.a"]),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=ORDAIN_DYNAMIC");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_wanted = variable("PROFILE") == "release" && variable("ORDAIN_DYNAMIC").is_empty();
    let is_native_glibc =
        variable("TARGET").ends_with("-linux-gnu") && variable("TARGET") == variable("HOST");
    if !is_wanted || !is_native_glibc || variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
    {
        return Ok(());
    }
    // Older releases keep threads and `dlopen` in libraries of their own, and some systems ship no archives.
    let is_one_library =
        archive("libpthread.a").is_some_and(|path| path.metadata().is_ok_and(|it| it.len() < 100));
    let scripts: Option<Vec<_>> = STAND_INS
        .iter()
        .map(|(name, archives)| Some((name, script(archives)?)))
        .collect();
    let Some(scripts) = scripts.filter(|_| is_one_library) else {
        return Ok(());
    };

    let folder = PathBuf::from(variable("OUT_DIR"));
    for (name, script) in scripts {
        fs::write(folder.join(name), script)?;
    }
    for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// A linker script, which the linker accepts in the place of a library.
fn script(archives: &[&str]) -> Option<String> {
    let quoted: Option<Vec<_>> = archives
        .iter()
        .map(|name| Some(format!("\"{}\"", archive(name)?.display())))
        .collect();
    Some(format!("GROUP({})\n", quoted?.join(" ")))
}

fn archive(name: &str) -> Option<PathBuf> {
    let compiler = env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".into());
    let output = Command::new(compiler)
        .arg(format!("-print-file-name={name}"))
        .output()
        .ok()?;
    let path = Path::new(str::from_utf8(&output.stdout).ok()?.trim());
    path.is_absolute().then(|| path.to_owned())
}
