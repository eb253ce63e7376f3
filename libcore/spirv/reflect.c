/* What a shader's declarations say, as the tables of docs/bindings.md. */
#include <ctype.h>
#include <math.h>

#include "ir/evaluate.h"
#include "spirv/stage.h"

static field_builder new_table(const reader *r) { return (field_builder){.arena = &r->job->arena}; }

static void add_table(field_builder *to, const char *name, field_builder *table) {
  field_add(to, field_finish(table, name));
}

static const char *number_word(const spirv_type *type) {
  return type->kind == KIND_FLOAT  ? "float"
         : type->kind == KIND_BOOL ? "bool"
         : type->is_signed         ? "int"
                                   : "uint";
}

/* "FragDepth" becomes "frag_depth", or "fragdepth" without a separator. */
static const char *in_lower_case(const reader *r, const char *name, bool separates) {
  char *text = arena_new(&r->job->arena, char, 2 * strlen(name) + 1), *at = text;
  for (const char *from = name; *from; from++) {
    if (separates && from > name && isupper((unsigned char)*from) && islower((unsigned char)from[-1]))
      *at++ = '_';
    *at++ = *from >= 'A' && *from <= 'Z' ? (char)(*from - 'A' + 'a') : *from;
  }
  return text;
}

/* From its first byte to its last. An array with no length has none. */
static uint64_t extent(reader *r, const spirv_type *type, spirv_strides strides) {
  if (type->kind < KIND_VECTOR) return type->size;
  uint64_t end = 0;
  if (!type->members) {
    uint64_t step = spirv_step_into(type, true, &strides);
    return type->count ? MIN(step * (type->count - 1), UINT32_MAX) + extent(r, type->element, strides) : 0;
  }
  spirv_charge(r, type->count);
  for (const spirv_member *member = type->members; member != type->members + type->count; member++) {
    uint64_t own = member->notes.offset + extent(r, member->type, spirv_member_strides(member));
    end = MAX(end, own);
  }
  return end;
}

static void describe_block(reader *r, field_builder *to, const spirv_type *type) {
  field_builder members = new_table(r);
  field_add_integer(to, "size", (int64_t)extent(r, type, (spirv_strides){0}));
  for (uint32_t i = 0; type->members && i < type->count; i++) {
    const spirv_member *member = &type->members[i];
    field_builder entry = new_table(r);
    field_add_text(&entry, "name", member->notes.name);
    field_add_integer(&entry, "offset", member->notes.offset);
    field_add_integer(&entry, "size", (int64_t)extent(r, member->type, spirv_member_strides(member)));
    add_table(&members, NULL, &entry);
    if (i + 1 == type->count && member->type->kind == KIND_ARRAY && !member->type->count)
      field_add_integer(to, "element_size", member->type->notes.stride);
  }
  add_table(to, "members", &members);
}

static void describe_image(reader *r, field_builder *to, const spirv_type *type) {
  static const char *const dims[] = {"1d", "2d", "3d", "cube", "2d", "buffer", "2d"};
  if (type->kind == KIND_SAMPLED_IMAGE) type = type->element;
  field_add_text(to, "dim", dims[type->image.dim]);
  field_add_boolean(to, "arrayed", type->image.is_arrayed);
  field_add_boolean(to, "multisampled", type->image.is_multisampled);
  field_add_boolean(to, "depth", type->image.is_depth);
  field_add_text(to, "type", number_word(type->element));
  field_add_text(to, "format",
                 in_lower_case(r, spirv_spell(r->job, &spirv_image_formats, type->image.format), false));
}

static const char *variable_name(const spirv_variable *v) {
  return v->notes.name ? v->notes.name : (v->resource ? v->resource : v->type)->notes.name;
}

/* Returns where its last descriptor ends in the table. */
static uint64_t describe_binding(reader *r, field_builder *list, const spirv_variable *v) {
  field_builder entry = new_table(r);
  spirv_resource_kind kind = spirv_resource_kind_of(v);
  spirv_placement place = v->placement;
  uint32_t offset = place.offset + (kind == RESOURCE_SAMPLER ? place.sampler_offset : 0);
  uint32_t bytes =
      kind == RESOURCE_COMBINED ? MAX(place.sampler_offset + 16, 32) : 4 * spirv_descriptor_dwords(v);
  field_add_text(&entry, "name", variable_name(v));
  field_add_integer(&entry, "set", v->notes.set);
  field_add_integer(&entry, "binding", v->notes.binding);
  field_add_text(&entry, "kind", spirv_resource_names[kind]);
  field_add_integer(&entry, "count", v->count);
  field_add_integer(&entry, "offset", offset);
  field_add_integer(&entry, "stride", place.stride);
  if (kind == RESOURCE_COMBINED) field_add_integer(&entry, "sampler_offset", place.sampler_offset);
  field_add_boolean(&entry, "unsized", v->is_unsized);
  field_add_boolean(&entry, "written", v->is_written);
  if (v->resource->kind == KIND_STRUCT)
    describe_block(r, &entry, v->resource);
  else if (kind != RESOURCE_SAMPLER)
    describe_image(r, &entry, v->resource);
  add_table(list, NULL, &entry);
  return offset + (uint64_t)place.stride * (v->count - 1) + bytes;
}

