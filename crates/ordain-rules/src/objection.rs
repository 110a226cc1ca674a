//! Findings, put into words for an agent or a person.

use std::fmt;
use std::path::Path;

use ordain_system::Env;
use ordain_system::text::{printable, squeezed};

use crate::action::Action;
use crate::approvals::RuleName;
use crate::decide::RuleMatch;
use crate::rule::{Decision, Rule};

const MAX_LISTED: usize = 8;
const MAX_DEEDS: usize = 5;

/// One rule's case against a call, a commit or a push.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleViolation {
    /// What is to be done.
    pub decision: Decision,
    /// The rule's name.
    pub id: String,
    /// Its sentence.
    pub says: String,
    /// What to do instead.
    pub instead: Option<String>,
    /// Its file and line, for a reader.
    pub source: String,
    /// What breaks it, each as a clause such as ``would run `git push` ``.
    pub deeds: Vec<String>,
}

impl RuleViolation {
    /// An objection by `rule`, with files named relative to `root`.
    pub fn new(rule: &Rule, deed: String, root: &Path, env: &Env) -> Self {
        Self {
            decision: rule.action,
            id: rule.id.clone(),
            says: rule.says.clone(),
            instead: rule.instead.clone(),
            source: format!("{}:{}", env.abbreviate(rule.file(), root), rule.line()),
            deeds: vec![deed],
        }
    }

    /// The first few objections, each on lines of its own.
    pub fn listed(objections: &[Self]) -> String {
        let mut lines: Vec<_> = objections
            .iter()
            .take(MAX_LISTED)
            .map(ToString::to_string)
            .collect();
        lines.extend(
            (objections.len() > MAX_LISTED)
                .then(|| format!("And {} more rules.", objections.len() - MAX_LISTED)),
        );
        lines.join("\n")
    }

    /// How approvals know its rule.
    pub fn name(&self) -> RuleName {
        RuleName {
            id: self.id.clone(),
            says: self.says.clone(),
        }
    }

    /// One objection for each rule among the findings, the strictest first.
    pub fn gather(findings: &[RuleMatch], actions: &[Action], root: &Path, env: &Env) -> Vec<Self> {
        let mut findings: Vec<_> = findings.iter().collect();
        findings.sort_by_key(|finding| {
            (
                &finding.rule.id,
                &finding.rule.says,
                std::cmp::Reverse(finding.decision()),
            )
        });
        let deed = |finding: &&RuleMatch| {
            let (verb, action) = (
                if finding.certain { "would" } else { "may" },
                actions[finding.action].describe(root),
            );
            let line = finding
                .line
                .as_ref()
                .map(|line| format!(", adding `{line}`"));
            format!("{verb} {action}{}", line.unwrap_or_default())
        };
        let of_one_rule = |findings: &[&RuleMatch]| {
            let mut deeds: Vec<_> = findings.iter().map(deed).collect();
            deeds.dedup();
            Self {
                decision: findings[0].decision(),
                deeds,
                ..Self::new(&findings[0].rule, String::new(), root, env)
            }
        };
        let mut all: Vec<_> = findings
            .chunk_by(|a, b| a.rule.is_same(&b.rule))
            .map(of_one_rule)
            .collect();
        all.sort_by_key(|objection| std::cmp::Reverse(objection.decision));
        all
    }
}

impl fmt::Display for RuleViolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one_line = |text: &str| printable(&squeezed(text)).into_owned();
        write!(
            f,
            "Rule `{}` ({}): {}",
            printable(&self.id),
            printable(&self.source),
            one_line(&self.says)
        )?;
        for deed in self.deeds.iter().take(MAX_DEEDS) {
            write!(f, "\n  This {}.", printable(deed))?;
        }
        if let Some(more @ 1..) = self.deeds.len().checked_sub(MAX_DEEDS) {
            write!(f, "\n  And {more} more.")?;
        }
        self.instead
            .iter()
            .try_for_each(|instead| write!(f, "\n  Instead: {}", one_line(instead)))
    }
}
