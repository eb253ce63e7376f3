/* Loads, stores and atomics of the LDS and of flat, global, scratch and buffer memory. */
#include "sim/gcn/addresses.h"
#include "sim/gcn/descriptors.h"
#include "sim/gcn/texels.h"

enum {
  SIGN_EXTENDS = 1 << 0,
  LOW_HALF = 1 << 1,
  HIGH_HALF = 1 << 2,
  STRIDE_64 = 1 << 3,
  SIXTEEN_BITS = 1 << 4, /* per component of a format */
  COMPONENTS_SHIFT = 5,
};

static void take_data(const wave *w, unsigned reg, unsigned dwords, uint64_t lane, access_data *data,
                      unsigned at) {
  const vector_register *r = wave_vector(w, reg);
  for (unsigned i = 0; i < dwords; i++) {
    data->value[at + i] = r[i].value[lane];
    data->poison[at + i] = lane_poison(&r[i], lane);
  }
}

static uint32_t placed(const step *s, unsigned size, uint32_t loaded, uint32_t old) {
  if (s->variant & SIGN_EXTENDS) loaded = (uint32_t)sign_extend(loaded, 8 * size);
  if (s->variant & HIGH_HALF) return loaded << 16 | (old & 0xffff);
  return s->variant & LOW_HALF ? (loaded & 0xffff) | (old & 0xffff0000) : loaded;
}

static void give_result(const step *s, vector_register *r, unsigned size, uint64_t lane,
                        const access_data *data) {
  if (size < 4)
    lane_set(r, lane, placed(s, size, data->value[0], r->value[lane]),
             placed(s, size, data->poison[0], lane_poison(r, lane)));
  for (unsigned i = 0; i < size / 4; i++) lane_set(&r[i], lane, data->value[i], data->poison[i]);
}

/* `part` is 1 for the second address of a DS instruction that has two. */
static void transfer_part(machine *m, wave *w, const step *s, unsigned size, unsigned part,
                          const access_place *places) {
  const isa_inst *inst = &s->inst;
  const isa_operand *second = &inst->srcs[ISA_DATA2];
  unsigned dwords = (size + 3) / 4, source = inst->srcs[ISA_DATA + part].reg;
  vector_register *result =
      inst->defs[0].kind == ISA_REGISTER ? wave_vector(w, inst->defs[0].reg + part * dwords) : NULL;
  access_data data, operands = {0};
  each_lane(lane, access_lanes(m, w, s)) {
    if (s->atomic) {
      take_data(w, source, dwords, lane, &operands, 0);
      if (second->kind == ISA_REGISTER || (s->traits & ISA_COMPARE_SWAP))
        take_data(w, second->kind == ISA_REGISTER ? second->reg : source + dwords, dwords, lane, &operands,
                  2);
      access_atomic(m, w, &places[lane], size, &operands, &data);
    } else if (result) {
      access_read(m, w, &places[lane], size, &data);
    } else {
      take_data(w, source, dwords, lane, &data, 0);
      if (s->variant & HIGH_HALF) data.value[0] >>= 16, data.poison[0] >>= 16;
      access_write(m, w, &places[lane], size, &data);
    }
    if (result) give_result(s, result, size, lane, &data);
  }
}

/* A flat instruction counts with both memories, but only one that it reaches can delay its result. Before
 * stores had a counter of their own, the half that reached nothing completed early, out of order. */
static void issue_flat(const machine *m, wave *w, const step *s, bool reaches_global, bool reaches_lds) {
  bool ordered = chip_has(m->chip, FEATURE_STORE_COUNTER);
  reaches_global |= !reaches_lds;
  if (reaches_global || ordered) counters_issue(w, s, s->stream, reaches_global);
  if (reaches_lds || ordered) counters_issue(w, s, STREAM_LDS, reaches_lds);
}

void report_residency(wave *w, const step *s) {
  const isa_operand *result = &s->inst.defs[0];
  if (!(s->inst.flags & ISA_TFE) || !result->dwords) return; /* a store has no register for it */
  each_lane(lane, wave_exec(w)) lane_set(wave_vector(w, result->reg + result->dwords - 1U), lane, 0, 0);
}

static access_place place_at_m0(const machine *m, const wave *w, const step *s, uint64_t lane,
                                unsigned stride) {
  wave_check_defined(m, w, REG_M0, 1, 0, "an address");
  bool in_gds = s->inst.flags & ISA_GDS;
  uint32_t address =
      (w->scalar[REG_M0] >> (in_gds ? 16 : 0)) + (uint32_t)s->inst.offset + stride * (uint32_t)lane;
  return (access_place){.address = address, .in_lds = true, .in_gds = in_gds, .lane = (uint8_t)lane};
}

/* Each lane has a dword of the LDS, or four. */
static void transfer_to_lds(machine *m, wave *w, const step *s) {
  unsigned size = isa_info_of(s->inst.op)->access_bytes;
  access_place places[MAX_LANES];
  locate_lanes(m, w, s, s->inst.offset, size, MIN(size, 4), places);
  each_lane(lane, wave_exec(w)) {
    access_data data;
    access_read(m, w, &places[lane], size, &data);
    data.value[0] = placed(s, MIN(size, 4), data.value[0], 0);
    access_place target = place_at_m0(m, w, s, lane, size > 4 ? 16 : 4);
    access_write(m, w, &target, MAX(size, 4), &data);
  }
  counters_issue(w, s, STREAM_LOAD, true);
}

