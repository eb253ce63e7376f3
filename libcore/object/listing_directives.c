#include "object/listing.h"

static void print_escaped(buffer *out, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++) {
    unsigned char c = (unsigned char)text[i];
    if (c < ' ' || c > '~' || c == '"' || c == '\\')
      buffer_printf(out, "\\%03o", c);
    else
      buffer_append(out, &c, 1);
  }
}

/* Within a name, the assembler knows no escapes but these three. */
void listing_name(buffer *out, const char *name) {
  const char *rest = name + (name[0] == '.');
  if (object_is_plain_name(rest, strlen(rest))) {
    buffer_puts(out, name);
    return;
  }
  buffer_puts(out, "\"");
  for (const char *at = name; *at; at++) {
    if (strchr("\"\\\n", *at)) buffer_puts(out, "\\");
    buffer_append(out, *at == '\n' ? "n" : at, 1);
  }
  buffer_puts(out, "\"");
}

static uint64_t repeats(const uint8_t *bytes, uint64_t size) {
  uint64_t count = 1;
  while (4 * count + 4 <= size && !memcmp(bytes, bytes + 4 * count, 4)) count++;
  return count;
}

void listing_bytes(buffer *out, const uint8_t *bytes, uint64_t size) {
  enum { WORDS_PER_LINE = 4 };
  uint64_t at = 0;
  while (at + 4 <= size) {
    uint64_t count = repeats(bytes + at, size - at);
    if (count > WORDS_PER_LINE) {
      buffer_printf(out, "\t.fill %llu, 4, 0x%08x\n", (unsigned long long)count,
                    (unsigned)object_load(bytes + at, 4));
      at += 4 * count;
      continue;
    }
    for (unsigned i = 0; i < WORDS_PER_LINE && at + 4 <= size; i++, at += 4)
      buffer_printf(out, "%s0x%08x", i ? ", " : "\t.long ", (unsigned)object_load(bytes + at, 4));
    buffer_puts(out, "\n");
  }
  for (; at < size; at++) buffer_printf(out, "\t.byte 0x%02x\n", bytes[at]);
}

void listing_text(buffer *out, const char *bytes, size_t size) {
  enum { BYTES_PER_LINE = 48 };
  for (size_t at = 0; at < size; at += BYTES_PER_LINE) {
    buffer_puts(out, "\t.ascii \"");
    print_escaped(out, bytes + at, MIN(size - at, BYTES_PER_LINE));
    buffer_puts(out, "\"\n");
  }
}

/* A directive is written always, only if its field is set, or on the chips with or without a feature. */
typedef enum condition { ALWAYS, IF_SET, WITH, WITHOUT } condition;

static const struct {
  const char *name;
  descriptor_field field;
  condition condition;
  chip_feature feature;
} directives[] = {
    {"group_segment_fixed_size", KD_GROUP_SEGMENT_SIZE, ALWAYS, 0},
    {"private_segment_fixed_size", KD_PRIVATE_SEGMENT_SIZE, ALWAYS, 0},
    {"kernarg_size", KD_KERNARG_SIZE, ALWAYS, 0},
    {"user_sgpr_count", KD_USER_SGPR_COUNT, ALWAYS, 0},
    {"user_sgpr_private_segment_buffer", KD_USER_PRIVATE_SEGMENT_BUFFER, IF_SET, 0},
    {"user_sgpr_dispatch_ptr", KD_USER_DISPATCH_PTR, IF_SET, 0},
    {"user_sgpr_queue_ptr", KD_USER_QUEUE_PTR, IF_SET, 0},
    {"user_sgpr_kernarg_segment_ptr", KD_USER_KERNARG_PTR, IF_SET, 0},
    {"user_sgpr_dispatch_id", KD_USER_DISPATCH_ID, IF_SET, 0},
    {"user_sgpr_flat_scratch_init", KD_USER_FLAT_SCRATCH_INIT, IF_SET, 0},
    {"user_sgpr_private_segment_size", KD_USER_PRIVATE_SEGMENT_SIZE, IF_SET, 0},
    {"user_sgpr_kernarg_preload_length", KD_PRELOAD_DWORDS, IF_SET, 0},
    {"user_sgpr_kernarg_preload_offset", KD_PRELOAD_OFFSET, IF_SET, 0},
    {"wavefront_size32", KD_WAVE32, WITH, FEATURE_WGP},
    {"uses_dynamic_stack", KD_DYNAMIC_STACK, IF_SET, 0},
    {"enable_private_segment", KD_PRIVATE_SEGMENT, WITH, FEATURE_ARCHITECTED_FLAT_SCRATCH},
    {"system_sgpr_private_segment_wavefront_offset", KD_PRIVATE_SEGMENT, WITHOUT,
     FEATURE_ARCHITECTED_FLAT_SCRATCH},
    {"system_sgpr_workgroup_id_x", KD_GROUP_ID_X, ALWAYS, 0},
    {"system_sgpr_workgroup_id_y", KD_GROUP_ID_Y, ALWAYS, 0},
    {"system_sgpr_workgroup_id_z", KD_GROUP_ID_Z, ALWAYS, 0},
    {"system_sgpr_workgroup_info", KD_GROUP_INFO, IF_SET, 0},
    {"system_vgpr_workitem_id", KD_ITEM_ID_DIMENSIONS, ALWAYS, 0},
    {"float_round_mode_32", KD_ROUND_MODE_32, IF_SET, 0},
    {"float_round_mode_16_64", KD_ROUND_MODE_16_64, IF_SET, 0},
    {"float_denorm_mode_32", KD_DENORM_MODE_32, ALWAYS, 0},
    {"float_denorm_mode_16_64", KD_DENORM_MODE_16_64, ALWAYS, 0},
    {"dx10_clamp", KD_DX10_CLAMP, WITH, FEATURE_IEEE_MODE},
    {"ieee_mode", KD_IEEE_MODE, WITH, FEATURE_IEEE_MODE},
    {"round_robin_scheduling", KD_ROUND_ROBIN, WITHOUT, FEATURE_IEEE_MODE},
    {"fp16_overflow", KD_FP16_OVERFLOW, IF_SET, 0},
    {"workgroup_processor_mode", KD_WGP_MODE, WITH, FEATURE_WGP},
    {"memory_ordered", KD_MEMORY_ORDERED, WITH, FEATURE_WGP},
    {"forward_progress", KD_FORWARD_PROGRESS, WITH, FEATURE_WGP},
    {"inst_pref_size", KD_INST_PREFETCH_SIZE, WITH, FEATURE_LAUNCH_PREFETCH},
};

