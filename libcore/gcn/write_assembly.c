/* Fills in the operands of inline assembly and assembles it into the stream, where it gets waits and
 * hazard fixes like any other code. */
#include <ctype.h>
#include <stdlib.h>

#include "gcn/assembly.h"
#include "gcn/isa/parse.h"

typedef struct span {
  const char *text;
  size_t length;
} span;

typedef struct assembler {
  gcn_stream *s;
  const ir_function *f;
  const ir_inst *inst;
  vec(span) labels;
  uint32_t first_label;
} assembler;

static void print_operand(const assembler *a, buffer *out, const ir_operand *operand, char modifier) {
  if (!operand->value) {
    isa_print_register(out, operand->reg, operand->dwords);
    return;
  }
  int64_t constant = sign_extend(ir_const_value(a->f, operand->value), ir_bits(a->f, operand->value));
  buffer_printf(out, "%lld", (long long)(modifier == 'n' ? 0 - (uint64_t)constant : (uint64_t)constant));
}

/* `at` is behind a dollar sign. Returns where the reference ends. */
static const char *substitute_one(const assembler *a, const gcn_assembly *assembly, buffer *out,
                                  const char *at) {
  if (*at == '$') {
    buffer_puts(out, "$");
    return at + 1;
  }
  if (!strncmp(at, "{:uid}", strlen("{:uid}"))) return at + strlen("{:uid}");
  bool is_braced = *at == '{';
  char *end = NULL;
  unsigned long index = strtoul(at + is_braced, &end, 10);
  if (end == at + is_braced || index >= assembly->operands.count)
    ir_fail(a->f, a->inst, "inline assembly refers to an operand that it does not have: $%.8s", at);
  print_operand(a, out, &a->inst->operands[assembly->operands.at[index]],
                is_braced && *end == ':' ? end[1] : '\0');
  size_t rest = is_braced ? strcspn(end, "}") : 0;
  return end + rest + (is_braced && end[rest]);
}

static const char *substitute(const assembler *a, const gcn_assembly *assembly) {
  buffer out = {.arena = ir_scratch(a->f)};
  for (const char *at = assembly->text;;) {
    size_t plain = strcspn(at, "$");
    buffer_append(&out, at, plain);
    if (!at[plain]) return out.bytes;
    at = substitute_one(a, assembly, &out, at + plain + 1);
  }
}

/* Takes the next line off `*text`, without its comment and its spaces. */
static span next_line(const char **text) {
  span line = {*text + strspn(*text, " \t\r"), 0};
  size_t whole = strcspn(line.text, "\n");
  *text = line.text + whole + (line.text[whole] != 0);
  while (line.length < whole && line.text[line.length] != ';' &&
         strncmp(line.text + line.length, "//", 2) != 0)
    line.length++;
  while (line.length && isspace((unsigned char)line.text[line.length - 1])) line.length--;
  return *line.text == '#' ? (span){line.text, 0} : line;
}

/* Takes a label off the start of the line, if it has one. */
static span take_label(span *line) {
  span label = {line->text, 0};
  while (label.length < line->length &&
         (isalnum((unsigned char)label.text[label.length]) || strchr("_.$", label.text[label.length])))
    label.length++;
  if (!label.length || label.length == line->length || label.text[label.length] != ':') return (span){0};
  size_t taken = label.length + 1 + strspn(label.text + label.length + 1, " \t");
  *line = (span){line->text + taken, line->length - MIN(taken, line->length)};
  return label;
}

static uint32_t label_number(const assembler *a, span name) {
  vec_each(label, a->labels) {
    if (label->length == name.length && !memcmp(label->text, name.text, name.length))
      return a->first_label + (uint32_t)(label - a->labels.at);
  }
  ir_fail(a->f, a->inst, "inline assembly names '%.*s', which is none of its labels", (int)name.length,
          name.text);
}

static void write_statement(const assembler *a, span line) {
  isa_statement statement;
  if (!isa_try_parse(a->s->chip, gcn_of(a->f)->wave_size, line.text, line.length, &statement))
    ir_fail(a->f, a->inst, "inline assembly '%.*s': %s", (int)line.length, line.text, statement.problem);
  if (!statement.symbol) {
    *gcn_append(a->s, statement.inst.op) = statement.inst;
    return;
  }
  if (!(isa_info_of(statement.inst.op)->traits & ISA_BRANCH))
    ir_fail(a->f, a->inst, "inline assembly '%.*s': a symbol is supported only as a branch target",
            (int)line.length, line.text);
  gcn_append_branch(a->s, statement.inst.op,
                    label_number(a, (span){statement.symbol, statement.symbol_length}));
}

static void count_register(gcn_stream *s, unsigned reg) {
  if (reg < REG_VCC) s->min_sgprs = MAX(s->min_sgprs, reg + 1);
  if (reg >= REG_VGPR0 && reg < REG_AGPR0) s->min_vgprs = MAX(s->min_vgprs, reg + 1 - REG_VGPR0);
  if (reg >= REG_AGPR0 && reg < REG_COUNT) s->min_agprs = MAX(s->min_agprs, reg + 1 - REG_AGPR0);
}

void gcn_write_assembly(gcn_stream *s, const ir_inst *inst, uint32_t *next_label) {
  assembler a = {.s = s, .f = s->function, .inst = inst, .first_label = *next_label};
  const gcn_assembly *assembly = gcn_of(a.f)->assemblies.at[inst->imm];
  const char *text = substitute(&a, assembly);
  for (const char *at = text; *at;) {
    span line = next_line(&at);
    span label = take_label(&line);
    if (label.length) vec_push(ir_scratch(a.f), a.labels, label);
  }
  for (const char *at = text; *at;) {
    span line = next_line(&at);
    if (take_label(&line).length) gcn_begin_block(s, (*next_label)++);
    if (line.length) write_statement(&a, line);
  }
  for (unsigned reg = regset_next(&assembly->clobbers, 0); reg < REG_COUNT;
       reg = regset_next(&assembly->clobbers, reg + 1))
    count_register(s, reg);
  for (unsigned i = 0; i < inst->def_count + inst->src_count; i++) {
    if (!inst->operands[i].value) count_register(s, inst->operands[i].reg + inst->operands[i].dwords - 1U);
  }
}
