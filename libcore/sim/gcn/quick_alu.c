/* Runs a vector instruction by its shortcut where the values allow, and else the general way. */
#include "sim/gcn/shortcuts.h"

struct quick_plan {
  shortcut_function *compute;
  uint32_t unsuitable_mode; /* bits of the mode register that must be clear */
  uint8_t row_count, result_dwords;
  uint8_t float_rows;       /* a bit for each */
  uint8_t needed_denormals; /* bits of the mode register that must be set, or else denormals are unusual */
  bool float_result, clamps, has_flags;
  uint16_t result;
  shortcut_sources sources;
};

/* No mode has the second, which stands for operations that always flush. */
enum { KEEPS_DENORMALS_32 = 3 << MODE_DENORMALS_32, NEVER_KEPT = 1 };

/* What a step writes, where that is known when it is bound. */
typedef enum outputs { ONE_DWORD, ANY_OUTPUTS } outputs;

static WITH_BLOCKS uint64_t lanes_to_flush(const wave *w, const quick_plan *plan, size_t blocks,
                                           const shortcut_results *x) {
  uint64_t lanes = 0;
  if (plan->float_result)
    each_block_down(i, blocks) lanes = lanes << BLOCK_LANES | block_to_mask(block_is_denormal(x->low[i]));
  each_lane(number, plan->float_rows) {
    row_reader row = row_open(w, &plan->sources.rows[number]);
    uint64_t found = 0;
    each_block_down(i, blocks) found =
        found << BLOCK_LANES | block_to_mask(block_is_denormal(row_block(&row, i)));
    lanes |= found;
  }
  return lanes;
}

static inline uint64_t undefined_lanes(const wave *w, const shortcut_sources *sources) {
  uint64_t lanes = wave_pair(w->scalar_poison, sources->mask);
  uint32_t in_all = 0;
  for (const shortcut_row *row = sources->rows; row < sources->rows + SHORTCUT_ROWS; row++) {
    lanes |= row_vector(w, row)->poisoned;
    in_all |= w->scalar_poison[row->scalar];
  }
  return in_all ? ~0ULL : lanes;
}

/* Returns the lanes that need the general way. */
BLOCK_FUNCTION uint64_t compute(const wave *w, const quick_plan *plan, unsigned blocks, shortcut_results *x) {
  uint64_t failed = w->mode & plan->unsuitable_mode ? ~0ULL : undefined_lanes(w, &plan->sources);
  failed |= plan->compute(w, &plan->sources, blocks, x);
  if (plan->needed_denormals & ~(w->mode & KEEPS_DENORMALS_32)) failed |= lanes_to_flush(w, plan, blocks, x);
  return failed;
}

static void write_flags(const machine *m, wave *w, const alu_plan *plan, uint64_t flags) {
  unsigned dwords = m->wave_size / 32;
  if (plan->result.place == PLACE_MASK) wave_set_scalar(m, w, plan->result.reg, dwords, flags, 0);
  if (plan->writes_exec) wave_set_scalar(m, w, REG_EXEC, dwords, flags, 0);
  if (plan->flag_register != REG_NONE) wave_set_scalar(m, w, plan->flag_register, dwords, flags, 0);
}

BLOCK_FUNCTION void write_result(const wave *w, const quick_plan *plan, unsigned blocks, outputs kind,
                                 shortcut_results *x, uint64_t exec) {
  if (kind == ONE_DWORD) {
    block_write_row(wave_vector(w, plan->result), x->low, blocks, exec);
    return;
  }
  const words one = block_of(0x3f800000);
  for (size_t i = 0; plan->clamps && i < blocks; i++) {
    integers value = (integers)x->low[i];
    x->low[i] = block_choose(value > (integers)one, one, (words)(value & (value > 0)));
  }
  if (plan->result_dwords) block_write_row(wave_vector(w, plan->result), x->low, blocks, exec);
  if (plan->result_dwords == 2) block_write_row(wave_vector(w, plan->result + 1U), x->high, blocks, exec);
}