static bool is_in_table(reader *r, const spirv_variable *v) {
  spirv_item item = {.kind = ITEM_DESCRIPTOR, .set = v->notes.set, .binding = v->notes.binding};
  if (spirv_find_user_data(r, item)) return false;
  item.kind = ITEM_ADDRESS;
  return !spirv_find_user_data(r, item);
}

static void describe_resources(reader *r, field_builder *to) {
  field_builder bindings = new_table(r), sets = new_table(r);
  uint64_t sizes[SPIRV_MAX_SETS] = {0};
  bool has_push_constants = false;
  vec_each(each, r->variables) {
    const spirv_variable *v = *each;
    if (v->is_used && v->resource) {
      uint64_t end = describe_binding(r, &bindings, v);
      if (is_in_table(r, v)) sizes[v->notes.set] = MAX(sizes[v->notes.set], end);
    } else if (v->is_used && !has_push_constants) {
      field_builder block = new_table(r);
      field_add_text(&block, "name", variable_name(v));
      describe_block(r, &block, v->type);
      add_table(to, "push_constants", &block);
      has_push_constants = true;
    }
  }
  for (unsigned set = 0; set < SPIRV_MAX_SETS; set++) {
    field_builder entry = new_table(r);
    if (!sizes[set]) continue;
    field_add_integer(&entry, "set", set);
    field_add_integer(&entry, "size", (int64_t)sizes[set]);
    add_table(&sets, NULL, &entry);
  }
  add_table(to, "bindings", &bindings);
  add_table(to, "sets", &sets);
}

static void describe_user_data(reader *r, field_builder *to) {
  field_builder list = new_table(r);
  vec_each(data, r->stage->user_data) {
    const spirv_item *item = &(*data)->item;
    bool has_binding = item->kind == ITEM_ADDRESS || item->kind == ITEM_DESCRIPTOR;
    field_builder entry = new_table(r);
    field_add_text(&entry, "name", spirv_item_names[item->kind]);
    field_add_integer(&entry, "register", (*data)->reg);
    field_add_integer(&entry, "dwords", item->dwords);
    if (has_binding || item->kind == ITEM_SET) field_add_integer(&entry, "set", item->set);
    if (has_binding) field_add_integer(&entry, "binding", item->binding);
    if (item->kind == ITEM_PUSH_VALUES) field_add_integer(&entry, "offset", item->offset);
    add_table(&list, NULL, &entry);
  }
  add_table(to, "user_sgprs", &list);
}

static void describe_location(reader *r, field_builder *list, const spirv_port *port, uint32_t count,
                              bool is_input) {
  field_builder entry = new_table(r);
  uint32_t location = port->index / 4;
  field_add_text(&entry, "name", port->name);
  field_add_integer(&entry, "location", location);
  field_add_integer(&entry, "component", port->index % 4);
  field_add_integer(&entry, "components", count);
  field_add_text(&entry, "type", number_word(port->type));
  field_add_integer(&entry, "bits", port->type->bits);
  const spirv_attribute *a = &r->stage->attributes[location];
  uint32_t target = location + !!(port->marks & MARK_SECOND_SOURCE);
  if (r->model == SpvExecutionModelVertex && is_input && a->format) {
    field_add_integer(&entry, "buffer", a->buffer);
    field_add_integer(&entry, "offset", a->offset);
    field_add_text(&entry, "format", a->format);
    field_add_boolean(&entry, "per_instance", a->per_instance);
  } else if (r->model == SpvExecutionModelFragment && is_input) {
    bool is_flat = (port->marks & MARK_FLAT) || port->type->kind != KIND_FLOAT || port->type->bits > 32;
    field_add_text(&entry, "interpolation",
                   is_flat                             ? "flat"
                   : port->marks & MARK_NO_PERSPECTIVE ? "linear"
                                                       : "smooth");
  } else if (r->model == SpvExecutionModelFragment && target < SPIRV_TARGETS) {
    field_add_integer(&entry, "target", target);
    field_add_text(&entry, "format", spirv_export_names[r->environment->exports[location]]);
  }
  add_table(list, NULL, &entry);
}

