//! Which boundaries can enforce a rule, whether they are in place on this machine, and what gets round each.

use std::cell::OnceCell;
use std::path::Path;

use ordain_rules::rule::{AppliesTo, CommandPattern, Trigger};
use ordain_rules::sandbox::SandboxPlan;
use ordain_rules::{GitStage, Rule, sandbox};
use ordain_system::Env;
use ordain_system::process::bubblewrap;
use serde::Serialize;

use crate::git_hooks::{COMMIT_MSG, GitHook, GitHooks, PRE_COMMIT, PRE_PUSH};
use crate::install::{AgentStatus, HookStatus};

#[derive(Serialize)]
pub struct Enforcer {
    pub boundary: &'static str,
    /// Whether it enforces the rule now, without further steps.
    pub active: bool,
    /// Where it is in place, or how to put it there.
    pub state: String,
    /// What can still get round it.
    pub gap: String,
}

/// What is in place.
pub struct EnforcerLookup<'a> {
    env: &'a Env,
    root: &'a Path,
    agents: &'a [AgentStatus],
    /// Asked of git only for a rule that its hooks can judge.
    hooks: OnceCell<Option<GitHooks>>,
    sandbox: SandboxPlan<'a>,
    /// The CI file that calls `ordain gate`.
    workflow: Option<String>,
}

impl<'a> EnforcerLookup<'a> {
    pub fn new(env: &'a Env, root: &'a Path, agents: &'a [AgentStatus]) -> Self {
        let workflows = std::fs::read_dir(root.join(".github/workflows"))
            .into_iter()
            .flatten()
            .flatten();
        let others =
            [".gitlab-ci.yml", ".circleci/config.yml", "Jenkinsfile"].map(|name| root.join(name));
        let calls_gate = |text: String| {
            text.lines()
                .any(|line| line.contains("gate --range") && !line.trim_start().starts_with('#'))
        };
        let workflow = workflows
            .map(|entry| entry.path())
            .chain(others)
            .find(|file| file.is_file() && std::fs::read_to_string(file).is_ok_and(calls_gate));
        let workflow = workflow.map(|file| env.abbreviate(&file, root));
        Self {
            env,
            root,
            agents,
            hooks: OnceCell::new(),
            sandbox: SandboxPlan::new(root, env),
            workflow,
        }
    }

