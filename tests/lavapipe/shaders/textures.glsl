// Sampling with a level or with gradients, which every stage can do. Weights have as few as 8 bits.
layout(set = 0, binding = 0) uniform sampler1D line;
layout(set = 0, binding = 1) uniform sampler2D plane;
layout(set = 0, binding = 2) uniform sampler3D volume;
layout(set = 0, binding = 3) uniform samplerCube cube;
layout(set = 0, binding = 4) uniform sampler1DArray lines;
layout(set = 0, binding = 5) uniform sampler2DArray planes;
layout(set = 0, binding = 6) uniform samplerCubeArray cubes;
layout(set = 1, binding = 0) uniform texture2D separate;
layout(set = 1, binding = 1) uniform sampler mirrored;
layout(set = 1, binding = 2) uniform sampler bordered;
layout(set = 1, binding = 3) uniform sampler nearest;
layout(set = 1, binding = 4) uniform sampler2D in_texels;

#define FILTERED(x) NEAR(x, 0, exp2(-8.0))

vec4 through_call(texture2D image, sampler how,
  vec2 at) { return textureLod(sampler2D(image, how), at, b.x); }

void test() {
  float lod = p.w * 3.0 - 0.5;
  FILTERED(textureLod(line, a.x, lod));
  FILTERED(textureLod(plane, a.xy, lod));
  FILTERED(textureLod(plane, a.zw, 0.0));
  FILTERED(textureLod(volume, a.xyz, lod));
  FILTERED(textureLod(cube, a.xyz, lod));
  FILTERED(textureLod(lines, a.xy, lod));
  FILTERED(textureLod(planes, a.xyz, lod));
  FILTERED(textureLod(cubes, a, lod));
  FILTERED(textureLodOffset(plane, a.xy, 1.0, ivec2(-3, 2)));
  FILTERED(textureLodOffset(volume, a.xyz, 0.0, ivec3(1, -2, 3)));
  FILTERED(textureLodOffset(lines, a.xy, 0.0, -5));
  FILTERED(textureProjLod(plane, a.xyz, lod));
  FILTERED(through_call(separate, mirrored, a.xy));
  FILTERED(through_call(separate, bordered, a.xy * 0.4));
  EQUAL(through_call(separate, nearest, a.xy));
  FILTERED(textureLod(in_texels, p.xy * 9.0, 0.0));

  // lavapipe's logarithm of the gradients is piecewise linear.
#define BY_GRADIENT(x) NEAR(x, 0, exp2(-5.0))
  BY_GRADIENT(textureGrad(line, a.x, b.x * 0.1, c.x * 0.1));
  BY_GRADIENT(textureGrad(plane, a.xy, b.xy * 0.1, c.xy * 0.1));
  BY_GRADIENT(textureGrad(volume, a.xyz, b.xyz * 0.1, c.xyz * 0.1));
  BY_GRADIENT(textureGrad(cube, a.xyz, b.xyz * 0.3, c.xyz * 0.3));
  BY_GRADIENT(textureGradOffset(planes, a.xyz, b.xy * 0.1, c.xy * 0.1, ivec2(1, -1)));
}
