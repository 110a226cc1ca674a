//! Each case is a small repository and exactly the findings that it must give.

mod files;
mod loading;
mod manual;
mod references;
mod settings;
mod test_repo;
