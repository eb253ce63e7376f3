/* One line of a block: results, opcode, sources, flags, memory, payload, location. */
#include "ir/parser.h"

static unsigned parse_width(parser *p) {
  ir_scan_expect(&p->s, ":");
  return (unsigned)ir_scan_unsigned(&p->s, IR_MAX_BITS);
}

static ir_value parse_result(parser *p) {
  ir_scan_expect(&p->s, "%");
  ir_value v = (ir_value)ir_scan_unsigned(&p->s, p->result_limit - 1);
  if (!v) job_fail(p->job, "values are numbered from 1");
  ir_info(p->f, v)->kind = IR_RESULT;
  if (ir_scan_peek(&p->s) != ':') return v;
  ir_value_info *info = ir_info(p->f, v);
  info->bits = (uint16_t)parse_width(p);
  if (ir_scan_accept(&p->s, ":"))
    info->bank = parser_read_name(p, &ir_words.banks, IR_BANK_ACCUMULATOR, "a bank");
  info->divergent = ir_scan_accept(&p->s, "*");
  return v;
}

static ir_value parse_constant(parser *p) {
  bool negative = ir_scan_peek(&p->s) == '-';
  uint64_t constant = ir_scan_signed(&p->s);
  unsigned bits = parse_width(p);
  bool fits = negative ? bits && bits <= 64 && sign_extend(constant, bits) == (int64_t)constant
                       : constant <= low_bits(bits);
  if (!fits) job_fail(p->job, "a constant cannot be written so in %u bits", bits);
  return ir_const(p->f, bits, constant);
}

static uint16_t parse_register(parser *p) {
  for (const ir_register_file *file = ir_register_files;
       file < ir_register_files + COUNT_OF(ir_register_files); file++) {
    uint32_t number;
    if (!ir_scan_numbered(&p->s, file->prefix, &number)) continue;
    if (number >= file->count) job_fail(p->job, "there is no register %s%u", file->prefix, number);
    ir_scan_expect(&p->s, "]");
    return (uint16_t)(file->first + number);
  }
  ir_scan_fail(&p->s, "a register");
}

static ir_operand parse_operand(parser *p) {
  enum { MAX_DWORDS = 63 };
  ir_operand operand = {.reg = REG_NONE};
  if (ir_scan_peek(&p->s) == '%') {
    operand.value = parse_result(p);
  } else if (ir_scan_accept(&p->s, "undef")) {
    operand.value = ir_undef(p->f, parse_width(p));
  } else if (!ir_scan_accept(&p->s, "_")) {
    operand.value = parse_constant(p);
  } else if (ir_scan_accept(&p->s, ":")) {
    operand.dwords = divide_up(ir_scan_unsigned(&p->s, 32 * MAX_DWORDS), 32);
  }
  if (ir_scan_accept(&p->s, "[")) operand.reg = parse_register(p);
  while (ir_scan_accept(&p->s, "!")) {
    int bank = ir_scan_choice(&p->s, ir_words.banks.at, ir_words.banks.count);
    if (bank >= 0) operand.bank = bank;
    if (bank < 0) operand.flags |= 1U << parser_read_name(p, &ir_words.operand_flags, 7, "an operand flag");
  }
  return operand;
}

static bool is_operand_next(const parser *p) {
  ir_scanner ahead = p->s;
  char next = ir_scan_peek(&ahead);
  return next == '%' || next == '-' || (next >= '0' && next <= '9') || ir_scan_accept(&ahead, "_") ||
         ir_scan_accept(&ahead, "undef");
}

static void parse_operands(parser *p) {
  for (bool more = is_operand_next(p); more; more = ir_scan_accept(&p->s, ",")) {
    ir_operand operand = parse_operand(p);
    vec_push(&p->job->scratch, p->operands, operand);
  }
}

static uint16_t parse_opcode(parser *p) {
  uint32_t number;
  if (ir_scan_numbered(&p->s, "op", &number)) {
    if (number < IR_FIRST_MACHINE_OP || number > UINT16_MAX)
      job_fail(p->job, "op%u is no machine opcode", number);
    return (uint16_t)number;
  }
  ir_scanner before = p->s;
  size_t length;
  const char *word = ir_scan_word(&p->s, &length);
  const parser_name *opcode = parser_find(&p->opcodes, word, length);
  if (!opcode) ir_scan_fail(&before, "an opcode");
  return (uint16_t)opcode->number;
}

static ir_memory parse_memory(parser *p) {
  ir_scan_expect(&p->s, "(");
  ir_memory memory = {.space = parser_read_name(p, &ir_words.spaces, UINT8_MAX, "an address space")};
  uint64_t align = ir_scan_accept(&p->s, "align") ? ir_scan_unsigned(&p->s, UINT64_MAX) : 1;
  if (!is_power_of_two(align)) job_fail(p->job, "an alignment is no power of two");
  memory.align_log2 = floor_log2(align);
  memory.root = parser_read_field(p, "root", UINT32_MAX);
  if (ir_scan_accept(&p->s, "atomic")) {
    memory.ordering = parser_read_name(p, &ir_words.orderings, IR_SEQ_CST, "an ordering");
    memory.scope = parser_read_name(p, &ir_words.scopes, IR_SCOPE_SYSTEM, "a scope");
  }
  memory.flags = parser_read_set(p, &ir_words.memory_flags, 8);
  ir_scan_expect(&p->s, ")");
  return memory;
}

