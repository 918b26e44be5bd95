//! Rows from and to CSV.

use csv::{ReaderBuilder, Terminator, WriterBuilder};
use greenproof_core::spec::Case;

use super::{
    HEADER, Mapping, Row,
    columns::{self, Columns, HEAD_ROWS, Layout},
    rows,
};
use crate::cases::{FileError, draft::Drafts};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// Ends the text. A cell that holds it was opened by a quote that nothing closed.
const END: &str = "\0";

pub(in crate::cases) fn read(text: &str, mappings: &[Mapping]) -> Result<Drafts, FileError> {
    let text = format!("{text}\n{END}");
    // The separator is the one with which a row names the most known columns.
    let heads = SEPARATORS
        .map(|separator| (separator, split(&text, separator).take(HEAD_ROWS).collect::<Vec<_>>()));
    let scores = heads.iter().rev().filter_map(|(separator, head)| {
        let columns = Columns::find(head, mappings)?;
        Some(((columns.roles.len(), head[columns.header].cells.len()), *separator))
    });
    let no_header = || {
        columns::no_header(heads.iter().flat_map(|(_, head)| head).filter(|row| row.cell(0) != END))
    };
    let (_, separator) = scores.max_by_key(|(score, _)| *score).ok_or_else(no_header)?;

    let mut rows: Vec<_> = split(&text, separator).collect();
    if let Some(last) = rows.pop().filter(|last| last.cell(0) != END) {
        let cause = format!("a quote in row {} is never closed", last.number);
        return Err(FileError::new(
            cause,
            "Close it, or export the file again if it was cut short.",
        ));
    }
    let columns = Columns::find(&rows, mappings).ok_or_else(no_header)?;
    let header = &rows[columns.header];
    columns::check_mappings(&[header], mappings)?;
    check_width(&text, separator, header.number)?;
    if columns.layout == Layout::Own {
        for (_, cell) in rows.iter_mut().flat_map(|row| &mut row.cells) {
            if cell.starts_with('\'') && needs_guard(cell) {
                cell.remove(0);
            }
        }
    }
    let mut drafts = Drafts::default();
    rows::read(&rows, &columns, None, &mut drafts)?;
    Ok(drafts)
}

/// Each record with its number in a spreadsheet, which also counts empty lines.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, csv::StringRecord)> {
    let mut builder = ReaderBuilder::new();
    let reader =
        builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Text in memory, in rows of any length, gives no errors.
    reader.into_records().map_while(Result::ok).scan(0, |number, record| {
        let start = record.position().map_or(0, |position| position.byte() as usize);
        *number += 1 + text.bytes().skip(start).take_while(|byte| *byte == b'\n').count();
        Some((*number, record))
    })
}

fn split(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let rows = records(text, separator).map(|(number, record)| {
        let cells = record.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty());
        Row { number, cells: cells.map(|(column, cell)| (column, cell.to_owned())).collect() }
    });
    rows.filter(|row| !row.cells.is_empty())
}

/// A row that is wider than the header has a separator in a text, and its cells have shifted.
fn check_width(text: &str, separator: u8, header: usize) -> Result<(), FileError> {
    let mut records = records(text, separator).skip_while(|(number, _)| *number < header);
    let width = records.next().map_or(0, |(_, header)| header.len());
    match records.find(|(_, row)| row.iter().skip(width).any(|cell| !cell.trim().is_empty())) {
        Some((number, row)) => Err(FileError::new(
            format!("row {number} has {} cells, but the header has {width}", row.len()),
            "Put quotes around a text that holds the separator, or name the last column.",
        )),
        None => Ok(()),
    }
}

pub(in crate::cases) fn write(cases: &[Case]) -> Result<Vec<u8>, FileError> {
    // Excel takes a file for UTF-8 only if it has a byte order mark.
    let mut builder = WriterBuilder::new();
    builder.terminator(Terminator::CRLF).quote_style(csv::QuoteStyle::Always);
    let mut writer = builder.from_writer(Vec::from("\u{feff}"));
    writer.write_record(HEADER).map_err(FileError::unwritten)?;
    for row in cases.iter().flat_map(super::rows_of) {
        let row = row.map(|cell| if needs_guard(&cell) { format!("'{cell}") } else { cell });
        writer.write_record(row).map_err(FileError::unwritten)?;
    }
    writer.into_inner().map_err(FileError::unwritten)
}

/// A spreadsheet would run the cell as a formula, or the reader would take it for a guarded one.
fn needs_guard(cell: &str) -> bool {
    cell.trim_start_matches('\'').starts_with(['=', '+', '-', '@'])
}
