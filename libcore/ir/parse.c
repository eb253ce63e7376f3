/* The text of a module, down to its blocks. Symbols, blocks and values may be named before they are
 * defined, so each scope is skimmed once before it is read. */
#include <stdlib.h>

#include "ir/parser.h"
#include "ir/verify.h"
#include "support/choice.h"

/* Passes leave gaps in the numbering of values, and each number costs memory. */
enum { MAX_RESULT_NUMBER = 1 << 24 };

static int by_text(const void *a, const void *b) {
  const parser_name *x = a, *y = b;
  if (x->length != y->length) return x->length < y->length ? -1 : 1;
  return memcmp(x->text, y->text, x->length);
}

static void add_name(parser *p, parser_index *index, const char *text, uint32_t number) {
  if (text) vec_push(&p->job->scratch, *index, (parser_name){text, strlen(text), number});
}

static void sort_index(parser_index *index) {
  if (index->count) qsort(index->at, index->count, sizeof *index->at, by_text);
}

const parser_name *parser_find(const parser_index *index, const char *text, size_t length) {
  parser_name key = {text, length, 0};
  return index->count ? bsearch(&key, index->at, index->count, sizeof key, by_text) : NULL;
}

static const char *parse_global_name(ir_scanner *s) {
  ir_scan_expect(s, "@");
  if (ir_scan_peek(s) == '"') return ir_scan_string(s, NULL);
  size_t length;
  const char *word = ir_scan_word(s, &length);
  if (!length) ir_scan_fail(s, "a name");
  return arena_string(s->arena, word, length);
}

uint32_t parser_read_symbol(parser *p) {
  const char *name = parse_global_name(&p->s);
  const parser_name *symbol = parser_find(&p->symbols, name, strlen(name));
  if (!symbol) job_fail(p->job, "there is no symbol '%s'", name);
  return symbol->number;
}

int64_t parser_read_optional_name(parser *p, const ir_names *names, uint32_t max) {
  return ir_scan_accept(&p->s, "#") ? (int64_t)ir_scan_unsigned(&p->s, max)
                                    : ir_scan_choice(&p->s, names->at, names->count);
}

uint32_t parser_read_name(parser *p, const ir_names *names, uint32_t max, const char *what) {
  int64_t value = parser_read_optional_name(p, names, max);
  if (value < 0) ir_scan_fail(&p->s, what);
  return (uint32_t)value;
}

uint32_t parser_read_set(parser *p, const ir_names *names, unsigned bits) {
  uint32_t set = 0;
  for (int64_t bit; (bit = parser_read_optional_name(p, names, bits - 1)) >= 0;) set |= 1U << bit;
  return set;
}

uint32_t parser_read_field(parser *p, const char *word, uint32_t max) {
  return ir_scan_accept(&p->s, word) ? (uint32_t)ir_scan_unsigned(&p->s, max) : 0;
}

static uint32_t parse_u32(parser *p) { return (uint32_t)ir_scan_unsigned(&p->s, UINT32_MAX); }

static void skip_blank_lines(parser *p) {
  while (ir_scan_accept(&p->s, "\n")) p->job->line++;
}

static void end_line(parser *p) {
  if (ir_scan_peek(&p->s) != '\n' && p->s.at < p->s.end) ir_scan_fail(&p->s, "the end of the line");
  skip_blank_lines(p);
}

static void skip_line(ir_scanner *s) {
  const char *end = memchr(s->at, '\n', (size_t)(s->end - s->at));
  s->at = end ? end + 1 : s->end;
}

static void index_symbols(parser *p) {
  uint32_t first_line = p->job->line;
  for (ir_scanner s = p->s; s.at < s.end; skip_line(&s), p->job->line++) {
    if (!ir_scan_accept(&s, "function") && !ir_scan_accept(&s, "variable")) continue;
    const char *name = parse_global_name(&s);
    add_name(p, &p->symbols, name, p->symbols.count);
    vec_push(&p->job->arena, p->module->symbols, (ir_symbol){.name = name});
  }
  p->job->line = first_line;
  sort_index(&p->symbols);
}

