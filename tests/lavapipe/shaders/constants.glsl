// Specialisation constants, of which the spec sets the first four.
layout(constant_id = 0) const int COUNT = 2;
layout(constant_id = 1) const float SCALE = 1.0;
layout(constant_id = 2) const bool TURNED = false;
layout(constant_id = 7) const uint MASK = 1;
layout(constant_id = 8) const int KEPT = -6;
const int LENGTH = COUNT * 2 + 1;
const uint MIXED = (MASK << 4 | 3u) ^ uint(KEPT) / 5u;
const ivec3 VECTOR = ivec3(COUNT, KEPT, LENGTH % 4).zyx;
const int CHOSEN = TURNED && COUNT > 3 ? -KEPT : KEPT >> 1;

void test() {
  float list[LENGTH];
  for (int k = 0; k < LENGTH; k++) list[k] = a[k & 3] * SCALE;
  EQUAL(vec4(list[u.x % LENGTH], list[LENGTH - 1], SCALE, list.length()));
  EXACT(uvec4(u.y & MASK, MIXED, CHOSEN, !TURNED));
  EXACT(ivec4(VECTOR, KEPT));
  if (TURNED) EQUAL(b.wzyx);
  switch (COUNT) {
  case 2: EQUAL(c); break;
  case 5: EQUAL(p); break;
  }
}
