//! The agents as a library: one module for each question about them.

mod dsh;
mod evidence;
mod install;
mod loading;
mod log;
