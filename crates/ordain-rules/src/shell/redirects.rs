//! Pipelines and redirections.

use std::path::PathBuf;
use std::{mem, slice};

use super::Shell;
use super::files::WriteMode;
use super::stream::{Chunk, Stream};
use super::syntax::{Node, Redirect};

/// The redirections of one command, after expansion.
#[derive(Default)]
struct Redirections {
    input: Option<Stream>,
    outputs: Vec<OutputFile>,
}

struct OutputFile {
    path: PathBuf,
    mode: WriteMode,
    is_stdout: bool,
}

impl Shell<'_> {
    pub(super) fn run_pipeline(&mut self, stages: &[Node]) {
        let outer_stdin = self.stdin.clone();
        for stage in stages {
            self.stdin = self.capture_subshell(stage);
        }
        let output = mem::replace(&mut self.stdin, outer_stdin);
        self.stdout.extend(output);
    }

    /// Runs `node` in a subshell, and returns what it prints.
    pub(super) fn capture_subshell(&mut self, node: &Node) -> Stream {
        self.capture(|shell| shell.in_subshell(|shell| shell.run(node)))
    }

    pub(super) fn run_redirected(&mut self, body: &Node, redirects: &[Redirect]) {
        let outer_stdin = self.stdin.clone();
        let Redirections { input, outputs } = self.expand_redirects(redirects);
        // `$(< file)` prints the file.
        let prints_input =
            input.is_some() && matches!(body, Node::Simple { words, .. } if words.is_empty());

        self.stdin = input.unwrap_or_else(|| outer_stdin.clone());
        let mut printed = self.capture(|shell| shell.run(body));
        if prints_input {
            printed.append(&mut self.stdin);
        }
        self.stdin = outer_stdin;

        // The last redirection of stdout gets the output, and earlier ones get nothing.
        for output in outputs.into_iter().rev() {
            let content = if output.is_stdout {
                mem::take(&mut printed)
            } else {
                vec![Chunk::unknown()]
            };
            self.write_file(output.path, content, output.mode);
        }
        self.stdout.extend(printed);
    }

    fn expand_redirects(&mut self, redirects: &[Redirect]) -> Redirections {
        let mut expanded = Redirections::default();
        for redirect in redirects {
            match redirect {
                Redirect::InputText(word) => {
                    let text = self.expand_to_string(word);
                    expanded.input = Some(vec![Chunk::Text(text.into())]);
                }
                Redirect::InputFile(file) => {
                    for name in self.expand_words(slice::from_ref(file)) {
                        expanded.input = Some(self.read_file(&name));
                    }
                }
                Redirect::OutputFile {
                    file,
                    mode,
                    is_stdout,
                } => {
                    for name in self.expand_words(slice::from_ref(file)) {
                        expanded.outputs.push(OutputFile {
                            path: self.resolve(&name),
                            mode: *mode,
                            is_stdout: *is_stdout,
                        });
                    }
                }
            }
        }
        expanded
    }
}
