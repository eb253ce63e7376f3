/* Accesses to constant, global and local memory, and barriers. */
#include "r600/select/selector.h"

enum { ELEMENT_BYTES = 16, MAX_FETCH_OFFSET = 0xffff, WAVES_PER_ENGINE = 256, LANES_PER_WAVE = 64 };
enum { WAVE_ID = 231, ENGINE_ID = 233 }; /* ALU sources */

typedef struct atomic_ops {
  r600_op local, local_returning;
  r600_op global, global_returning;
} atomic_ops;

static const atomic_ops atomics[IR_ATOMIC_COUNT + 1] = {
    [IR_ATOMIC_XCHG] = {R600_LDS_WRITE, R600_LDS_XCHG_RET, R600_RAT_STORE_RAW, R600_RAT_XCHG_RTN},
    [IR_ATOMIC_ADD] = {R600_LDS_ADD, R600_LDS_ADD_RET, R600_RAT_ADD, R600_RAT_ADD_RTN},
    [IR_ATOMIC_SUB] = {R600_LDS_SUB, R600_LDS_SUB_RET, R600_RAT_SUB, R600_RAT_SUB_RTN},
    [IR_ATOMIC_AND] = {R600_LDS_AND, R600_LDS_AND_RET, R600_RAT_AND, R600_RAT_AND_RTN},
    [IR_ATOMIC_OR] = {R600_LDS_OR, R600_LDS_OR_RET, R600_RAT_OR, R600_RAT_OR_RTN},
    [IR_ATOMIC_XOR] = {R600_LDS_XOR, R600_LDS_XOR_RET, R600_RAT_XOR, R600_RAT_XOR_RTN},
    [IR_ATOMIC_SMIN] = {R600_LDS_MIN_INT, R600_LDS_MIN_INT_RET, R600_RAT_MIN_INT, R600_RAT_MIN_INT_RTN},
    [IR_ATOMIC_SMAX] = {R600_LDS_MAX_INT, R600_LDS_MAX_INT_RET, R600_RAT_MAX_INT, R600_RAT_MAX_INT_RTN},
    [IR_ATOMIC_UMIN] = {R600_LDS_MIN_UINT, R600_LDS_MIN_UINT_RET, R600_RAT_MIN_UINT, R600_RAT_MIN_UINT_RTN},
    [IR_ATOMIC_UMAX] = {R600_LDS_MAX_UINT, R600_LDS_MAX_UINT_RET, R600_RAT_MAX_UINT, R600_RAT_MAX_UINT_RTN},
    [IR_ATOMIC_COUNT] = {R600_LDS_CMP_STORE, R600_LDS_CMP_XCHG_RET, R600_RAT_CMPXCHG_INT,
                         R600_RAT_CMPXCHG_INT_RTN},
};

static const atomic_ops *atomic_of(const ir_inst *inst) {
  return &atomics[inst->op == IR_CMPXCHG ? IR_ATOMIC_COUNT : inst->imm];
}

static bool is_result_used(const selector *s) { return ir_info(s->g, ir_def(s->inst, 0))->uses; }

static unsigned value_count(const selector *s) {
  return s->inst->op == IR_LOAD ? s->inst->def_count : s->inst->src_count - 1U;
}

static unsigned value_bits(const selector *s) {
  return ir_bits(s->g, s->inst->op == IR_LOAD ? ir_def(s->inst, 0) : ir_src(s->inst, 1));
}

static ir_operand address_at(selector *s, uint32_t bytes) {
  return r600_add(s, source(s, 0), (uint32_t)s->inst->offset + bytes);
}

ir_operand r600_bit_position(selector *s) {
  if (s->inst->memory.align_log2 >= 2) return number(s, 0);
  ir_known known = ir_known_bits(s->g, ir_src(s->inst, 0));
  if (((known.zeros | known.ones) & 3) == 3)
    return number(s, ((uint32_t)known.ones + (uint32_t)s->inst->offset) % 4 * 8);
  ir_operand address = r600_add(s, source(s, 0), (uint32_t)s->inst->offset % 4);
  return R600_ALU(s, R600_LSHL_INT, address, number(s, 3));
}

/* Loads. */

static ir_inst *emit_fetch(selector *s, r600_access access, unsigned count, ir_operand address,
                           uint32_t offset) {
  address = r600_in_register(s, address);
  ir_inst *fetch = r600_insert(&s->b, R600_P_FETCH, count, 1, &address);
  fetch->imm = access.imm;
  fetch->offset = (int32_t)offset;
  return fetch;
}

