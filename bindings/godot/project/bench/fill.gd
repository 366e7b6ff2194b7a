extends SceneTree
## Times how long a layer takes to fill a MultiMesh with 100,000 units.
##
## The match runs on this thread between the timings, so that it takes no core from them.

const FILLS := 31
const WARM_TICKS := 5

var _game := PhalanxMatch.new()


func _initialize() -> void:
	if _game.start("res://bench/crowd.ron", {"background": false}) != OK:
		quit(1)
		return
	while _game.get_tick() < WARM_TICKS:
		_game.poll()
	var units := _game.get_units()
	print("%d units, the median of %d fills in ms" % [units.size(), FILLS])
	print("%-24s %14s %14s" % ["", "after a tick", "between ticks"])

	_time("2D", PhalanxLayer.new(), MultiMesh.TRANSFORM_2D)
	_time("3D", PhalanxLayer.new(), MultiMesh.TRANSFORM_3D)
	var health := PhalanxLayer.new()
	health.share_component = "health"
	_time("2D with health", health, MultiMesh.TRANSFORM_2D)
	_game.set_selection(units)
	_time("2D, all selected", PhalanxLayer.new(), MultiMesh.TRANSFORM_2D)
	quit()


func _finalize() -> void:
	_game.free()


func _time(title: String, layer: PhalanxLayer, format: MultiMesh.TransformFormat) -> void:
	var multimesh := MultiMesh.new()
	multimesh.transform_format = format
	var after_a_tick: Array[float] = []
	var between_ticks: Array[float] = []
	for fill in FILLS:
		_take_a_tick()
		after_a_tick.append(_time_fill(layer, multimesh))
		between_ticks.append(_time_fill(layer, multimesh))
	print("%-24s %14.2f %14.2f" % [title, _median(after_a_tick), _median(between_ticks)])


# A slow match would otherwise catch up by several ticks in each poll.
func _take_a_tick() -> void:
	var tick := _game.get_tick()
	_game.set_speed(0.125)
	while _game.get_tick() == tick:
		_game.poll()


func _time_fill(layer: PhalanxLayer, multimesh: MultiMesh) -> float:
	var began := Time.get_ticks_usec()
	layer.fill(_game, multimesh)
	return (Time.get_ticks_usec() - began) / 1000.0


func _median(times: Array[float]) -> float:
	times.sort()
	return times[times.size() >> 1]
