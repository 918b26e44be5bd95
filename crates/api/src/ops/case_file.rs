use greenproof_core::{
    id::{CaseId, PlanId, StoryId},
    prose::escaping_adds,
    spec::{CaseFormat, Folder},
};
use serde_json::{Value, json};

use crate::{
    Title,
    operation::{answers, operation},
};

operation! {
    /// Creates and updates cases from a file, all or none: CSV, xlsx, TestLink or TestRail XML,
    /// Gherkin, or case.export's JSON. Importing a file again changes nothing. For a file on disk,
    /// run `greenproof cases import FILE`.
    #["case.import", Manage, Changes, Nothing]
    #[derive(Default)]
    struct ImportCases -> ImportedCases {
        /// The file's text.
        pub content: Option<String>,
        /// Its bytes in base64, for xlsx.
        pub base64: Option<String>,
        /// True says what would happen, and stores nothing.
        pub dry_run: Option<bool>,
        /// What columns hold, as in Scenario=title or #3=ignore.
        pub map: Option<Vec<String>>,
        /// The story to put every case in, as in US-0001.
        pub story: Option<StoryId>,
        /// The folder to put the file's folders below.
        pub folder: Option<Folder>,
        /// A name for where the file comes from, if its ids are also those of other cases.
        pub source: Option<Title>,
        /// True updates the cases with the file's ids even where they seem to be other cases.
        pub overwrite: Option<bool>,
    }
}

operation! {
    /// Writes the cases that match as a file, which case.import reads back unchanged. To save it,
    /// run `greenproof cases export`.
    #["case.export", Manage, Reads, Nothing]
    struct ExportCases -> CaseFile {
        /// The kind of file.
        pub format: CaseFormat,
        /// Only this story's, as in US-0001.
        pub story: Option<StoryId>,
        /// Only those in or below this folder.
        pub folder: Option<Folder>,
        /// Only those with this tag.
        pub tag: Option<Title>,
        /// Only this plan's, as in TP-0001.
        pub plan: Option<PlanId>,
    }
}

greenproof_core::keyword! {
    ImportAction {
        Created = "created",
        Updated = "updated",
        Unchanged = "unchanged",
    }
}

answers! {
    pub struct ImportedCases {
        pub created: u32,
        pub updated: u32,
        pub unchanged: u32,
        /// In the file's order. After a dry run, a new case has the id that it would get.
        pub cases: Vec<ImportedCase>,
        /// They name all that was not read.
        pub warnings: Vec<String>,
        pub dry_run: bool,
    }

    pub struct ImportedCase {
        pub id: CaseId,
        pub title: String,
        pub action: ImportAction,
    }

    pub struct CaseFile {
        pub name: String,
        pub content_type: String,
        pub cases: u32,
        /// The file's text, unless it is xlsx.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub content: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub base64: Option<String>,
    }
}

impl ImportCases {
    /// Takes the file as text if it can, which copies nothing. A request has room for base64.
    pub fn of(file: Vec<u8>) -> Self {
        let encoded =
            |bytes: &[u8]| Self { base64: Some(crate::to_base64(bytes)), ..Self::default() };
        match String::from_utf8(file) {
            Ok(text) if suits_json(&text) => Self { content: Some(text), ..Self::default() },
            Ok(text) => encoded(text.as_bytes()),
            Err(error) => encoded(error.as_bytes()),
        }
    }

    /// Moves the file into the arguments, where serialising would copy it.
    pub fn into_arguments(mut self) -> Value {
        let (content, base64) = (self.content.take(), self.base64.take());
        let mut arguments = json!(self);
        arguments["content"] = content.into();
        arguments["base64"] = base64.into();
        arguments
    }
}

/// Whether an argument may hold the text, and escapes add no more to it than base64 would.
fn suits_json(text: &str) -> bool {
    !text.contains('\0') && escaping_adds(text) <= text.len() / 3
}

impl CaseFile {
    pub fn bytes(self) -> crate::Result<Vec<u8>> {
        match self.base64 {
            Some(encoded) => crate::from_base64("base64", encoded),
            None => Ok(self.content.unwrap_or_default().into_bytes()),
        }
    }
}