static bool read_through_cache(selector *s, unsigned bank) {
  uint32_t at = (uint32_t)s->inst->offset;
  if (!is_number(s, r600_peel_constant(s, source(s, 0), &at))) return false;
  if (at + 4ULL * value_count(s) > R600_CONSTANT_BUFFER_BYTES) return false;
  for (unsigned i = 0; i < value_count(s); i++) {
    ir_operand dword = r600_named_operand(s, R600_P_CONSTANT, bank, (int32_t)(at / 4 + i));
    define(s, i, at % 4 ? R600_ALU(s, R600_LSHR_INT, dword, number(s, at % 4 * 8)) : dword);
  }
  return true;
}

static void fetch_values(selector *s, unsigned resource) {
  const ir_inst *load = s->inst;
  bool is_ordered = resource == R600_BUFFER_GLOBAL && load->memory.space == IR_SPACE_GLOBAL &&
                    (ir_has_effect(load) || !(load->memory.flags & (IR_INVARIANT | IR_UNCLOBBERED)));
  unsigned base = r600_of(s->f)->stage == ABI_STAGE_KERNEL ? 0 : R600_BUFFER_SHADER_BASE;
  for (unsigned first = 0, count; first < load->def_count; first += count) {
    count = MIN(load->def_count - first, R600_CHANNELS);
    uint32_t offset = (uint32_t)load->offset + 4 * first;
    bool fits = offset <= MAX_FETCH_OFFSET;
    r600_access access = {.resource = (uint8_t)(base + resource),
                          .size = (uint8_t)(count * value_bits(s) / 8)};
    ir_inst *fetch =
        emit_fetch(s, access, count, fits ? source(s, 0) : address_at(s, 4 * first), fits ? offset : 0);
    /* Even a load that no earlier store can reach must stay ahead of later ones. */
    if (resource == R600_BUFFER_GLOBAL && !(load->memory.flags & IR_INVARIANT)) fetch->memory = load->memory;
    fetch->memory.flags = is_ordered ? 0 : IR_UNCLOBBERED;
    fetch->flags = ir_has_effect(load) ? IR_MUST_STAY : 0;
    for (unsigned i = 0; i < count; i++) define(s, first + i, r600_operand(ir_def(fetch, i)));
  }
}

/* As a fetch resource, a constant buffer has elements of 16 bytes. */
static ir_inst *fetch_from_element(selector *s, r600_access access, unsigned count, ir_operand address,
                                   uint32_t offset) {
  return emit_fetch(s, access, count, R600_ALU(s, R600_LSHR_INT, address, number(s, 4)), offset);
}

/* Fetches a whole element, and chooses from it by the low bits of the address. */
static ir_operand pick_from_element(selector *s, unsigned bank, ir_operand address) {
  r600_access access = {.resource = (uint8_t)bank, .size = ELEMENT_BYTES};
  const ir_inst *fetch = fetch_from_element(s, access, R600_CHANNELS, address, 0);
  ir_operand dwords[R600_CHANNELS];
  for (unsigned i = 0; i < R600_CHANNELS; i++) dwords[i] = r600_operand(ir_def(fetch, i));
  for (unsigned count = R600_CHANNELS / 2; count; count /= 2) {
    ir_operand is_upper = R600_ALU(s, R600_AND_INT, address, number(s, 4 * count));
    for (unsigned i = 0; i < count; i++)
      dwords[i] = R600_ALU(s, R600_CNDE_INT, is_upper, dwords[i], dwords[i + count]);
  }
  return value_bits(s) == 32 ? dwords[0] : R600_ALU(s, R600_LSHR_INT, dwords[0], r600_bit_position(s));
}

/* Where in its element the access starts, or ELEMENT_BYTES if that is not known. */
static uint32_t place_in_element(const selector *s) {
  if (s->inst->memory.align_log2 >= 4) return 0;
  ir_known known = ir_known_bits(s->g, ir_src(s->inst, 0));
  if (~(known.zeros | known.ones) % ELEMENT_BYTES) return ELEMENT_BYTES;
  return ((uint32_t)known.ones + (uint32_t)s->inst->offset) % ELEMENT_BYTES;
}

static void load_from_constant_buffer(selector *s, unsigned bank) {
  if (read_through_cache(s, bank)) return;
  if (r600_of(s->f)->stage == ABI_STAGE_KERNEL)
    r600_refuse(s, "a variable address in a numbered constant buffer, outside a shader,");
  uint32_t place = place_in_element(s);
  for (unsigned i = 0; place == ELEMENT_BYTES && i < value_count(s); i++)
    define(s, i, pick_from_element(s, bank, address_at(s, 4 * i)));
  for (unsigned first = 0, count; place < ELEMENT_BYTES && first < value_count(s); first += count) {
    count = MIN(value_count(s) - first, R600_CHANNELS);
    r600_access access = {.resource = (uint8_t)bank, .size = (uint8_t)(count * value_bits(s) / 8)};
    ir_inst *fetch = fetch_from_element(s, access, count, address_at(s, -place), place + 4 * first);
    for (unsigned i = 0; i < count; i++) define(s, first + i, r600_operand(ir_def(fetch, i)));
  }
}

