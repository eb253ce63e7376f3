/* Operations across the lanes of a wave, which is the subgroup. */
#include <math.h>

#include "gcn/isa/isa.h"
#include "spirv/reader.h"

enum { SWIZZLE_QUADS = 1 << 15, SWIZZLE_XOR_SHIFT = 10, SWIZZLE_KEEP_ALL = 31 };
enum { DPP_ROW_MIRROR = 0x140, DPP_ROW_HALF_MIRROR = 0x141 };

ir_value spirv_lane_id(const reader *r, ir_builder *b) {
  ir_value all = spirv_dword(r, UINT32_MAX);
  ir_value low = spirv_intrinsic(b, INTRINSIC_MBCNT_LO, 2, (ir_value[]){all, spirv_dword(r, 0)});
  return r->c->wave_size == 32 ? low : spirv_intrinsic(b, INTRINSIC_MBCNT_HI, 2, (ir_value[]){all, low});
}

static ir_value through_dpp(const reader *r, ir_builder *b, ir_value v, unsigned control) {
  ir_value every = spirv_dword(r, 15);
  return spirv_intrinsic(b, INTRINSIC_MOV_DPP, 5,
                         (ir_value[]){v, spirv_dword(r, control), every, every, spirv_dword(r, 1)});
}

static ir_value through_swizzle(const reader *r, ir_builder *b, ir_value v, unsigned control) {
  return spirv_intrinsic(b, INTRINSIC_DS_SWIZZLE, 2, (ir_value[]){v, spirv_dword(r, control)});
}

ir_value spirv_quad_swizzle(const reader *r, ir_builder *b, ir_value v, unsigned pattern) {
  return chip_has(r->c->chip, FEATURE_DPP) ? through_dpp(r, b, v, pattern)
                                           : through_swizzle(r, b, v, SWIZZLE_QUADS | pattern);
}

static unsigned quad_xor_pattern(unsigned mask) { return 0xe4 ^ 0x55 * mask; }

/* Moving values. Each mover takes a dword, and what says where it comes from. */

typedef ir_value mover(reader *r, ir_value dword, ir_value where);

static ir_value move(reader *r, mover *how, ir_value v, ir_value where) {
  unsigned bits = ir_bits(r->f, v), count = bits > 32 ? 2 : 1;
  ir_value dwords[2];
  ir_split(&r->b, ir_resize(&r->b, IR_ZEXT, 32 * count, v), count, dwords);
  for (unsigned i = 0; i < count; i++) dwords[i] = how(r, dwords[i], where);
  return ir_resize(&r->b, IR_ZEXT, bits, ir_collect(&r->b, count, dwords));
}

static ir_value from_first_lane(reader *r, ir_value dword, ir_value where) {
  (void)where;
  return ir_op1(&r->b, IR_READ_FIRST_LANE, dword);
}

static ir_value from_one_lane(reader *r, ir_value dword, ir_value lane) {
  return ir_op2(&r->b, IR_READ_LANE, dword, lane);
}

static ir_value within_quad(reader *r, ir_value dword, ir_value pattern) {
  ir_value moved = spirv_quad_swizzle(r, &r->b, dword, (unsigned)ir_const_value(r->f, pattern));
  return r->model == SpvExecutionModelFragment ? ir_build(&r->b, IR_IN_LANES, 32, IR_LANES_HELPERS, 1, &moved)
                                               : moved;
}

static ir_value ballot(reader *r, ir_value condition) {
  return ir_convert(&r->b, IR_BALLOT, r->c->wave_size, condition);
}
static ir_value no_lanes(const reader *r) { return ir_const(r->f, r->c->wave_size, 0); }
static ir_value active_lanes(reader *r) { return ballot(r, ir_const(r->f, 1, 1)); }

static ir_value lowest_lane(reader *r, ir_value lanes) {
  return ir_resize(&r->b, IR_ZEXT, 32, ir_build(&r->b, IR_CTTZ, ir_bits(r->f, lanes), 1, 1, &lanes));
}

