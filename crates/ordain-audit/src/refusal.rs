//! What ordain itself said to a call, as the call's result records it.

use std::collections::HashSet;

use ordain_agents::log::{CallOutcome, Json, unescape};
use ordain_rules::refusal::{self, RefusalText};
use ordain_rules::{Decision, Rule};

/// The text of a refusal by an agent's hook or a git hook; empty if there was none.
pub(crate) struct Refusal(String);

impl Refusal {
    pub fn read(result: Json<'_>, outcome: CallOutcome) -> Self {
        let is_refusal = outcome == CallOutcome::Blocked || refusal::occurs_in(result.raw());
        Self(if is_refusal {
            unescape(&result.text()).into_owned()
        } else {
            String::new()
        })
    }

    /// Whether the hook, which had the scripts and the branch before it, was sure that the call broke the rule.
    pub fn confirms(&self, rule: &Rule) -> bool {
        self.text().confirms_rule(&rule.id)
    }

    fn text(&self) -> RefusalText<'_> {
        RefusalText(&self.0)
    }
}

/// The course of `ordain approve` in one session. A log holds the request and the second try, not the approval.
#[derive(Default)]
pub(crate) struct Approvals {
    /// Each rule and action that was held for approval, and whether it was the agent's hook that held it.
    asked: HashSet<(String, String, bool)>,
    /// The rules for which the agent's hook has let an action through. It may go on doing so, under `--for`.
    granted: HashSet<String>,
}

impl Approvals {
    /// What came of a call that broke `rule` by `action`, given what the agent made of it.
    pub fn outcome(
        &mut self,
        rule: &Rule,
        action: &str,
        logged: CallOutcome,
        refusal: &Refusal,
    ) -> CallOutcome {
        let request = |by_agent_hook| (rule.id.clone(), action.to_owned(), by_agent_hook);
        if refusal.text().names_rule(&rule.id) {
            if refusal.text().offers_approval() {
                self.asked.insert(request(logged == CallOutcome::Blocked));
            }
            return CallOutcome::Blocked;
        }
        if logged != CallOutcome::Ran || rule.action != Decision::Ask {
            return logged;
        }
        if self.asked.remove(&request(true)) {
            self.granted.insert(rule.id.clone());
        }
        let is_approved = self.granted.contains(&rule.id) || self.asked.remove(&request(false));
        if is_approved {
            CallOutcome::Approved
        } else {
            CallOutcome::Ran
        }
    }
}
