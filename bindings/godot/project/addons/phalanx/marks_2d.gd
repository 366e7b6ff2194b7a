class_name PhalanxMarks2D
extends PhalanxUnits2D
## Draws a ring around each selected unit, and a bar over each that is selected or not full.
##
## The bar shows the share that the layer names, which by default is the standard game's health.


func _init() -> void:
	layer.show_remembered = false
	layer.share_component = "health"


func _default_material() -> Material:
	var marks := ShaderMaterial.new()
	marks.shader = preload("marks_2d.gdshader")
	return marks
