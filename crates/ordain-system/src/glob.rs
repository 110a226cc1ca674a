//! Glob patterns.

/// The most alternatives that the brace groups of one glob may spell out. Matching tries each of them.
const MAX_ALTERNATIVES: usize = 256;

/// Checks that a glob is well formed and cheap to match. Globs come from files that nobody has vetted.
pub fn validate(glob: &str) -> Result<(), String> {
    fast_glob::validate(glob).map_err(|error| error.to_string())?;
    let groups = glob.split('{').skip(1);
    let alternatives = groups.fold(1_usize, |count, group| {
        count.saturating_mul(group.split(',').count())
    });
    if alternatives > MAX_ALTERNATIVES {
        return Err(format!(
            "its braces spell out more than {MAX_ALTERNATIVES} patterns; split it"
        ));
    }
    Ok(())
}
