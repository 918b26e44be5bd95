//! Cases from a file into the workspace: which are new, and which are stored ones again.

use std::collections::{BTreeMap, BTreeSet};

use greenproof_api::{
    Error, ErrorCode, from_base64,
    ops::{ImportAction, ImportCases, ImportedCase, ImportedCases},
};
use greenproof_core::{
    id::{CaseId, StoryId},
    spec::{Case, Folder},
    text::Fingerprint,
};
use greenproof_formats::cases::{self, Import, Imported, Mapping};
use greenproof_store::Counter;

use super::case::{add, revise};
use crate::{
    call::{Call, Handle},
    fault::{Result, refuse},
};

impl Handle for ImportCases {
    type Answer = ImportedCases;

    async fn handle(self, call: &mut Call) -> Result<ImportedCases> {
        let Self { content, base64, map, story, folder, source, .. } = self;
        let Import { cases: mut given, mut warnings } =
            read(content, base64, map.unwrap_or_default())?;
        if let Some(source) = &source {
            let source = Fingerprint::of([source.to_string().to_lowercase()]);
            given.iter_mut().for_each(|case| case.key = format!("{} {source}", case.key));
        }
        if folder.is_some() || story.is_some() {
            // "Login" of the sheet for one module is not "Login" of the sheet for another.
            let place = Fingerprint::of(
                [
                    folder.as_ref().map(|folder| folder.as_str().to_lowercase()),
                    story.map(|id| id.to_string()),
                ]
                .map(Option::unwrap_or_default),
            );
            let unnamed = given.iter_mut().filter(|case| case.is_known_by_place());
            unnamed.for_each(|case| case.key = format!("{} {place}", case.key));
        }
        let Matches { stored, by_own_id } = find(call, &given, source.is_none()).await?;
        let overwrite = self.overwrite == Some(true);
        if !overwrite {
            warnings.extend(check_likeness(&given, &stored)?);
        }
        warnings.extend(place_in_stories(call, &mut given, story, by_own_id).await?);
        if let Some(folder) = folder {
            given.iter_mut().try_for_each(|case| place_below(&folder, case))?;
        }

        let highest = call.space.last(Counter::Case).await?;
        let mut free_ids = skipped_ids_of(call, &given, highest).await?;
        let (mut last, mut renumbered) = (highest, Vec::new());
        let (mut new, mut origins, mut changes, mut listed) = (vec![], vec![], vec![], vec![]);
        for (case, stored) in given.into_iter().zip(stored) {
            let (id, action) = match stored {
                None => {
                    let id = case.id.and_then(|own| free_ids.take(&own)).unwrap_or_else(|| {
                        last += 1;
                        CaseId(last)
                    });
                    if case.id != Some(id) {
                        renumbered.push(id);
                    }
                    new.push(Case { by_person: call.actor.is_person(), ..case.create(id) });
                    origins.push((case.key, id));
                    (id, ImportAction::Created)
                }
                Some(old) if old.archived => {
                    warnings.push(format!("{} is archived, and was left as it is.", old.id));
                    (old.id, ImportAction::Unchanged)
                }
                Some(old) => match case.update(&old) {
                    same if same == old => (old.id, ImportAction::Unchanged),
                    _ if by_own_id && !overwrite && is_outdated(call, &case, &old).await? => {
                        warnings.push(format!(
                            "{} has changed since this export, and was left as it is.",
                            old.id
                        ));
                        (old.id, ImportAction::Unchanged)
                    }
                    changed => {
                        let id = old.id;
                        changes.push((old, changed));
                        (id, ImportAction::Updated)
                    }
                },
            };
            listed.push(ImportedCase { id, title: case.title, action });
        }

        let (created, updated) = (new.len() as u32, changes.len() as u32);
        let dry_run = self.dry_run == Some(true);
        if !dry_run && created > 0 {
            call.space.reserve(Counter::Case, last - highest).await?;
            call.space.use_skipped(Counter::Case, created - (last - highest)).await?;
            add(call, &new).await?;
            call.space.add_case_creations(&renumbered, call.now, &call.context.commit).await?;
            call.space.add_origins(&origins).await?;
        }
        if !dry_run {
            revise(call, changes).await?;
        }
        let unchanged = listed.len() as u32 - created - updated;
        Ok(ImportedCases { created, updated, unchanged, cases: listed, warnings, dry_run })
    }
}

fn read(content: Option<String>, base64: Option<String>, map: Vec<String>) -> Result<Import> {
    let bytes = match (content, base64) {
        (Some(text), None) => text.into_bytes(),
        (None, Some(encoded)) => from_base64("base64", encoded)?,
        _ => return Err(Error::invalid("Give one of `content` and `base64`.").into()),
    };
    let map: Vec<Mapping> = map.iter().map(|mapping| mapping.parse()).collect::<Result<_, _>>()?;
    cases::read(&bytes, &map).or_else(|error| {
        let code =
            if error.is_too_large() { ErrorCode::TooLarge } else { ErrorCode::InvalidRequest };
        refuse(code, format!("Nothing was imported: {error}."), error.hint())
    })
}

struct Matches {
    /// For each case of the file, the one that it is.
    stored: Vec<Option<Case>>,
    /// The file was exported from this workspace.
    by_own_id: bool,
}

