/* How a function uses its stack slots. */
#ifndef WK_OPT_SLOT_USES_H
#define WK_OPT_SLOT_USES_H

#include "ir/ir.h"

/* What is known of a value as an address. */
typedef struct slot_address {
  uint32_t slot; /* its number plus one; 0 if the value is not derived from a slot */
  bool varies;
  int64_t offset; /* from the slot's start, unless it varies */
} slot_address;

typedef struct slot_uses {
  slot_address *addresses; /* for the values that there were */
  uint32_t value_count;
  /* For each slot. An address escapes when something depends on more than its offset in the slot. */
  bool *used, *escapes;
} slot_uses;

slot_uses opt_find_slot_uses(const ir_function *f);

static inline slot_address opt_slot_address(const slot_uses *uses, ir_value v) {
  return v < uses->value_count ? uses->addresses[v] : (slot_address){0};
}

/* A memcpy, memmove or memset of a constant length that is not volatile. */
bool opt_is_fixed_transfer(const ir_function *f, const ir_inst *inst);

#endif
