//! dsh has no connection yet: with no pieces, `ordain install` passes it over.

use std::path::Path;

use ordain_instructions::config::ConfigError;
use ordain_instructions::fs::FileSystem;

use super::Dsh;
use crate::install::{Controls, Install, Piece, SelfTest, Site, Status};

impl Install for Dsh {
    fn pieces(&self, _site: &Site) -> Vec<Piece> {
        Vec::new()
    }

    fn switches(&self, _site: &Site) -> Controls {
        Controls::default()
    }

    fn obstacle(
        &self,
        _fs: &dyn FileSystem,
        _site: &Site,
        _cwd: &Path,
    ) -> Result<Option<Status>, ConfigError> {
        Ok(None)
    }

    fn self_test(&self, site: &Site) -> SelfTest {
        SelfTest::of_server(site)
    }
}
