/* Scalar operands, and the uses that must not meet poison. */
#include "sim/gcn/machine.h"

void wave_check_exec(const machine *m, const wave *w) {
  uint64_t undefined = wave_pair(w->scalar_poison, REG_EXEC) & w->lanes;
  if (undefined)
    machine_fault(m, "an undefined value decides whether lane %u runs", trailing_zeros(undefined));
}

uint64_t wave_scalar_operand(const wave *w, const isa_operand *operand, uint64_t *poison) {
  *poison = 0;
  if (operand->kind != ISA_REGISTER) return operand->kind == ISA_ABSENT ? 0 : operand->value;
  if (operand->reg == REG_NULL) return 0;
  uint64_t used = operand->dwords > 1 ? UINT64_MAX : UINT32_MAX;
  *poison = wave_pair(w->scalar_poison, operand->reg) & used;
  return wave_pair(w->scalar, operand->reg) & used;
}

uint64_t wave_defined_scalar(const machine *m, const wave *w, const isa_operand *operand, const char *use) {
  uint64_t poison, value = wave_scalar_operand(w, operand, &poison);
  if (poison) wave_check_defined(m, w, operand->reg, operand->dwords, 0, use);
  return value;
}

void wave_check_defined(const machine *m, const wave *w, unsigned reg, unsigned dwords, uint64_t lanes,
                        const char *use) {
  for (; dwords--; reg++) {
    if (reg < REG_VGPR0 && w->scalar_poison[reg])
      machine_fault(m, "%s is undefined, and is used as %s", machine_register_name(m, reg), use);
    uint64_t undefined = reg < REG_VGPR0 ? 0 : wave_vector(w, reg)->poisoned & lanes;
    if (undefined)
      machine_fault(m, "%s is undefined in lane %u, and is used as %s", machine_register_name(m, reg),
                    trailing_zeros(undefined), use);
  }
}
