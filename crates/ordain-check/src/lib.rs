//! Finds problems in the instruction, skill and rule files of a repository.
