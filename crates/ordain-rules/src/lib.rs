//! Hard rules for coding agents.

mod action;
pub mod actor;
mod call;
mod patch;
mod repository;
mod shell;
mod word;
mod world;

pub use action::{Action, Change, Deed, Doubt, Effect, Invocation, Stage};
pub use call::Call;
pub use word::{Word, shown};
pub use world::World;
