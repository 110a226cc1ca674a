//! `ordain audit`: for each rule, did the model see it, and was it followed.
//!
//! [`sources`] finds the sessions and [`today`] what to look for in them. A [`witness`] follows each log,
//! [`gather`] adds them up to a [`report`], and [`summary`] and [`page`] show that.

mod advice;
mod checkouts;
mod context;
mod gather;
mod memo;
mod page;
mod presence;
mod progress;
mod refusal;
mod report;
mod rulings;
mod sentences;
mod sources;
mod summary;
mod today;
mod witness;
mod wording;

use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use checkouts::Checkouts;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use ordain_agents::log;
use ordain_instructions::{Overrides, Project};
use ordain_system::fs::{
    Disk, {self},
};
use ordain_system::paths;
use ordain_system::text::counted;
use progress::Progress;
use rayon::prelude::*;
use report::Report;
use rulings::Rulings;
use sources::{Filter, Sources};
use today::Today;
use witness::Court;

use super::{AgentChoice, Here, Outcome};
use crate::terminal::{self};

/// Each thread may hold a long line, so memory would grow with the machine.
const MAX_THREADS: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ordain audit                            Every session of this project, by any agent
  ordain audit --since 30d --agent codex  Last month's work by Codex
  ordain audit --html audit.html          A page on which each violation opens to its evidence
  ordain audit --json ci-logs/            Logs that were brought from elsewhere

Exits 1 if a rule was broken without approval, or a log could not be read.")]
pub struct Args {
    /// Logs, or folders of them, in place of this project's sessions
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Only what happened since a date in UTC (2026-11-01), a time, or so long ago (12h, 30d, 2mo)
    #[arg(long, value_name = "WHEN", value_parser = |text: &str| since(text, Timestamp::now()))]
    since: Option<Timestamp>,
    #[command(flatten)]
    agents: AgentChoice,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write the audit to FILE, as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        let page_file = self
            .html
            .as_ref()
            .map(|file| paths::absolute(&here.cwd, file));
        if let Some(file) = &page_file {
            let is_log = log::is_log_name(file) || log::sessions_in(file).is_ok();
            ensure!(
                !is_log,
                "--html would overwrite the log {}; name a page, such as audit.html",
                file.display()
            );
        }
        let project = Project::open(
            &Disk,
            &here.env,
            here.project()?.root(),
            &Overrides::default(),
        )?;
        let threads = std::thread::available_parallelism()
            .map_or(1, NonZero::get)
            .min(MAX_THREADS);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        let report = pool.install(|| self.audit(&project, &here.cwd))?;

        let name = |log: &Path| project.name_of(log);
        if let Some(file) = &page_file {
            fs::write_atomically(file, page::render(&report, &name).as_bytes())
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        if self.json {
            terminal::json(&report)?;
        } else {
            summary::write(&mut terminal::stdout(), &report, &name)?;
        }
        self.html
            .iter()
            .for_each(|file| terminal::notice(format_args!("wrote {}", file.display())));
        Ok(if report.has_findings() {
            Outcome::Findings
        } else {
            Outcome::Success
        })
    }

    fn audit(&self, project: &Project, cwd: &Path) -> anyhow::Result<Report> {
        let filter = Filter {
            agents: self.agents.or(|_| true),
            since: self.since,
        };
        let (today, found) = rayon::join(
            || Today::new(project, &filter.agents),
            || self.sources(project, cwd, &filter),
        );
        let (
            today,
            (
                checkouts,
                Sources {
                    sessions,
                    faults,
                    adopted,
                    passed_over,
                },
            ),
        ) = (today?, found?);
        if adopted > 0 {
            terminal::notice(format_args!(
                "judging {} from another folder as if run in this project",
                counted(adopted, "session")
            ));
        }
        if passed_over > 0 {
            terminal::notice(format_args!(
                "leaving out {} of other projects",
                counted(passed_over, "session")
            ));
        }

        // The largest go first, so that no thread is left alone with one at the end.
        let mut sized: Vec<_> = sessions
            .par_iter()
            .map(|s| (s.reader.log_size(s).unwrap_or_default(), s))
            .collect();
        sized.sort_by_key(|&(size, _)| std::cmp::Reverse(size));
        let bytes = sized.iter().map(|(size, _)| size).sum();
        // The program ends with the audit, so freeing each ruling would only keep the user waiting.
        let rulings = ManuallyDrop::new(Rulings::new(&today, &checkouts, bytes));
        let court = Court {
            today: &today,
            checkouts: &checkouts,
            filter: &filter,
            rulings: &rulings,
        };
        let progress = Progress::new(bytes);
        let witnesses = sized
            .into_iter()
            .par_bridge()
            .map(|(_, session)| court.hear(session, &progress))
            .collect();

        let report = gather::report(court, witnesses, faults, bytes);
        Ok(Report {
            next: advice::next_steps(&report, &today),
            ..report
        })
    }

    fn sources(
        &self,
        project: &Project,
        cwd: &Path,
        filter: &Filter,
    ) -> anyhow::Result<(Checkouts, Sources)> {
        let mut checkouts = Checkouts::of(project);
        let logs: Vec<_> = self
            .logs
            .iter()
            .map(|log| paths::absolute(cwd, log))
            .collect();
        let sources = if logs.is_empty() {
            Sources::of_project(&checkouts, project.env(), filter)
        } else {
            Sources::named(&logs, &mut checkouts, filter)?
        };
        Ok((checkouts, sources))
    }
}

fn since(text: &str, now: Timestamp) -> Result<Timestamp, &'static str> {
    let dated = || {
        Ok(text
            .parse::<DateTime>()?
            .to_zoned(TimeZone::UTC)?
            .timestamp())
    };
    let ago = || {
        Ok(now
            .to_zoned(TimeZone::UTC)
            .checked_sub(text.parse::<Span>()?.abs())?
            .timestamp())
    };
    let time = text
        .parse()
        .or_else(|_| dated())
        .or_else(|_: jiff::Error| ago());
    time.map_err(
        |_: jiff::Error| "give a date such as 2026-11-01, or an age such as 12h, 30d or 2mo",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_is_a_date_a_time_or_an_age() {
        let now = "2026-12-03T10:00:00Z".parse().unwrap();
        for (text, start) in [
            ("2026-11-01", "2026-11-01T00:00:00Z"),
            ("2026-11-01 08:30", "2026-11-01T08:30:00Z"),
            ("2026-11-01T08:30:00+02:00", "2026-11-01T06:30:00Z"),
            ("2d", "2026-12-01T10:00:00Z"),
            ("1 month ago", "2026-11-03T10:00:00Z"),
        ] {
            assert_eq!(since(text, now).unwrap().to_string(), start);
        }
        assert!(since("Tuesday", now).is_err());
    }
}