static void parse_image(parser *p, ir_image *image) {
  ir_scan_expect(&p->s, "image");
  ir_scan_expect(&p->s, "(");
  image->dim = parser_read_name(p, &ir_words.image_dims, UINT8_MAX, "a dimension");
  image->dmask = parser_read_field(p, "dmask", UINT8_MAX);
  image->cache = parser_read_field(p, "cache", UINT8_MAX);
  image->atomic = parser_read_field(p, "atomic", UINT8_MAX);
  image->unnormalized = ir_scan_accept(&p->s, "unnormalized");
  image->variant = parser_read_set(p, &ir_words.image_variants, 16);
  ir_scan_expect(&p->s, ")");
}

static ir_call *parse_call(parser *p) {
  ir_call *call = arena_new(&p->f->arena, ir_call, 1);
  if (ir_scan_accept(&p->s, "callee")) call->callee = parser_read_symbol(p) + 1;
  call->tail = ir_scan_accept(&p->s, "tail");
  call->must_tail = ir_scan_accept(&p->s, "must_tail");
  ir_scan_expect(&p->s, "as");
  call->signature = ir_scan_signature(&p->s);
  return call;
}

static int32_t parse_offset(parser *p) {
  int64_t offset = ir_scan_accept(&p->s, "offset") ? (int64_t)ir_scan_signed(&p->s) : 0;
  if (offset != (int32_t)offset) job_fail(p->job, "an offset does not fit in 32 bits");
  return (int32_t)offset;
}

static void parse_payload(parser *p, ir_inst *inst) {
  if (inst->op >= IR_GENERIC_OP_COUNT) {
    if (ir_scan_accept(&p->s, "payload")) inst->payload = ir_scan_unsigned(&p->s, UINT64_MAX);
  } else if (inst->op == IR_CALL) {
    inst->call = parse_call(p);
  } else if (inst->op == IR_MEMCPY || inst->op == IR_MEMMOVE) {
    ir_scan_expect(&p->s, "from");
    inst->source_memory = parse_memory(p);
  } else if (ir_is_image_op(inst->op)) {
    parse_image(p, &inst->image);
  } else if (inst->op != IR_INTRINSIC) {
    if (inst->op != IR_SYMBOL && !ir_imm_names(inst->op)) inst->imm = parser_read_field(p, "imm", UINT32_MAX);
    inst->offset = parse_offset(p);
  }
}

static uint32_t parse_location(parser *p) {
  ir_location location = {.file = ir_scan_string(&p->s, NULL)};
  ir_scan_expect(&p->s, ":");
  location.line = (uint32_t)ir_scan_unsigned(&p->s, UINT32_MAX);
  ir_scan_expect(&p->s, ":");
  location.column = (uint32_t)ir_scan_unsigned(&p->s, UINT32_MAX);
  vec_push(&p->job->arena, p->module->locations, location);
  return p->module->locations.count;
}

static void link_operands(parser *p, ir_inst *inst) {
  ir_each_def(def, inst) {
    ir_value_info *info = ir_info(p->f, def->value);
    if (def->value && info->kind != IR_RESULT) job_fail(p->job, "a result cannot be a constant");
    if (def->value && !info->def) info->def = inst;
  }
  ir_each_src(src, inst) ir_info(p->f, src->value)->uses++;
}

void parser_read_instruction(parser *p, ir_block *block) {
  p->operands.count = 0;
  parse_operands(p);
  uint32_t def_count = p->operands.count;
  if (def_count) ir_scan_expect(&p->s, "=");
  ir_inst head = {.op = parse_opcode(p)};
  if (ir_imm_names(head.op))
    head.imm = parser_read_name(p, ir_imm_names(head.op), UINT32_MAX, "the opcode's variant");
  if (head.op == IR_SYMBOL) head.imm = parser_read_symbol(p);
  if (head.op == IR_INTRINSIC) head.name = ir_scan_string(&p->s, NULL);
  parse_operands(p);
  ir_inst *inst = ir_inst_new(p->f, head.op, def_count, p->operands.count - def_count);
  for (uint32_t i = 0; i < p->operands.count; i++) inst->operands[i] = p->operands.at[i];
  inst->payload = head.payload;
  inst->flags = parser_read_set(p, &ir_words.inst_flags, 16);
  if (ir_scan_accept(&p->s, "memory")) inst->memory = parse_memory(p);
  parse_payload(p, inst);
  if (ir_scan_accept(&p->s, "at")) inst->location = parse_location(p);
  link_operands(p, inst);
  ir_insert(block, NULL, inst);
}
