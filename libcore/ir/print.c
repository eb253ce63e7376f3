#include <inttypes.h>

#include "ir/scan.h"
#include "ir/spelling.h"
#include "ir/text.h"

static void print_bytes(buffer *out, const void *bytes, size_t size) {
  buffer_puts(out, "\"");
  for (const uint8_t *at = bytes, *end = at + size; at < end; at++) {
    bool plain = *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';
    if (plain) buffer_append(out, at, 1);
    if (!plain)
      buffer_append(out, (char[]){'\\', "0123456789ABCDEF"[*at >> 4], "0123456789ABCDEF"[*at & 15]}, 3);
  }
  buffer_puts(out, "\"");
}

/* Prints nothing for a null text. */
static void print_string(buffer *out, const char *before, const char *text) {
  if (!text) return;
  buffer_puts(out, before);
  print_bytes(out, text, strlen(text));
}

static void print_global(buffer *out, const char *before, const char *name) {
  const char *end = name;
  while (ir_scan_is_word_character(*end)) end++;
  buffer_printf(out, "%s@", before);
  if (*end || end == name) print_string(out, "", name);
  if (!*end) buffer_puts(out, name);
}

static void print_symbol_name(buffer *out, const char *before, const ir_module *module, uint32_t symbol) {
  print_global(out, before, symbol < module->symbols.count ? module->symbols.at[symbol].name : "?");
}

/* A value with no name is '#' and its number. */
static void print_name(buffer *out, const char *before, const ir_names *names, unsigned value) {
  bool named = value < names->count && names->at[value];
  if (named) buffer_printf(out, "%s%s", before, names->at[value]);
  if (!named) buffer_printf(out, "%s#%u", before, value);
}

static void print_set(buffer *out, const char *before, const ir_names *names, uint32_t set) {
  for (; set; set &= set - 1) print_name(out, before, names, trailing_zeros(set));
}

static void print_field(buffer *out, const char *name, int64_t value) {
  if (value) buffer_printf(out, " %s %" PRId64, name, value);
}

static void print_constant(buffer *out, unsigned bits, uint64_t constant) {
  enum { SMALL = 1 << 12 };
  int64_t number = bits > 1 && bits <= 64 ? sign_extend(constant, bits) : 0;
  if (number < 0 && number > -SMALL) {
    buffer_printf(out, "%" PRId64 ":%u", number, bits);
  } else {
    buffer_printf(out, constant < SMALL ? "%" PRIu64 ":%u" : "0x%" PRIx64 ":%u", constant, bits);
  }
}

static void print_operand(buffer *out, const ir_function *f, const ir_operand *operand, bool is_result) {
  const ir_value_info *info = ir_info(f, operand->value);
  if (!operand->value) {
    buffer_printf(out, operand->dwords ? "_:%u" : "_", 32 * operand->dwords);
  } else if (info->kind == IR_CONSTANT) {
    print_constant(out, info->bits, info->constant);
  } else if (info->kind == IR_UNDEF) {
    buffer_printf(out, "undef:%u", info->bits);
  } else {
    buffer_printf(out, is_result ? "%%%u:%u" : "%%%u", operand->value, info->bits);
    if (is_result && info->bank) print_name(out, ":", &ir_words.banks, info->bank);
    if (is_result && info->divergent && f->properties & IR_HAS_UNIFORMITY) buffer_puts(out, "*");
  }
  if (operand->reg != REG_NONE) {
    const ir_register_file *file = ir_register_files;
    while (operand->reg - file->first >= file->count) file++;
    buffer_printf(out, "[%s%u]", file->prefix, operand->reg - file->first);
  }
  print_set(out, "!", &ir_words.operand_flags, operand->flags);
  if (operand->bank) print_name(out, "!", &ir_words.banks, operand->bank);
}

static void print_memory(buffer *out, const char *name, ir_memory memory) {
  buffer_printf(out, " %s(", name);
  print_name(out, "", &ir_words.spaces, memory.space);
  print_field(out, "align", memory.align_log2 ? (int64_t)(1ULL << memory.align_log2 % 64) : 0);
  print_field(out, "root", memory.root);
  if (memory.ordering || memory.scope) {
    print_name(out, " atomic ", &ir_words.orderings, memory.ordering);
    print_name(out, " ", &ir_words.scopes, memory.scope);
  }
  print_set(out, " ", &ir_words.memory_flags, memory.flags);
  buffer_puts(out, ")");
}

