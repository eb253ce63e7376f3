#include "sim/alu/atomic.h"

#include <math.h>

enum { LAST_ORDERED_ID = 0xfff }; /* a driver sets this */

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
  case ATOMIC_ORDERED_ADD:
    return (uint32_t)old == (uint32_t)data
               ? ((old >> 32) + (data >> 32)) << 32 | ((old + 1) & LAST_ORDERED_ID)
               : old;
  case ATOMIC_SWAP_MARKED: {
    uint64_t marked = (data >> 31 & 0x100000001) * UINT32_MAX;
    return (old & ~marked) | (data & marked & 0x7fffffff7fffffff);
  }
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

static uint64_t result_of(const atomic_request *r, const uint64_t inputs[3]) {
  value_type type = r->type;
  if (!is_float_type(type)) return integer_result(r->kind, type, inputs[0], inputs[1], inputs[2]);
  uint64_t result = 0;
  for (unsigned at = 0; at < 8 * r->size; at += type.bits) {
    uint64_t parts[3];
    for (unsigned i = 0; i < 3; i++) {
      parts[i] = inputs[i] >> at & low_bits(type.bits);
      if (r->flush) parts[i] = sim_flushed(parts[i], float_format_of(type));
    }
    uint64_t part = float_result(r->kind, type, parts[0], parts[1], parts[2]);
    result |= (r->flush ? sim_flushed(part, float_format_of(type)) : part) << at;
  }
  return result;
}

/* As in poison.c, undefined bits are those that other values of the undefined inputs change. */
uint64_t atomic_result(const atomic_request *r, uint64_t *poison) {
  uint64_t result = result_of(r, r->values);
  *poison = 0;
  for (unsigned trial = 0; (r->poisons[0] | r->poisons[1] | r->poisons[2]) && trial < 8; trial++) {
    uint64_t filled[3];
    for (unsigned i = 0; i < 3; i++)
      filled[i] = trial >> i & 1 ? r->values[i] | r->poisons[i] : r->values[i] & ~r->poisons[i];
    *poison |= result ^ result_of(r, filled);
  }
  return result;
}
