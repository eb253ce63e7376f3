#include "r600/edit.h"

#include "r600/machine.h"

enum { MAX_SOURCES = 3 };

static bool is_plain_alu(const r600_info *info) {
  return info->format <= R600_FORMAT_OP3 && info->src_count &&
         !(info->traits & ~(R600_COMMUTES | R600_FLOAT_SOURCES | R600_FLOAT_RESULT));
}

static bool sets_mask(const ir_inst *inst) {
  return inst && inst->op >= R600_FIRST_ALU_OP && inst->imm & R600_SETS_MASK;
}

static ir_inst *build(ir_builder *b, const ir_inst *head, unsigned count, const ir_value *values) {
  ir_function *f = b->f;
  job *j = ir_job(f);
  const char *name = r600_machine_op_name(NULL, head->op);
  r600_op op = head->op < R600_FIRST_ALU_OP ? R600_INVALID : head->op - R600_FIRST_ALU_OP;
  const r600_info *info = r600_info_of(op);
  if (!is_plain_alu(info) || head->payload)
    job_fail(j, "a pass cannot build %s: only ALU instructions with no modifier or hidden operand", name);
  if (!r600_has(r600_of(f)->chip, op)) job_fail(j, "%s has no %s", r600_of(f)->chip->name, name);
  if (count != info->src_count) job_fail(j, "%s has %u sources, not %u", name, info->src_count, count);
  ir_operand srcs[MAX_SOURCES];
  for (unsigned i = 0; i < count; i++) {
    if (ir_bits(f, values[i]) != 32)
      job_fail(j, "source %u of %s has 32 bits, not %u", i + 1, name, ir_bits(f, values[i]));
    srcs[i] = r600_operand(values[i]);
  }
  if (sets_mask(b->before->prev)) b->before = b->before->prev;
  for (unsigned i; (i = r600_find_misfit(f, count, srcs)) < count;)
    srcs[i].value = r600_insert_move(b, srcs[i]);
  return r600_insert(b, head->op, 1, count, srcs);
}

static const char *terminator_fault(const ir_function *f, const ir_inst *inst) {
  if (inst->op == IR_BRANCH && !sets_mask(inst->prev)) return "the branch has lost its predicate";
  if (!r600_of(f)->nests[inst->block->index].guard) return NULL;
  while (inst && inst->op != R600_P_SET_GUARD) inst = inst->prev;
  return inst ? NULL : "the block no longer sets the guard";
}

static const char *fault(const ir_function *f, const ir_inst *inst) {
  if (!inst->next) return terminator_fault(f, inst);
  /* The first quad of a dot product is copied to registers. */
  unsigned first = r600_is_alu(inst, R600_DOT4) ? R600_CHANNELS : 0, count = inst->src_count - first;
  bool fits = inst->op < R600_FIRST_ALU_OP || r600_is_alu(inst, R600_CUBE) ||
              r600_find_misfit(f, count, ir_srcs(inst) + first) == count;
  if (inst->op == R600_P_FRAME_WRITE && count == 2) fits = !ir_def_if(f, ir_src(inst, 0), R600_P_CONSTANT);
  return fits ? NULL : "the chip cannot read these sources at once";
}

const ir_machine_rules r600_machine_rules = {build, fault};
