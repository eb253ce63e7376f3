/* Intrinsics on the wave that take several instructions: reductions, and the floating-point environment. */
#include "ir/intrinsic.h"
#include "llvm/helper/intrinsics.h"

static ir_value active_lanes(importer *im) {
  return ir_convert(&im->b, IR_BALLOT, 64, ir_const(im->f, 1, 1));
}

/* A loop that visits the active lanes from the lowest up. All of it is uniform but what its user adds. */
typedef struct lane_loop {
  ir_inst *remaining, *carried;
  ir_value lane;
} lane_loop;

static lane_loop begin_lane_loop(importer *im, ir_value initial) {
  ir_value lanes = active_lanes(im);
  ir_block *body = import_extra_block(im);
  ir_jump(&im->b, body);
  im->b.block = body;
  lane_loop loop = {.remaining = ir_phi(im->f, body, 64, 2)};
  loop.carried = ir_phi(im->f, body, ir_bits(im->f, initial), 2);
  ir_set_src(im->f, loop.remaining, 0, lanes);
  ir_set_src(im->f, loop.carried, 0, initial);
  ir_value first = ir_build(&im->b, IR_CTTZ, 64, 1, 1, (ir_value[]){ir_def(loop.remaining, 0)});
  loop.lane = ir_convert(&im->b, IR_TRUNC, 32, first);
  return loop;
}

static void end_lane_loop(importer *im, const lane_loop *loop, ir_value carried) {
  ir_builder *b = &im->b;
  ir_value remaining = ir_def(loop->remaining, 0);
  ir_value rest = ir_op2(b, IR_AND, remaining, ir_op2_imm(b, IR_SUB, remaining, 1));
  ir_block *done = import_extra_block(im);
  ir_set_src(im->f, loop->remaining, 1, rest);
  ir_set_src(im->f, loop->carried, 1, carried);
  ir_branch(b, ir_icmp(b, IR_NE, rest, ir_const(im->f, 64, 0)), b->block, done);
  b->block = done;
}

static uint64_t identity_of(ir_op op, unsigned bits) {
  uint64_t sign = 1ULL << (bits - 1);
  switch (op) {
  case IR_AND:
  case IR_UMIN:
  case IR_FMIN: /* a quiet NaN */
  case IR_FMAX: return UINT64_MAX;
  case IR_SMIN: return sign - 1;
  case IR_SMAX:
  case IR_FADD: return sign;
  default: return 0;
  }
}

static const imported *reduce(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *x = import_operand(im, call, 0);
  unsigned bits = x->type->bits;
  if (!ir_type_is_scalar(x->type) || (bits != 32 && bits != 64)) return NULL;
  im->b.flags = 0;
  lane_loop loop = begin_lane_loop(im, ir_const(im->f, bits, identity_of(row->op, bits)));
  ir_value term = ir_op2(&im->b, IR_READ_LANE, x->leaves[0], loop.lane);
  ir_value total = ir_op2(&im->b, row->op, ir_def(loop.carried, 0), term);
  end_lane_loop(im, &loop, total);
  return intrinsic_result(im, call, total);
}

/* The crossbar reaches only half of a wave64 on some chips, and a loop reaches all lanes on any. */
static const imported *shuffle(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  const imported *x = import_operand(im, call, 0);
  if (!ir_type_is_scalar(x->type) && x->type->kind != IR_TYPE_VECTOR) return NULL;
  im->b.flags = 0;
  ir_value whole = import_pack(im, x), wanted = import_scalar_operand(im, call, 1);
  lane_loop loop = begin_lane_loop(im, whole);
  ir_value offered = ir_op2(&im->b, IR_READ_LANE, whole, loop.lane);
  ir_value chosen =
      ir_select(&im->b, ir_icmp(&im->b, IR_EQ, wanted, loop.lane), offered, ir_def(loop.carried, 0));
  end_lane_loop(im, &loop, chosen);
  return import_unpack(im, x->type, chosen);
}

/* The lanes that have left a loop so far, and those that leave it now. */
static const imported *add_leaving_lanes(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_value so_far = import_scalar_operand(im, call, 1);
  unsigned bits = ir_bits(im->f, so_far);
  if (bits != 32 && bits != 64) return NULL;
  ir_value now = ir_convert(&im->b, IR_BALLOT, bits, import_scalar_operand(im, call, 0));
  return intrinsic_result(im, call, ir_op2(&im->b, row->op, so_far, now));
}

