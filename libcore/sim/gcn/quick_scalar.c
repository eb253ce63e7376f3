/* Shortcuts for the commonest scalar instructions. They give the bits of the operations in sim/alu/, and
 * leave undefined sources to those. */
#include "sim/gcn/machine.h"

/* A source is its register plus a constant, and one of the two is zero. What an instruction does not write
 * goes to SINK_SCALARS. */
struct scalar_plan {
  uint64_t constants[2];
  uint8_t sources[2], carry;
  uint8_t result, flag;
  uint8_t relation;
};

/* The statements get `a`, `b` and `carry`, and set `value`. Unless they set `flag`, it tells if that is
 * nonzero. */
#define SCALAR(name, type, ...)                                                                              \
  static void name(machine *m, wave *w, const step *s) {                                                     \
    const scalar_plan *plan = s->scalar;                                                                     \
    type a, b, poison_a, poison_b, value;                                                                    \
    memcpy(&poison_a, &w->scalar_poison[plan->sources[0]], sizeof a);                                        \
    memcpy(&poison_b, &w->scalar_poison[plan->sources[1]], sizeof b);                                        \
    if (poison_a | poison_b | w->scalar_poison[plan->carry]) {                                               \
      alu_execute(m, w, s);                                                                                  \
      return;                                                                                                \
    }                                                                                                        \
    memcpy(&a, &w->scalar[plan->sources[0]], sizeof a);                                                      \
    memcpy(&b, &w->scalar[plan->sources[1]], sizeof b);                                                      \
    a += (type)plan->constants[0];                                                                           \
    b += (type)plan->constants[1];                                                                           \
    __attribute__((unused)) const uint64_t carry = w->scalar[plan->carry] & 1;                               \
    int flag = -1;                                                                                           \
    __VA_ARGS__;                                                                                             \
    w->scalar[plan->flag] = flag < 0 ? value != 0 : (uint32_t)flag;                                          \
    w->scalar_poison[plan->flag] = 0;                                                                        \
    memcpy(&w->scalar[plan->result], &value, sizeof value);                                                  \
    memset(&w->scalar_poison[plan->result], 0, sizeof value);                                                \
  }

#define NARROW(name, ...) SCALAR(name, uint32_t, __VA_ARGS__)
#define BOTH_WIDTHS(name, ...) NARROW(name##_32, __VA_ARGS__) SCALAR(name##_64, uint64_t, __VA_ARGS__)

static inline uint32_t holds(unsigned relation, int64_t a, int64_t b) {
  return (relation & ((a < b) * IF_LESS | (a == b) * IF_EQUAL | (a > b) * IF_GREATER)) != 0;
}

BOTH_WIDTHS(move, value = a)
BOTH_WIDTHS(pick, value = carry ? a : b)
BOTH_WIDTHS(and2, value = a & b)
BOTH_WIDTHS(or2, value = a | b)
BOTH_WIDTHS(xor2, value = a ^ b)
BOTH_WIDTHS(and_not, value = a & ~b)
NARROW(add, uint64_t exact = carry + a + b; value = (uint32_t)exact; flag = exact != value)
NARROW(subtract, uint64_t exact = a - carry - b; value = (uint32_t)exact; flag = exact != value)
NARROW(add_signed, value = a + b; flag = (int32_t)((value ^ a) & (value ^ b)) < 0)
NARROW(subtract_signed, value = a - b; flag = (int32_t)((value ^ a) & (a ^ b)) < 0)
NARROW(multiply, value = a * b)
NARROW(shift_left, value = a << (b & 31))
NARROW(shift_right, value = a >> (b & 31))
NARROW(shift_signed, value = (uint32_t)((int32_t)a >> (b & 31)))
NARROW(compare, value = holds(plan->relation, a, b))
NARROW(compare_signed, value = holds(plan->relation, (int32_t)a, (int32_t)b))

static const struct opcode_row {
  step_function *execute;
  uint16_t ops[7]; /* ended by a zero */
} rows[] = {
    {move_32, {ISA_S_MOV_B32, ISA_S_MOVK_I32}},
    {move_64, {ISA_S_MOV_B64}},
    {pick_32, {ISA_S_CSELECT_B32}},
    {pick_64, {ISA_S_CSELECT_B64}},
    {and2_32, {ISA_S_AND_B32}},
    {and2_64, {ISA_S_AND_B64}},
    {or2_32, {ISA_S_OR_B32}},
    {or2_64, {ISA_S_OR_B64}},
    {xor2_32, {ISA_S_XOR_B32}},
    {xor2_64, {ISA_S_XOR_B64}},
    {and_not_32, {ISA_S_AND_NOT1_B32}},
    {and_not_64, {ISA_S_AND_NOT1_B64}},
    {add, {ISA_S_ADD_U32, ISA_S_ADDC_U32}},
    {subtract, {ISA_S_SUB_U32, ISA_S_SUBB_U32}},
    {add_signed, {ISA_S_ADD_I32, ISA_S_ADDK_I32}},
    {subtract_signed, {ISA_S_SUB_I32}},
    {multiply, {ISA_S_MUL_I32, ISA_S_MULK_I32}},
    {shift_left, {ISA_S_LSHL_B32}},
    {shift_right, {ISA_S_LSHR_B32}},
    {shift_signed, {ISA_S_ASHR_I32}},
    {compare,
     {ISA_S_CMP_EQ_U32, ISA_S_CMP_LG_U32, ISA_S_CMP_GT_U32, ISA_S_CMP_GE_U32, ISA_S_CMP_LT_U32,
      ISA_S_CMP_LE_U32}},
    {compare_signed,
     {ISA_S_CMP_EQ_I32, ISA_S_CMP_LG_I32, ISA_S_CMP_GT_I32, ISA_S_CMP_GE_I32, ISA_S_CMP_LT_I32,
      ISA_S_CMP_LE_I32}},
};

static step_function *shortcut_for(isa_op op) {
  for (const struct opcode_row *row = rows; row < rows + COUNT_OF(rows); row++)
    for (const uint16_t *listed = row->ops; *listed; listed++)
      if (*listed == op) return row->execute;
  return NULL;
}

/* The third source, where there is one, is scc. False for a register that is narrower than its source. */
static bool plan_sources(const alu_plan *plan, scalar_plan *quick) {
  quick->sources[1] = ZERO_SCALARS;
  quick->carry = plan->source_count > 2 ? REG_SCC : ZERO_SCALARS;
  for (unsigned i = 0; i < MIN(plan->source_count, 2); i++) {
    const alu_operand *from = &plan->sources[i];
    if (from->width != from->type.bits || from->place == PLACE_VECTOR) return false;
    quick->sources[i] = from->place == PLACE_SCALAR ? (uint8_t)from->reg : ZERO_SCALARS;
    quick->constants[i] = from->constant;
  }
  return true;
}

void bind_quick_scalar(machine *m, step *s) {
  const alu_plan *plan = s->plans;
  step_function *shortcut = shortcut_for(s->inst.op);
  scalar_plan quick = {.result =
                           plan->result.place == PLACE_SCALAR ? (uint8_t)plan->result.reg : SINK_SCALARS,
                       .flag = plan->writes_scc ? REG_SCC : SINK_SCALARS,
                       .relation = (uint8_t)plan->variant};
  if (!shortcut || !plan_sources(plan, &quick)) return;
  s->scalar = arena_copy(m->arena, &quick, sizeof quick);
  s->execute = shortcut;
}
