/* Split policies: how a value is cut into parts before a convention finds them places. A value's bits
 * are those of its leaves, end to end and without padding. */
#ifndef WK_ABI_SPLIT_H
#define WK_ABI_SPLIT_H

#include "abi/fields.h"
#include "abi/layout.h"
#include "target/chip.h"

typedef struct abi_policy abi_policy;

/* Some bits of a value. They take a place for each dword. */
typedef struct abi_part {
  uint32_t offset, bits;
  abi_carrier carrier; /* the first choice; the convention says what follows when that is full */
  abi_extension extension;
  bool tuple;  /* in one aligned run of registers, or not in registers at all */
  bool shares; /* may go into spare bits beside other parts that share */
  bool dropped;
} abi_part;

typedef struct abi_split {
  abi_passing passing;
  vec(abi_part) parts; /* in the order that they take places */
} abi_split;

/* `owner` starts every message about the policy. */
const abi_policy *abi_policy_read(job *j, const char *owner, const wk_field *definition);

/* The checked split of parameter number `index` from 1, or of the result for 0. */
abi_split abi_split_value(job *j, const abi_policy *policy, const chip *target, unsigned wave_size,
                          const ir_signature *signature, uint32_t index);

/* Where each of the type's leaves starts among its bits, and last, how many bits there are. */
const uint32_t *abi_leaf_starts(arena *a, const ir_type *type);
/* The leaf that has the bit. */
uint32_t abi_leaf_at(const uint32_t *starts, uint32_t leaf_count, uint32_t bit);
const char *abi_type_text(arena *a, const ir_type *type);
const char *abi_signature_text(arena *a, const ir_signature *signature);

extern const char *const abi_carrier_names[];
extern const char *const abi_extension_names[];

#endif
