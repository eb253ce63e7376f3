// Types of 8, 16 and 64 bits, in registers and in memory.
struct Mixed { uint8_t tiny; f16vec3 halves; i8vec3 bytes; int16_t small; double real; u64vec2 large; };
layout(set = 0, binding = 0, scalar) uniform Given { Mixed at[4]; f16mat2 m; dmat2 d; } given;
layout(set = 0, binding = 1, scalar) buffer Kept { Mixed at[]; } kept;

#define WIDE(x, y) EXACT(uvec4(unpackUint2x32(uint64_t(x)), unpackUint2x32(uint64_t(y))))
// A double, as a float and what that leaves.
#define DOUBLE(x, error) { double d = x; NEAR(vec4(float(d), float(d - double(float(d))), 0, 0), 0, error); }
#define HALVES(x, ulps) NEAR(x, 0, (ulps) * exp2(-10.0))

void test() {
  uint64_t m = packUint2x32(u.xy), n = packUint2x32(v.xy);
  int64_t s = int64_t(m), t = int64_t(n);
  WIDE(m + n, m - n);
  WIDE(m * n, -s);
  WIDE(m / (n >> (u.z & 63) | 1), m % (n >> (u.w & 63) | 1));
  WIDE((s >> 1) / (t >> 40 | 1), s >> (v.z & 63));
  WIDE(m << (v.w & 63), m & ~n ^ 0x123456789abcdeful);
  WIDE(min(s, t), max(m, n));
  WIDE(abs(s), sign(t));
  WIDE(i.x, int64_t(a.x * 1e12));
  EXACT(bvec4(m < n, s < t, m == n, s >= 0));
  NEAR(vec4(m, s, 0, 0), 1, 0.0);

  u16vec4 x = u16vec4(u), y = u16vec4(v);
  i16vec4 z = i16vec4(x), w = i16vec4(y);
  EXACT(x * y + x - u16vec4(7));
  EXACT(ivec4(z >> (w & 15s)));
  EXACT(u16vec4(x.xy / (y.xy | 1us), x.zw << (y.zw & 15us)));
  EXACT(ivec4(min(z.x, w.x), max(x.y, y.y), abs(z.z), z.w < w.w));
  EXACT(uvec4(pack32(x.xy), unpack16(v.z), pack32(u8vec4(u) + u8vec4(v))));
  EXACT(ivec4(i8vec4(i) * i8vec4(j) >> int8_t(2)));

  // These convert exactly.
  f16vec4 f = f16vec4(floor(a * 64.0) / 64.0), g = f16vec4(floor(b * 64.0) / 64.0);
  HALVES(f + g, 8.0);
  HALVES(f * g - f, 32.0);
  HALVES(f / g, 96.0);
  HALVES(f16vec4(min(f.x, g.x), floor(f.y), abs(f.z), fract(f.w)), 0.5);
  HALVES(f16vec4(sqrt(abs(f.x)), exp2(f.y * 0.5hf), dot(f.xy, g.xy), mix(f.z, g.z, 0.25hf)), 48.0);
  HALVES(f16vec4(c), 4.0);
  HALVES(f16vec4(given.m * f.xy, sin(f.z * 0.5hf), clamp(f.w, 0.0hf, 1.0hf)), 16.0);
  EXACT(ivec4(f.x < g.x, int16_t(f.y), int(f.z), packFloat2x16(g.xy)));

  dvec4 d4 = dvec4(a) / 3.0lf, e4 = dvec4(b);
  DOUBLE(d4.x * e4.x + d4.y, 1e-13);
  DOUBLE(e4.y / d4.z, 1e-5);
  DOUBLE(sqrt(abs(d4.w)) + inversesqrt(abs(e4.w)), 1e-6);
  DOUBLE(dot(d4, e4) + (given.d * d4.xy).y, 1e-12);
  DOUBLE(floor(e4.x) + fract(d4.x) + trunc(e4.y) + ceil(e4.z) + roundEven(e4.w), 1e-13);
  DOUBLE(min(d4.x, e4.x) * sign(d4.y) + clamp(d4.z, -0.5lf, 0.5lf), 1e-13);
  DOUBLE(double(i.x) + double(u.y), 0.0);
  EXACT(ivec4(d4.x < e4.x, e4.y * 1000.0lf, unpackDouble2x32(e4.z)));

  Mixed mixed = given.at[u.x & 3];
  EQUAL(vec4(mixed.halves, mixed.real));
  EXACT(ivec4(mixed.bytes, mixed.tiny + mixed.small));
  mixed.bytes = i8vec3(i.xyz), mixed.halves.y = f.x, mixed.large.y = m;
  kept.at[id] = mixed;
  kept.at[id].bytes[v.x % 3] = int8_t(-5);
  EXACT(ivec4(kept.at[id].bytes, kept.at[id].small));
}
