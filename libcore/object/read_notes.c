/* Reads the HSA metadata note and our own into an object's functions. */
#include <msgpack.h>

#include "object/note_fields.h"

typedef const msgpack_object *node;

static _Noreturn void damaged(const object *o, const char *key) {
  job_fail(o->job, "damaged object: the metadata has no valid '%s'", key);
}

static bool string_is(node value, const char *text, size_t length) {
  return value->type == MSGPACK_OBJECT_STR && value->via.str.size == length &&
         !memcmp(value->via.str.ptr, text, length);
}

/* Null if there is no such key. */
static node member(node map, const char *key) {
  size_t length = strlen(key);
  for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
    if (string_is(&map->via.map.ptr[i].key, key, length)) return &map->via.map.ptr[i].val;
  return NULL;
}

/* Empty if there is no such key. */
static msgpack_object_array list(const object *o, node map, const char *key) {
  node value = member(map, key);
  if (!value) return (msgpack_object_array){0};
  if (value->type != MSGPACK_OBJECT_ARRAY) damaged(o, key);
  return value->via.array;
}

static uint64_t number(const object *o, node value, const char *key, uint64_t max) {
  if (value && value->type == MSGPACK_OBJECT_BOOLEAN) return value->via.boolean;
  if (!value || value->type != MSGPACK_OBJECT_POSITIVE_INTEGER || value->via.u64 > max) damaged(o, key);
  return value->via.u64;
}

static const char *string(const object *o, node value, const char *key) {
  if (!value || value->type != MSGPACK_OBJECT_STR) damaged(o, key);
  return arena_string(&o->job->arena, value->via.str.size ? value->via.str.ptr : "", value->via.str.size);
}

static void read_field(const object *o, const note_field *field, node value, void *at) {
  switch ((note_type)field->type) {
  case NOTE_NUMBER: *(uint32_t *)at = (uint32_t)number(o, value, field->key, UINT32_MAX); break;
  case NOTE_WIDE: *(uint64_t *)at = number(o, value, field->key, UINT64_MAX); break;
  case NOTE_BOOLEAN:
  case NOTE_FLAG: *(bool *)at = number(o, value, field->key, 1); break;
  case NOTE_STRING: *(const char **)at = string(o, value, field->key); break;
  case NOTE_PAIR:
  case NOTE_TRIPLE:
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != (field->type == NOTE_PAIR ? 2U : 3U))
      damaged(o, field->key);
    for (uint32_t i = 0; i < value->via.array.size; i++)
      ((uint32_t *)at)[i] = (uint32_t)number(o, &value->via.array.ptr[i], field->key, UINT32_MAX);
    break;
  case NOTE_REGSET:
    if (value->type != MSGPACK_OBJECT_BIN || value->via.bin.size != sizeof(regset)) damaged(o, field->key);
    memcpy(at, value->via.bin.ptr, sizeof(regset));
    break;
  }
}

static void read_record(const object *o, node map, const note_field *fields, void *record) {
  for (const note_field *field = fields; field->key; field++) {
    node value = member(map, field->key);
    if (value) read_field(o, field, value, (char *)record + field->offset);
    if (!value && field->required && field->type == NOTE_STRING) damaged(o, field->key);
  }
}

static object_number number_of_type(const char *name) {
  static const char *const integers[] = {"bool", "char", "uchar", "short", "ushort",
                                         "int",  "uint", "long",  "ulong"};
  if (!name) return OBJECT_NUMBER_UNKNOWN;
  if (!strcmp(name, "half") || !strcmp(name, "float") || !strcmp(name, "double")) return OBJECT_NUMBER_FLOAT;
  for (size_t i = 0; i < COUNT_OF(integers); i++)
    if (!strcmp(name, integers[i])) return OBJECT_NUMBER_INTEGER;
  return OBJECT_NUMBER_UNKNOWN;
}

static bool is_wave_size(const object *o, uint32_t size) {
  return size == o->chip->default_wave_size || chip_has_wave_size(o->chip, size);
}

