//! The packages of a JavaScript workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::shell::files::normalize;
use crate::shell::{DISK_ACCESS_COST, ENTRY_COST, Shell};
use crate::shell_word::{self, wildcard_match};

pub(super) const MANIFEST: &str = "package.json";
const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

/// What a `package.json` says about scripts.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Package {
    #[serde(skip)]
    pub folder: PathBuf,
    pub name: String,
    pub scripts: BTreeMap<String, Value>,
    /// A list of globs, or a table that has one as `packages`.
    workspaces: Value,
}

pub(super) struct Workspace {
    pub root: Package,
    pub members: Vec<Package>,
}

impl Shell<'_> {
    /// The package that the working folder lies in.
    pub(super) fn nearest_package(&mut self) -> Option<Package> {
        let manifest = self.find_upwards(&[MANIFEST])?;
        self.read_package(manifest.parent()?)
    }

    /// The workspace that the working folder lies in. A lone package is its own only member.
    pub(super) fn workspace(&mut self) -> Option<Workspace> {
        for folder in self.scope.cwd.clone().ancestors() {
            let Some(root) = self.read_package(folder) else {
                continue;
            };
            let globs = self.member_globs(&root);
            if !globs.is_empty() {
                let members = self.members(folder, &globs);
                return Some(Workspace { root, members });
            }
        }
        Some(Workspace {
            root: self.nearest_package()?,
            members: vec![self.nearest_package()?],
        })
    }

    fn read_package(&mut self, folder: &Path) -> Option<Package> {
        let text = self.recipe_file_text(&folder.join(MANIFEST))?;
        Some(Package {
            folder: folder.to_owned(),
            ..serde_json::from_str(&text).ok()?
        })
    }

    fn member_globs(&mut self, root: &Package) -> Vec<String> {
        let pnpm_settings = self
            .recipe_file_text(&root.folder.join(PNPM_WORKSPACE))
            .and_then(|text| serde_saphyr::from_str::<Value>(&text).ok());
        let listed = pnpm_settings.as_ref().unwrap_or(&root.workspaces);
        let globs = listed.get("packages").unwrap_or(listed);
        Vec::deserialize(globs).unwrap_or_default()
    }

    fn members(&mut self, root: &Path, globs: &[String]) -> Vec<Package> {
        let mut folders = Vec::new();
        for glob in globs.iter().filter(|glob| !glob.starts_with('!')) {
            folders.extend(self.matching_folders(root, glob));
        }
        folders.sort_unstable();
        folders.dedup();
        let mut members = Vec::new();
        for folder in folders {
            members.extend(self.read_package(&folder));
        }
        members
    }

    fn matching_folders(&mut self, root: &Path, glob: &str) -> Vec<PathBuf> {
        let mut folders = vec![root.to_owned()];
        for pattern in glob.split('/') {
            let mut deeper = Vec::new();
            for folder in &folders {
                if !self.spend(DISK_ACCESS_COST) {
                    return Vec::new();
                }
                deeper.extend(self.matching_children(folder, pattern));
            }
            folders = deeper;
        }
        folders
    }

    fn matching_children(&mut self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        if pattern == "**" {
            let (paths, is_complete) = self.context.tree(folder);
            self.over_limit |= !is_complete;
            self.spend(paths.len() * ENTRY_COST);
            let manifests = paths.iter().filter(|path| path.ends_with(MANIFEST));
            return manifests
                .filter_map(|path| path.parent())
                .map(Path::to_owned)
                .collect();
        }
        if !pattern.contains('*') {
            return vec![normalize(&folder.join(pattern))];
        }
        let mut names = self.context.names(folder);
        names.retain(|name| wildcard_match(pattern, name));
        names.iter().map(|name| folder.join(name)).collect()
    }
}

impl Package {
    /// Whether the filters select it. With none that includes, they select all that they do not exclude.
    /// Folders are relative to `cwd`.
    pub fn is_selected(&self, filters: &[&str], cwd: &Path) -> bool {
        let mut is_included = None;
        for filter in filters {
            match filter.strip_prefix('!') {
                Some(excluded) if is_exact(excluded) && self.is_named(excluded, cwd) => {
                    return false;
                }
                Some(_) => {}
                None => {
                    *is_included.get_or_insert(false) |=
                        !is_exact(filter) || self.is_named(filter, cwd)
                }
            }
        }
        is_included.unwrap_or(true)
    }

    fn is_named(&self, filter: &str, cwd: &Path) -> bool {
        let unscoped = self.name.rsplit('/').next().unwrap_or_default();
        let folder = normalize(&cwd.join(filter.trim_matches(['{', '}'])));
        wildcard_match(filter, &self.name)
            || filter == unscoped
            || self.folder.starts_with(&folder)
            || wildcard_match(&folder.to_string_lossy(), &self.folder.to_string_lossy())
    }
}

/// Whether the filter names packages, and does not select by their dependencies or by git's history.
pub(super) fn is_exact(filter: &str) -> bool {
    shell_word::is_known(filter) && !filter.contains("...") && !filter.contains('[')
}
