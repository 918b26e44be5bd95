//! Settles operations of unknown outcome by looking at the server. It never writes there.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Code, Id, Result, TestLink,
    case::Stored,
    change::fields,
    client::Locator,
    digest,
    ledger::{Ledger, Operation, Outcome, Row},
    rows::Execution,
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

/// What two writes share if one could repeat the other.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Target<'a> {
    NewCase {
        suite: Id,
        name_hash: &'a str,
    },
    Case(Id),
    /// By case, plan, build and platform.
    Result([Id; 4]),
}

impl Expected {
    pub(crate) fn target(&self) -> Option<Target<'_>> {
        match self {
            Self::Created { suite_id, name_hash, .. } => {
                Some(Target::NewCase { suite: *suite_id, name_hash })
            }
            Self::Edited { test_case_id, .. } | Self::Linked { test_case_id, .. } => {
                test_case_id.given().map(Target::Case)
            }
            Self::Reported { test_case_id, test_plan_id, build_id, platform_id, .. } => {
                Some(Target::Result([*test_case_id, *test_plan_id, *build_id, *platform_id]))
            }
        }
    }

    fn fits_case(&self, case: &Stored) -> bool {
        let Self::Created { name_hash, namesakes, .. } = self else { return false };
        text_hash(&case.name) == *name_hash && !namesakes.contains(&case.id)
    }

    fn fits_run(&self, run: &Execution) -> bool {
        let Self::Reported { build_id, platform_id, status, notes_hash, after, .. } = self else {
            return false;
        };
        (run.build_id, run.platform_id, &run.status) == (*build_id, *platform_id, status)
            && run.id > *after
            && text_hash(&run.notes) == *notes_hash
    }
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
        check_server(server, testlink)?;
        let mut others = Ledger::read(&testlink.settings)?.operations;
        others.retain(|it| it.first.server == *server && it.first.kind == self.first.kind);
        let own = others.iter().position(|it| it.first.operation_id == self.first.operation_id);
        let later = own.map(|own| others.split_off(own).split_off(1)).unwrap_or_default();
        let mut seen = Seen {
            testlink,
            taken: others.iter().chain(&later).flat_map(|it| it.last.made.clone()).collect(),
            rivals: (later.iter().filter(|it| it.needs_a_look()))
                .flat_map(|it| &it.first.expected)
                .filter_map(|expected| Some((expected.target()?, expected)))
                .collect(),
            made: Vec::new(),
            created: None,
            found: Vec::new(),
            missing: Vec::new(),
        };
        for expected in expected {
            match seen.look_for(expected).await {
                // Else it would stay unknown for ever, and hold up the writes to its other cases.
                // Only TestLink's own word counts: a key that sees no project proves nothing.
                Err(error) if error.code == Code::NotFound && error.fault_code().is_some() => {
                    seen.note(false, format!("what it was written to. {error}"));
                }
                looked => looked?,
            }
        }
        let outcome = match (seen.found.is_empty(), seen.missing.is_empty()) {
            (_, true) => Outcome::Applied,
            (true, _) => Outcome::NotApplied,
            _ => Outcome::PartlyApplied,
        };
        let result = json!({ "reconciled": true, "found": seen.found, "missing": seen.missing });
        let row = Row { timestamp: crate::now(), outcome, result, ..self.last.clone() };
        self.last = Row { expected: Vec::new(), made: seen.made, ..row };
        self.last.append(&testlink.settings)
    }
}

fn check_server(server: &str, testlink: &TestLink) -> Result<()> {
    let now = testlink.address();
    let why = if server == "demo" {
        "It was sent to the demo, which keeps nothing to look at.".into()
    } else if testlink.settings.demo {
        format!("It was sent to {server}. To look there, turn TESTLINK_DEMO_MODE off.")
    } else if now.is_empty() {
        format!("It was sent to {server}. To look there, set TESTLINK_URL and TESTLINK_DEV_KEY.")
    } else if now != server {
        format!(
            "It was sent to {server}, and TESTLINK_URL is now {now}. Set it back to look there."
        )
    } else {
        return Ok(());
    };
    Err(Code::ConfigRequired.because(why))
}

struct Seen<'a> {
    testlink: &'a TestLink,
    /// What other operations are known to have made.
    taken: HashSet<Id>,
    /// What the last of the later operations that are not settled either expects of each target.
    rivals: HashMap<Target<'a>, &'a Expected>,
    made: Vec<Id>,
    created: Option<Id>,
    found: Vec<String>,
    missing: Vec<String>,
}

impl Seen<'_> {
    fn note(&mut self, is_there: bool, what: String) {
        if is_there { self.found.push(what) } else { self.missing.push(what) }
    }

    /// The oldest of `all` that fits, and is no other operation's. A later attempt at the same
    /// write has the first right to the newest.
    fn claim<T>(
        &mut self,
        expected: &Expected,
        mut all: Vec<T>,
        id: fn(&T) -> Id,
        fits: fn(&Expected, &T) -> bool,
    ) -> Option<T> {
        all.retain(|it| !self.taken.contains(&id(it)));
        all.sort_by_key(id);
        let rival = expected.target().and_then(|target| self.rivals.get(&target).copied());
        if let Some(place) = rival.and_then(|rival| all.iter().rposition(|it| fits(rival, it))) {
            all.remove(place);
        }
        all.into_iter().find(|it| fits(expected, it)).inspect(|own| self.made.push(id(own)))
    }

    async fn look_for(&mut self, expected: &Expected) -> Result<()> {
        let testlink = self.testlink;
        match expected {
            Expected::Created { suite_id, .. } => {
                let cases = testlink.names_in(*suite_id).await?;
                let Some(new) = self.claim(expected, cases, |case| case.id, Expected::fits_case)
                else {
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
            Expected::Reported { test_case_id, test_plan_id, .. } => {
                let all = testlink.executions_if_linked(*test_case_id, *test_plan_id).await?;
                let is_there =
                    self.claim(expected, all, |run| run.id, Expected::fits_run).is_some();
                self.note(is_there, format!("the result of case {test_case_id}"));
            }
        }
        Ok(())
    }
}
