// Texels without a sampler, in several formats, and the sizes of images.
layout(set = 0, binding = 0) uniform sampler1D line;
layout(set = 0, binding = 1) uniform texture2D view; // of the later levels
layout(set = 0, binding = 2) uniform isampler3D volume;
layout(set = 0, binding = 3) uniform usampler2DArray planes;
layout(set = 0, binding = 4) uniform sampler1DArray lines;
layout(set = 0, binding = 5) uniform samplerCubeArray cubes;
layout(set = 0, binding = 6) uniform sampler2DMS samples;
layout(set = 0, binding = 7) uniform sampler2DMSArray sample_planes;
layout(set = 0, binding = 8) uniform samplerBuffer texels;
layout(set = 0, binding = 9) uniform texture2D formats[7];

// lavapipe takes the level of a query from the first lane.
#ifdef ORACLE
#define SIZE(image, level) (level == 0 ? textureSize(image, 0) : textureSize(image, 1))
#else
#define SIZE textureSize
#endif

void test() {
  int level = i.w & 1;
  ivec3 at = i.xyz & ivec3(3, 3, 1);
  EQUAL(texelFetch(line, at.x, level));
  EQUAL(texelFetch(view, at.xy, level));
  EQUAL(texelFetchOffset(view, at.xy, 0, ivec2(2, 1)));
  EXACT(texelFetch(volume, at, level));
  EXACT(texelFetch(planes, at, level));
  EQUAL(texelFetch(lines, at.xz, level));
  EQUAL(texelFetch(samples, at.xy, j.x & 3));
  EQUAL(texelFetch(sample_planes, at, j.y & 3));
  NEAR(texelFetch(texels, j.z & 63), 2, 0.0);
  // lavapipe's sRGB curve is a polynomial.
  NEAR(texelFetch(formats[0], at.xy, 0), 0, exp2(-9.0));
  [[unroll]] for (int k = 1; k < 7; k++) NEAR(texelFetch(formats[k], at.xy, 0), 2, 0.0);
  EXACT(ivec4(SIZE(line, level), SIZE(view, level), textureSize(texels)));
  EXACT(ivec4(SIZE(volume, level), textureQueryLevels(view)));
  EXACT(ivec4(textureSize(planes, 2), textureQueryLevels(cubes)));
  EXACT(ivec4(SIZE(cubes, level), textureSamples(samples)));
  EXACT(ivec4(textureSize(lines, 1), textureSize(samples)));
  EXACT(ivec4(textureSize(sample_planes), 0));
}
