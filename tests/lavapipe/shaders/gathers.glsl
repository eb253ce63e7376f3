// Gathers and depth comparisons.
layout(set = 0, binding = 0) uniform sampler2D plane;
layout(set = 0, binding = 1) uniform usampler2DArray numbers;
layout(set = 0, binding = 2) uniform samplerCube cube;
layout(set = 0, binding = 3) uniform sampler2DShadow shadow;
layout(set = 0, binding = 4) uniform sampler2DArrayShadow shadows;
layout(set = 0, binding = 5) uniform samplerCubeShadow cube_shadow;

void test() {
  // Away from the lines on which rounding decides between two footprints.
  vec2 at = (floor(a.xy * 8.0) + 0.6 + 0.8 * p.xy) / 8.0;
  vec3 direction = vec3((floor(p.zw * 7.0) + 0.6 + 0.8 * p.xy) / 4.0 - 1.0, sign(a.z));
  direction = b.x < 0 ? direction.zxy : b.y < 0 ? direction.yzx : direction;
  EQUAL(textureGather(plane, at));
  EQUAL(textureGather(plane, at, 2));
  EQUAL(textureGatherOffset(plane, at, ivec2(2, -1), 3));
  EQUAL(textureGatherOffset(plane, at, i.xy >> 29, 1));
  const ivec2 offsets[4] = ivec2[](ivec2(0, 1), ivec2(-2, 3), ivec2(4, 0), ivec2(-1, -1));
  EQUAL(textureGatherOffsets(plane, at, offsets));
  EXACT(textureGather(numbers, vec3(at, b.z), 1));
  EQUAL(textureGather(cube, direction, 1));
  EQUAL(textureGather(shadow, at, p.z));
  EQUAL(textureGatherOffset(shadows, vec3(at, b.z), p.z, ivec2(1, 2)));
  EQUAL(textureGather(cube_shadow, direction, p.x));
  NEAR(vec4(textureLod(shadow, vec3(a.xy, p.z), 1.0),
    textureLodOffset(shadow, vec3(a.zw, p.w), 0.0, ivec2(1, 2)),
            textureProjLod(shadow, vec4(a.xy, p.z * 2.0, 2.0), 0.0),
            textureGrad(shadows, vec4(a.xyz, p.z), vec2(0.01), vec2(0.01))), 0, exp2(-8.0));
}
