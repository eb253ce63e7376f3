/* Writes the metadata notes. Each is built as a MessagePack tree, which is then packed, or printed as the
 * YAML of an assembler's listing. Keys are sorted, as in LLVM's notes. */
#include <msgpack.h>

#include "object/note_fields.h"

enum { MAX_MEMBERS = 24 };

static msgpack_object number(uint64_t value) {
  return (msgpack_object){.type = MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = value};
}

static msgpack_object boolean(bool value) {
  return (msgpack_object){.type = MSGPACK_OBJECT_BOOLEAN, .via.boolean = value};
}

static msgpack_object sized_string(const char *text, size_t length) {
  return (msgpack_object){.type = MSGPACK_OBJECT_STR, .via.str = {(uint32_t)length, text}};
}

static msgpack_object string(const char *text) { return sized_string(text, strlen(text)); }

/* The elements are the caller's to fill in. */
static msgpack_object array(arena *a, uint32_t size) {
  return (msgpack_object){.type = MSGPACK_OBJECT_ARRAY,
                          .via.array = {size, arena_array(a, msgpack_object, size)}};
}

static msgpack_object numbers(arena *a, const uint32_t *values, uint32_t count) {
  msgpack_object list = array(a, count);
  for (uint32_t i = 0; i < count; i++) list.via.array.ptr[i] = number(values[i]);
  return list;
}

typedef struct members {
  msgpack_object_kv at[MAX_MEMBERS];
  uint32_t count;
} members;

/* Keys are terminated strings. */
static void put(members *m, const char *key, msgpack_object value) {
  uint32_t place = m->count++;
  for (; place && strcmp(m->at[place - 1].key.via.str.ptr, key) > 0; place--) m->at[place] = m->at[place - 1];
  m->at[place] = (msgpack_object_kv){string(key), value};
}

static msgpack_object map_of(arena *a, const members *m) {
  return (msgpack_object){.type = MSGPACK_OBJECT_MAP,
                          .via.map = {m->count, arena_copy(a, m->at, m->count * sizeof *m->at)}};
}

static bool is_zero(const note_field *field, const void *at) {
  switch ((note_type)field->type) {
  case NOTE_BOOLEAN:
  case NOTE_FLAG: return !*(const bool *)at;
  case NOTE_STRING: return !*(const char *const *)at;
  case NOTE_WIDE: return !*(const uint64_t *)at;
  case NOTE_REGSET: return regset_next(at, 0) == REG_COUNT;
  default: return !*(const uint32_t *)at;
  }
}

static msgpack_object field_value(arena *a, const note_field *field, const void *at) {
  switch ((note_type)field->type) {
  case NOTE_WIDE: return number(*(const uint64_t *)at);
  case NOTE_BOOLEAN: return boolean(*(const bool *)at);
  case NOTE_FLAG: return number(*(const bool *)at);
  case NOTE_STRING: return string(*(const char *const *)at);
  case NOTE_PAIR: return numbers(a, at, 2);
  case NOTE_TRIPLE: return numbers(a, at, 3);
  case NOTE_REGSET: return (msgpack_object){.type = MSGPACK_OBJECT_BIN, .via.bin = {sizeof(regset), at}};
  default: return number(*(const uint32_t *)at);
  }
}

/* Starts the members with those of a record. */
static void put_record(arena *a, members *m, const note_field *fields, const void *record) {
  m->count = 0;
  for (const note_field *field = fields; field->key; field++) {
    const void *at = (const char *)record + field->offset;
    if (field->required || !is_zero(field, at))
      m->at[m->count++] =
          (msgpack_object_kv){sized_string(field->key, field->key_length), field_value(a, field, at)};
  }
}

static msgpack_object records(arena *a, const note_field *fields, const void *first, size_t stride,
                              uint32_t count) {
  msgpack_object list = array(a, count);
  members m;
  for (uint32_t i = 0; i < count; i++) {
    put_record(a, &m, fields, (const char *)first + i * stride);
    list.via.array.ptr[i] = map_of(a, &m);
  }
  return list;
}

