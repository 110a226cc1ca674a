//! Escaping for the workflow commands of GitHub Actions.

use ordain_system::text::printable;

pub fn escape_data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

pub fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
