//! The one decision function, which every boundary and the audit call.

mod case;
mod lines;
mod place;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use ordain_instructions::config::ConfigError;

pub(crate) use self::case::Case;
pub(crate) use self::place::AffectedPaths;
use crate::action::Action;
use crate::actor::Actor;
use crate::rule::{Decision, Rule, RuleFile};
use crate::{EvalContext, RuleSet};

/// How well something matches. `min` is "and", and `max` is "or".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    #[default]
    No,
    Maybe,
    Yes,
}

impl From<bool> for Match {
    fn from(matches: bool) -> Self {
        if matches { Self::Yes } else { Self::No }
    }
}

impl From<Option<bool>> for Match {
    fn from(matches: Option<bool>) -> Self {
        matches.map_or(Self::Maybe, Self::from)
    }
}

/// What the rules make of some actions.
#[derive(Debug, Default)]
pub struct Evaluation {
    /// Each rule that an action breaks or may break, in the order of the actions.
    pub findings: Vec<RuleMatch>,
    /// The rules whose `except` names a command or script that is run, with the index of that action.
    pub excused: Vec<(Arc<Rule>, usize)>,
    /// The `validate` rules that a committed change calls for.
    pub validations: Vec<Arc<Rule>>,
    /// What is wrong with the rule files that apply. With any, the findings may be incomplete.
    pub faults: Vec<ConfigError>,
    /// Whether any rule file applies.
    pub governed: bool,
}

/// A rule, and an action that it matches.
#[derive(Clone, Debug)]
pub struct RuleMatch {
    /// The rule.
    pub rule: Arc<Rule>,
    /// The index of the action.
    pub action: usize,
    /// False if the action may or may not break the rule.
    pub certain: bool,
    /// For `adds`, the first line that matched.
    pub line: Option<String>,
}

impl RuleMatch {
    /// What the rule says to do. Doubt is put to a person rather than refused.
    pub fn decision(&self) -> Decision {
        if self.certain {
            self.rule.action
        } else {
            self.rule.action.min(Decision::Ask)
        }
    }
}

impl Evaluation {
    /// The strictest decision, if any rule matched.
    pub fn decision(&self) -> Option<Decision> {
        self.findings.iter().map(RuleMatch::decision).max()
    }

    fn weigh(&mut self, rule: &Arc<Rule>, case: &Case, action: usize) {
        match case.weigh(rule) {
            Ok(weight) if weight.level != Match::No => {
                let certain = weight.level == Match::Yes;
                self.findings.push(RuleMatch {
                    rule: rule.clone(),
                    action,
                    certain,
                    line: weight.line,
                });
            }
            Ok(weight) if weight.excused => self.excused.push((rule.clone(), action)),
            Ok(_) => {}
            Err(fault) if self.faults.contains(&fault) => {}
            Err(fault) => self.faults.push(fault),
        }
        if case.calls_for_validation(rule)
            && !self.validations.iter().any(|due| Arc::ptr_eq(due, rule))
        {
            self.validations.push(rule.clone());
        }
    }
}

impl RuleSet<'_> {
    /// Judges actions by the rules of `project`, of the folders that they run in and of the paths that they name.
    pub fn decide(
        &self,
        actions: &[Action],
        project: &Path,
        actor: Actor,
        world: EvalContext,
    ) -> Evaluation {
        let mut verdict = Evaluation::default();
        let of_project = self.governing(project);
        let mut seen = Cow::from(&of_project.files);
        for (index, action) in actions.iter().enumerate() {
            let case = Case::new(action, project, world);
            let mut files = Cow::from(&of_project.files);
            for folder in case.folders().filter(|&folder| folder != project) {
                add_new(&mut files, &self.governing(folder).files);
            }

            for rule in files
                .iter()
                .flat_map(|file| &file.rules)
                .filter(|rule| actor.is_bound_by(rule))
            {
                verdict.weigh(rule, &case, index);
            }
            add_new(&mut seen, &files);
        }
        verdict.governed = !seen.is_empty();
        verdict
            .faults
            .extend(seen.iter().flat_map(|file| file.faults.iter().cloned()));
        verdict
    }
}

fn add_new(files: &mut Cow<[Arc<RuleFile>]>, more: &[Arc<RuleFile>]) {
    for file in more {
        if !files.iter().any(|known| Arc::ptr_eq(known, file)) {
            files.to_mut().push(file.clone());
        }
    }
}
