class_name PhalanxMarks3D
extends PhalanxUnits3D
## Draws a ring under each selected unit, and a bar over each that is selected or not full.
##
## The bar shows the share that the layer names, which by default is the standard game's health.

## How high a bar floats, in radii of its unit.
@export var bar_height := 2.0


func _init() -> void:
	layer.show_remembered = false
	layer.share_component = "health"
	cast_shadow = SHADOW_CASTING_SETTING_OFF


# The shader makes the ring of the lower square, and the bar of the upper one.
func _default_mesh() -> Mesh:
	var marks := ShaderMaterial.new()
	marks.shader = preload("marks_3d.gdshader")
	marks.set_shader_parameter("bar_height", bar_height)

	var square := PlaneMesh.new()
	var surface := SurfaceTool.new()
	surface.append_from(square, 0, Transform3D.IDENTITY)
	surface.append_from(square, 0, Transform3D(Basis.IDENTITY, Vector3.UP))
	surface.set_material(marks)
	return surface.commit()
