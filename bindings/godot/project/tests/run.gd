extends SceneTree
## Runs each method `test_*` of the suites that are named after `--`, and stops at the first error.

const Suite := preload("suite.gd")


## A script's error ends only its own function, so Godot's log is what tells of it.
class ErrorWatch:
	extends Logger

	var has_seen_error := false

	func _log_error(..._details: Array) -> void:
		has_seen_error = true


var _watch := ErrorWatch.new()


func _initialize() -> void:
	OS.add_logger(_watch)
	await process_frame
	var count := 0
	for suite_name in OS.get_cmdline_user_args():
		var script: GDScript = load("res://tests/%s.gd" % suite_name)
		for method in script.get_script_method_list():
			if method.name.begins_with("test_"):
				await _run(script.new(), method.name)
				count += 1
	quit(0 if count > 0 and not _watch.has_seen_error else 1)


func _process(_delta: float) -> bool:
	if _watch.has_seen_error:
		quit(1)
	return false


func _finalize() -> void:
	OS.remove_logger(_watch)


func _run(suite: Suite, test: String) -> void:
	print(test)
	root.add_child(suite)
	await suite.call(test)
	if suite.checks == 0:
		push_error("it has checked nothing")
	suite.queue_free()
	await suite.tree_exited
	await process_frame
