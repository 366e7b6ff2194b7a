//! Tiled's objects as named places and as spawns, from files and from uploads.

use phalanx_config::{ConfigError, Upload};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Angle, Fx, PlayerId, Vec2};
use png::{BitDepth, ColorType};
use serde_json::json;

use crate::game::{Zones, catalogue, game};
use crate::{assert_refused, edit, load_files, pictures, save};

const SCENARIO: &str = r#"(
    map: File(path: "yard.tmx", tile_size: 2, legend: {"Walls": "rock"}),
    zones: [(at: Named("ford")), (at: Named("field")), (at: Named("turned")), (at: Named("lane")),
        (at: Near(place: Named("ford"), ahead: 4))],
    spawns: [(kind: "aircraft", at: Named("ford"))],
    orders: [(group: "guard", order: Move(to: Named("field")))],
)"#;

const MAP: &str = r#"<map orientation="orthogonal" width="20" height="20" tilewidth="10" tileheight="10">
<layer name="Walls" width="1" height="1"><data encoding="csv">1</data></layer>
<group offsetx="10"><objectgroup offsety="20">
    <object id="1" name="ford" x="40" y="30"><properties><property name="facing" value="90"/></properties></object>
    <object id="2" name="field" type="Note" x="90" y="80" width="40" height="20"/>
    <object id="3" name="turned" x="90" y="80" width="40" height="20" rotation="90"/>
    <object id="4" name="lane" x="10" y="0"><polyline points="0,0 20,0 60,40"/></object>
</objectgroup></group>
<objectgroup>
    <object id="6" template="parts/post.tx" x="100" y="60"/>
    <object id="5" type="tank" x="150" y="150"><properties>
        <property name="player" type="int" value="1"/><property name="count" value="3"/>
        <property name="group" value="guard"/><property name="facing" value="180"/>
    </properties></object>
</objectgroup>
</map>"#;

const TEMPLATE: &str = r#"<template><tileset firstgid="1" source="../units.tsx"/>
    <object gid="1" width="10" height="10"/></template>"#;

const TILESET: &str = r#"<tileset><tile id="0" type="infantry">
    <properties><property name="player" value="Neutral"/></properties></tile></tileset>"#;

fn files(map: &str) -> [(&str, &[u8]); 3] {
    [
        ("yard.tmx", map.as_bytes()),
        ("parts/post.tx", TEMPLATE.as_bytes()),
        ("units.tsx", TILESET.as_bytes()),
    ]
}

fn load(scenario: &str, map: &str) -> Result<Setup, ConfigError> {
    load_files(scenario, &files(map))
}

#[test]
fn a_named_object_is_the_middle_of_its_shape() {
    let zones: Zones = load(SCENARIO, MAP).unwrap().fields.get().unwrap();
    let expected = [(10, 10), (24, 22), (18, 24), (10, 8), (10, 14)];
    let found = Vec::from_iter(zones.0.iter().map(|zone| zone.at));
    assert_eq!(found, expected.map(|(x, y)| Vec2::int(x, y)));
}

#[test]
fn objects_of_a_kind_are_spawned_after_the_scenarios_own_by_their_ids() {
    let setup = load(SCENARIO, MAP).unwrap();
    let found = setup.spawns.iter().map(|spawn| {
        let kind = &*setup.kinds[usize::from(spawn.kind.0)].name;
        (kind, spawn.player, spawn.count, spawn.at)
    });
    let expected = [
        ("aircraft", PlayerId(0), 1, Vec2::int(10, 10)),
        ("tank", PlayerId(1), 3, Vec2::int(30, 30)),
        ("infantry", PlayerId::NEUTRAL, 1, Vec2::int(21, 11)),
    ];
    assert_eq!(Vec::from_iter(found), expected);
    assert_eq!(setup.spawns[1].facing, Some(Angle::degrees(Fx::int(180))));
    assert_eq!(setup.orders[0].spawns, [1]);
}

#[test]
fn objects_in_json_mean_what_they_do_in_xml() {
    let property = |name, value| json!({"name": name, "value": value});
    let line = json!([{"x": 0, "y": 0}, {"x": 60, "y": 40}]);
    let places = json!([
        {"id": 1, "name": "ford", "x": 40, "y": 30, "properties": [property("facing", json!(90.0))]},
        {"id": 2, "name": "field", "x": 90, "y": 80, "width": 40, "height": 20},
        {"id": 3, "name": "turned", "x": 90, "y": 80, "width": 40, "height": 20, "rotation": 90},
        {"id": 4, "name": "lane", "type": "", "x": 10, "y": 0, "polyline": line},
    ]);
    let units = json!([
        {"id": 5, "class": "tank", "x": 150, "y": 150, "properties": [
            property("player", json!(1)), property("count", json!(3)), property("other", json!({"a": 1})),
            property("group", json!("guard")), property("facing", json!(180)),
        ]},
        {"id": 6, "template": "parts/post.tx", "x": 100, "y": 60},
    ]);
    let map = json!({
        "orientation": "orthogonal", "width": 20, "height": 20, "tilewidth": 10, "tileheight": 10,
        "layers": [
            {"name": "Walls", "width": 1, "height": 1, "data": [1]},
            {"offsetx": 10, "layers": [{"offsety": 20, "objects": places}]},
            {"objects": units},
        ],
    });
    assert_eq!(
        load(SCENARIO, &map.to_string()).unwrap(),
        load(SCENARIO, MAP).unwrap()
    );
}

