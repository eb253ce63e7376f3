// Control flow, calls, and variables with indices.
struct Pair { vec2 at; int weights[3]; };
const float table[6] = float[](1.5, -2.0, 3.25, 7.0, 0.5, 11.0);
const Pair pairs[2] = Pair[](Pair(vec2(1, 2), int[](3, 4, 5)), Pair(vec2(6, 7), int[](8, 9, 10)));
uint calls = 3;

uint steps_to_one(uint n) {
  calls++;
  for (uint steps = 0; steps < 20; steps++) {
    if (n == 1) return steps;
    n = (n & 1) == 0 ? n / 2 : 3 * n + 1;
  }
  return 99;
}

void swap(inout int x, inout int y) {
  int kept = x;
  x = y, y = kept;
}

bool counted(bool x) { return calls++ > 0 && x; }

Pair shifted(Pair pair, out int sum) {
  pair.at += 1.0;
  sum = pair.weights[0] + pair.weights[u.w % 3]++;
  return pair;
}

void test() {
  EXACT(uvec4(steps_to_one(u.x % 40 + 1), counted(a.x < 0) && counted(a.y < 0),
    counted(b.x < 0) || counted(b.y < 0), 0));
  int total = 0;
  for (int outer = 0; outer < (i.x & 7); outer++) {
    if ((j.x >> outer & 3) == 0) continue;
    int inner = 0;
    do {
      switch (u.y >> inner & 7) {
      case 0: total += 1;
      case 5: total *= 3; break;
      case 2: continue;
      case 7: if (total > 20) break;
      default: total -= outer;
      }
      if (total > 200) break;
    } while (++inner < (j.y & 3) + 1);
    total += inner;
  }
  EXACT(ivec4(total, calls, 0, 0));

  int sorted[6] = int[](i.x, i.y, i.z, i.w, j.x, j.y);
  for (int k = 1; k < 6; k++)
    for (int at = k; at > 0 && sorted[at - 1] > sorted[at]; at--) swap(sorted[at - 1], sorted[at]);
  EXACT(ivec4(sorted[0], sorted[2], sorted[5], sorted[v.z % 6]));

  // Too large for registers.
  uvec4 large[70];
  [[dont_unroll]] for (uint k = 0; k < 70; k++) large[k] = u * k;
  large[v.x % 70].y = 5;
  EXACT(large[v.y % 70] + large[v.x % 70]);

  int sum;
  Pair pair = shifted(pairs[u.z & 1], sum), other = a.w < 0 ? pair : pairs[0];
  EQUAL(vec4(other.at, table[v.w % 6], pair == other));
  EXACT(ivec4(sum, pair.weights[0], pair.weights[1], other.weights[2]));
  if (c.x < 0) return;
  [[unroll]] for (int k = 0; k < 3; k++) EQUAL(table[k] * a[k]);
}
