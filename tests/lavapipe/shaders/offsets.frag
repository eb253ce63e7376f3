// Interpolation away from the pixel's centre, on a triangle without perspective, where it is exact.
#version 460
layout(location = 0) in vec4 value;
layout(location = 1) noperspective in vec2 straight;
layout(location = 0) out vec4 moved;
layout(location = 1) out vec4 varied;

// lavapipe ignores the offset on a target with one sample.
#ifdef ORACLE
#define AT(input, offset) (input + dFdx(input) * (offset).x + dFdy(input) * (offset).y)
#else
#define AT interpolateAtOffset
#endif

void main() {
  moved = AT(value, vec2(0.25, -0.375));
  varied = vec4(AT(straight, vec2(ivec2(gl_FragCoord.xy) & 3) / 8.0), 0, 0);
}