static void print_image(buffer *out, ir_image image) {
  print_name(out, " image(", &ir_words.image_dims, image.dim);
  print_field(out, "dmask", image.dmask);
  print_field(out, "cache", image.cache);
  print_field(out, "atomic", image.atomic);
  if (image.unnormalized) buffer_puts(out, " unnormalized");
  print_set(out, " ", &ir_words.image_variants, image.variant);
  buffer_puts(out, ")");
}

static void print_call(buffer *out, const ir_function *f, const ir_call *call) {
  if (call->callee) print_symbol_name(out, " callee ", f->module, call->callee - 1);
  if (call->tail) buffer_puts(out, " tail");
  if (call->must_tail) buffer_puts(out, " must_tail");
  if (!call->signature) return;
  buffer_puts(out, " as ");
  ir_signature_print(out, call->signature);
}

static void print_payload(buffer *out, const ir_function *f, const ir_inst *inst) {
  if (inst->op >= IR_GENERIC_OP_COUNT) {
    if (inst->payload) buffer_printf(out, " payload 0x%" PRIx64, inst->payload);
  } else if (inst->op == IR_CALL) {
    if (inst->call) print_call(out, f, inst->call);
  } else if (inst->op == IR_MEMCPY || inst->op == IR_MEMMOVE) {
    print_memory(out, "from", inst->source_memory);
  } else if (ir_is_image_op(inst->op)) {
    print_image(out, inst->image);
  } else if (inst->op != IR_INTRINSIC) {
    if (inst->op != IR_SYMBOL && !ir_imm_names(inst->op)) print_field(out, "imm", inst->imm);
    print_field(out, "offset", inst->offset);
  }
}

static void print_opcode(buffer *out, const ir_function *f, const ir_inst *inst, const ir_dialect *dialect) {
  const char *name = inst->op < IR_GENERIC_OP_COUNT ? ir_generic_ops[inst->op].name : NULL;
  if (dialect && inst->op >= IR_FIRST_MACHINE_OP && inst->op < dialect->op_end)
    name = dialect->op_name(dialect->context, inst->op);
  if (name) buffer_puts(out, name);
  if (!name) buffer_printf(out, "op%u", inst->op);
  if (ir_imm_names(inst->op)) print_name(out, " ", ir_imm_names(inst->op), inst->imm);
  if (inst->op == IR_SYMBOL) print_symbol_name(out, " ", f->module, inst->imm);
  if (inst->op == IR_INTRINSIC) print_string(out, " ", inst->name);
}

void ir_print_inst(buffer *out, const ir_function *f, const ir_inst *inst, const ir_dialect *dialect) {
  ir_each_def(def, inst) {
    print_operand(out, f, def, true);
    buffer_puts(out, def + 1 == def_end ? " = " : ", ");
  }
  print_opcode(out, f, inst, dialect);
  ir_each_src(src, inst) {
    buffer_puts(out, src == ir_srcs(inst) ? " " : ", ");
    print_operand(out, f, src, false);
  }
  print_set(out, " ", &ir_words.inst_flags, inst->flags);
  if (memcmp(&inst->memory, &(ir_memory){0}, sizeof(ir_memory))) print_memory(out, "memory", inst->memory);
  print_payload(out, f, inst);
  if (!inst->location || inst->location > f->module->locations.count) return;
  const ir_location *location = &f->module->locations.at[inst->location - 1];
  print_string(out, " at ", location->file);
  buffer_printf(out, ":%u:%u", location->line, location->column);
}

static void print_blocks(buffer *out, const char *before, ir_block *const *blocks, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) buffer_printf(out, "%s b%u", i ? "," : before, blocks[i]->index);
}

static void print_block(buffer *out, const ir_function *f, const ir_block *block, const ir_dialect *dialect) {
  buffer_printf(out, "b%u:", block->index);
  print_blocks(out, " from", block->logical.preds.at, block->logical.preds.count);
  print_blocks(out, " to", block->logical.succs, block->logical.succ_count);
  print_blocks(out, " linear_from", block->linear.preds.at, block->linear.preds.count);
  print_blocks(out, " linear_to", block->linear.succs, block->linear.succ_count);
  if (f->properties & IR_HAS_UNIFORMITY && block->waits) buffer_puts(out, " waits");
  if (f->properties & IR_HAS_UNIFORMITY && block->diverges) buffer_puts(out, " diverges");
  ir_each_inst(inst, block) {
    buffer_puts(out, "\n  ");
    ir_print_inst(out, f, inst, dialect);
  }
  buffer_puts(out, "\n");
}

