/* The rules that ir/ops.h states for each generic opcode. */
#include "ir/type.h"
#include "ir/verify.h"

/* A letter for each result and then each source; the last one repeats.
 *   x  any width, the same for every x        1  1 bit          ?  any width
 *   f  like x, and that of a float            w  32 bits        g  that of any float
 *   W  32 or 64 bits                          b  whole bytes    h  16 bits */
static const char *widths_of(const ir_inst *inst) {
  switch (inst->op) {
  case IR_COLLECT:
  case IR_SPLIT:
  case IR_PARAMS:
  case IR_CALL:
  case IR_RETURN:
  case IR_ZEXT:
  case IR_SEXT:
  case IR_TRUNC:
  case IR_IMAGE_SAMPLE:
  case IR_IMAGE_LOAD:
  case IR_IMAGE_STORE:
  case IR_IMAGE_SIZE:
  case IR_INPUT:
  case IR_INTRINSIC: return "?";
  case IR_BRANCH: return "1";
  case IR_UMUL24:
  case IR_SMUL24:
  case IR_FIND_HIGH:
  case IR_FIND_LOW:
  case IR_FIND_SIGN:
  case IR_UBFE:
  case IR_SBFE:
  case IR_SLOT:
  case IR_PUT_LANE:
  case IR_GET_LANE:
  case IR_APERTURE: return "w";
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR:
  case IR_READ_LANE: return "xxw";
  case IR_FSHL:
  case IR_FSHR: return "xxxw";
  case IR_WRITE_LANE: return "xxwx";
  case IR_ICMP: return "1x";
  case IR_SELECT: return "x1x";
  case IR_PICK: return "xwx";
  case IR_LDEXP:
  case IR_TRIG_PREOP: return "ffw";
  case IR_FREXP_EXP: return "wf";
  case IR_FCMP: return "1f";
  case IR_FCLASS: return "1fw";
  case IR_FCONVERT: return "g";
  case IR_TO_BFLOAT: return "hW";
  case IR_FPTOSI:
  case IR_FPTOUI: return "?g";
  case IR_SITOFP:
  case IR_UITOFP: return "g?";
  case IR_DIV_SCALE: return "f1f";
  case IR_DIV_FMAS: return "ffff1";
  case IR_SYMBOL:
  case IR_ALLOCA:
  case IR_CAST_SPACE: return "W";
  case IR_BALLOT: return "W1";
  case IR_EXPORT:
  case IR_IN_LANES:
  case IR_SET_INACTIVE: return "w";
  case IR_INTERPOLATE: return "gw";
  case IR_KEEP_ALIVE:
  case IR_IS_ALIVE:
  case IR_ANY_IN_QUAD:
  case IR_ENTER_LANES:
  case IR_NARROW_LANES: return "1";
  case IR_LEAVE_LANES: return "w1w";
  case IR_LOAD:
  case IR_STORE: return "b";
  case IR_ATOMIC:
  case IR_CMPXCHG: return "xWx";
  case IR_MEMCPY:
  case IR_MEMMOVE: return "WW?";
  case IR_MEMSET: return "Wb?";
  default: return ir_traits(inst) & IR_FLOAT_MATH ? "f" : "x";
  }
}

static bool is_float_width(unsigned bits) { return bits == 16 || bits == 32 || bits == 64; }
static bool is_address_width(unsigned bits) { return bits == 32 || bits == 64; }

static const uint8_t interpolation_sources[IR_INTERP_COUNT] = {2, 3, 1, 2, 3, 1, 1, 3, 3, 3, 3, 3, 3};

static bool fits_letter(char letter, unsigned bits, unsigned *common) {
  switch (letter) {
  case 'x':
  case 'f':
    if (!*common) *common = bits;
    return bits == *common && (letter == 'x' || is_float_width(bits));
  case '1': return bits == 1;
  case 'h': return bits == 16;
  case 'w': return bits == 32;
  case 'W': return is_address_width(bits);
  case 'g': return is_float_width(bits);
  case 'b': return bits % 8 == 0;
  default: return true;
  }
}

static bool has_right_widths(const ir_function *f, const ir_inst *inst) {
  const char *letter = widths_of(inst);
  unsigned common = 0;
  for (unsigned i = 0; i < (unsigned)inst->def_count + inst->src_count; i++, letter += letter[1] != 0) {
    unsigned bits = ir_bits(f, inst->operands[i].value);
    if (!bits || !fits_letter(*letter, bits, &common)) return false;
  }
  return true;
}

static uint64_t total_bits(const ir_function *f, const ir_operand *operands, unsigned count) {
  uint64_t bits = 0;
  for (unsigned i = 0; i < count; i++) bits += ir_bits(f, operands[i].value);
  return bits;
}

typedef struct operand_run {
  const ir_function *f;
  const ir_operand *next, *end;
} operand_run;

static bool take_leaves(operand_run *run, const ir_type *type) {
  if (type->leaves > run->end - run->next) return false;
  if (ir_type_is_scalar(type)) return ir_bits(run->f, run->next++->value) == type->bits;
  for (uint32_t i = 0; type->leaves && i < type->count; i++) {
    if (!take_leaves(run, type->element ? type->element : type->members[i])) return false;
  }
  return true;
}

static bool are_leaves_of(const ir_function *f, const ir_operand *operands, unsigned count,
                          const ir_param *params, uint32_t param_count) {
  operand_run run = {f, operands, operands + count};
  for (uint32_t i = 0; i < param_count; i++) {
    if (!take_leaves(&run, params[i].type)) return false;
  }
  return run.next == run.end;
}

static const char *unless(bool holds, const char *fault) { return holds ? NULL : fault; }

