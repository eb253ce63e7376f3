/* The wait counters. Memory operations form streams that complete in order, and a counter sums one or more
 * streams. After a wait for at most N, an operation is known to be complete exactly if N later ones of its
 * own stream were issued: were it outstanding, they would be too. Scalar loads complete in any order, so
 * only a wait for zero says anything about them. */
#ifndef WK_SIM_GCN_COUNTERS_H
#define WK_SIM_GCN_COUNTERS_H

#include "sim/gcn/alu.h"
#include "support/regset.h"

typedef enum stream {
  STREAM_LOAD, /* with the stores and the samples, on chips that do not count those apart */
  STREAM_STORE,
  STREAM_SAMPLE,
  STREAM_BVH,
  STREAM_LDS,
  STREAM_SCALAR,
  STREAM_EXPORT, /* and loads of attributes */
  STREAM_COUNT
} stream;

typedef struct pending_write {
  const step *by;
  uint64_t ticket, lds_ticket; /* a flat load may be in the LDS stream and another */
} pending_write;

/* An operation's ticket is its number in its stream, from 1. */
typedef struct wave_counters {
  uint64_t issued[STREAM_COUNT], done[STREAM_COUNT];
  uint64_t issued_at_barrier[STREAM_COUNT], done_at_barrier[STREAM_COUNT];
  uint8_t newly_issued, newly_done;  /* a bit for each stream whose count the clock has yet to see */
  uint64_t stores_before_invalidate; /* of the scalar cache */
  uint8_t streams[REG_COUNT];        /* a bit for each that may still write the register */
  pending_write writes[REG_COUNT];   /* meaningful where it has some */
} wave_counters;

void counters_reset(wave_counters *c);
stream counters_store_stream(const machine *m);
/* Counts the step in a stream. If `writes`, its results are pending there. */
void counters_issue(wave *w, const step *s, stream in, bool writes);
/* An export reads its sources late, so those may be read but not written. */
void counters_issue_export(wave *w, const step *s);
/* Faults if the current step must not touch the register yet. */
void counters_check_register(const machine *m, wave *w, unsigned reg, bool written);
void counters_check_registers(const machine *m, wave *w, const step *s);

#endif
