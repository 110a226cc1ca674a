//! Ordain's handlers in the `hooks` table that Claude Code, Codex and Gemini CLI share:
//! `{"hooks": {EVENT: [{"matcher": …, "hooks": [HANDLER, …]}, …]}}`.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstRootNode};
use ordain_instructions::config::ConfigError;
use ordain_rules::PROBE;
use ordain_system::text::shell_word;
use serde::Serialize;
use serde_json::{Value, json};

use super::excise::{Step, excise};
use super::{BINARY, BOM, InstallPaths, SelfTest, SettingsEdit};
use crate::hook::Subscription;
use crate::settings::{
    Syntax, {self},
};

/// How long an agent waits for a handler. `ordain hook` keeps a shorter deadline of its own.
pub(crate) const TIMEOUT_SECONDS: u32 = 30;

/// One command that an agent runs on an event.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "type", rename = "command", rename_all = "camelCase")]
pub(crate) struct Handler {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'static str>,
    pub command: String,
    /// With these, `command` is a program and no shell is started.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    pub timeout: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additional_context_limit: Option<u32>,
}

/// The arguments of `ordain` for handler number `part` of an event.
pub(crate) fn arguments(agent: &str, part: u8) -> Vec<String> {
    let mut arguments = vec!["hook".to_owned(), agent.to_owned()];
    if part > 1 {
        arguments.extend(["--part".to_owned(), part.to_string()]);
    }
    arguments
}

impl Handler {
    /// A handler for an agent that runs it in a shell. With the program gone it tells the user so, where a bare
    /// command would exit with 127, which Gemini CLI takes as a refusal of every prompt.
    pub fn in_shell(site: &InstallPaths, agent: &str, part: u8) -> Self {
        let binary = shell_word(&site.binary().to_string_lossy()).into_owned();
        let gone = json!({
            "systemMessage": "ordain is missing, so its instructions and rules are off. Install it again, or delete this hook."
        });
        let command = format!(
            "test -x {binary} && exec {binary} {}; echo '{gone}'",
            arguments(agent, part).join(" ")
        );
        Self {
            command,
            timeout: TIMEOUT_SECONDS,
            ..Self::default()
        }
    }

    /// Runs this handler on the probe, as the event before a call of the agent's shell tool.
    pub fn self_test(self, event: &str, tool: &str) -> SelfTest {
        let command = if self.args.is_empty() {
            vec!["/bin/sh".to_owned(), "-c".to_owned(), self.command]
        } else {
            [self.command].into_iter().chain(self.args).collect()
        };
        let input = json!({
            "session_id": "self-test", "cwd": "/", "hook_event_name": event,
            "tool_name": tool, "tool_input": { "command": PROBE },
        });
        SelfTest {
            command,
            input: input.to_string(),
            answer: "\"deny\"",
        }
    }
}

/// Whether a handler in a settings file is one that some version of ordain wrote.
pub(crate) fn is_ours(handler: &Value) -> bool {
    let command = handler["command"].as_str().unwrap_or_default();
    command.contains(&format!("/ordain/{BINARY}"))
        && (handler["args"][0] == "hook" || command.contains(" hook "))
}

/// The handlers for every event that ordain listens to.
pub(crate) struct HookTable {
    pub syntax: Syntax,
    pub subscriptions: &'static [Subscription],
    pub handlers: Vec<Handler>,
}

impl HookTable {
    /// `handler` makes the handler with each number, from 1.
    pub fn new(
        syntax: Syntax,
        subscriptions: &'static [Subscription],
        handler: impl Fn(u8) -> Handler,
    ) -> Self {
        let most = subscriptions
            .iter()
            .map(|subscription| subscription.handlers)
            .max()
            .unwrap_or(0);
        Self {
            syntax,
            subscriptions,
            handlers: (1..=most).map(handler).collect(),
        }
    }

    fn handlers_of(&self, subscription: &Subscription) -> &[Handler] {
        &self.handlers[..subscription.handlers.into()]
    }

    fn group(&self, subscription: &Subscription) -> Value {
        let mut group = json!({ "hooks": self.handlers_of(subscription) });
        if let Some(matcher) = subscription.matcher {
            group["matcher"] = matcher.into();
        }
        group
    }

