/* What a program of the R600 family says about itself: its control flow, and the clauses that this names. */
#include "object/internal.h"
#include "r600/isa/isa.h"

enum { CF_BYTES = 8, FETCH_BYTES = 16 };

static void count_alu_clause(const chip *c, const uint8_t *at, const uint8_t *end, object_statistics *stats) {
  r600_group group;
  for (unsigned size; (size = r600_decode_group(c, at, (size_t)(end - at), &group)); at += size) {
    stats->alu_groups++;
    for (unsigned i = 0; i < group.count; i++)
      ++*(r600_info_of(group.alus[i].op)->format == R600_FORMAT_LDS ? &stats->local_memory
                                                                    : &stats->vector_alu);
  }
}

void object_count_r600(const object *o, const uint8_t *code, uint64_t size, object_statistics *stats) {
  r600_cf cf;
  uint64_t flow_end = size; /* control flow comes before every clause */
  for (uint64_t at = 0; at < flow_end && r600_decode_cf(o->chip, code + at, flow_end - at, &cf);
       at += CF_BYTES) {
    unsigned format = r600_info_of(cf.op)->format;
    uint64_t clause = MIN((uint64_t)cf.address * CF_BYTES, size);
    if (format == R600_FORMAT_ALU_CLAUSE || format == R600_FORMAT_FETCH_CLAUSE) {
      stats->clauses++;
      if (clause > at) flow_end = MIN(flow_end, clause);
    }
    if (format == R600_FORMAT_ALU_CLAUSE)
      count_alu_clause(o->chip, code + clause, code + MIN(clause + (uint64_t)cf.count * CF_BYTES, size),
                       stats);
    if (format == R600_FORMAT_FETCH_CLAUSE)
      stats->vector_memory += (uint32_t)MIN(cf.count, (size - clause) / FETCH_BYTES);
    stats->vector_memory += format >= R600_FORMAT_EXPORT;
    stats->branches += format == R600_FORMAT_FLOW;
    if (chip_has(o->chip, FEATURE_VLIW4) ? cf.op == R600_CF_END : cf.end_of_program) break;
  }
  uint64_t slots = (uint64_t)stats->alu_groups * (R600_MAX_SLOTS - chip_has(o->chip, FEATURE_VLIW4));
  uint32_t filled = stats->vector_alu + stats->local_memory;
  stats->slot_use = slots ? (uint32_t)(100ULL * filled / slots) : 0;
  stats->instructions = filled + stats->vector_memory + stats->branches + stats->clauses;
}
