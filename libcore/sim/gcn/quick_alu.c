/* Runs a vector instruction by its shortcut where the values allow, and else the general way. */
#include "sim/gcn/machine.h"
#include "sim/gcn/shortcuts.h"

/* One dword of a source. */
typedef struct quick_row {
  uint8_t place; /* alu_place */
  bool is_float, is_modified;
  uint16_t reg;
  uint32_t constant, keep, flip;
} quick_row;

struct quick_plan {
  shortcut_function *compute;
  uint32_t unsuitable_mode; /* bits of the mode register that must be clear */
  uint8_t row_count, result_dwords;
  bool on_floats, always_flushes, float_result, clamps, has_flags;
  uint16_t variant, result;
  uint16_t mask; /* REG_NONE without such a source */
  quick_row rows[SHORTCUT_ROWS];
};

enum { KEEPS_DENORMALS_32 = 3 << MODE_DENORMALS_32 };

BLOCK_FUNCTION uint64_t denormal_lanes(const words *row, unsigned blocks) {
  uint64_t lanes = 0;
  while (blocks--) lanes = lanes << BLOCK_LANES | block_to_mask(block_is_denormal(row[blocks]));
  return lanes;
}

static WITH_BLOCKS uint64_t lanes_to_flush(const quick_plan *plan, const shortcut_values *x) {
  uint64_t lanes = plan->float_result ? denormal_lanes(x->low, x->blocks) : 0;
  for (unsigned i = 0; i < plan->row_count; i++)
    if (plan->rows[i].is_float) lanes |= denormal_lanes(x->in[i], x->blocks);
  return lanes;
}

/* Returns the lanes with undefined bits. */
BLOCK_FUNCTION uint64_t read_row(const wave *w, const quick_row *row, unsigned blocks, words *room,
                                 const words **in) {
  *in = room;
  if (row->place == PLACE_VECTOR) {
    const vector_register *r = wave_vector(w, row->reg);
    const words *from = (const words *)r->value;
    if (row->is_modified)
      for (size_t i = 0; i < blocks; i++) room[i] = (from[i] & row->keep) ^ row->flip;
    else
      *in = from;
    return r->poisoned;
  }
  bool is_scalar = row->place == PLACE_SCALAR;
  words value = block_of(((is_scalar ? w->scalar[row->reg] : row->constant) & row->keep) ^ row->flip);
  for (size_t i = 0; i < blocks; i++) room[i] = value;
  return is_scalar && w->scalar_poison[row->reg] ? ~0ULL : 0;
}

/* Returns the lanes that need the general way. */
BLOCK_FUNCTION uint64_t compute(const wave *w, const quick_plan *plan, unsigned blocks, shortcut_values *x) {
  _Alignas(64) lane_row room[SHORTCUT_ROWS];
  uint64_t failed = w->mode & plan->unsuitable_mode ? ~0ULL : 0;
  for (unsigned i = 0; i < SHORTCUT_ROWS; i++) x->in[i] = (const words *)w->vector->value;
  for (unsigned i = 0; i < plan->row_count; i++)
    failed |= read_row(w, &plan->rows[i], blocks, room[i], &x->in[i]);
  x->mask = 0;
  if (plan->mask != REG_NONE) {
    x->mask = wave_pair(w->scalar, plan->mask);
    failed |= wave_pair(w->scalar_poison, plan->mask);
  }
  x->blocks = blocks;
  x->variant = plan->variant;
  failed |= plan->compute(x);
  if (plan->on_floats && (plan->always_flushes || (~w->mode & KEEPS_DENORMALS_32)))
    failed |= lanes_to_flush(plan, x);
  return failed;
}

static void write_flags(const machine *m, wave *w, const alu_plan *plan, uint64_t flags) {
  unsigned dwords = m->wave_size / 32;
  if (plan->result.place == PLACE_MASK) wave_set_scalar(m, w, plan->result.reg, dwords, flags, 0);
  if (plan->writes_exec) wave_set_scalar(m, w, REG_EXEC, dwords, flags, 0);
  if (plan->flag_register != REG_NONE) wave_set_scalar(m, w, plan->flag_register, dwords, flags, 0);
}

