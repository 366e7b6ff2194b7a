// Darkens the ground where the fog's image is black. A blur hides the image's cells.
shader_type canvas_item;

void fragment() {
	vec2 step_size = TEXTURE_PIXEL_SIZE * 0.6;
	float seen = texture(TEXTURE, UV + step_size).r + texture(TEXTURE, UV - step_size).r;
	step_size.x = -step_size.x;
	seen += texture(TEXTURE, UV + step_size).r + texture(TEXTURE, UV - step_size).r;
	COLOR = vec4(0.02, 0.03, 0.06, 0.55 * (1.0 - seen / 4.0));
}