/* Inlined with constant counts, so that every loop over them unrolls. */
BLOCK_FUNCTION void execute(machine *m, wave *w, const step *s, unsigned plans, unsigned blocks,
                            outputs kind) {
  shortcut_results results[2];
  uint64_t failed = 0;
  for (unsigned i = 0; i < plans; i++) failed |= compute(w, &s->quick[i], blocks, &results[i]);
  uint64_t exec = wave_exec(w);
  if (failed & exec) {
    alu_execute(m, w, s);
    return;
  }
  for (unsigned i = 0; i < plans; i++) write_result(w, &s->quick[i], blocks, kind, &results[i], exec);
  if (kind == ANY_OUTPUTS && s->quick->has_flags) write_flags(m, w, s->plans, results[0].flags & exec);
}

#define EXECUTE(name, ...)                                                                                   \
  static WITH_BLOCKS void name(machine *m, wave *w, const step *s) { execute(m, w, s, __VA_ARGS__); }

EXECUTE(execute_dword_32, 1, 4, ONE_DWORD)
EXECUTE(execute_dword_64, 1, 8, ONE_DWORD)
EXECUTE(execute_32, 1, 4, ANY_OUTPUTS)
EXECUTE(execute_64, 1, 8, ANY_OUTPUTS)
EXECUTE(execute_pair_32, 2, 4, ANY_OUTPUTS)
EXECUTE(execute_pair_64, 2, 8, ANY_OUTPUTS)

static shortcut_row row_of(const alu_operand *from, unsigned dword) {
  unsigned vector = from->place == PLACE_VECTOR ? from->reg + dword : ZERO_VECTOR;
  uint32_t constant = from->place == PLACE_CONSTANT ? (uint32_t)(from->constant >> 32 * dword) : 0;
  uint32_t keep = from->absolute ? INT32_MAX : UINT32_MAX;
  return (shortcut_row){((int32_t)vector - REG_VGPR0) * (int32_t)sizeof(vector_register),
                        from->place == PLACE_SCALAR ? from->reg + dword : ZERO_SCALARS, keep,
                        (constant & keep) ^ (uint32_t)from->negate << 31};
}

static bool add_source(quick_plan *quick, const alu_operand *from, isa_form form) {
  if (from->place == PLACE_MASK) quick->sources.mask = from->reg;
  if (from->type.bits == 1) return from->place == PLACE_MASK;
  bool is_modified = from->absolute || from->negate;
  if (from->shift || from->width != from->type.bits || form == ISA_SDWA) return false;
  if (is_modified && from->width != 32) return false;
  for (unsigned dword = 0; 32 * dword < from->width; dword++) {
    quick->float_rows |= is_float_type(from->type) << quick->row_count;
    quick->sources.rows[quick->row_count++] = row_of(from, dword);
  }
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
      .needed_denormals = !plan->on_floats                         ? 0
                          : plan->traits & (FLUSHES | FLUSHES_F32) ? NEVER_KEPT
                                                                   : KEEPS_DENORMALS_32,
      .float_result = float_result,
      .clamps = plan->clamp,
      .has_flags = !to_vector || plan->flag_register != REG_NONE,
      .result = result->reg,
      .sources = {.mask = ZERO_SCALARS, .variant = plan->variant},
  };
  for (unsigned i = 0; i < SHORTCUT_ROWS; i++) quick->sources.rows[i] = row_of(&(alu_operand){0}, 0);
  for (unsigned i = 0; quick->compute && i < plan->source_count; i++)
    if (!add_source(quick, &plan->sources[(plan->traits & SWAPS) && i < 2 ? 1 - i : i], form)) return false;
  return quick->compute;
}

static step_function *executor_of(const quick_plan *plan, unsigned count, bool is_wave64) {
  if (count == 2) return is_wave64 ? execute_pair_64 : execute_pair_32;
  if (plan->result_dwords != 1 || plan->clamps || plan->has_flags) return is_wave64 ? execute_64 : execute_32;
  return is_wave64 ? execute_dword_64 : execute_dword_32;
}

void bind_quick_alu(machine *m, step *s) {
  const isa_inst *inst = &s->inst;
  quick_plan quick[2];
  for (unsigned i = 0; i < s->plan_count; i++) {
    isa_op op = i && inst->form == ISA_DUAL ? inst->dual_op : inst->op;
    if (!plan_quickly(&s->plans[i], op, inst->form, &quick[i])) return;
  }
  s->quick = memcpy(machine_lines(m, s->plan_count * sizeof *quick), quick, s->plan_count * sizeof *quick);
  s->execute = executor_of(quick, s->plan_count, m->wave_size == 64);
}
