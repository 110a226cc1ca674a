//! The word lists that tell a path which should exist from one which need not.

/// Before a path, these forbid it or ask for it to be created.
pub const FORBIDS_OR_CREATES: &[&str] = &[
    "add", "adding", "adds", "avoid", "cannot", "copy", "don't", "drop", "instead", "make",
    "neither", "never", "new", "no", "nor", "not", "place", "put", "rather", "save", "store",
    "without", "write", "writing",
];

/// Anywhere in a path's sentence, these say that it is generated, optional, gone or external.
pub const MAY_BE_ABSENT: &[&str] = &[
    "absent",
    "cloned",
    "consumer",
    "consumers",
    "copied",
    "copies",
    "create",
    "created",
    "creates",
    "creating",
    "deleted",
    "deprecated",
    "downloaded",
    "downloads",
    "downstream",
    "emits",
    "emitted",
    "eventually",
    "exist",
    "exists",
    "external",
    "forbidden",
    "formerly",
    "future",
    "generate",
    "generated",
    "generates",
    "generating",
    "gitignore",
    "gitignored",
    "gone",
    "ignored",
    "installed",
    "installs",
    "longer",
    "missing",
    "moved",
    "optional",
    "optionally",
    "output",
    "outputs",
    "planned",
    "present",
    "previously",
    "produce",
    "produced",
    "produces",
    "prohibited",
    "proposed",
    "removed",
    "renamed",
    "replaced",
    "saved",
    "saves",
    "scaffold",
    "scaffolds",
    "sibling",
    "submodule",
    "suggested",
    "uncommitted",
    "untracked",
    "upstream",
    "user's",
    "was",
    "were",
    "will",
    "would",
    "writes",
    "written",
    "yet",
];

/// Before a path, these make it an example.
pub const INTRODUCES_EXAMPLE: &[&str] = &[
    "e.g", "eg", "example", "examples", "instance", "like", "say", "such",
];

/// Directly before a path, these make it a naming pattern.
pub const INTRODUCES_PATTERN: &[&str] = &["convention", "form", "format", "pattern", "scheme"];

/// Shortly before a link, these make it a sample of how to write links.
pub const INTRODUCES_SAMPLE_LINK: &[&str] = &[
    "bad",
    "correct",
    "example",
    "format",
    "good",
    "incorrect",
    "like",
    "syntax",
    "wrong",
];

/// Directly before a path, these tell the reader to open or run it.
pub const DIRECTS_READER: &[&str] = &["consult", "edit", "follow", "read", "run", "see", "update"];

/// Words for a repository.
pub const REPOSITORY: &[&str] = &["repo", "repos", "repository", "repositories"];

/// Directly before a word for a repository, these mean this one.
pub const THIS_REPOSITORY: &[&str] = &["this", "the", "our", "of", "from", "at"];

/// Common ASCII words of other languages that are not also English words.
pub const NOT_ENGLISH: &[&str] = &[
    "aucun", "avec", "dalam", "dans", "das", "dat", "dengan", "der", "des", "deve", "een", "el",
    "het", "ist", "jamais", "jangan", "keine", "las", "les", "los", "mai", "nao", "nella", "nicht",
    "nie", "niemals", "niet", "nooit", "nunca", "para", "pas", "por", "que", "sempre", "siempre",
    "sind", "sont", "toujours", "uma", "una", "und", "une", "untuk", "voor", "yang",
];

/// In a file name, these stand for a name of the reader's choice.
pub const PLACEHOLDERS: &[&str] = &[
    "123",
    "1234",
    "12345",
    "abc",
    "bar",
    "baz",
    "example",
    "foo",
    "filename",
    "my",
    "myapp",
    "mymodule",
    "n",
    "name",
    "nn",
    "nnn",
    "nnnn",
    "qux",
    "some",
    "something",
    "to",
    "x",
    "xx",
    "xxx",
    "xxxx",
    "xyz",
    "your",
    "yyyy",
    "yyyymmdd",
];

/// Folders that a build, an installer or a test run creates.
pub const OUTPUT_FOLDERS: &[&str] = &[
    ".build",
    ".cache",
    ".git",
    ".next",
    ".venv",
    "__pycache__",
    "artifacts",
    "bin",
    "build",
    "coverage",
    "dist",
    "gen",
    "generated",
    "logs",
    "node_modules",
    "obj",
    "out",
    "output",
    "target",
    "temp",
    "tmp",
    "venv",
];