static void print_attributes(buffer *out, const char *before, const ir_attributes *attributes) {
  vec_each(attribute, *attributes) {
    print_string(out, before, attribute->key);
    if (*attribute->value) print_string(out, " = ", attribute->value);
    buffer_puts(out, "\n");
  }
}

static void print_param(buffer *out, uint32_t index, const ir_param *param) {
  if (!param->name && !param->type_name && !param->base_type_name && !param->access && !param->qualifiers)
    return;
  buffer_printf(out, "  param %u", index);
  print_string(out, " name ", param->name);
  print_string(out, " type ", param->type_name);
  print_string(out, " base_type ", param->base_type_name);
  print_string(out, " access ", param->access);
  print_string(out, " qualifiers ", param->qualifiers);
  buffer_puts(out, "\n");
}

static void print_settings(buffer *out, const ir_function *f) {
  buffer_puts(out, "  has");
  print_set(out, " ", &ir_words.properties, f->properties);
  buffer_printf(out, "\n  max_group_size %u\n", f->max_group_size);
  const uint32_t *size = f->required_group_size;
  if (size[0]) buffer_printf(out, "  group_size %u, %u, %u\n", size[0], size[1], size[2]);
  if (f->is_entry) buffer_puts(out, "  entry\n");
  if (f->flushes_f32) buffer_puts(out, "  flushes_f32\n");
  if (f->flushes_f16_f64) buffer_puts(out, "  flushes_f16_f64\n");
  print_attributes(out, "  attribute ", &f->attributes);
  for (uint32_t i = 0; f->signature && i < f->signature->param_count; i++)
    print_param(out, i, &f->signature->params[i]);
  vec_each(slot, f->slots) buffer_printf(out, "  stack_slot %u align %u\n", slot->size, slot->align);
}

static void print_linkage(buffer *out, ir_linkage linkage, ir_visibility visibility) {
  print_name(out, " ", &ir_words.linkages, linkage);
  if (visibility) print_name(out, " ", &ir_words.visibilities, visibility);
}

void ir_print_function(buffer *out, const ir_function *f, const ir_dialect *dialect) {
  print_global(out, "function ", f->name);
  if (f->symbol < f->module->symbols.count) {
    const ir_symbol *symbol = &f->module->symbols.at[f->symbol];
    print_linkage(out, symbol->linkage, symbol->visibility);
    print_field(out, "align", symbol->align);
  }
  buffer_puts(out, ": ");
  if (f->signature) ir_signature_print(out, f->signature);
  buffer_puts(out, " {\n");
  print_settings(out, f);
  ir_each_block(block, f) print_block(out, f, block, dialect);
  buffer_puts(out, "}\n");
}

static void print_variable(buffer *out, const ir_module *module, const ir_symbol *variable) {
  print_global(out, "variable ", variable->name);
  print_linkage(out, variable->linkage, variable->visibility);
  print_field(out, "align", variable->align);
  print_name(out, ": ", &ir_words.spaces, variable->space);
  buffer_printf(out, " size %" PRIu64, variable->size);
  if (variable->constant) buffer_puts(out, " read_only");
  if (!variable->defined) buffer_puts(out, " undefined");
  if (variable->bytes) {
    buffer_puts(out, " bytes ");
    print_bytes(out, variable->bytes, variable->size);
  }
  vec_each(reference, variable->references) {
    buffer_printf(out, "\n  reference %u at %" PRIu64, reference->bytes, reference->offset);
    print_symbol_name(out, " = ", module, reference->symbol);
    print_field(out, "offset", reference->addend);
  }
  buffer_puts(out, "\n");
}

void ir_print_module(buffer *out, const ir_module *module, const ir_dialect *dialect) {
  buffer_puts(out, "wavekiln");
  if (*module->triple) print_string(out, " ", module->triple);
  buffer_puts(out, "\n");
  print_attributes(out, "flag ", &module->flags);
  vec_each(symbol, module->symbols) {
    buffer_puts(out, "\n");
    if (symbol->function) ir_print_function(out, symbol->function, dialect);
    if (!symbol->function) print_variable(out, module, symbol);
  }
  vec_each(alias, module->aliases) {
    print_global(out, "alias ", alias->name);
    print_linkage(out, alias->linkage, alias->visibility);
    print_symbol_name(out, " = ", module, alias->symbol);
    print_field(out, "offset", alias->offset);
    buffer_puts(out, "\n");
  }
}
