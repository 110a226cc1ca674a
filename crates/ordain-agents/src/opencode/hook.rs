//! The hooks of OpenCode.

use super::OpenCode;
use crate::hook::Hooks;

impl Hooks for OpenCode {}
