//! Loads a coding agent's instructions.

pub mod config;
mod env;
pub mod fs;
pub mod git;
pub mod paths;
pub mod text;

pub use env::Env;
