//! Hard rules for coding agents: rule files, shell analysis and one decision function.
//!
//! A tool [`Call`] is turned into [`Action`]s without being run, and a [`Rulebook`] judges those.
//!
//! ```
//! use std::path::Path;
//!
//! use ordain_instructions::{Env, fs::Memory};
//! use ordain_rules::{Actor, Call, Decision, Rulebook, World};
//!
//! let (mut fs, env) = (Memory::default(), Env::default());
//! fs.write("/repo/ordain.toml", "[[rule]]\nid = 'no-push'\nsays = 'Never push.'\ncommand = 'git push'");
//! let world = World::live(&fs, &env);
//!
//! let call = Call::Shell { command: "sh -c 'git -C . push' | tail".into(), cwd: "/repo".into() };
//! let verdict = Rulebook::new(&fs, &env).decide(&call.actions(world), Path::new("/repo"), Actor::Agent, world);
//! assert_eq!(verdict.decision(), Some(Decision::Deny));
//! ```
//!
//! An agent's hook wants [`Guard`], which adds approvals, self-protection and the wording of a refusal.
//! To judge a call from a log, use [`World::blind`].

mod action;
pub mod actor;
pub mod approvals;
mod call;
mod decide;
mod guard;
mod objection;
mod patch;
mod protect;
mod repository;
pub mod rule;
mod rulebook;
pub mod sentence;
mod shell;
mod word;
mod world;

pub use action::{Action, Change, Deed, Doubt, Effect, Invocation, Stage};
pub use actor::Actor;
pub use call::Call;
pub use decide::{Finding, Verdict};
pub use guard::{Answer, Guard, PROBE, Review, rules_exist};
pub use objection::Objection;
pub use rule::{Decision, Rule, RuleFile};
pub use rulebook::Rulebook;
pub use word::{Word, shown};
pub use world::{World, is_disposable};
