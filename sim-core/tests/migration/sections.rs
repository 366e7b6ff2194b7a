//! The optional sections of a setup.

use phalanx_sim::setup::{Section, Setup};
use phalanx_sim::{State, state};

use crate::saves::{Save, assert_says, scene, version};
use crate::support::Scene;

#[derive(Clone, Debug, PartialEq, State)]
struct Heights(Vec<u8>);

impl Section for Heights {
    const TAG: &'static str = "heights";

    fn check(&self, _: &Setup) -> Result<(), String> {
        match self.0.is_empty() {
            true => Err("there are no heights".into()),
            false => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, State)]
#[state(renamed_from = "heights")]
struct Relief(Vec<i16>);

impl Section for Relief {
    const TAG: &'static str = "relief";
}

fn hilly() -> Scene {
    let mut scene = scene(version(1).section::<Heights>());
    scene.setup.sections.set(&Heights(vec![1, 200]));
    scene
}

#[test]
fn a_section_changes_bytes_and_hashes_only_while_it_is_there() {
    let plain = scene(version(1));
    let plain_bytes = state::encode(&plain.setup);
    let mut hilly = hilly();
    let bytes = state::encode(&hilly.setup);
    assert!(bytes.starts_with(&plain_bytes) && bytes.len() > plain_bytes.len());
    assert_eq!(Setup::decode(&bytes).unwrap(), hilly.setup);
    assert_ne!(hilly.world().hash(), plain.world().hash());
    assert!(hilly.setup.describe(None).get("sections").is_some());

    hilly.setup.sections.remove::<Heights>();
    assert_eq!(state::encode(&hilly.setup), plain_bytes);
    assert_eq!(hilly.world().hash(), plain.world().hash());
    assert_eq!(hilly.setup.describe(None).get("sections"), None);
}

#[test]
fn an_empty_list_of_sections_is_no_second_encoding_of_a_setup() {
    let mut bytes = state::encode(&scene(version(1)).setup);
    bytes.push(0);
    assert!(Setup::decode(&bytes).is_err());
}

#[test]
fn an_unknown_section_is_refused_by_its_tag_and_a_known_one_is_checked() {
    let mut scene = hilly();
    let unknown = scene.setup.check(&version(1).build().unwrap());
    assert_says(&unknown.unwrap_err(), &["section \"heights\""]);
    scene.setup.sections.set(&Heights(Vec::new()));
    assert_says(
        &scene.setup.check(&scene.game).unwrap_err(),
        &["no heights"],
    );
}

#[test]
fn a_migration_carries_sections_by_name() {
    let save = Save::of(&hilly().world());
    let kept = save.load(version(2).section::<Relief>()).unwrap();
    let relief = kept.world.setup().sections.get();
    assert_eq!(relief, Some(Relief(vec![1, 200])));
    let dropped = save.load(version(2)).unwrap().dropped;
    assert_eq!(dropped, [r#"section "heights": 1 value"#]);
}
