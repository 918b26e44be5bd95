//! Groups the rows below a header into cases.

use std::{collections::HashMap, mem::replace};

use super::{
    Field, MAX_COLUMNS, Row,
    columns::Columns,
    names::{
        Layout,
        Role::{self, Holds},
    },
    record::Record,
};
use crate::{
    cases::{
        FileError,
        draft::{self, Drafts},
        words,
    },
    report::text,
};

/// A table whose header is known.
pub(super) struct Table<'a> {
    pub columns: &'a Columns,
    /// The sheet's name, if the workbook has several with cases.
    pub sheet: Option<&'a str>,
    /// Qase's suites by id: the parent's id, and the name.
    suites: HashMap<&'a str, (&'a str, &'a str)>,
    /// Xray's preconditions by id: the row, and the text.
    pub preconditions: HashMap<&'a str, (&'a Row, &'a str)>,
}

pub(super) fn read(
    rows: &[Row],
    columns: &Columns,
    sheet: Option<&str>,
    drafts: &mut Drafts,
) -> Result<(), FileError> {
    columns.check()?;
    let mut table = Table { columns, sheet, suites: HashMap::new(), preconditions: HashMap::new() };
    let (header, mut body) = (&rows[columns.header], &rows[columns.header + 1..]);
    // A Markdown table has a rule below its header.
    if let [rule, rest @ ..] = body
        && rule.cells.iter().all(|(_, cell)| cell.trim_matches(['-', ':']).is_empty())
    {
        body = rest;
    }
    // One that was copied from a chat may stand in a code fence.
    let is_fence = |row: &Row| matches!(&row.cells[..], [(_, cell)] if cell.starts_with("```"));
    if let [rest @ .., last] = body
        && is_fence(&rows[0])
        && is_fence(last)
    {
        body = rest;
    }
    for row in rows[..columns.header].iter().filter(|row| !is_fence(row)) {
        drafts.warn(&format!("Not read: {}, above the header.", table.place(row)));
    }
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    // Whether each column is read, or was named as one that is not.
    let mut settled = [false; MAX_COLUMNS];
    columns.roles.iter().for_each(|(_, column)| settled[*column] = true);
    // A long table may repeat its header.
    for row in body.iter().filter(|row| row.cells != header.cells) {
        if table.takes(row) {
            continue;
        }
        for (column, _) in
            row.cells.iter().filter(|(column, _)| !replace(&mut settled[*column], true))
        {
            match header.cell(*column) {
                "" => drafts.unread(&format!("column {} (it has no name)", column + 1)),
                name => drafts.unread(&text::name(name)),
            }
        }
        match groups.last_mut() {
            Some(group) if table.continues(group[0], row, drafts) => group.push(row),
            _ => groups.push(vec![row]),
        }
    }
    for rows in &groups {
        let first = rows[0];
        let kind = table.cell(first, Role::IssueType);
        let untitled = table.cell(first, Holds(Field::Title)).is_empty();
        if matches!(words::bare(kind).as_str(), "testset" | "testplan" | "testexecution") {
            drafts.warn(&format!("Not read: {}, which is a {kind}.", table.place(first)));
        } else if untitled && !rows.iter().any(|row| table.has_step(row)) {
            drafts.warn(&format!("Not read: {}, which has no title.", table.place(first)));
        } else {
            let draft = Record { table: &table, rows }.draft(drafts);
            drafts.add(draft.map_err(|error| draft::wrong(&table.place(first), error))?)?;
        }
    }
    for row in table.unused_preconditions(body) {
        drafts.warn(&format!("Not read: {}, a precondition of no case.", table.place(row)));
    }
    Ok(())
}

impl<'a> Table<'a> {
    pub fn place(&self, row: &Row) -> String {
        let sheet = self.sheet.map(|name| format!(" of the sheet {name}"));
        format!("row {}{}", row.number, sheet.unwrap_or_default())
    }

    /// The first cell of this role that is not blank.
    pub fn cell<'r>(&self, row: &'r Row, role: Role) -> &'r str {
        let mut cells = self.columns.all(role).map(|column| row.cell(column));
        cells.find(|cell| !cell.is_empty()).unwrap_or_default()
    }

    pub fn has_step(&self, row: &Row) -> bool {
        let fields = [Field::Action, Field::Data, Field::Expected];
        fields.iter().any(|field| !self.cell(row, Holds(*field)).is_empty())
    }

    /// Keeps a row that is no case, but that cases refer to.
    fn takes(&mut self, row: &'a Row) -> bool {
        let [title, description, folder, id] =
            [Field::Title, Field::Description, Field::Folder, Field::Id]
                .map(|field| self.cell(row, Holds(field)));
        let suite = self.cell(row, Role::SuiteId);
        if !suite.is_empty() {
            let parent = self.cell(row, Role::SuiteParent);
            self.suites.entry(suite).or_insert((parent, folder));
            return title.is_empty() && !self.has_step(row);
        }
        let is_precondition = words::bare(self.cell(row, Role::IssueType)) == "precondition";
        if is_precondition {
            let text = if description.is_empty() { title } else { description };
            self.preconditions.insert(id, (row, text));
        }
        is_precondition
    }

    fn unused_preconditions(&self, body: &[Row]) -> Vec<&'a Row> {
        let mut unused = self.preconditions.clone();
        let cells = body.iter().map(|row| self.cell(row, Holds(Field::Preconditions)));
        for id in cells
            .take_while(|_| !self.preconditions.is_empty())
            .flat_map(|cell| cell.split([';', ',']))
        {
            unused.remove(id.trim());
        }
        let mut rows: Vec<_> = unused.into_values().map(|(row, _)| row).collect();
        rows.sort_by_key(|row| row.number);
        rows
    }

    /// The path of one of Qase's suites.
    pub fn suite(&self, id: &str) -> Option<String> {
        let up = std::iter::successors(self.suites.get(id), |(parent, _)| self.suites.get(parent));
        // A circle of parents ends as a path that is too long.
        let names: Vec<_> = up.take(256).map(|(_, name)| *name).collect();
        let path =
            names.iter().rev().fold(String::new(), |path, name| draft::subfolder(&path, name));
        (!names.is_empty()).then_some(path)
    }

    /// Whether the row belongs to the case that began in `first`.
    fn continues(&self, first: &Row, row: &Row, drafts: &mut Drafts) -> bool {
        let agrees = |role: Role| {
            let cell = self.cell(row, role);
            cell.is_empty() || cell == self.cell(first, role)
        };
        let ids = [Role::OwnId, Role::Key, Holds(Field::Id)];
        if !ids.into_iter().all(agrees) || !agrees(Holds(Field::Title)) {
            return false;
        }
        if ids.iter().any(|role| !self.cell(row, *role).is_empty()) {
            return true;
        }
        if self.cell(row, Holds(Field::Title)).is_empty() {
            return true;
        }
        // People fill the title down. But two cases may also share one.
        let rest = [Field::Folder, Field::Preconditions, Field::Description, Field::Priority];
        let restarts = |text: &str| text == "1" || text.starts_with("1.") || text.starts_with("1)");
        let same = self.columns.layout != Layout::Own
            && self.has_step(row)
            && rest.into_iter().all(|field| agrees(Holds(field)))
            && ![Role::StepNumber, Holds(Field::Action)]
                .iter()
                .any(|r| restarts(self.cell(row, *r)));
        if same && !self.columns.has(Role::StepNumber) {
            drafts.warn("A row that repeats the title above it was read as a further step. Give ids to keep such cases apart.");
        }
        same
    }
}
