//! The library as its callers use it.

mod commands;
mod project;
mod touches;