static const char *const exceptions[] = {"fp_ieee_invalid_op", "fp_denorm_src",     "fp_ieee_div_zero",
                                         "fp_ieee_overflow",   "fp_ieee_underflow", "fp_ieee_inexact",
                                         "int_div_zero"};

bool listing_descriptor_field(const chip *c, const char *name, descriptor_field *field) {
  for (size_t i = 0; i < COUNT_OF(directives); i++) {
    condition when = directives[i].condition;
    *field = directives[i].field;
    if (strcmp(name, directives[i].name) == 0)
      return when < WITH || chip_has(c, directives[i].feature) == (when == WITH);
  }
  for (unsigned i = 0; i < COUNT_OF(exceptions) && strncmp(name, "exception_", strlen("exception_")) == 0;
       i++) {
    *field = (descriptor_field)((KD_EXCEPTIONS & ~0xffU) + (i << 8) + 1);
    if (strcmp(name + strlen("exception_"), exceptions[i]) == 0) return true;
  }
  return false;
}

static void print_directive(buffer *out, const char *name, uint32_t value) {
  buffer_printf(out, "\t\t.amdhsa_%s %u\n", name, value);
}

void listing_descriptor(const object *o, const object_function *f, buffer *out) {
  const descriptor *d = &f->descriptor;
  buffer_puts(out, "\t.amdhsa_kernel ");
  listing_name(out, f->name);
  buffer_puts(out, "\n");
  for (size_t i = 0; i < COUNT_OF(directives); i++) {
    uint32_t value = descriptor_get(d, directives[i].field);
    condition when = directives[i].condition;
    if (when == ALWAYS ||
        (when == IF_SET ? value != 0 : chip_has(o->chip, directives[i].feature) == (when == WITH)))
      print_directive(out, directives[i].name, value);
  }
  for (size_t i = 0; i < COUNT_OF(exceptions); i++)
    if (descriptor_get(d, KD_EXCEPTIONS) >> i & 1)
      buffer_printf(out, "\t\t.amdhsa_exception_%s 1\n", exceptions[i]);
  print_directive(out, "next_free_vgpr", MAX(f->total.vgprs, 1));
  print_directive(out, "next_free_sgpr", f->total.sgprs);
  if (chip_has(o->chip, FEATURE_UNIFIED_AGPRS))
    print_directive(out, "accum_offset", 4 * descriptor_get(d, KD_AGPR_OFFSET) + 4);
  print_directive(out, "reserve_vcc", f->total.uses_vcc);
  if (chip_has(o->chip, FEATURE_FLAT_SCRATCH_IN_SGPRS) &&
      !chip_has(o->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH))
    print_directive(out, "reserve_flat_scratch", f->total.uses_flat_scratch);
  buffer_puts(out, "\t.end_amdhsa_kernel\n");
}
