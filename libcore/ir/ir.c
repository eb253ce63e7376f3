#include "ir/ir.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const ir_op_info ir_generic_ops[IR_GENERIC_OP_COUNT] = {
#define IR_OP_ROW(NAME, text, sources, results, traits) {text, sources, results, traits},
    IR_GENERIC_OPS(IR_OP_ROW)
#undef IR_OP_ROW
};

ir_module *ir_module_new(job *j, const char *name) {
  ir_module *module = arena_new(&j->arena, ir_module, 1);
  *module = (ir_module){.job = j, .name = name, .triple = ""};
  return module;
}

const char *ir_attribute_value(const ir_attributes *attributes, const char *key) {
  vec_each(attribute, *attributes) {
    if (*attribute->key == *key && !strcmp(attribute->key, key)) return attribute->value;
  }
  return NULL;
}

ir_function *ir_function_new(ir_module *module, const char *name, const ir_signature *signature) {
  ir_function *f = arena_new(&module->job->arena, ir_function, 1);
  f->arena.job = module->job;
  f->module = module;
  f->name = name;
  f->signature = signature;
  f->max_group_size = 1024;
  f->properties = IR_HAS_SSA;
  vec_push(&f->arena, f->values, (ir_value_info){.kind = IR_UNDEF});
  return f;
}

uint32_t ir_high_half_of_short_addresses(const ir_function *f) {
  const char *text = ir_attribute_value(&f->attributes, "amdgpu-32bit-address-high-bits");
  return text ? (uint32_t)strtoull(text, NULL, 0) : 0;
}

