/* The intrinsics of the table that mean something to one work-item alone. */
#include "ir/interp_state.h"
#include "ir/intrinsic.h"

static uint32_t argument(interp *m, unsigned i) { return (uint32_t)interp_source(m, i)[0]; }

static int64_t field(uint32_t dword, unsigned offset, unsigned width, bool is_signed) {
  uint64_t bits = dword >> offset & low_bits(width);
  return is_signed ? sign_extend(bits, width) : (int64_t)bits;
}

static uint32_t sum_of_differences(interp *m, unsigned width, bool skips_zeros) {
  int64_t sum = 0;
  for (unsigned offset = 0; offset < 32; offset += width) {
    int64_t x = field(argument(m, 0), offset, width, false);
    int64_t reference = field(argument(m, 1), offset, width, false);
    if (reference || !skips_zeros) sum += MAX(x, reference) - MIN(x, reference);
  }
  return (uint32_t)sum;
}

/* The mean of each pair of bytes, rounded up where the third argument's byte is odd. */
static uint32_t average(interp *m) {
  uint32_t x = argument(m, 0), y = argument(m, 1);
  return (x & y) + ((x ^ y) >> 1 & 0x7f7f7f7f) + ((x ^ y) & argument(m, 2) & 0x01010101);
}

typedef enum signs { UNSIGNED, SIGNED, MIXED } signs;

/* With MIXED, each factor has in front of it whether it is signed. Clamping takes the whole sum. */
static uint32_t dot_product(interp *m, unsigned width, signs kind) {
  unsigned step = kind == MIXED ? 2 : 1;
  int64_t sum = field(argument(m, 2 * step), 0, 32, kind != UNSIGNED);
  for (unsigned offset = 0; offset < 32; offset += width) {
    int64_t product = 1;
    for (unsigned i = 0; i < 2; i++) {
      bool is_signed = kind == MIXED ? argument(m, 2 * i) : kind == SIGNED;
      product *= field(argument(m, step * i + step - 1), offset, width, is_signed);
    }
    sum += product;
  }
  if (!argument(m, 2 * step + 1)) return (uint32_t)sum;
  return (uint32_t)(kind == UNSIGNED ? MIN(sum, UINT32_MAX) : MAX(MIN(sum, INT32_MAX), INT32_MIN));
}

static uint32_t lanes_below(interp *m, unsigned first_lane) {
  return count_ones((uint64_t)argument(m, 0) << first_lane & low_bits(m->item->lane)) + argument(m, 1);
}

static uint32_t value_of(interp *m, ir_intrinsic row) {
  switch (row) {
  case INTRINSIC_MBCNT_LO: return lanes_below(m, 0);
  case INTRINSIC_MBCNT_HI: return lanes_below(m, 32);
  case INTRINSIC_SAD_U8: return sum_of_differences(m, 8, false) + argument(m, 2);
  case INTRINSIC_SAD_U16: return sum_of_differences(m, 16, false) + argument(m, 2);
  case INTRINSIC_MSAD_U8: return sum_of_differences(m, 8, true) + argument(m, 2);
  case INTRINSIC_SAD_HI_U8: return (sum_of_differences(m, 8, false) << 16) + argument(m, 2);
  case INTRINSIC_LERP: return average(m);
  case INTRINSIC_UDOT2: return dot_product(m, 16, UNSIGNED);
  case INTRINSIC_UDOT4: return dot_product(m, 8, UNSIGNED);
  case INTRINSIC_UDOT8: return dot_product(m, 4, UNSIGNED);
  case INTRINSIC_SDOT2: return dot_product(m, 16, SIGNED);
  case INTRINSIC_SDOT4: return dot_product(m, 8, SIGNED);
  case INTRINSIC_SDOT8: return dot_product(m, 4, SIGNED);
  case INTRINSIC_SUDOT4: return dot_product(m, 8, MIXED);
  case INTRINSIC_SUDOT8: return dot_product(m, 4, MIXED);
  default: interp_fail(m, "%s is not supported by the interpreter", ir_intrinsics[row].name);
  }
}

static bool only_takes_time(ir_intrinsic row) {
  return row == INTRINSIC_S_SLEEP || row == INTRINSIC_S_NOP || row == INTRINSIC_S_WAITCNT ||
         row == INTRINSIC_S_SETPRIO;
}

void interp_intrinsic(interp *m, const ir_inst *inst) {
  const ir_intrinsic_info *info = &ir_intrinsics[inst->imm];
  if (only_takes_time(inst->imm)) return;
  if (inst->def_count != 1 || inst->src_count != strlen(info->roles))
    interp_fail(m, "%s is not supported by the interpreter", info->name);
  interp_set(m, 0, value_of(m, inst->imm));
}
