//! Judging commits and pushes.

pub mod repository;
