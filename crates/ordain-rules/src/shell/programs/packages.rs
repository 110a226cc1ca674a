//! pnpm, yarn, bun and deno, which run the programs that packages install.

use super::inline::Language;
use super::plain_name;
use super::table::{Program, Role, lookup};
use crate::action::ActionKind;
use crate::shell::Shell;
use crate::shell::options::Arguments;
use crate::shell_word::{self, ShellWord};

impl Shell<'_> {
    pub(super) fn run_package_manager(&mut self, row: &Program, words: &[ShellWord]) {
        let mut options = Arguments::default();
        let operands = options.parse_leading(words, row.value_options);
        self.apply_path_options(row, &options);
        self.print_unknown();
        let Some((first, rest)) = operands.split_first() else {
            return;
        };
        if matches!(first.as_str(), "exec" | "dlx" | "x") {
            let command = options.parse_leading(rest, row.value_options);
            if options.has(&["-c", "--shell-mode"]) {
                self.run_in_new_shell(&command.join(" "));
            } else {
                self.run_program(command);
            }
        } else if options.has(&["-e", "--eval"]) {
            self.scan_inline_code(Language::JavaScript, first);
        } else if first == "eval" {
            if let Some(code) = options.parse_leading(rest, row.value_options).first() {
                self.scan_inline_code(Language::JavaScript, code);
            }
        } else if may_be_package_program(first) {
            self.emit(ActionKind::Run(operands.to_vec()));
            if first == "turbo" {
                self.run_recipes(&lookup(first), operands);
            }
        }
    }
}

/// `yarn prisma` runs a package's program, but `yarn install` does not run coreutils' `install`.
fn may_be_package_program(name: &str) -> bool {
    shell_word::is_known(name) && lookup(plain_name(name)).role == Role::Unknown
}
