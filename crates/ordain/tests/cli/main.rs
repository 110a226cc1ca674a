//! The program as a user runs it: one module for each command.

mod install;
mod sandbox;
