/* Atomic instructions. */
#include "sim/alu/atomic.h"
#include "sim/gcn/access.h"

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
    {"ordered_add_N", ATOMIC_ORDERED_ADD, 0},
    {"condxchg32_rtn_N", ATOMIC_SWAP_MARKED, 0},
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

void access_atomic(machine *m, wave *w, const access_place *place, unsigned size, const access_data *operands,
                   access_data *old) {
  const step *s = m->step;
  uint64_t used = low_bits(8 * size);
  access_check_alignment(m, place, size);
  old->value[1] = old->poison[1] = 0;
  access_read(m, w, place, size, old);
  atomic_request request = {.kind = s->atomic->kind,
                            .type = {s->type.kind, s->type.bits ? s->type.bits : (uint8_t)(8 * size)},
                            .size = size,
                            .values = {wave_pair(old->value, 0), wave_pair(operands->value, 0) & used,
                                       wave_pair(operands->value, 2) & used},
                            .poisons = {wave_pair(old->poison, 0), wave_pair(operands->poison, 0) & used,
                                        wave_pair(operands->poison, 2) & used}};
  /* Only the LDS follows the wave's denormal mode. */
  unsigned allowed = w->mode >> (request.type.bits == 32 ? MODE_DENORMALS_32 : MODE_DENORMALS_16_64);
  request.flush = place->in_lds && request.kind == ATOMIC_ADD && !(allowed & 1);
  uint64_t poison, result = atomic_result(&request, &poison);
  access_data stored;
  memcpy(stored.value, &result, sizeof result);
  memcpy(stored.poison, &poison, sizeof poison);
  access_write(m, w, place, size, &stored);
}