/* Global memory is written through RAT 0, whose index counts dwords. */

void r600_emit_rat(selector *s, r600_access access, const ir_operand *data, const ir_operand *index) {
  if (!chip_has(s->chip, FEATURE_COMPUTE)) r600_refuse(s, "writing to global memory");
  ir_operand srcs[2 * R600_CHANNELS];
  memcpy(srcs, data, sizeof srcs / 2);
  memcpy(srcs + R600_CHANNELS, index, sizeof srcs / 2);
  ir_inst *rat = r600_insert(&s->b, R600_P_RAT, 0, COUNT_OF(srcs), srcs);
  rat->imm = access.imm;
  rat->flags = IR_MUST_STAY;
  rat->memory = (ir_memory){.space = IR_SPACE_GLOBAL, .ordering = s->inst->memory.ordering};
}

/* The shift is signed because the address without its offset may lie below zero. */
static void write_global(selector *s, unsigned op, unsigned mask, const ir_operand *data, uint32_t dwords) {
  uint32_t offset = (uint32_t)s->inst->offset;
  ir_operand base = r600_add(s, source(s, 0), offset % 4), none = nothing(s);
  ir_operand index = R600_ALU(s, R600_ASHR_INT, base, number(s, 2));
  index = r600_add(s, index, (uint32_t)((int32_t)offset >> 2) + dwords);
  r600_emit_rat(s, (r600_access){.op = op, .size = (uint8_t)mask}, data,
                (ir_operand[]){index, none, none, none});
}

static ir_operand shifted_left(selector *s, ir_operand x, ir_operand count) {
  if (!is_number(s, count)) return R600_ALU(s, R600_LSHL_INT, x, count);
  if (is_number(s, x)) return number(s, number_in(s, x) << number_in(s, count));
  return number_in(s, count) ? R600_ALU(s, R600_LSHL_INT, x, count) : x;
}

static unsigned dword_store(const selector *s) {
  return has_op(s, R600_RAT_STORE_DWORD) ? R600_RAT_STORE_DWORD : R600_RAT_STORE_RAW;
}

static void store_global(selector *s) {
  unsigned bits = value_bits(s);
  ir_operand data[R600_CHANNELS];
  if (bits < 32) {
    ir_operand position = r600_bit_position(s);
    data[0] = shifted_left(s, r600_extend(s, source(s, 1), bits, false), position);
    data[1] = data[2] = nothing(s);
    data[3] = shifted_left(s, number(s, (uint32_t)low_bits(bits)), position);
    write_global(s, R600_RAT_MSKOR, 15, data, 0);
    return;
  }
  for (unsigned first = 0; first < value_count(s); first += R600_CHANNELS) {
    unsigned count = MIN(value_count(s) - first, R600_CHANNELS);
    for (unsigned i = 0; i < R600_CHANNELS; i++) data[i] = i < count ? source(s, 1 + first + i) : nothing(s);
    write_global(s, dword_store(s), (unsigned)low_bits(count), data, first);
  }
}

/* Each lane in flight has a dword of its own in the buffer that old values come back through. */
static ir_operand return_index(selector *s) {
  ir_operand lane = r600_operand(ir_def(r600_insert(&s->b, R600_P_LANE_ID, 1, 0, NULL), 0));
  ir_operand engine = r600_named_operand(s, R600_P_SPECIAL, ENGINE_ID, 0);
  ir_operand wave = r600_named_operand(s, R600_P_SPECIAL, WAVE_ID, 0);
  wave = R600_ALU(s, R600_MULADD_UINT24, engine, number(s, WAVES_PER_ENGINE), wave);
  return R600_ALU(s, R600_MULADD_UINT24, wave, number(s, LANES_PER_WAVE), lane);
}

static void update_global(selector *s) {
  const ir_inst *inst = s->inst;
  unsigned op = atomic_of(inst)->global;
  ir_operand data[] = {source(s, inst->src_count - 1), nothing(s), nothing(s), nothing(s)};
  if (inst->op == IR_CMPXCHG) data[chip_has(s->chip, FEATURE_VLIW4) ? 2 : 3] = source(s, 1);
  if (!is_result_used(s)) {
    bool only_stores = op == R600_RAT_STORE_RAW;
    write_global(s, only_stores ? dword_store(s) : op, only_stores ? 1 : 15, data, 0);
    return;
  }
  if (chip_has(s->chip, FEATURE_COMPUTE)) data[1] = return_index(s);
  write_global(s, atomic_of(inst)->global_returning, 15, data, 0);
  ir_inst *fetch = emit_fetch(s, (r600_access){.resource = R600_BUFFER_RETURNS, .size = 4}, 1, data[1], 0);
  fetch->memory = (ir_memory){.space = IR_SPACE_GLOBAL, .ordering = inst->memory.ordering};
  define(s, 0, r600_operand(ir_def(fetch, 0)));
}