void ir_fail(const ir_function *f, const ir_inst *at, const char *format, ...) {
  char cause[JOB_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  job *j = ir_job(f);
  j->function = f->name;
  if (!j->file) j->file = f->module->name;
  if (!at || !at->location) job_fail(j, "%s", cause);
  const ir_location *source = &f->module->locations.at[at->location - 1];
  job_fail(j, "%s (from %s:%u)", cause, source->file, source->line);
}

void ir_restart_values(ir_function *f) {
  uint32_t expected = 2 * f->values.count;
  memset(&f->values, 0, sizeof f->values);
  memset(&f->constants, 0, sizeof f->constants);
  vec_reserve(&f->arena, f->values, expected);
  vec_push(&f->arena, f->values, (ir_value_info){.kind = IR_UNDEF});
}

static ir_value *constant_bucket(const ir_function *f, ir_value_kind kind, unsigned bits, uint64_t constant) {
  uint32_t mask = f->constants.capacity - 1;
  uint32_t at = (uint32_t)(((constant ^ constant >> 32) + bits) * 0x9e3779b97f4a7c15ULL >> 40);
  for (;; at++) {
    ir_value *bucket = &f->constants.buckets[at & mask];
    const ir_value_info *info = ir_info(f, *bucket);
    if (!*bucket || (info->constant == constant && info->bits == bits && info->kind == kind)) return bucket;
  }
}

static void grow_constants(ir_function *f) {
  const ir_value *old = f->constants.buckets;
  uint32_t old_capacity = f->constants.capacity;
  f->constants.capacity = old_capacity ? 4 * old_capacity : 128;
  f->constants.buckets = arena_new(&f->arena, ir_value, f->constants.capacity);
  for (uint32_t i = 0; i < old_capacity; i++) {
    const ir_value_info *info = ir_info(f, old[i]);
    if (old[i]) *constant_bucket(f, info->kind, info->bits, info->constant) = old[i];
  }
}

static ir_value intern(ir_function *f, ir_value_kind kind, unsigned bits, uint64_t constant) {
  if (2 * f->constants.count >= f->constants.capacity) grow_constants(f);
  ir_value *bucket = constant_bucket(f, kind, bits, constant);
  if (*bucket) return *bucket;
  *bucket = ir_value_new(f, bits);
  ir_info(f, *bucket)->kind = kind;
  ir_info(f, *bucket)->constant = constant;
  f->constants.count++;
  return *bucket;
}

ir_value ir_const(ir_function *f, unsigned bits, uint64_t constant) {
  return intern(f, IR_CONSTANT, bits, constant & low_bits(bits));
}

ir_value ir_undef(ir_function *f, unsigned bits) { return intern(f, IR_UNDEF, bits, 0); }

void ir_replace(ir_function *f, ir_value old, ir_value replacement) {
  replacement = ir_resolve(f, replacement);
  if (old == replacement) return;
  ir_value_info *info = ir_info(f, old);
  ir_info(f, replacement)->uses += info->uses;
  info->uses = 0;
  info->kind = IR_FORWARDED;
  info->forward = replacement;
}

bool ir_take_over(ir_function *f, ir_value old, ir_value fresh) {
  ir_inst *def = ir_def_of(f, fresh);
  if (!def || ir_info(f, fresh)->uses) {
    ir_replace(f, old, fresh);
    return false;
  }
  unsigned i = 0;
  while (ir_def(def, i) != fresh) i++;
  ir_set_def(f, def, i, old);
  ir_info(f, old)->divergent = ir_info(f, fresh)->divergent;
  ir_replace(f, fresh, old);
  return true;
}

ir_inst *ir_inst_new(ir_function *f, unsigned op, size_t def_count, size_t src_count) {
  if (def_count > IR_MAX_OPERANDS || src_count > IR_MAX_OPERANDS)
    ir_fail(f, NULL, "an instruction has more than %d operands", IR_MAX_OPERANDS);
  ir_inst *inst = ir_inst_unfilled(f, op, def_count, src_count);
  for (size_t i = 0; i < def_count + src_count; i++) inst->operands[i] = (ir_operand){.reg = REG_NONE};
  return inst;
}

ir_value ir_new_def(ir_function *f, ir_inst *inst, unsigned i, unsigned bits) {
  ir_value v = ir_value_new(f, bits);
  ir_set_def(f, inst, i, v);
  return v;
}

static void drop_use(ir_function *f, ir_value v) {
  ir_value_info *info = ir_info(f, ir_resolve(f, v));
  info->uses -= info->uses != 0;
}

void ir_set_src(ir_function *f, ir_inst *inst, unsigned i, ir_value v) {
  ir_operand *src = &ir_srcs(inst)[i];
  if (src->value) drop_use(f, src->value);
  src->value = ir_resolve(f, v);
  ir_info(f, src->value)->uses++;
}

void ir_remove(ir_function *f, ir_inst *inst) {
  ir_unlink(inst);
  ir_each_src(src, inst) drop_use(f, src->value);
}

static ir_inst *unused_pure_def(const ir_function *f, ir_value v) {
  ir_inst *def = ir_def_of(f, ir_resolve(f, v));
  return def && def->block && (ir_traits(def) & IR_PURE) && ir_is_unused(f, def) ? def : NULL;
}

/* Those whose sources are still to be looked at are chained through `prev`. */
void ir_retire(ir_function *f, ir_inst *inst) {
  ir_remove(f, inst);
  inst->block = NULL;
  ir_inst *pending = NULL;
  while (inst->op != IR_PHI) {
    ir_each_src(src, inst) {
      ir_inst *def = unused_pure_def(f, src->value);
      if (!def) continue;
      ir_remove(f, def);
      def->block = NULL;
      def->prev = pending;
      pending = def;
    }
    if (!pending) return;
    inst = pending;
    pending = inst->prev;
  }
}

void ir_retire_if_unused(ir_function *f, ir_value v) {
  ir_inst *def = unused_pure_def(f, v);
  if (def) ir_retire(f, def);
}

ir_inst *ir_resize_sources(ir_function *f, ir_inst *inst, size_t src_count) {
  ir_inst *copy = ir_inst_new(f, inst->op, inst->def_count, src_count);
  memcpy(copy, inst, sizeof *inst + (inst->def_count + MIN(src_count, inst->src_count)) * sizeof(ir_operand));
  copy->src_count = (uint16_t)src_count;
  ir_each_def(def, copy) {
    if (ir_def_of(f, def->value) == inst) ir_info(f, def->value)->def = copy;
  }
  ir_insert(inst->block, inst, copy);
  ir_unlink(inst);
  return copy;
}

ir_inst *ir_first_after_phis(const ir_block *block) {
  ir_inst *inst = block->first;
  while (inst && inst->op == IR_PHI) inst = inst->next;
  return inst;
}

ir_block *ir_block_new(ir_function *f) {
  ir_block *block = arena_new(&f->arena, ir_block, 1);
  block->index = f->blocks.count;
  vec_push(&f->arena, f->blocks, block);
  return block;
}

void ir_add_edge(ir_function *f, ir_graph graph, ir_block *from, ir_block *to) {
  ir_edges *out = &from->edges[graph];
  job_check(ir_job(f), out->succ_count < COUNT_OF(out->succs));
  out->succs[out->succ_count++] = to;
  vec_push(&f->arena, to->edges[graph].preds, from);
}

unsigned ir_pred_index(const ir_block *block, ir_graph graph, const ir_block *pred) {
  const ir_block_vec *preds = &block->edges[graph].preds;
  if (pred->edges[graph].place >= preds->count || preds->at[pred->edges[graph].place] != pred) {
    for (uint32_t i = 0; i < preds->count; i++) preds->at[i]->edges[graph].place = i;
  }
  return pred->edges[graph].place;
}
