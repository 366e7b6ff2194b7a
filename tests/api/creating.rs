//! Creating matches through the API, and listing them.

use std::thread;

use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::{MAP, SMALL, on_map_file};
use phalanx_testkit::{Sandbox, wait_for};

fn create_with_key(server: &Server, key: &str, body: &str) -> Answer {
    let headers = [
        ("Authorization", &*server.bearer()),
        ("Idempotency-Key", key),
    ];
    server.send("POST", "/v1/matches", &headers, body)
}

fn ids(page: &Value) -> Vec<&str> {
    let matches = page["matches"].as_array().unwrap();
    matches
        .iter()
        .map(|it| it["id"].as_str().unwrap())
        .collect()
}

#[test]
fn a_match_has_the_requests_seats_and_settings_over_the_servers() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--pause-budget 7s --public-address localhost:9");
    let chosen = json!({
        "ticks": 90, "open_invite": true, "free_teams": true, "spectators": 3, "units_per_order": 9,
        "spectator_delay": "2s", "grace": "10m", "lobby_time": "3m", "deserted_time": "4s",
        "longest": "5m", "end_grace": "6s", "thin_only": true, "step": 4, "step_timeout": "8s",
    });
    let mut request = chosen.clone();
    request["scenario"] = "duel".into();
    request["bots"] = json!({ "1": "rush" });
    request["names"] = json!({ "0": "Ada" });
    let answer = server.post("/v1/matches", request);
    let location = answer.headers["location"].to_str().unwrap().to_owned();
    let created = answer.expect(201);

    let mut expected = chosen;
    expected["pause_budget"] = "7s".into();
    let status = server.get(&location).expect(200);
    assert_eq!(status["settings"], expected);
    assert!(status["label"] == "duel" && status["phase"] == "lobby");
    assert!(status["seats"][0]["name"] == "Ada" && status["seats"][1]["occupant"] == "bot");
    let invites = &created["invites"];
    assert!(invites["seats"][1].is_null() && invites["open"].is_string());
    let first = invites["seats"][0].as_str().unwrap();
    assert!(first.starts_with("phalanx://localhost:9/"), "{first}");
    assert!(!status.to_string().contains("phalanx://"));
}

#[test]
fn a_request_may_begin_with_a_byte_order_mark() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let body = format!("\u{feff}{}", json!({ "scenario": "duel" }));
    server.post("/v1/matches", body).expect(201);
}

#[test]
fn an_upload_plays_as_its_files_do() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let scenario = on_map_file("yard.map").replace("at: (2.5, 2.5)", "at: (2.5, 2.5), spread: 2");
    let request = json!({ "scenario_text": scenario, "map_text": MAP, "seed": 77 });
    let created = server.post("/v1/matches", request).expect(201);
    sandbox.write("s.ron", scenario);
    sandbox.write("yard.map", MAP);
    let hash = |seed| {
        sandbox
            .run(&format!("run s.ron --ticks 0 --seed {seed}"))
            .summary(0)["hash"]
            .clone()
    };
    assert_eq!(created["hash"], hash(77));
    assert_ne!(created["hash"], hash(78));
}

#[test]
fn no_request_makes_the_server_read_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("yard.map", MAP);
    sandbox.write("s.ron", SMALL);
    let server = Server::start(&sandbox, "");
    for map in ["yard.map".into(), sandbox.path("yard.map")] {
        let request = json!({ "scenario_text": on_map_file(map), "label": sandbox.path("s.ron") });
        let answer = server.post("/v1/matches", request);
        answer.assert_refused(422, "bad_scenario", "reads no files");
    }
    for scenario in ["s.ron".into(), sandbox.path("s.ron")] {
        let answer = server.post("/v1/matches", json!({ "scenario": scenario }));
        answer.assert_refused(422, "bad_scenario", "unknown built-in scenario");
    }
}

#[test]
fn a_bad_or_excessive_request_is_refused_with_its_cause_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let limits =
        "--units-per-match 100 --ticks 50 --longest 30m --spectators 2 --units-per-order 9";
    let server = Server::start(&sandbox, limits);
    let refuse = |mut fields: Value, status, code, words: &str| {
        if fields.get("scenario_text").is_none() {
            fields["scenario_text"] = SMALL.into();
        }
        server
            .post("/v1/matches", fields)
            .assert_refused(status, code, words);
    };
    for (field, value) in [("ticks", 51), ("spectators", 3), ("units_per_order", 10)] {
        refuse(json!({ field: value }), 422, "over_limit", field);
    }
    for field in
        "longest lobby_time deserted_time end_grace grace pause_budget spectator_delay".split(' ')
    {
        refuse(json!({ field: "31m" }), 422, "over_limit", field);
        refuse(json!({ field: "90" }), 400, "bad_request", "unit");
    }
    for field in ["longest", "lobby_time", "deserted_time"] {
        refuse(json!({ field: "0s" }), 422, "bad_settings", field);
    }
    refuse(json!({ "units_per_order": 0 }), 422, "bad_settings", "zero");
    refuse(
        json!({ "grace": "18446744073709551615s 1000ms" }),
        400,
        "bad_request",
        "grace",
    );
    let crowd = SMALL.replace("count: 3", "count: 51");
    refuse(
        json!({ "scenario_text": crowd }),
        422,
        "over_limit",
        "102 units",
    );
    let slip = SMALL.replace("players", "plyers");
    refuse(
        json!({ "scenario_text": slip }),
        422,
        "bad_scenario",
        "upload:3:5",
    );
    refuse(
        json!({ "bots": { "0": "nobody" } }),
        422,
        "bad_settings",
        "nobody",
    );
    refuse(
        json!({ "bots": { "2": "idle" } }),
        422,
        "bad_settings",
        "seat 2",
    );
    refuse(
        json!({ "names": { "0": "x".repeat(49) } }),
        400,
        "bad_request",
        "names",
    );
    refuse(json!({ "tiks": 3 }), 400, "bad_request", "tiks");
    let mistyped = json!({ "ticks": "3", "spectators": 65_536, "grace": 3, "thin_only": 1 });
    for (field, value) in mistyped.as_object().unwrap() {
        refuse(json!({ field: value }), 400, "bad_request", field);
    }
    server
        .post("/v1/matches", r#"{"scenario":"duel","ticks":1,"ticks":2}"#)
        .assert_refused(400, "bad_request", "duplicate field `ticks`");
    refuse(json!({ "scenario": "duel" }), 400, "bad_request", "either");
    for body in ["", "{", "{}", "null"] {
        server
            .post("/v1/matches", body)
            .assert_refused(400, "bad_request", "");
    }
    assert_eq!(server.get("/v1/matches").json["matches"], json!([]));
}

