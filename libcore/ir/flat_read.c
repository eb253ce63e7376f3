/* The bytes come from a process that has read untrusted input, so nothing in them is believed. This file
 * checks what it takes to build the container safely, and the verifier does the rest. */
#include "ir/cfg.h"
#include "ir/flat_format.h"
#include "ir/spelling.h"
#include "ir/type.h"
#include "ir/verify.h"

typedef struct reader {
  job *job;
  ir_module *module;
  const char *at, *end;
  bool narrow_pointers;
  ir_value next_result;
} reader;

static inline void require(const reader *r, bool holds) {
  if (!holds) job_fail(r->job, "the module's flat form is damaged, or comes from another build");
}

static const char *take(reader *r, uint64_t size) {
  require(r, size <= (uint64_t)(r->end - r->at));
  r->at += size;
  return r->at - size;
}

static uint32_t u32_at(const char *at) {
  uint32_t number;
  memcpy(&number, at, sizeof number);
  return number;
}

static uint32_t read_u32(reader *r) { return u32_at(take(r, sizeof(uint32_t))); }

static uint64_t read_u64(reader *r) {
  uint64_t number;
  memcpy(&number, take(r, sizeof number), sizeof number);
  return number;
}

static uint32_t read_below(reader *r, uint64_t limit) {
  uint32_t number = read_u32(r);
  require(r, number < limit);
  return number;
}

static bool read_bool(reader *r) { return read_below(r, 2); }

/* Each thing counted takes at least four bytes, so a count cannot ask for much more memory than that. */
static uint32_t read_count(reader *r) { return read_below(r, (uint64_t)(r->end - r->at) / 4); }

static const char *read_optional_string(reader *r) {
  uint32_t length = read_u32(r);
  return length == FLAT_ABSENT ? NULL : arena_string(&r->job->arena, take(r, length), length);
}

static const char *read_string(reader *r) {
  const char *text = read_optional_string(r);
  require(r, text);
  return text;
}

static void read_attributes(reader *r, ir_attributes *attributes) {
  uint32_t count = read_count(r);
  vec_reserve(&r->job->arena, *attributes, count);
  while (attributes->count < count) {
    const char *key = read_string(r);
    attributes->at[attributes->count++] = (ir_attribute){key, read_string(r)};
  }
}

static bool is_scalar_width(ir_type_kind kind, uint32_t bits) {
  switch (kind) {
  case IR_TYPE_INT: return bits && bits <= IR_MAX_INTEGER_BITS;
  case IR_TYPE_FLOAT: return bits == 16 || bits == 32 || bits == 64 || bits == 80 || bits == 128;
  case IR_TYPE_BFLOAT: return bits == 16;
  default: return !bits;
  }
}

static const ir_type *read_type(reader *r, unsigned depth);

static const ir_type *read_struct(reader *r, unsigned depth, bool packed) {
  uint32_t count = read_count(r);
  const ir_type **members = arena_array(&r->job->arena, const ir_type *, count);
  for (uint32_t i = 0; i < count; i++) members[i] = read_type(r, depth + 1);
  return ir_type_struct(&r->job->arena, members, count, packed);
}

/* Only the outermost type, of depth 0, may be void. */
static const ir_type *read_type(reader *r, unsigned depth) {
  arena *a = &r->job->arena;
  uint32_t kind = read_below(r, FLAT_PACKED_STRUCT + 1);
  require(r, depth <= IR_MAX_TYPE_DEPTH && (kind != IR_TYPE_VOID || !depth));
  if (kind >= IR_TYPE_STRUCT) return read_struct(r, depth, kind == FLAT_PACKED_STRUCT);
  uint32_t number = read_u32(r);
  if (kind == IR_TYPE_VECTOR) return ir_type_vector(a, read_type(r, depth + 1), number);
  if (kind == IR_TYPE_ARRAY) return ir_type_array(a, read_type(r, depth + 1), number);
  require(r, kind == IR_TYPE_POINTER ? number <= IR_MAX_SPACE : is_scalar_width(kind, number));
  if (kind != IR_TYPE_POINTER) return ir_type_scalar(a, kind, number);
  return ir_type_pointer(a, number, r->narrow_pointers ? 32 : ir_space_bits(number));
}

static void read_param(reader *r, ir_param *param) {
  *param = (ir_param){.flags = read_below(r, 2ULL * IR_PARAM_WRITEONLY)};
  param->align = read_u32(r);
  require(r, !param->align || is_power_of_two(param->align));
  param->type = read_type(r, 0);
  if (!(param->flags & IR_PARAM_HAS_POINTEE)) return;
  require(r, param->type->kind == IR_TYPE_POINTER);
  param->pointee = read_type(r, 0);
}

