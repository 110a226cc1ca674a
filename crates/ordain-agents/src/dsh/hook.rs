//! The hooks of Dsh.

use super::Dsh;
use crate::hook::Hooks;

impl Hooks for Dsh {}
