//! The paths that an action reaches: by every name, through gaps, and below a folder that goes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ordain_system::paths;

use super::Match;
use crate::EvalContext;
use crate::action::{FileChange, FileEffect};
use crate::rule::PathGlob;
use crate::word::{
    FOUND, {self},
};

pub(crate) struct AffectedPaths<'a> {
    world: EvalContext<'a>,
    /// As written, without `..`.
    path: PathBuf,
    /// With links followed, if that is elsewhere.
    real: Option<PathBuf>,
    reach: Reach,
    /// The most that a match below its path counts for.
    below: Match,
    /// What it reaches in each folder that has been searched, and whether the search was complete.
    trees: RefCell<BTreeMap<PathBuf, (Vec<PathBuf>, bool)>>,
}

/// What an action reaches below its path.
enum Reach {
    Nothing,
    Everything,
    /// The files with a name like this, as `find` picks them.
    Named(String),
}

impl<'a> AffectedPaths<'a> {
    pub fn as_named(path: &Path, world: EvalContext<'a>) -> Self {
        Self {
            world,
            path: paths::absolute(path, ""),
            real: None,
            reach: Reach::Nothing,
            below: Match::Yes,
            trees: RefCell::default(),
        }
    }

    pub fn of(path: &Path, world: EvalContext<'a>) -> Self {
        let text = (!word::is_known_path(path)).then(|| path.to_string_lossy());
        let (path, reach) = match text.as_ref().and_then(|text| text.split_once(FOUND)) {
            Some((top, name)) => (Path::new(top), Reach::Named(word::base_name(name).into())),
            None => (path, Reach::Nothing),
        };
        Self {
            reach,
            ..Self::as_named(path, world)
        }
        .also_at(world.resolve(path))
    }

    /// To read every file of a folder, as to count lines, is not to go for a protected one.
    pub fn read(path: &Path, world: EvalContext<'a>) -> Self {
        let place = Self::of(path, world);
        let is_sweep = matches!(&place.reach, Reach::Named(name) if word::is_blank(name));
        Self {
            below: if is_sweep { Match::Maybe } else { Match::Yes },
            ..place
        }
    }

    pub fn changed_by(change: &FileChange, world: EvalContext<'a>) -> Self {
        let path = &change.path;
        match (&change.effect, path.parent().zip(path.file_name())) {
            (FileEffect::Remove, _) if path.to_string_lossy().contains(FOUND) => {
                Self::of(path, world)
            }
            (FileEffect::Remove, name) => {
                // Removing a link leaves its target alone, unless a trailing slash leads through it.
                let name = name.filter(|_| !path.as_os_str().as_encoded_bytes().ends_with(b"/"));
                let real = name.map_or_else(
                    || world.resolve(path),
                    |(folder, name)| world.resolve(folder).join(name),
                );
                let reach = if world.fs.is_none() || world.is_folder(path) {
                    Reach::Everything
                } else {
                    Reach::Nothing
                };
                Self {
                    reach,
                    ..Self::as_named(path, world)
                }
                .also_at(real)
            }
            _ => Self::of(path, world),
        }
    }

    fn also_at(self, real: PathBuf) -> Self {
        Self {
            real: (real != self.path).then_some(real),
            ..self
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn spellings(&self) -> impl Iterator<Item = &Path> {
        [Some(&self.path), self.real.as_ref()]
            .into_iter()
            .flatten()
            .map(PathBuf::as_path)
    }

    pub fn is_tree(&self) -> bool {
        !matches!(self.reach, Reach::Nothing)
    }

    pub fn is_search(&self) -> bool {
        matches!(self.reach, Reach::Named(_))
    }

    /// Whether it reaches an existing path at or below `anchor` that passes the test; `None` if that cannot be told.
    pub fn reaches_below(&self, anchor: &Path, test: impl Fn(&Path) -> bool) -> Option<bool> {
        let is_picked = |path: &Path| match &self.reach {
            Reach::Named(name) => word::could_be(
                name,
                &path.file_name().unwrap_or_default().to_string_lossy(),
            ),
            _ => true,
        };
        let tops = self
            .spellings()
            .filter(|_| self.is_tree())
            .filter_map(|top| match top {
                top if top.starts_with(anchor) => Some(top),
                top => anchor.starts_with(top).then_some(anchor),
            });
        let (mut trees, mut is_complete) = (self.trees.borrow_mut(), true);
        for top in tops {
            let (picked, is_whole) = trees.entry(top.to_owned()).or_insert_with(|| {
                let (paths, is_whole) = self.world.tree(top);
                (
                    paths.into_iter().filter(|path| is_picked(path)).collect(),
                    is_whole,
                )
            });
            if picked.iter().any(|path| test(path)) {
                return Some(true);
            }
            is_complete &= *is_whole;
        }
        is_complete.then_some(false)
    }

    /// Whether it reaches a path that the glob covers from `folder` and that `counts`.
    pub fn matches(&self, glob: &PathGlob, folder: &Path, counts: impl Fn(&Path) -> bool) -> Match {
        let home = self.world.env.home();
        let hit = |path: &Path| glob.covers_from(folder, home, path) && counts(path);
        // A search that starts in a covered folder may still pick only files that are excepted, or none.
        let starts_inside = self.spellings().any(hit);
        if starts_inside && !(self.is_search() && self.world.fs.is_some()) {
            return Match::Yes;
        }
        if !self.is_tree() && word::is_known_path(&self.path) {
            return Match::No;
        }
        // Without a fixed start, nearly any folder or unknown name could hold a match, and to ask would be noise.
        let is_anchored = glob.fixed_names().next().is_some();
        let level = |anchor: &PathBuf| match self.gap() {
            Some((known, rest)) if known == Path::new("/") && !rest.as_os_str().is_empty() => {
                Match::from(hit(&folder.join(rest))).min(Match::Maybe)
            }
            Some((known, _)) => {
                Match::from(is_anchored && known.starts_with(anchor) && counts(&self.path))
                    .min(Match::Maybe)
            }
            None => self
                .reaches_below(anchor, hit)
                .or((!is_anchored).then_some(false))
                .into(),
        };
        let level = glob
            .anchors(folder, home)
            .iter()
            .map(level)
            .max()
            .unwrap_or_default();
        if starts_inside {
            level
        } else {
            level.min(self.below)
        }
    }

    /// The folder before the first name with a gap, and the rest of the path after the last wholly unknown name.
    fn gap(&self) -> Option<(&Path, PathBuf)> {
        let known = self
            .path
            .ancestors()
            .find(|folder| word::is_known_path(folder))
            .filter(|known| *known != self.path)?;
        let names: Vec<_> = self.path.iter().collect();
        let rest = names
            .rsplit(|name| word::is_blank(&name.to_string_lossy()))
            .next()?;
        Some((known, rest.iter().collect()))
    }
}
