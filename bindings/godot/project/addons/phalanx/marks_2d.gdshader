// Widens a unit's square to hold its ring and its bar, and draws those. Lengths are in the screen's
// pixels, so that the marks suit any zoom.
shader_type canvas_item;

#include "marks.gdshaderinc"

uniform vec4 ring_color : source_color = vec4(1.0, 1.0, 1.0, 0.9);
uniform float ring_width = 1.5;
uniform float bar_thickness = 4.0;

varying flat vec4 custom;
varying flat float radius;
varying vec2 at;

void vertex() {
	mat2 to_screen = mat2(CANVAS_MATRIX * MODEL_MATRIX);
	custom = INSTANCE_CUSTOM;
	radius = length(to_screen[0]);
	float reach = radius + 2.0 * ring_width + bar_thickness;
	at = has_ring(custom) || has_bar(custom) ? VERTEX * reach : vec2(0.0);
	VERTEX = inverse(to_screen) * at;
}

void fragment() {
	float off_ring = abs(length(at) - radius - ring_width);
	float ring = clamp(0.5 * ring_width + 0.5 - off_ring, 0.0, 1.0);
	COLOR = vec4(ring_color.rgb, has_ring(custom) ? ring_color.a * ring : 0.0);
	if (has_bar(custom) && abs(at.x) < radius && at.y < -radius - 2.0 * ring_width) {
		COLOR = vec4(bar_colour(at.x / radius * 0.5 + 0.5, custom.y), 1.0);
	}
}
