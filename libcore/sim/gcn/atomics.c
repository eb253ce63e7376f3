/* What atomic instructions compute. */
#include <math.h>

#include "sim/gcn/access.h"

typedef enum atomic_kind {
  ATOMIC_SWAP,
  ATOMIC_COMPARE_SWAP,
  ATOMIC_ADD,
  ATOMIC_SUBTRACT,
  ATOMIC_SUBTRACT_FROM,
  ATOMIC_SUBTRACT_TO_ZERO,
  ATOMIC_SUBTRACT_IF_ENOUGH,
  ATOMIC_MIN,
  ATOMIC_MAX,
  ATOMIC_AND,
  ATOMIC_OR,
  ATOMIC_XOR,
  ATOMIC_INCREMENT,
  ATOMIC_DECREMENT,
  ATOMIC_MASK_OR,
  ATOMIC_WRAP,
} atomic_kind;

/* The patterns are of what follows "atomic_" or "ds_". Image atomics have no type in their names. */
struct atomic_operation {
  const char *pattern;
  atomic_kind kind;
  value_kind untyped;
};

static const atomic_operation operations[] = {
    {"swap_N|swap|storexchg_rtn_N|storexchg_2addr_rtn_N|storexchg_2addr_stride64_rtn_N", ATOMIC_SWAP, 0},
    {"cmpswap_N|cmpswap_F|cmpswap|cmpstore_N|cmpstore_F|cmpstore_rtn_N|cmpstore_rtn_F", ATOMIC_COMPARE_SWAP,
     0},
    {"add_N|add_rtn_N|add_F|add_rtn_F|pk_add_F|pk_add_rtn_F|add", ATOMIC_ADD, 0},
    {"sub_N|sub_rtn_N|sub", ATOMIC_SUBTRACT, 0},
    {"rsub_N|rsub_rtn_N|rsub", ATOMIC_SUBTRACT_FROM, 0},
    {"csub_N|sub_clamp_N|sub_clamp_rtn_N", ATOMIC_SUBTRACT_TO_ZERO, 0},
    {"cond_sub_N|cond_sub_rtn_N", ATOMIC_SUBTRACT_IF_ENOUGH, 0},
    {"min_N|min_rtn_N|min_F|min_rtn_F|umin", ATOMIC_MIN, 0},
    {"max_N|max_rtn_N|max_F|max_rtn_F|umax", ATOMIC_MAX, 0},
    {"and_N|and_rtn_N|and", ATOMIC_AND, 0},
    {"or_N|or_rtn_N|or", ATOMIC_OR, 0},
    {"xor_N|xor_rtn_N|xor", ATOMIC_XOR, 0},
    {"inc_N|inc_rtn_N|inc", ATOMIC_INCREMENT, 0},
    {"dec_N|dec_rtn_N|dec", ATOMIC_DECREMENT, 0},
    {"mskor_N|mskor_rtn_N", ATOMIC_MASK_OR, 0},
    {"wrap_rtn_N", ATOMIC_WRAP, 0},
    {"smin", ATOMIC_MIN, VALUE_SIGNED},
    {"smax", ATOMIC_MAX, VALUE_SIGNED},
    {"fadd", ATOMIC_ADD, VALUE_FLOAT},
    {"fmin", ATOMIC_MIN, VALUE_FLOAT},
    {"fmax", ATOMIC_MAX, VALUE_FLOAT},
    {"fcmpswap", ATOMIC_COMPARE_SWAP, VALUE_FLOAT},
};

bool bind_atomic(step *s) {
  const char *name = isa_name(s->inst.op), *marker = strstr(name, "atomic_");
  name = marker ? marker + strlen("atomic_") : name + strlen("ds_");
  for (size_t i = 0; i < COUNT_OF(operations); i++) {
    pattern_match match;
    if (!pattern_matches(operations[i].pattern, name, &match)) continue;
    s->atomic = &operations[i];
    s->type = match.type_count ? match.types[0] : (value_type){operations[i].untyped, 0};
    return true;
  }
  return false;
}

