#include "ir/flat_format.h"
#include "ir/type.h"

static void write_u32(buffer *out, uint32_t number) { buffer_append(out, &number, sizeof number); }
static void write_u64(buffer *out, uint64_t number) { buffer_append(out, &number, sizeof number); }

static char *put(char *at, const void *bytes, size_t size) { return (char *)memcpy(at, bytes, size) + size; }

static void write_string(buffer *out, const char *text) {
  uint32_t length = text ? (uint32_t)strlen(text) : FLAT_ABSENT;
  write_u32(out, length);
  if (text) buffer_append(out, text, length);
}

static void write_attributes(buffer *out, const ir_attributes *attributes) {
  write_u32(out, attributes->count);
  vec_each(attribute, *attributes) {
    write_string(out, attribute->key);
    write_string(out, attribute->value);
  }
}

static void write_signature(buffer *out, const ir_signature *signature) {
  write_u32(out, 0);
  size_t start = out->size;
  ir_signature_print(out, signature);
  uint32_t length = (uint32_t)(out->size - start);
  put(out->bytes + start - sizeof length, &length, sizeof length);
}

/* Gives each value in use its number in the flat form, and writes the constants. */
static const uint32_t *write_values(buffer *out, const ir_function *f) {
  uint32_t *numbers = arena_new(ir_scratch(f), uint32_t, f->values.count);
  u32_vec constants = {0};
  for (ir_value v = 1; v < f->values.count; v++) {
    if (!ir_info(f, v)->uses || !(ir_is_const(f, v) || ir_is_undef(f, v))) continue;
    vec_push(ir_scratch(f), constants, v);
    numbers[v] = constants.count;
  }
  uint32_t count = constants.count + 1;
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      ir_each_def(def, inst) numbers[def->value] = count++;
    }
  }
  write_u32(out, count);
  write_u32(out, constants.count);
  vec_each(v, constants) {
    write_u32(out, ir_bits(f, *v) | (ir_is_undef(f, *v) ? FLAT_UNDEF : 0));
    write_u64(out, ir_const_value(f, *v));
  }
  return numbers;
}

static void write_call(buffer *out, const ir_call *call) {
  write_signature(out, call->signature);
  write_u32(out, call->callee);
  write_u32(out, call->tail);
  write_u32(out, call->must_tail);
}

static void write_inst(buffer *out, const ir_function *f, const ir_inst *inst, const uint32_t *numbers) {
  bool has_payload = inst->payload && inst->op != IR_CALL && inst->op != IR_INTRINSIC;
  bool has_memory = memcmp(&inst->memory, &(ir_memory){0}, sizeof(ir_memory)) != 0;
  uint8_t parts = has_payload * FLAT_PAYLOAD | has_memory * FLAT_MEMORY | !!inst->location * FLAT_LOCATION;
  flat_inst head = {(uint8_t)inst->op, parts, inst->flags, inst->def_count, inst->src_count};
  size_t words = (size_t)inst->def_count + inst->src_count + 2 * has_payload + !!inst->location;
  char *at = buffer_extend(out, sizeof head + words * sizeof(uint32_t) + has_memory * sizeof(ir_memory));
  at = put(at, &head, sizeof head);
  ir_each_src(src, inst) at = put(at, &numbers[src->value], sizeof(uint32_t));
  ir_each_def(def, inst) at = put(at, &(uint32_t){ir_bits(f, def->value)}, sizeof(uint32_t));
  if (has_payload) at = put(at, &inst->payload, sizeof inst->payload);
  if (has_memory) at = put(at, &inst->memory, sizeof inst->memory);
  if (inst->location) put(at, &inst->location, sizeof inst->location);
  if (inst->op == IR_CALL) write_call(out, inst->call);
  if (inst->op == IR_INTRINSIC) write_string(out, inst->name);
}

static void write_edges(buffer *out, const ir_function *f) {
  uint32_t (*places)[2] = arena_alloc(ir_scratch(f), f->blocks.count * sizeof *places);
  ir_each_block(block, f) {
    write_u32(out, block->logical.preds.count);
    for (uint32_t i = 0; i < block->logical.preds.count; i++) {
      const ir_block *pred = block->logical.preds.at[i];
      places[pred->index][pred->logical.succs[0] != block] = i;
    }
  }
  ir_each_block(block, f) {
    write_u32(out, block->logical.succ_count);
    for (uint32_t i = 0; i < block->logical.succ_count; i++) {
      write_u32(out, block->logical.succs[i]->index);
      write_u32(out, places[block->index][i]);
    }
  }
}

static void write_body(buffer *out, const ir_function *f) {
  write_u32(out, f->slots.count);
  buffer_append(out, f->slots.at, f->slots.count * sizeof(ir_slot));
  write_edges(out, f);
  const uint32_t *numbers = write_values(out, f);
  ir_each_block(block, f) {
    ir_each_inst(inst, block) write_inst(out, f, inst, numbers);
  }
}

static void write_function(buffer *out, const ir_function *f) {
  job_check(ir_job(f), !(f->properties & (IR_HAS_ABI | IR_HAS_MACHINE_OPS)));
  write_signature(out, f->signature);
  for (uint32_t i = 0; i < f->signature->param_count; i++) {
    const ir_param *param = &f->signature->params[i];
    write_string(out, param->name);
    write_string(out, param->type_name);
    write_string(out, param->base_type_name);
    write_string(out, param->access);
    write_string(out, param->qualifiers);
  }
  write_attributes(out, &f->attributes);
  write_u32(out, f->is_entry);
  write_u32(out, f->flushes_f32);
  write_u32(out, f->flushes_f16_f64);
  write_u32(out, f->max_group_size);
  buffer_append(out, f->required_group_size, sizeof f->required_group_size);
  write_u32(out, f->blocks.count);
  if (f->blocks.count) write_body(out, f);
}

static void write_variable(buffer *out, const ir_symbol *variable) {
  write_u32(out, variable->space);
  write_u32(out, variable->constant);
  write_u64(out, variable->size);
  write_u32(out, variable->bytes != NULL);
  if (variable->bytes) buffer_append(out, variable->bytes, variable->size);
  write_u32(out, variable->references.count);
  buffer_append(out, variable->references.at, variable->references.count * sizeof(ir_data_reference));
}

static void write_symbol(buffer *out, const ir_symbol *symbol) {
  write_string(out, symbol->name);
  write_u32(out, symbol->linkage);
  write_u32(out, symbol->visibility);
  write_u32(out, symbol->defined);
  write_u32(out, symbol->align);
  write_u32(out, symbol->function != NULL);
  if (symbol->function) write_function(out, symbol->function);
  if (!symbol->function) write_variable(out, symbol);
}

static void write_alias(buffer *out, const ir_alias *alias) {
  write_string(out, alias->name);
  write_u32(out, alias->linkage);
  write_u32(out, alias->visibility);
  write_u32(out, alias->symbol);
  write_u64(out, (uint64_t)alias->offset);
}

void ir_flat_write(buffer *out, const ir_module *module) {
  write_u32(out, FLAT_MAGIC);
  write_string(out, module->name);
  write_string(out, module->triple);
  write_attributes(out, &module->flags);
  write_u32(out, module->locations.count);
  const char *file = NULL;
  vec_each(location, module->locations) {
    write_string(out, location->file == file ? NULL : location->file);
    file = location->file;
    write_u32(out, location->line);
    write_u32(out, location->column);
  }
  write_u32(out, module->symbols.count);
  vec_each(symbol, module->symbols) write_symbol(out, symbol);
  write_u32(out, module->aliases.count);
  vec_each(alias, module->aliases) write_alias(out, alias);
}
