/* Where descriptors are, and loading them. */
#include <stdlib.h>

#include "gcn/isa/isa.h"
#include "spirv/stage.h"

enum { IMAGE_BYTES = 32, SAMPLER_BYTES = 16, SET_ADDRESS_BYTES = 8, MOST_TABLE_BYTES = 1 << 28 };

const char *const spirv_resource_names[] = {
    "uniform_buffer",       "storage_buffer", "uniform_texel_buffer",
    "storage_texel_buffer", "sampled_image",  "storage_image",
    "input_attachment",     "sampler",        "combined_image_sampler"};

spirv_resource_kind spirv_resource_kind_of(const spirv_variable *v) {
  const spirv_type *type = v->resource;
  if (type->kind == KIND_STRUCT)
    return v->storage == SpvStorageClassStorageBuffer || (type->notes.marks & MARK_BUFFER_BLOCK)
               ? RESOURCE_STORAGE_BUFFER
               : RESOURCE_UNIFORM_BUFFER;
  if (type->kind == KIND_SAMPLER) return RESOURCE_SAMPLER;
  if (type->image.dim == SpvDimBuffer)
    return type->image.is_storage ? RESOURCE_STORAGE_TEXELS : RESOURCE_UNIFORM_TEXELS;
  if (type->kind == KIND_SAMPLED_IMAGE) return RESOURCE_COMBINED;
  if (type->image.dim == SpvDimSubpassData) return RESOURCE_INPUT_ATTACHMENT;
  return type->image.is_storage ? RESOURCE_STORAGE_IMAGE : RESOURCE_SAMPLED_IMAGE;
}

uint32_t spirv_descriptor_dwords(const spirv_variable *v) {
  return v->resource->kind == KIND_STRUCT ? 4 : v->resource->leaves;
}

static uint64_t key_of(const spirv_variable *v) {
  return v->resource ? (uint64_t)v->notes.set << 32 | v->notes.binding : UINT64_MAX;
}

static int by_binding(const void *a, const void *b) {
  const spirv_variable *x = *(spirv_variable *const *)a, *y = *(spirv_variable *const *)b;
  if (key_of(x) != key_of(y)) return key_of(x) < key_of(y) ? -1 : 1;
  return x->id < y->id ? -1 : x->id > y->id;
}

/* The variables of one binding share its bytes, except that a sampler follows an image. */
static uint64_t pack_binding(spirv_variable *const *group, uint32_t count, uint32_t offset) {
  uint32_t stride = 0, elements = 0;
  bool has_sampler = false;
  for (uint32_t i = 0; i < count; i++) {
    stride = MAX(stride, 4 * spirv_descriptor_dwords(group[i]));
    elements = MAX(elements, group[i]->count);
    has_sampler |= group[i]->resource->kind == KIND_SAMPLER;
  }
  if (has_sampler && stride == IMAGE_BYTES) stride += SAMPLER_BYTES;
  for (uint32_t i = 0; i < count; i++)
    group[i]->placement = (spirv_placement){
        .offset = offset, .stride = stride, .sampler_offset = stride > IMAGE_BYTES ? IMAGE_BYTES : 0};
  return (uint64_t)stride * elements;
}

void spirv_pack_tables(reader *r) {
  spirv_variable **all = r->variables.at;
  uint32_t count = r->variables.count;
  if (count) qsort((void *)all, count, sizeof(spirv_variable *), by_binding);
  uint64_t offset = 0;
  for (uint32_t first = 0, end = 0; first < count && all[first]->resource; first = end) {
    while (end < count && key_of(all[end]) == key_of(all[first])) end++;
    if (first && all[first - 1]->notes.set != all[first]->notes.set) offset = 0;
    offset += pack_binding(all + first, end - first, (uint32_t)offset);
    if (offset > MOST_TABLE_BYTES)
      job_fail(r->job, "the table of set %u has more than %d bytes", all[first]->notes.set, MOST_TABLE_BYTES);
  }
}

static bool ask_for_placement(reader *r, const spirv_variable *v, spirv_placement *placement) {
  const spirv_environment *e = r->environment;
  field_builder question = {.arena = r->arena};
  field_add_integer(&question, "set", v->notes.set);
  field_add_integer(&question, "binding", v->notes.binding);
  field_add_text(&question, "kind", spirv_resource_names[spirv_resource_kind_of(v)]);
  field_add_integer(&question, "count", v->count);
  field_add_text(&question, "name", v->notes.name);
  wk_field asked = field_finish(&question, NULL);
  const wk_field *answer = field_ask(&e->reader, "descriptors", e->descriptors, &asked);
  if (answer && answer->kind != WK_FIELD_TABLE) field_fail(&e->reader, "descriptors", "must give a table");
  if (answer) *placement = spirv_placement_read(&(field_reader){r->job, "bindings: descriptors", answer});
  return answer != NULL;
}

/* The environment need only know the bindings that are used. */
static void settle_placement(reader *r, spirv_variable *v) {
  const spirv_environment *e = r->environment;
  spirv_placement given = {0};
  if (v->is_placed || !e->descriptors) return;
  v->is_placed = e->descriptors->kind == WK_FIELD_FUNCTION && ask_for_placement(r, v, &given);
  vec_each(listed, e->placements) {
    if (listed->set != v->notes.set || listed->binding != v->notes.binding) continue;
    given = *listed;
    v->is_placed = true;
  }
  if (!v->is_placed)
    field_fail(&e->reader, "descriptors", "has no place for set %u, binding %u", v->notes.set,
               v->notes.binding);
  v->placement.offset = given.offset;
  if (given.stride != SPIRV_UNSET) v->placement.stride = given.stride;
  if (given.sampler_offset != SPIRV_UNSET) v->placement.sampler_offset = given.sampler_offset;
}

