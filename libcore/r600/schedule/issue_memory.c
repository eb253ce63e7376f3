/* Fetches, and the control-flow instructions that access memory. */
#include "r600/schedule/scheduler.h"

enum { FOUR_DWORDS = 3, LAST_STREAM_ELEMENT = 4095 };

static unsigned reg_of(const scheduler *k, const ir_inst *inst, unsigned i) {
  return k->values[ir_src(inst, i)].reg;
}

static uint8_t gpr_of_quad(const scheduler *k, const ir_inst *inst, unsigned first) {
  for (unsigned i = first; i < first + R600_CHANNELS; i++) {
    if (reg_of(k, inst, i) != REG_NONE) return (uint8_t)(reg_of(k, inst, i) / R600_CHANNELS);
  }
  return 0;
}

static void find_swizzle(const scheduler *k, const ir_inst *inst, uint8_t absent, uint8_t *swizzle) {
  for (unsigned i = 0; i < R600_CHANNELS; i++) {
    ir_value v = ir_src(inst, i);
    uint8_t constant = ir_is_const_equal(k->f, v, 0) ? R600_SWIZZLE_ZERO : R600_SWIZZLE_ONE;
    swizzle[i] = reg_of(k, inst, i) != REG_NONE ? reg_of(k, inst, i) % R600_CHANNELS
                 : ir_is_undef(k->f, v)         ? absent
                                                : constant;
  }
}

static void await_writes(scheduler *k, unsigned memories) {
  if (!(k->out.code->unacked & memories)) return;
  r600_add_control(&k->out, (r600_cf){.op = R600_CF_WAIT_ACK});
  k->out.code->unacked = 0;
}

/* The first register of the GPR that the results go to, or for a sole one its register. */
static unsigned choose_destination(const scheduler *k, const ir_value *results, unsigned count) {
  if (!count) return 0;
  if (count == 1 || k->values[results[0]].quad)
    return r600_choose(k, results[0], R600_ANY_CHANNEL, R600_ANY_CHANNEL);
  return r600_choose_gpr(k, count);
}

static void assign_results(scheduler *k, const ir_inst *inst, unsigned reg, r600_fetch *fetch) {
  unsigned first = reg - reg % R600_CHANNELS;
  fetch->dst_gpr = (uint8_t)(reg / R600_CHANNELS);
  memset(fetch->dst_swizzle, R600_SWIZZLE_MASKED, sizeof fetch->dst_swizzle);
  for (unsigned i = 0; i < inst->def_count; i++) {
    const r600_value *value = &k->values[ir_def(inst, i)];
    if (!ir_info(k->f, ir_def(inst, i))->uses) continue;
    while (!value->quad && !r600_is_free(k, reg)) reg++;
    unsigned own = value->quad ? first + value->channel : reg;
    r600_assign(k, ir_def(inst, i), own);
    fetch->dst_swizzle[own % R600_CHANNELS] = (uint8_t)i;
  }
}

static void describe_buffer_fetch(const scheduler *k, const ir_inst *inst, r600_fetch *fetch) {
  static const uint8_t formats[] = {[1] = R600_DATA_8,         [2] = R600_DATA_16,
                                    [4] = R600_DATA_32,        [8] = R600_DATA_32_32,
                                    [12] = R600_DATA_32_32_32, [16] = R600_DATA_32_32_32_32};
  r600_access access = r600_access_of(inst);
  fetch->op = R600_VTX_FETCH;
  fetch->resource = access.resource;
  fetch->fetch_type = R600_FETCH_NO_INDEX_OFFSET;
  fetch->data_format = formats[access.size];
  fetch->is_signed = access.is_signed;
  fetch->offset = (uint16_t)inst->offset;
  fetch->mega_fetch = !chip_has(k->chip, FEATURE_VLIW4);
  fetch->mega_fetch_count = fetch->mega_fetch ? access.size - 1 : 0;
}

static void describe_scratch_read(const scheduler *k, const ir_inst *inst, r600_fetch *fetch) {
  fetch->op = R600_MEM_READ_SCRATCH;
  fetch->data_format = R600_DATA_32_32_32_32;
  fetch->element_size = FOUR_DWORDS;
  fetch->uncached = true;
  fetch->indexed = inst->src_count;
  fetch->array_base = (uint16_t)inst->offset;
  fetch->array_size = fetch->indexed ? (uint16_t)(r600_of(k->f)->frame_scratch_dwords - 1) : 0;
}

static r600_fetch describe_fetch(const scheduler *k, const ir_inst *inst) {
  r600_fetch fetch = {0};
  if (inst->op == R600_P_SAMPLE) {
    r600_sampling sampling = {.payload = inst->payload};
    fetch = (r600_fetch){.op = sampling.op,
                         .resource = sampling.resource,
                         .sampler = sampling.sampler,
                         .normalised = sampling.normalised,
                         .src_gpr = gpr_of_quad(k, inst, 0)};
    memcpy(fetch.texel_offsets, sampling.offsets, sizeof fetch.texel_offsets);
    find_swizzle(k, inst, R600_SWIZZLE_ZERO, fetch.src_swizzle);
    return fetch;
  }
  (inst->op == R600_P_FETCH ? describe_buffer_fetch : describe_scratch_read)(k, inst, &fetch);
  fetch.number_format = R600_NUMBER_INTEGER;
  fetch.srf_mode = true;
  if (!inst->src_count) return fetch;
  fetch.src_gpr = (uint8_t)(reg_of(k, inst, 0) / R600_CHANNELS);
  fetch.src_swizzle[0] = reg_of(k, inst, 0) % R600_CHANNELS;
  return fetch;
}

