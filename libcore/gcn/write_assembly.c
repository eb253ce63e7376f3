/* Fills in the operands of inline assembly, assembles it, and decodes the bytes into the stream, where they
 * get waits and hazard fixes like any other code. */
#include <stdlib.h>

#include "abi/fields.h"
#include "assembler/assembler.h"
#include "gcn/assembly.h"
#include "ir/assembly.h"

typedef struct inliner {
  gcn_stream *s;
  const ir_function *f;
  const ir_inst *inst;
  const object *o;
  const object_section *code;
  uint32_t *labels; /* by dword: the label of a branch target plus one, or 0 */
  int64_t after_getpc;
} inliner;

static void print_operand(const inliner *a, buffer *out, const ir_operand *operand, char modifier) {
  if (!operand->value) {
    isa_print_register(out, operand->reg, operand->dwords);
    return;
  }
  int64_t constant = sign_extend(ir_const_value(a->f, operand->value), ir_bits(a->f, operand->value));
  buffer_printf(out, "%lld", (long long)(modifier == 'n' ? 0 - (uint64_t)constant : (uint64_t)constant));
}

/* `at` is behind a dollar sign. Returns where the reference ends. */
static const char *substitute_one(const inliner *a, const gcn_assembly *assembly, buffer *out,
                                  const char *at) {
  if (*at == '$') {
    buffer_puts(out, "$");
    return at + 1;
  }
  if (!strncmp(at, "{:uid}", strlen("{:uid}"))) return at + strlen("{:uid}");
  bool is_braced = *at == '{';
  char *end = NULL;
  unsigned long index = strtoul(at + is_braced, &end, 10);
  /* That does no harm in a comment, and anywhere else the assembler quotes it. */
  if (end == at + is_braced || index >= assembly->operands.count)
    buffer_puts(out, "<no such operand>");
  else
    print_operand(a, out, &a->inst->operands[assembly->operands.at[index]],
                  is_braced && *end == ':' ? end[1] : '\0');
  size_t rest = is_braced ? strcspn(end, "}") : 0;
  return end + rest + (is_braced && end[rest]);
}

static const char *substitute(const inliner *a, const gcn_assembly *assembly) {
  buffer out = {.arena = &ir_job(a->f)->arena};
  for (const char *at = assembly->text;;) {
    size_t plain = strcspn(at, "$");
    buffer_append(&out, at, plain);
    if (!at[plain]) return out.bytes;
    at = substitute_one(a, assembly, &out, at + plain + 1);
  }
}

typedef struct piece {
  asm_scope *scope;
  const char *text;
  bool is_in_function;
  object *result;
} piece;

static void run_assembler(job *j, void *data) {
  (void)j;
  piece *p = data;
  p->result = assemble_piece(p->scope, p->text, p->is_in_function);
}

/* The assembler's place is a line of the text, which means nothing in the module's file. Null after a fault,
 * with its cause. */
static object *try_piece(job *j, piece p, const char **cause) {
  uint32_t line = j->line;
  job_run(j, run_assembler, &p);
  j->line = line;
  if (!p.result) *cause = arena_format(&j->arena, "%s", j->message + j->place.cause_start);
  return p.result;
}

void gcn_read_module_assembly(compilation *c) {
  gcn_module *m = gcn_module_of(c);
  if (m->assembly_scope) return;
  m->assembly_scope = asm_scope_new(c->job, c->chip, c->os, gcn_hsa_version(c));
  const char *text = ir_attribute_value(&c->module->flags, IR_MODULE_ASSEMBLY), *cause = NULL;
  if (text) m->module_assembly = try_piece(c->job, (piece){m->assembly_scope, text, false, NULL}, &cause);
  if (!cause) return;
  c->job->function = NULL;
  job_fail(c->job, "the module's assembly: %s", cause);
}

static void check_is_only_code(const inliner *a) {
  vec_each(section, a->o->sections) {
    if (section != a->code && section->size)
      ir_fail(a->f, a->inst, "inline assembly cannot fill the section %s; the module's assembly can",
              section->name);
  }
  vec_each(symbol, a->o->symbols) {
    if (symbol->section >= 0 && symbol->linkage != IR_LINK_INTERNAL)
      ir_fail(a->f, a->inst, "inline assembly cannot export its label '%s'", symbol->name);
  }
  if (a->code->size % 4) ir_fail(a->f, a->inst, "inline assembly must come to a whole number of dwords");
}

static unsigned decode_at(const inliner *a, uint64_t at, isa_inst *inst) {
  unsigned size = isa_decode(a->s->chip, a->f->wave_size, a->code->bytes + at, a->code->size - at, inst);
  uint32_t word;
  memcpy(&word, a->code->bytes + at, sizeof word);
  if (!size)
    ir_fail(a->f, a->inst, "inline assembly: 0x%08x starts no instruction of %s", word, a->s->chip->name);
  return size;
}

/* In dwords; negative unless the instruction, which ends at `end`, is a branch within the text. */
static int64_t branch_target(const inliner *a, const isa_inst *inst, uint64_t end) {
  int64_t target = (int64_t)end / 4 + (int16_t)inst->imm;
  const isa_info *info = isa_info_of(inst->op);
  bool is_plain_branch = (info->traits & ISA_BRANCH) && info->format == ISA_SOPP;
  return is_plain_branch && target <= (int64_t)a->code->size / 4 ? target : -1;
}