#[test]
fn one_key_gives_one_match_at_once_later_and_after_a_restart() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let body = r#"{"scenario":"duel","seed":3,"spectators":2}"#;
    let answers: Vec<Answer> = thread::scope(|scope| {
        let callers = [(); 4].map(|()| scope.spawn(|| create_with_key(&server, "k", body)));
        callers.map(|caller| caller.join().unwrap()).into()
    });
    assert_eq!(answers.iter().filter(|it| it.status == 201).count(), 1);
    let first = &answers[0].json;
    assert!(
        answers
            .iter()
            .all(|it| it.json["invites"] == first["invites"])
    );

    drop(server);
    // The request is over this limit, which only a new match has to meet.
    let server = Server::start(&sandbox, "--spectators 1");
    let reworded = r#"{ "spectators": 2, "seed": 3, "scenario": "duel" }"#;
    let again = wait_for("the resumption", || {
        Some(create_with_key(&server, "k", reworded)).filter(|it| it.status != 503)
    });
    let again = again.expect(200);
    assert!(again["id"] == first["id"] && again["invites"]["seats"][0].is_string());
    create_with_key(&server, "k", &body.replace('3', "4")).assert_refused(409, "key_reused", "");
    create_with_key(&server, &"k".repeat(129), body).assert_refused(400, "bad_request", "128");
    create_with_key(&server, "other", r#"{"scenario":"duel"}"#).expect(201);
    assert_eq!(ids(&server.get("/v1/matches").json).len(), 2);
}

#[cfg(unix)]
#[test]
fn a_repeat_is_busy_while_its_match_is_read_and_it_takes_four_kills_then_to_set_it_aside() {
    let sandbox = Sandbox::new();
    let body = r#"{"scenario":"duel"}"#;
    let created = create_with_key(&Server::start(&sandbox, ""), "k", body).expect(201);
    let id = created["id"].as_str().unwrap();
    let folder = sandbox.path(&format!("phalanx-data/matches/{id}"));
    // Reading never gets past a pipe that nobody writes to.
    std::fs::remove_file(folder.join("notes")).unwrap();
    crate::output::make_pipe(&folder.join("notes"));
    for kills in 1..=4 {
        let server = Server::start(&sandbox, "");
        create_with_key(&server, "k", body).assert_refused(503, "busy", id);
        wait_for("a strike", || {
            let strikes = std::fs::read_to_string(folder.join("strikes")).ok()?;
            (strikes.lines().count() == kills).then_some(())
        });
    }
    let repeat = create_with_key(&Server::start(&sandbox, ""), "k", body).expect(200);
    assert_eq!(repeat["state"], "set_aside");
}

#[test]
fn pages_give_each_match_once_while_more_are_created() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let finished = server.play();
    (0..4).for_each(|_| drop(server.create(json!({}))));
    let whole = server.get("/v1/matches").expect(200);
    assert_eq!(ids(&whole).last(), Some(&&*finished.id));

    let mut pages = vec![server.get("/v1/matches?limit=2").expect(200)];
    while let Some(next) = pages.last().unwrap()["next"].as_str() {
        server.create(json!({}));
        pages.push(
            server
                .get(&format!("/v1/matches?limit=2&after={next}"))
                .expect(200),
        );
    }
    assert_eq!(pages.len(), 3);
    assert_eq!(pages.iter().flat_map(ids).collect::<Vec<_>>(), ids(&whole));
    assert_eq!(
        ids(&server.get("/v1/matches?state=finished").json),
        [&finished.id]
    );
}

#[test]
fn a_full_or_draining_server_is_healthy_but_not_ready() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--matches 1");
    let assert_unready = |code| {
        let answer = server.post("/v1/matches", json!({ "scenario": "duel" }));
        assert!(answer.headers.contains_key("retry-after"));
        answer.assert_refused(503, code, "");
        assert!(server.get("/readyz").expect(503)["reason"].is_string());
        server.get("/healthz").expect(200);
        let refusals = format!("refusals_total{{kind=\"match\",reason=\"{code}\"}}");
        assert_eq!(server.metric(&refusals), Some(1.0));
    };
    let hosted = server.create(json!({}));
    assert_unready("full");
    server.post(&hosted.path("/end"), "").expect(204);
    wait_for("room", || {
        (server.get("/readyz").status == 200).then_some(())
    });
    server.post("/v1/drain", "").expect(204);
    assert_unready("draining");
}
