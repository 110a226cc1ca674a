//! The operating system as a value, so that other crates can keep what differs by system as data.

/// An operating system that ordain runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// Linux, and every other Unix but macOS.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
}

impl System {
    /// The system that this program was built for.
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// Whether every user can make a symbolic link. Windows asks for a privilege or for Developer Mode.
    pub const fn has_links(self) -> bool {
        !matches!(self, Self::Windows)
    }

    /// Whether a file's permissions say if it can be run. On Windows its name does.
    pub const fn has_executable_bit(self) -> bool {
        !matches!(self, Self::Windows)
    }
}
