//! The library as its callers use it.

mod commands;
mod guard;
mod language;
mod layers;
mod project;
mod touches;
