/* The hardware has no flat addresses. An access through one works only if the space that it was cast from is
 * known. */
#include "expand/target.h"
#include "ir/build.h"
#include "r600/passes.h"
#include "r600/trace.h"

/* A set of spaces has a bit for each; that of the flat space stands for an address that was never cast. */
enum { FROM_OUTSIDE = 1 << IR_SPACE_FLAT };

typedef struct resolver {
  ir_function *f;
  uint8_t *spaces; /* by value: those that it may have been cast from */
  bool is_settled; /* what has no space by now was never cast */
  bool escapes;    /* a cast address is stored */
} resolver;

static unsigned spaces_of(const void *context, const ir_inst *inst, const ir_operand *def) {
  (void)def;
  const resolver *r = context;
  if (inst->op == IR_CAST_SPACE)
    return inst->imm == IR_SPACE_FLAT && inst->offset <= IR_SPACE_PRIVATE ? 1U << inst->offset : 0;
  if (inst->op == IR_SUB) return r->spaces[ir_src(inst, 1)] ? 0 : r->spaces[ir_src(inst, 0)];
  bool has_other;
  unsigned all = r600_carried(r->f, r->spaces, inst, &has_other);
  return all && has_other && r->is_settled ? all | FROM_OUTSIDE : all;
}

/* A flat address from the host is a global one. */
static void resolve(const resolver *r, ir_inst *inst, ir_memory *memory, unsigned source) {
  ir_value address = ir_src(inst, source);
  unsigned spaces = r->spaces[address] ? r->spaces[address] : FROM_OUTSIDE;
  if (spaces & FROM_OUTSIDE && !r->escapes) spaces = (spaces & ~FROM_OUTSIDE) | 1 << IR_SPACE_GLOBAL;
  if (memory->space != IR_SPACE_FLAT || !is_power_of_two(spaces)) return;
  memory->space = (uint8_t)trailing_zeros(spaces);
  if (memory->space != IR_SPACE_LOCAL && memory->space != IR_SPACE_PRIVATE) return;
  ir_builder b = ir_before(r->f, inst);
  ir_set_src(r->f, inst, source, ir_op2_imm(&b, IR_SUB, address, NARROW_APERTURE));
}

void r600_resolve_flat_accesses(ir_function *f) {
  resolver r = {.f = f, .spaces = arena_new(ir_scratch(f), uint8_t, f->values.count)};
  r600_trace(f, r.spaces, spaces_of, &r);
  r.is_settled = true;
  r600_trace(f, r.spaces, spaces_of, &r);
  r.escapes = r600_stores_any(f, r.spaces, ~(1U << IR_SPACE_GLOBAL));
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op >= IR_LOAD && inst->op <= IR_MEMSET) resolve(&r, inst, &inst->memory, 0);
      if (inst->op == IR_MEMCPY || inst->op == IR_MEMMOVE) resolve(&r, inst, &inst->source_memory, 1);
    }
  }
}