static bool belong_together(const spirv_port *a, const spirv_port *b) {
  return a->builtin == b->builtin &&
         (a->builtin != SPIRV_UNSET || (a->index / 4 == b->index / 4 && a->name == b->name));
}

static void describe_interface(reader *r, field_builder *to) {
  field_builder lists[] = {new_table(r), new_table(r)}, builtins = new_table(r);
  vec_each(v, r->stage->interface) {
    const spirv_port *ports = (*v)->ports.at;
    bool is_input = (*v)->storage == SpvStorageClassInput;
    for (uint32_t first = 0, end = 0; first < (*v)->ports.count; first = end) {
      bool is_written = false;
      for (; end < (*v)->ports.count && belong_together(&ports[first], &ports[end]); end++)
        is_written |= ports[end].is_written;
      if (ports[first].builtin == SPIRV_UNSET)
        describe_location(r, &lists[is_input], &ports[first], end - first, is_input);
      else if (is_written)
        field_add_text(&builtins, NULL,
                       in_lower_case(r, spirv_spell(r->job, &spirv_builtins, ports[first].builtin), true));
    }
  }
  add_table(to, "inputs", &lists[1]);
  add_table(to, "outputs", &lists[0]);
  add_table(to, "builtins", &builtins);
}

static void describe_varyings(reader *r, field_builder *to) {
  field_builder list = new_table(r);
  for (uint32_t i = 0; i < COUNT_OF(r->stage->routes); i++) {
    spirv_route route = r->stage->routes[i];
    field_builder entry = new_table(r);
    if (!route.is_set) continue;
    field_add_integer(&entry, "location", i / 4);
    field_add_integer(&entry, "component", i % 4);
    field_add_integer(&entry, "slot", route.slot);
    field_add_integer(&entry, "channel", route.channel);
    field_add_boolean(&entry, "flat", route.is_flat);
    add_table(&list, NULL, &entry);
  }
  add_table(to, "varyings", &list);
}

/* With enough digits to read it back, and a point whatever the locale. */
static const char *spell_constant(const reader *r, const spirv_constant *constant) {
  arena *a = &r->job->arena;
  unsigned bits = constant->type->bits;
  if (constant->type->kind == KIND_BOOL) return constant->bits ? "true" : "false";
  if (constant->type->is_signed) return arena_format(a, "%lld", (long long)sign_extend(constant->bits, bits));
  if (constant->type->kind == KIND_INT) return arena_format(a, "%llu", (unsigned long long)constant->bits);
  char *text = arena_format(a, "%.*g", bits == 64 ? 17 : 9, ir_decode_float(bits, constant->bits)),
       *comma = strchr(text, ',');
  if (comma) *comma = '.';
  return text;
}

static void describe_constants(reader *r, field_builder *to) {
  field_builder list = new_table(r);
  vec_each(constant, r->constants) {
    field_builder entry = new_table(r);
    field_add_integer(&entry, "id", constant->id);
    field_add_text(&entry, "name", constant->name);
    field_add_text(&entry, "type", number_word(constant->type));
    field_add_integer(&entry, "bits", constant->type->bits);
    field_add_text(&entry, "value", spell_constant(r, constant));
    add_table(&list, NULL, &entry);
  }
  add_table(to, "constants", &list);
}

void spirv_describe(reader *r) {
  spirv_stage *s = r->stage;
  field_builder *to = &s->shader->reflection, size = new_table(r);
  field_add_text(to, "hardware_stage", abi_stage_names[s->shader->hardware]);
  field_add_text(to, "chip", r->c->chip->name);
  if (r->environment->has_address_high) field_add_integer(to, "address_high", r->environment->address_high);
  field_add_integer(to, "wave", r->c->wave_size);
  describe_user_data(r, to);
  add_table(to, "system_sgprs", &s->system_sgprs);
  if (r->model != SpvExecutionModelFragment) add_table(to, "vgprs", &s->vgprs);
  describe_resources(r, to);
  describe_interface(r, to);
  describe_varyings(r, to);
  describe_constants(r, to);
  if (r->model == SpvExecutionModelVertex) field_add_integer(to, "vertex_stride", s->vertex_stride);
  if (r->model == SpvExecutionModelFragment) {
    field_add_boolean(to, "kills", s->kills);
    field_add_boolean(to, "early_tests", s->has_early_tests);
    field_add_boolean(to, "per_sample", s->is_per_sample);
  }
  if (r->model != SpvExecutionModelGLCompute) return;
  for (unsigned axis = 0; axis < 3; axis++) field_add_integer(&size, NULL, s->group_size[axis]);
  add_table(to, "group_size", &size);
}