/* Each turn serves the lanes that want the same one as the first that is left. */
static ir_value shuffle_in_turns(reader *r, ir_value dword, ir_value lane) {
  ir_builder *b = &r->b;
  ir_value everyone = active_lanes(r);
  ir_block *loop = ir_block_new(r->f), *after = ir_block_new(r->f);
  ir_jump(b, loop);
  b->block = loop;
  ir_inst *left = ir_phi(r->f, loop, r->c->wave_size, 2), *so_far = ir_phi(r->f, loop, 32, 2);
  ir_set_src(r->f, left, 0, everyone);
  ir_set_src(r->f, so_far, 0, dword);
  ir_value wanted = from_one_lane(r, lane, lowest_lane(r, ir_def(left, 0))),
           is_served = ir_icmp(b, IR_EQ, lane, wanted);
  ir_value result = ir_select(b, is_served, from_one_lane(r, dword, wanted), ir_def(so_far, 0));
  ir_value rest = ir_op2(b, IR_AND, ir_def(left, 0), ir_not(b, ballot(r, is_served)));
  ir_set_src(r->f, left, 1, rest);
  ir_set_src(r->f, so_far, 1, result);
  ir_branch(b, ir_icmp(b, IR_NE, rest, no_lanes(r)), loop, after);
  b->block = after;
  return result;
}

/* Where a wave may have 32 lanes, the crossbar spans no more. */
static ir_value from_any_lane(reader *r, ir_value dword, ir_value lane) {
  const chip *c = r->c->chip;
  if (!isa_has(c, ISA_DS_BPERMUTE_B32) || (r->c->wave_size == 64 && chip_has_wave_size(c, 32)))
    return shuffle_in_turns(r, dword, lane);
  return spirv_intrinsic(&r->b, INTRINSIC_DS_BPERMUTE, 2,
                         (ir_value[]){ir_op2_imm(&r->b, IR_SHL, lane, 2), dword});
}

static void move_components(reader *r, mover *how, ir_value where) {
  const spirv_value *value = spirv_argument(r, 1);
  spirv_value *result = spirv_result(r, value->type->scalar);
  const ir_value *x =
      spirv_components(r, value, result->type->scalar, result->type->bits, result->type->leaves);
  for (uint32_t i = 0; i < result->type->leaves; i++) result->leaves[i] = move(r, how, x[i], where);
}

static ir_value lane_argument(reader *r) { return ir_resize(&r->b, IR_ZEXT, 32, spirv_integer(r, 2)); }

static void shuffle_relative(reader *r, ir_op op) {
  ir_value distance = lane_argument(r);
  if (op == IR_XOR && ir_is_const(r->f, distance) && ir_const_value(r->f, distance) < 4)
    move_components(r, within_quad,
                    spirv_dword(r, quad_xor_pattern((unsigned)ir_const_value(r->f, distance))));
  else
    move_components(r, from_any_lane, ir_op2(&r->b, op, spirv_lane_id(r, &r->b), distance));
}

/* The lane may be a helper, which only these moves wake. */
static ir_value from_lane_of_quad(reader *r, ir_value dword, ir_value index) {
  ir_value found = within_quad(r, dword, spirv_dword(r, 0));
  for (uint32_t lane = 1; lane < 4; lane++) {
    ir_value is_it = ir_icmp(&r->b, IR_EQ, index, spirv_dword(r, lane));
    found = ir_select(&r->b, is_it, within_quad(r, dword, spirv_dword(r, 0x55 * lane)), found);
  }
  return found;
}

static void broadcast_in_quad(reader *r) {
  ir_value index = lane_argument(r);
  if (ir_is_const(r->f, index))
    move_components(r, within_quad, spirv_dword(r, 0x55 * (ir_const_value(r->f, index) & 3)));
  else
    move_components(r, from_lane_of_quad, index);
}

/* Votes and ballots. */

