#include "opt/alias.h"

#include "ir/fold.h"

uint32_t opt_accessed_bytes(const ir_function *f, const ir_inst *access) {
  uint32_t bytes = 0;
  for (unsigned i = 0; i < opt_accessed_count(access); i++)
    bytes += ir_bits(f, opt_accessed_values(access)[i].value) / 8;
  return bytes;
}

static bool spaces_overlap(ir_space a, ir_space b) {
  return a == b || a == IR_SPACE_FLAT || b == IR_SPACE_FLAT || (!ir_is_segment(a) && !ir_is_segment(b));
}

bool opt_objects_overlap(ir_memory a, ir_memory b) {
  bool are_apart = a.root && b.root && a.root != b.root && ((a.flags | b.flags) & IR_DISTINCT_ROOT);
  return !are_apart && spaces_overlap(a.space, b.space);
}

static bool ranges_overlap(const ir_function *f, const ir_inst *a, const ir_inst *b) {
  if (a->memory.space != b->memory.space || ir_resolved_src(f, a, 0) != ir_resolved_src(f, b, 0)) return true;
  int64_t distance = (int32_t)((uint32_t)b->offset - (uint32_t)a->offset);
  return distance >= 0 ? distance < opt_accessed_bytes(f, a) : -distance < opt_accessed_bytes(f, b);
}

bool opt_may_conflict(const ir_function *f, const ir_inst *access, const ir_inst *other) {
  if (opt_is_invariant_load(access) || opt_is_invariant_load(other)) return false;
  if (other->memory.ordering > IR_RELAXED) return true;
  switch (other->op) {
  case IR_LOAD:
  case IR_STORE:
    return opt_objects_overlap(access->memory, other->memory) && ranges_overlap(f, access, other);
  case IR_ATOMIC:
  case IR_CMPXCHG:
  case IR_MEMSET: return opt_objects_overlap(access->memory, other->memory);
  case IR_IMAGE_SAMPLE:
  case IR_IMAGE_LOAD:
  case IR_IMAGE_ATOMIC:
  case IR_BUFFER_LOAD:
  case IR_BUFFER_STORE:
  case IR_BUFFER_ATOMIC:
  case IR_IMAGE_STORE: return spaces_overlap(access->memory.space, IR_SPACE_GLOBAL);
  default: return true;
  }
}
