#include "ir/flat_format.h"
#include "ir/type.h"

static void write_u32(buffer *out, uint32_t number) { buffer_append(out, &number, sizeof number); }
static void write_u64(buffer *out, uint64_t number) { buffer_append(out, &number, sizeof number); }

static char *put(char *at, const void *bytes, size_t size) { return (char *)memcpy(at, bytes, size) + size; }

static void write_string(buffer *out, const char *text) {
  uint32_t length = text ? (uint32_t)strlen(text) : 0;
  char *at = buffer_extend(out, sizeof length + length);
  at = put(at, text ? &length : &(uint32_t){FLAT_ABSENT}, sizeof length);
  if (length) put(at, text, length);
}

static void write_attributes(buffer *out, const ir_attributes *attributes) {
  write_u32(out, attributes->count);
  vec_each(attribute, *attributes) {
    write_string(out, attribute->key);
    write_string(out, attribute->value);
  }
}

static void write_type(buffer *out, const ir_type *type) {
  bool is_packed = type->kind == IR_TYPE_STRUCT && ir_type_is_packed(type);
  uint32_t number = type->kind == IR_TYPE_POINTER ? type->space : type->bits;
  write_u32(out, is_packed ? FLAT_PACKED_STRUCT : type->kind);
  write_u32(out, ir_type_is_scalar(type) ? number : type->count);
  if (type->element) write_type(out, type->element);
  for (uint32_t i = 0; !type->element && i < type->count; i++) write_type(out, type->members[i]);
}

static void write_param(buffer *out, const ir_param *param) {
  write_u32(out, param->flags);
  write_u32(out, param->align);
  write_type(out, param->type);
  if (param->flags & IR_PARAM_HAS_POINTEE) write_type(out, param->pointee);
}

static void write_signature(buffer *out, const ir_signature *signature) {
  write_string(out, signature->convention);
  write_param(out, &signature->result);
  write_u32(out, signature->param_count);
  write_u32(out, signature->variadic);
  if (signature->variadic) write_u32(out, signature->fixed_count);
  for (uint32_t i = 0; i < signature->param_count; i++) write_param(out, &signature->params[i]);
}

/* A phi's sources may not have their numbers yet when it is written. */
typedef struct written_phi {
  const ir_inst *inst;
  size_t sources_at;
} written_phi;

typedef struct body_writer {
  buffer *out;
  const ir_function *f;
  uint32_t *numbers; /* in the flat form, by value */
  uint32_t next_number;
  vec(written_phi) phis;
} body_writer;

/* For a number that is known later. */
static size_t leave_room(buffer *out) {
  write_u32(out, 0);
  return out->size - sizeof(uint32_t);
}

static void fill_in(buffer *out, size_t at, uint32_t number) { put(out->bytes + at, &number, sizeof number); }

static void write_constants(body_writer *w) {
  size_t count_at = leave_room(w->out);
  const ir_value_info *values = w->f->values.at;
  for (ir_value v = 1, count = w->f->values.count; v < count; v++) {
    if ((values[v].kind != IR_CONSTANT && values[v].kind != IR_UNDEF) || !values[v].uses) continue;
    w->numbers[v] = w->next_number++;
    write_u32(w->out, values[v].bits | (values[v].kind == IR_UNDEF ? FLAT_UNDEF : 0));
    write_u64(w->out, values[v].constant);
  }
  fill_in(w->out, count_at, w->next_number - 1);
}

static void write_call(buffer *out, const ir_call *call) {
  write_signature(out, call->signature);
  write_u32(out, call->callee);
  write_u32(out, call->tail);
  write_u32(out, call->must_tail);
}

static char *put_sources(char *at, const ir_inst *inst, const uint32_t *numbers) {
  ir_each_src(src, inst) at = put(at, &numbers[src->value], sizeof(uint32_t));
  return at;
}

static void write_details(buffer *out, const ir_inst *inst) {
  bool payload_is_pointer = inst->op == IR_CALL || inst->op == IR_INTRINSIC;
  flat_details details = {payload_is_pointer ? 0 : inst->payload, inst->memory, inst->location};
  buffer_append(out, &details, sizeof details);
  if (inst->op == IR_CALL) write_call(out, inst->call);
  if (inst->op == IR_INTRINSIC) write_string(out, inst->name);
}

static bool has_details(const ir_inst *inst) {
  uint64_t memory;
  memcpy(&memory, &inst->memory, sizeof memory);
  return inst->payload | memory | inst->location;
}

static void write_block(body_writer *w, const ir_block *block) {
  buffer *out = w->out;
  const ir_value_info *values = w->f->values.at;
  uint32_t *numbers = w->numbers, next_number = w->next_number;
  for (const ir_inst *inst = block->first; inst; inst = inst->next) {
    flat_inst head = {(uint8_t)inst->op, has_details(inst), inst->flags, inst->def_count, inst->src_count};
    if (inst->op == IR_PHI) vec_push(ir_scratch(w->f), w->phis, (written_phi){inst, out->size + sizeof head});
    char *at = buffer_extend(out, sizeof head + (head.def_count + head.src_count) * sizeof(uint32_t));
    at = put_sources(put(at, &head, sizeof head), inst, numbers);
    ir_each_def(def, inst) {
      numbers[def->value] = next_number++;
      at = put(at, &(uint32_t){values[def->value].bits}, sizeof(uint32_t));
    }
    if (head.has_details) write_details(out, inst);
  }
  w->next_number = next_number;
}

static void write_code(buffer *out, const ir_function *f) {
  body_writer w = {out, f, arena_new(ir_scratch(f), uint32_t, f->values.count), .next_number = 1};
  size_t value_count_at = leave_room(out);
  write_constants(&w);
  ir_each_block(block, f) write_block(&w, block);
  vec_each(phi, w.phis) put_sources(out->bytes + phi->sources_at, phi->inst, w.numbers);
  fill_in(out, value_count_at, w.next_number);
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

void ir_flat_add_body(buffer *out, const ir_function *f, uint32_t symbol) {
  job_check(ir_job(f), !(f->properties & IR_HAS_MACHINE_OPS));
  write_u32(out, symbol);
  write_u32(out, f->slots.count);
  buffer_append(out, f->slots.at, f->slots.count * sizeof(ir_slot));
  write_u32(out, f->blocks.count);
  write_edges(out, f);
  write_code(out, f);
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

void ir_flat_start(buffer *out) {
  write_u32(out, FLAT_MAGIC);
  write_u64(out, 0);
}

void ir_flat_finish(buffer *out, const ir_module *module) {
  put(out->bytes + sizeof(uint32_t), &(uint64_t){out->size - FLAT_HEADER_SIZE}, sizeof(uint64_t));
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

void ir_flat_write(buffer *out, const ir_module *module) {
  ir_flat_start(out);
  for (uint32_t i = 0; i < module->symbols.count; i++) {
    const ir_function *f = module->symbols.at[i].function;
    if (f && f->blocks.count) ir_flat_add_body(out, f, i);
  }
  ir_flat_finish(out, module);
}