static ir_signature *read_signature(reader *r) {
  ir_signature *signature = arena_new(&r->job->arena, ir_signature, 1);
  signature->convention = read_string(r);
  read_param(r, &signature->result);
  uint32_t count = signature->param_count = read_count(r);
  signature->variadic = read_bool(r);
  signature->fixed_count = signature->variadic ? read_below(r, count + 1ULL) : count;
  signature->params = arena_array(&r->job->arena, ir_param, count);
  for (uint32_t i = 0; i < count; i++) {
    read_param(r, &signature->params[i]);
    require(r, signature->params[i].type->kind != IR_TYPE_VOID);
  }
  return signature;
}

static ir_call *read_call(reader *r, ir_function *f) {
  ir_call *call = arena_new(&f->arena, ir_call, 1);
  call->signature = read_signature(r);
  call->callee = read_u32(r);
  call->tail = read_bool(r);
  call->must_tail = read_bool(r);
  return call;
}

static void read_operands(reader *r, ir_function *f, ir_inst *inst) {
  const char *at = take(r, ((size_t)inst->def_count + inst->src_count) * sizeof(uint32_t));
  ir_value_info *values = f->values.at;
  uint32_t value_count = f->values.count;
  ir_each_src(src, inst) {
    ir_value value = u32_at(at);
    at += sizeof(uint32_t);
    require(r, value < value_count);
    *src = (ir_operand){.value = value, .reg = REG_NONE};
    values[value].uses++;
  }
  ir_each_def(def, inst) {
    ir_value value = r->next_result++;
    require(r, value < value_count);
    *def = (ir_operand){.value = value, .reg = REG_NONE};
    values[value].def = inst;
    values[value].bits = (uint16_t)u32_at(at);
    at += sizeof(uint32_t);
  }
}

static void read_details(reader *r, ir_function *f, ir_inst *inst) {
  flat_details details;
  memcpy(&details, take(r, sizeof details), sizeof details);
  inst->payload = details.payload;
  inst->memory = details.memory;
  inst->location = details.location;
  if (ir_is_image_op(inst->op)) require(r, ((uint8_t *)&inst->image)[offsetof(ir_image, unnormalized)] <= 1);
  if (inst->op == IR_CALL) inst->call = read_call(r, f);
  if (inst->op == IR_INTRINSIC) inst->name = read_string(r);
}

static ir_inst *read_inst(reader *r, ir_function *f) {
  flat_inst head;
  memcpy(&head, take(r, sizeof head), sizeof head);
  require(r, head.op < IR_GENERIC_OP_COUNT && head.has_details <= 1);
  ir_inst *inst = ir_inst_unfilled(f, head.op, head.def_count, head.src_count);
  inst->flags = head.flags;
  read_operands(r, f, inst);
  if (head.has_details) read_details(r, f, inst);
  return inst;
}

static void read_block(reader *r, ir_function *f, ir_block *block) {
  ir_inst *last = NULL, **link = &block->first;
  do {
    ir_inst *inst = *link = read_inst(r, f);
    inst->block = block;
    inst->prev = last;
    last = inst;
    link = &inst->next;
  } while (!(ir_generic_ops[last->op].traits & IR_TERMINATOR));
  block->last = last;
}

static void read_edges(reader *r, ir_function *f) {
  uint64_t unfilled = 0;
  ir_each_block(block, f) {
    uint32_t count = read_u32(r);
    unfilled += count;
    require(r, unfilled <= 2ULL * f->blocks.count);
    block->logical.preds = (ir_block_vec){arena_new(&f->arena, ir_block *, count), count, count};
  }
  ir_each_block(block, f) {
    block->logical.succ_count = read_below(r, COUNT_OF(block->logical.succs) + 1);
    for (uint32_t i = 0; i < block->logical.succ_count; i++, unfilled--) {
      ir_block *succ = block->logical.succs[i] = f->blocks.at[read_below(r, f->blocks.count)];
      ir_block **place = &succ->logical.preds.at[read_below(r, succ->logical.preds.count)];
      require(r, !*place);
      *place = block;
    }
  }
  require(r, !unfilled);
}

static void read_values(reader *r, ir_function *f) {
  uint32_t count = read_count(r);
  uint32_t constants = read_below(r, count);
  vec_reserve(&f->arena, f->values, count + count / 2); /* with room for what the first passes add */
  for (ir_value v = 1; v <= constants; v++) {
    uint32_t bits = read_below(r, 2 * FLAT_UNDEF);
    uint64_t constant = read_u64(r);
    require(r, v == (bits & FLAT_UNDEF ? ir_undef(f, bits - FLAT_UNDEF) : ir_const(f, bits, constant)));
  }
  r->next_result = f->values.count;
  memset(f->values.at + r->next_result, 0, (count - r->next_result) * sizeof(ir_value_info));
  f->values.count = count;
}

