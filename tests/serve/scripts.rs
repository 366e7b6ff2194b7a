//! Games in Lua between separate processes.

use std::fs;

use phalanx_testkit::Sandbox;

fn add_to_starter(sandbox: &Sandbox, starter: &[u8], addition: &str) {
    sandbox.write("mine/game.lua", [starter, addition.as_bytes()].concat());
}

#[test]
fn a_replica_without_the_files_plays_a_scripts_bot_and_is_repaired() {
    let sandbox = Sandbox::new();
    sandbox.run("new mine").summary(0);
    let (server, invite) = sandbox.serve("mine/scenario.ron --game mine --ticks 100 --once");
    let honest = sandbox.join(&invite, "--bot pilgrim");
    let wrong = sandbox.join(&invite, "--corrupt 17");
    let summary = server.wait().summary(0);
    assert_eq!([&summary["ticks"], &summary["desyncs"]], [100, 1]);
    for client in [honest, wrong] {
        assert_eq!(client.wait().summary(0)["hash"], summary["hash"]);
    }
    assert_eq!(sandbox.truth(&summary).len(), 101);
}

#[test]
fn a_thin_bot_without_the_files_plays_a_mod_unless_that_renumbers_its_orders() {
    let sandbox = Sandbox::new();
    sandbox.run("new mod").summary(0);
    let serve = |rules: &str| {
        let definition = "game.define({ name = 'mod', version = 1, extends = true })";
        sandbox.write("mod/game.lua", format!("{definition} {rules}"));
        sandbox.serve("duel --game mod --bot 1=idle --ticks 90 --once")
    };
    let (server, invite) = serve("game.order('Cheer', {}, function() end)");
    let played = sandbox
        .join(&invite, "--mode thin --bot rush")
        .wait()
        .summary(0);
    assert!(played["applied_orders"].as_u64() > Some(0), "{played}");
    server.wait().summary(0);

    let (server, invite) = serve("game.without_order('Move')");
    let refused = sandbox.run(&format!("join {invite} --mode thin --bot rush"));
    assert!(
        refused.log.contains("other types or orders"),
        "{}",
        refused.log
    );
    sandbox
        .join(&invite, "--mode thin --bot rush --game mod")
        .wait()
        .summary(0);
    server.wait().summary(0);
}

#[test]
fn play_reloads_a_saved_script_refuses_a_bad_one_and_leaves_a_replay_that_verifies() {
    let sandbox = Sandbox::new();
    sandbox.run("new mine").summary(0);
    let starter = sandbox.read("mine/game.lua");
    let mut play = sandbox.start("play --game mine --http 127.0.0.1:0");
    let ready = play.wait_for_event("listening");
    let replica = sandbox.join(ready["invite"].as_str().unwrap(), "--hashes seen");
    sandbox.reach("seen", 5);

    add_to_starter(
        &sandbox,
        &starter,
        "game.system('bad', function() error('oops') end)",
    );
    play.wait_for_log("the match goes on by the rules that it had");
    let ending = "game.resource('added', { ticks = 'integer' })
        game.system('count', function()
            world.set_resource('added', { ticks = world.resource('added').ticks + 1 })
        end)
        game.verdict(function()
            return world.resource('added').ticks == 5 and { winners = { 1 }, reason = 'reloaded' } or nil
        end)";
    add_to_starter(&sandbox, &starter, ending);
    let finished = play.wait().summary(0);
    assert_eq!(replica.wait().summary(0)["hash"], finished["hash"]);
    assert!(finished.to_string().contains("reloaded"), "{finished}");
    let replay = finished["replay"].as_str().unwrap();
    let verified = sandbox.run(&format!("replay verify {replay}")).summary(0);
    assert_eq!(verified["hash"], finished["hash"]);
}

#[test]
fn an_order_that_is_under_way_during_a_reload_does_not_become_another() {
    let script = |first: &str| {
        format!(
            "game.define({{ name = 'greed', version = 1 }})
            game.resource('count', {{ goes = 'integer' }})
            {first}
            game.bot('greedy', function(player) world.order(player, {{}}, 'Go') end)"
        )
    };
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("mine")).unwrap();
    sandbox.write(
        "mine/scenario.ron",
        "(map: Open(width: 8, height: 8), players: 1)",
    );
    sandbox.write(
        "mine/game.lua",
        script("game.order('Go', {}, function() end)"),
    );
    let mut play = sandbox.start("play --game mine --http 127.0.0.1:0");
    let listening = play.wait_for_event("listening");
    let replica = sandbox.join(
        listening["invite"].as_str().unwrap(),
        "--bot greedy --hashes seen",
    );
    sandbox.reach("seen", 5);
    let reordered = "game.order('Other', {}, function() error('nobody gave this') end)
        game.order('Go', {}, function()
            world.set_resource('count', { goes = world.resource('count').goes + 1 })
        end)
        game.verdict(function()
            return world.resource('count').goes >= 5 and { winners = { 0 }, reason = 'went' } or nil
        end)";
    sandbox.write("mine/game.lua", script(reordered));
    assert!(replica.wait().summary(0).to_string().contains("went"));
    play.wait().summary(0);
}

#[test]
fn a_bot_that_the_matchs_scripts_lack_is_bad_usage_and_leaves_the_seat_free() {
    let sandbox = Sandbox::new();
    sandbox.run("new mine").summary(0);
    let (server, invite) = sandbox.serve("mine/scenario.ron --game mine --ticks 10 --once");
    let wrong = sandbox.join(&invite, "--bot pligrim").wait();
    assert_eq!(wrong.status, 2);
    assert!(wrong.log.contains("pilgrim"), "{}", wrong.log);
    let players = [(); 2].map(|()| sandbox.join(&invite, "--bot pilgrim"));
    for player in players {
        player.wait().summary(0);
    }
    server.wait().summary(0);
}
