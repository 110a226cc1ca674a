//! Hard rules for coding agents.

mod call;

pub use call::Call;
