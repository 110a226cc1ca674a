//! The library as its callers use it.

mod touches;