static void read_body(reader *r) {
  ir_function *f = r->module->symbols.at[read_below(r, r->module->symbols.count)].function;
  require(r, f && !f->blocks.count);
  f->slots.count = f->slots.capacity = read_count(r);
  size_t size = f->slots.count * sizeof(ir_slot);
  f->slots.at = arena_copy(&f->arena, take(r, size), size);
  uint32_t block_count = read_count(r);
  require(r, block_count);
  vec_reserve(&f->arena, f->blocks, block_count);
  while (f->blocks.count < block_count) ir_block_new(f);
  read_edges(r, f);
  read_values(r, f);
  ir_each_block(block, f) read_block(r, f, block);
  require(r, r->next_result == f->values.count);
  ir_admit(f, NULL);
}

static ir_function *read_function(reader *r, const char *name) {
  ir_signature *signature = read_signature(r);
  for (uint32_t i = 0; i < signature->param_count; i++) {
    ir_param *param = &signature->params[i];
    param->name = read_optional_string(r);
    param->type_name = read_optional_string(r);
    param->base_type_name = read_optional_string(r);
    param->access = read_optional_string(r);
    param->qualifiers = read_optional_string(r);
  }
  ir_function *f = ir_function_new(r->module, name, signature);
  f->symbol = r->module->symbols.count;
  read_attributes(r, &f->attributes);
  f->is_entry = read_bool(r);
  f->flushes_f32 = read_bool(r);
  f->flushes_f16_f64 = read_bool(r);
  f->max_group_size = read_u32(r);
  for (size_t i = 0; i < COUNT_OF(f->required_group_size); i++) f->required_group_size[i] = read_u32(r);
  return f;
}

static void read_variable(reader *r, ir_symbol *variable) {
  variable->space = read_u32(r);
  variable->constant = read_bool(r);
  variable->size = read_u64(r);
  if (read_bool(r)) variable->bytes = arena_copy(&r->job->arena, take(r, variable->size), variable->size);
  variable->references.count = variable->references.capacity = read_count(r);
  size_t size = variable->references.count * sizeof(ir_data_reference);
  variable->references.at = arena_copy(&r->job->arena, take(r, size), size);
}

static void read_symbol(reader *r) {
  ir_symbol symbol = {.name = read_string(r)};
  symbol.linkage = read_below(r, IR_LINK_WEAK + 1);
  symbol.visibility = read_below(r, IR_VISIBLE_PROTECTED + 1);
  symbol.defined = read_bool(r);
  symbol.align = read_u32(r);
  if (read_bool(r)) symbol.function = read_function(r, symbol.name);
  if (!symbol.function) read_variable(r, &symbol);
  vec_push(&r->job->arena, r->module->symbols, symbol);
}

static void read_alias(reader *r) {
  ir_alias alias = {.name = read_string(r)};
  alias.linkage = read_below(r, IR_LINK_WEAK + 1);
  alias.visibility = read_below(r, IR_VISIBLE_PROTECTED + 1);
  alias.symbol = read_u32(r);
  alias.offset = (int64_t)read_u64(r);
  vec_push(&r->job->arena, r->module->aliases, alias);
}

static void read_locations(reader *r) {
  ir_location location = {.file = ""};
  for (uint32_t left = read_count(r); left; left--) {
    const char *file = read_optional_string(r);
    if (file) location.file = file;
    location.line = read_u32(r);
    location.column = read_u32(r);
    vec_push(&r->job->arena, r->module->locations, location);
  }
}

static void read_tables(reader *r) {
  r->module = ir_module_new(r->job, read_string(r));
  r->module->triple = read_string(r);
  r->narrow_pointers = ir_triple_has_narrow_pointers(r->module->triple);
  read_attributes(r, &r->module->flags);
  read_locations(r);
  for (uint32_t left = read_count(r); left; left--) read_symbol(r);
  for (uint32_t left = read_count(r); left; left--) read_alias(r);
  require(r, r->at == r->end);
}

ir_module *ir_flat_read(job *j, const void *bytes, size_t size) {
  reader r = {.job = j, .at = bytes, .end = (const char *)bytes + size};
  require(&r, read_u32(&r) == FLAT_MAGIC);
  const char *bodies = take(&r, read_u64(&r)), *tables = r.at;
  read_tables(&r);
  for (r.at = bodies; r.at < tables;) read_body(&r);
  require(&r, r.at == tables);
  ir_verify_symbols(r.module);
  return r.module;
}