static void read_kernel(object *o, node map, object_function *f) {
  read_record(o, map, note_kernel_fields, f);
  if (!is_wave_size(o, f->wave_size)) damaged(o, ".wavefront_size");
  if (f->kernarg_size > OBJECT_MAX_SIZE) damaged(o, ".kernarg_segment_size");
  if (member(map, ".sgpr_count")) {
    uint32_t allocated = (uint32_t)number(o, member(map, ".sgpr_count"), ".sgpr_count", REG_VGPR0);
    object_set_allocated_sgprs(o, &f->total, allocated);
  }
  msgpack_object_array arguments = list(o, map, ".args");
  f->has_arguments = true;
  f->arguments.count = 0;
  for (uint32_t i = 0; i < arguments.size; i++) {
    object_argument argument = {0};
    read_record(o, &arguments.ptr[i], note_argument_fields, &argument);
    if ((uint64_t)argument.offset + argument.size > f->kernarg_size) damaged(o, ".offset");
    argument.number = number_of_type(argument.type_name);
    vec_push(&o->job->arena, f->arguments, argument);
  }
}

static void read_hsa(object *o, node root) {
  arena *a = &o->job->arena;
  name_map kernels = name_map_new(a, o->functions.count);
  for (uint32_t i = 0; i < o->functions.count; i++) {
    uint32_t symbol = o->functions.at[i].descriptor_symbol;
    if (symbol != OBJECT_NO_SYMBOL) name_map_set(&kernels, o->symbols.at[symbol].name, i);
  }
  msgpack_object_array entries = list(o, root, "amdhsa.kernels");
  for (uint32_t i = 0; i < entries.size; i++) {
    uint32_t index = name_map_get(&kernels, string(o, member(&entries.ptr[i], ".symbol"), ".symbol"));
    if (index == OBJECT_NO_SYMBOL) damaged(o, ".symbol");
    read_kernel(o, &entries.ptr[i], &o->functions.at[index]);
  }
  msgpack_object_array formats = list(o, root, "amdhsa.printf");
  for (uint32_t i = 0; i < formats.size; i++) {
    const char *format = string(o, &formats.ptr[i], "amdhsa.printf");
    vec_push(a, o->printf_formats, format);
  }
}

static void read_our_kernel(object *o, node map, object_function *f) {
  node kernel = member(map, "kernel");
  if (kernel) {
    read_kernel(o, kernel, f);
    msgpack_object_array dwords = list(o, kernel, ".descriptor");
    if (dwords.size != DESCRIPTOR_DWORDS) damaged(o, ".descriptor");
    for (uint32_t i = 0; i < dwords.size; i++)
      f->descriptor.dwords[i] = (uint32_t)number(o, &dwords.ptr[i], ".descriptor", UINT32_MAX);
    f->total.dynamic_stack = descriptor_get(&f->descriptor, KD_DYNAMIC_STACK);
  } else if (object_is_r600(o)) {
    /* No register of this family's configuration holds a shader's scratch size. */
    f->total.stack_bytes = f->own.stack_bytes;
    descriptor_set(&f->descriptor, KD_PRIVATE_SEGMENT_SIZE, f->own.stack_bytes);
  }
  msgpack_object_array numbers = list(o, map, "numbers");
  if (numbers.size > f->arguments.count) damaged(o, "numbers");
  for (uint32_t i = 0; i < numbers.size; i++)
    f->arguments.at[i].number = (object_number)number(o, &numbers.ptr[i], "numbers", OBJECT_NUMBER_BFLOAT);
  msgpack_object_array inputs = list(o, map, "inputs");
  for (uint32_t i = 0; i < inputs.size; i++) {
    object_input input = {0};
    read_record(o, &inputs.ptr[i], note_input_fields, &input);
    if ((uint64_t)input.reg + input.dwords > REG_COUNT) damaged(o, "inputs");
    vec_push(&o->job->arena, f->inputs, input);
  }
}

static void read_annotations(object *o, node map, object_function *f) {
  msgpack_object_array annotations = list(o, map, "annotations");
  for (uint32_t i = 0; i < annotations.size; i++) {
    object_annotation annotation = {0};
    read_record(o, &annotations.ptr[i], note_annotation_fields, &annotation);
    vec_push(&o->job->arena, f->annotations, annotation);
  }
}

/* The function's entry, which is added for a declaration. Null if its symbol has been stripped. */
static object_function *function_named(object *o, const name_map *symbols, name_map *functions,
                                       const char *name) {
  uint32_t index = name_map_get(functions, name), symbol = name_map_get(symbols, name);
  if (index != OBJECT_NO_SYMBOL) return &o->functions.at[index];
  if (symbol == OBJECT_NO_SYMBOL || o->symbols.at[symbol].section != OBJECT_UNDEFINED) return NULL;
  name_map_set(functions, name, o->functions.count);
  return object_add_function(o, symbol);
}

