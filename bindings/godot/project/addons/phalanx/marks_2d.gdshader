// Widens a unit's square to hold its ring and its bar, and draws those.
shader_type canvas_item;

#include "marks.gdshaderinc"

uniform vec4 ring_color : source_color = vec4(1.0, 1.0, 1.0, 0.9);

const float BAR_GAP = 0.25;

varying flat vec4 custom;
varying flat float radius;
varying vec2 at;

void vertex() {
	custom = INSTANCE_CUSTOM;
	radius = length(MODEL_MATRIX[0].xy);
	float reach = has_ring(custom) || has_bar(custom) ? radius + BAR_GAP + BAR_THICKNESS : 0.0;
	at = VERTEX * reach;
	VERTEX = at / radius;
}

void fragment() {
	float off_ring = abs(length(at) - radius - RING_WIDTH);
	float blur = fwidth(at.x) * 0.5;
	float ring = 1.0 - smoothstep(RING_WIDTH * 0.5 - blur, RING_WIDTH * 0.5 + blur, off_ring);
	COLOR = vec4(ring_color.rgb, has_ring(custom) ? ring_color.a * ring : 0.0);
	if (has_bar(custom) && abs(at.x) < radius && at.y < -radius - BAR_GAP) {
		COLOR = vec4(bar_colour(at.x / radius * 0.5 + 0.5, custom.y), 1.0);
	}
}
