/* The rules that ir/ops.h states for each generic opcode. */
#include "ir/intrinsic.h"
#include "ir/resource.h"
#include "ir/type.h"
#include "ir/verify.h"

/* A letter for each result and then each source; the last one repeats. An opcode with no letters has "f"
 * if it is float math, and else "x".
 *   x  any width, the same for every x        1  1 bit          ?  any width
 *   f  like x, and that of a float            w  32 bits        g  that of any float
 *   W  32 or 64 bits                          b  whole bytes    h  16 bits
 *   p  that of a pointer to memory */
static const char widths[IR_GENERIC_OP_COUNT][sizeof "ffff1"] = {
    [IR_COLLECT] = "?",        [IR_SPLIT] = "?",
    [IR_PARAMS] = "?",         [IR_CALL] = "?",
    [IR_RETURN] = "?",         [IR_ZEXT] = "?",
    [IR_SEXT] = "?",           [IR_TRUNC] = "?",
    [IR_IMAGE_SAMPLE] = "?",   [IR_IMAGE_LOAD] = "?",
    [IR_IMAGE_STORE] = "?",    [IR_IMAGE_SIZE] = "?",
    [IR_BUFFER_LOAD] = "?",    [IR_BUFFER_STORE] = "?",
    [IR_TARGET_PURE] = "?",    [IR_TARGET_CONVERGENT] = "?",
    [IR_TARGET_EFFECT] = "?",  [IR_INPUT] = "?",
    [IR_INTRINSIC] = "?",      [IR_BRANCH] = "1",
    [IR_UMUL24] = "w",         [IR_SMUL24] = "w",
    [IR_FIND_HIGH] = "w",      [IR_FIND_LOW] = "w",
    [IR_FIND_SIGN] = "w",      [IR_UBFE] = "w",
    [IR_SBFE] = "w",           [IR_IMAGE_ATOMIC] = "w",
    [IR_BUFFER_ATOMIC] = "w",  [IR_BUFFER_TO_LDS] = "w",
    [IR_SLOT] = "w",           [IR_PUT_LANE] = "w",
    [IR_GET_LANE] = "w",       [IR_APERTURE] = "w",
    [IR_SHL] = "xxw",          [IR_LSHR] = "xxw",
    [IR_ASHR] = "xxw",         [IR_READ_LANE] = "xxw",
    [IR_FSHL] = "xxxw",        [IR_FSHR] = "xxxw",
    [IR_WRITE_LANE] = "xxwx",  [IR_ICMP] = "1x",
    [IR_SELECT] = "x1x",       [IR_PICK] = "xwx",
    [IR_LDEXP] = "ffw",        [IR_TRIG_PREOP] = "ffw",
    [IR_FREXP_EXP] = "wf",     [IR_FCMP] = "1f",
    [IR_FCLASS] = "1fw",       [IR_FCONVERT] = "g",
    [IR_TO_BFLOAT] = "hW",     [IR_FPTOSI] = "?g",
    [IR_FPTOUI] = "?g",        [IR_SITOFP] = "g?",
    [IR_UITOFP] = "g?",        [IR_DIV_SCALE] = "f1f",
    [IR_DIV_FMAS] = "ffff1",   [IR_SYMBOL] = "W",
    [IR_ALLOCA] = "W",         [IR_CAST_SPACE] = "W",
    [IR_GLOBAL_TO_LDS] = "Ww", [IR_BALLOT] = "W1",
    [IR_EXPORT] = "w",         [IR_IN_LANES] = "w",
    [IR_SET_INACTIVE] = "w",   [IR_INTERPOLATE] = "gw",
    [IR_KEEP_ALIVE] = "1",     [IR_IS_ALIVE] = "1",
    [IR_ANY_IN_QUAD] = "1",    [IR_ENTER_LANES] = "1",
    [IR_NARROW_LANES] = "1",   [IR_LEAVE_LANES] = "w1w",
    [IR_LOAD] = "b",           [IR_STORE] = "b",
    [IR_ATOMIC] = "xpx",       [IR_CMPXCHG] = "xpx",
    [IR_MEMCPY] = "pp?",       [IR_MEMMOVE] = "pp?",
    [IR_MEMSET] = "pb?",
};

