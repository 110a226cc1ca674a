//! `git commit` and `git push`: the message, and the branches that are updated.

use super::config::ConfigOverride;
use crate::action::ActionKind;
use crate::repository;
use crate::shell::Shell;
use crate::shell::options::Arguments;
use crate::shell_word::{self, ANY_WORDS, GAP, ShellWord};

/// The branch that a refspec updates.
pub(crate) fn destination(refspec: &str) -> &str {
    let name = refspec.rsplit(':').next().unwrap_or_default();
    name.trim_start_matches('+')
        .trim_start_matches("refs/")
        .trim_start_matches("heads/")
}

impl Shell<'_> {
    pub(super) fn git_commit(&mut self, arguments: &Arguments) {
        let mut paragraphs: Vec<ShellWord> = arguments
            .values(&["-m", "--message"])
            .map(ShellWord::from)
            .collect();
        if let Some(file) = arguments.value(&["-F", "--file"]) {
            let content = self.read_file(file);
            paragraphs.push(self.stream_text(&content));
        }
        // With `--fixup` and `--squash`, git writes the subject itself.
        if paragraphs.is_empty() || arguments.has(&["--fixup", "--squash"]) {
            return;
        }
        for trailer in arguments.values(&["--trailer"]) {
            paragraphs.push(trailer.replacen('=', ": ", 1));
        }
        self.emit(ActionKind::Message(paragraphs.join("\n\n")));
    }

    /// The branches that a push updates. A gap means any branch.
    pub(super) fn pushed_branches(
        &self,
        arguments: &Arguments,
        overrides: &[ConfigOverride],
    ) -> Vec<ShellWord> {
        if arguments.has(&["--all", "--mirror", "--branches"]) {
            return vec![GAP.into()];
        }
        let mode = match overrides
            .iter()
            .rfind(|setting| setting.key == "push.default")
        {
            Some(setting) => Some(setting.value.clone()),
            None => repository::setting(self.context, &self.scope.cwd, "push.default"),
        };
        let to_upstream = matches!(mode.as_deref(), Some("upstream" | "tracking"));
        if let [_remote, refspecs @ ..] = arguments.operands.as_slice()
            && !refspecs.is_empty()
        {
            return refspecs
                .iter()
                .map(|refspec| {
                    let is_plain_name = !refspec.contains(':') && *refspec != "HEAD";
                    self.pushed_branch(refspec, to_upstream && is_plain_name)
                })
                .collect();
        }
        if arguments.has(&["--tags"]) {
            Vec::new()
        } else if arguments.operands == [ANY_WORDS] || mode.as_deref() == Some("matching") {
            vec![GAP.into()]
        } else {
            vec![self.pushed_branch("HEAD", to_upstream)]
        }
    }

    fn pushed_branch(&self, refspec: &str, to_upstream: bool) -> ShellWord {
        let branch = match destination(refspec) {
            "HEAD" | "@" => self
                .checkouts
                .branch(&self.scope.cwd)
                .unwrap_or_else(|| "HEAD".into()),
            // The refspec `:` pushes every branch that the remote also has.
            "" => GAP.into(),
            name => shell_word::from_wildcards(name),
        };
        if to_upstream && let Some(upstream) = self.upstream_of(&branch) {
            return destination(&upstream).into();
        }
        branch
    }

    fn upstream_of(&self, branch: &str) -> Option<String> {
        let folder = &self.scope.cwd;
        let name = match branch {
            "HEAD" => repository::branch(self.context, folder)?,
            _ => branch.to_owned(),
        };
        repository::setting(self.context, folder, &format!("branch.{name}.merge"))
    }
}
