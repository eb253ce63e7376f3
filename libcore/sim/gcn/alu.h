/* Runs the plans of ALU instructions. Packed and dual instructions have two, which both read before either
 * writes. */
#ifndef WK_SIM_GCN_ALU_H
#define WK_SIM_GCN_ALU_H

#include "sim/alu/plan.h"

typedef struct machine machine;
typedef struct wave wave;
typedef struct step step;

/* alu.c */
void alu_execute(machine *m, wave *w, const step *s);
/* For steps whose registers m0 displaces. The variant has a bit for each source that it does, then these. */
enum { INDEX_RESULT = 1 << 3, INDEX_SEPARATELY = 1 << 4 };
void alu_execute_indexed(machine *m, wave *w, const step *s);

/* For plans that may each write before the next one reads. */
void alu_execute_in_turn(machine *m, wave *w, const step *s);
/* For a step of one scalar plan on whole integers. */
void alu_execute_scalar(machine *m, wave *w, const step *s);

/* quick_alu.c: makes a bound vector step take shortcuts, if it has them. */
void bind_quick_alu(machine *m, step *s);
/* quick_scalar.c: the same for a scalar step on integers. */
void bind_quick_scalar(machine *m, step *s);

/* results.c */
void alu_write_scalar(const machine *m, wave *w, const alu_plan *plan, const alu_result *result);
void alu_write(machine *m, wave *w, const alu_plan *plan, alu_result *result);
/* Whether the plan flushes denormals of this type, among its sources or in its result. */
bool alu_flushes(const machine *m, const wave *w, const alu_plan *plan, value_type type, bool result);

#endif
