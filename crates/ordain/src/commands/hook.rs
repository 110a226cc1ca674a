//! `ordain hook`: what an agent calls.
//!
//! This runs for every tool call, so `main` comes here without building the argument parser. It always
//! succeeds, with the agent's own JSON: most agents run a call whose hook crashed or timed out.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use std::{process, thread};

use ordain_agents::Agent;
use ordain_agents::hook::{Handler, MAX_EVENT_BYTES};
use ordain_instructions::Env;
use serde_json::Value;

use super::{Here, agent_parser};

/// Well inside the timeout that `ordain install` gives the agents.
const DEADLINE: Duration = Duration::from_secs(5);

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
        Some(Self { agent: ordain_agents::by_id(agent.to_str()?)?, part })
    }

    /// Answers the event and ends the process.
    pub fn run(self) -> ! {
        // The agent's folder may have been deleted under it.
        let here = Here { cwd: std::env::current_dir().unwrap_or_else(|_| "/".into()), env: Env::current() };
        let handler = Handler { agent: self.agent, env: &here.env, cwd: &here.cwd, part: self.part };
        let input = OnceLock::<Vec<u8>>::new();
        let unanswered = Mutex::new(Some(io::stdout()));
        let send = |reply: &Value| {
            // Held while writing, so that the watchdog cannot end the process in the middle of a reply.
            let mut unanswered = unanswered.lock().map_err(|_| io::ErrorKind::Other)?;
            let mut out = unanswered.take().ok_or(io::ErrorKind::TimedOut)?;
            out.write_all(format!("{reply}\n").as_bytes())
        };
        thread::scope(|scope| {
            // Without a watchdog, the agent's own timeout still applies.
            let _ = thread::Builder::new().spawn_scoped(scope, || {
                thread::sleep(DEADLINE);
                let _ = send(&handler.failed(input.get().map_or(&[], Vec::as_slice), "it ran out of time"));
                process::exit(0);
            });
            let mut event = Vec::with_capacity(8 << 10);
            // An event cut short by an error is a malformed one.
            let _ = io::stdin().take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut event);
            handler.answer(input.get_or_init(|| event), &mut |reply| send(reply));
            process::exit(0)
        })
    }
}
