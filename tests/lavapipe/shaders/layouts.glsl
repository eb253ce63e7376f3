// Structs, arrays and matrices in every layout of uniform buffers, storage buffers and push constants.
struct Inner { float x; vec3 y; uint z[2]; mat2 m; };
#define MEMBERS                                                                                            \
  float first; vec3 after_one; vec2 pair; float list[3]; mat3 columns; layout(row_major) mat3x4 rows;      \
  layout(row_major) Inner inner[2]; mat2x3 matrices[2]; ivec3 grid[2][3]; bool flag; uint last;

layout(set = 0, binding = 0, std140) uniform Uniform140 { MEMBERS } uniform_140;
layout(set = 0, binding = 2, scalar) uniform UniformScalar { MEMBERS } uniform_scalar;
layout(set = 1, binding = 1, std430) readonly buffer Storage430 { MEMBERS vec3 tail[]; } storage_430;
struct Tail { float x; vec3 y; };
layout(push_constant) uniform Push {
  uint index; layout(offset = 16) mat2x4 m; vec2 list[4]; Tail tail;
} push;

struct Written { vec3 y; mat2x3 m; Inner inner; };
layout(set = 1, binding = 4, std140) buffer Out140 { Written at[]; } out_140;
layout(set = 1, binding = 5, scalar, row_major) buffer OutScalar { Written at[]; } out_scalar;

vec4 digest(Inner inner) { return vec4(inner.x, inner.y.z, inner.z[0] * 4 + inner.z[1], inner.m[1][0]); }

#define READ(block)                                                                                        \
  EQUAL(vec4(block.first, block.after_one));                                                               \
  EQUAL(vec4(block.pair, block.list[u.x % 3], block.list[2]));                                             \
  EQUAL(vec4(block.columns[u.y % 3], block.columns[1][u.z % 3]));                                          \
  EQUAL(block.rows[u.y % 3]);                                                                              \
  SUM(block.rows * p.xyz, 4.0);                                                                            \
  EQUAL(digest(block.inner[v.x & 1]));                                                                     \
  EQUAL(vec4(block.matrices[v.y & 1][v.z & 1], block.rows[2][v.w & 3]));                                   \
  EXACT(ivec4(block.grid[u.w & 1][v.w % 3], block.last + uint(block.flag)))

void test() {
  READ(uniform_140);
  READ(uniform_scalar);
  READ(storage_430);
  EQUAL(vec4(storage_430.tail[id], storage_430.tail.length()));
  EQUAL(push.m[u.x & 1]);
  EQUAL(vec4(push.list[u.y & 3], push.list[push.index]));
  EQUAL(vec4(push.tail.x, push.tail.y));

  Written made = Written(a.xyz, mat2x3(b.xyz, c.xyz), uniform_140.inner[u.z & 1]);
  out_140.at[id] = made;
  out_scalar.at[id].inner = made.inner;
  out_scalar.at[id].m[u.x & 1] = p.xyz;
  out_scalar.at[id].y[u.y % 3] = p.w;
  EQUAL(vec4(out_scalar.at[id].m[1], out_140.at[id].inner.m[0][1]));
}
