// Lays a unit's lower square on the ground as its ring, and turns the upper one to the camera as its bar.
shader_type spatial;
render_mode unshaded, cull_disabled, skip_vertex_transform;

#include "marks.gdshaderinc"

uniform vec3 ring_color : source_color = vec3(1.0);
uniform float ring_width = 0.12;
uniform float bar_thickness = 0.24;
uniform float bar_height = 2.0;

// The ring lies this far above the ground, which would otherwise flicker through it.
const float RING_LIFT = 0.05;

varying flat vec4 custom;
varying flat float radius;
varying flat float is_bar;
varying vec2 at;

void vertex() {
	custom = INSTANCE_CUSTOM;
	radius = length(MODEL_MATRIX[0].xyz);
	is_bar = VERTEX.y;
	if (is_bar > 0.5) {
		at = has_bar(custom) ? VERTEX.xz * vec2(radius, bar_thickness * 0.5) : vec2(0.0);
		VERTEX = (MODELVIEW_MATRIX * vec4(0.0, bar_height, 0.0, 1.0)).xyz + vec3(at, 0.0);
	} else {
		at = has_ring(custom) ? VERTEX.xz * (radius + ring_width * 1.5) : vec2(0.0);
		VERTEX = (MODELVIEW_MATRIX * vec4(vec3(at.x, RING_LIFT, at.y) / radius, 1.0)).xyz;
	}
}

void fragment() {
	if (is_bar > 0.5) {
		vec3 colour = bar_colour(at.x / radius * 0.5 + 0.5, custom.y);
		ALBEDO = OUTPUT_IS_SRGB ? colour : pow(colour, vec3(2.2));
	} else if (abs(length(at) - radius - ring_width) < ring_width * 0.5) {
		ALBEDO = ring_color;
	} else {
		discard;
	}
}
