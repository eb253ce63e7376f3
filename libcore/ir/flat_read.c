/* The bytes come from a process that has read untrusted input, so nothing in them is believed. This file
 * checks what it takes to build the container safely, and the verifier does the rest. */
#include "ir/cfg.h"
#include "ir/flat_format.h"
#include "ir/scan.h"
#include "ir/spelling.h"
#include "ir/verify.h"

typedef struct reader {
  job *job;
  ir_module *module;
  const char *at, *end;
  ir_value next_result;
} reader;

static void require(const reader *r, bool holds) {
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

static ir_signature *read_signature(reader *r) {
  uint32_t length = read_u32(r);
  ir_scanner s = {.arena = &r->job->arena,
                  .narrow_pointers = ir_triple_has_narrow_pointers(r->module->triple)};
  s.at = take(r, length);
  s.end = r->at;
  ir_signature *signature = ir_scan_signature(&s);
  require(r, s.at == s.end);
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
  ir_each_src(src, inst) {
    *src = (ir_operand){.value = u32_at(at), .reg = REG_NONE};
    at += sizeof(uint32_t);
    require(r, src->value < f->values.count);
    ir_info(f, src->value)->uses++;
  }
  require(r, inst->def_count <= f->values.count - r->next_result);
  ir_each_def(def, inst) {
    *def = (ir_operand){.value = r->next_result++, .reg = REG_NONE};
    ir_info(f, def->value)->def = inst;
    ir_info(f, def->value)->bits = (uint16_t)u32_at(at);
    at += sizeof(uint32_t);
  }
}

static ir_inst *read_inst(reader *r, ir_function *f) {
  flat_inst head;
  memcpy(&head, take(r, sizeof head), sizeof head);
  require(r, head.op < IR_GENERIC_OP_COUNT);
  ir_inst *inst = ir_inst_unfilled(f, head.op, head.def_count, head.src_count);
  inst->flags = head.flags;
  read_operands(r, f, inst);
  if (head.parts & FLAT_PAYLOAD) inst->payload = read_u64(r);
  if (head.parts & FLAT_MEMORY) memcpy(&inst->memory, take(r, sizeof(ir_memory)), sizeof(ir_memory));
  if (head.parts & FLAT_LOCATION) inst->location = read_u32(r);
  if (ir_is_image_op(inst->op)) require(r, ((uint8_t *)&inst->image)[offsetof(ir_image, unnormalized)] <= 1);
  if (inst->op == IR_CALL) inst->call = read_call(r, f);
  if (inst->op == IR_INTRINSIC) inst->name = read_string(r);
  return inst;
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

static void read_body(reader *r, ir_function *f, uint32_t block_count) {
  f->slots.count = f->slots.capacity = read_count(r);
  size_t size = f->slots.count * sizeof(ir_slot);
  f->slots.at = arena_copy(&f->arena, take(r, size), size);
  vec_reserve(&f->arena, f->blocks, block_count);
  while (f->blocks.count < block_count) ir_block_new(f);
  read_edges(r, f);
  read_values(r, f);
  ir_each_block(block, f) {
    do ir_insert(block, NULL, read_inst(r, f));
    while (!(ir_traits(block->last) & IR_TERMINATOR));
  }
  require(r, r->next_result == f->values.count);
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
  uint32_t block_count = read_count(r);
  if (block_count) read_body(r, f, block_count);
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

ir_module *ir_flat_read(job *j, const void *bytes, size_t size) {
  reader r = {.job = j, .at = bytes, .end = (const char *)bytes + size};
  require(&r, read_u32(&r) == FLAT_MAGIC);
  r.module = ir_module_new(j, read_string(&r));
  r.module->triple = read_string(&r);
  read_attributes(&r, &r.module->flags);
  read_locations(&r);
  for (uint32_t left = read_count(&r); left; left--) read_symbol(&r);
  for (uint32_t left = read_count(&r); left; left--) read_alias(&r);
  require(&r, r.at == r.end);
  ir_verify_symbols(r.module);
  vec_each(symbol, r.module->symbols) {
    if (symbol->function && symbol->defined) ir_admit(symbol->function, NULL);
  }
  return r.module;
}
