//! Whether an agent calls ordain, and what to do if it does not.

use std::fmt;
use std::path::{Path, PathBuf};

use ordain_agents::install::{InstallPaths, Obstacle};
use ordain_agents::{Agent, AgentSetup, Version};
use ordain_instructions::config::ConfigError;
use ordain_system::Env;
use ordain_system::fs::FileSystem;

use super::record::InstallRecord;

/// The state of an agent's connection, for sessions that start in one folder. It displays as a short phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HookStatus {
    /// The agent calls this version of ordain.
    Working,
    /// The agent calls ordain, but through the hooks or the copied program of another version.
    Outdated,
    /// The agent has no hook that calls ordain.
    NotInstalled,
    /// The hooks call this path, and no program is there.
    BinaryMissing(PathBuf),
    /// Something switches the hooks off.
    Disabled {
        /// The setting or variable, as the user would write it.
        setting: String,
        /// The file that holds it; `None` for the environment.
        file: Option<PathBuf>,
    },
    /// The agent waits for the user's consent, which ordain never gives in their place.
    NotApproved {
        /// How the user gives it.
        how: &'static str,
    },
    /// A settings file that decides the matter is faulty.
    Unreadable(ConfigError),
}

/// The state of `agent`'s connection for a session that starts in `cwd`.
pub fn status(agent: &dyn Agent, fs: &dyn FileSystem, env: &Env, cwd: &Path) -> HookStatus {
    let (Some(site), Some(agent)) = (InstallPaths::of(agent, env), agent.installation()) else {
        return HookStatus::NotInstalled;
    };
    inspect(agent, fs, &site, cwd).unwrap_or_else(HookStatus::Unreadable)
}

fn inspect(
    agent: &dyn ordain_agents::install::Install,
    fs: &dyn FileSystem,
    site: &InstallPaths,
    cwd: &Path,
) -> Result<HookStatus, ConfigError> {
    let pieces = agent.pieces(site);
    if !pieces
        .last()
        .map_or(Ok(false), |piece| piece.is_in_place(fs))?
    {
        return Ok(HookStatus::NotInstalled);
    }
    let mut needed = pieces
        .iter()
        .map(|piece| piece.path.clone())
        .chain([site.binary()]);
    if let Some(missing) = needed.find(|path| !fs.is_file(path)) {
        return Ok(HookStatus::BinaryMissing(missing));
    }
    if let Some(obstacle) = agent.obstacle(fs, site, cwd)? {
        return Ok(match obstacle {
            Obstacle::Disabled { setting, file } => HookStatus::Disabled { setting, file },
            Obstacle::NotApproved { how } => HookStatus::NotApproved { how },
        });
    }
    let record = InstallRecord::path(site.env)
        .and_then(|path| InstallRecord::read(fs, &path))
        .unwrap_or_default();
    let mut is_current = record
        .copied_version
        .is_none_or(|copied| copied == env!("CARGO_PKG_VERSION"));
    for piece in &pieces {
        is_current &= piece.is_current(fs)?;
    }
    Ok(if is_current {
        HookStatus::Working
    } else {
        HookStatus::Outdated
    })
}

impl HookStatus {
    /// Whether the agent calls ordain.
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Working | Self::Outdated)
    }

    /// A stable name, for JSON.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Outdated => "outdated",
            Self::NotInstalled => "not-installed",
            Self::BinaryMissing(_) => "binary-missing",
            Self::Disabled { .. } => "disabled",
            Self::NotApproved { .. } => "not-approved",
            Self::Unreadable(_) => "unreadable",
        }
    }

    /// What the user can do about it; `None` if all is well.
    pub fn remedy(&self, agent: &dyn Agent) -> Option<String> {
        match self {
            Self::Working => None,
            Self::Outdated | Self::NotInstalled | Self::BinaryMissing(_) => Some(format!(
                "run `ordain install --agent {}`",
                agent.identity().id
            )),
            Self::Disabled {
                setting,
                file: Some(file),
            } => Some(format!("remove {setting} from {}", file.display())),
            Self::Disabled {
                setting,
                file: None,
            } => Some(format!("unset {setting}")),
            Self::NotApproved { how } => Some((*how).to_owned()),
            Self::Unreadable(error) => Some(format!("repair {}", error.file.display())),
        }
    }
}

impl fmt::Display for HookStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Working => f.write_str("working"),
            Self::Outdated => f.write_str("installed by another version of ordain"),
            Self::NotInstalled => f.write_str("not installed"),
            Self::BinaryMissing(path) => write!(f, "installed, but {} is missing", path.display()),
            Self::Disabled { setting, .. } => write!(f, "installed, but switched off by {setting}"),
            Self::NotApproved { .. } => f.write_str("installed, but not yet approved"),
            Self::Unreadable(error) => write!(f, "unknown, because of {error}"),
        }
    }
}

/// One agent on this machine, for sessions that start in one folder.
#[derive(Clone)]
pub struct AgentStatus {
    /// The agent.
    pub agent: &'static dyn Agent,
    /// Its version, if that could be learned.
    pub version: Option<Version>,
    /// Whether it calls ordain.
    pub hooks: HookStatus,
}

impl AgentStatus {
    /// The status of each of `agents`.
    pub fn of_each(agents: &[&'static dyn Agent], env: &Env, cwd: &Path) -> Vec<Self> {
        agents
            .iter()
            .map(|&agent| Self {
                agent,
                version: None,
                hooks: status(agent, &ordain_system::fs::Disk, env, cwd),
            })
            .collect()
    }

    /// What a prediction needs to know of it.
    pub fn setup(&self) -> AgentSetup {
        AgentSetup {
            agent: self.agent,
            version: self.version,
            connected: self.hooks.is_live(),
        }
    }
}
