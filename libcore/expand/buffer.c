/* Accesses through buffer pointers, once they have a shape that the hardware takes. */
#include "expand/expander.h"
#include "ir/resource.h"

static void add_dwords(expander *e, u32_vec *srcs, ir_value v) {
  unsigned bits = width_of(e, v);
  const ir_value *dwords = bits > 32 ? limbs_of(e, v) : &v;
  for (unsigned i = 0; i < limb_count(bits); i++) vec_push(ir_scratch(e->f), *srcs, dwords[i]);
}

static u32_vec buffer_sources(expander *e) {
  const ir_inst *inst = e->inst;
  const ir_value *pointer = limbs_of(e, source(e, 0));
  u32_vec srcs = {0};
  for (unsigned i = 0; i < IR_BUFFER_DESCRIPTOR_DWORDS; i++) vec_push(ir_scratch(e->f), srcs, pointer[1 + i]);
  vec_push(ir_scratch(e->f), srcs, dword(e, 0));
  vec_push(ir_scratch(e->f), srcs, pointer[0]);
  vec_push(ir_scratch(e->f), srcs, dword(e, 0));
  for (unsigned i = 1; i < inst->src_count; i++)
    add_dwords(e, &srcs, source(e, inst->op == IR_CMPXCHG ? inst->src_count - i : i));
  return srcs;
}

void expand_buffer_access(expander *e) {
  const ir_inst *inst = e->inst;
  if (!e->target->has_intrinsics || width_of(e, source(e, 0)) != IR_BUFFER_POINTER_BITS) expand_refuse(e);
  unsigned bits = 0;
  ir_each_def(def, inst) bits += width_of(e, def->value);
  u32_vec srcs = buffer_sources(e);
  ir_op op = inst->op == IR_LOAD ? IR_BUFFER_LOAD : inst->op == IR_STORE ? IR_BUFFER_STORE : IR_BUFFER_ATOMIC;
  ir_inst *access = ir_emit(&e->b, op, limb_count(bits), srcs.count, srcs.at);
  if (op == IR_BUFFER_ATOMIC)
    access->imm = (inst->op == IR_CMPXCHG ? IR_ATOMIC_COMPARE_SWAP : inst->imm) << IR_BUFFER_DETAIL_SHIFT;
  access->offset = inst->offset;
  access->memory = inst->memory;
  access->memory.space = IR_SPACE_GLOBAL;
  ir_value *results = new_limbs(e, access->def_count);
  for (unsigned i = 0; i < access->def_count; i++) results[i] = ir_new_def(e->f, access, i, MIN(bits, 32));
  replace_results(e, results);
}
