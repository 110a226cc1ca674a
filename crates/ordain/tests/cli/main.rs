//! The program as a user runs it: one module for each command.

mod context;
mod explain;
mod hook;
mod install;
mod prove;
mod sandbox;
mod serve;
