extends Node
## What each suite extends: checks, waiting for a condition, and a match of the tests' own game.

const GAME := "res://tests/game"
const SCENARIO := "res://tests/game/scenario.ron"
const PATIENCE_MSEC := 60_000

var checks := 0


func check(is_true: bool, what: String) -> void:
	checks += 1
	if not is_true:
		push_error("this is not so: " + what)


## The types must be equal too, so that 1.0 is not taken for 1.
func check_equal(actual: Variant, expected: Variant) -> void:
	var is_equal: bool = typeof(actual) == typeof(expected) and actual == expected
	check(is_equal, "%s equals %s" % [var_to_str(actual), var_to_str(expected)])


func check_contains(text: String, part: String) -> void:
	check(part in text, '"%s" contains "%s"' % [text, part])


func until(condition: Callable, what: String) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE_MSEC
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	check(condition.call(), what)


## Gives a list to which the arguments of each emission are added.
func record(emitted: Signal) -> Array[Array]:
	var emissions: Array[Array] = []
	emitted.connect(func(...arguments: Array) -> void: emissions.append(arguments))
	return emissions


## Waits for a signal, and gives its arguments.
func next(emitted: Signal) -> Array:
	var emissions := record(emitted)
	await until(func() -> bool: return not emissions.is_empty(), "%s comes" % emitted.get_name())
	return emissions[0] if emissions else []


func new_match() -> PhalanxMatch:
	var game := PhalanxMatch.new()
	add_child(game)
	return game


func started(options := {}) -> PhalanxMatch:
	var game := new_match()
	check_equal(game.start(SCENARIO, options.merged({"game": GAME})), OK)
	await next(game.loaded)
	return game


## Gives an order, and waits until it has applied.
func apply(game: PhalanxMatch, order: String, units: PackedInt64Array, fields := {}) -> void:
	var number := game.order(order, units, fields)
	var receipt := await next(game.order_applied)
	check_equal(receipt[0], number)
	await until(func() -> bool: return game.get_tick() > receipt[1], "the order's tick is shown")


func tank_of(game: PhalanxMatch) -> int:
	return game.get_units(0, "tank")[0]