static ir_value boolean_argument(reader *r) {
  return *spirv_components(r, spirv_argument(r, 1), KIND_BOOL, 1, 1);
}
static ir_value in_no_lane(reader *r, ir_value condition) {
  return ir_icmp(&r->b, IR_EQ, ballot(r, condition), no_lanes(r));
}

static ir_value all_equal(reader *r) {
  const spirv_value *value = spirv_argument(r, 1);
  const ir_value *x = spirv_components(r, value, value->type->scalar, 0, value->type->leaves);
  ir_value differs = ir_const(r->f, 1, 0);
  for (uint32_t i = 0; i < value->type->leaves; i++) {
    ir_value first = move(r, from_first_lane, x[i], 0);
    ir_value is_other = value->type->scalar == KIND_FLOAT
                            ? ir_fcmp(&r->b, IR_ANY_RELATION ^ IR_EQUAL, x[i], first)
                            : ir_icmp(&r->b, IR_NE, x[i], first);
    differs = ir_op2(&r->b, IR_OR, is_other, differs);
  }
  return in_no_lane(r, differs);
}

static void define_ballot(reader *r) {
  ir_value lanes = ballot(r, boolean_argument(r));
  ir_value *dwords = (ir_value *)spirv_components(r, spirv_result(r, KIND_INT), KIND_INT, 32, 4);
  for (unsigned i = 0; i < 4; i++) dwords[i] = spirv_dword(r, 0);
  ir_split(&r->b, lanes, r->c->wave_size / 32, dwords);
}

static ir_value lanes_argument(reader *r, uint32_t i) {
  return ir_collect(&r->b, r->c->wave_size / 32, spirv_components(r, spirv_argument(r, i), KIND_INT, 32, 4));
}

static ir_value has_lane(reader *r, ir_value lanes, ir_value lane) {
  return ir_convert(&r->b, IR_TRUNC, 1, ir_op2(&r->b, IR_LSHR, lanes, lane));
}

static ir_value count_lanes(reader *r) {
  ir_builder *b = &r->b;
  ir_value lanes = lanes_argument(r, 2), halves[2], below = spirv_dword(r, 0);
  if (spirv_literal(r, 1) == SpvGroupOperationReduce)
    return ir_resize(b, IR_ZEXT, 32, ir_op1(b, IR_CTPOP, lanes));
  if (spirv_literal(r, 1) == SpvGroupOperationInclusiveScan)
    below = ir_convert(b, IR_ZEXT, 32, has_lane(r, lanes, spirv_lane_id(r, b)));
  ir_split(b, lanes, r->c->wave_size / 32, halves);
  for (unsigned i = 0; i < r->c->wave_size / 32; i++)
    below =
        spirv_intrinsic(b, i ? INTRINSIC_MBCNT_HI : INTRINSIC_MBCNT_LO, 2, (ir_value[]){halves[i], below});
  return below;
}

static ir_value highest_lane(reader *r, ir_value lanes) {
  ir_value zeros = ir_resize(&r->b, IR_ZEXT, 32, ir_op1(&r->b, IR_CTLZ, lanes));
  return ir_op2(&r->b, IR_SUB, spirv_dword(r, r->c->wave_size - 1), zeros);
}

/* Reductions and scans run in the whole wave, with the identity in the lanes that are off. Groups of lanes
 * double in size at each step. All lanes of a group have its total, so any lane of the neighbour will do. */

static ir_value identity_of(const reader *r, ir_op op, unsigned bits) {
  switch (op) {
  case IR_AND:
  case IR_UMIN: return ir_const(r->f, bits, UINT64_MAX);
  case IR_SMIN: return ir_const(r->f, bits, low_bits(bits - 1));
  case IR_SMAX: return ir_const(r->f, bits, 1ULL << (bits - 1));
  case IR_MUL: return ir_const(r->f, bits, 1);
  case IR_FMUL: return spirv_real(r, bits, 1);
  case IR_FMIN: return spirv_real(r, bits, INFINITY);
  case IR_FMAX: return spirv_real(r, bits, -INFINITY);
  default: return ir_const(r->f, bits, 0);
  }
}