static void read_ours(object *o, node root) {
  arena *a = &o->job->arena;
  uint64_t version = number(o, member(root, "version"), "version", UINT32_MAX);
  if (version != NOTE_OUR_VERSION)
    job_fail(o->job, "the object's Wavekiln note has version %u; this release reads version %d",
             (unsigned)version, NOTE_OUR_VERSION);
  name_map symbols = object_symbols_by_name(o),
           functions = name_map_new(a, o->symbols.count + o->functions.count);
  for (uint32_t i = 0; i < o->functions.count; i++) name_map_set(&functions, o->functions.at[i].name, i);
  msgpack_object_array entries = list(o, root, "functions");
  for (uint32_t i = 0; i < entries.size; i++) {
    node map = &entries.ptr[i];
    object_function *f = function_named(o, &symbols, &functions, string(o, member(map, "name"), "name"));
    if (!f) continue;
    read_record(o, map, note_function_fields, f);
    if (!is_wave_size(o, f->wave_size)) damaged(o, "wave");
    if (f->stage > (object_is_r600(o) ? ABI_STAGE_GS : ABI_STAGE_CS)) damaged(o, "stage");
    if (f->own.vgprs > REG_COUNT || f->own.sgprs > REG_VGPR0) damaged(o, "vgprs");
    msgpack_object_array callees = list(o, map, "callees");
    for (uint32_t k = 0; k < callees.size; k++) {
      uint32_t callee = name_map_get(&symbols, string(o, &callees.ptr[k], "callees"));
      if (callee != OBJECT_NO_SYMBOL) vec_push(a, f->callees, callee);
    }
    read_annotations(o, map, f);
    if (f->is_kernel) read_our_kernel(o, map, f);
  }
}

/* The bytes of a number that follows each tag from 0xc4 to 0xdf. */
static const uint8_t number_sizes[] = {1, 2, 4, 1, 2, 4, 4,  8, 1, 2, 4, 8, 1, 2,
                                       4, 8, 2, 3, 5, 9, 17, 1, 2, 4, 2, 4, 2, 4};

/* Whether each array and map has the items that it claims, which msgpack-c allocates for unchecked. */
static bool counts_fit(const uint8_t *at, size_t size) {
  const uint8_t *end = at + size;
  for (uint64_t items = 1; items; items--) {
    if (items > (size_t)(end - at)) return false;
    unsigned tag = *at++, width = tag >= 0xc4 && tag <= 0xdf ? number_sizes[tag - 0xc4] : 0;
    if (width > (size_t)(end - at)) return false;
    uint64_t number = width ? 0 : tag & (tag < 0xa0 ? 15 : 31);
    while (width--) number = number << 8 | *at++;
    if (tag >> 4 == 8 || tag == 0xde || tag == 0xdf) items += 2 * number;
    if (tag >> 4 == 9 || tag == 0xdc || tag == 0xdd) items += number;
    bool is_text = tag >> 5 == 5 || (tag >= 0xc4 && tag <= 0xc9) || (tag >= 0xd9 && tag <= 0xdb);
    uint64_t length = is_text ? number + (tag >= 0xc7 && tag <= 0xc9) : 0; /* an extension has a type too */
    if (length > (size_t)(end - at)) return false;
    at += length;
  }
  return true;
}

static void release_unpacked(void *unpacked) { msgpack_unpacked_destroy(unpacked); }

static void read_note(object *o, const uint8_t *bytes, size_t size, void (*read)(object *o, node root)) {
  msgpack_unpacked unpacked;
  job_cleanup cleanup;
  size_t offset = 0;
  if (!counts_fit(bytes, size)) job_fail(o->job, "damaged object: a metadata note is cut short");
  msgpack_unpacked_init(&unpacked);
  job_push_cleanup(o->job, &cleanup, release_unpacked, &unpacked);
  if (msgpack_unpack_next(&unpacked, (const char *)bytes, size, &offset) != MSGPACK_UNPACK_SUCCESS ||
      unpacked.data.type != MSGPACK_OBJECT_MAP)
    job_fail(o->job, "damaged object: a metadata note is not a MessagePack map");
  read(o, &unpacked.data);
  job_pop_cleanup(o->job);
}

void notes_read_hsa(object *o, const uint8_t *bytes, size_t size) { read_note(o, bytes, size, read_hsa); }
void notes_read_ours(object *o, const uint8_t *bytes, size_t size) { read_note(o, bytes, size, read_ours); }