BLOCK_FUNCTION void write_result(const wave *w, const quick_plan *plan, unsigned blocks, shortcut_values *x,
                                 uint64_t exec) {
  const words one = block_of(0x3f800000);
  for (size_t i = 0; plan->clamps && i < blocks; i++) {
    integers value = (integers)x->low[i];
    x->low[i] = block_choose(value > (integers)one, one, (words)(value & (value > 0)));
  }
  if (plan->result_dwords) block_write_row(wave_vector(w, plan->result), x->low, blocks, exec);
  if (plan->result_dwords == 2) block_write_row(wave_vector(w, plan->result + 1U), x->high, blocks, exec);
}

/* Inlined with constant counts, so that every loop over them unrolls. */
BLOCK_FUNCTION void execute(machine *m, wave *w, const step *s, unsigned plans, unsigned blocks) {
  shortcut_values values[2];
  uint64_t exec = wave_exec(w), failed = 0;
  for (unsigned i = 0; i < plans; i++) failed |= compute(w, &s->quick[i], blocks, &values[i]);
  if (failed & exec) {
    alu_execute(m, w, s);
    return;
  }
  for (unsigned i = 0; i < plans; i++) write_result(w, &s->quick[i], blocks, &values[i], exec);
  if (s->quick->has_flags) write_flags(m, w, s->plans, values[0].flags & exec);
}

static WITH_BLOCKS void execute_32(machine *m, wave *w, const step *s) { execute(m, w, s, 1, 4); }
static WITH_BLOCKS void execute_64(machine *m, wave *w, const step *s) { execute(m, w, s, 1, 8); }
static WITH_BLOCKS void execute_pair_32(machine *m, wave *w, const step *s) { execute(m, w, s, 2, 4); }
static WITH_BLOCKS void execute_pair_64(machine *m, wave *w, const step *s) { execute(m, w, s, 2, 8); }

static bool add_source(quick_plan *quick, const alu_operand *from, isa_form form) {
  if (from->place == PLACE_MASK) quick->mask = from->reg;
  if (from->type.bits == 1) return from->place == PLACE_MASK;
  bool is_modified = from->absolute || from->negate;
  if (from->shift || from->width != from->type.bits || form == ISA_SDWA) return false;
  if (is_modified && from->width != 32) return false;
  for (unsigned dword = 0; 32 * dword < from->width; dword++)
    quick->rows[quick->row_count++] = (quick_row){.place = from->place,
                                                  .is_float = is_float_type(from->type),
                                                  .is_modified = is_modified,
                                                  .reg = (uint16_t)(from->reg + dword),
                                                  .constant = (uint32_t)(from->constant >> 32 * dword),
                                                  .keep = from->absolute ? INT32_MAX : UINT32_MAX,
                                                  .flip = (uint32_t)from->negate << 31};
  return true;
}

static bool plan_quickly(const alu_plan *plan, isa_op op, isa_form form, quick_plan *quick) {
  const alu_operand *result = &plan->result;
  bool float_result = is_float_type(result->type), to_vector = result->place == PLACE_VECTOR;
  if (plan->scalar || plan->dpp || plan->omod || (plan->clamp && !float_result)) return false;
  if (to_vector && !result->plain) return false;
  *quick = (quick_plan){
      .compute = shortcut_of(op),
      .unsuitable_mode = 1U << MODE_INDEXING | (plan->on_floats ? 3U << MODE_ROUND_32 : 0),
      .result_dwords = to_vector ? result->width / 32 : 0,
      .on_floats = plan->on_floats,
      .always_flushes = plan->traits & (FLUSHES | FLUSHES_F32),
      .float_result = float_result,
      .clamps = plan->clamp,
      .has_flags = !to_vector || plan->flag_register != REG_NONE,
      .variant = plan->variant,
      .result = result->reg,
      .mask = REG_NONE,
  };
  for (unsigned i = 0; quick->compute && i < plan->source_count; i++)
    if (!add_source(quick, &plan->sources[(plan->traits & SWAPS) && i < 2 ? 1 - i : i], form)) return false;
  return quick->compute;
}

void bind_quick_alu(machine *m, step *s) {
  static step_function *const by_plans_and_size[2][2] = {{execute_32, execute_64},
                                                         {execute_pair_32, execute_pair_64}};
  const isa_inst *inst = &s->inst;
  quick_plan quick[2];
  for (unsigned i = 0; i < s->plan_count; i++) {
    isa_op op = i && inst->form == ISA_DUAL ? inst->dual_op : inst->op;
    if (!plan_quickly(&s->plans[i], op, inst->form, &quick[i])) return;
  }
  s->quick = arena_copy(m->arena, quick, s->plan_count * sizeof *quick);
  s->execute = by_plans_and_size[s->plan_count - 1][m->wave_size == 64];
}
