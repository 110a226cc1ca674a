//! Findings as a SARIF 2.1.0 log.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Placed, Report};
use crate::commands::check::codes::{
    Code, {self},
};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn log(report: &Report) -> Value {
    let rules: Vec<_> = codes::ALL.iter().map(|code| rule(code)).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "ordain", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": report.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn rule(code: &Code) -> Value {
    json!({
        "id": code.id,
        "shortDescription": { "text": code.summary },
        "fullDescription": { "text": format!("{}.", code.summary) },
        "help": { "text": format!("To repair it, {}.", code.repair) },
        "defaultConfiguration": { "level": code.severity },
    })
}

fn result(placed: &Placed) -> Value {
    let finding = &placed.finding;
    let mut region = json!({ "startLine": placed.line() });
    if let Some(place) = &placed.place {
        region["startColumn"] = place.columns.start.into();
        region["endColumn"] = place.columns.end.into();
    }
    let related = placed
        .related
        .iter()
        .map(|file| location(file, &json!({ "startLine": 1 })));
    // In SARIF, brackets make a link and braces a placeholder.
    let text = format!("{}\nhelp: {}", placed.full_message(), finding.help);
    let text = text
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({
        "ruleId": finding.code.id,
        "level": finding.severity,
        "message": { "text": text },
        "locations": [location(&placed.file, &region)],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}

fn location(file: &str, region: &Value) -> Value {
    let uri = utf8_percent_encode(file, ESCAPED).to_string();
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" }, "region": region } })
}