static void index_opcodes(parser *p) {
  for (unsigned op = 0; op < IR_GENERIC_OP_COUNT; op++) add_name(p, &p->opcodes, ir_generic_ops[op].name, op);
  for (unsigned op = IR_FIRST_MACHINE_OP; p->dialect && op < p->dialect->op_end; op++)
    add_name(p, &p->opcodes, p->dialect->op_name(p->dialect->context, op), op);
  sort_index(&p->opcodes);
}

/* Makes the function's blocks, and takes every number that a result might have before constants can. */
static void reserve_body(parser *p) {
  ir_function *f = p->f;
  p->result_limit = 1;
  for (ir_scanner s = p->s; s.at < s.end && !ir_scan_accept(&s, "}"); skip_line(&s)) {
    uint32_t number;
    if (ir_scan_numbered(&s, "b", &number)) ir_block_new(f);
    for (; s.at < s.end && *s.at != '\n'; s.at++) {
      ir_scanner value = s;
      if (*s.at == '%' && ir_scan_numbered(&value, "%", &number) && number < MAX_RESULT_NUMBER)
        p->result_limit = MAX(p->result_limit, number + 1);
    }
  }
  vec_reserve(&f->arena, f->values, p->result_limit);
  while (f->values.count < p->result_limit)
    f->values.at[f->values.count++] = (ir_value_info){.kind = IR_UNDEF};
}

static void parse_attribute(parser *p, ir_attributes *attributes) {
  ir_attribute attribute = {.key = ir_scan_string(&p->s, NULL)};
  attribute.value = ir_scan_accept(&p->s, "=") ? ir_scan_string(&p->s, NULL) : "";
  vec_push(&p->job->arena, *attributes, attribute);
}

static const char *parse_string_field(parser *p, const char *word) {
  return ir_scan_accept(&p->s, word) ? ir_scan_string(&p->s, NULL) : NULL;
}

static void parse_param(parser *p, const ir_signature *signature) {
  uint32_t index = parse_u32(p);
  if (index >= signature->param_count) job_fail(p->job, "there is no parameter %u", index);
  ir_param *param = &signature->params[index];
  param->name = parse_string_field(p, "name");
  param->type_name = parse_string_field(p, "type");
  param->base_type_name = parse_string_field(p, "base_type");
  param->access = parse_string_field(p, "access");
  param->qualifiers = parse_string_field(p, "qualifiers");
}

static bool accept_setting(parser *p) {
  static const char *const words[] = {"has",       "max_group_size", "group_size",
                                      "entry",     "flushes_f32",    "flushes_f16_f64",
                                      "attribute", "param",          "stack_slot"};
  enum { HAS, MAX_GROUP_SIZE, GROUP_SIZE, ENTRY, FLUSHES_F32, FLUSHES_F16_F64, ATTRIBUTE, PARAM, STACK_SLOT };
  ir_function *f = p->f;
  switch (ir_scan_choice(&p->s, words, COUNT_OF(words))) {
  case HAS: f->properties = parser_read_set(p, &ir_words.properties, 32); break;
  case MAX_GROUP_SIZE: f->max_group_size = parse_u32(p); break;
  case GROUP_SIZE:
    for (size_t i = 0; i < COUNT_OF(f->required_group_size); i++) {
      if (i) ir_scan_expect(&p->s, ",");
      f->required_group_size[i] = parse_u32(p);
    }
    break;
  case ENTRY: f->is_entry = true; break;
  case FLUSHES_F32: f->flushes_f32 = true; break;
  case FLUSHES_F16_F64: f->flushes_f16_f64 = true; break;
  case ATTRIBUTE: parse_attribute(p, &f->attributes); break;
  case PARAM: parse_param(p, f->signature); break;
  case STACK_SLOT: {
    ir_slot slot = {.size = parse_u32(p)};
    slot.align = parser_read_field(p, "align", UINT32_MAX);
    vec_push(&f->arena, f->slots, slot);
    break;
  }
  default: return false;
  }
  return true;
}

