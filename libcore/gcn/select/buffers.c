/* Buffer instructions: plain, with a format, atomic, and through the scalar cache. */
#include "gcn/select/intrinsics.h"

enum { VECTOR_DWORDS = 4, SCALAR_DWORDS = 16 };

#define SIZES(prefix) {prefix##_B32, prefix##_B64, prefix##_B96, prefix##_B128}
#define CHANNELS(prefix) {prefix##_FORMAT_X, prefix##_FORMAT_XY, prefix##_FORMAT_XYZ, prefix##_FORMAT_XYZW}

/* By whether it stores. */
static const uint16_t plain_ops[2][VECTOR_DWORDS] = {SIZES(ISA_BUFFER_LOAD), SIZES(ISA_BUFFER_STORE)};
static const uint16_t small_ops[2][2] = {{ISA_BUFFER_LOAD_U8, ISA_BUFFER_LOAD_U16},
                                         {ISA_BUFFER_STORE_B8, ISA_BUFFER_STORE_B16}};
/* Then by whether it is typed, and whether channels have 16 bits. */
static const uint16_t format_ops[2][2][2][VECTOR_DWORDS] = {
    {{CHANNELS(ISA_BUFFER_LOAD), CHANNELS(ISA_BUFFER_LOAD_D16)},
     {CHANNELS(ISA_TBUFFER_LOAD), CHANNELS(ISA_TBUFFER_LOAD_D16)}},
    {{CHANNELS(ISA_BUFFER_STORE), CHANNELS(ISA_BUFFER_STORE_D16)},
     {CHANNELS(ISA_TBUFFER_STORE), CHANNELS(ISA_TBUFFER_STORE_D16)}},
};

/* A byte offset as a register, which may be absent, and an immediate. */
typedef struct split_offset {
  ir_operand variable;
  int32_t constant;
} split_offset;

/* What does not fit the immediate is round, so that neighbours can share it. */
static split_offset match_offset(selector *s, chip_access access, unsigned added) {
  ir_value whole = ir_src(s->inst, IR_BUFFER_OFFSET);
  uint32_t constant = (uint32_t)s->inst->offset + added;
  ir_operand variable = operand_of(s, whole);
  const ir_inst *add = visible_def(s, whole, IR_ADD);
  /* The scalar unit does not wrap the sum. */
  bool can_split = add && ir_is_const(s->g, ir_src(add, 1)) &&
                   (access == ACCESS_BUFFER || (add->flags & IR_NO_UNSIGNED_WRAP));
  if (!ir_def_of(s->g, whole)) {
    constant += ir_is_const(s->g, whole) ? (uint32_t)ir_const_value(s->g, whole) : 0;
    variable = number(s, 0);
  } else if (can_split && ir_const_value(s->g, ir_src(add, 1)) <= (uint64_t)s->chip->offsets[access].max) {
    constant += (uint32_t)ir_const_value(s->g, ir_src(add, 1));
    variable = operand_of(s, ir_src(add, 0));
  }
  uint32_t kept = constant & (uint32_t)low_bits(floor_log2((uint64_t)s->chip->offsets[access].max + 1));
  bool is_alone = is_number(s, variable, 0) && kept == constant;
  if ((int32_t)constant < 0) kept = 0;
  if (access != ACCESS_BUFFER && (kept % 4 || !(is_alone || chip_has(s->chip, FEATURE_SMEM_TWO_OFFSETS))))
    kept = 0;
  variable = add32(s, variable, number(s, constant - kept));
  return (split_offset){is_number(s, variable, 0) ? GCN_ABSENT : variable, (int32_t)kept};
}

static ir_operand scalar_offset(selector *s) {
  ir_operand offset = source(s, IR_BUFFER_SCALAR_OFFSET);
  if (is_number(s, offset, 0) || ir_is_undef(s->f, offset.value)) return GCN_ABSENT;
  bool is_inline = is_constant(s, offset) && chip_has(s->chip, FEATURE_BUFFER_CONSTANT_OFFSET) &&
                   isa_is_inline_constant(s->chip, ISA_B32, ir_const_value(s->f, offset.value));
  return is_inline ? offset : in_bank(s, offset, IR_BANK_SCALAR);
}

