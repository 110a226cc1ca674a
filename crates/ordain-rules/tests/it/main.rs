//! The library as its callers use it.

mod commands;
mod differential;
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
