//! Asks git what a commit or a push holds. Only plumbing is used, so no setting or attribute can hide a change.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail};
use ordain_system::git;

pub struct Repository {
    /// The top of the checkout, or the folder of a bare repository.
    pub root: PathBuf,
    pub is_bare: bool,
    /// Where git was called from, which its relative `GIT_DIR` and `GIT_INDEX_FILE` depend on.
    cwd: PathBuf,
}

/// One path that differs between two trees.
pub struct Delta {
    pub path: PathBuf,
    /// Its content in each of the trees that it is compared with, as object names.
    pub old: Vec<String>,
    /// Its new content; `None` if it is gone or is a submodule.
    pub new: Option<String>,
    pub kind: DeltaKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DeltaKind {
    /// Also the new name of a renamed file, which has `old` content.
    Added,
    Changed,
    Removed,
}

/// The commits that lead to `tip` and are new.
pub struct Span {
    tip: String,
    /// The known commits that they build on.
    pub bases: Vec<String>,
    /// Revision arguments that leave out all that is known.
    known: Vec<String>,
}

impl Repository {
    pub fn open(cwd: &Path) -> anyhow::Result<Self> {
        let mut repository = Self {
            root: cwd.into(),
            is_bare: false,
            cwd: cwd.into(),
        };
        let inside = repository
            .text(&["rev-parse", "--is-inside-work-tree"])
            .context("this needs a git repository")?;
        // A `pre-receive` hook runs inside the git folder, even where there is a checkout.
        repository.is_bare =
            inside != "true" || cwd.join("objects").is_dir() && cwd.join("HEAD").is_file();
        repository.root = repository.path(&[if repository.is_bare {
            "--absolute-git-dir"
        } else {
            "--show-toplevel"
        }])?;
        Ok(repository)
    }

    pub fn command(&self) -> Command {
        let mut git = git::command(&self.cwd);
        // A pushed replacement could otherwise stand in for the commit that holds the rules.
        git.arg("--no-replace-objects");
        git
    }

    /// The path that `git rev-parse` gives for these arguments.
    pub fn path(&self, arguments: &[&str]) -> anyhow::Result<PathBuf> {
        let output = self.bytes(&[&["rev-parse"], arguments].concat())?;
        let path = OsStr::from_bytes(output.strip_suffix(b"\n").unwrap_or(&output));
        Ok(ordain_system::paths::absolute(&self.cwd, path))
    }