static ir_operand vector_address(selector *s, ir_operand offset) {
  if (!(s->inst->imm & IR_BUFFER_INDEXED)) return in_bank(s, offset, IR_BANK_VECTOR);
  ir_operand parts[] = {source(s, IR_BUFFER_INDEX), offset};
  return collect_dwords(s, offset.value ? 2 : 1, parts, IR_BANK_VECTOR);
}

static ir_operand descriptor(selector *s) {
  return source_tuple(s, 0, IR_BUFFER_DESCRIPTOR_DWORDS, IR_BANK_SCALAR);
}

void buffer_address(selector *s, ir_operand offset, ir_operand *srcs) {
  srcs[ISA_ADDRESS] = vector_address(s, offset);
  srcs[ISA_BASE] = descriptor(s);
  srcs[ISA_OFFSET] = scalar_offset(s);
}

/* Returns the result, which is absent if `dwords` is 0. */
static ir_operand emit_vector_access(selector *s, isa_op op, unsigned added, unsigned dwords,
                                     ir_operand data) {
  uint32_t form = s->inst->imm;
  if (!has_op(s, op)) refuse(s, arena_format(ir_scratch(s->f), "an access that needs %s", isa_name(op)));
  split_offset offset = match_offset(s, ACCESS_BUFFER, added);
  ir_operand srcs[ISA_DATA + 1] = {[ISA_DATA] = data};
  buffer_address(s, offset.variable, srcs);
  if (form & IR_BUFFER_STATUS) srcs[ISA_DATA] = cleared_result(s, dwords);
  ir_operand result = dwords ? gcn_new_result(s->f, IR_BANK_VECTOR, dwords) : GCN_ABSENT;
  ir_inst *inst = gcn_emit(&s->b, op, dwords > 0, &result, ISA_DATA + (srcs[ISA_DATA].value != 0), srcs);
  inst->imm = (offset.variable.value ? ISA_OFFEN : 0) | (form & IR_BUFFER_INDEXED ? ISA_IDXEN : 0) |
              (form & IR_BUFFER_STATUS ? ISA_TFE : 0) |
              cache_policy(s, form, s->inst->op == IR_BUFFER_ATOMIC);
  inst->offset = offset.constant;
  if (form & IR_BUFFER_TYPED) inst->offset |= (int32_t)(ir_buffer_detail(s->inst) << GCN_TOP_BYTE_SHIFT);
  inst->memory = s->inst->memory;
  if (data.value) inst->flags |= IR_MUST_STAY;
  return result;
}

static bool stores(const selector *s) { return s->inst->op == IR_BUFFER_STORE; }
static bool has_status(const selector *s) { return s->inst->imm & IR_BUFFER_STATUS; }

static unsigned value_count(const selector *s) {
  return stores(s) ? s->inst->src_count - (unsigned)IR_BUFFER_DATA
                   : s->inst->def_count - (unsigned)has_status(s);
}

static unsigned value_bits(const selector *s) {
  return stores(s) ? source_bits(s, IR_BUFFER_DATA) : result_bits(s);
}

/* One instruction does all of it. */
static void access_channels(selector *s, isa_op op) {
  if (stores(s)) {
    emit_vector_access(s, op, 0, 0, channel_tuple(s, IR_BUFFER_DATA, value_count(s)));
    return;
  }
  define_channels(s, emit_vector_access(s, op, 0, channel_dwords(s, has_status(s)), GCN_ABSENT),
                  has_status(s));
}

static void define_dwords(selector *s, unsigned first, ir_operand loaded) {
  ir_operand dwords[SCALAR_DWORDS];
  split_dwords(s, loaded, dwords);
  for (unsigned i = 0; i < dwords_of(s, loaded) && first + i < s->inst->def_count; i++)
    define(s, ir_def(s->inst, first + i), dwords[i]);
}

static void access_dwords(selector *s) {
  const uint16_t *ops = plain_ops[stores(s)];
  for (unsigned done = 0, count = 0, total = value_count(s); done < total; done += count) {
    count = MIN(total - done, VECTOR_DWORDS);
    while (count > 1 && !has_op(s, ops[count - 1])) count--;
    ir_operand data = stores(s) ? source_tuple(s, IR_BUFFER_DATA + done, count, IR_BANK_VECTOR) : GCN_ABSENT;
    ir_operand loaded = emit_vector_access(s, ops[count - 1], 4 * done, stores(s) ? 0 : count, data);
    if (loaded.value) define_dwords(s, done, loaded);
  }
}

