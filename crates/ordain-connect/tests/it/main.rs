//! Installing and proving, as a library.

mod dsh;
mod evidence;
mod install;
