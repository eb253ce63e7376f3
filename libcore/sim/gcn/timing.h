/* The clock of a wave that has the hardware to itself, for the cost model. */
#ifndef WK_SIM_GCN_TIMING_H
#define WK_SIM_GCN_TIMING_H

#include "sim/cost.h"
#include "sim/gcn/counters.h"

enum { TIMED_TICKETS = 64 }; /* no counter goes higher */

typedef struct wave_timing {
  uint64_t clock;
  uint64_t transcendentals_free;
  uint64_t signalled, awaited;   /* the barriers that the clock has seen */
  uint64_t issued[STREAM_COUNT]; /* and the tickets */
  bool must_meet;                /* it waits at a barrier, whose time is known only once it goes on */
  uint64_t completes[STREAM_COUNT][TIMED_TICKETS]; /* of the latest tickets that it has seen */
  uint64_t ready[REG_COUNT];                       /* when an ALU's result can be read */
} wave_timing;

typedef struct step_timing {
  uint16_t busy, latency; /* of an ALU step */
  bool is_plain;          /* those two say all */
} step_timing;

void timing_classify(const machine *m, step *s);
void timing_reset(const machine *m, wave *w);
/* Before a wave's turn. */
void timing_resume(const machine *m, wave *w);
/* For a step that is not plain, and whose sources are ready. */
void timing_advance_slowly(machine *m, wave *w, const step *s);
/* Fills in the launch's counters. */
void timing_finish(machine *m);

#endif
