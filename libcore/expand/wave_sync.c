/* Before gfx9, a global wave sync operation that is pre-empted only reports a memory violation. It is
 * repeated until it reports none. The copy in that loop has an `offset` of 1. */
#include "expand/expander.h"
#include "ir/intrinsic.h"

/* Bit 8 of the trap status register, as s_getreg names it. */
enum { MEMORY_VIOLATION = 3 | 8 << 6 };

bool needs_replay(const expander *e, const ir_inst *inst) {
  return e->target->replays_wave_sync && !inst->offset && strchr(ir_intrinsics[inst->imm].roles, 'w');
}

static ir_inst *emit_row(expander *e, unsigned row, unsigned def_count, unsigned src_count,
                         const ir_value *srcs) {
  ir_inst *inst = ir_emit(&e->b, IR_TARGET_EFFECT, def_count, src_count, srcs);
  inst->imm = row;
  return inst;
}

void expand_replay(expander *e) {
  ir_value violation[] = {dword(e, MEMORY_VIOLATION), dword(e, 0)};
  expand_loop loop = loop_begin(e, 0);
  emit_row(e, INTRINSIC_S_SETREG, 0, 2, violation);
  emit_row(e, e->inst->imm, 0, e->inst->src_count, source_values(e, 0))->offset = 1;
  ir_value reported = ir_new_def(e->f, emit_row(e, INTRINSIC_S_GETREG, 1, 1, violation), 0, 32);
  loop_end(e, &loop, is_nonzero(e, reported));
}
