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

struct CommandOutput {
    printed: Stream,
    /// Whether it went to a file.
    is_redirected: bool,
}

impl Shell<'_> {
    pub(super) fn run_pipeline(&mut self, stages: &[Node]) {
        let outer_stdin = self.stdin.clone();
        for (index, stage) in stages.iter().enumerate() {
            self.stdin = match stage {
                // zsh runs the last stage in the shell itself.
                _ if self.is_zsh() && index + 1 == stages.len() => {
                    self.capture(|shell| shell.run(stage))
                }
                // It also feeds the pipe with what is redirected to a file.
                Node::Redirected { body, redirects } if self.is_zsh() => {
                    self.in_subshell(|shell| shell.run_with_redirects(body, redirects).printed)
                }
                _ => self.capture_subshell(stage),
            };
        }
        let output = mem::replace(&mut self.stdin, outer_stdin);
        self.stdout.extend(output);
    }

    /// Runs `node` in a subshell, and returns what it prints.
    pub(super) fn capture_subshell(&mut self, node: &Node) -> Stream {
        self.capture(|shell| shell.in_subshell(|shell| shell.run(node)))
    }

    pub(super) fn run_redirected(&mut self, body: &Node, redirects: &[Redirect]) {
        let output = self.run_with_redirects(body, redirects);
        if !output.is_redirected {
            self.stdout.extend(output.printed);
        }
    }

    fn run_with_redirects(&mut self, body: &Node, redirects: &[Redirect]) -> CommandOutput {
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

        // In bash only the last redirection of stdout gets the output. In zsh each does.
        let mut is_redirected = false;
        for output in outputs.into_iter().rev() {
            let content = if !output.is_stdout {
                vec![Chunk::unknown()]
            } else if is_redirected && !self.is_zsh() {
                Stream::new()
            } else {
                printed.clone()
            };
            is_redirected |= output.is_stdout;
            self.write_file(output.path, content, output.mode);
        }
        CommandOutput {
            printed,
            is_redirected,
        }
    }

    /// bash reads only the last input. zsh reads each in turn.
    fn add_input(&self, redirections: &mut Redirections, content: Stream) {
        match &mut redirections.input {
            Some(earlier) if self.is_zsh() => earlier.extend(content),
            input => *input = Some(content),
        }
    }

    fn expand_redirects(&mut self, redirects: &[Redirect]) -> Redirections {
        let mut expanded = Redirections::default();
        for redirect in redirects {
            match redirect {
                Redirect::InputText(word) => {
                    let text = self.expand_to_string(word);
                    self.add_input(&mut expanded, vec![Chunk::Text(text.into())]);
                }
                Redirect::InputFile(file) => {
                    for name in self.expand_words(slice::from_ref(file)) {
                        let content = self.read_file(&name);
                        self.add_input(&mut expanded, content);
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
