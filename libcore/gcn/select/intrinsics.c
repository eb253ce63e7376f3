/* The intrinsics of targets/gcn/intrinsics.lua: each argument's role says where in the instruction it goes.
 */
#include "gcn/select/intrinsics.h"

enum { MOST_DWORDS = 32, GWS_RESOURCE_SHIFT = 16 };

/* An instruction while its arguments are read. */
typedef struct draft {
  isa_op op;
  const isa_info *info;
  unsigned next; /* source of the generic instruction */
  ir_operand srcs[ISA_MAX_SRCS], m0, old;
  uint32_t flags, offset;
  uint8_t next_flags, result_flags; /* ir_operand_flag */
} draft;

static const char *name_of(const selector *s) { return ir_intrinsics[s->inst->imm].name; }

void refuse_arguments(const selector *s) {
  refuse(s,
         arena_format(ir_scratch(s->f), "%s with these arguments, in wave%u,", name_of(s), s->f->wave_size));
}

unsigned result_dwords_of(const selector *s, isa_op op) {
  return isa_def_dwords(s->chip, s->f->wave_size, &(isa_inst){.op = (uint16_t)op}, 0);
}

static bool is_on_chip(const selector *s, const gcn_intrinsic *row) {
  if (row->needs != FEATURE_COUNT && !chip_has(s->chip, row->needs)) return false;
  return !row->choices[0].op || has_op(s, row->choices[0].op) ||
         (row->choices[1].op && has_op(s, row->choices[1].op));
}

/* A counter in the GDS may be wider than what its user asks for. */
static gcn_choice choose(const selector *s, const gcn_intrinsic *row) {
  for (unsigned i = 0; i < COUNT_OF(row->choices) && row->choices[i].op; i++) {
    isa_op op = row->choices[i].op;
    if (!has_op(s, op)) continue;
    unsigned dwords = result_dwords_of(s, op) + (isa_info_of(op)->traits & ISA_SWAPS ? 1 : 0);
    if (isa_info_of(op)->traits & ISA_NEEDS_GDS ? dwords >= s->inst->def_count : dwords == s->inst->def_count)
      return row->choices[i];
  }
  refuse_arguments(s);
}

static ir_operand take_dword(selector *s, draft *d) {
  if (d->next == s->inst->src_count) refuse_arguments(s);
  return source(s, d->next++);
}

static uint32_t take_constant(selector *s, draft *d) {
  ir_operand x = take_dword(s, d);
  if (!is_constant(s, x)) refuse_arguments(s);
  return (uint32_t)ir_const_value(s->f, x.value);
}

static ir_operand take_tuple(selector *s, draft *d, const isa_operand_info *kind, unsigned count) {
  ir_operand dwords[MOST_DWORDS];
  bool in_vgprs = !(kind->places & ISA_IN_SGPR);
  for (unsigned i = 0; i < count; i++) {
    dwords[i] = take_dword(s, d);
    in_vgprs |= is_vector(s, dwords[i]) && (kind->places & ISA_IN_VGPR);
  }
  return collect_dwords(s, count, dwords, in_vgprs ? IR_BANK_VECTOR : IR_BANK_SCALAR);
}

static void take_source(selector *s, draft *d, unsigned index) {
  const isa_operand_info *kind = &d->info->srcs[index];
  isa_inst shape = {.op = (uint16_t)d->op};
  unsigned count = isa_src_dwords(s->chip, s->f->wave_size, &shape, index);
  ir_operand *x = &d->srcs[index];
  *x = count == 1 ? take_dword(s, d) : take_tuple(s, d, kind, count);
  if (kind->type == ISA_F32 && (d->info->float_sources >> index & 1))
    *x = float_operand_of(s, ir_src(s->inst, d->next - 1));
  /* The packed encoding has no bit for an absolute value. */
  if ((x->flags & IR_ABSOLUTE) && d->info->format == ISA_VOP3P) *x = source(s, d->next - 1);
  x->flags |= d->next_flags;
  d->next_flags = 0;
}

static unsigned ordered_count_stage(const selector *s) {
  static const char *const stages[] = {"amdgpu_ps", "amdgpu_vs", "amdgpu_gs"};
  for (unsigned i = 0; i < COUNT_OF(stages) && chip_has(s->chip, FEATURE_ORDERED_COUNT_STAGE); i++) {
    if (!strcmp(s->f->signature->convention, stages[i])) return i + 1;
  }
  return 0;
}

