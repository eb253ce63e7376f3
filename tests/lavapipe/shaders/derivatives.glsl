// Derivatives, and the sampling that takes them, also beside pixels that have been demoted.
layout(set = 0, binding = 0) uniform sampler1D line;
layout(set = 0, binding = 1) uniform sampler2D plane;
layout(set = 0, binding = 2) uniform sampler3D volume;
layout(set = 0, binding = 3) uniform samplerCube cube;
layout(set = 0, binding = 4) uniform sampler2DArray planes;
layout(set = 0, binding = 5) uniform sampler2DShadow shadow;
layout(set = 0, binding = 6) uniform samplerCubeArray cubes;

// lavapipe's logarithm of the gradients is piecewise linear.
#define FILTERED(x) NEAR(x, 0, exp2(-5.0))

void test() {
  SUM(vec4(dFdxFine(a.x), dFdyFine(a.y), fwidthFine(a.z), 0), 8.0);
  // Linear across the quad, so that it does not matter which pixels a derivative is taken from.
  Row quad = rows.at[id & ~3u];
  vec3 at = quad.a.xyz + 0.08 * (float(id & 1) * quad.b.xyz + float(id >> 1 & 1) * quad.c.xyz);
  SUM(vec4(dFdx(at.x), dFdy(at.y), fwidth(at.z), 0), 8.0);
  SUM(vec4(dFdxCoarse(at.x), dFdyCoarse(at.y), fwidthCoarse(at.z), 0), 8.0);
  FILTERED(texture(line, at.x));
  FILTERED(texture(plane, at.xy));
  FILTERED(texture(plane, at.xy, quad.p.x * 2.0 - 1.0));
  FILTERED(textureOffset(plane, at.xy, ivec2(2, -3)));
  FILTERED(textureProj(plane, vec3(at.xy, 1.5)));
  FILTERED(texture(volume, at));
  FILTERED(texture(planes, vec3(at.xy, a.w)));
  FILTERED(texture(shadow, vec3(at.xy, p.z)));
  vec3 direction = vec3(at.xy, 9.0 * sign(quad.c.w));
  FILTERED(texture(cube, direction.zxy, 3.0));
  FILTERED(texture(cubes, vec4(direction, a.w), 3.0));
  NEAR(textureQueryLod(plane, at.xy).xyxy, 0, exp2(-4.0));

  if (quad.c.w < 0.0) FILTERED(texture(plane, at.yz));
  if (b.w < -1.0) demote;
  SUM(vec4(dFdxFine(c.x), dFdyFine(c.y), helperInvocationEXT(), 0), 8.0);
  FILTERED(texture(plane, at.zx));
}