static uint64_t integer_result(atomic_kind kind, value_type type, uint64_t old, uint64_t data,
                               uint64_t second) {
  bool less =
      type.kind == VALUE_SIGNED ? sign_extend(data, type.bits) < sign_extend(old, type.bits) : data < old;
  switch (kind) {
  case ATOMIC_COMPARE_SWAP: return old == second ? data : old;
  case ATOMIC_ADD: return old + data;
  case ATOMIC_SUBTRACT: return old - data;
  case ATOMIC_SUBTRACT_FROM: return data - old;
  case ATOMIC_SUBTRACT_TO_ZERO: return old >= data ? old - data : 0;
  case ATOMIC_SUBTRACT_IF_ENOUGH: return old >= data ? old - data : old;
  case ATOMIC_MIN: return less ? data : old;
  case ATOMIC_MAX: return less ? old : data;
  case ATOMIC_AND: return old & data;
  case ATOMIC_OR: return old | data;
  case ATOMIC_XOR: return old ^ data;
  case ATOMIC_INCREMENT: return old >= data ? 0 : old + 1;
  case ATOMIC_DECREMENT: return !old || old > data ? data : old - 1;
  case ATOMIC_MASK_OR: return (old & ~data) | second;
  case ATOMIC_WRAP: return old >= data ? old - data : old + second;
  default: return data;
  }
}

static uint64_t float_result(atomic_kind kind, value_type type, uint64_t old, uint64_t data,
                             uint64_t second) {
  sim_float_format format = float_format_of(type);
  double a = sim_widen(old, format), b = sim_widen(data, format);
  if (kind == ATOMIC_ADD) return sim_narrow(a + b, format, SIM_TO_NEAREST);
  if (kind == ATOMIC_COMPARE_SWAP) return a == sim_widen(second, format) ? data : old;
  if (isnan(a) || isnan(b)) return isnan(b) ? old : data;
  bool less = b < a || (b == a && signbit(b));
  return less == (kind == ATOMIC_MIN) ? data : old;
}

/* Only the LDS follows the wave's denormal mode. */
static uint64_t result_of(const wave *w, const step *s, bool in_lds, unsigned size,
                          const uint64_t inputs[3]) {
  value_type type = {s->type.kind, s->type.bits ? s->type.bits : (uint8_t)(8 * size)};
  atomic_kind kind = s->atomic->kind;
  if (!is_float_type(type)) return integer_result(kind, type, inputs[0], inputs[1], inputs[2]);
  unsigned allowed = w->mode >> (type.bits == 32 ? MODE_DENORMALS_32 : MODE_DENORMALS_16_64);
  bool flush = in_lds && kind == ATOMIC_ADD && !(allowed & 1);
  uint64_t result = 0;
  for (unsigned at = 0; at < 8 * size; at += type.bits) {
    uint64_t parts[3];
    for (unsigned i = 0; i < 3; i++) {
      parts[i] = inputs[i] >> at & low_bits(type.bits);
      if (flush) parts[i] = sim_flushed(parts[i], float_format_of(type));
    }
    uint64_t part = float_result(kind, type, parts[0], parts[1], parts[2]);
    result |= (flush ? sim_flushed(part, float_format_of(type)) : part) << at;
  }
  return result;
}

void access_atomic(machine *m, wave *w, const access_place *place, unsigned size, const access_data *operands,
                   access_data *old) {
  const step *s = m->step;
  uint64_t used = low_bits(8 * size);
  access_check_alignment(m, place, size);
  old->value[1] = old->poison[1] = 0;
  access_read(m, w, place, size, old);
  uint64_t values[3] = {wave_pair(old->value, 0), wave_pair(operands->value, 0) & used,
                        wave_pair(operands->value, 2) & used};
  uint64_t poisons[3] = {wave_pair(old->poison, 0), wave_pair(operands->poison, 0) & used,
                         wave_pair(operands->poison, 2) & used};
  uint64_t result = result_of(w, s, place->in_lds, size, values), poison = 0;

  /* As in the ALU, undefined bits are those that other values of the undefined inputs change. */
  for (unsigned trial = 0; (poisons[0] | poisons[1] | poisons[2]) && trial < 8; trial++) {
    uint64_t filled[3];
    for (unsigned i = 0; i < 3; i++)
      filled[i] = trial >> i & 1 ? values[i] | poisons[i] : values[i] & ~poisons[i];
    poison |= result ^ result_of(w, s, place->in_lds, size, filled);
  }
  access_data stored;
  memcpy(stored.value, &result, sizeof result);
  memcpy(stored.poison, &poison, sizeof poison);
  access_write(m, w, place, size, &stored);
}
