// Subgroup operations, with results that do not depend on the subgroup's size. A team is four lanes in a row,
// which take their turn while the others wait. What spans the whole subgroup is checked by other means.
layout(set = 0, binding = 0) buffer Totals { uint sum, lanes, most; } totals;

// lavapipe has no clusters.
#ifdef ORACLE
uint pair_sum(uint x, uint distance) { return x + subgroupShuffleXor(x, distance); }
#define subgroupClusteredAdd(x, size) (size == 2 ? pair_sum(x, 1) : pair_sum(pair_sum(x, 1), 2))
#define subgroupClusteredMax(x, size) max(x, subgroupShuffleXor(x, 1))
#endif

void in_team() {
  uint lane = gl_SubgroupInvocationID, first = lane & ~3u;
  EXACT(uvec4(subgroupAdd(u.x), subgroupMul(u.y), subgroupMin(u.z), subgroupMax(i.w)));
  EXACT(uvec4(subgroupAnd(u.x), subgroupOr(u.y), subgroupXor(u.z), subgroupMin(i.w)));
  EXACT(uvec4(subgroupInclusiveAdd(u.x), subgroupExclusiveAdd(u.y), subgroupInclusiveMax(u.z),
    subgroupExclusiveMin(i.w)));
  SUM(vec4(subgroupAdd(a.x), subgroupMul(p.y), subgroupInclusiveMin(a.z), subgroupExclusiveAdd(a.w)), 16.0);
  EXACT(uvec4(unpackUint2x32(subgroupAdd(packUint2x32(u.xy))), subgroupMax(uint16_t(v.x)),
    subgroupOr(a.x < -3.0)));
  EXACT(bvec4(subgroupAll(a.x < 2.0), subgroupAny(a.y < -2.0), subgroupAllEqual(u.x >> 31), subgroupElect()));
  uvec4 ballot = subgroupBallot(b.x < 0.0 || lane == first + 2);
  EXACT(uvec4(subgroupBallotBitCount(ballot), subgroupBallotInclusiveBitCount(ballot),
              subgroupBallotExclusiveBitCount(ballot), subgroupInverseBallot(ballot)));
  EXACT(uvec4(subgroupBallotFindLSB(ballot) - first, subgroupBallotFindMSB(ballot) - first,
              subgroupBallotBitExtract(ballot, first + 1),
                subgroupBallotBitCount(ballot & gl_SubgroupGtMask)));
  EXACT(subgroupBroadcastFirst(v));
  if (c.x < 0.0) EXACT(uvec4(subgroupAdd(v.x), subgroupExclusiveAdd(1), subgroupBroadcastFirst(v.y),
    subgroupElect()));
}

void test() {
  for (uint team = 0; team < INVOCATIONS / 4; team++)
    if (team == id / 4) in_team();

  uint lane = gl_SubgroupInvocationID;
  uint up = subgroupShuffleUp(v.x, 1), down = subgroupShuffleDown(v.y, 2);
  EXACT(uvec4(subgroupShuffle(u.x, lane & ~3u | v.x & 3), subgroupShuffleXor(u.y, 3), (lane & 3) < 1 ? 0 : up,
              (lane & 3) > 1 ? 0 : down));
  EXACT(uvec4(subgroupQuadBroadcast(u.x, 2), subgroupQuadSwapHorizontal(u.y), subgroupQuadSwapVertical(u.z),
              subgroupQuadSwapDiagonal(u.w)));
  EXACT(uvec4(subgroupClusteredAdd(u.x, 2), subgroupClusteredAdd(u.x, 4), subgroupClusteredMax(u.y, 2), 0));

  uvec4 present = subgroupBallot(true);
  uint count = subgroupBallotBitCount(present), before = 0, mirror = subgroupBallotFindMSB(present) - lane;
  for (uint other = 0; other < count; other++) {
    uint theirs = subgroupShuffle(u.x, other);
    if (other < lane) before += theirs;
  }
  EXACT(uvec4(subgroupExclusiveAdd(u.x) - before, subgroupShuffle(subgroupShuffle(u.y, mirror), mirror),
              subgroupBallotBitCount(gl_SubgroupLeMask) - lane, subgroupBroadcast(lane, 3)));
  uint sum = subgroupAdd(u.z), most = subgroupMax(u.w >> 4);
  if (subgroupElect()) {
    atomicAdd(totals.sum, sum);
    atomicAdd(totals.lanes, count);
    atomicMax(totals.most, most);
  }
}
