#include "spirv/environment.h"

#include "support/choice.h"

const char *const spirv_item_names[] = {"set",
                                        "sets",
                                        "push_constants",
                                        "vertex_buffers",
                                        "attribute_ring",
                                        "sample_positions",
                                        "address",
                                        "descriptor",
                                        "push_values",
                                        "base_vertex",
                                        "base_instance",
                                        "draw_index",
                                        "view_index",
                                        "group_count",
                                        NULL};

const char *const spirv_export_names[] = {
    "zero",         "32_r",        "32_gr",       "32_ar",   "fp16_abgr", "unorm16_abgr",
    "snorm16_abgr", "uint16_abgr", "sint16_abgr", "32_abgr", NULL};

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { MOST_OFFSET = 1 << 28 };

static uint32_t needed_integer(const field_reader *r, const char *name, uint32_t min, uint32_t max) {
  if (!field_find(r->table, name)) field_fail(r, name, "is missing");
  return field_integer(r, name, min, max, 0);
}

static uint32_t dword_offset(const field_reader *r, const char *name, uint32_t absent) {
  uint32_t offset = field_integer(r, name, 0, MOST_OFFSET, absent);
  if (offset != absent && offset % 4) field_fail(r, name, "must be a multiple of 4");
  return offset;
}

uint32_t spirv_item_dwords(const spirv_environment *e, spirv_item_kind kind) {
  if (kind < ITEM_ADDRESS) return e->has_address_high ? 1 : 2;
  return kind == ITEM_ADDRESS ? 2 : kind == ITEM_GROUP_COUNT ? 3 : 1;
}

/* A reflection's list may be given back as it is, so its other fields are allowed. */
static void read_item(spirv_environment *e, const field_reader *r) {
  field_allow(r, NAMES("name", "set", "binding", "offset", "dwords", "register"));
  spirv_item item = {.kind = field_choice(r, "name", spirv_item_names, ITEM_KIND_COUNT)};
  if (item.kind == ITEM_KIND_COUNT) field_fail(r, "name", "is missing");
  bool has_binding = item.kind == ITEM_ADDRESS || item.kind == ITEM_DESCRIPTOR;
  if (has_binding || item.kind == ITEM_SET) item.set = needed_integer(r, "set", 0, SPIRV_MAX_SETS - 1);
  if (has_binding) item.binding = needed_integer(r, "binding", 0, INT32_MAX);
  item.dwords = spirv_item_dwords(e, item.kind);
  if (item.kind == ITEM_DESCRIPTOR) item.dwords = field_integer(r, "dwords", 4, 12, 0);
  if (item.kind == ITEM_PUSH_VALUES) {
    item.offset = dword_offset(r, "offset", 0);
    item.dwords = needed_integer(r, "dwords", 1, SPIRV_MAX_USER_SGPRS);
  }
  if (e->items.count == SPIRV_MAX_USER_SGPRS) field_fail(r, "name", "no stage has that many user SGPRs");
  vec_push(&r->job->arena, e->items, item);
}

spirv_placement spirv_placement_read(const field_reader *r) {
  field_allow(r, NAMES("set", "binding", "offset", "stride", "sampler_offset"));
  needed_integer(r, "offset", 0, MOST_OFFSET);
  return (spirv_placement){.offset = dword_offset(r, "offset", 0),
                           .stride = dword_offset(r, "stride", SPIRV_UNSET),
                           .sampler_offset = dword_offset(r, "sampler_offset", SPIRV_UNSET)};
}

static void read_placement(spirv_environment *e, const field_reader *r) {
  spirv_placement placement = spirv_placement_read(r);
  placement.set = needed_integer(r, "set", 0, SPIRV_MAX_SETS - 1);
  placement.binding = needed_integer(r, "binding", 0, INT32_MAX);
  vec_push(&r->job->arena, e->placements, placement);
}

/* The index of the longest of `words` that starts `*text`, which moves behind it; or -1. */
static int take_word(const char **text, const char *const *words) {
  int best = -1;
  for (int i = 0; words[i]; i++) {
    if (!strncmp(*text, words[i], strlen(words[i])) && (best < 0 || strlen(words[i]) > strlen(words[best])))
      best = i;
  }
  if (best >= 0) *text += strlen(words[best]);
  return best;
}

static bool parse_format(const char *text, spirv_attribute *a) {
  static const uint8_t channels[] = {1, 2, 3, 4, 4, 3}, bits[] = {8, 16, 32, 64, 10};
  int order = take_word(&text, NAMES("r", "rg", "rgb", "rgba", "bgra", "bgr"));
  int size = take_word(&text, NAMES("8_", "16_", "32_", "64_", "10a2_"));
  int number = take_word(&text, NAMES("float", "unorm", "snorm", "uint", "sint", "uscaled", "sscaled"));
  if (order < 0 || size < 0 || number < 0 || *text) return false;
  a->bits = bits[size];
  a->channels = channels[order] + (a->bits == 10);
  a->swaps_red_and_blue = order >= 4;
  a->number = (spirv_number)number;
  if (a->bits == 10 && a->channels != 4) return false;
  if (number == NUMBER_FLOAT) return a->bits >= 16;
  return a->bits < 32 || number == NUMBER_UINT || number == NUMBER_SINT;
}

