#version 450
#extension GL_GOOGLE_include_directive : require
#include "lighting.glsl"

#ifndef MAX_LIGHTS
#define MAX_LIGHTS 4
#endif

layout(constant_id = 0) const bool LIT = true;
layout(constant_id = 1) const bool SPECULAR = true;
layout(constant_id = 2) const bool FOG = false;
layout(constant_id = 3) const int LIGHTS = MAX_LIGHTS;

layout(set = 0, binding = 0) uniform Scene {
  vec4 eye;
  vec4 fog; // a colour and a density
  Light lights[MAX_LIGHTS];
} scene;
layout(set = 0, binding = 1) uniform sampler2D albedo;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
  colour = texture(albedo, uv);
#ifdef ALPHA_TEST
  if (colour.a < 0.5) discard;
#endif
  vec3 to_eye = scene.eye.xyz - position;
  if (LIT) {
    vec3 light = vec3(0.05);
    for (int i = 0; i < LIGHTS; i++)
      light += shade(scene.lights[i], position, normalize(normal), normalize(to_eye), SPECULAR);
    colour.rgb *= light;
  }
  if (FOG) colour.rgb = mix(scene.fog.rgb, colour.rgb, exp(-scene.fog.a * length(to_eye)));
}
