// Every kind of input and output of a fragment shader, on a triangle in perspective.
#version 460
layout(location = 0) in vec2 first;
layout(location = 0, component = 3) in float last;
layout(location = 1) noperspective in vec3 straight;
layout(location = 2) flat in ivec4 counts;
layout(location = 3) in Block { mat2 m; vec3 list[2]; } block;
layout(location = 7) centroid in vec2 central;
layout(location = 9) flat in vec2 constant;
layout(location = 10) flat in double wide;

layout(location = 0) out vec4 colour;
layout(location = 1) out ivec3 numbers;
layout(location = 3) out vec4 more[3];
layout(location = 6) out uvec2 naturals;
layout(location = 7) out vec2 low;
layout(location = 7, component = 2) out vec2 high;

void main() {
  vec2 slopes = vec2(dFdxFine(first.x), dFdyFine(straight.y));
  colour = vec4(first, last, constant.y);
  numbers = counts.xyz - counts.w * 3;
  more[counts.x & 1] = vec4(block.m * central, block.list[counts.y & 1].yz);
  more[~counts.x & 1] = vec4(straight, wide);
  more[2] = gl_FragCoord / vec4(16, 16, 1, 1);
  naturals = uvec2(gl_FrontFacing, gl_SampleMaskIn[0] + int(gl_HelperInvocation));
  low = slopes;
  high = interpolateAtCentroid(first) - interpolateAtSample(first, 0);
  if ((int(gl_FragCoord.x) + 2 * int(gl_FragCoord.y)) % 5 == 0) discard;
  gl_FragDepth = last * 0.5;
}