static ir_block_vec parse_blocks(parser *p, const char *word) {
  ir_block_vec blocks = {0};
  for (bool more = ir_scan_accept(&p->s, word); more; more = ir_scan_accept(&p->s, ",")) {
    uint32_t number;
    if (!ir_scan_numbered(&p->s, "b", &number)) ir_scan_fail(&p->s, "a block");
    if (number >= p->f->blocks.count) job_fail(p->job, "there is no block b%u", number);
    vec_push(&p->f->arena, blocks, p->f->blocks.at[number]);
  }
  return blocks;
}

static void parse_edges(parser *p, ir_edges *edges, const char *from, const char *to) {
  edges->preds = parse_blocks(p, from);
  ir_block_vec succs = parse_blocks(p, to);
  if (succs.count > COUNT_OF(edges->succs)) job_fail(p->job, "a block has at most two successors");
  vec_each(succ, succs) edges->succs[edges->succ_count++] = *succ;
}

static bool is_block_over(const parser *p) {
  ir_scanner ahead = p->s;
  return ir_scan_peek(&ahead) == '}' || ahead.at == ahead.end ||
         ir_scan_numbered(&ahead, "b", &(uint32_t){0});
}

static void parse_block(parser *p, ir_block *block) {
  ir_scan_expect(&p->s, arena_format(&p->job->scratch, "b%u", block->index));
  ir_scan_expect(&p->s, ":");
  parse_edges(p, &block->logical, "from", "to");
  parse_edges(p, &block->linear, "linear_from", "linear_to");
  block->waits = ir_scan_accept(&p->s, "waits");
  block->diverges = ir_scan_accept(&p->s, "diverges");
  for (end_line(p); !is_block_over(p); end_line(p)) parser_read_instruction(p, block);
}

static void parse_linkage(parser *p, ir_linkage *linkage, ir_visibility *visibility) {
  *linkage = parser_read_name(p, &ir_words.linkages, IR_LINK_WEAK, "a linkage");
  int64_t stated = parser_read_optional_name(p, &ir_words.visibilities, IR_VISIBLE_PROTECTED);
  *visibility = stated < 0 ? IR_VISIBLE_DEFAULT : (ir_visibility)stated;
}

/* Symbols are numbered in the order of the text. */
static ir_symbol *parse_symbol_head(parser *p, uint32_t number) {
  uint32_t found = parser_read_symbol(p);
  ir_symbol *symbol = &p->module->symbols.at[found];
  if (found != number) job_fail(p->job, "there are two symbols '%s'", symbol->name);
  parse_linkage(p, &symbol->linkage, &symbol->visibility);
  symbol->align = parser_read_field(p, "align", UINT32_MAX);
  ir_scan_expect(&p->s, ":");
  return symbol;
}

static void parse_function(parser *p, uint32_t number) {
  ir_symbol *symbol = parse_symbol_head(p, number);
  ir_function *f = p->f = symbol->function =
      ir_function_new(p->module, symbol->name, ir_scan_signature(&p->s));
  f->symbol = number;
  ir_scan_expect(&p->s, "{");
  do end_line(p);
  while (accept_setting(p));
  reserve_body(p);
  ir_each_block(block, f) parse_block(p, block);
  for (ir_value v = 1; v < p->result_limit; v++) {
    if (ir_info(f, v)->kind == IR_RESULT && !ir_info(f, v)->def) job_fail(p->job, "nothing defines %%%u", v);
  }
  ir_scan_expect(&p->s, "}");
  end_line(p);
  symbol->defined = f->blocks.count != 0;
}

static void parse_place(parser *p, uint32_t *symbol, int64_t *offset) {
  ir_scan_expect(&p->s, "=");
  *symbol = parser_read_symbol(p);
  *offset = ir_scan_accept(&p->s, "offset") ? (int64_t)ir_scan_signed(&p->s) : 0;
}