/* Local memory. */

static void access_local(selector *s) {
  const ir_inst *inst = s->inst;
  if (!has_op(s, R600_LDS_WRITE)) r600_refuse(s, "local memory");
  if (inst->op == IR_ATOMIC || inst->op == IR_CMPXCHG) {
    ir_operand srcs[3] = {address_at(s, 0)};
    for (unsigned i = 1; i < inst->src_count; i++) srcs[i] = source(s, i);
    bool returns = is_result_used(s);
    r600_op op = returns ? atomic_of(inst)->local_returning : atomic_of(inst)->local;
    ir_inst *update = r600_emit_effect(s, op, returns, inst->src_count, srcs);
    if (returns) define(s, 0, r600_operand(ir_def(update, 0)));
    return;
  }
  static const r600_op reads[] = {R600_LDS_UBYTE_READ_RET, R600_LDS_USHORT_READ_RET, R600_LDS_READ_RET};
  static const r600_op writes[] = {R600_LDS_BYTE_WRITE, R600_LDS_SHORT_WRITE, R600_LDS_WRITE};
  unsigned size = value_bits(s) / 16;
  for (unsigned i = 0; i < value_count(s); i++) {
    ir_operand address = address_at(s, 4 * i);
    if (inst->op == IR_LOAD)
      define(s, i, r600_operand(ir_def(r600_emit_effect(s, reads[size], 1, 1, &address), 0)));
    else
      r600_emit_effect(s, writes[size], 0, 2, (ir_operand[]){address, source(s, 1 + i)});
  }
}

static void emit_fence(selector *s) {
  ir_inst *fence = r600_insert(&s->b, R600_P_FENCE, 0, 0, NULL);
  fence->flags = IR_MUST_STAY;
  fence->memory.ordering = IR_SEQ_CST;
}

/* No fence stands beside the barriers of R600's OpenCL library, so a barrier is one too. */
void r600_select_barrier(selector *s) {
  emit_fence(s);
  if (s->inst->op == IR_FENCE) return;
  if (!has_op(s, R600_GROUP_BARRIER)) r600_refuse(s, "a barrier");
  ir_inst *barrier = r600_emit_effect(s, R600_GROUP_BARRIER, 0, 0, NULL);
  barrier->imm = R600_ENDS_CLAUSE;
  barrier->memory.ordering = IR_SEQ_CST;
}

/* The space of a kernel's arguments is constant buffer 0. */
static void load_from_buffer(selector *s, unsigned resource) {
  if (resource == R600_BUFFER_ARGUMENTS && r600_of(s->f)->stage != ABI_STAGE_KERNEL)
    load_from_constant_buffer(s, 0);
  else if (resource != R600_BUFFER_ARGUMENTS || !read_through_cache(s, 0))
    fetch_values(s, resource);
}

static void access_buffer(selector *s) {
  unsigned resource = r600_buffer_of(s);
  if (s->inst->op == IR_LOAD) {
    load_from_buffer(s, resource);
    return;
  }
  if (r600_of(s->f)->stage != ABI_STAGE_KERNEL) r600_refuse(s, "writing to global memory in a shader");
  if (resource != R600_BUFFER_GLOBAL)
    r600_refuse(s, "writing to a variable of the program or to an argument");
  (s->inst->op == IR_STORE ? store_global : update_global)(s);
}

void r600_select_access(selector *s) {
  unsigned space = s->inst->memory.space;
  if (s->inst->memory.ordering >= IR_RELEASE) emit_fence(s);
  if (space == IR_SPACE_PRIVATE)
    r600_select_private_access(s);
  else if (space == IR_SPACE_LOCAL)
    access_local(s);
  else if (space == IR_SPACE_GLOBAL || space == IR_SPACE_CONSTANT || space == R600_SPACE_ARGUMENTS)
    access_buffer(s);
  else if (space - R600_SPACE_CONSTANT_BUFFER0 < R600_CONSTANT_BUFFERS && s->inst->op == IR_LOAD)
    load_from_constant_buffer(s, space - R600_SPACE_CONSTANT_BUFFER0);
  else if (space == IR_SPACE_FLAT)
    r600_refuse(s, "a flat address whose space is not known");
  else
    r600_refuse(s, arena_format(ir_scratch(s->f), "this access to address space %u", space));
}
