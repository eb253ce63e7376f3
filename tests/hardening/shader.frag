#version 450
// A little of everything: blocks, a texture, matrices, a function, a loop, a switch and a discard.
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform Scene { mat3 turn; vec4 lights[4]; int count; } scene;
layout(set = 0, binding = 1) uniform sampler2D albedo;
layout(push_constant) uniform Draw { uint mode; float cutoff; } draw;

float shade(vec3 n, vec4 light) { return pow(max(dot(n, normalize(light.xyz)), 0.0), light.w); }

void main() {
  vec4 base = texture(albedo, uv);
  if (base.a < draw.cutoff) discard;
  float sum = 0.0;
  for (int i = 0; i < scene.count; i++) sum += shade(scene.turn * normal, scene.lights[i & 3]);
  switch (draw.mode) {
  case 0u: colour = base * sum; break;
  case 1u: colour = vec4(normal, sum); break;
  default: colour = mix(base, vec4(dFdx(uv), 0.0, 1.0), sum);
  }
}
