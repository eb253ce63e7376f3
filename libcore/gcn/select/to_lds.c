/* Loads whose data goes to the LDS instead of registers: to m0, plus the offset, plus a dword or more a lane.
 */
#include "gcn/select/intrinsics.h"

/* A chip has either an opcode of its own for a global load, or a flag on the plain one. */
typedef struct sized_ops {
  uint8_t bytes;
  uint16_t buffer, global, own;
} sized_ops;

static const sized_ops sizes[] = {
    {1, ISA_BUFFER_LOAD_U8, ISA_GLOBAL_LOAD_U8, ISA_GLOBAL_LOAD_LDS_U8},
    {2, ISA_BUFFER_LOAD_U16, ISA_GLOBAL_LOAD_U16, ISA_GLOBAL_LOAD_LDS_U16},
    {4, ISA_BUFFER_LOAD_B32, ISA_GLOBAL_LOAD_B32, ISA_GLOBAL_LOAD_LDS_B32},
    {12, ISA_BUFFER_LOAD_B96, ISA_INVALID, ISA_GLOBAL_LOAD_LDS_B96},
    {16, ISA_BUFFER_LOAD_B128, ISA_INVALID, ISA_GLOBAL_LOAD_LDS_B128},
};

static isa_op opcode_for(const selector *s, bool from_buffer) {
  if (!chip_has(s->chip, FEATURE_LOADS_TO_LDS)) refuse(s, "a load to the LDS");
  for (unsigned i = 0; i < COUNT_OF(sizes); i++) {
    const sized_ops *ops = &sizes[i];
    if (ops->bytes != ir_buffer_detail(s->inst) || (ops->global == ISA_INVALID && !has_op(s, ops->own)))
      continue;
    isa_op op = from_buffer ? ops->buffer : has_op(s, ops->own) ? ops->own : ops->global;
    if (has_op(s, op)) return op;
  }
  refuse(s, arena_format(ir_scratch(s->f), "this load of %u bytes to the LDS", ir_buffer_detail(s->inst)));
}

/* Both addresses take the immediate offset, so nothing is moved into it or out of it. */
void select_load_to_lds(selector *s) {
  const ir_inst *generic = s->inst;
  bool from_buffer = generic->op == IR_BUFFER_TO_LDS, is_indexed = generic->imm & IR_BUFFER_INDEXED;
  isa_op op = opcode_for(s, from_buffer);
  if (!chip_offset_fits(s->chip, from_buffer ? ACCESS_BUFFER : ACCESS_GLOBAL, generic->offset))
    refuse(s, "a load to the LDS with so large an offset");
  ir_operand srcs[ISA_DATA] = {GCN_ABSENT, GCN_ABSENT, GCN_ABSENT};
  if (from_buffer) buffer_address(s, source(s, IR_BUFFER_OFFSET), srcs);
  if (!from_buffer) srcs[ISA_ADDRESS] = in_bank(s, source(s, 0), IR_BANK_VECTOR);
  ir_inst *inst =
      with_m0(s, gcn_emit(&s->b, op, 0, NULL, ISA_DATA, srcs), source(s, generic->src_count - 1U));
  inst->imm = (isa_info_of(op)->def_count ? ISA_TO_LDS : 0) | cache_policy(s, generic->imm, false);
  if (from_buffer) inst->imm |= ISA_OFFEN | (is_indexed ? ISA_IDXEN : 0);
  inst->offset = generic->offset;
  inst->memory = generic->memory;
  pin(inst);
}