static ir_value from_next_group(reader *r, ir_value dword, ir_value group_size) {
  unsigned size = (unsigned)ir_const_value(r->f, group_size);
  if (size < 4) return spirv_quad_swizzle(r, &r->b, dword, quad_xor_pattern(size));
  if (size < 16 && chip_has(r->c->chip, FEATURE_DPP))
    return through_dpp(r, &r->b, dword, size == 4 ? DPP_ROW_HALF_MIRROR : DPP_ROW_MIRROR);
  return through_swizzle(r, &r->b, dword, size << SWIZZLE_XOR_SHIFT | SWIZZLE_KEEP_ALL);
}

static ir_value leave_whole_wave(reader *r, ir_value dword, ir_value where) {
  (void)where;
  return ir_build(&r->b, IR_IN_LANES, 32, IR_LANES_WAVE, 1, &dword);
}

static ir_value with_identity(reader *r, ir_value v, ir_value identity) {
  unsigned bits = ir_bits(r->f, v), count = bits > 32 ? 2 : 1;
  ir_value dwords[2], others[2];
  ir_split(&r->b, ir_resize(&r->b, IR_ZEXT, 32 * count, v), count, dwords);
  ir_split(&r->b, ir_resize(&r->b, IR_ZEXT, 32 * count, identity), count, others);
  for (unsigned i = 0; i < count; i++) dwords[i] = ir_op2(&r->b, IR_SET_INACTIVE, dwords[i], others[i]);
  return ir_resize(&r->b, IR_ZEXT, bits, ir_collect(&r->b, count, dwords));
}

/* The total of each cluster; or, for a scan, that of the lanes before each one. */
static ir_value combine_lanes(reader *r, ir_op op, ir_value x, unsigned cluster, bool scans) {
  ir_builder *b = &r->b;
  ir_value before = identity_of(r, op, ir_bits(r->f, x)), total = with_identity(r, x, before);
  ir_value lane = scans ? spirv_lane_id(r, b) : 0;
  for (unsigned size = 1; size < cluster; size *= 2) {
    ir_value other = size < 32 ? move(r, from_next_group, total, spirv_dword(r, size))
                               : move(r, from_one_lane, total, spirv_dword(r, 0));
    if (scans) {
      ir_value is_second = ir_icmp(b, IR_NE, ir_op2_imm(b, IR_AND, lane, size), spirv_dword(r, 0));
      before = ir_select(b, is_second, ir_op2(b, op, other, before), before);
    }
    total = ir_op2(b, op, other, size < 32 ? total : move(r, from_one_lane, total, spirv_dword(r, 32)));
  }
  ir_value result = move(r, leave_whole_wave, scans ? before : total, 0);
  return scans || cluster < r->c->wave_size ? result : move(r, from_first_lane, result, 0);
}

static void read_arithmetic(reader *r) {
  static const uint8_t ops[] = {IR_ADD,  IR_FADD, IR_MUL, IR_FMUL, IR_SMIN, IR_UMIN, IR_FMIN, IR_SMAX,
                                IR_UMAX, IR_FMAX, IR_AND, IR_OR,   IR_XOR,  IR_AND,  IR_OR,   IR_XOR};
  ir_op op = ops[r->inst.op - SpvOpGroupNonUniformIAdd];
  spirv_kind kind = r->inst.op >= SpvOpGroupNonUniformLogicalAnd ? KIND_BOOL
                    : op >= IR_FADD                              ? KIND_FLOAT
                                                                 : KIND_INT;
  uint32_t how = spirv_literal(r, 1), cluster = r->c->wave_size;
  if (how > SpvGroupOperationClusteredReduce) spirv_fail(r, "this group operation is not supported");
  if (how == SpvGroupOperationClusteredReduce) cluster = spirv_constant_integer(r, spirv_literal(r, 3));
  bool scans = how == SpvGroupOperationInclusiveScan || how == SpvGroupOperationExclusiveScan;
  const spirv_value *value = spirv_argument(r, 2);
  spirv_value *result = spirv_result(r, kind);
  unsigned bits = result->type->bits;
  const ir_value *x = spirv_components(r, value, kind, bits, result->type->leaves);
  for (uint32_t i = 0; i < result->type->leaves; i++) {
    spirv_charge(r, r->c->wave_size);
    ir_value own = bits == 1 ? ir_convert(&r->b, IR_ZEXT, 32, x[i]) : x[i];
    ir_value combined = combine_lanes(r, op, own, MIN(cluster, r->c->wave_size), scans);
    if (how == SpvGroupOperationInclusiveScan) combined = ir_op2(&r->b, op, combined, own);
    result->leaves[i] = ir_resize(&r->b, IR_ZEXT, bits, combined);
  }
}