/* The counter moves by the number of active lanes, and each of them gets its old value. */
static void count_lanes(machine *m, wave *w, const step *s) {
  access_place counter = place_at_m0(m, w, s, 0, 0);
  access_data data;
  access_read(m, w, &counter, 4, &data);
  each_lane(lane, wave_exec(w))
      lane_set(wave_vector(w, s->inst.defs[0].reg), lane, data.value[0], data.poison[0]);
  unsigned count = count_ones(wave_exec(w));
  data.value[0] += s->inst.op == ISA_DS_APPEND ? count : -count;
  access_write(m, w, &counter, 4, &data);
  counters_issue(w, s, s->stream, true);
}

static void transfer(machine *m, wave *w, const step *s) {
  bool reaches[2] = {false, false};
  if (!transfer_quickly(m, w, s, &s->inst.offset, 1)) {
    unsigned size = isa_info_of(s->inst.op)->access_bytes;
    access_place places[MAX_LANES];
    locate_lanes(m, w, s, s->inst.offset, size, s->atomic ? size : MIN(size, 4), places);
    transfer_part(m, w, s, size, 0, places);
    if (s->roles & ROLE_FLAT) each_lane(lane, wave_exec(w)) reaches[places[lane].in_lds] = true;
  }
  report_residency(w, s);
  if (s->roles & ROLE_FLAT)
    issue_flat(m, w, s, reaches[0], reaches[1]);
  else
    counters_issue(w, s, s->stream, true);
}

static void transfer_two(machine *m, wave *w, const step *s) {
  int32_t size = isa_info_of(s->inst.op)->access_bytes, scale = s->variant & STRIDE_64 ? 64 * size : size;
  const int32_t offsets[2] = {s->inst.offset * scale, s->inst.offset1 * scale};
  if (!transfer_quickly(m, w, s, offsets, 2)) {
    access_place places[2][MAX_LANES];
    for (unsigned part = 0; part < 2; part++) locate_lanes(m, w, s, offsets[part], size, size, places[part]);
    for (unsigned part = 0; part < 2; part++) transfer_part(m, w, s, size, part, places[part]);
  }
  counters_issue(w, s, s->stream, true);
}

static void transfer_formatted(machine *m, wave *w, const step *s) {
  texel_format format = read_buffer_format(m, w);
  unsigned size = texel_bytes(&format);
  texel_registers registers = {(uint8_t)low_bits(s->variant >> COMPONENTS_SHIFT), s->variant & SIXTEEN_BITS,
                               s->variant & HIGH_HALF};
  access_place places[MAX_LANES];
  locate_lanes(m, w, s, s->inst.offset, size, size, places);
  each_lane(lane, wave_exec(w)) {
    access_data data = {0};
    if (s->traits & ISA_STORES) {
      texel_encode(&format, texel_from_registers(m, w, &format, registers, lane), (uint8_t *)data.value);
      access_write(m, w, &places[lane], size, &data);
    } else {
      access_read(m, w, &places[lane], size, &data);
      texel_to_registers(m, w, &format, registers, lane, texel_decode(&format, (const uint8_t *)data.value));
    }
  }
  report_residency(w, s);
  counters_issue(w, s, s->stream, true);
}

/* Simulated memory is coherent, so all that a cache instruction does is count, on the chips where it does. */
static void manage_cache(machine *m, wave *w, const step *s) {
  if (chip_has(m->chip, FEATURE_SPLIT_WAIT_COUNTERS) && s->unit == UNIT_VECTOR_MEMORY)
    counters_issue(w, s, s->inst.op == ISA_GLOBAL_INV ? STREAM_LOAD : STREAM_STORE, false);
}

static uint16_t variant_of(const char *name) {
  const char *components = strstr(name, "format_");
  bool half = strstr(name, "d16"), high = strstr(name, "d16_hi");
  unsigned variant = high ? HIGH_HALF : half ? LOW_HALF : 0;
  if (strstr(name, "_i8") || strstr(name, "_i16")) variant |= SIGN_EXTENDS;
  if (strstr(name, "stride64")) variant |= STRIDE_64;
  if (components)
    variant |= (half ? SIXTEEN_BITS : 0) | strlen(components + strlen("format_")) << COMPONENTS_SHIFT;
  return (uint16_t)variant;
}

bool bind_vector_memory(machine *m, step *s) {
  const isa_inst *inst = &s->inst;
  const isa_info *info = isa_info_of(inst->op);
  const char *name = isa_name(inst->op);
  s->stream = s->unit == UNIT_LDS                  ? STREAM_LDS
              : inst->defs[0].kind == ISA_REGISTER ? STREAM_LOAD
                                                   : counters_store_stream(m);
  if (s->traits & ISA_CROSS_LANE) return bind_transposing_load(s);
  if (!(s->traits & (ISA_LOADS | ISA_STORES | ISA_ATOMIC))) {
    s->execute = manage_cache;
    return s->unit == UNIT_VECTOR_MEMORY || inst->op == ISA_DS_NOP;
  }
  s->variant = variant_of(name);
  if (inst->op == ISA_DS_APPEND || inst->op == ISA_DS_CONSUME) {
    s->execute = count_lanes;
    return true;
  }
  if ((inst->flags & ISA_TO_LDS) || strstr(name, "load_lds")) {
    s->execute = transfer_to_lds;
    return info->access_bytes;
  }
  if ((s->traits & ISA_READS_M0) && !strstr(name, "addtid")) return false;
  s->is_quick = can_transfer_quickly(s);
  s->execute = !info->access_bytes           ? transfer_formatted
               : s->traits & ISA_TWO_OFFSETS ? transfer_two
                                             : transfer;
  return !(s->traits & ISA_ATOMIC) || bind_atomic(s);
}
