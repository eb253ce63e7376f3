/* Instructions that move values between lanes. */
#include "sim/gcn/machine.h"

enum { NO_LANE = -1 };

static void copy_lane(vector_register *to, uint64_t lane, const vector_register *from, uint64_t source) {
  lane_set(to, lane, from->value[source], lane_poison(from, source));
}

static int row_shift(int lane, int distance) {
  int position = lane % 16 + distance;
  return position >= 0 && position < 16 ? lane + distance : NO_LANE;
}

static int dpp_source(const machine *m, const isa_inst *inst, int lane) {
  int control = (int)inst->dpp.control, row = lane & ~15, amount = control & 15;
  if (inst->form == ISA_DPP8 || inst->form == ISA_E64_DPP8)
    return (lane & ~7) | (control >> 3 * (lane & 7) & 7);
  if (control < 0x100) return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
  switch (control & ~15) {
  case 0x100: return row_shift(lane, amount);
  case 0x110: return row_shift(lane, -amount);
  case 0x120: return row | ((lane - amount) & 15);
  case 0x150: return row | amount;
  case 0x160: return lane ^ amount;
  }
  switch (control) {
  case 0x130: return lane < 63 ? lane + 1 : NO_LANE;
  case 0x134: return (lane + 1) & 63;
  case 0x138: return lane - 1;
  case 0x13c: return (lane - 1) & 63;
  case 0x140: return lane ^ 15;
  case 0x141: return lane ^ 7;
  case 0x142: return row - 1;
  case 0x143: return lane >= 32 ? 31 : NO_LANE;
  default: machine_fault(m, "0x%x is no DPP control", (unsigned)control);
  }
}

uint64_t dpp_gather(const machine *m, const wave *w, const isa_inst *inst, const vector_register *from,
                    vector_register *to) {
  bool eight = inst->form == ISA_DPP8 || inst->form == ISA_E64_DPP8;
  uint64_t exec = wave_exec(w), readable = inst->flags & ISA_FETCH_INACTIVE ? w->lanes : exec, enabled = 0;
  memset(to, 0, sizeof *to);
  each_lane(lane, exec) {
    if (!eight && !(inst->dpp.row_mask >> lane / 16 & inst->dpp.bank_mask >> lane / 4 % 4 & 1)) continue;
    int source = dpp_source(m, inst, (int)lane);
    bool valid = source != NO_LANE && (readable >> source & 1);
    if (valid) copy_lane(to, lane, from, (uint64_t)source);
    if (valid || eight || (inst->flags & ISA_BOUND_CTRL)) enabled |= 1ULL << lane;
  }
  return enabled;
}

static unsigned named_lane(const machine *m, const wave *w, const step *s) {
  uint64_t poison, lane = wave_scalar_operand(w, &s->inst.srcs[1], &poison);
  if (poison & (m->wave_size - 1)) machine_fault(m, "an undefined value selects the lane");
  return (unsigned)lane % m->wave_size;
}

static void read_lane(machine *m, wave *w, const step *s) {
  uint64_t exec = wave_exec(w);
  unsigned lane = s->roles & ROLE_LANE_SELECT ? named_lane(m, w, s) : exec ? trailing_zeros(exec) : 0;
  const isa_operand *source = &s->inst.srcs[0];
  if (source->kind != ISA_REGISTER || source->reg < REG_VGPR0) machine_fault(m, "its source is no VGPR");
  const vector_register *from = wave_vector(w, source->reg);
  wave_set_scalar(m, w, s->inst.defs[0].reg, 1, from->value[lane], lane_poison(from, lane));
}

static void write_lane(machine *m, wave *w, const step *s) {
  uint64_t poison, value = wave_scalar_operand(w, &s->inst.srcs[0], &poison);
  lane_set(wave_vector(w, s->inst.defs[0].reg), named_lane(m, w, s), (uint32_t)value, (uint32_t)poison);
}

