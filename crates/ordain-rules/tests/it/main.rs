//! The library as its callers use it.

mod bsd;
mod commands;
mod dead_patterns;
mod differential;
mod disk_names;
mod fuzz;
mod gate;
mod generate;
mod git_effects;
mod gitignore;
mod guard;
mod indirect_edits;
mod language;
mod layers;
mod ordinary;
mod powershell;
mod project;
mod recipes;
mod refusal;
mod searches;
mod spellings;
mod touches;
mod zsh;
#[cfg(unix)]
mod zsh_differential;