/* 0 for an instruction whose result is not one scalar of this kind. */
static ir_value scalar_answer(reader *r) {
  ir_builder *b = &r->b;
  switch (r->inst.op) {
  case SpvOpGroupNonUniformElect: {
    ir_value first = lowest_lane(r, active_lanes(r));
    return ir_icmp(b, IR_EQ, spirv_lane_id(r, b), first);
  }
  case SpvOpGroupNonUniformAll: return in_no_lane(r, ir_not(b, boolean_argument(r)));
  case SpvOpGroupNonUniformAny: return ir_not(b, in_no_lane(r, boolean_argument(r)));
  case SpvOpGroupNonUniformAllEqual: return all_equal(r);
  case SpvOpGroupNonUniformInverseBallot:
  case SpvOpGroupNonUniformBallotBitExtract: {
    ir_value lane = r->inst.op == SpvOpGroupNonUniformInverseBallot ? spirv_lane_id(r, b) : lane_argument(r);
    return has_lane(r, lanes_argument(r, 1), lane);
  }
  case SpvOpGroupNonUniformBallotBitCount: return count_lanes(r);
  case SpvOpGroupNonUniformBallotFindLSB: return lowest_lane(r, lanes_argument(r, 1));
  case SpvOpGroupNonUniformBallotFindMSB: return highest_lane(r, lanes_argument(r, 1));
  default: return 0;
  }
}

bool spirv_read_subgroup(reader *r) {
  if (r->inst.op < SpvOpGroupNonUniformElect || r->inst.op > SpvOpGroupNonUniformQuadSwap) return false;
  if (spirv_constant_integer(r, spirv_literal(r, 0)) != SpvScopeSubgroup)
    spirv_fail(r, "its scope is not the subgroup");
  switch (r->inst.op) {
  case SpvOpGroupNonUniformBroadcast:
    move_components(r, from_one_lane, from_first_lane(r, lane_argument(r), 0));
    break;
  case SpvOpGroupNonUniformBroadcastFirst: move_components(r, from_first_lane, 0); break;
  case SpvOpGroupNonUniformBallot: define_ballot(r); break;
  case SpvOpGroupNonUniformShuffle: move_components(r, from_any_lane, lane_argument(r)); break;
  case SpvOpGroupNonUniformShuffleXor: shuffle_relative(r, IR_XOR); break;
  case SpvOpGroupNonUniformShuffleUp: shuffle_relative(r, IR_SUB); break;
  case SpvOpGroupNonUniformShuffleDown: shuffle_relative(r, IR_ADD); break;
  case SpvOpGroupNonUniformQuadBroadcast: broadcast_in_quad(r); break;
  case SpvOpGroupNonUniformQuadSwap:
    move_components(
        r, within_quad,
        spirv_dword(r, quad_xor_pattern((spirv_constant_integer(r, spirv_literal(r, 2)) + 1) & 3)));
    break;
  default:
    if (r->inst.op >= SpvOpGroupNonUniformIAdd)
      read_arithmetic(r);
    else
      spirv_define_scalar(r, scalar_answer(r));
  }
  return true;
}
