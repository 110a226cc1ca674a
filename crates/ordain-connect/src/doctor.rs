//! Is ordain really working here? What is wrong, and the fix.

use std::path::Path;
use std::thread;

use jiff::Timestamp;
use ordain_agents::Agent;
use ordain_agents::install::hook_binary;
use ordain_system::Env;
use ordain_system::fs::is_executable;
use serde::Serialize;

use crate::git_hooks::{GitHookState, GitHooks};
use crate::install::{is_present, self_test};
use crate::status::{AgentStatus, HookStatus};

/// The state of ordain on this machine, for sessions that start in one folder.
#[derive(Debug, Serialize)]
pub struct Diagnosis {
    /// Each agent that ordain knows.
    pub agents: Vec<AgentDiagnosis>,
    /// The repository's git hooks; `None` outside a repository.
    pub git_hooks: Option<GitDiagnosis>,
}

/// The state of ordain in one agent.
#[derive(Debug, Serialize)]
pub struct AgentDiagnosis {
    /// The agent's id.
    pub agent: &'static str,
    /// Its name in prose.
    #[serde(skip)]
    pub title: &'static str,
    /// Whether its program or its settings folder is here.
    pub found: bool,
    /// The version that it reports.
    pub version: Option<String>,
    /// Whether ordain was tested with that version; `None` if the version is unknown.
    pub tested: Option<bool>,
    /// The state of its hooks.
    pub hooks: HookStatus,
    /// When a hook last ran, in any folder.
    pub last_hook: Option<Timestamp>,
    /// What is wrong.
    pub problems: Vec<Problem>,
}

/// The state of a repository's git hooks.
#[derive(Debug, Serialize)]
pub struct GitDiagnosis {
    /// The hooks that call ordain.
    pub active: Vec<&'static str>,
    /// What is wrong.
    pub problems: Vec<Problem>,
}

/// One thing that is wrong or unknown.
#[derive(Debug, Serialize)]
pub struct Problem {
    /// Whether something installed does not work, as against being unverified or out of date.
    pub broken: bool,
    /// What it is.
    pub problem: String,
    /// What the user can do about it.
    pub fix: String,
}

impl Diagnosis {
    /// Examines the agents and the repository around `cwd`. Each agent on `PATH` is asked for its version.
    pub fn of(agents: &[&'static dyn Agent], env: &Env, cwd: &Path) -> Self {
        let agents = thread::scope(|scope| {
            let mut threads = Vec::new();
            for &agent in agents {
                threads.push(scope.spawn(move || examine_agent(agent, env, cwd)));
            }
            threads
                .into_iter()
                .map(|thread| thread.join().expect("examining an agent does not panic"))
                .collect()
        });
        Self {
            agents,
            git_hooks: examine_git_hooks(env, cwd),
        }
    }

    /// Whether something that is installed does not work.
    pub fn is_broken(&self) -> bool {
        let of_agents = self.agents.iter().flat_map(|agent| &agent.problems);
        let of_git = self.git_hooks.iter().flat_map(|git| &git.problems);
        of_agents.chain(of_git).any(|problem| problem.broken)
    }
}

fn examine_agent(agent: &'static dyn Agent, env: &Env, cwd: &Path) -> AgentDiagnosis {
    let status = AgentStatus::refreshed(agent, env, cwd);
    let found = is_present(agent, env);
    let mut problems = Vec::new();
    let is_installed = status.hooks != HookStatus::NotInstalled;
    if let Some(fix) = status.hooks.remedy(agent)
        && (is_installed || found)
    {
        let broken = is_installed && (!status.hooks.is_live() || status.has_failed_proof);
        problems.push(Problem {
            broken,
            problem: format!("ordain is {}", status.hooks),
            fix,
        });
    }
    // The test runs the present handlers, which outdated settings do not hold.
    if status.hooks.is_enabled()
        && status.hooks != HookStatus::Outdated
        && let Err(error) = self_test::run(agent, env)
    {
        problems.push(Problem {
            broken: true,
            problem: error.to_string(),
            fix: error.remedy(agent),
        });
    }
    for limitation in status.limitations() {
        problems.push(Problem {
            broken: is_installed,
            problem: limitation.problem.to_owned(),
            fix: limitation.remedy(agent),
        });
    }
    AgentDiagnosis {
        agent: agent.identity().id,
        title: agent.identity().title,
        found,
        tested: status
            .version()
            .map(|version| agent.releases().is_tested(version)),
        last_hook: status.last_hook.and_then(|time| time.try_into().ok()),
        version: status.reported_version,
        hooks: status.hooks,
        problems,
    }
}

fn examine_git_hooks(env: &Env, cwd: &Path) -> Option<GitDiagnosis> {
    let hooks = GitHooks::of(cwd).ok()?;
    let has_program = hook_binary(env).is_some_and(|program| is_executable(&program));
    let mut diagnosis = GitDiagnosis {
        active: Vec::new(),
        problems: Vec::new(),
    };
    for &hook in hooks.needed() {
        let problem = match (
            hooks.is_written_by_ordain(hook),
            hooks.state(hook, env) == GitHookState::Live,
        ) {
            (true, true) if !has_program => "cannot find ordain's program, and refuses everything",
            (true, false) => {
                "is not executable, or core.hooksPath names another folder, so git does not run it"
            }
            (false, false) => continue,
            (_, true) => {
                diagnosis.active.push(hook.name);
                continue;
            }
        };
        diagnosis.problems.push(Problem {
            broken: true,
            problem: format!("the {} hook {problem}", hook.name),
            fix: "run `ordain install --git`".to_owned(),
        });
    }
    Some(diagnosis)
}
