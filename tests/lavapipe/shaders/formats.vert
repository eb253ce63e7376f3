// Passes on its inputs, which the spec gives many formats.
#version 460
layout(location = 0) in vec4 reals[10];
layout(location = 10) in uvec4 naturals[2];
layout(location = 12) in ivec4 integers[2];
layout(location = 0) out vec4 real_copies[10];
layout(location = 10) flat out uvec4 natural_copies[2];
layout(location = 12) flat out ivec4 integer_copies[2];

void main() {
  real_copies = reals, natural_copies = naturals, integer_copies = integers;
  gl_Position = reals[0];
}
