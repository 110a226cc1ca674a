//! Each case is a small repository and exactly the findings that it must give.

mod files;
mod history;
mod loading;
mod manual;
mod references;
mod settings;
mod stale;
mod test_repo;
