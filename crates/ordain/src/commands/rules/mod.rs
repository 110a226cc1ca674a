//! `ordain rules`: each hard rule and who enforces it, a trace of one decision, and drafts from prose.

mod prose;
mod report;
mod suggest;
mod trace;

use super::{Here, Outcome};

#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  ordain rules                                List the rules, their owners and their gaps
  ordain rules try -- git push origin main    Trace the decision on one command
  ordain rules try 'cd db && rm *.sql'        Quote a whole shell command as one argument
  ordain rules suggest                        Draft rules from your instruction files"
)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what an agent would be told about a command, without running it; exits 1 if it would be stopped
    Try(trace::Args),
    /// Print draft rules for plain sentences such as "Never run `x`"; nothing is written
    Suggest,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        match self.command {
            Some(Command::Try(args)) => args.run(here),
            Some(Command::Suggest) => suggest::run(here),
            None => report::run(here, self.json),
        }
    }
}
