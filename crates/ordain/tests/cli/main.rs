//! The program as a user runs it: one module for each command.

mod audit;
mod audit_page;
mod context;
mod explain;
mod gate;
mod hook;
mod hook_gate;
mod install;
mod prove;
mod rules;
mod run;
mod sandbox;
mod serve;