    /// Appends a group, since Codex knows the user's approved hooks by their position.
    fn append(&self, groups: &CstArray, subscription: &Subscription) -> Option<()> {
        let matcher = subscription
            .matcher
            .map(|matcher| ("matcher".to_owned(), matcher.into()));
        groups.ensure_multiline();
        let group = groups
            .append(CstInputValue::Object(matcher.into_iter().collect()))
            .as_object()?;
        let handlers = group.array_value_or_set("hooks");
        handlers.ensure_multiline();
        for handler in self.handlers_of(subscription) {
            // Raw text keeps each handler on one line.
            handlers
                .append("".into())
                .as_string_lit()?
                .set_raw_value(serde_json::to_string(handler).ok()?);
        }
        Some(())
    }

    fn edit(
        &self,
        path: &Path,
        text: &str,
        wanted: &[Subscription],
    ) -> Result<String, ConfigError> {
        let (bom, body) = text
            .strip_prefix(BOM)
            .map_or(("", text), |body| (BOM, body));
        let groups: Vec<_> = wanted
            .iter()
            .map(|wanted| (wanted.event, self.group(wanted)))
            .collect();
        let is_settled = |text: &str| {
            let settings = settings::parse(path, text.as_bytes(), self.syntax)?;
            let found: Vec<_> = our_groups(&settings)
                .map(|(event, _, group)| (event, group.clone()))
                .collect();
            Ok(found.len() == groups.len() && groups.iter().all(|group| found.contains(group)))
        };
        if is_settled(text)? {
            return Ok(text.to_owned());
        }
        match self
            .rewrite(body, wanted)
            .map(|body| format!("{bom}{body}"))
        {
            Some(edited) if is_settled(&edited)? => Ok(edited),
            _ => Err(misshapen(path.to_owned())),
        }
    }

    fn rewrite(&self, text: &str, wanted: &[Subscription]) -> Option<String> {
        let options = self.syntax.json_options();
        let mut text = text.to_owned();
        let missing = loop {
            let settings: Value = jsonc_parser::parse_to_serde_value(&text, &options).ok()?;
            let mut missing = wanted.to_vec();
            let stale = our_groups(&settings).find(|(event, _, group)| {
                let current = missing
                    .iter()
                    .position(|wanted| wanted.event == *event && self.group(wanted) == **group);
                current.map(|index| missing.remove(index)).is_none()
            });
            let Some((event, position, group)) = stale else {
                break missing;
            };
            let mut path = vec![Step::Key("hooks"), Step::Key(event), Step::Index(position)];
            if !items(&group["hooks"]).all(|(_, handler)| is_ours(handler)) {
                let (index, _) = items(&group["hooks"]).find(|(_, handler)| is_ours(handler))?;
                path.extend([Step::Key("hooks"), Step::Index(index)]);
            }
            text = excise(&text, &options, &path)?;
        };
        let document = CstRootNode::parse(&text, &options).ok()?;
        for subscription in &missing {
            let events = document
                .object_value_or_create()?
                .object_value_or_create("hooks")?;
            self.append(
                &events.array_value_or_create(subscription.event)?,
                subscription,
            )?;
        }
        Some(document.to_string())
    }
}

impl SettingsEdit for HookTable {
    fn add(&self, path: &Path, text: &str) -> Result<String, ConfigError> {
        self.edit(path, text, self.subscriptions)
    }

    fn remove(&self, path: &Path, text: &str) -> Result<String, ConfigError> {
        self.edit(path, text, &[])
    }
}

/// The groups that hold a handler of ordain's, each with its event and its position there.
pub(crate) fn our_groups(settings: &Value) -> impl Iterator<Item = (&str, usize, &Value)> {
    let events = settings["hooks"].as_object().into_iter().flatten();
    events
        .flat_map(|(event, groups)| {
            items(groups).map(move |(index, group)| (event.as_str(), index, group))
        })
        .filter(|(_, _, group)| items(&group["hooks"]).any(|(_, handler)| is_ours(handler)))
}

/// The items of an array with their positions; none for any other value.
pub(crate) fn items(array: &Value) -> impl Iterator<Item = (usize, &Value)> {
    array.as_array().into_iter().flatten().enumerate()
}

fn misshapen(file: PathBuf) -> ConfigError {
    let message = "`hooks` must stand once, as an object with one list for each event".to_owned();
    ConfigError {
        file,
        position: None,
        message,
    }
}