/* The first dword of the register that the call names, if it has `bits` bits. */
static bool find_register(importer *im, LLVMValueRef call, unsigned bits, ir_named_register *first) {
  const char *name = import_metadata_name(im, LLVMGetOperand(call, 0));
  if (!name) return false;
  *first = IR_REGISTER_M0;
  if (!strcmp(name, "m0")) return bits == 32;
  if (import_take_prefix(&name, "exec"))
    *first = IR_REGISTER_EXEC_LOW;
  else if (import_take_prefix(&name, "flat_scratch"))
    *first = IR_REGISTER_FLAT_SCRATCH_LOW;
  else
    return false;
  *first += !strcmp(name, "_hi");
  return *name ? bits == 32 && (!strcmp(name, "_lo") || !strcmp(name, "_hi")) : bits == 64;
}

static ir_value read_dword(importer *im, ir_named_register reg) {
  if (reg != IR_REGISTER_EXEC_LOW && reg != IR_REGISTER_EXEC_HIGH)
    return ir_def(
        import_emit_intrinsic(im, INTRINSIC_READ_REGISTER, 1, 1, (ir_value[]){ir_const(im->f, 32, reg)}), 0);
  ir_value halves[2];
  ir_split(&im->b, active_lanes(im), 2, halves);
  return halves[reg == IR_REGISTER_EXEC_HIGH];
}

static const imported *read_register(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  unsigned bits = import_type(im, LLVMTypeOf(call))->bits;
  ir_named_register first;
  ir_value dwords[2];
  if (!find_register(im, call, bits, &first)) return NULL;
  for (unsigned i = 0; i < bits / 32; i++) dwords[i] = read_dword(im, first + i);
  return intrinsic_result(im, call, ir_collect(&im->b, bits / 32, dwords));
}

/* Both dwords are read before exec can change under the second. */
static void write_dwords(importer *im, ir_named_register first, ir_value whole) {
  ir_value dwords[2];
  unsigned count = ir_bits(im->f, whole) / 32;
  ir_split(&im->b, ir_op1(&im->b, IR_READ_FIRST_LANE, whole), count, dwords);
  for (unsigned i = 0; i < count; i++)
    import_emit_intrinsic(im, INTRINSIC_WRITE_REGISTER, 0, 2,
                          (ir_value[]){ir_const(im->f, 32, first + i), dwords[i]});
}

static const imported *write_register(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  ir_value value = import_scalar_operand(im, call, 1);
  ir_named_register first;
  if (!find_register(im, call, ir_bits(im->f, value), &first)) return NULL;
  write_dwords(im, first, value);
  return import_new_result(im, call);
}

static const imported *rejoin_lanes(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_value mask = import_scalar_operand(im, call, 0);
  unsigned bits = ir_bits(im->f, mask);
  if (bits != 32 && bits != 64) return NULL;
  write_dwords(im, IR_REGISTER_EXEC_LOW,
               ir_op2(&im->b, row->op, ir_resize(&im->b, IR_ZEXT, bits, active_lanes(im)), mask));
  return import_new_result(im, call);
}

/* The low bits of a hardware register, as s_getreg names them. */
#define FIELD(id, bits) ((id) | ((bits) - 1) << 11)
enum { ROUNDING = FIELD(1, 4), CONTROLS = FIELD(1, 19), MODE = FIELD(1, 23), EXCEPTIONS = FIELD(3, 5) };

static ir_value get_field(importer *im, uint32_t field) {
  return ir_def(import_emit_intrinsic(im, INTRINSIC_S_GETREG, 1, 1, (ir_value[]){ir_const(im->f, 32, field)}),
                0);
}

static void set_field(importer *im, uint32_t field, ir_value value) {
  import_emit_intrinsic(im, INTRINSIC_S_SETREG, 0, 2, (ir_value[]){ir_const(im->f, 32, field), value});
}

static const imported *get_mode(importer *im, LLVMValueRef call, const intrinsic *row) {
  if (import_type(im, LLVMTypeOf(call))->bits != 32) return NULL;
  return intrinsic_result(im, call, get_field(im, row->imm));
}

static const imported *get_environment(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  if (import_type(im, LLVMTypeOf(call))->bits != 64) return NULL;
  ir_value mode = get_field(im, MODE);
  return intrinsic_result(im, call, ir_collect(&im->b, 2, (ir_value[]){mode, get_field(im, EXCEPTIONS)}));
}

