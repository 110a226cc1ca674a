//! `ordain hook`: what an agent calls.
//!
//! This runs for every tool call, so `main` comes here without building the argument parser. It always
//! succeeds, with the agent's own JSON: most agents run a call whose hook crashed or timed out.

use std::ffi::OsString;
use std::io::{
    Read, Write, {self},
};

use ordain_agents::Agent;
use ordain_agents::hook::MAX_EVENT_BYTES;
use ordain_connect::hook::HookRun;
use ordain_system::Env;
use ordain_system::process::deadline;

use super::{Outcome, agent_parser};

/// Well inside the timeout that `ordain install` gives the agents.
const DEADLINE_SECONDS: u32 = 5;

#[derive(clap::Args)]
#[command(after_help = r#"`ordain install` sets this up. To try it by hand:
  echo '{"hook_event_name": "SessionStart", "session_id": "1", "cwd": "."}' | ordain hook claude"#)]
pub struct Args {
    /// The agent whose event is on standard input
    #[arg(value_parser = agent_parser())]
    agent: &'static dyn Agent,
    /// Which of the event's handlers this is, for an agent that takes long text in parts
    #[arg(long, value_name = "N", default_value_t = 1)]
    part: u8,
}

impl Args {
    /// The arguments, if they are spelled exactly as `ordain install` writes them.
    pub fn as_installed(words: &[OsString]) -> Option<Self> {
        let (agent, part) = match words {
            [hook, agent] if hook == "hook" => (agent, 1),
            [hook, agent, option, part] if hook == "hook" && option == "--part" => {
                (agent, part.to_str()?.parse().ok()?)
            }
            _ => return None,
        };
        Some(Self {
            agent: ordain_agents::by_id(agent.to_str()?)?,
            part,
        })
    }

    pub fn run(self) -> Outcome {
        // The agent's folder may have been deleted under it.
        let (cwd, env) = (
            std::env::current_dir().unwrap_or_else(|_| "/".into()),
            Env::current(),
        );
        let Some(protocol) = self.agent.hooks() else {
            return Outcome::Success;
        };
        let handler = HookRun {
            agent: self.agent,
            protocol,
            env: &env,
            cwd: &cwd,
            part: self.part,
        };
        deadline::set_last_words(handler.overdue(None).to_string());
        deadline::start(DEADLINE_SECONDS);

        let mut input = Vec::with_capacity(8 << 10);
        // An event cut short by an error is a malformed one.
        let _ = io::stdin()
            .take(MAX_EVENT_BYTES as u64 + 1)
            .read_to_end(&mut input);
        let event = handler.read(&input);
        deadline::set_last_words(handler.overdue(event.as_ref().ok()).to_string());
        handler.answer(&event, &mut |reply| {
            deadline::set_last_words(String::new());
            io::stdout().write_all(format!("{reply}\n").as_bytes())
        });
        Outcome::Success
    }
}