/// An export names cases by ids that may be this workspace's or another's. Whichever reading finds
/// more of the same cases is taken.
async fn find(call: &mut Call, given: &[Imported], may_be_own: bool) -> Result<Matches> {
    let keys: Vec<_> = given.iter().map(|case| case.key.clone()).collect();
    let known = call.space.cases_from(&keys).await?;
    let by_key = |case: &Imported| known.get(&case.key).copied();
    let by_id = |case: &Imported| case.id.or_else(|| by_key(case));

    let named = given.iter().flat_map(|case| [by_key(case), case.id.filter(|_| may_be_own)]);
    let found = call.space.cases(&Vec::from_iter(BTreeSet::from_iter(named.flatten()))).await?;
    let mut found = BTreeMap::from_iter(found.into_iter().map(|case| (case.id, case)));
    let score = |id_of: &dyn Fn(&Imported) -> Option<CaseId>| {
        let exported = given.iter().filter(|case| case.id.is_some());
        let pairs = exported.filter_map(|case| Some((case, found.get(&id_of(case)?)?)));
        pairs.fold((0, 0), |(alike, all), (case, old)| {
            (alike + u32::from(is_like(case, old)), all + 1)
        })
    };
    let (own, other) = (score(&by_id), score(&by_key));
    let by_own_id = may_be_own && own.1 > 0 && (own.0 > other.0 || other.1 == 0 || own == other);
    let mut stored = Vec::new();
    for case in given {
        // A row that someone added under an id of their own is known by its key from then on.
        let keyed = by_key(case)
            .filter(|id| !by_own_id || found.get(id).is_some_and(|old| is_like(case, old)));
        let own = case.id.filter(|id| {
            by_own_id && found.get(id).is_some_and(|old| keyed.is_none() || is_like(case, old))
        });
        stored.push(own.or(keyed).or_else(|| by_key(case)).and_then(|id| found.remove(&id)));
    }
    Ok(Matches { stored, by_own_id })
}

/// The ids of the file that the workspace passed over, since tests carry them. Their cases keep them.
async fn skipped_ids_of(
    call: &mut Call,
    given: &[Imported],
    highest: u32,
) -> Result<BTreeSet<CaseId>> {
    if call.space.count_numbered(Counter::Case).await? == highest {
        return Ok(BTreeSet::new());
    }
    let mut ids: BTreeSet<CaseId> = given.iter().filter_map(|case| case.id).collect();
    let taken = call.space.existing(&ids.iter().copied().map(Into::into).collect()).await?;
    ids.retain(|id| (1..=highest).contains(&id.0) && !taken.contains(&(*id).into()));
    Ok(ids)
}

fn is_like(case: &Imported, old: &Case) -> bool {
    let new = case.update(old);
    new.title.to_lowercase() == old.title.to_lowercase()
        || (case.steps.is_some() && !old.steps.is_empty() && new.steps == old.steps)
}

/// Whether the file only repeats one of the case's last versions, and so would undo the later ones.
async fn is_outdated(call: &mut Call, case: &Imported, current: &Case) -> Result<bool> {
    let earlier = call.space.case_versions(current.id, current.version, 50).await?;
    Ok(earlier.iter().any(|version| case.update(version) == *version))
}

/// Two sheets that both number their cases from 1 must not overwrite each other. A few such
/// cases are rewritten or renumbered ones, and get a warning each.
fn check_likeness(given: &[Imported], stored: &[Option<Case>]) -> Result<Vec<String>> {
    let pairs = given.iter().zip(stored).filter_map(|(case, old)| Some((case, old.as_ref()?)));
    let (alike, unlike): (Vec<_>, Vec<_>) = pairs.partition(|(case, old)| is_like(case, old));
    let told = |(case, old): &(&Imported, &Case)| {
        format!(
            "\"{}\" has the id of {}, \"{}\", and neither its title nor its steps.",
            case.title, old.id, old.title
        )
    };
    match unlike.first().filter(|_| unlike.len() > alike.len()) {
        None => Ok(unlike.iter().take(50).map(told).collect()),
        Some(first) => refuse(
            ErrorCode::Conflict,
            format!(
                "Nothing was imported: most of the file's ids lead to cases that seem to be others. {}",
                told(first)
            ),
            "If they are other cases, name the file's source (--source). If they replace these, choose overwrite (--overwrite).",
        ),
    }
}

/// Leaves each case only a story that it can be put in, and says if any was dropped.
async fn place_in_stories(
    call: &mut Call,
    given: &mut [Imported],
    chosen: Option<StoryId>,
    by_own_id: bool,
) -> Result<Option<String>> {
    if let Some(story) = chosen {
        call.live_story(story).await?;
        given.iter_mut().for_each(|case| case.story = chosen);
        return Ok(None);
    }
    let mut live = BTreeSet::new();
    for id in BTreeSet::from_iter(given.iter().filter_map(|case| case.story)) {
        live.extend(
            call.space.story(id).await?.filter(|story| !story.retired).map(|story| story.id),
        );
    }
    let mut dropped = BTreeSet::new();
    for case in given {
        let is_foreign = case.id.is_some() && !by_own_id;
        dropped.extend(case.story.take_if(|story| is_foreign || !live.contains(story)));
    }
    let named: Vec<_> = dropped.iter().take(20).map(StoryId::to_string).collect();
    Ok((!named.is_empty()).then(|| {
        format!("Not read, as they are no open stories of this workspace: {}.", named.join(", "))
    }))
}

fn place_below(folder: &Folder, case: &mut Imported) -> Result<()> {
    case.folder = Some(format!("{folder}/{}", case.folder.take().unwrap_or_default()).parse()?);
    Ok(())
}
