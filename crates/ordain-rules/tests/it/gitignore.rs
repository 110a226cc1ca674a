//! `git clean` needs approval exactly when it would remove a local rule file, which depends on what git ignores.

use crate::project::Project;

/// Checks both ordain and git against `is_ignored`. Each of `files` is a path and its text.
#[track_caller]
fn assert_ignored(is_ignored: bool, folder: &str, files: &[(&str, &str)]) {
    let project = Project::with_rule("command = 'a'");
    let local_rules = format!("{folder}/ordain.local.toml");
    project.write(&local_rules, "");
    project.git(&["init", "-q"]);
    project.git(&["add", "ordain.toml"]);
    for (path, text) in files {
        project.write(path, text);
    }
    let untracked = project.git(&["ls-files", "--others", "--exclude-standard"]);
    assert_eq!(
        !untracked.contains(&local_rules),
        is_ignored,
        "git disagrees: {files:?}"
    );
    project.assert_decisions(if is_ignored {
        "allow git clean -fd"
    } else {
        "ask git clean -fd"
    });
}

#[test]
fn an_ignored_folder_hides_everything_below_it() {
    assert_ignored(true, "a/b", &[(".gitignore", "a/")]);
    assert_ignored(true, "a/b", &[(".gitignore", "a\n!ordain.local.toml")]);
    assert_ignored(false, "a", &[(".gitignore", "ordain.local.toml/")]);
}

#[test]
fn only_a_double_star_crosses_folders() {
    assert_ignored(false, "a/b", &[(".gitignore", "a/*.toml")]);
    assert_ignored(false, "a", &[(".gitignore", "/*.toml")]);
    assert_ignored(true, "a/b", &[(".gitignore", "a/**/*.toml")]);
    assert_ignored(true, "a/b", &[(".gitignore", "**/b/*.toml")]);
}

#[test]
fn the_last_pattern_of_the_nearest_file_wins() {
    assert_ignored(false, "a", &[(".gitignore", "*.toml\n!*.local.toml")]);
    assert_ignored(true, "a", &[(".gitignore", "!*.local.toml\n*.toml")]);
    assert_ignored(
        false,
        "a",
        &[(".gitignore", "*.toml"), ("a/.gitignore", "!*.toml")],
    );
    assert_ignored(true, "a/b", &[("a/.gitignore", "/b/ordain.local.toml\r\n")]);
    assert_ignored(false, "a", &[("b/.gitignore", "*")]);
}

#[test]
fn the_repositorys_and_the_users_lists_apply_last() {
    let exclude = (".git/info/exclude", "*.local.toml");
    assert_ignored(true, "a", &[exclude]);
    assert_ignored(false, "a", &[exclude, (".gitignore", "!*.toml")]);

    let default_list = ("../home/.config/git/ignore", "*.local.toml");
    let other_list = ("../home/.gitconfig", "[core]\nexcludesfile = ~/list");
    assert_ignored(true, "a", &[default_list]);
    assert_ignored(
        false,
        "a",
        &[default_list, (".git/info/exclude", "!*.toml")],
    );
    assert_ignored(false, "a", &[default_list, other_list]);
    assert_ignored(true, "a", &[other_list, ("../home/list", "*.local.toml")]);
}

#[test]
fn braces_are_plain_text() {
    assert_ignored(false, "a", &[(".gitignore", "*.{toml,json}")]);
    assert_ignored(true, "{a,b}", &[(".gitignore", "{a,b}")]);
    assert_ignored(true, "{a}", &[(".gitignore", r"\{a[}]")]);
}
