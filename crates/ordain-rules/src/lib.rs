//! Hard rules for coding agents: rule files, shell analysis and one decision function.
//!
//! A tool [`ToolCall`] is turned into [`Action`]s without being run, and a [`RuleSet`] judges those.
//!
//! ```
//! use std::path::Path;
//!
//! use ordain_instructions::{Env, fs::Memory};
//! use ordain_rules::{Actor, ToolCall, Decision, RuleSet, EvalContext};
//!
//! let (mut fs, env) = (Memory::default(), Env::default());
//! fs.write("/repo/ordain.toml", "[[rule]]\nid = 'no-push'\nsays = 'Never push.'\ncommand = 'git push'");
//! let world = EvalContext::live(&fs, &env);
//!
//! let call = ToolCall::Shell { command: "sh -c 'git -C . push' | tail".into(), cwd: "/repo".into() };
//! let verdict = RuleSet::new(&fs, &env).decide(&call.actions(world), Path::new("/repo"), Actor::Agent, world);
//! assert_eq!(verdict.decision(), Some(Decision::Deny));
//! ```
//!
//! An agent's hook wants [`Guard`], which adds approvals, self-protection and the wording of a refusal.
//! To judge a call from a log, use [`EvalContext::blind`].

mod action;
pub mod actor;
pub mod approvals;
mod call;
mod decide;
pub mod gate;
mod guard;
mod objection;
mod patch;
mod project;
mod protect;
mod repository;
pub mod rule;
mod rulebook;
pub mod sandbox;
pub mod secrets;
pub mod sentence;
mod shell;
mod word;
mod world;

pub use action::{
    Action, ActionKind, CommandLine, FileChange, FileEffect, GitStage, UnanalyzableReason,
};
pub use actor::Actor;
pub use call::ToolCall;
pub use decide::{Evaluation, RuleMatch};
pub use guard::{CallReview, Guard, GuardOutcome, PROBE, rules_exist};
pub use objection::RuleViolation;
pub use project::ProjectRules;
pub use rule::{Decision, Rule, RuleFile};
pub use rulebook::RuleSet;
pub use word::{ShellWord, shown};
pub use world::{EvalContext, is_disposable};