static msgpack_object kernel_map(const object *o, const object_function *f) {
  arena *a = &o->job->arena;
  members m;
  put_record(a, &m, note_kernel_fields, f);
  if (f->arguments.count)
    put(&m, ".args",
        records(a, note_argument_fields, f->arguments.at, sizeof(object_argument), f->arguments.count));
  if (chip_has(o->chip, FEATURE_AGPRS) && !f->agprs) put(&m, ".agpr_count", number(0));
  put(&m, ".name", string(f->name));
  put(&m, ".sgpr_count", number(object_allocated_sgprs(o, &f->total)));
  if (o->os != TARGET_OS_AMDHSA) {
    /* Only HSA's container has room for all of it. */
    put(&m, ".descriptor", numbers(a, f->descriptor.dwords, DESCRIPTOR_DWORDS));
    return map_of(a, &m);
  }
  put(&m, ".symbol", string(o->symbols.at[f->descriptor_symbol].name));
  if (o->version >= 5) put(&m, ".uses_dynamic_stack", boolean(f->total.dynamic_stack));
  if (o->version >= 5 && chip_has(o->chip, FEATURE_WGP))
    put(&m, ".workgroup_processor_mode", number(descriptor_get(&f->descriptor, KD_WGP_MODE)));
  return map_of(a, &m);
}

static msgpack_object hsa_tree(const object *o) {
  arena *a = &o->job->arena;
  members m = {.count = 0};
  msgpack_object kernels = array(a, o->functions.count), formats = array(a, o->printf_formats.count);
  kernels.via.array.size = 0;
  vec_each(f, o->functions)
    if (f->descriptor_symbol != OBJECT_NO_SYMBOL)
      kernels.via.array.ptr[kernels.via.array.size++] = kernel_map(o, f);
  for (uint32_t i = 0; i < o->printf_formats.count; i++)
    formats.via.array.ptr[i] = string(o->printf_formats.at[i]);
  put(&m, "amdhsa.kernels", kernels);
  if (o->printf_formats.count) put(&m, "amdhsa.printf", formats);
  put(&m, "amdhsa.target", string(object_target_name(o)));
  put(&m, "amdhsa.version", numbers(a, (const uint32_t[]){1, o->version == 4 ? 1 : 2}, 2));
  return map_of(a, &m);
}

/* A PAL pipeline has one function for each stage, so of several the last is described. */
static const object_function *pal_stage(const object *o, abi_stage stage) {
  const object_function *found = NULL;
  vec_each(f, o->functions)
    if (f->is_kernel && object_has_code(o, f) && (f->stage ? f->stage : ABI_STAGE_CS) == stage) found = f;
  return found;
}

static void put_pal_counts(const object *o, members *m, const object_function *f) {
  put(m, ".sgpr_count", number(MAX(object_allocated_sgprs(o, &f->total), 1)));
  put(m, ".vgpr_count", number(MAX(f->total.vgprs, 1)));
}

static msgpack_object pal_stage_map(const object *o, const object_function *f, const char *name) {
  members m = {.count = 0};
  put(&m, ".entry_point", string(arena_format(&o->job->arena, "_amdgpu_%s_main", name)));
  put(&m, ".entry_point_symbol", string(f->name));
  put(&m, ".scratch_memory_size", number(align_up(f->total.stack_bytes, 16)));
  put_pal_counts(o, &m, f);
  return map_of(&o->job->arena, &m);
}

/* PAL numbers registers in dwords. Stages that share one each set their own bits. */
static void put_pal_register(members *m, stage_register added) {
  uint32_t key = added.address / 4, place = 0;
  while (place < m->count && m->at[place].key.via.u64 < key) place++;
  if (place == m->count || m->at[place].key.via.u64 != key) {
    memmove(&m->at[place + 1], &m->at[place], (m->count++ - place) * sizeof *m->at);
    m->at[place] = (msgpack_object_kv){number(key), number(0)};
  }
  m->at[place].val.via.u64 |= added.value;
}