/* The argument has the counter's number in its low bits, and may have a count of dwords in its top byte. */
static uint32_t ordered_count_offset(const selector *s, uint32_t index) {
  uint32_t dwords = MAX(index >> 24, 1);
  if (dwords > 4 || (index & 0xffffc0)) refuse_arguments(s);
  return (index & 63) << 2 | ordered_count_stage(s) << 10 | (dwords - 1) << 14;
}

static void apply_constant(selector *s, draft *d, char role, uint32_t value) {
  switch (role) {
  case 'i': d->offset = value & (d->info->format == ISA_SALU ? UINT8_MAX : UINT16_MAX); break;
  case 'c': d->flags |= value ? ISA_CLAMP : 0; break;
  case 'f': d->flags |= value ? ISA_FETCH_INACTIVE : 0; break;
  case 'b': d->flags |= value ? ISA_BOUND_CTRL : 0; break;
  case 'n': d->next_flags = value ? IR_NEG : 0; break;
  case 'h': d->srcs[2].flags |= value ? IR_HIGH_HALF | IR_HALF_ONLY : 0; break;
  case 'H': d->result_flags = value ? IR_HIGH_HALF : 0; break;
  case 'd':
  case 'e':
    d->flags |= role == 'd' ? GCN_FORM_DPP : GCN_FORM_DPP8;
    d->offset |= value & (uint32_t)low_bits(GCN_TOP_BYTE_SHIFT);
    break;
  case 'r': d->offset |= (value & 15) << GCN_TOP_BYTE_SHIFT; break;
  case 'k': d->offset |= (value & 15) << (GCN_TOP_BYTE_SHIFT + 4); break;
  case 'x':
  case 'y':
  case 'z': d->offset |= (value & UINT8_MAX) << 8 * (role - 'x'); break;
  case 'p':
  case 'P':
    d->srcs[0] = shift32(s, IR_LSHR, d->srcs[0], number(s, value * (role == 'p' ? 8 : 16) % 32));
    break;
  case 'q': d->offset |= ordered_count_offset(s, value); break;
  case 'l': d->offset |= (value & 1) << 8; break;
  case 'u': d->offset |= (value & 1) << 9; break;
  default: job_check(ir_job(s->f), false);
  }
}

static ir_operand gws_resource(selector *s, draft *d) {
  ir_operand id = for_bank(s, take_dword(s, d), IR_BANK_SCALAR);
  if (is_constant(s, id)) return number(s, (uint32_t)ir_const_value(s->f, id.value) << GWS_RESOURCE_SHIFT);
  return shift32(s, IR_SHL, id, number(s, GWS_RESOURCE_SHIFT));
}

static void take_argument(selector *s, draft *d, char role) {
  switch (role) {
  case '_': break;
  case 'o': d->old = take_dword(s, d); break;
  case 'm': d->m0 = for_bank(s, take_dword(s, d), IR_BANK_SCALAR); break;
  case 'w': d->m0 = gws_resource(s, d); break;
  default:
    if (role >= '0' && role <= '4')
      take_source(s, d, (unsigned)(role - '0'));
    else
      apply_constant(s, d, role, take_constant(s, d));
  }
}

static ir_operand in_place(selector *s, ir_operand x, const isa_operand_info *kind) {
  if (kind->places & ISA_IN_VGPR) return in_bank(s, x, IR_BANK_VECTOR);
  return is_constant(s, x) && (kind->places & ISA_IN_CONSTANT) ? x : in_bank(s, x, IR_BANK_SCALAR);
}

/* Wave sync reads one dword, but from where a pair could start. The stream drops the other half. */
static ir_operand in_aligned_register(selector *s, ir_operand x) {
  if (!x.value || !chip_has(s->chip, FEATURE_ALIGNED_VGPRS)) return x;
  return collect_dwords(s, GCN_LIST(x, gcn_value(ir_undef(s->f, 32))), IR_BANK_VECTOR);
}

/* For whatever is not plain arithmetic. A matrix accumulates in place, which also keeps the elements that
 * the instruction does not write. A source that is rewritten comes back as an extra first result. */
