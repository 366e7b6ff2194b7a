extends "suite.gd"
## Tests what layers write. Without a screen, Godot gives a MultiMesh back only as its whole buffer.


func test_a_2d_instance_has_the_pose_the_colour_and_the_custom_data() -> void:
	var game := await started()
	var units := PhalanxUnits2D.new()
	units.source = game
	units.layer.kinds = ["tank"]
	game.player_colors = [Color(1, 0.5, 0.25)]
	await _check_shown(units, 1)
	var kind: int = game.get_pose(tank_of(game)).kind
	_check_first(units.multimesh, [0, -1, 0, 8, 1, 0, 0, 4, 1, 0.5, 0.25, 1, 0, -1, 0, kind])


func test_a_3d_instance_faces_its_way_with_minus_z() -> void:
	var game := await started()
	var units := PhalanxUnits3D.new()
	units.source = game
	units.layer.kinds = ["tank"]
	await _check_shown(units, 1)
	var basis := Basis.looking_at(Vector3.BACK).transposed()
	var rows := []
	for axis in 3:
		rows += [basis[axis].x, basis[axis].y, basis[axis].z, Vector3(8, 0, 4)[axis]]
	_check_first(units.multimesh, rows)


func test_marks_have_the_selection_and_the_health() -> void:
	var game := await started()
	game.set_selection([tank_of(game)])
	var all_marks := [PhalanxMarks2D.new(), PhalanxMarks3D.new()]
	for marks: Node in all_marks:
		marks.source = game
		marks.layer.only_selected = true
		await _check_shown(marks, 1)
	await apply(game, "Wound", [tank_of(game)], {"health": 150})
	# The nodes fill theirs later in the frame.
	await get_tree().process_frame
	check_equal(all_marks[0].multimesh.buffer.slice(12, 14), PackedFloat32Array([1, 0.25]))
	check_equal(all_marks[1].multimesh.buffer.slice(16, 18), PackedFloat32Array([1, 0.25]))


func test_a_share_is_out_of_a_field_or_a_number() -> void:
	var game := await started()
	var multimesh := MultiMesh.new()
	var layer := PhalanxLayer.new()
	layer.share_component = "mana"
	layer.share_field = "now"
	layer.full_number = 20
	check_equal(layer.fill(game, multimesh), 2)
	check_equal([multimesh.buffer[13], multimesh.buffer[16 + 13]], [0.5, -1.0])
	layer.full_field = "most"
	layer.fill(game, multimesh)
	check_equal(multimesh.buffer[13], 0.25)


func test_a_building_out_of_sight_is_remembered() -> void:
	var game := await started()
	var multimesh := MultiMesh.new()
	var layer := PhalanxLayer.new()
	layer.kinds = ["refinery"]
	check_equal(layer.fill(game, multimesh), 0)

	await apply(game, "Place", [tank_of(game)], {"at": Vector2(52, 8)})
	await until(func() -> bool: return layer.fill(game, multimesh) == 1, "it is seen")
	check_equal(multimesh.buffer[14], 0.0)
	var seen_at := game.get_tick()
	await until(func() -> bool: return game.get_tick() > seen_at + 15, "the team takes note")

	await apply(game, "Place", [tank_of(game)], {"at": Vector2(8, 4)})
	check_equal(layer.fill(game, multimesh), 1)
	check_equal(multimesh.buffer[14], 1.0)
	var tinted := game.get_player_color(1) * layer.remembered_tint
	check(is_equal_approx(multimesh.buffer[8], tinted.r), "it is tinted")
	layer.show_remembered = false
	check_equal(layer.fill(game, multimesh), 0)


func test_a_multimesh_follows_the_number_of_units() -> void:
	var game := await started()
	var multimesh := MultiMesh.new()
	var layer := PhalanxLayer.new()
	check_equal(layer.fill(game, multimesh), 2)
	game.start("march", {})
	check_equal([layer.fill(game, multimesh), multimesh.visible_instance_count], [0, 0])
	await next(game.loaded)
	check_equal([layer.fill(game, multimesh), multimesh.visible_instance_count], [2000, 2000])


func _check_shown(units: Node, count: int) -> void:
	add_child(units)
	await until(func() -> bool: return units.multimesh.visible_instance_count == count, "it shows")


func _check_first(multimesh: MultiMesh, floats: Array) -> void:
	for index in floats.size():
		var actual := multimesh.buffer[index]
		check(absf(actual - floats[index]) < 0.001, "float %d is %s" % [index, floats[index]])
