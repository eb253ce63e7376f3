// Storage images and texel buffers. Each invocation has a texel of its own.
layout(set = 0, binding = 0, rgba32f) uniform image2D plane;
layout(set = 0, binding = 1, rgba8) uniform image3D volume;
layout(set = 0, binding = 2, rg16f) uniform image2DArray planes;
layout(set = 0, binding = 3, rgba16i) uniform iimageCube cube;
layout(set = 0, binding = 4, r32f) uniform image1DArray lines;
layout(set = 0, binding = 5, rgba8ui) uniform uimageBuffer texels;
layout(set = 0, binding = 6, r32ui) uniform uimage2D counters;
layout(set = 0, binding = 7, r32i) uniform iimageBuffer signed_counters;
layout(set = 0, binding = 8, rgba16) uniform imageCubeArray cubes;

void test() {
  ivec2 at = ivec2(id % 10, id / 10);
  int layer = int(u.x % 3);
  EQUAL(imageLoad(plane, at));
  imageStore(plane, at, a);
  NEAR(imageLoad(volume, ivec3(at, layer)), 2, 0.0);
  imageStore(volume, ivec3(at, layer), a * 0.4);
  EQUAL(imageLoad(planes, ivec3(at, layer)));
  imageStore(planes, ivec3(at, layer), b);
  EXACT(imageLoad(cube, ivec3(at, v.x % 6)));
  imageStore(cube, ivec3(at, v.x % 6), i >> 16);
  EQUAL(imageLoad(lines, ivec2(id % 32, id / 32)));
  imageStore(lines, ivec2(id % 32, id / 32), c);
  EXACT(imageLoad(texels, int(id)));
  imageStore(texels, int(id), u & 255);
  imageStore(cubes, ivec3(at, v.y % 18), p);
  EXACT(uvec4(imageAtomicAdd(counters, at, u.x), imageAtomicMin(counters, at, u.y),
    imageAtomicXor(counters, at, u.z),
              imageAtomicMax(counters, at, u.w)));
  EXACT(uvec4(imageAtomicAnd(counters, at, v.x), imageAtomicOr(counters, at, v.y),
              imageAtomicExchange(counters, at, v.z & 1), imageAtomicCompSwap(counters, at, 1, v.w)));
  EXACT(ivec4(imageAtomicMin(signed_counters, int(id), i.x), imageAtomicMax(signed_counters, int(id), i.y),
              imageAtomicExchange(signed_counters, int(id), j.x & 1),
                imageAtomicCompSwap(signed_counters, int(id), 0, j.y)));
  imageAtomicAdd(counters, ivec2(31, 31), v.z);
  EXACT(ivec4(imageSize(plane), imageSize(cube)));
  EXACT(ivec4(imageSize(volume), imageSize(texels)));
  EXACT(ivec4(imageSize(cubes), imageSize(lines).y));
}