static void read_attribute(spirv_environment *e, const field_reader *r) {
  field_allow(r, NAMES("location", "buffer", "offset", "format", "per_instance"));
  spirv_attribute *a = &e->attributes[needed_integer(r, "location", 0, SPIRV_USER_LOCATIONS - 1)];
  *a = (spirv_attribute){.format = field_text(r, "format"),
                         .buffer = field_integer(r, "buffer", 0, 255, 0),
                         .offset = field_integer(r, "offset", 0, MOST_OFFSET, 0),
                         .per_instance = field_boolean(r, "per_instance")};
  if (!a->format) field_fail(r, "format", "is missing");
  if (!strcmp(a->format, "descriptor"))
    a->fetch = FETCH_DESCRIPTOR;
  else if (!strcmp(a->format, "registers"))
    a->fetch = FETCH_REGISTERS;
  else if (!parse_format(a->format, a))
    field_fail(r, "format", "'%.200s' is not a format such as rgb32_float or rgba8_unorm", a->format);
  unsigned align = a->bits == 8 ? 1 : a->bits == 16 ? 2 : 4;
  if (a->fetch == FETCH_RAW && a->offset % align) field_fail(r, "offset", "must be a multiple of %u", align);
}

static void read_route(spirv_environment *e, const field_reader *r) {
  field_allow(r, NAMES("location", "component", "slot", "channel", "flat"));
  uint32_t component = field_integer(r, "component", 0, 3, 0);
  spirv_route route = {.is_set = true,
                       .slot = (uint8_t)needed_integer(r, "slot", 0, SPIRV_SLOTS - 1),
                       .channel = (uint8_t)field_integer(r, "channel", 0, 3, component)};
  for (unsigned i = 0; i < COUNT_OF(e->routes); i++) {
    if (e->routes[i].is_set && e->routes[i].slot == route.slot && e->routes[i].channel == route.channel)
      field_fail(r, "channel", "is taken by location %u", i / 4);
  }
  e->routes[4 * needed_integer(r, "location", 0, SPIRV_LOCATIONS - 1) + component] = route;
}

static void read_export(spirv_environment *e, const field_reader *r) {
  field_allow(r, NAMES("location", "format"));
  e->exports[needed_integer(r, "location", 0, SPIRV_TARGETS - 1)] =
      field_choice(r, "format", spirv_export_names, EXPORT_32_ABGR);
}

/* False if there is no such list. */
static bool read_list(spirv_environment *e, const char *name,
                      void (*read)(spirv_environment *e, const field_reader *r)) {
  const wk_field *list = field_table(&e->reader, name);
  if (!list) return false;
  field_reader of_list = field_enter(&e->reader, list);
  field_each(item, list) {
    field_reader of_item = field_enter(&of_list, item);
    read(e, &of_item);
  }
  return true;
}

const spirv_environment *spirv_environment_read(job *j, const wk_field *bindings) {
  spirv_environment *e = arena_new(&j->arena, spirv_environment, 1);
  if (bindings && bindings->kind != WK_FIELD_TABLE) job_fail(j, "bindings must be a table");
  e->reader = (field_reader){j, "bindings", bindings ? field_copy(j, bindings) : NULL};
  const field_reader *r = &e->reader;
  field_allow(r, NAMES("user_sgprs", "address_high", "descriptors", "unsized_count", "robust",
                       "vertex_inputs", "varyings", "pack_varyings", "exports"));
  e->has_address_high = field_find(r->table, "address_high") != NULL;
  e->address_high = field_integer(r, "address_high", 0, UINT32_MAX, 0);
  e->unsized_count = field_integer(r, "unsized_count", 1, 1 << 20, 1024);
  e->is_robust = field_boolean(r, "robust");
  e->packs_varyings = field_boolean(r, "pack_varyings");
  for (unsigned i = 0; i < SPIRV_TARGETS; i++) e->exports[i] = EXPORT_32_ABGR;
  e->descriptors = field_find(r->table, "descriptors");
  if (e->descriptors && e->descriptors->kind != WK_FIELD_FUNCTION)
    read_list(e, "descriptors", read_placement);
  e->has_items = read_list(e, "user_sgprs", read_item);
  e->has_attributes = read_list(e, "vertex_inputs", read_attribute);
  e->has_routes = read_list(e, "varyings", read_route);
  read_list(e, "exports", read_export);
  return e;
}
