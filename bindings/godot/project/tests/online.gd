extends "suite.gd"
## Tests a match on a real server.

const Server := preload("server.gd")


func test_two_players_end_with_the_hash_of_the_server_and_of_its_replay() -> void:
	var folder := ProjectSettings.globalize_path(GAME)
	var server := Server.new([folder.path_join("scenario.ron"), "--game", folder])
	add_child(server)
	var first := new_match()
	var second := new_match()
	first.join(server.listening.seat_invites[0], {"name": "Ada"})
	await next(first.loaded)
	second.join(server.listening.link, {"ready": false, "background": false})
	var seat_invites := record(second.seat_invite_received)
	await next(second.loaded)
	await _meet_in_the_lobby(first, second)

	# A paused tree must not stop the polls that keep a client in its match.
	get_tree().paused = true
	var start: Vector2 = first.get_pose(tank_of(first)).position
	await apply(first, "Move", [tank_of(first)], {"to": Vector2(30, 8)})
	get_tree().paused = false
	await until(func() -> bool: return first.get_tick() > 30, "a second is played")
	check(first.get_pose(tank_of(first)).position != start, "the tank has moved")
	second.resign()
	await until(func() -> bool: return first.is_over() and second.is_over(), "both end")
	check_equal(first.get_status().end.winners, [0])
	check_equal(seat_invites.size(), 1)

	var hashes := [first.get_hash(), second.get_hash()]
	first.close()
	second.close()
	var finished := server.read("finished")
	check_equal(hashes, [finished.hash, finished.hash])
	check_equal(int(finished.desyncs), 0)
	await _check_replay(finished.replay, finished.hash)


func _meet_in_the_lobby(first: PhalanxMatch, second: PhalanxMatch) -> void:
	check_equal([first.get_player(), second.get_player()], [0, 1])
	second.set_player_name("Bo")
	await until(func() -> bool: return first.get_status().seats[1].name == "Bo", "it is renamed")
	first.chat("good luck")
	var chat: Dictionary = (await next(second.chat_received))[0]
	check_equal([chat.name, chat.line], ["Ada", "good luck"])
	second.set_team(0)
	check((await next(second.denied))[0] != "", "fixed teams can't be chosen")
	second.set_ready(true)
	await until(func() -> bool: return first.get_status().phase == "running", "it starts")


func _check_replay(path: String, last_hash: String) -> void:
	var replay := new_match()
	replay.watch(path, {})
	replay.set_speed(20)
	await next(replay.ended)
	check_equal(replay.get_hash(), last_hash)
	replay.pause()
	replay.seek(10)
	await next(replay.loaded)
	check_equal(replay.get_tick(), 10)
