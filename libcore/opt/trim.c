#include "opt/trim.h"

#include "ir/fold.h"
#include "opt/alias.h"

/* A copy of `inst` in its place, with `count` results that the caller sets. */
static ir_inst *with_result_count(ir_function *f, ir_inst *inst, unsigned count) {
  ir_inst *copy = ir_inst_new(f, inst->op, count, inst->src_count);
  memcpy(copy, inst, sizeof *inst);
  copy->def_count = (uint16_t)count;
  memcpy(ir_srcs(copy), ir_srcs(inst), inst->src_count * sizeof(ir_operand));
  ir_insert(inst->block, inst, copy);
  ir_unlink(inst);
  return copy;
}

static bool is_used(const ir_function *f, const ir_inst *inst, unsigned i) {
  return ir_info(f, ir_def(inst, i))->uses;
}

static void trim_image(ir_function *f, ir_inst *inst) {
  unsigned used = 0;
  for (unsigned i = 0; i < inst->def_count; i++) used += is_used(f, inst, i);
  if (!used || used == inst->def_count || (inst->image.variant & (IR_IMAGE_GATHER | IR_IMAGE_STATUS)) ||
      count_ones(inst->image.dmask) != inst->def_count)
    return;
  ir_inst *trimmed = with_result_count(f, inst, used);
  for (unsigned channels = inst->image.dmask, i = 0, kept = 0; channels; channels &= channels - 1, i++) {
    if (is_used(f, inst, i))
      ir_set_def(f, trimmed, kept++, ir_def(inst, i));
    else
      trimmed->image.dmask &= ~(channels & -channels);
  }
}

static void trim_load(ir_function *f, ir_inst *load) {
  unsigned first = 0, end = load->def_count;
  int64_t offset = load->offset;
  while (end && !is_used(f, load, end - 1)) end--;
  while (first < end && !is_used(f, load, first)) offset += ir_bits(f, ir_def(load, first++)) / 8;
  if (first == end || end - first == load->def_count || offset > INT32_MAX) return;
  ir_inst *trimmed = with_result_count(f, load, end - first);
  for (unsigned i = first; i < end; i++) ir_set_def(f, trimmed, i - first, ir_def(load, i));
  trimmed->memory.align_log2 = opt_alignment_at(load, offset);
  trimmed->offset = (int32_t)offset;
  trimmed->imm = 0;
  for (unsigned i = end; i < load->def_count; i++) trimmed->mark += ir_bits(f, ir_def(load, i)) / 8;
}

static void load_only_low_half(ir_function *f, ir_inst *trunc) {
  ir_inst *load = ir_def_if(f, ir_src(trunc, 0), IR_LOAD);
  if (!load || load->def_count != 1 || !opt_is_plain_access(load) || !ir_has_one_use(f, ir_src(trunc, 0)) ||
      ir_bits(f, ir_def(trunc, 0)) != 32)
    return;
  load->mark += ir_bits(f, ir_def(load, 0)) / 8 - 4;
  ir_set_def(f, load, 0, ir_def(trunc, 0));
  ir_unlink(trunc);
}

void opt_trim_results(ir_function *f) {
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      inst->mark = 0;
      if (inst->op == IR_TRUNC) load_only_low_half(f, inst);
      if (inst->def_count < 2) continue;
      if (inst->op == IR_IMAGE_SAMPLE || inst->op == IR_IMAGE_LOAD || inst->op == IR_IMAGE_SIZE)
        trim_image(f, inst);
      if (opt_is_plain_access(inst)) trim_load(f, inst);
    }
  }
}
