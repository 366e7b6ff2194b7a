extends Node
## A `phalanx serve` on loopback for one match. The variable PHALANX names the program.

## What it has printed first: the invites, the links and the replay's path.
var listening := {}

var _process_info := {}
var _data := DirAccess.create_temp("phalanx")


func _init(arguments: Array[String]) -> void:
	var all := ["serve", "--once", "--json", "--data", _data.get_current_dir()]
	all += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--threads", "1"]
	_process_info = OS.execute_with_pipe(OS.get_environment("PHALANX"), all + arguments)
	listening = read("listening")


func _exit_tree() -> void:
	if OS.is_process_running(_process_info.pid):
		OS.kill(_process_info.pid)


## Blocks until it prints a line with this event.
func read(event: String) -> Dictionary:
	var output: FileAccess = _process_info.stdio
	var line := output.get_line()
	while line:
		var printed: Dictionary = JSON.parse_string(line)
		if printed.event == event:
			return printed
		line = output.get_line()
	push_error("the server has ended early: " + _process_info.stderr.get_line())
	return {}
