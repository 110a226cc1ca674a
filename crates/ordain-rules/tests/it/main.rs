//! The library as its callers use it.

mod bsd;
mod commands;
mod differential;
mod disk_names;
mod fuzz;
mod gate;
mod generate;
mod gitignore;
mod guard;
mod language;
mod layers;
mod ordinary;
mod project;
mod refusal;
mod searches;
mod spellings;
mod touches;
mod zsh;
#[cfg(unix)]
mod zsh_differential;