bool r600_issue_fetch(scheduler *k, const ir_inst *inst, unsigned gpr_limit) {
  ir_value results[R600_CHANNELS];
  unsigned count = 0;
  ir_each_def(def, inst) {
    if (ir_info(k->f, def->value)->uses) results[count++] = def->value;
  }
  const r600_registers registers = k->registers;
  r600_use(k, ir_srcs(inst), inst->src_count);
  unsigned reg = choose_destination(k, results, count);
  if (reg / R600_CHANNELS >= gpr_limit) {
    r600_unuse(k, ir_srcs(inst), inst->src_count);
    k->registers = registers;
    return false;
  }
  if (inst->memory.space && !(inst->memory.flags & IR_UNCLOBBERED))
    await_writes(k, inst->memory.space == IR_SPACE_PRIVATE ? R600_UNACKED_SCRATCH : R600_UNACKED_GLOBAL);
  r600_fetch fetch = describe_fetch(k, inst);
  assign_results(k, inst, reg, &fetch);
  r600_add_fetch(&k->out, &fetch);
  return true;
}

static void describe_rat_write(r600_access access, r600_cf *cf) {
  bool is_plain = access.op == R600_RAT_STORE_RAW || access.op == R600_RAT_STORE_DWORD;
  cf->op = is_plain ? R600_CF_MEM_RAT_CACHELESS : R600_CF_MEM_RAT;
  cf->rat = access.resource;
  cf->rat_op = access.op;
  cf->mask = access.size;
  cf->type = R600_WRITE_INDEXED_ACK;
  cf->mark = true;
}

static void describe_scratch_access(const scheduler *k, bool is_indexed, r600_cf *cf) {
  cf->op = R600_CF_MEM_SCRATCH;
  cf->type = is_indexed ? R600_WRITE_INDEXED : R600_WRITE;
  cf->array_size = is_indexed ? (uint16_t)(r600_of(k->f)->frame_scratch_dwords - 1) : 0;
  cf->element_size = FOUR_DWORDS;
}

/* It ignores its mask, so it needs a GPR in which nothing is live. */
static bool import_from_scratch(scheduler *k, const ir_inst *inst, unsigned gpr_limit) {
  const r600_registers registers = k->registers;
  r600_use(k, ir_srcs(inst), inst->src_count);
  unsigned reg = r600_choose_gpr(k, R600_CHANNELS);
  if (reg / R600_CHANNELS >= gpr_limit) {
    r600_unuse(k, ir_srcs(inst), inst->src_count);
    k->registers = registers;
    return false;
  }
  r600_cf cf = {.gpr = (uint8_t)(reg / R600_CHANNELS),
                .index_gpr = inst->src_count ? gpr_of_quad(k, inst, 0) : 0,
                .array_base = (uint16_t)inst->offset,
                .mask = R600_ANY_CHANNEL};
  describe_scratch_access(k, inst->src_count, &cf);
  cf.type |= R600_READ;
  r600_assign(k, ir_def(inst, 0), reg);
  r600_add_control(&k->out, cf);
  return true;
}

static void describe_scratch_write(const scheduler *k, const ir_inst *inst, r600_cf *cf) {
  bool is_indexed = inst->src_count > R600_CHANNELS;
  describe_scratch_access(k, is_indexed, cf);
  if (r600_fetches_scratch(k->chip)) cf->type |= R600_WRITE_ACK;
  cf->mask = 1;
  cf->mark = chip_has(k->chip, FEATURE_COMPUTE);
}

static void issue_write(scheduler *k, const ir_inst *inst) {
  r600_access access = r600_access_of(inst);
  r600_cf cf = {.gpr = gpr_of_quad(k, inst, 0), .array_base = (uint16_t)inst->offset};
  if (inst->src_count > R600_CHANNELS) cf.index_gpr = gpr_of_quad(k, inst, R600_CHANNELS);
  if (inst->op == R600_P_RAT) {
    describe_rat_write(access, &cf);
    k->out.code->unacked |= R600_UNACKED_GLOBAL;
  } else if (inst->op == R600_P_SCRATCH_WRITE) {
    describe_scratch_write(k, inst, &cf);
    if (r600_fetches_scratch(k->chip)) k->out.code->unacked |= R600_UNACKED_SCRATCH;
  } else if (inst->op == R600_P_EXPORT) {
    cf.op = R600_CF_EXPORT;
    cf.type = access.resource;
    cf.element_size = FOUR_DWORDS;
    find_swizzle(k, inst, R600_SWIZZLE_MASKED, cf.swizzle);
  } else {
    cf.op = (r600_has(k->chip, R600_CF_MEM_STREAM0) ? R600_CF_MEM_STREAM0 : R600_CF_MEM_STREAM0_BUF0) +
            access.resource;
    cf.element_size = FOUR_DWORDS;
    cf.array_size = LAST_STREAM_ELEMENT;
    cf.mask = access.size;
  }
  r600_add_control(&k->out, cf);
  r600_use(k, ir_srcs(inst), inst->src_count);
}

bool r600_issue_control(scheduler *k, const ir_inst *inst, unsigned gpr_limit) {
  if (inst->op == R600_P_SCRATCH_IMPORT) return import_from_scratch(k, inst, gpr_limit);
  if (inst->op == R600_P_FENCE)
    await_writes(k, R600_UNACKED_GLOBAL);
  else
    issue_write(k, inst);
  return true;
}
