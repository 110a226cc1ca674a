//! `ordain approve`: a person lets a refused action through.

use std::io::{
    IsTerminal, Write, {self},
};
use std::time::{Duration, SystemTime};

use anstyle::Style;
use anyhow::Context;
use ordain_rules::approvals::{ApprovalState, ApprovalStore, Entry};

use super::{Here, Outcome};
use crate::terminal::{
    ACCENT, DIM, GOOD, WARN, paint, {self},
};

const LONGEST: Duration = Duration::from_hours(24);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ordain approve                      Show what is waiting
  ordain approve 3f9a12c4             Let that action through once
  ordain approve 3f9a12c4 --for 30m   Stop its rule from asking in that session for half an hour")]
pub struct Args {
    /// The code that the refusal gave
    code: Option<String>,
    /// Cover the rule, in that session, for this long (at most 24h)
    #[arg(long = "for", value_name = "TIME", requires = "code", value_parser = period)]
    period: Option<Duration>,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        let now = SystemTime::now();
        let approvals = ApprovalStore::open(&here.env, now)?;
        let Some(code) = self.code else {
            return list(&approvals.entries()?, now);
        };
        if let Some(marker) = ordain_agents::markers::find_in_ancestry(&here.env) {
            terminal::error(format_args!(
                "only a person can approve, and {marker} shows that this runs under an agent; use a terminal of your own"
            ));
            return Ok(Outcome::Findings);
        }
        if !io::stdin().is_terminal() {
            terminal::error("only a person can approve, so type this command at a terminal");
            return Ok(Outcome::Findings);
        }
        let entry = approvals.grant(code.trim(), self.period)?.with_context(|| format!("nothing is waiting under the code `{code}`; `ordain approve` shows what is, and a new try makes a new request"))?;
        show(&mut terminal::stdout(), &entry, now)?;
        Ok(Outcome::Success)
    }
}

fn list(entries: &[Entry], now: SystemTime) -> anyhow::Result<Outcome> {
    let mut out = terminal::stdout();
    if entries.is_empty() {
        writeln!(out, "Nothing is waiting for approval.")?;
    }
    for entry in entries {
        show(&mut out, entry, now)?;
    }
    Ok(Outcome::Success)
}

fn show(out: &mut impl Write, entry: &Entry, now: SystemTime) -> io::Result<()> {
    let Entry {
        request,
        standing,
        until,
    } = entry;
    let minutes = until
        .duration_since(now)
        .unwrap_or_default()
        .as_secs()
        .div_ceil(60);
    let (style, state) = match standing {
        ApprovalState::Waiting => (WARN, "waiting".to_owned()),
        ApprovalState::Once => (
            GOOD,
            format!("approved once, if tried again within {minutes} min"),
        ),
        ApprovalState::Lasting => (
            GOOD,
            format!("approved, with all else under its rule in that session, for {minutes} min"),
        ),
    };
    writeln!(
        out,
        "{}  {}",
        paint(ACCENT, request.code()),
        paint(style, state)
    )?;
    for line in request.summary.lines() {
        writeln!(out, "  {}", paint(Style::new(), line))?;
    }
    writeln!(
        out,
        "  {}",
        paint(DIM, format_args!("in {}", request.project.display()))
    )?;
    for rule in &request.rules {
        writeln!(
            out,
            "  {}",
            paint(DIM, format_args!("{}: {}", rule.id, rule.says))
        )?;
    }
    Ok(())
}

fn period(text: &str) -> Result<Duration, String> {
    let period = text
        .parse::<jiff::SignedDuration>()
        .ok()
        .and_then(|period| Duration::try_from(period).ok());
    period
        .filter(|period| !period.is_zero() && *period <= LONGEST)
        .ok_or_else(|| "give a time of up to 24h, such as 30m or 2h".into())
}
