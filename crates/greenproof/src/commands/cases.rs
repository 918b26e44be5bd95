use std::{io::Write, path::PathBuf};

use greenproof_api::{
    Error, Result, Title,
    ops::{ExportCases, ImportAction, ImportCases, ImportedCases},
};
use greenproof_core::{
    id::{PlanId, StoryId},
    spec::{CaseFormat, Folder},
};
use greenproof_formats::cases::MAX_BYTES;
use serde_json::json;

use crate::{
    Exit, input,
    session::{Acting, Session},
    ui::{Ui, faint, note, say, wary},
};

/// Bring cases in from a file, or write them to one
#[derive(clap::Subcommand)]
pub enum Command {
    Import(Import),
    Export(Export),
}

/// Create and update cases from a file, all or none. Importing it again changes nothing
#[derive(clap::Args)]
pub struct Import {
    /// CSV, xlsx, TestLink or TestRail XML, Gherkin, or exported JSON; - for standard input
    file: PathBuf,
    /// Show what would happen, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Say what a column holds, as in Scenario=title or '#3=ignore'
    #[arg(long, value_name = "COLUMN=FIELD")]
    map: Vec<String>,
    /// Put every case in this story
    #[arg(long, value_name = "ID")]
    story: Option<StoryId>,
    /// Put the file's folders below this one
    #[arg(long, value_name = "PATH")]
    folder: Option<Folder>,
    /// Name where the file comes from, if its ids are also those of other cases
    #[arg(long, value_name = "NAME")]
    source: Option<Title>,
    /// Update the cases with the file's ids, even where they seem to be other cases
    #[arg(long)]
    overwrite: bool,
}

/// Write the cases that are not archived to standard output, or to a file
#[derive(clap::Args)]
pub struct Export {
    /// csv, xlsx, json, testlink or gherkin
    #[arg(long, value_name = "F")]
    format: CaseFormat,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only this story's
    #[arg(long, value_name = "ID")]
    story: Option<StoryId>,
    /// Only those in or below this folder
    #[arg(long, value_name = "PATH")]
    folder: Option<Folder>,
    /// Only those with this tag
    #[arg(long)]
    tag: Option<Title>,
    /// Only this plan's
    #[arg(long, value_name = "ID")]
    plan: Option<PlanId>,
}

pub async fn run(command: Command, session: &Session, ui: Ui) -> Result<Exit> {
    match command {
        Command::Import(args) => import(args, session, ui).await?,
        Command::Export(args) => export(args, session, ui).await?,
    }
    Ok(Exit::Yes)
}

async fn import(args: Import, session: &Session, ui: Ui) -> Result<()> {
    let Import { file, dry_run, map, story, folder, source, overwrite } = args;
    let (dry_run, map, overwrite) = (Some(dry_run), Some(map), Some(overwrite));
    let content = ImportCases::of(input::read(&file, MAX_BYTES)?);
    let import = ImportCases { dry_run, map, story, folder, source, overwrite, ..content };
    let answer = session.send_json::<ImportCases>(Acting::AsToken, import.into_arguments()).await?;
    ui.answer(&answer, show);
    Ok(())
}

fn show(ImportedCases { created, updated, unchanged, cases, warnings, dry_run }: &ImportedCases) {
    // A dry run is there to be read.
    let most = if *dry_run { usize::MAX } else { 20 };
    let changed = cases.iter().filter(|case| case.action != ImportAction::Unchanged);
    changed.take(most).for_each(|case| say!(faint(case.action), "  ", case.id, "  ", &case.title));
    if (created + updated) as usize > most {
        say!(faint("…"));
    }
    warnings.iter().for_each(|warning| note!(wary("warning: "), warning));
    let counts = format!("{created} created, {updated} updated, {unchanged} unchanged.");
    say!(if *dry_run { "Nothing was stored. It would be " } else { "" }, counts);
}

async fn export(args: Export, session: &Session, ui: Ui) -> Result<()> {
    let Export { format, output, story, folder, tag, plan } = args;
    let mut stdout = std::io::stdout();
    if output.is_none() && format == CaseFormat::Xlsx && std::io::IsTerminal::is_terminal(&stdout) {
        return Err(
            Error::invalid("A workbook cannot be shown here.").hint("Add --output cases.xlsx.")
        );
    }
    let file = session.send(ExportCases { format, story, folder, tag, plan }).await?;
    let cases = file.cases;
    let unwritten = |place: &dyn std::fmt::Display, error| {
        Error::invalid(format!("{place} cannot be written: {error}."))
    };
    match output {
        Some(path) => {
            std::fs::write(&path, file.bytes()?)
                .map_err(|error| unwritten(&path.display(), error))?;
            let answer = json!({ "cases": cases, "file": path.display().to_string() });
            ui.answer(&answer, |_| say!("Cases written to ", path.display(), ": ", cases, "."));
        }
        None if ui.json => ui.answer(&file, |_| {}),
        None => match stdout.write_all(&file.bytes()?) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                return Err(unwritten(&"The output", error));
            }
            _ => {}
        },
    }
    Ok(())
}