static void parse_variable(parser *p, uint32_t number) {
  ir_symbol *variable = parse_symbol_head(p, number);
  variable->space = parser_read_name(p, &ir_words.spaces, UINT8_MAX, "an address space");
  ir_scan_expect(&p->s, "size");
  variable->size = parse_u32(p);
  variable->constant = ir_scan_accept(&p->s, "read_only");
  variable->defined = !ir_scan_accept(&p->s, "undefined");
  size_t size = variable->size;
  if (ir_scan_accept(&p->s, "bytes")) variable->bytes = (const uint8_t *)ir_scan_string(&p->s, &size);
  if (size != variable->size) job_fail(p->job, "%zu bytes are not the variable's size", size);
  for (end_line(p); ir_scan_accept(&p->s, "reference"); end_line(p)) {
    ir_data_reference reference = {.bytes = parse_u32(p)};
    ir_scan_expect(&p->s, "at");
    reference.offset = parse_u32(p);
    parse_place(p, &reference.symbol, &reference.addend);
    vec_push(&p->job->arena, variable->references, reference);
  }
}

static void parse_alias(parser *p) {
  ir_alias alias = {.name = parse_global_name(&p->s)};
  parse_linkage(p, &alias.linkage, &alias.visibility);
  parse_place(p, &alias.symbol, &alias.offset);
  vec_push(&p->job->arena, p->module->aliases, alias);
  end_line(p);
}

static void parse_module(parser *p) {
  skip_blank_lines(p);
  ir_scan_expect(&p->s, "wavekiln");
  if (ir_scan_peek(&p->s) == '"') p->module->triple = ir_scan_string(&p->s, NULL);
  p->s.narrow_pointers = ir_triple_has_narrow_pointers(p->module->triple);
  for (end_line(p); ir_scan_accept(&p->s, "flag"); end_line(p)) parse_attribute(p, &p->module->flags);
  index_symbols(p);
  index_opcodes(p);
  for (uint32_t symbols = 0; p->s.at < p->s.end;) {
    if (ir_scan_accept(&p->s, "function")) {
      parse_function(p, symbols++);
    } else if (ir_scan_accept(&p->s, "variable")) {
      parse_variable(p, symbols++);
    } else if (ir_scan_accept(&p->s, "alias")) {
      parse_alias(p);
    } else {
      ir_scan_fail(&p->s, "a function, a variable or an alias");
    }
  }
}

bool ir_is_text(const char *text, size_t size) {
  ir_scanner s = {.at = text, .end = text + size};
  while (ir_scan_accept(&s, "\n")) continue;
  return ir_scan_accept(&s, "wavekiln");
}

ir_module *ir_parse(job *j, const char *name, const char *text, size_t size, const ir_dialect *dialect) {
  parser p = {.s = {.arena = &j->arena, .at = text, .end = text + size}, .job = j, .dialect = dialect};
  p.module = ir_module_new(j, name);
  const char *outer_file = j->file;
  j->file = name;
  j->line = 1;
  parse_module(&p);
  j->line = 0;
  ir_verify_symbols(p.module);
  vec_each(symbol, p.module->symbols) {
    if (symbol->function && symbol->defined) ir_admit(symbol->function, dialect);
  }
  j->file = outer_file;
  return p.module;
}

ir_operation_reader *ir_operation_reader_new(ir_function *f, const ir_dialect *dialect) {
  parser *p = arena_new(ir_scratch(f), parser, 1);
  *p = (parser){.job = ir_job(f), .module = f->module, .dialect = dialect, .f = f, .result_limit = 1};
  for (uint32_t i = 0; i < f->module->symbols.count; i++)
    add_name(p, &p->symbols, f->module->symbols.at[i].name, i);
  sort_index(&p->symbols);
  index_opcodes(p);
  return p;
}

const ir_inst *ir_read_operation(ir_operation_reader *p, const char *text) {
  size_t length = strcspn(text, " ");
  if (!parser_find(&p->opcodes, text, length)) {
    nearest_name nearest = {.wanted = arena_string(&p->job->scratch, text, length)};
    vec_each(opcode, p->opcodes) nearest_consider(&nearest, opcode->text);
    nearest_fail(p->job, &nearest, "opcode");
  }
  ir_block holder = {0};
  p->s = (ir_scanner){.arena = &p->job->arena, .at = text, .end = text + strlen(text)};
  parser_read_instruction(p, &holder);
  ir_inst *inst = holder.first;
  inst->block = NULL;
  if (inst->src_count) job_fail(p->job, "an operation is written without its sources");
  if (ir_scan_peek(&p->s)) ir_scan_fail(&p->s, "the end of the operation");
  return inst;
}
