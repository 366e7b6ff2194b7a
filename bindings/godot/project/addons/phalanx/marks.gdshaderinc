// What the marks have in common in 2D and in 3D.

// `custom` is the custom data of a layer's instance.
bool has_ring(vec4 custom) {
	return custom.x > 0.5;
}

bool has_bar(vec4 custom) {
	return custom.y >= 0.0 && (custom.y < 1.0 || has_ring(custom));
}

// `along` goes from 0 at the bar's left end to 1 at its right.
vec3 bar_colour(float along, float share) {
	vec3 filled = mix(vec3(0.95, 0.25, 0.15), vec3(0.35, 0.9, 0.3), clamp(share, 0.0, 1.0));
	return along <= share ? filled : vec3(0.08);
}
