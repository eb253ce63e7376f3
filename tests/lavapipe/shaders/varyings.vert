// Every kind of input and output of a vertex shader.
#version 460
layout(location = 0) in vec3 place;
layout(location = 1) in ivec2 numbers;
layout(location = 2) in mat2x3 frame;
layout(location = 5) in float weights[2];
layout(location = 7) in uvec4 bits;

layout(location = 0) out vec2 first;
layout(location = 0, component = 3) out float last;
layout(location = 2) flat out ivec4 counts;
layout(location = 3) out Block { mat2 m; vec3 list[2]; } block;
layout(location = 9) flat out uvec4 passed;
layout(location = 10) flat out dvec3 wide;
out float gl_ClipDistance[5];

void main() {
  first = place.xy * weights[gl_VertexIndex & 1];
  last = place.z;
  counts = ivec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex + gl_DrawID, gl_BaseInstance * numbers.y);
  block.m = mat2(frame) + float(numbers.x);
  for (int i = 0; i < 2; i++) block.list[(i + numbers.x) & 1] = frame[i];
  passed = bits;
  wide = dvec3(place);
  for (int i = 0; i < 5; i++) gl_ClipDistance[i] = place[i % 3] + float(i);
  gl_PointSize = weights[1];
  gl_Position = vec4(frame * place.xy, 1);
  if (place.x < 0.5) return;
  gl_Position.w += first.y;
}
