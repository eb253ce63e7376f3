/* The opcode of each atomic operation. */
#include "gcn/select/intrinsics.h"

typedef struct atomic_ops {
  uint16_t buffer, global, flat, lds, lds_returning;
} atomic_ops;

#define ATOMIC(name, type)                                                                                   \
  {ISA_BUFFER_ATOMIC_##name##_##type, ISA_GLOBAL_ATOMIC_##name##_##type, ISA_FLAT_ATOMIC_##name##_##type,    \
   ISA_DS_##name##_##type, ISA_DS_##name##_RTN_##type}
#define BOTH_WIDTHS(name, type) {ATOMIC(name, type##32), ATOMIC(name, type##64)}
#define SWAP(type)                                                                                           \
  {ISA_BUFFER_ATOMIC_SWAP_##type, ISA_GLOBAL_ATOMIC_SWAP_##type, ISA_FLAT_ATOMIC_SWAP_##type,                \
   ISA_DS_STOREXCHG_RTN_##type, ISA_DS_STOREXCHG_RTN_##type}
#define COMPARE_SWAP(type)                                                                                   \
  {ISA_BUFFER_ATOMIC_CMPSWAP_##type, ISA_GLOBAL_ATOMIC_CMPSWAP_##type, ISA_FLAT_ATOMIC_CMPSWAP_##type,       \
   ISA_DS_CMPSTORE_##type, ISA_DS_CMPSTORE_RTN_##type}

static const atomic_ops atomics[IR_RESOURCE_ATOMIC_COUNT][2] = {
    [IR_ATOMIC_XCHG] = {SWAP(B32), SWAP(B64)},
    [IR_ATOMIC_ADD] = BOTH_WIDTHS(ADD, U),
    [IR_ATOMIC_SUB] = BOTH_WIDTHS(SUB, U),
    [IR_ATOMIC_AND] = BOTH_WIDTHS(AND, B),
    [IR_ATOMIC_OR] = BOTH_WIDTHS(OR, B),
    [IR_ATOMIC_XOR] = BOTH_WIDTHS(XOR, B),
    [IR_ATOMIC_SMIN] = BOTH_WIDTHS(MIN, I),
    [IR_ATOMIC_SMAX] = BOTH_WIDTHS(MAX, I),
    [IR_ATOMIC_UMIN] = BOTH_WIDTHS(MIN, U),
    [IR_ATOMIC_UMAX] = BOTH_WIDTHS(MAX, U),
    [IR_ATOMIC_INC_WRAP] = BOTH_WIDTHS(INC, U),
    [IR_ATOMIC_DEC_WRAP] = BOTH_WIDTHS(DEC, U),
    [IR_ATOMIC_USUB_COND] = {ATOMIC(COND_SUB, U32)},
    [IR_ATOMIC_USUB_SAT] = {{ISA_BUFFER_ATOMIC_CSUB_U32, ISA_GLOBAL_ATOMIC_CSUB_U32, ISA_FLAT_ATOMIC_CSUB_U32,
                             ISA_DS_SUB_CLAMP_U32, ISA_DS_SUB_CLAMP_RTN_U32}},
    [IR_ATOMIC_FADD] = BOTH_WIDTHS(ADD, F),
    [IR_ATOMIC_FMIN] = BOTH_WIDTHS(MIN, F),
    [IR_ATOMIC_FMAX] = BOTH_WIDTHS(MAX, F),
    [IR_ATOMIC_COMPARE_SWAP] = {COMPARE_SWAP(B32), COMPARE_SWAP(B64)},
    [IR_ATOMIC_ADD_HALVES] = {{.buffer = ISA_BUFFER_ATOMIC_PK_ADD_F16}},
    [IR_ATOMIC_ADD_BFLOATS] = {{.buffer = ISA_BUFFER_ATOMIC_PK_ADD_BF16}},
};

_Static_assert((int)GCN_COMPARE_SWAP == (int)IR_ATOMIC_COMPARE_SWAP, "both name one row");

isa_op buffer_atomic_opcode(unsigned operation, unsigned bits) {
  return atomics[operation][bits == 64].buffer;
}

isa_op gcn_atomic_opcode(const chip *c, ir_space space, unsigned operation, unsigned bits, bool returns) {
  const atomic_ops *ops = &atomics[operation][bits == 64];
  bool is_flat = space == IR_SPACE_FLAT || !chip_has(c, FEATURE_GLOBAL_AND_SCRATCH);
  bool is_ds = space == IR_SPACE_LOCAL || space == IR_SPACE_REGION;
  isa_op op = is_ds ? (returns ? ops->lds_returning : ops->lds) : is_flat ? ops->flat : ops->global;
  if (!is_ds && !chip_has(c, FEATURE_FLAT)) op = ops->buffer;
  return op != ISA_INVALID && isa_has(c, op) ? op : ISA_INVALID;
}
