//! Starts a real agent against a scripted model, and compares what it sent with what was predicted.

pub mod evidence;
