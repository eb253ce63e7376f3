/* What a compile needs to know about the back end of its chip. */
#ifndef WK_API_BACK_END_H
#define WK_API_BACK_END_H

#include "ir/edit.h"
#include "ir/pipeline.h"

typedef struct back_end {
  pass_registry passes;
  ir_dialect dialect;
  const ir_machine_rules *machine_rules; /* null if a host's pass cannot change machine code */
  /* The object that the pipeline has made. */
  struct object *(*result)(compilation *c);
} back_end;

/* `target` is one that the native engine supports. */
back_end back_end_for(const chip *target);

#endif
