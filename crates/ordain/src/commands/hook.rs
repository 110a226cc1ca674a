//! `ordain hook`: what an agent calls.
//!
//! This runs for every tool call, so `main` comes here without building the argument parser. It answers with the
//! agent's own JSON whatever happens, since most agents run a call whose hook crashed or timed out.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use ordain_agents::Agent;
use ordain_agents::hook::MAX_EVENT_BYTES;
use ordain_agents::install::hook_binary;
use ordain_connect::hook::{HookInput, HookOutput, HookRun};
use ordain_system::Env;
use ordain_system::process::deadline::{self, ExitMessage};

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
    /// Also refuse with status 2 and the reason on standard error, which a shell's own output cannot spoil
    #[arg(long)]
    exit_code: bool,
}

/// Whether a program ran a handler and dropped its `args`, as Cursor does. Cursor takes any output for a refusal.
pub fn is_handler_without_args(words: &[OsString]) -> bool {
    let [program] = words else { return false };
    hook_binary(&Env::current()).as_deref() == Some(Path::new(program))
        && !io::stdin().is_terminal()
}

impl Args {
    /// The arguments, if the command line is spelled exactly as `ordain install` writes it.
    pub fn as_installed(words: &[OsString]) -> Option<Self> {
        let words: Vec<&str> = words
            .iter()
            .skip(1)
            .map(|word| word.to_str())
            .collect::<Option<_>>()?;
        let (agent, part, exit_code) = match words[..] {
            ["hook", agent] => (agent, 1, false),
            ["hook", agent, "--exit-code"] => (agent, 1, true),
            ["hook", agent, "--part", part] => (agent, part.parse().ok()?, false),
            _ => return None,
        };
        Some(Self {
            agent: ordain_agents::by_id(agent)?,
            part,
            exit_code,
        })
    }

    pub fn run(self) -> Outcome {
        // The agent's folder may have been deleted under it.
        let cwd = std::env::current_dir().unwrap_or_else(|_| "/".into());
        let env = Env::current();
        let Some(run) = HookRun::new(self.agent, &env, &cwd) else {
            return Outcome::Success;
        };
        let run = HookRun {
            part: self.part,
            ..run
        };

        // Looking for rules can hang too, and until that is done a call may be forbidden.
        deadline::start(
            DEADLINE_SECONDS,
            self.message(run.timeout_output(None, true)),
        );
        let has_rules_here = self.part == 1 && run.must_refuse_on_failure(None);
        deadline::set_message(self.message(run.timeout_output(None, has_rules_here)));
        let input = HookInput::read(run, &read_stdin());
        let must_refuse =
            (has_rules_here && input.may_be_a_call()) || run.must_refuse_on_failure(Some(&input));
        deadline::set_message(self.message(run.timeout_output(Some(&input), must_refuse)));

        let mut outcome = Outcome::Success;
        run.answer(&input, &mut |output| {
            let message = self.message(output);
            deadline::set_message(ExitMessage {
                status: message.status,
                ..ExitMessage::default()
            });
            if message.status != 0 {
                outcome = Outcome::Failure;
            }
            io::stdout().write_all(message.stdout.as_bytes())?;
            io::stderr().write_all(message.stderr.as_bytes())
        });
        outcome
    }

    fn message(&self, output: HookOutput) -> ExitMessage {
        let stdout = format!("{}\n", output.json);
        match output.refusal {
            Some(reason) if self.exit_code => ExitMessage {
                stdout,
                stderr: reason,
                status: Outcome::Failure as u8,
            },
            _ => ExitMessage {
                stdout,
                ..ExitMessage::default()
            },
        }
    }
}

fn read_stdin() -> Vec<u8> {
    let mut input = Vec::with_capacity(8 << 10);
    // An event that an error cuts short is answered as a malformed one.
    let _ = io::stdin()
        .take(MAX_EVENT_BYTES as u64 + 1)
        .read_to_end(&mut input);
    input
}
