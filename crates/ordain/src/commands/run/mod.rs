//! `ordain run`: a command in a sandbox made from the rules.

use std::ffi::OsString;

use anyhow::{Context, bail};
use ordain_rules::sandbox::SandboxPlan;
use ordain_system::process::bubblewrap;

use super::{Here, Outcome};
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "\
Paths under `read` rules are hidden. Paths under `write` rules with on = \"change\" are read-only,
and so are rule files and git hooks. Examples:
  ordain run -- claude       Start an agent in the sandbox
  ordain run -- make test    Any other command works too")]
pub struct Args {
    /// The command and its arguments
    #[arg(
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "CMD"
    )]
    command: Vec<OsString>,
    /// Set when ordain calls itself inside the sandbox
    #[arg(long, hide = true)]
    inside: bool,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        if let Some((program, arguments)) = self.command.split_first().filter(|_| self.inside) {
            return Err(bubblewrap::exec_inside(program, arguments))
                .with_context(|| format!("cannot start `{}`", program.display()));
        }
        let program = bubblewrap::find(&here.env)
            .context("the sandbox needs Linux and bubblewrap; install the `bubblewrap` package")?;
        let inventory = here.rules();
        if let Some(fault) = inventory.files.iter().flat_map(|file| &file.faults).next() {
            bail!("{fault}; mend it first, since the sandbox is made from the rules");
        }
        let mut plan = SandboxPlan::new(&inventory.root, &here.env);
        for rule in inventory.rules() {
            for gap in plan.add(rule) {
                terminal::notice(format_args!(
                    "rule `{}`: the sandbox cannot cover {gap}",
                    rule.id
                ));
            }
        }
        if plan.is_empty() {
            terminal::notice(
                "the sandbox covers no path of any rule; it takes `read`, and `write` with on = \"change\"",
            );
        }
        plan.protect_guards(&inventory);
        let ordain = std::env::current_exe().context("cannot find ordain's own program")?;
        let command = [
            vec![ordain.into(), "run".into(), "--inside".into(), "--".into()],
            self.command,
        ]
        .concat();
        Err(bubblewrap::exec(
            &program,
            plan.mounts(),
            ordain_rules::actor::OWN_MARKER,
            &command,
        ))
        .context("cannot start bubblewrap")
    }
}
