//! The fields between `---` lines at the top of a skill or rule file.

use serde_json::{Map, Value};

/// Front matter as people write it, which is often not quite YAML.
#[derive(Clone, Debug, Default)]
pub struct FrontMatter {
    fields: Map<String, Value>,
    /// Where the text after it starts.
    pub end: usize,
    /// Why a strict YAML parser rejects it, in which case it was read line by line.
    pub yaml_error: Option<YamlError>,
}

/// A place where front matter is not YAML.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct YamlError {
    /// The line of the file, from 1.
    pub line: usize,
    /// The parser's complaint.
    pub message: String,
}

impl FrontMatter {
    /// Reads the front matter of [decoded](ordain_system::text::decode) text; `None` if there is none or it never ends.
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.split_inclusive('\n');
        let start = lines.next().filter(|line| line.trim_end() == "---")?.len();
        let mut stop = start;
        let fence = lines.find(|line| {
            let closes = line.trim_end() == "---";
            stop += if closes { 0 } else { line.len() };
            closes
        })?;
        let (block, end) = (&text[start..stop], stop + fence.len());
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        Some(
            match serde_saphyr::from_str_with_options::<Option<Map<_, _>>>(block, options) {
                // To YAML, the `!` that makes a pattern an exception starts a tag.
                Ok(_) if block.contains("- !") => Self {
                    fields: by_lines(block),
                    end,
                    yaml_error: None,
                },
                Ok(fields) => Self {
                    fields: fields.unwrap_or_default(),
                    end,
                    yaml_error: None,
                },
                Err(error) => {
                    let line = error
                        .location()
                        .and_then(|at| usize::try_from(at.line()).ok())
                        .unwrap_or(1)
                        + 1;
                    let complaint = error.to_string();
                    let message = complaint
                        .split(" at line ")
                        .next()
                        .unwrap_or_default()
                        .to_owned();
                    Self {
                        fields: by_lines(block),
                        end,
                        yaml_error: Some(YamlError { line, message }),
                    }
                }
            },
        )
    }

    /// Whether it has no field, and so may be prose between two rules.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Whether the key is there at all.
    pub fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    /// A field as one line of text, unless it is missing or blank.
    pub fn text(&self, key: &str) -> Option<String> {
        let words = scalars(self.fields.get(key)?).join(" ");
        Some(ordain_system::text::squeezed(&words)).filter(|text| !text.is_empty())
    }

    /// A field as a yes or no, unless it is missing or neither.
    pub fn flag(&self, key: &str) -> Option<bool> {
        match self.text(key)?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    /// A field as a list, whether it is written as one or with commas. Commas inside braces do not part it.
    pub fn list(&self, key: &str) -> Vec<String> {
        let mut depth = 0_usize;
        let mut parts = |c| {
            depth = depth.saturating_add_signed(isize::from(c == '{') - isize::from(c == '}'));
            c == ',' && depth == 0
        };
        let mut items = Vec::new();
        for value in self.fields.get(key).map(scalars).unwrap_or_default() {
            let value = value.split(" #").next().unwrap_or_default();
            items.extend(
                value
                    .split(&mut parts)
                    .map(unquote)
                    .filter(|item| !item.is_empty())
                    .map(String::from),
            );
        }
        items
    }
}

fn scalars(value: &Value) -> Vec<String> {
    match value {
        Value::Null | Value::Object(_) => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        other => vec![other.to_string()],
    }
}

/// Takes each unindented `key: value` at its word, with the lines under it as further items.
fn by_lines(block: &str) -> Map<String, Value> {
    let mut fields: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in block
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
    {
        let field = line
            .split_once(':')
            .filter(|(key, _)| !key.contains(char::is_whitespace));
        match (field, fields.last_mut()) {
            (Some((key, value)), _) => {
                let value = value.trim();
                let listed = value
                    .strip_prefix('[')
                    .and_then(|rest| rest.strip_suffix(']'));
                let opens_a_block = matches!(value, "|" | "|-" | ">" | ">-");
                fields.push((
                    key,
                    if opens_a_block {
                        vec![]
                    } else {
                        vec![listed.unwrap_or(unquote(value))]
                    },
                ));
            }
            (None, Some((_, items))) => {
                items.push(unquote(line.trim_start().trim_start_matches("- ")))
            }
            (None, None) => {}
        }
    }
    fields
        .into_iter()
        .map(|(key, items)| (key.to_owned(), items.into()))
        .collect()
}

fn unquote(text: &str) -> &str {
    let text = text.trim();
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}
