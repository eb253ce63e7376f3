// Arrays of descriptors, with indices that differ between invocations.
layout(set = 0, binding = 0) uniform sampler2D combined[3];
layout(set = 0, binding = 1) uniform Uniforms { vec4 values[2]; } uniforms[3];
layout(set = 0, binding = 2) buffer Storage { uvec4 values[]; } storage[3];
layout(set = 0, binding = 3, rgba32ui) uniform uimage2D images[3];
layout(set = 0, binding = 4) uniform sampler samplers[3];
layout(push_constant) uniform Push { uint index; } push;

// lavapipe takes only uniform indices, so there each element gets a branch of its own.
#ifdef ORACLE
layout(set = 1, binding = 0) uniform texture2D unsized[4];
#define WITH(k, index, statement) \
  { uint n = index; if (n == 0) { const uint k = 0; statement; } \
    else if (n == 1) { const uint k = 1; statement; } else { const uint k = 2; statement; } }
#define AT(k) k
#else
layout(set = 1, binding = 0) uniform texture2D unsized[];
#define WITH(k, index, statement) { uint k = index; statement; }
#define AT(k) nonuniformEXT(k)
#endif

void test() {
  vec4 colour;
  uvec4 numbers;
  WITH(k, u.x % 3, colour = textureLod(combined[AT(k)], a.xy, 0.0));
  NEAR(colour, 0, exp2(-8.0));
  WITH(k, u.y % 3, colour = uniforms[AT(k)].values[v.x & 1]);
  EQUAL(colour);
  WITH(k, u.z % 3, numbers = storage[AT(k)].values[id]; storage[AT(k)].values[id].yz = v.yz);
  EXACT(numbers);
  WITH(k, u.w % 3, numbers = imageLoad(images[AT(k)], ivec2(id % 16, id / 16)));
  WITH(k, v.w % 3, imageStore(images[AT(k)], ivec2(id % 16, id / 16), numbers + 1));
  WITH(k, v.x % 3,
    WITH(s, v.y % 3, colour = textureLod(AT(sampler2D(unsized[AT(k)], samplers[AT(s)])), a.zw, 0.0)));
  NEAR(colour, 0, exp2(-8.0));
  if (a.x < 0) WITH(k, v.z % 3,
    numbers.x = atomicAdd(storage[AT(k)].values[id].x, 3); numbers.y = storage[AT(k)].values.length());
  EXACT(numbers);
  WITH(k, push.index, colour = texelFetch(combined[k], i.xy & 7, 0) + uniforms[k].values[1]);
  EQUAL(colour);
}