static const imported *set_environment(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  ir_value whole = import_scalar_operand(im, call, 0), halves[2];
  if (ir_bits(im->f, whole) != 64) return NULL;
  ir_split(&im->b, whole, 2, halves);
  set_field(im, MODE, halves[0]);
  set_field(im, EXCEPTIONS, halves[1]);
  return import_new_result(im, call);
}

/* The mode register has two bits for floats and two for the other widths. Where they agree, LLVM's number is
 * that of FLT_ROUNDS. The twelve mixtures are numbered from 8, but from 4 here, so that each fits a nibble.
 */
enum { STANDARD_ROUNDINGS = 4, ROUNDING_GAP = 4 };

static unsigned rounding_number(unsigned mode) {
  unsigned of_floats = mode & 3, of_others = mode >> 2;
  if (of_floats == of_others) return (of_floats + 1) % STANDARD_ROUNDINGS;
  return STANDARD_ROUNDINGS + 3 * of_floats + of_others - (of_others > of_floats);
}

static ir_value look_up_rounding(importer *im, ir_value index, bool gives_mode) {
  uint64_t nibbles = 0;
  for (uint64_t mode = 0; mode < 16; mode++) {
    uint64_t number = rounding_number((unsigned)mode);
    nibbles |= gives_mode ? mode << 4 * number : number << 4 * mode;
  }
  ir_builder *b = &im->b;
  ir_value shifted = ir_op2(b, IR_LSHR, ir_const(im->f, 64, nibbles), ir_op2_imm(b, IR_SHL, index, 2));
  return ir_op2_imm(b, IR_AND, ir_convert(b, IR_TRUNC, 32, shifted), 15);
}

static const imported *get_rounding(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_value number = look_up_rounding(im, get_field(im, row->imm), false);
  ir_value is_standard = ir_icmp(&im->b, IR_ULT, number, ir_const(im->f, 32, STANDARD_ROUNDINGS));
  return intrinsic_result(
      im, call, ir_select(&im->b, is_standard, number, ir_op2_imm(&im->b, IR_ADD, number, ROUNDING_GAP)));
}

static const imported *set_rounding(importer *im, LLVMValueRef call, const intrinsic *row) {
  ir_value number = import_scalar_operand(im, call, 0);
  ir_value index = ir_op2(&im->b, IR_UMIN, number, ir_op2_imm(&im->b, IR_SUB, number, ROUNDING_GAP));
  set_field(im, row->imm, look_up_rounding(im, index, true));
  return import_new_result(im, call);
}

const intrinsic wave_intrinsics[] = {
    {"amdgcn.wave.reduce.add", reduce, IR_ADD, 0},
    {"amdgcn.wave.reduce.sub", reduce, IR_SUB, 0},
    {"amdgcn.wave.reduce.and", reduce, IR_AND, 0},
    {"amdgcn.wave.reduce.or", reduce, IR_OR, 0},
    {"amdgcn.wave.reduce.xor", reduce, IR_XOR, 0},
    {"amdgcn.wave.reduce.min", reduce, IR_SMIN, 0},
    {"amdgcn.wave.reduce.max", reduce, IR_SMAX, 0},
    {"amdgcn.wave.reduce.umin", reduce, IR_UMIN, 0},
    {"amdgcn.wave.reduce.umax", reduce, IR_UMAX, 0},
    {"amdgcn.wave.reduce.fadd", reduce, IR_FADD, 0},
    {"amdgcn.wave.reduce.fsub", reduce, IR_FSUB, 0},
    {"amdgcn.wave.reduce.fmin", reduce, IR_FMIN, 0},
    {"amdgcn.wave.reduce.fmax", reduce, IR_FMAX, 0},
    {"amdgcn.wave.shuffle", shuffle, 0, 0},
    {"amdgcn.if.break", add_leaving_lanes, IR_OR, 0},
    {"amdgcn.end.cf", rejoin_lanes, IR_OR, 0},
    {"read_register", read_register, 0, 0},
    {"read_volatile_register", read_register, 0, 0},
    {"write_register", write_register, 0, 0},
    {"get.fpmode", get_mode, 0, CONTROLS},
    {"get.fpenv", get_environment, 0, 0},
    {"set.fpenv", set_environment, 0, 0},
    {"get.rounding", get_rounding, 0, ROUNDING},
    {"set.rounding", set_rounding, 0, ROUNDING},
    {0},
};