static const ir_memory table_memory = {.space = IR_SPACE_CONSTANT, .align_log2 = 2, .flags = IR_INVARIANT};

void spirv_load_table(ir_builder *b, ir_value address, uint32_t offset, uint32_t count, ir_value *dwords) {
  ir_inst *load = ir_emit(b, IR_LOAD, count, 1, &address);
  load->memory = table_memory;
  load->offset = (int32_t)offset;
  for (uint32_t i = 0; i < count; i++) dwords[i] = ir_new_def(b->f, load, i, 32);
}

static ir_value table_of(reader *r, uint32_t set) {
  spirv_item own = {.kind = ITEM_SET, .set = set};
  if (spirv_find_user_data(r, own)) return spirv_user_address(r, &r->b, own);
  spirv_item shared = {.kind = ITEM_SETS};
  if (!spirv_find_user_data(r, shared))
    field_fail(&r->environment->reader, "user_sgprs", "has neither set %u nor the table of sets", set);
  bool is_narrow = r->environment->has_address_high;
  ir_value address = ir_load(&r->b, table_memory, spirv_user_address(r, &r->b, shared),
                             (int32_t)(set * SET_ADDRESS_BYTES), is_narrow ? 32 : 64);
  return is_narrow ? spirv_widen_address(r, &r->b, address) : address;
}

/* The address of the descriptor that `p` is in is the result plus `*offset`. */
static ir_value find_in_table(reader *r, const spirv_pointer *p, uint32_t *offset) {
  spirv_variable *v = p->variable;
  settle_placement(r, v);
  ir_value table = table_of(r, v->notes.set),
           bytes = ir_op2_imm(&r->b, IR_MUL, p->element, v->placement.stride);
  *offset = v->placement.offset;
  if (!ir_is_const(r->f, bytes) || ir_const_value(r->f, bytes) > MOST_TABLE_BYTES)
    return ir_op2(&r->b, IR_ADD, table, ir_convert(&r->b, IR_ZEXT, 64, bytes));
  *offset += (uint32_t)ir_const_value(r->f, bytes);
  return table;
}

static spirv_user_data *in_user_sgprs(reader *r, spirv_variable *v, spirv_item_kind kind) {
  v->is_used = true;
  spirv_user_data *data =
      spirv_find_user_data(r, (spirv_item){.kind = kind, .set = v->notes.set, .binding = v->notes.binding});
  if (data && v->resource != v->type)
    field_fail(&r->environment->reader, "user_sgprs",
               "set %u, binding %u is an array, which must be in a table", v->notes.set, v->notes.binding);
  return data;
}

void spirv_descriptor(reader *r, const spirv_pointer *p, uint32_t first, uint32_t count, ir_value *dwords) {
  spirv_variable *v = p->variable;
  bool is_sampler = v->resource->kind == KIND_SAMPLER;
  spirv_user_data *data = in_user_sgprs(r, v, ITEM_DESCRIPTOR);
  if (data) {
    first += is_sampler ? v->placement.sampler_offset / 4 : 0;
    if (first + count > data->item.dwords)
      field_fail(&r->environment->reader, "user_sgprs", "set %u, binding %u needs more than %u dwords",
                 v->notes.set, v->notes.binding, data->item.dwords);
    for (uint32_t i = 0; i < count; i++) dwords[i] = spirv_stand_in(r, &data->dwords[first + i]);
    return;
  }
  if (in_user_sgprs(r, v, ITEM_ADDRESS))
    field_fail(&r->environment->reader, "user_sgprs",
               "set %u, binding %u needs its descriptor, not just an address", v->notes.set,
               v->notes.binding);
  uint32_t offset, own = MIN(count, IMAGE_BYTES / 4);
  ir_value address = find_in_table(r, p, &offset);
  spirv_load_table(&r->b, address, offset + (is_sampler ? v->placement.sampler_offset : 4 * first), own,
                   dwords);
  if (count > own)
    spirv_load_table(&r->b, address, offset + v->placement.sampler_offset, count - own, dwords + own);
}

/* With a stride of 0, the first two dwords of a descriptor are its address. */
ir_value spirv_buffer_address(reader *r, const spirv_pointer *p) {
  spirv_variable *v = p->variable;
  spirv_user_data *data = in_user_sgprs(r, v, ITEM_ADDRESS);
  if (!data) data = in_user_sgprs(r, v, ITEM_DESCRIPTOR);
  if (data) {
    ir_value low = spirv_stand_in(r, &data->dwords[0]);
    return ir_collect(&r->b, 2, (ir_value[]){low, spirv_stand_in(r, &data->dwords[1])});
  }
  uint32_t offset;
  ir_value address = find_in_table(r, p, &offset);
  return ir_load(&r->b, table_memory, address, (int32_t)offset, 64);
}

uint8_t spirv_coherent_policy(const reader *r, bool loads) {
  const chip *c = r->c->chip;
  if (chip_has(c, FEATURE_CACHE_SCOPES)) return ISA_SCOPE_DEVICE;
  bool has_second_level = loads && chip_has(c, FEATURE_DLC) && !chip_has(c, FEATURE_DLC_MEANS_NO_ALLOCATE);
  return ISA_GLC | (has_second_level ? ISA_DLC : 0);
}
