/* Loads that transpose a tile of a matrix. Each lane loads a run of elements; a group of lanes then sees
 * those runs as rows with an element for each of its lanes, and each lane gets its column. */
#include "sim/gcn/addresses.h"

enum { LDS_GROUP = 16, GLOBAL_GROUP = 8, GLOBAL_LANES = 32, MOST_DWORDS = 4 };

static void copy_bits(uint32_t *to, unsigned at, const uint32_t *from, unsigned first, unsigned count) {
  for (; count--; at++, first++) to[at / 32] |= (from[first / 32] >> first % 32 & 1) << at % 32;
}

/* The variant is the width of an element. In global memory only 32 lanes load, and the upper lanes of a
 * wave64 take the second half of each column. */
static void load_transposed(machine *m, wave *w, const step *s) {
  const isa_operand *result = &s->inst.defs[0];
  uint64_t exec = wave_exec(w);
  if (exec && exec != w->lanes) machine_fault(m, "a transposing load needs every lane to be active");
  bool in_lds = s->unit == UNIT_LDS;
  unsigned bits = s->variant, group = in_lds ? LDS_GROUP : GLOBAL_GROUP,
           loaders = in_lds ? m->wave_size : GLOBAL_LANES;
  unsigned items = 32U * result->dwords / bits, run = items * m->wave_size / loaders;
  access_place places[MAX_LANES];
  access_data loaded[MAX_LANES];
  locate_some_lanes(m, w, s, exec & low_bits(loaders), s->inst.offset, run * bits / 8, 4, places);
  each_lane(lane, exec & low_bits(loaders)) access_read(m, w, &places[lane], run * bits / 8, &loaded[lane]);
  each_lane(lane, exec) {
    uint32_t value[MOST_DWORDS] = {0}, poison[MOST_DWORDS] = {0};
    unsigned column = lane % group, first = lane % loaders - column;
    for (unsigned i = 0; i < items; i++) {
      unsigned position = (i + items * (unsigned)(lane / loaders)) * group + column;
      const access_data *from = &loaded[first + position / run];
      copy_bits(value, i * bits, from->value, position % run * bits, bits);
      copy_bits(poison, i * bits, from->poison, position % run * bits, bits);
    }
    for (unsigned i = 0; i < result->dwords; i++)
      lane_set(wave_vector(w, result->reg + i), lane, value[i], poison[i]);
  }
  counters_issue(w, s, s->stream, true);
}

static const step_row rows[] = {
    {"ds_load_b64_tr_b4", load_transposed, 4},
    {"ds_load_b96_tr_b6", load_transposed, 6},
    {"ds_load_b64_tr_b8|global_load_tr_b64", load_transposed, 8},
    {"ds_load_b64_tr_b16|global_load_tr_b128", load_transposed, 16},
    {NULL, NULL, 0},
};

bool bind_transposing_load(step *s) { return bind_from_rows(s, rows); }
