/* Scalar memory instructions. */
#include "sim/gcn/access.h"
#include "sim/gcn/descriptors.h"

enum { FROM_BUFFER = 1, SIGN_EXTENDS = 2 };

static access_place locate(const machine *m, const wave *w, const step *s, unsigned size) {
  const isa_inst *inst = &s->inst;
  uint64_t offset = (uint32_t)wave_defined_scalar(m, w, &inst->srcs[ISA_OFFSET], "an offset") +
                    (uint64_t)(int64_t)inst->offset;
  access_place place = {0};
  if (s->variant & FROM_BUFFER) {
    buffer_resource resource = read_buffer_resource(m, w);
    uint64_t limit = (uint64_t)MAX(resource.stride, 1) * resource.records;
    uint64_t room = offset < limit ? (limit - offset) & ~(uint64_t)(MIN(size, 4) - 1) : 0;
    place.address = resource.base + offset;
    place.out_of_range = size - (uint32_t)MIN(room, size);
  } else {
    place.address = wave_defined_scalar(m, w, &inst->srcs[ISA_BASE], "an address") + offset;
  }
  access_check_alignment(m, &place, MIN(size, 4));
  return place;
}

static void take_data(const wave *w, unsigned reg, unsigned dwords, access_data *data, unsigned at) {
  memcpy(&data->value[at], &w->scalar[reg], 4 * (size_t)dwords);
  memcpy(&data->poison[at], &w->scalar_poison[reg], 4 * (size_t)dwords);
}

static void transfer(machine *m, wave *w, const step *s) {
  const isa_operand *result = &s->inst.defs[0], *source = &s->inst.srcs[ISA_DATA];
  unsigned size = isa_info_of(s->inst.op)->access_bytes;
  access_place place = locate(m, w, s, size);
  access_data data, operands;
  if (s->atomic) {
    memset(&operands, 0, sizeof operands);
    take_data(w, source->reg, size / 4, &operands, 0);
    if (s->traits & ISA_COMPARE_SWAP) take_data(w, source->reg + size / 4, size / 4, &operands, 2);
    access_atomic(m, w, &place, size, &operands, &data);
  } else if (s->traits & ISA_STORES) {
    take_data(w, source->reg, source->dwords, &data, 0);
    access_write(m, w, &place, size, &data);
  } else {
    access_read(m, w, &place, size, &data);
    if (s->variant & SIGN_EXTENDS) data.value[0] = (uint32_t)sign_extend(data.value[0], 8 * size);
  }
  for (unsigned i = 0; i < s->writes.count; i++)
    wave_set_scalar(m, w, result->reg + i, 1, data.value[i], data.poison[i]);
  counters_issue(w, s, STREAM_SCALAR, true);
}

static void read_clock(machine *m, wave *w, const step *s) {
  wave_set_scalar(m, w, s->inst.defs[0].reg, 2, w->hazards.now.states, 0);
  counters_issue(w, s, STREAM_SCALAR, true);
}

static void read_wave_number(machine *m, wave *w, const step *s) {
  wave_set_scalar(m, w, s->inst.defs[0].reg, 1, w->number, 0);
  counters_issue(w, s, STREAM_SCALAR, true);
}

static void invalidate(machine *m, wave *w, const step *s) {
  w->counters.stores_before_invalidate = w->counters.done[counters_store_stream(m)] + 1;
  counters_issue(w, s, STREAM_SCALAR, false);
}

static void hint(machine *m, wave *w, const step *s) { (void)m, (void)w, (void)s; }

static const step_row rows[] = {
    {"s_load_i8|s_load_i16", transfer, SIGN_EXTENDS},
    {"s_buffer_load_i8|s_buffer_load_i16", transfer, FROM_BUFFER | SIGN_EXTENDS},
    {"s_memtime|s_memrealtime", read_clock, 0},
    {"s_get_waveid_in_workgroup", read_wave_number, 0},
    {"s_dcache_inv|s_dcache_inv_vol", invalidate, 0},
    {"s_gl1_inv|s_dcache_wb|s_dcache_wb_vol|s_dcache_discard|s_dcache_discard_x2|s_atc_probe|s_atc_probe_"
     "buffer|"
     "s_prefetch_inst|s_prefetch_data|s_buffer_prefetch_data|s_prefetch_inst_pc_rel|s_prefetch_data_pc_rel",
     hint, 0},
    {NULL, NULL, 0},
};

bool bind_scalar_memory(step *s) {
  const char *name = isa_name(s->inst.op);
  s->stream = STREAM_SCALAR;
  if (bind_from_rows(s, rows)) return true;
  s->execute = transfer;
  s->variant = strstr(name, "buffer") ? FROM_BUFFER : 0;
  if (s->traits & ISA_ATOMIC) return bind_atomic(s);
  return (s->traits & (ISA_LOADS | ISA_STORES)) && !strstr(name, "scratch");
}
