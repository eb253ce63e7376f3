/* The names inside immediates, for printing and for parsing. */
#ifndef WK_GCN_ISA_IMMEDIATES_H
#define WK_GCN_ISA_IMMEDIATES_H

#include "gcn/isa/syntax.h"

/* A part of an immediate that is written as name(value). */
typedef struct immediate_part {
  const char *name; /* null ends a list */
  uint8_t shift, bits;
  const char *const *values; /* the name of each, or null if they are numbers */
} immediate_part;

/* A part that is left out is all ones in the first, and zero in the second. */
extern const immediate_part immediate_depctr_parts[], immediate_delay_parts[];
extern const char *const immediate_counters[3];
extern const char *const immediate_parameters[4];
extern const char *const immediate_index_modes[4];

/* `count` export targets from `first`, numbered after the name if there are several. */
typedef struct immediate_target {
  const char *name; /* null ends the list */
  uint8_t first, count;
} immediate_target;

extern const immediate_target immediate_targets[];

#endif