static void number_labels(inliner *a, uint32_t *next_label) {
  a->labels = arena_new(ir_scratch(a->f), uint32_t, a->code->size / 4 + 1);
  bool *starts = arena_new(ir_scratch(a->f), bool, a->code->size / 4 + 1);
  for (uint64_t at = 0; at < a->code->size;) {
    isa_inst inst;
    starts[at / 4] = true;
    at += decode_at(a, at, &inst);
    int64_t target = branch_target(a, &inst, at);
    if (target >= 0 && !a->labels[target]) a->labels[target] = ++*next_label;
  }
  for (uint64_t i = 0; i < a->code->size / 4; i++) {
    if (a->labels[i] && !starts[i]) ir_fail(a->f, a->inst, "inline assembly branches into an instruction");
  }
}

static bool has_literal(const isa_inst *inst) {
  for (unsigned i = 0; i < ISA_MAX_SRCS; i++) {
    if (inst->srcs[i].kind == ISA_LITERAL) return true;
  }
  return false;
}

static void relocate(const inliner *a, const object_relocation *r, const isa_inst *inst, uint64_t end) {
  const char *name = a->o->symbols.at[r->symbol].name;
  if (r->kind == RELOC_REL16)
    ir_fail(a->f, a->inst, "inline assembly branches to '%s', which is none of its labels", name);
  if (r->offset + 4 != end || !has_literal(inst))
    ir_fail(a->f, a->inst, "inline assembly can have the address of '%s' only as an operand", name);
  if (gcn_counts_from_getpc(r->kind) && !a->after_getpc)
    ir_fail(a->f, a->inst, "inline assembly takes the distance to '%s' without an s_getpc_b64 before it",
            name);
  int64_t distance = gcn_counts_from_getpc(r->kind) ? (int64_t)r->offset - a->after_getpc : 0;
  gcn_relocate_last(a->s, r->kind, name, (int32_t)(r->addend - distance));
}

static void append_code(inliner *a) {
  uint32_t relocated = 0;
  for (uint64_t at = 0;;) {
    isa_inst inst;
    if (a->labels[at / 4]) gcn_begin_block(a->s, a->labels[at / 4] - 1);
    if (at == a->code->size) return;
    at += decode_at(a, at, &inst);
    int64_t target = branch_target(a, &inst, at);
    if (target >= 0) gcn_append_branch(a->s, inst.op, a->labels[target] - 1);
    if (target < 0) *gcn_append(a->s, inst.op) = inst;
    if (inst.op == ISA_S_GETPC_B64) a->after_getpc = (int64_t)at;
    while (relocated < a->code->relocations.count && a->code->relocations.at[relocated].offset < at)
      relocate(a, &a->code->relocations.at[relocated++], &inst, at);
  }
}

static void count_register(gcn_stream *s, unsigned reg) {
  if (reg < s->chip->sgprs.limit) s->min_sgprs = MAX(s->min_sgprs, reg + 1);
  if (reg >= REG_VGPR0 && reg < REG_AGPR0) s->min_vgprs = MAX(s->min_vgprs, reg + 1 - REG_VGPR0);
  if (reg >= REG_AGPR0 && reg < REG_COUNT) s->min_agprs = MAX(s->min_agprs, reg + 1 - REG_AGPR0);
}

static void warn_of_lost_stack(const inliner *a, const gcn_assembly *assembly) {
  regset written = assembly->clobbers, lost = abi_frame_registers(a->f->layout);
  ir_each_def(def, a->inst) regset_add(&written, def->reg, def->dwords);
  regset_subtract(&lost, &gcn_of(a->f)->allocatable);
  regset_intersect(&lost, &written);
  if (regset_next(&lost, 0) == REG_COUNT) return;
  compilation *c = a->s->c;
  arena *lasting = &c->job->arena;
  vec_push(lasting, c->warnings,
           arena_format(lasting,
                        "%s: in function '%s': inline assembly overwrites %s, by which the stack is reached",
                        c->module->name, a->f->name, regset_text(lasting, &lost)));
}

void gcn_write_assembly(gcn_stream *s, const ir_inst *inst, uint32_t *next_label) {
  inliner a = {.s = s, .f = s->function, .inst = inst};
  const gcn_assembly *assembly = gcn_of(a.f)->assemblies.at[inst->imm];
  const char *cause = NULL;
  gcn_read_module_assembly(s->c);
  a.o =
      try_piece(s->c->job, (piece){s->c->gcn->assembly_scope, substitute(&a, assembly), true, NULL}, &cause);
  if (!a.o) ir_fail(a.f, inst, "inline assembly: %s", cause);
  a.code = a.o->sections.at;
  check_is_only_code(&a);
  warn_of_lost_stack(&a, assembly);
  number_labels(&a, next_label);
  append_code(&a);
  for (unsigned reg = regset_next(&assembly->clobbers, 0); reg < REG_COUNT;
       reg = regset_next(&assembly->clobbers, reg + 1))
    count_register(s, reg);
  for (unsigned i = 0; i < inst->def_count + inst->src_count; i++) {
    if (!inst->operands[i].value) count_register(s, inst->operands[i].reg + inst->operands[i].dwords - 1U);
  }
}
