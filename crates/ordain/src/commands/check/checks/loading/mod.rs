//! Text that an agent in use does not get. What each agent does is predicted, never restated here.

mod budget;
mod hiding;
mod imports;
mod trial;
mod unread;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::trial::{Loss, Place, Visit};
use crate::commands::check::audience::Reader;
use crate::commands::check::finding::Finding;
use crate::commands::check::repo::Repo;

/// The findings, and the files that agents' own settings and imports add to those with well-known names.
pub fn check(repo: &Repo, broken: &HashSet<&Path>) -> (Vec<Finding>, Vec<PathBuf>) {
    let places = Place::all(repo);
    let (mut findings, mut losses, mut also_loaded) = (Vec::new(), Vec::new(), Vec::new());
    for reader in repo.judged() {
        let visits: Vec<_> = places
            .par_iter()
            .map(|place| Visit::new(repo, reader, place))
            .collect();
        let unserved = places
            .iter()
            .zip(&visits)
            .filter(|(_, visit)| !visit.is_served);
        findings.extend(unread::check(
            repo,
            reader,
            unserved.map(|(place, _)| place),
            broken,
        ));
        findings.extend(unread::rule_files(repo, reader));
        for visit in visits {
            losses.extend(visit.losses);
            also_loaded.extend(visit.also_loaded);
        }
    }
    for &reader in repo.readers.iter().filter(|reader| !reader.is_judged()) {
        losses.extend(cuts_of_bystander(repo, reader, &places));
    }
    losses.retain(|loss| {
        !broken.contains(&*loss.seen.file) && !repo.config.excludes(&loss.seen.file)
    });

    findings.extend(budget::check(repo, &losses));
    findings.extend(hiding::check(repo, &losses, broken));
    findings.extend(imports::check(repo, &losses));
    findings.extend(imports::unexpanded(repo, &places));
    (findings, also_loaded)
}

/// Anyone may open a repository with any agent, so its longest chains are tried on those it has no sign of.
fn cuts_of_bystander<'a>(repo: &Repo, reader: Reader, places: &'a [Place<'a>]) -> Vec<Loss<'a>> {
    let cuts = |place: &'a Place<'a>| {
        let mut losses = trial::start_in(repo, reader, place.folder);
        losses.retain(|loss| budget::limit(loss).is_some());
        losses
    };
    let mut heaviest: Vec<_> = places.iter().skip(1).collect();
    heaviest.sort_by_key(|place| std::cmp::Reverse(place.chain_bytes));
    let nested = heaviest
        .into_iter()
        .map(cuts)
        .take_while(|losses| !losses.is_empty());
    places
        .first()
        .map(cuts)
        .into_iter()
        .chain(nested)
        .flatten()
        .collect()
}

/// Sorts losses by the file that is to blame for each, and drops those that `blame` has none for.
fn by_cause<'l, 'a, K: Ord>(
    losses: &'l [Loss<'a>],
    blame: impl Fn(&'l Loss<'a>) -> Option<K>,
) -> BTreeMap<K, Vec<&'l Loss<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for loss in losses {
        if let Some(key) = blame(loss) {
            groups.entry(key).or_default().push(loss);
        }
    }
    groups
}
