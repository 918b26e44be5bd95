//! Settles operations of unknown outcome by looking at the server. It never writes there.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Code, Id, Result, TestLink,
    change::fields,
    client::Locator,
    digest,
    ledger::{Operation, Outcome, Row},
};

/// The longest time-out. For so long, TestLink may still be at work on a request.
const MAY_STILL_LAND: Duration = Duration::from_secs(300);

/// What one part of a change leaves on the server.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Expected {
    /// A case of this name that is none of `namesakes`. It is the case 0 of what follows.
    Created {
        suite_id: Id,
        name_hash: String,
        namesakes: Vec<Id>,
    },
    /// The hash of each field's new value.
    Edited {
        test_case_id: Id,
        fields: BTreeMap<String, String>,
    },
    Linked {
        test_case_id: Id,
        test_plan_id: Id,
        platform_id: Id,
    },
    Reported {
        test_case_id: Id,
        test_plan_id: Id,
        build_id: Id,
        platform_id: Id,
        status: String,
        notes_hash: String,
        /// The last execution there before it.
        after: Id,
    },
}

/// TestLink trims some texts, and a parser may change line ends.
pub(crate) fn text_hash(text: &str) -> String {
    digest(&text.trim().replace("\r\n", "\n"))[..16].to_owned()
}

impl Operation {
    pub fn is_unknown(&self) -> bool {
        matches!(self.last.outcome, Outcome::Attempted | Outcome::Unknown)
    }

    /// What was missing soon after the attempt is looked for again.
    pub fn needs_a_look(&self) -> bool {
        let was_early = self.last.timestamp < self.first.timestamp.plus(MAY_STILL_LAND);
        let was_missing =
            self.last.result["reconciled"] == true && self.last.outcome != Outcome::Applied;
        self.is_unknown() || (was_missing && was_early)
    }

    /// Adds what the server shows to the ledger.
    pub async fn reconcile(&mut self, testlink: &TestLink) -> Result<()> {
        let Row { server, expected, .. } = &self.first;
        if *server != testlink.address() || testlink.settings.demo {
            let message =
                format!("It was sent to {server}, which is not the server of TESTLINK_URL.");
            return Err(Code::ConfigRequired.because(message));
        }
        let mut seen = Seen { testlink, created: None, found: Vec::new(), missing: Vec::new() };
        for expected in expected {
            seen.look_for(expected).await?;
        }
        let outcome = match (seen.found.is_empty(), seen.missing.is_empty()) {
            (_, true) => Outcome::Applied,
            (true, _) => Outcome::NotApplied,
            _ => Outcome::PartlyApplied,
        };
        let result = json!({ "reconciled": true, "found": seen.found, "missing": seen.missing });
        let row = Row { timestamp: crate::now(), outcome, result, ..self.last.clone() };
        self.last = Row { expected: Vec::new(), ..row };
        self.last.append(&testlink.settings)
    }
}

struct Seen<'a> {
    testlink: &'a TestLink,
    created: Option<Id>,
    found: Vec<String>,
    missing: Vec<String>,
}

impl Seen<'_> {
    fn note(&mut self, is_there: bool, what: String) {
        if is_there { self.found.push(what) } else { self.missing.push(what) }
    }

    async fn look_for(&mut self, expected: &Expected) -> Result<()> {
        let testlink = self.testlink;
        match expected {
            Expected::Created { suite_id, name_hash, namesakes } => {
                let mut cases = testlink.names_in(*suite_id).await?.into_iter();
                let new =
                    cases.find(|c| text_hash(&c.name) == *name_hash && !namesakes.contains(&c.id));
                let Some(new) = new else {
                    self.note(false, format!("a new case in suite {suite_id}"));
                    return Ok(());
                };
                self.note(true, format!("case {}", new.id));
                match testlink.case(&Locator::Id(new.id), None).await {
                    Err(error) if error.code == Code::NotFound => {
                        self.note(
                            false,
                            format!("any version of case {}: delete it in TestLink", new.id),
                        );
                    }
                    case => self.created = Some(case?.id),
                }
            }
            Expected::Edited { test_case_id, fields: wanted } => {
                let Some(case) = test_case_id.given().or(self.created) else { return Ok(()) };
                let custom = wanted.keys().filter_map(|name| name.strip_prefix("customFields."));
                let custom: Vec<_> = custom.map(String::from).collect();
                let stored = fields(&testlink.whole_case(&Locator::Id(case), None, &custom).await?);
                for (name, hash) in wanted {
                    let value = stored.iter().find(|(field, _)| field == name);
                    let is_there = text_hash(value.map_or("", |(_, value)| value)) == *hash;
                    self.note(is_there, format!("{name} of case {case}"));
                }
            }
            Expected::Linked { test_case_id, test_plan_id, platform_id } => {
                let Some(case) = test_case_id.given().or(self.created) else { return Ok(()) };
                let links = testlink.links_of(case, *test_plan_id).await?;
                let is_there = links.iter().any(|link| link.platform_id == *platform_id);
                self.note(is_there, format!("case {case} in plan {test_plan_id}"));
            }
            Expected::Reported {
                test_case_id,
                test_plan_id,
                build_id,
                platform_id,
                status,
                notes_hash,
                after,
            } => {
                let all = testlink.executions_if_linked(*test_case_id, *test_plan_id).await?;
                let is_there = all.iter().any(|run| {
                    (run.build_id, run.platform_id, &run.status)
                        == (*build_id, *platform_id, status)
                        && run.id > *after
                        && text_hash(&run.notes) == *notes_hash
                });
                self.note(is_there, format!("the result of case {test_case_id}"));
            }
        }
        Ok(())
    }
}
