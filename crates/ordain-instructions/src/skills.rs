//! Skills: instructions for one kind of task, of which the model gets only a summary until it needs more.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::{
    FileSystem, {self},
};
use ordain_system::paths;
use serde::Serialize;

use crate::front_matter::FrontMatter;
use crate::reader::{Missing, ReadOrigin, Reader};
use crate::{Notice, NoticeKind, Project};

/// The file that makes a folder a skill.
pub const FILE: &str = "SKILL.md";
/// Where skills lie, below a project's folder or the user's home. Of two with one name, the earlier wins.
pub const FOLDERS: [&str; 3] = [".agents/skills", ".claude/skills", ".dsh/skills"];

/// How many folders deep skills may be grouped, their own included.
pub const MAX_DEPTH: usize = 4;

/// One skill.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skill {
    /// Its `name`, else the name of its folder.
    pub name: String,
    /// Its `description`, on one line.
    pub description: String,
    /// The short name of its file.
    pub path: String,
    /// Its file, with links not resolved.
    #[serde(serialize_with = "paths::lossy")]
    pub file: PathBuf,
    /// Its file, with links resolved.
    #[serde(skip)]
    pub real: PathBuf,
    /// False under `disable-model-invocation`, which keeps it out of the catalog.
    pub for_model: bool,
    /// The text after its front matter.
    #[serde(skip)]
    pub body: String,
}

/// The files below a skills folder, as [`fs::walk`] gives them, but of a skill's own folder only its [`FILE`].
pub fn find(
    fs: &dyn FileSystem,
    folder: &Path,
    depth: usize,
) -> (Vec<PathBuf>, Vec<(PathBuf, io::Error)>) {
    let mut skills = Vec::new();
    let (mut loose, errors) = fs::walk(fs, folder, depth, |inner| {
        let file = inner.join(FILE);
        let is_skill = inner != folder && !fs.stat(&file).is_err_and(|error| fs::is_absent(&error));
        skills.extend(is_skill.then_some(file));
        let is_hidden = inner
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_skill && !is_hidden
    });
    skills.append(&mut loose);
    (skills, errors)
}

/// The skills that apply to a project, sorted by name, and what stood in the way of others.
pub fn available(fs: &dyn FileSystem, project: &Project) -> (Vec<Skill>, Vec<Notice>) {
    let mut reader = Reader::new(fs, project);
    (discover(&mut reader), reader.notices)
}

/// The skills that apply, sorted by name.
pub(crate) fn discover(reader: &mut Reader<'_>) -> Vec<Skill> {
    let (project, env) = (reader.project, reader.project.env());
    let shared = project
        .chain()
        .into_iter()
        .rev()
        .filter(|&folder| Some(folder) != env.home());
    let shared = shared.flat_map(|folder| {
        FOLDERS.map(|name| (folder.join(name), ReadOrigin::Named(project.root())))
    });
    let own = env
        .home()
        .into_iter()
        .flat_map(|home| [home.join(FOLDERS[0]), home.join(FOLDERS[1])]);
    let own = own
        .chain(crate::locations::dsh_home(env).map(|home| home.join("skills")))
        .map(|folder| (folder, ReadOrigin::User));

    let mut by_name = BTreeMap::<String, Skill>::new();
    for (folder, warrant) in shared.chain(own) {
        let (files, errors) = find(reader.fs, &folder, MAX_DEPTH);
        for (path, error) in errors {
            reader.fail(&path, &error);
        }
        // dsh also takes `NAME.md` for a skill. Elsewhere such a file is a README.
        let is_flat = |file: &Path| folder.ends_with(FOLDERS[2]) && file.parent() == Some(&folder);
        for file in files
            .iter()
            .filter(|file| file.ends_with(FILE) || is_flat(file) && paths::is_markdown(file))
        {
            let Ok(skill) = read(reader, file, warrant) else {
                continue;
            };
            match by_name.get(&skill.name) {
                None => _ = by_name.insert(skill.name.clone(), skill),
                Some(first) if first.body != skill.body => {
                    reader.tell(file, NoticeKind::Shadowed(first.path.clone()))
                }
                Some(_) => {}
            }
        }
    }
    by_name.into_values().collect()
}

fn read(reader: &mut Reader<'_>, file: &Path, warrant: ReadOrigin<'_>) -> Result<Skill, Missing> {
    let mut content = reader.read(file, warrant)?;
    let front_matter = FrontMatter::parse(&content.text).unwrap_or_default();
    let description = front_matter.text("description").unwrap_or_else(|| {
        let fault = "has no `description` between `---` lines, so the model cannot tell when to use it; add one";
        reader.tell(file, NoticeKind::FrontMatter(fault.to_owned()));
        String::new()
    });
    if content.garbled {
        reader.tell(file, NoticeKind::Garbled);
    }
    if content.truncated {
        reader.tell(
            file,
            NoticeKind::Cut {
                line: ordain_system::text::line_at(&content.text, content.text.len()),
            },
        );
    }
    let own_name = if file.ends_with(FILE) {
        file.parent().and_then(Path::file_name)
    } else {
        file.file_stem()
    };
    Ok(Skill {
        name: front_matter
            .text("name")
            .unwrap_or_else(|| own_name.unwrap_or_default().to_string_lossy().into()),
        description,
        path: reader.project.name_of(file),
        file: file.to_owned(),
        real: content.real,
        for_model: front_matter.flag("disable-model-invocation") != Some(true),
        body: content.text.split_off(front_matter.end),
    })
}
