//! Loads a coding agent's instructions, and keeps its model in step with the files that hold them.
//!
//! ```
//! use ordain_instructions::fs::Memory;
//! use ordain_instructions::{Action, Env, Overrides, Project, Session};
//!
//! let mut files = Memory::default(); // or `fs::Disk`, or a file system of your own
//! files.folder("/shop/.git");
//! files.write("/shop/AGENTS.md", "Run the tests before you commit.");
//! files.write("/shop/api/AGENTS.md", "Every endpoint checks its caller.");
//!
//! let project = Project::open(&files, &Env::default(), "/shop".as_ref(), &Overrides::default())?;
//! let mut session = Session::new(project);
//!
//! // Before each model request, ask what the model lacks. Commit once it is in the conversation.
//! let baseline = session.step(&files).message.unwrap();
//! assert!(baseline.text.contains("Run the tests"));
//! session.commit();
//!
//! // Report the files that tools read or write, and their folders' instructions follow.
//! session.touch("api/orders.rs");
//! let update = session.step(&files).message.unwrap();
//! assert_eq!((update.changes[0].action, &*update.changes[0].path), (Action::Set, "api/AGENTS.md"));
//! session.commit();
//!
//! assert!(session.step(&files).message.is_none());
//! # Ok::<(), ordain_instructions::config::ConfigError>(())
//! ```
//!
//! A [`Project`] is a root, a start folder and the layered [`Settings`]. A [`InstructionSet`] is what its files hold
//! now: the global file, each folder's shared and personal files, their imports, `.claude/rules` and skills.
//! A [`Session`] remembers what the model was given, and turns the difference into one budgeted [`Message`].
//!
//! Every file comes through [`fs::FileSystem`]. Nothing is printed and nothing is dropped in silence:
//! whatever was cut, withheld or unreadable comes back as a [`Notice`].

mod budget;
pub mod config;
pub mod frame;
pub mod front_matter;
pub mod imports;
pub mod locations;
mod notice;
pub mod path_rules;
mod project;
mod reader;
mod session;
mod settings;
pub mod skills;
mod survey;
pub mod trust;

pub use notice::{Notice, NoticeKind, WithheldReason};
pub use ordain_system::{Env, fs};
pub use project::Project;
pub use session::{
    Action, Change, InheritedContent, InheritedFile, Message, NativeLoader, Receipt, Session,
    SessionCheckpoint, State, StateError, Step,
};
pub use settings::{Overrides, Settings};
pub use survey::{FileRole, FileScope, InstructionFile, InstructionSet};