#[test]
fn a_gate_stays_at_its_object_where_another_building_finds_room() {
    let at = |gate| {
        let kinds =
            format!(r#"kinds: {{"door": (radius: 8, domain: Static, gate: {gate})}}, spawns:"#);
        let scenario = edit(&edit(SCENARIO, "spawns:", &kinds), "aircraft", "door");
        let map = edit(MAP, r#"x="100" y="60""#, r#"x="180" y="20""#);
        load(&scenario, &map).unwrap().spawns[0].at
    };
    assert_eq!(at(true), Vec2::int(10, 10));
    assert_ne!(at(false), Vec2::int(10, 10));
}

#[test]
fn an_offset_stops_at_the_walls_of_whoever_is_spawned_or_ordered_there() {
    let row = ["0"; 20].join(",") + &",1".repeat(20);
    let map = format!(
        r#"<map orientation="orthogonal" width="40" height="20" tilewidth="1" tileheight="1">
        <layer name="Sea" width="40" height="20"><data encoding="csv">{}</data></layer>
        <objectgroup><object id="1" name="beach" x="16" y="10"/></objectgroup></map>"#,
        vec![row; 20].join(",")
    );
    let out = r#"Near(place: Named("beach"), ahead: 14)"#;
    let scenario = |to: &str| {
        format!(
            r#"(map: File(path: "yard.tmx", legend: {{"Sea": "water"}}),
            kinds: {{"ship": (radius: 0.5, speed: 6, moves: "boat")}},
            spawns: [(kind: "aircraft", at: {out}), (kind: "aircraft", at: {out}),
                (kind: "infantry", at: {out}), (group: "ship", kind: "ship", at: {out})],
            orders: [(group: "ship", order: Move(to: {to}))])"#
        )
    };
    let setup = load(&scenario(out), &map).unwrap();
    let [plane, wingman, walker, ship] = [0, 1, 2, 3].map(|it| setup.spawns[it].at);
    assert_eq!([plane, ship], [Vec2::int(30, 10); 2]);
    assert!(wingman != plane && walker.x < Fx::int(20));
    assert_eq!(setup, load(&scenario("(30, 10)"), &map).unwrap());
}

#[test]
fn the_case_of_a_class_or_a_property_does_not_matter() {
    let capitals = edit(&edit(MAP, "\"tank\"", "\"Tank\""), "\"count\"", "\"Count\"");
    assert_eq!(
        load(SCENARIO, &capitals).unwrap(),
        load(SCENARIO, MAP).unwrap()
    );
}

#[test]
fn a_mistake_in_an_object_is_refused_with_its_line_and_id() {
    for (old, new, line, cause) in [
        (
            r#"value="1""#,
            r#"value="2""#,
            11,
            "object 5: the property `player`",
        ),
        (r#"value="3""#, r#"value="many""#, 11, "number, not `many`"),
        (r#"x="150""#, r#"x="1e30""#, 11, "is off the map"),
        (r#"x="40""#, r#"x="NaN""#, 4, "object 1, `ford`"),
        ("post.tx", "past.tx", 10, "can't read the template"),
    ] {
        assert_refused(
            load(SCENARIO, &edit(MAP, old, new)),
            "yard.tmx",
            line,
            cause,
        );
    }
}

#[test]
fn a_name_that_no_object_has_or_that_two_have_is_refused() {
    for (old, new, cause) in [
        (
            "lane",
            "line",
            "unknown object `lane`; did you mean `line`?",
        ),
        ("lane", "ford", "objects 1 and 4 are both named `ford`"),
    ] {
        let scenario = edit(SCENARIO, r#"[(kind: "aircraft", at: Named("ford"))]"#, "[]");
        assert_refused(load(&scenario, &edit(MAP, old, new)), "test.ron", 3, cause);
    }
}

#[test]
fn an_upload_carries_an_image_or_all_that_its_map_links_to() {
    let image = pictures::image(2, ColorType::Indexed, BitDepth::Eight, &[1, 2]);
    let image = [("yard.png", &image[..])];
    for (scenario, files) in [(SCENARIO, &files(MAP)[..]), (pictures::SCENARIO, &image)] {
        let folder = save(scenario, files);
        let upload = Upload::read(&folder.path().join("test.ron"), &catalogue()).unwrap();
        drop(folder);
        let resolved = upload.resolve("sent.ron", &game(), &catalogue()).unwrap();
        assert_eq!(Ok(resolved.setup), load_files(scenario, files));
    }
}

#[test]
fn a_link_in_an_upload_is_never_followed_on_the_disk() {
    let folder = save(SCENARIO, &files(MAP));
    let on_disk = folder.path().join("parts/post.tx");
    let map = edit(MAP, "parts/post.tx", on_disk.to_str().unwrap());
    assert!(load(SCENARIO, &map).is_ok(), "the path itself is good");
    let upload = Upload {
        scenario: SCENARIO.to_owned(),
        map: Some(map),
        ..Upload::default()
    };
    let refused = upload.resolve("sent.ron", &game(), &catalogue());
    assert_refused(refused.map(|it| it.setup), "yard.tmx", 10, "reads no files");
}
