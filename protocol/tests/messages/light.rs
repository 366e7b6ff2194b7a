//! The messages of thin clients and watchers, pinned in both encodings.

use std::sync::Arc;

use phalanx_protocol::{ClientMessage, Encoding, Scene, ServerMessage, WireError};
use phalanx_sim::setup::{Kind, Map, Obstacle, Setup};
use phalanx_sim::{Fx, Game, Runtime, Vec2, World};

use crate::bytes;

const SECRET: &str = "00112233445566778899aabbccddeeff";

fn from_client(json: &str) -> Result<ClientMessage, WireError> {
    Encoding::Json.decode_client(json.as_bytes())
}

#[test]
fn a_client_may_leave_out_what_is_optional() {
    let hello = format!(
        r#"{{"Hello":{{"protocol":1,"token":{{"match_id":"00000000000000fa","secret":"{SECRET}"}},"mode":"Thin","login":"{SECRET}"}}}}"#
    );
    let cases = [
        (
            &*hello,
            format!("00 01 00 fa {SECRET} 01 {SECRET} 00 00 00 00"),
        ),
        (
            r#"{"Request":{"Chat":["Team","hi"]}}"#,
            "04 03 01 026869".into(),
        ),
        (r#""Leave""#, "03".into()),
        (
            r#"{"Command":{"sequence":2,"name":"Go"}}"#,
            "06 02 02476f 00 046e756c6c".into(),
        ),
        (
            r#"{"Command":{"sequence":2,"name":"Go","units":[1,300],"fields":[4]}}"#,
            "06 02 02476f 0201fb2c01 035b345d".into(),
        ),
        (r#"{"Look":{}}"#, "07 00 00 00".into()),
        (
            r#"{"Look":{"area":[-1,0,1,2],"most":9,"minimap":true}}"#,
            "07 0101000204 0109 01".into(),
        ),
        (r#"{"Seen":{"view":5}}"#, "08 05 00".into()),
        (r#"{"Step":30}"#, "09 1e".into()),
    ];
    for (json, bincode) in cases {
        let message = from_client(json).unwrap();
        assert_eq!(
            Encoding::Bincode.encode_client(&message),
            Ok(bytes(&bincode)),
            "{json}"
        );
        assert_eq!(
            Encoding::Bincode.decode_client(&bytes(&bincode)),
            Ok(message)
        );
    }
    assert_eq!(Encoding::of_hello(hello.as_bytes()), Encoding::Json);
    assert_eq!(Encoding::of_hello(&bytes("00 01")), Encoding::Bincode);
}

#[test]
fn a_servers_messages_keep_their_text_and_their_bytes() {
    let view = r#"{"View":{"number":1,"tick":2,"hash":"0000000000000003","complete":true,"awaits_step":false,
        "gone":[4],"units":[{"id":5,"player":6,"kind":7,"x":8,"y":9,"radius":0.5}],"moves":"BQED",
        "details":[{"name":"h","value":1,"ids":[5]}],"events":[{"tick":2,"name":"e","value":{}}],"status":7,
        "overview":{"x":1,"y":2,"cell":3,"columns":4,"rows":5,"counts":[[6,7,8]]},"minimap":null}}"#;
    let cases = [
        (
            view,
            "0e 01 02 0103 01 00 0104 01 0506071012 000000000000e03f 03050103 01 0168 0131 0105 \
             01 02 0165 027b7d 010137 01 0204030405 01060708 00",
        ),
        (
            r#"{"Hashes":{"first":7,"hashes":["00000000000000fa"]}}"#,
            "0f 07 01fa",
        ),
        (
            r#"{"Pulse":{"round_trip_ms":9,"players":[{"player":1,"mode":"Thin","in_sync":true,"desyncs":2}]}}"#,
            "10 0109 01 01010102",
        ),
        (r#"{"Dismissed":"ThinOnly"}"#, "00 0e"),
        (
            r#"{"Receipts":[{"sequence":0,"outcome":{"Ok":1}}]}"#,
            "03 01 00 0001",
        ),
    ];
    for (json, bincode) in cases {
        let json: String = json.split_whitespace().collect();
        let message = Encoding::Bincode.decode_server(&bytes(bincode)).unwrap();
        let written = Encoding::Json.encode_server(&message).unwrap();
        assert_eq!(String::from_utf8_lossy(&written), json);
        assert_eq!(Encoding::Json.decode_server(&written), Ok(message));
    }
}

#[test]
fn a_scene_gives_the_map_back_and_nothing_of_the_seed() {
    let mut setup = Setup::new(Map::open(40, 3, Fx::int(2)).unwrap());
    [(0, 0), (33, 1), (39, 2)]
        .into_iter()
        .for_each(|(x, y)| setup.map.block(x, y));
    setup.kinds.push(Kind::new("scout", Fx::ONE, Fx::int(6)));
    let at = Vec2::int(9, 3);
    let radius = Fx::ONE;
    setup.obstacles.push(Obstacle { at, radius });
    let scene_of = |game: Game, seed| {
        let mut setup = setup.clone();
        setup.seed = seed;
        Scene::of(&World::new(&game, Arc::new(setup), &Runtime::default()).unwrap())
    };
    let game = || Game::builder("go", 1);
    let mut scene = scene_of(game().build().unwrap(), 1);
    assert_eq!(scene, scene_of(game().build().unwrap(), 2));
    assert_eq!(
        (scene.map().unwrap(), &scene.obstacles[..]),
        (setup.map.clone(), &[(at, radius)][..])
    );
    assert_eq!(scene.kinds[0].sight, Some(Fx::int(12)));
    assert_eq!(
        scene_of(game().without_fog().build().unwrap(), 1).kinds[0].sight,
        None
    );
    for height in [2, 4, 0] {
        scene.height = height;
        assert!(scene.map().is_err());
    }
}

#[test]
fn a_scene_gives_its_terrains_back_and_without_them_every_wall_is_rock() {
    let mut setup = Setup::new(Map::open(40, 3, Fx::ONE).unwrap());
    let water = setup.map.terrain_named("water").unwrap();
    setup.map.set(33, 1, water);
    setup.map.block(2, 2);
    let game = Game::builder("go", 1).build().unwrap();
    let world = World::new(&game, Arc::new(setup.clone()), &Runtime::default()).unwrap();
    let mut scene = Scene::of(&world);
    let mut all_rock = setup.map.clone();
    all_rock.block(33, 1);
    for expected in [&setup.map, &all_rock] {
        let message = ServerMessage::Scene(Arc::new(scene.clone()));
        for encoding in [Encoding::Bincode, Encoding::Json] {
            let sent = encoding.encode_server(&message).unwrap();
            assert_eq!(encoding.decode_server(&sent).as_ref(), Ok(&message));
        }
        assert_eq!(&scene.map().unwrap(), expected);
        scene.ground = None;
    }

    let mut scene = Scene::of(&world);
    scene.height = 4;
    assert!(scene.map().is_err());
}

#[test]
fn a_presentation_travels_in_json_and_changes_no_byte_of_bincode() {
    let scene_of = |game: phalanx_sim::GameBuilder| {
        let setup = Arc::new(Setup::new(Map::open(4, 4, Fx::ONE).unwrap()));
        let world = World::new(&game.build().unwrap(), setup, &Runtime::default()).unwrap();
        ServerMessage::Scene(Arc::new(Scene::of(&world)))
    };
    let look = phalanx_sim::view::Look {
        figure: None,
        image: Some(b"\x89PNG\r\n\x1a\n".to_vec()),
    };
    let plain = scene_of(Game::builder("go", 1));
    let presented = scene_of(Game::builder("go", 1).goal("Sail.").look("boat", look));

    let sent = Encoding::Json.encode_server(&presented).unwrap();
    assert_eq!(Encoding::Json.decode_server(&sent).as_ref(), Ok(&presented));
    let json: serde_json::Value = serde_json::from_slice(&sent).unwrap();
    let presentation = &json["Scene"]["presentation"];
    assert_eq!(presentation["goal"], "Sail.");
    assert_eq!(presentation["images"]["boat"], "iVBORw0KGgo=");

    let sent = Encoding::Bincode.encode_server(&presented).unwrap();
    assert_eq!(sent, Encoding::Bincode.encode_server(&plain).unwrap());
    assert_eq!(Encoding::Bincode.decode_server(&sent), Ok(plain));
}

#[test]
fn a_bad_hello_is_refused_by_its_version_or_without_its_secret() {
    let future = from_client(r#"{"Hello":{"protocol":2,"all":"else"}}"#);
    assert_eq!(future, Err(WireError::Version(2)));
    let misplaced = from_client(&format!(
        r#"{{"Hello":{{"protocol":1,"token":"{SECRET}"}}}}"#
    ));
    let error = misplaced.unwrap_err().to_string();
    assert!(
        error.contains("expected struct Token") && !error.contains(&SECRET[..8]),
        "{error}"
    );
}
