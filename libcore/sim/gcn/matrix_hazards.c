/* CDNA's matrix unit and dot products have no interlocks, so their results take wait states. A pass is one
 * wait state of the matrix unit's work. */
#include "sim/gcn/machine.h"

enum { AFTER_VECTOR_WRITE = 2, AFTER_EXEC_WRITE = 4, AFTER_DOT = 3 };

typedef enum use { USE_FACTOR, USE_ADDEND, USE_SAME_ADDEND, USE_READ, USE_WRITE } use;

static bool is_matrix(const step *s) { return s->roles & ROLE_MATRIX; }
static bool is_special(const step *s) { return s->roles & (ROLE_SINGLE_MATRIX | ROLE_DOUBLE_MATRIX); }
static bool is_accumulator_write(const step *s) { return s->inst.op == ISA_V_ACCVGPR_WRITE_B32; }

/* A sparse product adds to its own result, and has its indices where the others have their addend. */
static const isa_operand *addend_of(const step *s) {
  return &s->inst.srcs[is_matrix(s) && (s->traits & ISA_TIED) ? 3 : 2];
}

/* ---- With accumulators in a file of their own ---- */

static unsigned states_with_separate_files(const step *first, const step *second, use how) {
  if (is_matrix(first)) {
    if (how == USE_READ) return first->passes + 2U;
    if (how == USE_WRITE) return is_matrix(second) ? 0 : first->passes - 1U;
    return how == USE_FACTOR ? 4 : how == USE_ADDEND ? 2 : 0;
  }
  if (how == USE_WRITE) return 0;
  if (is_accumulator_write(first)) return how == USE_ADDEND ? 1 : 3;
  bool to_memory = first->inst.op == ISA_V_ACCVGPR_READ_B32 && second->unit != UNIT_VECTOR;
  return is_matrix(second) || is_accumulator_write(second) || to_memory ? AFTER_VECTOR_WRITE : 0;
}

/* ---- With one file ---- */

static unsigned states_after_doubles(const machine *m, const step *first, const step *second, use how) {
  bool is_small = first->passes == 2;
  unsigned slower = !is_small && (m->model->hazards & HAZARD_SLOWER_MATRICES) ? 8 : 0;
  if (how == USE_SAME_ADDEND) return is_small && second->inst.op == first->inst.op ? 4 : 0;
  if (how == USE_ADDEND) return !is_special(second) ? 0 : is_small ? 4 : 9 + slower;
  if (how == USE_READ && second->unit != UNIT_VECTOR) return is_small ? 9 : 18;
  return is_small ? 6 : 11 + (how == USE_WRITE ? 0 : slower);
}

static unsigned states_after_matrix(const machine *m, const step *first, const step *second, use how) {
  uint32_t hazards = m->model->hazards;
  unsigned passes = first->passes;
  if (how == USE_WRITE && is_matrix(second)) return 0;
  if (first->roles & ROLE_DOUBLE_MATRIX) return states_after_doubles(m, first, second, how);
  if (how == USE_SAME_ADDEND) return passes == 2 && (hazards & HAZARD_FORWARDING) ? 2 : 0;
  if (first->roles & ROLE_SINGLE_MATRIX)
    return how != USE_ADDEND ? passes + 2 : is_special(second) ? passes : 0;
  bool slower =
      (hazards & HAZARD_SLOWER_MATRICES) && (passes > 2 || (how == USE_ADDEND && !is_special(second)));
  if (how != USE_ADDEND) return passes + 3 + slower;
  return passes + ((hazards & HAZARD_FORWARDING) || is_special(second)) + slower;
}

static unsigned states_between(const machine *m, const step *first, const step *second, use how) {
  if (!chip_has(m->chip, FEATURE_UNIFIED_AGPRS)) return states_with_separate_files(first, second, how);
  if (is_matrix(first)) return states_after_matrix(m, first, second, how);
  if (!(first->traits & ISA_DOT)) return is_matrix(second) && how != USE_WRITE ? AFTER_VECTOR_WRITE : 0;
  bool accumulates = first->inst.op == second->inst.op && how != USE_READ;
  return accumulates || is_matrix(second) ? 0 : AFTER_DOT;
}

/* ---- Checks ---- */

static void check_operand(const machine *m, const wave *w, const step *s, const isa_operand *operand,
                          use how) {
  if (operand->kind != ISA_REGISTER || operand->reg < REG_VGPR0) return;
  for (unsigned i = 0; i < operand->dwords; i++) {
    const hazard_event *write = &w->hazards.vector_write[operand->reg + i];
    if (!write->by) continue;
    const isa_operand *result = &write->by->inst.defs[0];
    bool same = how == USE_ADDEND && is_matrix(write->by) && is_matrix(s) && result->reg == operand->reg &&
                result->dwords == operand->dwords;
    hazards_require(m, w, write, states_between(m, write->by, s, same ? USE_SAME_ADDEND : how));
  }
}

static bool overlap(const isa_operand *a, const isa_operand *b) {
  return a->kind == ISA_REGISTER && b->kind == ISA_REGISTER && a->reg < b->reg + b->dwords &&
         b->reg < a->reg + a->dwords;
}

/* A product reads its addend through nearly all of its passes. */
static void check_overwritten_addends(const machine *m, const wave *w, const step *s) {
  unsigned early = chip_has(m->chip, FEATURE_UNIFIED_AGPRS) ? 1 : 3;
  const wave_hazards *h = &w->hazards;
  for (unsigned i = 0; i < MIN(h->product_count, RECENT_PRODUCTS); i++) {
    const step *first = h->products[i].by;
    if (!is_special(first) && first->passes > early && overlap(addend_of(first), &s->inst.defs[0]))
      hazards_require(m, w, &h->products[i], first->passes - early);
  }
}

void hazards_check_matrices(const machine *m, const wave *w, const step *s) {
  if (s->unit != UNIT_VECTOR && s->unit != UNIT_VECTOR_MEMORY && s->unit != UNIT_LDS) return;
  bool accumulates = is_matrix(s) || (s->traits & ISA_DOT);
  for (const isa_operand *source = s->inst.srcs; source < s->inst.srcs + ISA_MAX_SRCS; source++)
    check_operand(m, w, s, source,
                  accumulates && source == addend_of(s) ? USE_ADDEND
                  : is_matrix(s)                        ? USE_FACTOR
                                                        : USE_READ);
  check_operand(m, w, s, &s->inst.defs[0], USE_WRITE);
  if (!is_matrix(s)) check_overwritten_addends(m, w, s);
  if (is_matrix(s) || (is_accumulator_write(s) && !chip_has(m->chip, FEATURE_UNIFIED_AGPRS)))
    hazards_require(m, w, &w->hazards.vector_write[REG_EXEC], AFTER_EXEC_WRITE);
}

void hazards_check_wmma(const machine *m, const wave *w, const step *s) {
  const wave_hazards *h = &w->hazards;
  const step *first = h->last_vector_op;
  if (!first || !is_matrix(first)) return;
  const isa_operand *result = &first->inst.defs[0];
  if (h->vector_write[result->reg].vector_ops != h->now.vector_ops) return;
  for (const isa_operand *source = s->inst.srcs; source < addend_of(s); source++)
    if (overlap(source, result))
      machine_fault(m, "hazard: it needs another vector instruction after %s", machine_step_text(m, first));
}