static uint32_t defined_lane(const machine *m, const wave *w, const isa_operand *operand, uint64_t lane) {
  wave_check_defined(m, w, operand->reg, 1, 1ULL << lane, "a lane's number");
  return wave_vector(w, operand->reg)->value[lane];
}

enum { ACROSS_ROWS = 16, PER_LANE = 1 };

static void permute_rows(machine *m, wave *w, const step *s) {
  const isa_inst *inst = &s->inst;
  vector_register from = *wave_vector(w, inst->srcs[0].reg), *to = wave_vector(w, inst->defs[0].reg);
  uint64_t exec = wave_exec(w), readable = inst->flags & ISA_FETCH_INACTIVE ? w->lanes : exec, selects = 0;
  for (unsigned i = 0; i < 2 && !(s->variant & PER_LANE); i++)
    selects |= (uint64_t)(uint32_t)wave_defined_scalar(m, w, &inst->srcs[1 + i], "lane numbers") << 32 * i;
  each_lane(lane, exec) {
    uint64_t select =
        s->variant & PER_LANE ? defined_lane(m, w, &inst->srcs[1], lane) : selects >> lane % 16 * 4;
    uint64_t source = ((lane & ~15ULL) ^ (s->variant & ACROSS_ROWS)) | (select & 15);
    if (readable >> source & 1)
      copy_lane(to, lane, &from, source);
    else if (inst->flags & ISA_BOUND_CTRL)
      lane_set(to, lane, 0, 0);
  }
}

static void exchange_halves(machine *m, wave *w, const step *s) {
  vector_register from = *wave_vector(w, s->inst.srcs[0].reg);
  if (m->wave_size == 32) return;
  each_lane(lane, wave_exec(w)) copy_lane(wave_vector(w, s->inst.defs[0].reg), lane, &from, lane ^ 32);
}

static void swap_fields(uint32_t *a, unsigned a_shift, uint32_t *b, unsigned b_shift, uint32_t field) {
  uint32_t difference = (*a >> a_shift ^ *b >> b_shift) & field;
  *a ^= difference << a_shift;
  *b ^= difference << b_shift;
}

static void swap_values(vector_register *a, vector_register *b, size_t lanes) {
  for (size_t lane = 0; lane < lanes; lane++) swap_fields(&a->value[lane], 0, &b->value[lane], 0, UINT32_MAX);
}

/* The variant is the width. */
static void swap(machine *m, wave *w, const step *s) {
  const isa_operand *first = &s->inst.defs[0], *second = &s->inst.srcs[0];
  vector_register *a = wave_vector(w, first->reg), *b = wave_vector(w, second->reg);
  unsigned a_shift = first->modifiers & ISA_HIGH_HALF ? 16 : 0,
           b_shift = second->modifiers & ISA_HIGH_HALF ? 16 : 0;
  if (s->variant == 32 && !a_shift && !b_shift && wave_exec(w) == w->lanes &&
      !((a->poisoned | b->poisoned) & w->lanes)) {
    swap_values(a, b, m->wave_size);
    return;
  }
  each_lane(lane, wave_exec(w)) {
    a->poison[lane] = lane_poison(a, lane);
    b->poison[lane] = lane_poison(b, lane);
    swap_fields(&a->value[lane], a_shift, &b->value[lane], b_shift, (uint32_t)low_bits(s->variant));
    swap_fields(&a->poison[lane], a_shift, &b->poison[lane], b_shift, (uint32_t)low_bits(s->variant));
    lane_set(a, lane, a->value[lane], a->poison[lane]);
    lane_set(b, lane, b->value[lane], b->poison[lane]);
  }
}

/* The upper half of each run of lanes in the first register changes places with the lower half in the second.
 * The variant is the size of a half. */
