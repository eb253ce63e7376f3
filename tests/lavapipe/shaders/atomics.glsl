// Atomics on buffers: on words of one's own, whose old values are certain, and on common ones.
struct Own { uint bits; int number; uint64_t wide; int64_t signed_wide; };
layout(set = 0, binding = 0) coherent buffer Memory { Own common_to_all; uint buckets[4]; Own own[]; } memory;

#define MINE memory.own[id]
#define WIDE(x, y) EXACT(uvec4(unpackUint2x32(uint64_t(x)), unpackUint2x32(uint64_t(y))))

void test() {
  EXACT(uvec4(atomicAdd(MINE.bits, u.x), atomicMin(MINE.bits, u.y), atomicXor(MINE.bits, u.z),
    atomicMax(MINE.bits, u.w)));
  EXACT(uvec4(atomicAnd(MINE.bits, v.x), atomicOr(MINE.bits, v.y), atomicExchange(MINE.bits, v.z & 1),
              atomicCompSwap(MINE.bits, 1, v.w)));
  EXACT(ivec4(atomicMin(MINE.number, i.x), atomicMax(MINE.number, i.y), atomicAdd(MINE.number, -3), 0));
  uint64_t m = packUint2x32(u.xy), n = packUint2x32(v.xy);
  WIDE(atomicAdd(MINE.wide, m), atomicMax(MINE.wide, n));
  WIDE(atomicExchange(MINE.wide, m & 1), atomicCompSwap(MINE.wide, 1ul, n));
  WIDE(atomicMin(MINE.signed_wide, int64_t(m)), atomicXor(MINE.signed_wide, int64_t(n)));
  memoryBarrierBuffer();
  atomicAdd(memory.common_to_all.bits, u.x);
  atomicAdd(memory.common_to_all.wide, m);
  if (a.x < 0) atomicMin(memory.common_to_all.number, i.y >> (id & 7));
  atomicAdd(memory.buckets[v.x & 3], 1);
}
