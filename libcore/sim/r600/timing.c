/* The clock of a wave that has the hardware to itself, for the cost model. A wave does one clause at a time,
 * and waits for all the fetches of one before it goes on. Writes only take up bandwidth. */
#include "sim/r600/vliw.h"

void vliw_time_group(const vliw *v, vliw_wave *w) {
  cost_alu cost = v->cost->timing->alu[COST_VECTOR];
  v->cost->busy[RESOURCE_VECTOR] += cost.busy;
  w->clock += v->cost->footprint.lds_cycles ? MAX(cost_lds_access(v->cost, v->wave_size), cost.latency)
                                            : cost.latency;
}

/* Textures are not traced, so a fetch that touched nothing was of one. */
unsigned vliw_time_fetch(const vliw *v) {
  return (v->cost->footprint.lines.all ? cost_vector_access : cost_image_access)(v->cost, v->wave_size);
}

void vliw_time_step(const vliw *v, vliw_wave *w) {
  if (v->cost->footprint.lines.all) cost_vector_access(v->cost, v->wave_size);
  w->clock += v->cost->timing->taken_branch;
  if (w->ended) cost_end_wave(v->cost, w->clock);
}

void vliw_time_barrier(const vliw *v) {
  uint64_t last = 0;
  for (unsigned i = 0; i < v->wave_count; i++) last = MAX(last, v->waves[i].clock);
  for (unsigned i = 0; i < v->wave_count; i++) v->waves[i].clock = last;
}