static ir_inst *emit_in_registers(selector *s, draft *d) {
  unsigned count = d->info->src_count;
  for (unsigned i = 0; i < count; i++) d->srcs[i] = in_place(s, d->srcs[i], &d->info->srcs[i]);
  if ((d->flags & GCN_FORM_DPP) && !d->old.value) d->old = d->srcs[0];
  bool keeps_old = d->old.value && !ir_is_undef(s->f, d->old.value);
  if (keeps_old) d->srcs[count++] = in_bank(s, d->old, IR_BANK_VECTOR);
  if (keeps_old || (d->info->traits & ISA_MATRIX)) d->srcs[count - 1].flags |= IR_TIED;
  ir_bank bank = d->info->defs[0].places & ISA_IN_VGPR ? IR_BANK_VECTOR : IR_BANK_SCALAR;
  ir_operand result =
      d->info->def_count ? gcn_new_result(s->f, bank, result_dwords_of(s, d->op)) : GCN_ABSENT;

  bool swaps = d->info->traits & ISA_SWAPS;
  ir_operand results[] = {swaps ? gcn_new_result(s->f, IR_BANK_VECTOR, 1) : result, result};
  if (swaps) d->srcs[0].flags |= IR_TIED;
  if (d->info->traits & ISA_NEEDS_GDS && !d->info->def_count && count)
    d->srcs[0] = in_aligned_register(s, d->srcs[0]);
  ir_inst *inst = gcn_emit(&s->b, d->op, d->info->def_count + swaps, results, count, d->srcs);
  inst->imm = d->flags;
  if (d->info->traits & ISA_MATRIX) {
    inst->flags |= IR_LATE_KILL;
    gcn_of(s->f)->has_matrices = true;
  }
  return d->m0.value ? with_m0(s, inst, d->m0) : inst;
}

static bool is_plain_arithmetic(const draft *d) {
  return (gcn_is_valu_format(d->info->format) || d->info->format == ISA_SALU) &&
         !(d->info->traits & (ISA_MATRIX | ISA_SIDE_EFFECT | ISA_SWAPS)) &&
         !(d->flags & (GCN_FORM_DPP | GCN_FORM_DPP8));
}

void define_result(selector *s, ir_operand result) {
  ir_operand dwords[MOST_DWORDS];
  split_dwords(s, result, dwords);
  for (unsigned i = 0; i < MIN(s->inst->def_count, dwords_of(s, result)); i++)
    define(s, ir_def(s->inst, i), dwords[i]);
}

/* An ordering of the narrowest scope adds no instruction, but keeps the scheduler away. */
void pin(ir_inst *inst) {
  inst->flags |= IR_MUST_STAY;
  inst->memory.ordering = IR_RELAXED;
}

static void select_by_row(selector *s, const gcn_intrinsic *row) {
  gcn_choice choice = choose(s, row);
  draft d = {.op = choice.op, .info = isa_info_of(choice.op), .offset = choice.immediate};
  for (unsigned i = 0; i < ISA_MAX_SRCS; i++) d.srcs[i] = GCN_ABSENT;
  for (const char *role = ir_intrinsics[s->inst->imm].roles; *role; role++) take_argument(s, &d, *role);
  if (d.next != s->inst->src_count) refuse_arguments(s);
  for (unsigned i = 0; row->is_signed && i < 2; i++) d.srcs[i].flags |= d.info->float_sources ? IR_NEG : 0;
  if (s->inst->memory.space == IR_SPACE_REGION && !chip_has(s->chip, FEATURE_GDS)) refuse_arguments(s);
  if ((d.info->traits & ISA_NEEDS_GDS) || s->inst->memory.space == IR_SPACE_REGION) d.flags |= ISA_GDS;
  ir_inst *inst = is_plain_arithmetic(&d) ? emit_alu(s, d.op, d.flags, false, d.info->src_count, d.srcs)
                                          : emit_in_registers(s, &d);
  inst->offset = (int32_t)d.offset;
  inst->memory = s->inst->memory;
  if (s->inst->op == IR_TARGET_EFFECT) pin(inst);
  if (!inst->def_count) return;
  ir_defs(inst)->flags |= d.result_flags;
  define_result(s, result_of(inst, inst->def_count - 1U));
  if (d.info->traits & ISA_SWAPS) define(s, ir_def(s->inst, s->inst->def_count - 1U), result_of(inst, 0));
}

void select_intrinsic(selector *s) {
  const gcn_intrinsic *row = &gcn_intrinsics[s->inst->imm];
  if (!is_on_chip(s, row) && s->inst->imm == INTRINSIC_READSTEADYCOUNTER)
    define_result(s, gcn_value(ir_const(s->f, 64, 0))); /* as LLVM defines it where there is no such clock */
  else if (!is_on_chip(s, row))
    select_missing(s, name_of(s));
  else if (!select_wave_state(s))
    select_by_row(s, row);
}
