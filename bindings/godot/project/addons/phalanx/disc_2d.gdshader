// A unit as a disc in its owner's colour, with a dark rim and a light stroke where it faces.
shader_type canvas_item;

void fragment() {
	vec2 at = UV * 2.0 - 1.0;
	float reach = length(at);
	float blur = fwidth(reach);
	float rim = smoothstep(0.8 - blur, 0.8, reach);
	float stroke = step(0.0, at.x) * (1.0 - smoothstep(0.12, 0.12 + blur, abs(at.y)));
	COLOR.rgb = mix(mix(COLOR.rgb, vec3(1.0), 0.7 * stroke), COLOR.rgb * 0.4, rim);
	COLOR.a *= 1.0 - smoothstep(1.0 - blur, 1.0, reach);
}
