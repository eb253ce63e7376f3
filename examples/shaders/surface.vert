#version 450

layout(push_constant) uniform Transforms {
  mat4 to_world;
  mat4 to_clip;
} transforms;

layout(location = 0) in vec3 model_position;
layout(location = 1) in vec3 model_normal;
layout(location = 2) in vec2 model_uv;
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;

void main() {
  vec4 world = transforms.to_world * vec4(model_position, 1.0);
  position = world.xyz;
  normal = mat3(transforms.to_world) * model_normal;
  uv = model_uv;
  gl_Position = transforms.to_clip * world;
}
