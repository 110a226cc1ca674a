//! Connects ordain to agents and to git, answers their hooks, and checks that the connection works.

pub mod enforcement;
pub mod git_hooks;
pub mod hook;
pub mod install;
pub mod prove;
