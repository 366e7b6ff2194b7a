//! Uploads of maps from Tiled and from PNG.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use phalanx_testkit::Sandbox;
use serde_json::json;

use crate::on_map_file;
use crate::server::Server;

const TILED: &str = r#"<map orientation="orthogonal" width="9" height="4" tilewidth="8" tileheight="8">
    <tileset firstgid="1" source="../sets/land.tsx"/>
    <layer width="2" height="1"><data encoding="csv">0,1</data></layer>
    <objectgroup><object id="1" type="runner" x="36" y="20"/></objectgroup>
</map>"#;

const TILESET: &str = r#"<tileset><tile id="0" type="water"/></tileset>"#;

/// 9 by 4 pixels, of which one is black.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAkAAAAEAQAAAAB0dChjAAAADklEQVR4nGPY38DwH4oAIjIFvRDhVuIAAAAASUVORK5CYII=";

#[test]
fn the_command_uploads_an_image_and_a_tiled_map_with_its_tileset() {
    let sandbox = Sandbox::new();
    let _server = Server::start(&sandbox, "");
    for folder in ["maps", "sets"] {
        fs::create_dir(sandbox.path(folder)).unwrap();
    }
    sandbox.write("maps/yard.tmx", TILED);
    sandbox.write("sets/land.tsx", TILESET);
    sandbox.write("maps/yard.png", BASE64_STANDARD.decode(PNG).unwrap());
    for map in ["maps/yard.tmx", "maps/yard.png"] {
        sandbox.write("s.ron", on_map_file(map));
        let created = sandbox.run("match create s.ron").summary(0);
        let local = sandbox.run("run s.ron --ticks 0").summary(0);
        assert_eq!(created["hash"], local["hash"], "{map}");
    }
}

#[test]
fn a_map_that_is_incomplete_or_sent_wrongly_is_refused() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let send = |mut request: serde_json::Value| {
        request["scenario_text"] = on_map_file("yard").into();
        server.post("/v1/matches", request)
    };
    send(json!({ "map_text": TILED })).assert_refused(422, "bad_scenario", "`../sets/land.tsx`");
    send(json!({ "map_base64": "?" })).assert_refused(400, "bad_request", "not base64");
    let both = json!({ "map_text": TILED, "map_base64": PNG });
    send(both).assert_refused(422, "bad_scenario", "both as text and as bytes");
}

#[test]
fn the_units_in_a_map_count_toward_the_limit_of_an_upload() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--api-upload-units 6");
    let request = json!({
        "scenario_text": on_map_file("yard.tmx"),
        "map_text": TILED,
        "map_files": { "./../sets/land.tsx": TILESET },
    });
    let answer = server.post("/v1/matches", request);
    answer.assert_refused(422, "over_limit", "starts with 7 units");
}