static void swap_rows(machine *m, wave *w, const step *s) {
  (void)m;
  vector_register *first = wave_vector(w, s->inst.defs[0].reg), *second = wave_vector(w, s->inst.srcs[0].reg);
  const vector_register old_first = *first, old_second = *second;
  each_lane(lane, wave_exec(w)) {
    if (lane & s->variant)
      copy_lane(first, lane, &old_second, lane ^ s->variant);
    else
      copy_lane(second, lane, &old_first, lane ^ s->variant);
  }
}

/* ---- Through the LDS crossbar, where an inactive lane gives zero ---- */

static unsigned swizzle_source(unsigned pattern, unsigned lane) {
  unsigned half = lane & 32, mask = pattern & 31, middle = pattern >> 5 & 31, position = lane & 31;
  if (pattern >= 0xe000) {
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 5; bit++) reversed |= (position >> bit & 1) << (4 - bit);
    return half | reversed >> count_ones(mask) | (position & mask);
  }
  if (pattern >= 0xc000)
    return half | (position & mask) |
           ((pattern & 0x400 ? position - middle : position + middle) & ~mask & 31);
  if (pattern & 0x8000) return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
  return half | (((position & mask) | middle) ^ (pattern >> 10 & 31));
}

enum { SWIZZLE, PULL, PULL_ANY, PUSH };

/* Where a wave64 runs as two halves, a permutation stays within each. */
static uint64_t addressed_lane(const machine *m, const wave *w, const step *s, uint64_t lane) {
  uint64_t reach = m->model->quirks & QUIRK_PERMUTES_HALF_WAVES ? 32 : m->wave_size;
  uint64_t address = defined_lane(m, w, &s->inst.srcs[ISA_ADDRESS], lane) + (uint32_t)s->inst.offset;
  return (lane & ~(reach - 1)) | (address / 4 % reach);
}

static void cross(machine *m, wave *w, const step *s) {
  const isa_inst *inst = &s->inst;
  const vector_register *from =
      wave_vector(w, inst->srcs[s->variant == SWIZZLE ? ISA_ADDRESS : ISA_DATA].reg);
  uint64_t exec = wave_exec(w), readable = s->variant == PULL_ANY ? w->lanes : exec;
  vector_register moved = {0};
  each_lane(lane, exec) {
    uint64_t other = s->variant == SWIZZLE ? swizzle_source((uint16_t)inst->offset, (unsigned)lane)
                                           : addressed_lane(m, w, s, lane);
    if (s->variant == PUSH)
      copy_lane(&moved, other, from, lane);
    else if (readable >> other & 1)
      copy_lane(&moved, lane, from, other);
  }
  each_lane(lane, exec) copy_lane(wave_vector(w, inst->defs[0].reg), lane, &moved, lane);
  counters_issue(w, s, STREAM_LDS, true);
}

static const step_row rows[] = {
    {"v_readlane_b32|v_readfirstlane_b32", read_lane, 0},
    {"v_writelane_b32", write_lane, 0},
    {"v_permlane16_b32", permute_rows, 0},
    {"v_permlanex16_b32", permute_rows, ACROSS_ROWS},
    {"v_permlane16_var_b32", permute_rows, PER_LANE},
    {"v_permlanex16_var_b32", permute_rows, ACROSS_ROWS | PER_LANE},
    {"v_permlane64_b32", exchange_halves, 0},
    {"v_swap_b32", swap, 32},
    {"v_swap_b16", swap, 16},
    {"v_permlane16_swap_b32", swap_rows, 16},
    {"v_permlane32_swap_b32", swap_rows, 32},
    {"ds_swizzle_b32", cross, SWIZZLE},
    {"ds_bpermute_b32", cross, PULL},
    {"ds_bpermute_fi_b32", cross, PULL_ANY},
    {"ds_permute_b32", cross, PUSH},
    {NULL, NULL, 0},
};

bool bind_lane_exchange(step *s) {
  if (!bind_from_rows(s, rows)) return false;
  if (s->execute == swap || s->execute == swap_rows) s->roles |= ROLE_SWAP;
  return true;
}
