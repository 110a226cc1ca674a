//! git's configuration: `-c`, `git config`, and the aliases that they define.

use crate::action::{ActionKind, UnanalyzableReason};
use crate::repository;
use crate::shell::Shell;
use crate::shell::options::Arguments;
use crate::shell::quoting::{quote_words, split};
use crate::shell_word::{ANY_WORDS, GAP, ShellWord};

pub(super) const HOOKS_PATH_KEY: &str = "core.hookspath";

/// A setting that is given for one git command.
pub(super) struct ConfigOverride {
    /// In lower case.
    pub key: String,
    pub value: ShellWord,
}

impl ConfigOverride {
    fn new(key: &str, value: &str) -> Self {
        Self {
            key: key.to_lowercase(),
            value: value.into(),
        }
    }
}

impl Shell<'_> {
    /// The settings from `-c`, `--config-env` and the `GIT_CONFIG_KEY_n` variables.
    pub(super) fn git_config_overrides(&mut self, global: &Arguments) -> Vec<ConfigOverride> {
        let mut overrides = Vec::new();
        for setting in global.values(&["-c"]) {
            if let Some((key, value)) = setting.split_once('=') {
                overrides.push(ConfigOverride::new(key, value));
            }
        }
        for setting in global.values(&["--config-env"]) {
            if let Some((key, _variable)) = setting.split_once('=') {
                overrides.push(ConfigOverride::new(key, GAP));
            }
        }
        let mut index = 0;
        while let Some(setting) = self.git_config_from_variables(index) {
            overrides.push(setting);
            index += 1;
        }
        overrides
    }

    /// Only keys that the command sets itself count, and not inherited ones.
    fn git_config_from_variables(&mut self, index: usize) -> Option<ConfigOverride> {
        let key_variable = format!("GIT_CONFIG_KEY_{index}");
        if !self.scope.is_assigned(&key_variable) {
            return None;
        }
        let key = self.variable(&key_variable)?;
        let value = self
            .variable(&format!("GIT_CONFIG_VALUE_{index}"))
            .unwrap_or_default();
        Some(ConfigOverride::new(&key.concat(), &value.concat()))
    }

    pub(super) fn git_config(&mut self, arguments: &Arguments) {
        let (unsets, operands) = match arguments.operands.as_slice() {
            ["set", rest @ ..] => (false, rest),
            ["unset", rest @ ..] => (true, rest),
            operands => (arguments.has(&["--unset", "--unset-all"]), operands),
        };
        let Some(key) = operands.first() else {
            return;
        };
        let key = key.to_lowercase();
        let value = operands.get(1).copied();
        if key == HOOKS_PATH_KEY && (unsets || value.is_some()) {
            self.emit_all_hooks_skipped();
        } else if key.starts_with("alias.")
            && let Some(value) = value
        {
            self.git_aliases.insert(key, value.into());
        }
    }

    /// Runs a subcommand that git does not have itself.
    pub(super) fn run_git_alias(
        &mut self,
        name: &str,
        arguments: &[ShellWord],
        overrides: &[ConfigOverride],
    ) {
        self.print(GAP);
        let Some(expansion) = self.find_git_alias(name, overrides) else {
            // Without the configuration files, the name could mean any git command.
            if self.context.fs.is_none() {
                self.emit(ActionKind::Run(vec!["git".into(), ANY_WORDS.into()]));
            }
            return;
        };
        if let Some(code) = expansion.strip_prefix('!') {
            self.run_in_new_shell(&format!("{code} {}", quote_words(arguments)));
            return;
        }
        let Some(expansion) = split(&expansion) else {
            self.emit_unanalyzable(UnanalyzableReason::Syntax);
            return;
        };
        let mut command = vec!["git".to_owned()];
        for ConfigOverride { key, value } in overrides {
            command.push("-c".into());
            command.push(format!("{key}={value}"));
        }
        command.extend(expansion);
        command.extend_from_slice(arguments);
        self.run_program(&command);
    }

    fn find_git_alias(&self, name: &str, overrides: &[ConfigOverride]) -> Option<ShellWord> {
        let key = format!("alias.{}", name.to_lowercase());
        if let Some(setting) = overrides.iter().rfind(|setting| setting.key == key) {
            return Some(setting.value.clone());
        }
        if let Some(expansion) = self.git_aliases.get(&key) {
            return Some(expansion.clone());
        }
        repository::alias(self.context, &self.scope.cwd, name)
    }
}
