//! The library as its callers use it.

mod commands;
mod differential;
mod fuzz;
mod generate;
mod guard;
mod language;
mod layers;
mod ordinary;
mod project;
mod searches;
mod spellings;
mod touches;
