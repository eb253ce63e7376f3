/* Statements as text: the opcode, its operands, and then name=value for each other member that is not zero.
 */
#include "r600/isa/tables.h"

const r600_select_file r600_select_files[] = {{"KC0", R600_SELECT_KCACHE0, 32},
                                              {"KC1", R600_SELECT_KCACHE1, 32},
                                              {"KC2", R600_SELECT_KCACHE2, 32},
                                              {"KC3", R600_SELECT_KCACHE3, 32},
                                              {"PARAM", R600_SELECT_PARAMETER0, 32},
                                              {"SELECT", 0, 512},
                                              {0}};

const char *r600_select_name(unsigned select) {
  switch (select) {
  case R600_SELECT_QUEUE_A: return "OQA";
  case R600_SELECT_QUEUE_B: return "OQB";
  case R600_SELECT_POP_A: return "OQAP";
  case R600_SELECT_POP_B: return "OQBP";
  case R600_SELECT_ZERO: return "ZERO";
  case R600_SELECT_ONE: return "ONE";
  case R600_SELECT_ONE_INT: return "ONE_INT";
  case R600_SELECT_MINUS_ONE_INT: return "MINUS_ONE_INT";
  case R600_SELECT_HALF: return "HALF";
  case R600_SELECT_PV: return "PV";
  case R600_SELECT_PS: return "PS";
  case R600_SELECT_LITERAL: return "LITERAL";
  default: return NULL;
  }
}

/* The callers have zeroed what they printed as operands. */
static void print_members(buffer *out, const r600_kind *kind, const void *record) {
  for (unsigned i = 0; i < kind->count; i++) {
    const r600_member *member = &kind->members[i];
    int64_t value = r600_member_value(member, record);
    if (value && i != kind->op_index) buffer_printf(out, " %s=%lld", member->name, (long long)value);
  }
}

static void print_register(buffer *out, unsigned gpr, bool relative) {
  buffer_printf(out, relative ? "R%u[AR]" : "R%u", gpr);
}

static void print_swizzle(buffer *out, uint8_t *swizzle, unsigned count) {
  buffer_puts(out, ".");
  for (unsigned i = 0; i < count; i++) buffer_append(out, &R600_SWIZZLE_LETTERS[swizzle[i] % 8], 1);
  memset(swizzle, 0, count);
}

static void print_source(buffer *out, r600_source src, const uint32_t *literals) {
  const char *name = r600_select_name(src.select);
  buffer_printf(out, "%s%s", src.negate ? "-" : "", src.absolute ? "|" : "");
  if (src.select < R600_SELECT_KCACHE0) {
    print_register(out, src.select, false);
  } else if (name) {
    buffer_puts(out, name);
  } else {
    const r600_select_file *file = r600_select_files;
    while (file[1].prefix && (unsigned)(src.select - file->first) >= file->count) file++;
    buffer_printf(out, "%s[%d]", file->prefix, src.select - file->first);
  }
  if (src.relative) buffer_puts(out, "[AR]");
  unsigned channel = src.channel % 4;
  if (channel || !name || src.select == R600_SELECT_PV || src.select == R600_SELECT_LITERAL)
    print_swizzle(out, &src.channel, 1);
  if (src.select == R600_SELECT_LITERAL && literals) buffer_printf(out, "(0x%x)", literals[channel]);
  if (src.absolute) buffer_puts(out, "|");
}

void r600_print_alu(buffer *out, const r600_alu *alu, const uint32_t *literals) {
  const r600_info *info = r600_info_of(alu->op);
  r600_alu rest = *alu;
  buffer_printf(out, "%s ", info->name);
  if (alu->write) {
    print_register(out, alu->dst_gpr, alu->dst_relative);
    rest.write = rest.dst_relative = false;
    rest.dst_gpr = 0;
  } else {
    buffer_puts(out, "_");
  }
  print_swizzle(out, &rest.dst_channel, 1);
  for (unsigned i = 0; i < info->src_count; i++) {
    buffer_puts(out, ", ");
    print_source(out, alu->srcs[i], literals);
    rest.srcs[i] = (r600_source){0};
  }
  print_members(out, &r600_alu_kind, &rest);
}

void r600_print_fetch(buffer *out, const r600_fetch *fetch) {
  const r600_info *info = r600_info_of(fetch->op);
  r600_fetch rest = *fetch;
  buffer_printf(out, "%s ", info->name);
  print_register(out, fetch->dst_gpr, fetch->dst_relative);
  print_swizzle(out, rest.dst_swizzle, 4);
  buffer_puts(out, ", ");
  print_register(out, fetch->src_gpr, fetch->src_relative);
  print_swizzle(out, rest.src_swizzle, info->format == R600_FORMAT_TEXTURE ? 4 : 1);
  rest.dst_gpr = rest.src_gpr = 0;
  rest.dst_relative = rest.src_relative = false;
  print_members(out, &r600_fetch_kind, &rest);
}

void r600_print_cf_with(buffer *out, const r600_cf *cf, bool labelled) {
  const r600_info *info = r600_info_of(cf->op);
  r600_cf rest = *cf;
  buffer_puts(out, info->name);
  if (info->format == R600_FORMAT_RAT_WRITE) {
    buffer_printf(out, " %s", r600_info_of(cf->rat_op)->name);
    rest.rat_op = 0;
  }
  if (info->format >= R600_FORMAT_EXPORT) {
    buffer_puts(out, " ");
    print_register(out, cf->gpr, cf->relative);
    if (info->format == R600_FORMAT_EXPORT) print_swizzle(out, rest.swizzle, 4);
    rest.gpr = 0;
    rest.relative = false;
  }
  if (labelled) {
    buffer_printf(out, " @L%u", cf->address);
    rest.address = 0;
  }
  print_members(out, &r600_cf_kind, &rest);
}

void r600_print_cf(buffer *out, const r600_cf *cf) { r600_print_cf_with(out, cf, false); }