static void load_scalar_piece(selector *s, isa_op op, unsigned first) {
  split_offset offset = match_offset(s, ACCESS_SMEM_BUFFER, 4 * first);
  ir_operand base = descriptor(s);
  ir_operand result = gcn_new_result(s->f, IR_BANK_SCALAR, isa_info_of(op)->defs[0].dwords);
  ir_inst *inst = GCN_EMIT(&s->b, op, result, GCN_ABSENT, base, in_bank(s, offset.variable, IR_BANK_SCALAR));
  unsigned policy =
      s->inst->imm & (chip_has(s->chip, FEATURE_CACHE_SCOPES) ? 3 | ISA_SCOPE_MASK : ISA_GLC | ISA_DLC);
  inst->imm = chip_has(s->chip, FEATURE_SMEM_DWORD_OFFSETS) ? 0 : cache_policy(s, policy, false);
  inst->offset = offset.constant;
  inst->memory = s->inst->memory;
  define_dwords(s, first, result);
}

/* The range check makes it safe to read too much. */
static void load_scalars(selector *s) {
  static const uint16_t ops[] = {ISA_S_BUFFER_LOAD_B32, ISA_S_BUFFER_LOAD_B64, ISA_S_BUFFER_LOAD_B128,
                                 ISA_S_BUFFER_LOAD_B256, ISA_S_BUFFER_LOAD_B512};
  if (result_bits(s) < 32) {
    load_scalar_piece(s, result_bits(s) == 8 ? ISA_S_BUFFER_LOAD_U8 : ISA_S_BUFFER_LOAD_U16, 0);
    return;
  }
  for (unsigned done = 0; done < s->inst->def_count; done += SCALAR_DWORDS) {
    unsigned count = MIN(s->inst->def_count - done, SCALAR_DWORDS);
    bool is_triple = count == 3 && has_op(s, ISA_S_BUFFER_LOAD_B96);
    load_scalar_piece(s, is_triple ? ISA_S_BUFFER_LOAD_B96 : ops[floor_log2(2 * count - 1)], done);
  }
}

static void update(selector *s) {
  unsigned atomic = ir_buffer_detail(s->inst);
  isa_op op = buffer_atomic_opcode(atomic, 32U * s->inst->def_count);
  bool returns = has_used_result(s);
  if (op == ISA_INVALID) refuse(s, "this atomic operation on a buffer");
  if (returns && has_op(s, op) && !isa_atomic_can_return(s->chip, op))
    refuse(s, arena_format(ir_scratch(s->f), "the result of %s", isa_name(op)));
  unsigned dwords = s->inst->src_count - (unsigned)IR_BUFFER_DATA;
  ir_operand data = source_tuple(s, IR_BUFFER_DATA, dwords, IR_BANK_VECTOR);
  data.flags = returns ? IR_TIED : 0;
  ir_operand old = emit_vector_access(s, op, 0, returns ? dwords : 0, data);
  if (returns) define_dwords(s, 0, old);
}

static bool can_be_scalar_load(const selector *s) {
  return (s->inst->imm & IR_BUFFER_SCALAR) && !ir_info(s->g, ir_def(s->inst, 0))->divergent &&
         (result_bits(s) == 32 || chip_has(s->chip, FEATURE_SUBDWORD_SCALAR_LOADS));
}

void select_buffer(selector *s) {
  uint32_t form = s->inst->imm;
  if (s->inst->op == IR_BUFFER_ATOMIC) {
    update(s);
  } else if (form & IR_BUFFER_FORMATTED) {
    access_channels(
        s, format_ops[stores(s)][(form & IR_BUFFER_TYPED) != 0][value_bits(s) == 16][value_count(s) - 1]);
  } else if (can_be_scalar_load(s)) {
    load_scalars(s);
  } else if (value_bits(s) < 32) {
    access_channels(s, small_ops[stores(s)][value_bits(s) == 16]);
  } else if (has_status(s)) {
    access_channels(s, plain_ops[0][value_count(s) - 1]);
  } else {
    access_dwords(s);
  }
}
