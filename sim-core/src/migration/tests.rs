//! What only forged rules can show: a schema of other engine rules than this build's.

use super::release;
use crate::{Game, RULES_VERSION};

#[test]
fn the_frozen_schema_of_rules_1_never_changes() {
    assert_eq!(crc32fast::hash(release::ENGINE_SCHEMA), 0x3e7a_80c3);
    let frozen = release::schema(String::new(), 1);
    let today = Game::builder("", 1).build().unwrap();
    // The engine's layouts can change only along with its rules.
    assert_eq!(frozen == *today.schema(), RULES_VERSION == release::RULES);
}