static msgpack_object pal_functions(const object *o) {
  arena *a = &o->job->arena;
  msgpack_object_map map = {0, arena_array(a, msgpack_object_kv, o->functions.count)};
  vec_each(f, o->functions) {
    if (f->is_kernel || !object_has_code(o, f)) continue;
    members m = {.count = 0};
    put(&m, ".backend_stack_size", number(f->own.stack_bytes));
    put(&m, ".lds_size", number(f->total.lds_bytes));
    put(&m, ".stack_frame_size_in_bytes", number(f->own.stack_bytes));
    put_pal_counts(o, &m, f);
    map.ptr[map.size++] = (msgpack_object_kv){string(f->name), map_of(a, &m)};
  }
  return (msgpack_object){.type = MSGPACK_OBJECT_MAP, .via.map = map};
}

static msgpack_object pal_tree(const object *o) {
  arena *a = &o->job->arena;
  members stages = {.count = 0}, registers = {.count = 0}, pipeline = {.count = 0}, root = {.count = 0};
  for (abi_stage stage = ABI_STAGE_PS; stage < ABI_STAGE_COUNT; stage++) {
    const object_function *f = pal_stage(o, stage);
    if (!f) continue;
    put(&stages, arena_format(a, ".%s", abi_stage_names[stage]), pal_stage_map(o, f, abi_stage_names[stage]));
    stage_registers list = stage_pal_registers(o, f);
    vec_each(each, list) put_pal_register(&registers, *each);
  }
  msgpack_object functions = pal_functions(o), pipelines = array(a, 1);
  if (stages.count) put(&pipeline, ".hardware_stages", map_of(a, &stages));
  put(&pipeline, ".registers", map_of(a, &registers));
  if (functions.via.map.size) put(&pipeline, ".shader_functions", functions);
  pipelines.via.array.ptr[0] = map_of(a, &pipeline);
  put(&root, "amdpal.pipelines", pipelines);
  return map_of(a, &root);
}

static void put_our_kernel(const object *o, members *m, const object_function *f) {
  arena *a = &o->job->arena;
  msgpack_object kinds = array(a, f->arguments.count);
  kinds.via.array.size = 0;
  for (uint32_t i = 0; i < f->arguments.count; i++) {
    kinds.via.array.ptr[i] = number(f->arguments.at[i].number);
    if (f->arguments.at[i].number) kinds.via.array.size = i + 1;
  }
  put(m, "numbers", kinds);
  put(m, "inputs", records(a, note_input_fields, f->inputs.at, sizeof(object_input), f->inputs.count));
  if (o->os != TARGET_OS_AMDHSA && f->has_arguments) put(m, "kernel", kernel_map(o, f));
}

static msgpack_object our_function(const object *o, const object_function *f) {
  arena *a = &o->job->arena;
  members m;
  put_record(a, &m, note_function_fields, f);
  put(&m, "name", string(f->name));
  msgpack_object callees = array(a, f->callees.count);
  for (uint32_t i = 0; i < f->callees.count; i++)
    callees.via.array.ptr[i] = string(o->symbols.at[f->callees.at[i]].name);
  if (f->callees.count) put(&m, "callees", callees);
  if (f->annotations.count)
    put(&m, "annotations",
        records(a, note_annotation_fields, f->annotations.at, sizeof(object_annotation),
                f->annotations.count));
  if (f->is_kernel) put_our_kernel(o, &m, f);
  return map_of(a, &m);
}

static inline int append_packed(void *out, const char *bytes, size_t size) {
  buffer_append(out, bytes, size);
  return 0;
}

/* Does what msgpack_pack_object does. The packer's functions are inline, and here its callback is known. */
static inline void pack_scalar(buffer *out, const msgpack_object *value) {
  msgpack_packer packer = {out, append_packed};
  if (value->type == MSGPACK_OBJECT_STR) {
    msgpack_pack_str(&packer, value->via.str.size);
    buffer_append(out, value->via.str.ptr, value->via.str.size);
  } else if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
    msgpack_pack_uint64(&packer, value->via.u64);
  } else {
    msgpack_pack_object(&(msgpack_packer){out, append_packed}, *value);
  }
}

