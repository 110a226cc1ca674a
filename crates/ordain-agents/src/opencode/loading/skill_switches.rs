//! The variables and permissions that hide skills from OpenCode's model.

use std::path::Path;

use jsonc_parser::CollectOptions;
use jsonc_parser::ast::{Object, Value as Node};
use ordain_system::text;

use super::{CLAUDE_SKILLS, DISABLE_CLAUDE, SHARED_SKILLS};
use crate::loading::{Loader, SkillSelector, SkillSwitch};
use crate::opencode::config;
use crate::settings::{self, Syntax};

pub(super) const DISABLE_CLAUDE_SKILLS: &str = "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS";
const DISABLE_EXTERNAL_SKILLS: &str = "OPENCODE_DISABLE_EXTERNAL_SKILLS";

const PERMISSION_SETTING: &str = "a permission that denies the skill";
/// The names that a permission for the skill tool can have.
const ACTIONS: [&str; 2] = ["*", "skill"];

/// Records the permissions in the user's settings and in those of `folders`, which are given innermost first.
pub(super) fn read_permissions(loader: &mut Loader<'_>, folders: &[&Path]) {
    let outermost_first: Vec<_> = folders.iter().rev().copied().collect();
    for file in config::files(loader.env, &outermost_first) {
        let settings = loader.settings(&file, Syntax::Jsonc);
        if let Some(is_on) = settings["tools"]["skill"].as_bool() {
            switch(loader, "*", is_on);
        }
        if let Some(effect) = settings["permission"].as_str() {
            switch(loader, "*", effect != "deny");
        } else if settings["permission"].is_object() {
            read_permission_table(loader, &file);
        }
        // Version 2 has a list of rules.
        for rule in settings["permissions"].as_array().into_iter().flatten() {
            if ACTIONS.iter().any(|action| rule["action"] == *action)
                && let Some(pattern) = rule["resource"].as_str()
            {
                switch(loader, pattern, rule["effect"] != "deny");
            }
        }
    }
}

/// Records the variables that keep OpenCode out of other tools' folders. No permission outranks them.
pub(super) fn read_variables(loader: &mut Loader<'_>) {
    for (variable, folder) in [
        (DISABLE_CLAUDE, CLAUDE_SKILLS),
        (DISABLE_CLAUDE_SKILLS, CLAUDE_SKILLS),
        (DISABLE_EXTERNAL_SKILLS, CLAUDE_SKILLS),
        (DISABLE_EXTERNAL_SKILLS, SHARED_SKILLS),
    ] {
        if loader.env.is_on(variable) {
            loader.switch_skills(SkillSwitch::off(SkillSelector::Inside(folder), variable));
        }
    }
}

/// The last key that matches decides, and only the syntax tree keeps the keys in order.
fn read_permission_table(loader: &mut Loader<'_>, file: &Path) {
    let bytes = settings::read_bytes(loader.fs, file).ok().flatten();
    let source = text::decode(&bytes.unwrap_or_default()).text;
    let options = Syntax::Jsonc.json_options();
    let Ok(parsed) = jsonc_parser::parse_to_ast(&source, &CollectOptions::default(), &options)
    else {
        return;
    };
    let settings = parsed.value.as_ref().and_then(Node::as_object);
    let Some(table) = settings.and_then(|settings| settings.get_object("permission")) else {
        return;
    };
    for property in &table.properties {
        if !ACTIONS.contains(&property.name.as_str()) {
            continue;
        }
        match &property.value {
            Node::StringLit(effect) => switch(loader, "*", effect.value != "deny"),
            Node::Object(patterns) => switch_each(loader, patterns),
            _ => {}
        }
    }
}

fn switch_each(loader: &mut Loader<'_>, patterns: &Object<'_>) {
    for property in &patterns.properties {
        if let Node::StringLit(effect) = &property.value {
            switch(loader, property.name.as_str(), effect.value != "deny");
        }
    }
}

fn switch(loader: &mut Loader<'_>, pattern: &str, is_on: bool) {
    loader.switch_skills(SkillSwitch {
        skills: SkillSelector::Pattern(pattern.to_owned()),
        is_on,
        setting: PERMISSION_SETTING,
    });
}
