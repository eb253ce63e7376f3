// Integer arithmetic and bit operations, and packing.
void test() {
  EXACT(uvec4(u.x + v.x, u.y - v.y, u.z * v.z, -i.w));
  uvec4 divisor = (v >> (u & 31)) | 1;
  EXACT(uvec4(u.xy / divisor.xy, u.zw % divisor.zw));
  EXACT(ivec4((i.xy >> 1) / (j.xy >> 20 | 1), (i.zw & 0x7fffffff) % (j.zw & 0xfff | 1)));
  EXACT(ivec4(u.x / 7, u.y % 10, i.z / -3, i.w / 16));
  EXACT(ivec4(u.x << (v.x & 31), u.y >> (v.y & 31), i.z >> (j.z & 31), ~i.w));
  EXACT(uvec4(u.x & v.x, u.y | v.y, u.z ^ v.z, u.w & ~v.w));
  EXACT(ivec4(abs(i.x), sign(i.y), min(i.z, j.z), max(i.w, j.w)));
  EXACT(uvec4(min(u.x, v.x), max(u.y, v.y), clamp(u.z, 9u, 1u << 30), clamp(i.w, -70000, 900)));
  EXACT(uvec4(lessThan(i, j)) + 2 * uvec4(lessThan(u, v)) + 4 * uvec4(equal(u, v)) +
        8 * uvec4(greaterThanEqual(i, j)) + 16 * uvec4(greaterThan(u, v)));
  EXACT(ivec4(findLSB(u.x), findMSB(u.y), findMSB(i.z), bitCount(u.w)));
  EXACT(bitfieldReverse(u));
  int bits = int(v.x % 33), offset = int(v.y % uint(33 - bits)) & 31;
  EXACT(ivec4(bitfieldExtract(u.xy, offset, bits), bitfieldExtract(i.zw, offset, bits)));
  EXACT(bitfieldInsert(u, v, offset, bits));
  EXACT(ivec4(bitfieldExtract(u.x, 0, 32), bitfieldExtract(i.y, 4, 9), bitfieldInsert(u.zw, v.zw, 8, 5)));
  uvec2 high, low;
  low = uaddCarry(u.xy, v.xy, high);
  EXACT(uvec4(low, high));
  low = usubBorrow(u.xy, v.xy, high);
  EXACT(uvec4(low, high));
  umulExtended(u.xy, v.xy, high, low);
  EXACT(uvec4(low, high));
  ivec2 signed_high, signed_low;
  imulExtended(i.xy, j.xy, signed_high, signed_low);
  EXACT(ivec4(signed_low, signed_high));
  bvec4 s = lessThan(i, j), t = lessThan(a, b);
  EXACT(bvec4(s.x && t.x, s.y || t.y, s.z ^^ t.z, s.w == t.w));
  EXACT(mix(u, v, not(s)));

  EXACT(uvec4(packUnorm4x8(a), packSnorm4x8(a * 0.4), packUnorm2x16(a.xy * 0.3), packSnorm2x16(a.zw * 0.3)));
  // These need no rounding, whose direction is open.
  EXACT(packHalf2x16(floor(a.xy * 64.0) / 64.0));
  NEAR(unpackUnorm4x8(u.x), 3, 0.0);
  NEAR(unpackSnorm4x8(u.y), 3, 0.0);
  NEAR(vec4(unpackUnorm2x16(u.z), unpackSnorm2x16(u.w)), 3, 0.0);
  EQUAL(unpackHalf2x16(v.x & 0xbfffbfffu | 0x04000400).xyxy);
}
