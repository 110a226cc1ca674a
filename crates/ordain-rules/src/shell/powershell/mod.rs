//! Works out what PowerShell code would do, without running it.
//!
//! [`parse`] turns the source into a [`syntax`] tree, which [`PowerShell`] interprets over
//! [values](value) that may have unknown parts. It works on the same [`Shell`] as bash code does,
//! so the two share the working folder, the environment, the limits and all that is known about
//! programs, and each can start the other.

mod cmdlets;
mod command_line;
mod commands;
mod dotnet;
mod flow;
mod operators;
mod parse;
mod syntax;
mod value;
mod variables;

use std::path::Path;

pub(super) use self::cmdlets::is_harmless_cmdlet;
pub(super) use self::command_line::Edition;
use self::syntax::ScriptBlock;
use self::value::Value;
use self::variables::Variables;
use super::{PARSE_COST_PER_BYTE, Shell};

/// The interpreter. The sibling modules add its methods.
struct PowerShell<'p, 'a> {
    shell: &'p mut Shell<'a>,
    variables: &'p mut Variables,
    /// The folder that the process started in. .NET uses it whatever `Set-Location` says.
    start_folder: &'p Path,
}

impl<'a> Shell<'a> {
    /// Runs code in a new PowerShell process.
    pub(super) fn run_powershell_source(&mut self, source: &str) {
        self.in_new_powershell(|powershell| powershell.run_source(source));
    }

    /// Does `work` in a new PowerShell process, and prints its result.
    fn in_new_powershell(&mut self, work: impl FnOnce(&mut PowerShell<'_, 'a>) -> Value) {
        let mut powershell = PowerShell {
            start_folder: &self.scope.cwd.clone(),
            shell: self,
            variables: &mut Variables::default(),
        };
        let output = work(&mut powershell);
        self.stdout.extend(value::to_stream(&output.into_items()));
    }
}

impl<'a> PowerShell<'_, 'a> {
    /// Parses `source` and runs it in the current scope.
    fn run_source(&mut self, source: &str) -> Value {
        match self.parse(source) {
            Some(block) => self.run_with_unknown_arguments(&block),
            None => Value::unknown(),
        }
    }

    /// Code that cannot be parsed is recorded as such.
    fn parse(&mut self, source: &str) -> Option<ScriptBlock> {
        let cost = source.len().saturating_mul(PARSE_COST_PER_BYTE);
        if !self.shell.spend(cost) {
            return None;
        }
        match parse::parse(source) {
            Ok(block) => Some(block),
            Err(reason) => {
                self.shell.emit_unanalyzable(reason);
                None
            }
        }
    }

    /// Does `work` one nesting level deeper, if the limits allow. All recursion goes through here.
    fn descend(&mut self, work: impl FnOnce(&mut PowerShell<'_, 'a>) -> Value) -> Value {
        let mut value = Value::nothing();
        self.shell.descend(|shell| {
            value = work(&mut PowerShell {
                shell,
                variables: self.variables,
                start_folder: self.start_folder,
            });
            None
        });
        if self.shell.spend(value.cost()) {
            value
        } else {
            Value::nothing()
        }
    }
}
