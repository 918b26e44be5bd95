use std::time::Duration;

use similar::TextDiff;

/// A unified diff, without a header.
pub(super) fn diff(old: &str, new: &str) -> String {
    // Past the deadline the diff is still right, only longer than it need be.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    diff.unified_diff().context_radius(8).missing_newline_hint(false).to_string()
}