/* Once the ABI is lowered, operands follow the layout instead of the signature. */
static bool follows_signature(const ir_function *f, const ir_inst *inst) {
  const ir_signature *signature = inst->op == IR_CALL ? inst->call->signature : f->signature;
  if (!signature || f->properties & IR_HAS_ABI) return true;
  if (inst->op == IR_RETURN) return are_leaves_of(f, ir_srcs(inst), inst->src_count, &signature->result, 1);
  if (inst->op == IR_PARAMS)
    return are_leaves_of(f, ir_defs(inst), inst->def_count, signature->params, signature->param_count);
  return are_leaves_of(f, ir_defs(inst), inst->def_count, &signature->result, 1) &&
         are_leaves_of(f, ir_srcs(inst) + 1, inst->src_count - 1, signature->params, signature->param_count);
}

static const char *signature_fault(const ir_function *f, const ir_inst *inst) {
  if (inst->op == IR_PARAMS && (inst->prev || inst->block->index)) return "params are not first";
  if (inst->op == IR_CALL) {
    if (!inst->call || !inst->src_count) return "a call needs a signature and a target";
    uint32_t callee = inst->call->callee;
    if (callee && (callee > f->module->symbols.count || !f->module->symbols.at[callee - 1].function))
      return "the callee is no function";
  }
  return unless(follows_signature(f, inst), "the operands are not the signature's leaves");
}

static const char *image_fault(const ir_inst *inst) {
  unsigned channels = count_ones(inst->image.dmask);
  if (inst->image.dim > IR_DIM_2D_MSAA_ARRAY || !channels || inst->image.dmask > 15)
    return "no such image access";
  if (inst->image.variant & IR_IMAGE_GATHER) channels = 4;
  bool stores = inst->op == IR_IMAGE_STORE;
  unsigned before_address = 8 + (inst->op == IR_IMAGE_SAMPLE ? 4 : 0) + (stores ? channels : 0);
  return unless(inst->src_count > before_address && inst->def_count == (stores ? 0 : channels),
                "the wrong number of operands");
}

static bool is_valid_memory(ir_memory memory) {
  return memory.ordering <= IR_SEQ_CST && memory.scope <= IR_SCOPE_SYSTEM && memory.align_log2 <= 32;
}

static const char *field_fault(const ir_function *f, const ir_inst *inst) {
  static const char bad_imm[] = "the immediate is out of range";
  switch (inst->op) {
  case IR_PARAMS:
  case IR_CALL:
  case IR_RETURN: return signature_fault(f, inst);
  case IR_COLLECT:
  case IR_SPLIT:
    return unless(total_bits(f, ir_defs(inst), inst->def_count) ==
                      total_bits(f, ir_srcs(inst), inst->src_count),
                  "the pieces do not add up to the whole");
  case IR_ZEXT:
  case IR_SEXT: return unless(ir_bits(f, ir_def(inst, 0)) > ir_bits(f, ir_src(inst, 0)), "it does not widen");
  case IR_TRUNC:
    return unless(ir_bits(f, ir_def(inst, 0)) < ir_bits(f, ir_src(inst, 0)), "it does not narrow");
  case IR_PICK: return unless(inst->src_count > 1, "there is nothing to pick");
  case IR_ICMP: return unless(inst->imm <= IR_SLE, bad_imm);
  case IR_FCMP: return unless(inst->imm <= IR_ANY_RELATION, bad_imm);
  case IR_ATOMIC: return unless(inst->imm < IR_ATOMIC_COUNT, bad_imm);
  case IR_INPUT: return unless(inst->imm < IR_INPUT_COUNT, bad_imm);
  case IR_ALLOCA: return unless(is_power_of_two(inst->imm), bad_imm);
  case IR_SYMBOL: return unless(inst->imm < f->module->symbols.count, "no such symbol");
  case IR_SLOT: return unless(inst->imm < f->slots.count, "no such slot");
  case IR_LOAD:
  case IR_STORE:
    return unless(inst->def_count + inst->src_count > 1 && is_address_width(ir_bits(f, ir_src(inst, 0))),
                  "an access needs an address and a value");
  case IR_MEMCPY:
  case IR_MEMMOVE: return unless(is_valid_memory(inst->source_memory), "no such memory");
  case IR_IMAGE_SAMPLE:
  case IR_IMAGE_LOAD:
  case IR_IMAGE_STORE:
  case IR_IMAGE_SIZE: return image_fault(inst);
  case IR_EXPORT:
    return unless(inst->src_count == 4 + !!(inst->imm & IR_EXPORT_ROW), "an export has four values");
  case IR_INTERPOLATE:
    return unless(inst->imm < IR_INTERP_COUNT && inst->src_count == interpolation_sources[inst->imm],
                  "no such interpolation");
  case IR_LEAVE_LANES:
    return unless(inst->def_count == 1 && inst->src_count == 2, "it takes lanes and one value");
  case IR_INTRINSIC: return unless(inst->name, "an intrinsic needs a name");
  case IR_COPY:
  case IR_SPILL:
  case IR_RELOAD: return "the opcode is for machine code";
  default: return NULL;
  }
}

const char *ir_operation_fault(const ir_function *f, const ir_inst *inst) {
  const ir_op_info *info = &ir_generic_ops[inst->op];
  if ((info->src_count >= 0 && inst->src_count != info->src_count) ||
      (info->def_count >= 0 && inst->def_count != info->def_count))
    return "the wrong number of operands";
  if (!has_right_widths(f, inst)) return "an operand has the wrong width";
  if (!is_valid_memory(inst->memory)) return "no such memory";
  return field_fault(f, inst);
}