static bool is_float_width(unsigned bits) { return bits == 16 || bits == 32 || bits == 64; }
static bool is_address_width(unsigned bits) { return bits == 32 || bits == 64; }
static bool is_pointer_width(unsigned bits) {
  return is_address_width(bits) || bits == IR_BUFFER_POINTER_BITS;
}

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
  case 'p': return is_pointer_width(bits);
  case 'g': return is_float_width(bits);
  case 'b': return bits % 8 == 0;
  default: return true;
  }
}

static bool has_one_width(const ir_function *f, const ir_inst *inst, bool is_float) {
  unsigned count = (unsigned)inst->def_count + inst->src_count;
  if (!count) return true;
  unsigned bits = ir_bits(f, inst->operands[0].value);
  for (unsigned i = 1; i < count; i++) {
    if (ir_bits(f, inst->operands[i].value) != bits) return false;
  }
  return bits == 32 || (is_float ? is_float_width(bits) : bits != 0);
}

static bool fits_letters(const ir_function *f, const ir_inst *inst, const char *letter) {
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

OUT_OF_LINE static const char *signature_fault(const ir_function *f, const ir_inst *inst) {
  if (inst->op == IR_PARAMS && (inst->prev || inst->block->index)) return "params are not first";
  if (inst->op == IR_CALL) {
    if (!inst->call || !inst->src_count) return "a call needs a signature and a target";
    uint32_t callee = inst->call->callee;
    if (callee && (callee > f->module->symbols.count || !f->module->symbols.at[callee - 1].function))
      return "the callee is no function";
  }
  return unless(follows_signature(f, inst), "the operands are not the signature's leaves");
}

/* Channels have one width, of 16 or 32 bits, or of 8 where `may_be_byte`. */
static bool are_channels(const ir_function *f, const ir_operand *values, unsigned count, bool may_be_byte) {
  unsigned bits = count ? ir_bits(f, values->value) : 0;
  for (unsigned i = 1; i < count; i++) {
    if (ir_bits(f, values[i].value) != bits) return false;
  }
  return bits == 32 || bits == 16 || (bits == 8 && may_be_byte);
}

static bool are_dwords(const ir_function *f, const ir_operand *values, unsigned count) {
  return !count || (are_channels(f, values, count, false) && ir_bits(f, values->value) == 32);
}

static bool is_valid_atomic(unsigned atomic, unsigned data_dwords, unsigned result_dwords) {
  return atomic < IR_RESOURCE_ATOMIC_COUNT && (result_dwords == 1 || result_dwords == 2) &&
         data_dwords == (atomic == IR_ATOMIC_COMPARE_SWAP ? 2 : 1) * result_dwords;
}

OUT_OF_LINE static const char *image_fault(const ir_function *f, const ir_inst *inst) {
  static const char miscount[] = "the wrong number of operands";
  ir_image image = inst->image;
  unsigned channels = count_ones(image.dmask);
  if (image.dim > IR_DIM_2D_MSAA_ARRAY || !channels || image.dmask > 15) return "no such image access";
  if (image.variant & IR_IMAGE_GATHER) channels = 4;
  bool stores = inst->op == IR_IMAGE_STORE, updates = inst->op == IR_IMAGE_ATOMIC;
  unsigned has_status = (image.variant & IR_IMAGE_STATUS) != 0;
  unsigned descriptors = inst->op == IR_IMAGE_SAMPLE ? 12 : 8;
  unsigned before_address = descriptors + (stores || updates ? channels : 0);
  if (inst->src_count <= before_address || inst->src_count > before_address + 12 ||
      (has_status && (stores || updates)))
    return miscount;
  if (updates) return unless(is_valid_atomic(image.atomic, channels, inst->def_count), miscount);
  if (inst->def_count != (stores ? 0 : channels + has_status)) return miscount;
  return unless(are_dwords(f, ir_srcs(inst), descriptors) &&
                    are_dwords(f, ir_srcs(inst) + before_address, inst->src_count - before_address) &&
                    are_channels(f, stores ? ir_srcs(inst) + descriptors : ir_defs(inst), channels, false),
                "an operand has the wrong width");
}

OUT_OF_LINE static const char *buffer_fault(const ir_function *f, const ir_inst *inst) {
  static const char fault[] = "no such buffer access";
  bool loads = inst->op == IR_BUFFER_LOAD, has_format = inst->imm & IR_BUFFER_FORMATTED;
  unsigned has_status = (inst->imm & IR_BUFFER_STATUS) != 0;
  if (inst->src_count < IR_BUFFER_DATA || !are_dwords(f, ir_srcs(inst), IR_BUFFER_DATA)) return fault;
  if (loads ? inst->def_count <= has_status : inst->imm & (IR_BUFFER_STATUS | IR_BUFFER_SCALAR)) return fault;
  if ((inst->imm & IR_BUFFER_TYPED) && (!has_format || ir_buffer_detail(inst) > INT8_MAX)) return fault;
  unsigned count = loads ? inst->def_count - has_status : inst->src_count - (unsigned)IR_BUFFER_DATA;
  if (inst->op == IR_BUFFER_ATOMIC)
    return unless(is_valid_atomic(ir_buffer_detail(inst), count, inst->def_count), fault);
  const ir_operand *data = loads ? ir_defs(inst) : ir_srcs(inst) + IR_BUFFER_DATA;
  return unless(are_channels(f, data, count, !has_format) && (count <= 4 || !(has_format || has_status)) &&
                    (has_format || count == 1 || are_dwords(f, data, count)),
                fault);
}

OUT_OF_LINE static const char *target_fault(const ir_function *f, const ir_inst *inst) {
  if (inst->imm >= INTRINSIC_COUNT || ir_intrinsics[inst->imm].op != inst->op) return "no such intrinsic";
  for (unsigned i = 0; i < (unsigned)inst->def_count + inst->src_count; i++) {
    if (ir_bits(f, inst->operands[i].value) > 32) return "an operand has the wrong width";
  }
  return NULL;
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
    return unless(inst->def_count + inst->src_count > 1 && is_pointer_width(ir_bits(f, ir_src(inst, 0))),
                  "an access needs an address and a value");
  case IR_MEMCPY:
  case IR_MEMMOVE: return unless(is_valid_memory(inst->source_memory), "no such memory");
  case IR_IMAGE_SAMPLE:
  case IR_IMAGE_LOAD:
  case IR_IMAGE_STORE:
  case IR_IMAGE_ATOMIC:
  case IR_IMAGE_SIZE: return image_fault(f, inst);
  case IR_EXPORT:
    return unless(inst->src_count == 4 + !!(inst->imm & IR_EXPORT_ROW), "an export has four values");
  case IR_INTERPOLATE:
    return unless(inst->imm < IR_INTERP_COUNT && inst->src_count == interpolation_sources[inst->imm],
                  "no such interpolation");
  case IR_LEAVE_LANES:
    return unless(inst->def_count == 1 && inst->src_count == 2, "it takes lanes and one value");
  case IR_BUFFER_LOAD:
  case IR_BUFFER_STORE:
  case IR_BUFFER_ATOMIC: return buffer_fault(f, inst);
  case IR_TARGET_PURE:
  case IR_TARGET_CONVERGENT:
  case IR_TARGET_EFFECT: return target_fault(f, inst);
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
  const char *letters = widths[inst->op];
  if (*letters ? !fits_letters(f, inst, letters) : !has_one_width(f, inst, info->traits & IR_FLOAT_MATH))
    return "an operand has the wrong width";
  if (!is_valid_memory(inst->memory)) return "no such memory";
  return field_fault(f, inst);
}