    pub fn owners(&mut self, rule: &Rule) -> Vec<Enforcer> {
        [
            self.agent_hook(rule),
            self.git_hooks(rule),
            self.sandbox(rule),
            self.ci(rule),
            host(rule),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn agent_hook(&self, rule: &Rule) -> Option<Enforcer> {
        let active = self.agents.iter().any(|status| status.hooks.is_verified());
        let state = describe_agents(self.agents);
        let mut gap =
            "what a program does inside (make, npm run, Python), and tools that it does not know"
                .to_owned();
        if !rule.write.is_empty() && matches!(rule.on, None | Some(Trigger::Edit)) {
            gap += "; on = \"change\" would add git hooks and the sandbox";
        }
        let is_nested = rule
            .folder()
            .is_some_and(|folder| !self.root.starts_with(folder));
        if is_nested && (!rule.command.is_empty() || rule.is_about_branches()) {
            gap += "; a command typed outside the rule's folder";
        }
        rule.has_agent_hook().then_some(Enforcer {
            boundary: "agent hook",
            active,
            state,
            gap,
        })
    }

    fn git_hooks(&self, rule: &Rule) -> Option<Enforcer> {
        let reads_messages = rule.message.len() + rule.message_must.len() > 0;
        let reads_only_messages =
            reads_messages && rule.adds.len() + rule.write.len() + rule.validate.len() == 0;
        let needed = [
            (COMMIT_MSG, reads_messages || rule.is_about_branches()),
            (
                PRE_COMMIT,
                rule.has_git_hook(GitStage::Commit) && !reads_only_messages,
            ),
            (PRE_PUSH, rule.has_git_hook(GitStage::Push)),
        ];
        let needed: Vec<GitHook> = needed
            .into_iter()
            .filter_map(|(hook, is_needed)| is_needed.then_some(hook))
            .collect();
        if needed.is_empty() {
            return None;
        }
        let hooks = self.hooks.get_or_init(|| GitHooks::of(self.root).ok());
        let active = hooks
            .as_ref()
            .is_some_and(|hooks| needed.iter().all(|hook| hooks.is_live(*hook)));
        let names: Vec<_> = needed.iter().map(|hook| hook.name).collect();
        let state = if active {
            names.join(", ")
        } else {
            "run `ordain install --git`".into()
        };
        let mut gap =
            "Gemini CLI, which switches git's hooks off; --no-verify inside another program"
                .to_owned();
        if rule.is_about_branches() {
            gap += "; a cherry-pick, revert or am inside another program, until it is pushed";
        }
        Some(Enforcer {
            boundary: "git hooks",
            active,
            state,
            gap,
        })
    }

    fn sandbox(&mut self, rule: &Rule) -> Option<Enforcer> {
        sandbox::patterns(rule).next()?;
        let state = match bubblewrap::find(self.env) {
            Some(_) => "only for what you start with `ordain run --`",
            None => "needs Linux and bubblewrap",
        };
        let gaps: Vec<_> = self
            .sandbox
            .add(rule)
            .into_iter()
            .chain(["processes outside it".into()])
            .collect();
        Some(Enforcer {
            boundary: "sandbox",
            active: false,
            state: state.into(),
            gap: gaps.join("; "),
        })
    }

    fn ci(&self, rule: &Rule) -> Option<Enforcer> {
        let is_shared = rule
            .file()
            .ends_with(ordain_instructions::config::PROJECT_FILE);
        let (active, state) = match (&self.workflow, rule.who) {
            (_, AppliesTo::Agents) => (
                false,
                "needs who = \"everyone\", since CI cannot tell an agent from a person".into(),
            ),
            (Some(file), _) => (true, format!("in {file}")),
            (None, _) => (false, "run `ordain gate --range BASE..HEAD` there".into()),
        };
        let gap = "merging without the check, unless the host requires it".into();
        (is_shared && (rule.judges_content() || !rule.validate.is_empty())).then_some(Enforcer {
            boundary: "CI",
            active,
            state,
            gap,
        })
    }
}

/// ordain calls no host, so it can only name the setting.
fn host(rule: &Rule) -> Option<Enforcer> {
    let mut pushes = rule
        .command
        .iter()
        .filter(|pattern| pattern.as_str().starts_with("git push"))
        .peekable();
    if !rule.is_about_branches() {
        pushes.peek()?;
    }
    let setting = match pushes.map(CommandPattern::as_str).collect::<Vec<_>>() {
        all if !all.is_empty()
            && all
                .iter()
                .all(|text| text.contains(" -f") || text.contains("--force")) =>
        {
            "block force pushes"
        }
        all if !all.is_empty()
            && all
                .iter()
                .all(|text| text.contains(" -d") || text.contains("--delete")) =>
        {
            "restrict deletions"
        }
        _ => "require a pull request before merging",
    };
    let branches = if rule.branch.is_empty() {
        "the default branch".into()
    } else {
        rule.branch.join(", ")
    };
    let state = format!("unknown from here; set the branch protection \"{setting}\" on {branches}");
    Some(Enforcer {
        boundary: "host",
        active: false,
        state,
        gap: "whoever may bypass the protection".into(),
    })
}

/// The agents in which the hooks enforce rules, and those in which they do not or may not.
fn describe_agents(agents: &[AgentStatus]) -> String {
    if agents
        .iter()
        .all(|status| status.hooks == HookStatus::NotInstalled)
    {
        return "run `ordain install`".to_owned();
    }
    let mut verified = Vec::new();
    let mut unverified = Vec::new();
    let mut absent = Vec::new();
    for AgentStatus { agent, hooks, .. } in agents {
        let id = agent.identity().id;
        match hooks {
            HookStatus::Working | HookStatus::Outdated => verified.push(id.to_owned()),
            HookStatus::Unverified(_) => unverified.push(format!("{id} (run `ordain prove`)")),
            HookStatus::NotInstalled => absent.push(id.to_owned()),
            _ => absent.push(format!("{id} ({hooks})")),
        }
    }
    let mut parts = Vec::new();
    for (opening, names) in [
        ("in", verified),
        ("unverified in", unverified),
        ("not in", absent),
    ] {
        if !names.is_empty() {
            parts.push(format!("{opening} {}", names.join(", ")));
        }
    }
    parts.join("; ")
}
