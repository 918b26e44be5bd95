//! Every request that changes TestLink. None deletes, and none is ever sent twice.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::{TestLink, typed, unexpected};
use crate::{
    Id, Result,
    case::{Stored, StoredStep},
};

#[derive(Debug, Clone)]
pub enum Write {
    Create {
        case: Stored,
        author: String,
        prefix: String,
    },
    /// Sends only the fields that differ.
    Update {
        before: Box<Stored>,
        after: Box<Stored>,
    },
    Move {
        suite: Id,
    },
    AddKeywords(Vec<String>),
    RemoveKeywords(Vec<String>),
    SetFields(BTreeMap<String, String>),
    Link {
        plan: Id,
        platform: Option<Id>,
    },
    Report(Report),
}

/// The case that the writes are about. A create fills it in for those that follow.
#[derive(Debug, Clone, Default)]
pub struct Target {
    pub project: Id,
    pub id: Id,
    pub external_id: String,
    pub version: u32,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    pub testcaseid: Id,
    pub testplanid: Id,
    pub buildid: Id,
    /// passed, failed or blocked. TestLink takes the first letter.
    pub status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platformname: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bugid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execduration: Option<f64>,
}

impl Report {
    pub fn letter(&self) -> &str {
        self.status.get(..1).unwrap_or_default()
    }
}

impl TestLink {
    /// Gives TestLink's answer, and only if that says that it was done.
    pub async fn write(&self, write: &Write, target: &mut Target) -> Result<Value> {
        let (method, parameters) = write.request(target);
        let answer = self.call(method, parameters).await?;
        let said = answer.get(0).unwrap_or(&answer);
        let is_done = match write {
            Write::SetFields(_) => answer == "",
            // TestLink says "Success!" with the id -1 too.
            Write::Create { .. } | Write::Report(_) if write.made(&answer).is_none() => false,
            _ if ["id", "feature_id"].iter().any(|id| said[id] == -1 || said[id] == "-1") => false,
            _ => said["status"] == true || said["status_ok"] == true,
        };
        if !is_done {
            return Err(unexpected("it does not say that the write was made"));
        }
        if let Write::Create { prefix, .. } = write {
            let number: Id = typed(said["additionalInfo"]["external_id"].clone())?;
            target.id = typed(said["id"].clone())?;
            (target.external_id, target.version) = (format!("{prefix}-{number}"), 1);
        }
        Ok(answer)
    }
}

impl Write {
    pub fn method(&self) -> &'static str {
        self.request(&Target::default()).0
    }

    /// The id of the case or execution that it has added.
    pub(crate) fn made(&self, answer: &Value) -> Option<Id> {
        let id = typed::<Id>(answer.get(0).unwrap_or(answer)["id"].clone()).ok()?;
        id.given().filter(|_| matches!(self, Self::Create { .. } | Self::Report(_)))
    }

    fn request(&self, target: &Target) -> (&'static str, Value) {
        let Target { project: Id(project), id: Id(id), external_id, version } = target;
        match self {
            Self::Create { case, author, .. } => {
                let mut all = changed(&Stored::default(), case);
                all["testprojectid"] = json!(project);
                all["testsuiteid"] = json!(case.suite.0);
                all["authorlogin"] = json!(author);
                all["keywords"] =
                    json!((!case.keywords.is_empty()).then(|| case.keywords.join(",")));
                ("createTestCase", all)
            }
            Self::Update { before, after } => {
                let mut fields = changed(before, after);
                fields["testcaseid"] = json!(id);
                ("updateTestCase", fields)
            }
            Self::Move { suite } => {
                ("setTestCaseTestSuite", json!({ "testcaseid": id, "testsuiteid": suite.0 }))
            }
            Self::AddKeywords(words) => {
                ("addTestCaseKeywords", json!({ "keywords": { external_id: words } }))
            }
            Self::RemoveKeywords(words) => {
                ("removeTestCaseKeywords", json!({ "keywords": { external_id: words } }))
            }
            Self::SetFields(fields) => (
                "updateTestCaseCustomFieldDesignValue",
                json!({
                    "testcaseexternalid": external_id,
                    "version": version,
                    "testprojectid": project,
                    "customfields": fields,
                }),
            ),
            Self::Link { plan, platform } => (
                "addTestCaseToTestPlan",
                json!({
                    "testprojectid": project,
                    "testplanid": plan.0,
                    "testcaseid": id,
                    "version": version,
                    "platformid": platform.map(|platform| platform.0),
                }),
            ),
            Self::Report(report) => (
                "reportTCResult",
                json!({
                    "testplanid": report.testplanid.0,
                    "testcaseid": report.testcaseid.0,
                    "buildid": report.buildid.0,
                    "status": report.letter(),
                    "notes": report.notes,
                    "platformname": report.platformname,
                    "bugid": report.bugid,
                    "execduration": report.execduration,
                }),
            ),
        }
    }

    /// An update, unless `updateTestCase` has nothing to do.
    pub fn update(before: &Stored, after: &Stored) -> Option<Self> {
        let fields = changed(before, after);
        let is_needed = fields.as_object()?.values().any(|field| !field.is_null());
        is_needed
            .then(|| Self::Update { before: before.clone().into(), after: after.clone().into() })
    }
}

fn changed(before: &Stored, after: &Stored) -> Value {
    fn new<T: PartialEq>(before: T, after: T) -> Option<T> {
        (before != after).then_some(after)
    }
    json!({
        "testcasename": new(&before.name, &after.name),
        "summary": new(&before.summary, &after.summary),
        "preconditions": new(&before.preconditions, &after.preconditions),
        // TestLink replaces them all, and what is not sent with a step is lost.
        "steps": new::<&[StoredStep]>(&before.steps, &after.steps),
        "importance": new(before.importance.0, after.importance.0),
        "executiontype": new(before.execution_type.0, after.execution_type.0),
        "status": new(before.status.0, after.status.0),
    })
}