    pub fn text(&self, arguments: &[&str]) -> anyhow::Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?)
            .trim_end()
            .into())
    }

    /// The commit that a name leads to, if there is one here.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.text(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .ok()
    }

    /// The branch that is checked out; empty if none is.
    pub fn branch(&self) -> String {
        let head = self
            .text(&["symbolic-ref", "--quiet", "HEAD"])
            .unwrap_or_default();
        head.trim_start_matches("refs/heads/").into()
    }

    pub fn is_ancestor(&self, old: &str, new: &str) -> bool {
        self.bytes(&["merge-base", "--is-ancestor", old, new])
            .is_ok()
    }

    /// The other parents of the commit that is being made.
    pub fn merge_heads(&self) -> anyhow::Result<Vec<String>> {
        let heads =
            std::fs::read_to_string(self.path(&["--git-path", "MERGE_HEAD"])?).unwrap_or_default();
        Ok(heads.lines().map(String::from).collect())
    }

    /// What is staged, without what a merge only brings in from one of its `parents`.
    pub fn staged(&self, parents: &[String]) -> anyhow::Result<Vec<Delta>> {
        self.against_all(parents, |parent| {
            self.diff(&["diff-index", "--cached", "--ita-invisible-in-index", parent])
        })
    }

    /// The way from `previous`, where the branch stood, to `tip`, leaving out what `known` revisions hold.
    pub fn span(&self, tip: &str, previous: Option<&str>, known: &[&str]) -> anyhow::Result<Span> {
        let known: Vec<&str> = ["--not"]
            .into_iter()
            .chain(previous)
            .chain(known.iter().copied())
            .chain(["--"])
            .collect();
        let listed = self.text(&[&["rev-list", "--boundary", tip], &known[..]].concat())?;
        let mut bases: Vec<&str> = listed
            .lines()
            .filter_map(|line| line.strip_prefix('-'))
            .chain(previous)
            .collect();
        let independent;
        if bases.len() > 1 {
            independent = self.text(&[&["merge-base", "--independent"], &bases[..]].concat())?;
            bases = independent.lines().collect();
        } else if listed.is_empty() && bases.is_empty() {
            bases.push(tip);
        }
        let owned = |names: &[&str]| names.iter().copied().map(String::from).collect();
        Ok(Span {
            tip: tip.into(),
            bases: owned(&bases),
            known: owned(&known),
        })
    }

    /// What the span changes on balance.
    pub fn changes(&self, span: &Span) -> anyhow::Result<Vec<Delta>> {
        self.against_all(&span.bases, |base| {
            self.diff(&["diff-tree", "-r", base, &span.tip])
        })
    }

    /// The files that this branch added since it left every remote branch and the local trunk.
    pub fn unshared_files(&self) -> anyhow::Result<HashSet<PathBuf>> {
        let Some(head) = self.commit("HEAD") else {
            return Ok(HashSet::new());
        };
        // A trunk that is checked out is measured against its upstream, if it has one.
        let own = self.commit("@{upstream}").map(|_| self.branch());
        let trunks = ["main", "master"]
            .into_iter()
            .filter(|name| own.as_deref() != Some(name));
        let trunks: Vec<_> = trunks
            .filter_map(|name| self.commit(&format!("refs/heads/{name}")))
            .collect();
        let known: Vec<_> = trunks
            .iter()
            .map(String::as_str)
            .chain(["--remotes"])
            .collect();
        let span = self.span(&head, None, &known)?;
        let changes = if span.bases.is_empty() {
            Vec::new()
        } else {
            self.changes(&span)?
        };
        let added = changes
            .into_iter()
            .filter(|delta| delta.kind == DeltaKind::Added && delta.old.is_empty());
        Ok(added.map(|delta| delta.path).collect())
    }

    /// Every path that some commit of the span adds or changes, even if a later one removes it.
    pub fn written(&self, span: &Span) -> anyhow::Result<Vec<PathBuf>> {
        let names = self.log(
            span,
            &[
                "--format=",
                "--name-only",
                "--root",
                "--no-renames",
                "--no-relative",
                "--diff-filter=AM",
            ],
        )?;
        Ok(fields(&names)
            .map(|name| self.root.join(OsStr::from_bytes(name)))
            .collect())
    }

    /// Each commit's short name, and its message.
    pub fn messages(&self, span: &Span) -> anyhow::Result<Vec<(String, String)>> {
        let commits = self.log(span, &["--format=%h %B", "--encoding=UTF-8"])?;
        let split = |commit| {
            String::from_utf8_lossy(commit)
                .split_once(' ')
                .map(|(name, message)| (name.into(), message.into()))
        };
        Ok(fields(&commits).filter_map(split).collect())
    }

    fn log(&self, span: &Span, options: &[&str]) -> anyhow::Result<Vec<u8>> {
        let known: Vec<&str> = span.known.iter().map(String::as_str).collect();
        self.bytes(
            &[
                &["log", "-z", "--no-merges", "--no-show-signature", &span.tip],
                options,
                &known,
            ]
            .concat(),
        )
    }

    /// The paths that differ from every one of `bases`. With none, everything is new.
    fn against_all(
        &self,
        bases: &[String],
        diff: impl Fn(&str) -> anyhow::Result<Vec<Delta>>,
    ) -> anyhow::Result<Vec<Delta>> {
        let Some((first, others)) = bases.split_first() else {
            return diff(&self.text(&["hash-object", "-t", "tree", "/dev/null"])?);
        };
        let mut deltas = diff(first)?;
        for base in others {
            let mut other: HashMap<_, _> = diff(base)?
                .into_iter()
                .map(|delta| (delta.path.clone(), delta))
                .collect();
            deltas.retain_mut(|delta| {
                let Some(mut same) = other.remove(&delta.path) else {
                    return false;
                };
                delta.old.append(&mut same.old);
                if delta.kind == DeltaKind::Added {
                    delta.kind = same.kind;
                }
                true
            });
        }
        Ok(deltas)
    }

    fn diff(&self, arguments: &[&str]) -> anyhow::Result<Vec<Delta>> {
        let raw = self.bytes(
            &[
                arguments,
                &[
                    "-z",
                    "--raw",
                    "--no-abbrev",
                    "-M",
                    "--ignore-submodules=none",
                    "--",
                ],
            ]
            .concat(),
        )?;
        let (mut fields, mut deltas) = (fields(&raw), Vec::new());
        while let Some(header) = fields.next() {
            let header = String::from_utf8_lossy(header);
            let [old_mode, new_mode, old, new, status] = header
                .trim_start_matches(':')
                .split(' ')
                .collect::<Vec<_>>()[..]
            else {
                bail!("git described a change as `{header}`, which ordain cannot read");
            };
            let blob = |mode: &str, name: &str| {
                (mode != "000000" && mode != "160000").then(|| name.to_owned())
            };
            let mut path = || {
                self.root
                    .join(OsStr::from_bytes(fields.next().unwrap_or_default()))
            };
            if status.starts_with('R') {
                deltas.push(Delta {
                    path: path(),
                    old: Vec::new(),
                    new: None,
                    kind: DeltaKind::Removed,
                });
            }
            let kind = match status.chars().next() {
                Some('A' | 'R') => DeltaKind::Added,
                Some('D') => DeltaKind::Removed,
                _ => DeltaKind::Changed,
            };
            deltas.push(Delta {
                path: path(),
                old: Vec::from_iter(blob(old_mode, old)),
                new: blob(new_mode, new),
                kind,
            });
        }
        Ok(deltas)
    }

    fn bytes(&self, arguments: &[&str]) -> anyhow::Result<Vec<u8>> {
        let output = self
            .command()
            .args(arguments)
            .output()
            .context("cannot start git; install it")?;
        if !output.status.success() {
            bail!(
                "`git {}` failed: {}",
                arguments[0],
                String::from_utf8_lossy(&output.stderr).trim()
            );
        }
        Ok(output.stdout)
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}
