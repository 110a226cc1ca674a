//! What differs between the releases of Claude Code.
//!
//! Each boundary was measured on that release and the one before it, unless its comment says otherwise.

use ordain_system::Env;

use crate::loading::Access;
use crate::version::is_before;
use crate::{Releases, Version};

const OLDEST: Version = Version::new(2, 1, 198);
const NEWEST: Version = Version::new(2, 1, 358);

/// A hook's `ask` reaches the user in auto mode. Before, auto mode overrides it. From Claude Code's documentation.
pub(super) const ASKS_IN_AUTO_MODE: Version = Version::new(2, 1, 211);

/// `AGENTS.md` can load, if [`AGENTS_MD_FLAG`] is on. From Claude Code's documentation.
pub(super) const AGENTS_MD: Version = Version::new(2, 1, 277);

/// [`AGENTS_MD_FLAG`] is on unless the server says otherwise.
pub(super) const AGENTS_MD_BY_DEFAULT: Version = Version::new(2, 1, 281);

/// The feature flag with which the server switches the loading of `AGENTS.md` on or off.
pub(super) const AGENTS_MD_FLAG: &str = "tengu_agents_md_mod";

/// Writing a file loads the `CLAUDE.md` files above it and the rules that match it. Before, only `Read` does.
const LOADS_AFTER_WRITE: Version = Version::new(2, 1, 288);

/// So does a shell command that prints a file.
const LOADS_AFTER_PRINT: Version = Version::new(2, 1, 293);

/// In `@style.md, please`, the punctuation is not part of the path.
pub(super) const IMPORTS_BEFORE_PUNCTUATION: Version = Version::new(2, 1, 339);

// The next three changed somewhere between the oldest and the newest release. Each boundary is placed so that a
// release in between is taken to load less. At worst, its model then gets a text twice.

/// A skill's front matter may follow a byte-order mark.
pub(super) const SKILLS_WITH_BYTE_ORDER_MARK: Version = NEWEST;

/// Of two skills with the same folder name, only one is listed.
pub(super) const ONE_SKILL_PER_NAME: Version = Version::new(2, 1, 199);

/// An import or a rule that is a link counts as outside the start folder if its target is.
pub(super) const CHECKS_LINK_TARGETS: Version = Version::new(2, 1, 199);

pub(super) static RELEASES: Releases = Releases {
    tested: &[OLDEST..=NEWEST],
    limitations: &[],
    cautious: Some(OLDEST),
};

/// The version that Claude Code gives its hooks, as `AI_AGENT=claude-code_2-1-198_harness`.
pub(super) fn from_env(env: &Env) -> Option<Version> {
    let rest = env
        .get("AI_AGENT")?
        .to_str()?
        .strip_prefix("claude-code_")?;
    Version::parse(&rest.replace('-', "."))
}

/// The tool calls after which this version loads nested files and path rules.
pub(super) fn noticed_accesses(version: Option<Version>) -> &'static [Access] {
    if is_before(version, LOADS_AFTER_WRITE) {
        &[Access::Read]
    } else if is_before(version, LOADS_AFTER_PRINT) {
        &[Access::Read, Access::Write]
    } else {
        &[Access::Read, Access::Write, Access::Print]
    }
}
