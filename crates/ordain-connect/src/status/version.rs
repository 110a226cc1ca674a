//! Learning an agent's version, and remembering whether ordain was seen to work with it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ordain_agents::launch::AgentRun;
use ordain_agents::{Agent, Releases, Version};
use ordain_system::Env;
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::process::programs_on_path;
use ordain_system::store::Format;
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format::version(1);

/// A version manager's shim stays the same when the agent behind it is upgraded, so an answer must also expire.
const MAX_AGE: Duration = Duration::from_hours(6);

/// What is known of the agent on `PATH`. It is only a cache: whatever is lost is found out again.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct VersionRecord {
    /// What `--version` printed.
    pub reported: Option<String>,
    /// The program that was asked.
    asked: Option<AskedProgram>,
    last_proof: Option<ProofRecord>,
}

#[derive(Serialize, Deserialize)]
struct AskedProgram {
    #[serde(with = "ordain_system::paths::lossless")]
    path: PathBuf,
    /// Changes when the file does.
    stamp: u64,
    time: SystemTime,
}

/// The outcome of running one version against the scripted model, with the hooks on.
#[derive(Serialize, Deserialize)]
struct ProofRecord {
    version: Option<Version>,
    /// What did not work; `None` if it passed.
    failure: Option<String>,
}

impl VersionRecord {
    /// The stored record. No program is started.
    pub fn read(agent: &dyn Agent, env: &Env) -> Self {
        let Some(path) = path(agent, env) else {
            return Self::default();
        };
        let mut record: Self = FORMAT.read(&Disk, &path).ok().flatten().unwrap_or_default();
        if record
            .asked
            .as_ref()
            .is_some_and(|asked| stamp(&asked.path) != Some(asked.stamp))
        {
            record.asked = None;
            record.reported = None;
        }
        record
    }

    /// The stored record if it is recent and is about the program on `PATH`, else a new one.
    pub fn cached(agent: &dyn Agent, env: &Env) -> Self {
        let record = Self::read(agent, env);
        if let Some(asked) = &record.asked
            && asked.time.elapsed().is_ok_and(|age| age < MAX_AGE)
            && program(agent, env).as_ref() == Some(&asked.path)
        {
            return record;
        }
        Self::refreshed(agent, env)
    }

    /// Asks the agent for its version, and stores the answer.
    pub fn refreshed(agent: &dyn Agent, env: &Env) -> Self {
        // Without `HOME`, the agent would write into a folder that the user did not name.
        let (Some(path), Some(home)) = (program(agent, env), env.state_dir().and(env.home()))
        else {
            return Self::default();
        };
        let mut record = Self::read(agent, env);
        // It starts in the home folder, where a cloned repository has no say in what runs.
        record.reported = AgentRun::new(agent, env, home)
            .reported_version()
            .ok()
            .flatten();
        record.asked = stamp(&path).map(|stamp| AskedProgram {
            path,
            stamp,
            time: SystemTime::now(),
        });
        record.save(agent, env);
        record
    }

    pub fn version(&self) -> Option<Version> {
        Version::parse(self.reported.as_deref()?)
    }

    /// Whether this version was tested for ordain's release, or has passed `prove` here.
    pub fn is_verified(&self, version: Version, releases: &Releases) -> bool {
        match self.proof_of(Some(version)) {
            Some(proof) => proof.failure.is_none(),
            None => releases.is_tested(version),
        }
    }

    /// Why nothing shows that the hooks work in the agent on `PATH`, if that is so.
    pub fn why_unverified(&self, releases: &Releases) -> Option<String> {
        if self.proof_of(self.version()).is_some() {
            return self
                .failure()
                .map(|failure| format!("in the last test {failure}"));
        }
        match self.version() {
            Some(version) if releases.is_tested(version) => None,
            Some(version) => Some(format!("ordain was not tested with version {version}")),
            None if self.asked.is_some() => Some("the agent does not print its version".to_owned()),
            None => None,
        }
    }

    /// What did not work when the agent on `PATH` was last tested.
    pub fn failure(&self) -> Option<&str> {
        self.proof_of(self.version())?.failure.as_deref()
    }

    /// Stores the outcome of a run against the scripted model.
    pub fn record_proof(
        agent: &dyn Agent,
        env: &Env,
        version: Option<Version>,
        failure: Option<String>,
    ) {
        let mut record = Self::read(agent, env);
        record.last_proof = Some(ProofRecord { version, failure });
        record.save(agent, env);
    }

    fn proof_of(&self, version: Option<Version>) -> Option<&ProofRecord> {
        self.last_proof
            .as_ref()
            .filter(|proof| proof.version == version)
    }

    fn save(&self, agent: &dyn Agent, env: &Env) {
        if let Some(path) = path(agent, env) {
            // In a read-only home the agent is simply asked again.
            let _ = FORMAT.write(&path, self);
        }
    }
}

pub(crate) fn path(agent: &dyn Agent, env: &Env) -> Option<PathBuf> {
    Some(
        env.state_dir()?
            .join(format!("agents/{}.json", agent.identity().id)),
    )
}

fn program(agent: &dyn Agent, env: &Env) -> Option<PathBuf> {
    programs_on_path(env, agent.identity().id).next()
}

fn stamp(program: &Path) -> Option<u64> {
    Disk.stat(program).ok()?.version
}