/* The tree is at most four maps deep. */
static void pack(buffer *out, const msgpack_object *value) { /* NOLINT(misc-no-recursion) */
  msgpack_packer packer = {out, append_packed};
  if (value->type == MSGPACK_OBJECT_ARRAY) {
    msgpack_pack_array(&packer, value->via.array.size);
    for (uint32_t i = 0; i < value->via.array.size; i++) pack(out, &value->via.array.ptr[i]);
  } else if (value->type == MSGPACK_OBJECT_MAP) {
    msgpack_pack_map(&packer, value->via.map.size);
    for (const msgpack_object_kv *member = value->via.map.ptr, *end = member + value->via.map.size;
         member < end; member++) {
      pack_scalar(out, &member->key);
      if (member->val.type == MSGPACK_OBJECT_ARRAY || member->val.type == MSGPACK_OBJECT_MAP)
        pack(out, &member->val);
      else
        pack_scalar(out, &member->val);
    }
  } else {
    pack_scalar(out, value);
  }
}

/* Returns where the contents start. */
static size_t begin_note(buffer *out, const char *owner, uint32_t type) {
  const uint32_t header[] = {(uint32_t)strlen(owner) + 1, 0, type};
  buffer_append(out, header, sizeof header);
  buffer_append(out, owner, header[0]);
  buffer_align(out, 4);
  return out->size;
}

static void end_note(buffer *out, size_t header, size_t contents) {
  object_store((uint8_t *)out->bytes + header + 4, 4, out->size - contents);
  buffer_align(out, 4);
}

static void append_note(buffer *out, const char *owner, uint32_t type, msgpack_object tree) {
  size_t header = out->size, contents = begin_note(out, owner, type);
  pack(out, &tree);
  end_note(out, header, contents);
}

void notes_write_standard(const object *o, buffer *out) {
  if (o->os == TARGET_OS_AMDHSA) {
    append_note(out, "AMDGPU", ELF_NOTE_METADATA, hsa_tree(o));
    return;
  }
  size_t header = out->size, contents = begin_note(out, "AMD", ELF_NOTE_ISA_NAME);
  buffer_puts(out, object_target_name(o));
  end_note(out, header, contents);
  if (o->os == TARGET_OS_AMDPAL) append_note(out, "AMDGPU", ELF_NOTE_METADATA, pal_tree(o));
}

static bool has_more_than_metadata(const object *o, const object_function *f) {
  if (f->inputs.count || (f->has_arguments && o->os != TARGET_OS_AMDHSA)) return true;
  vec_each(argument, f->arguments)
    if (argument->number && !argument->type_name) return true;
  return false;
}

void notes_write_ours(const object *o, buffer *out) {
  arena *a = &o->job->arena;
  msgpack_object functions = array(a, o->functions.count);
  functions.via.array.size = 0;
  vec_each(f, o->functions)
    if (f->described || f->layout.text || has_more_than_metadata(o, f))
      functions.via.array.ptr[functions.via.array.size++] = our_function(o, f);
  if (!functions.via.array.size) return;
  members m = {.count = 0};
  put(&m, "functions", functions);
  put(&m, "version", number(NOTE_OUR_VERSION));
  append_note(out, OBJECT_NOTE_OWNER, ELF_NOTE_OURS, map_of(a, &m));
}

/* LLVM reads a scalar as a number or a Boolean if it can, quoted or not, unless a tag says otherwise. */
static bool needs_string_tag(msgpack_object_str text) {
  static const char *const words[] = {"y",    "n",     "yes", "no",       "on",  "off",
                                      "true", "false", "inf", "infinity", "nan", "null"};
  char lower[16] = {0};
  if (!text.size || !((text.ptr[0] | 0x20) >= 'a' && (text.ptr[0] | 0x20) <= 'z'))
    return !text.size || text.ptr[0] != '_';
  for (uint32_t i = 0; i < text.size && i + 1 < sizeof lower; i++) lower[i] = (char)(text.ptr[i] | 0x20);
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (!strcmp(lower, words[i])) return true;
  return false;
}

