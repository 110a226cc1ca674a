//! The program as a user runs it: one module for each command.

mod audit;
mod audit_page;
mod check;
mod context;
mod docs;
mod doctor;
mod effects;
mod embedding;
mod explain;
mod gate;
mod handlers;
mod hook;
mod hook_gate;
mod hook_selection;
mod hook_history;
mod install;
mod manual;
mod powershell;
mod prove;
mod rule_docs;
mod rules;
mod run;
mod sandbox;
mod serve;
mod suggest;
mod tools;