static void print_string(buffer *out, msgpack_object_str text) {
  bool tagged = needs_string_tag(text), plain = !tagged && object_is_plain_name(text.ptr, text.size);
  buffer_puts(out, tagged ? "!str \"" : plain ? "" : "\"");
  for (uint32_t i = 0; i < text.size; i++) {
    unsigned char c = (unsigned char)text.ptr[i];
    /* The assembler would take a comment out of the text before it is parsed as YAML. */
    if (c < ' ' || strchr("\"\\;#/\x7f", c))
      buffer_printf(out, "\\x%02x", c);
    else
      buffer_append(out, &c, 1);
  }
  buffer_puts(out, plain ? "" : "\"");
}

static bool is_inline(const msgpack_object *value) {
  if (value->type != MSGPACK_OBJECT_ARRAY) return value->type != MSGPACK_OBJECT_MAP || !value->via.map.size;
  return !value->via.array.size || value->via.array.ptr[0].type == MSGPACK_OBJECT_POSITIVE_INTEGER;
}

static void print_inline(buffer *out, const msgpack_object *value) {
  if (value->type == MSGPACK_OBJECT_STR) print_string(out, value->via.str);
  if (value->type == MSGPACK_OBJECT_MAP) buffer_puts(out, "{}");
  if (value->type == MSGPACK_OBJECT_BOOLEAN) buffer_puts(out, value->via.boolean ? "true" : "false");
  if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
    buffer_printf(out, "%llu", (unsigned long long)value->via.u64);
  if (value->type == MSGPACK_OBJECT_ARRAY) {
    buffer_puts(out, "[");
    for (uint32_t i = 0; i < value->via.array.size; i++)
      buffer_printf(out, "%s%llu", i ? ", " : "", (unsigned long long)value->via.array.ptr[i].via.u64);
    buffer_puts(out, "]");
  }
  buffer_puts(out, "\n");
}

/* A key is a register's number, a word of the format, or a function's name. */
static void print_key(buffer *out, const msgpack_object *key) {
  if (key->type != MSGPACK_OBJECT_STR)
    buffer_printf(out, "0x%llx", (unsigned long long)key->via.u64);
  else if (key->via.str.ptr[0] == '.' && object_is_plain_name(key->via.str.ptr + 1, key->via.str.size - 1))
    buffer_puts(out, key->via.str.ptr);
  else
    print_string(out, key->via.str);
}

/* The first key goes where the output stands. The tree is at most four maps deep. */
static void print_map(buffer *out, msgpack_object_map map, int indent) { /* NOLINT(misc-no-recursion) */
  for (uint32_t i = 0; i < map.size; i++) {
    const msgpack_object *value = &map.ptr[i].val;
    buffer_printf(out, "%*s", i ? indent : 0, "");
    print_key(out, &map.ptr[i].key);
    buffer_puts(out, is_inline(value) ? ": " : ":\n");
    if (!is_inline(value) && value->type == MSGPACK_OBJECT_MAP) {
      buffer_printf(out, "%*s", indent + 2, "");
      print_map(out, value->via.map, indent + 2);
      continue;
    }
    if (is_inline(value)) print_inline(out, value);
    for (uint32_t k = 0; !is_inline(value) && k < value->via.array.size; k++) {
      const msgpack_object *element = &value->via.array.ptr[k];
      buffer_printf(out, "%*s  - ", indent, "");
      if (is_inline(element))
        print_inline(out, element);
      else
        print_map(out, element->via.map, indent + 4);
    }
  }
}

void notes_print_hsa(const object *o, buffer *out) {
  buffer_puts(out, "\t.amdgpu_metadata\n---\n");
  print_map(out, hsa_tree(o).via.map, 0);
  buffer_puts(out, "...\n\t.end_amdgpu_metadata\n");
}

void notes_print_pal(const object *o, buffer *out) {
  buffer_puts(out, "\t.amdgpu_pal_metadata\n---\n");
  print_map(out, pal_tree(o).via.map, 0);
  buffer_puts(out, "...\n\t.end_amdgpu_pal_metadata\n");
}
