/* Memory: objects, bounds checks, and the instructions that touch them. */
#include "ir/interp_state.h"

enum { GLOBAL_GAP = 1 << 16, SMALL_GAP = 16, MAX_PRIVATE_BYTES = 1 << 20 };

interp_object *interp_add_object(interp *m, interp_objects *objects, uint64_t size, uint64_t align) {
  uint64_t end = objects->count ? vec_last(*objects).base + vec_last(*objects).size : 0;
  uint64_t base = align_up(end + (objects == &m->global ? GLOBAL_GAP : SMALL_GAP), MAX(align, 4));
  vec_push(&m->job->arena, *objects, (interp_object){.base = base, .size = size});
  return &vec_last(*objects);
}

uint64_t interp_push_private(interp *m, uint64_t size, uint64_t align) {
  interp_storage *s = m->item->storage;
  uint64_t base = interp_add_object(m, &s->objects, size, align)->base;
  if (size > MAX_PRIVATE_BYTES || base + size > MAX_PRIVATE_BYTES) interp_fail(m, "the stack overflows");
  vec_reserve(&m->job->arena, s->stack, base + size);
  s->stack.count = (uint32_t)(base + size);
  memset(s->stack.at + base, 0, size);
  return base;
}

/* The last one that starts at or below the address. */
const interp_object *interp_find_object(const interp_objects *objects, uint64_t address) {
  uint32_t low = 0;
  for (uint32_t high = objects->count; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (objects->at[middle].base <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? &objects->at[low - 1] : NULL;
}

uint8_t *interp_bytes(interp *m, unsigned space, uint64_t address, uint64_t size, bool writes) {
  if (!size) return NULL;
  if (space == IR_SPACE_FLAT && address >> 32 == INTERP_LOCAL_APERTURE) space = IR_SPACE_LOCAL;
  if (space == IR_SPACE_FLAT && address >> 32 == INTERP_PRIVATE_APERTURE) space = IR_SPACE_PRIVATE;
  bool private = space == IR_SPACE_PRIVATE;
  bool local = space == IR_SPACE_LOCAL || space == IR_SPACE_REGION;
  if (private || local || space == IR_SPACE_CONSTANT32) address &= UINT32_MAX;
  interp_storage *s = m->item->storage;
  const interp_object *object = interp_find_object(private ? &s->objects
                                                   : local ? &m->local
                                                           : &m->global,
                                                   address);
  if (!object || size > object->size || address - object->base > object->size - size)
    interp_fail(m, "%llu bytes at %s address 0x%llx are out of bounds", (unsigned long long)size,
                private ? "private"
                : local ? "local"
                        : "global",
                (unsigned long long)address);
  if (writes && object->read_only) interp_fail(m, "address 0x%llx is read-only", (unsigned long long)address);
  return private ? s->stack.at + address : object->bytes + (address - object->base);
}

void interp_get_bits(uint64_t *value, unsigned bits, const uint8_t *bytes, unsigned first_bit) {
  memset(value, 0, interp_words(bits) * sizeof *value);
  unsigned step = (first_bit | bits) % 8 ? 1 : 8;
  for (unsigned i = 0; i < bits; i += step)
    value[i / 64] |= (bytes[(first_bit + i) / 8] >> (first_bit + i) % 8 & low_bits(step)) << i % 64;
}

void interp_put_bits(uint8_t *bytes, unsigned first_bit, const uint64_t *value, unsigned bits) {
  unsigned step = (first_bit | bits) % 8 ? 1 : 8;
  for (unsigned i = 0; i < bits; i += step) {
    uint8_t *byte = &bytes[(first_bit + i) / 8];
    unsigned shift = (first_bit + i) % 8;
    *byte =
        (uint8_t)((*byte & ~(low_bits(step) << shift)) | (value[i / 64] >> i % 64 & low_bits(step)) << shift);
  }
}

/* An alignment is a promise, and code that breaks one would go wrong on some chip. */
static uint8_t *accessed(interp *m, const ir_inst *inst, uint64_t size) {
  uint64_t address =
      (interp_source(m, 0)[0] + (uint64_t)(int64_t)inst->offset) & low_bits(interp_bits(m, ir_src(inst, 0)));
  uint8_t *bytes = interp_bytes(m, inst->memory.space, address, size, inst->op != IR_LOAD);
  if (address & low_bits(MIN(inst->memory.align_log2, 2)))
    interp_fail(m, "address 0x%llx is not aligned to %u bytes", (unsigned long long)address,
                1U << MIN(inst->memory.align_log2, 31));
  return bytes;
}

static void load_or_store(interp *m, const ir_inst *inst) {
  const ir_operand *first = inst->op == IR_LOAD ? ir_defs(inst) : ir_srcs(inst) + 1;
  const ir_operand *end = first + inst->def_count + inst->src_count - 1;
  uint64_t size = 0;
  for (const ir_operand *data = first; data != end; data++) size += interp_bits(m, data->value) / 8;
  uint8_t *bytes = accessed(m, inst, size);
  for (const ir_operand *data = first; data != end; data++) {
    unsigned bits = interp_bits(m, data->value);
    if (inst->op == IR_LOAD)
      interp_get_bits(interp_value(m, data->value), bits, bytes, 0);
    else
      interp_put_bits(bytes, 0, interp_value(m, data->value), bits);
    bytes += bits / 8;
  }
}

static uint64_t updated(const interp *m, ir_atomic kind, unsigned bits, uint64_t old, uint64_t x) {
  bool signed_less = sign_extend(old, bits) < sign_extend(x, bits);
  switch (kind) {
  case IR_ATOMIC_XCHG: return x;
  case IR_ATOMIC_ADD: return old + x;
  case IR_ATOMIC_SUB: return old - x;
  case IR_ATOMIC_AND: return old & x;
  case IR_ATOMIC_NAND: return ~(old & x);
  case IR_ATOMIC_OR: return old | x;
  case IR_ATOMIC_XOR: return old ^ x;
  case IR_ATOMIC_SMIN: return signed_less ? old : x;
  case IR_ATOMIC_SMAX: return signed_less ? x : old;
  case IR_ATOMIC_UMIN: return MIN(old, x);
  case IR_ATOMIC_UMAX: return MAX(old, x);
  case IR_ATOMIC_INC_WRAP: return old >= x ? 0 : old + 1;
  case IR_ATOMIC_DEC_WRAP: return !old || old > x ? x : old - 1;
  case IR_ATOMIC_USUB_COND: return old >= x ? old - x : old;
  case IR_ATOMIC_USUB_SAT: return old >= x ? old - x : 0;
  case IR_ATOMIC_FADD: return interp_float_update(m, IR_FADD, bits, old, x);
  case IR_ATOMIC_FSUB: return interp_float_update(m, IR_FSUB, bits, old, x);
  case IR_ATOMIC_FMIN: return interp_float_update(m, IR_FMIN, bits, old, x);
  case IR_ATOMIC_FMAX: return interp_float_update(m, IR_FMAX, bits, old, x);
  case IR_ATOMIC_FMINIMUM: return interp_float_update(m, IR_FMINIMUM, bits, old, x);
  default: return interp_float_update(m, IR_FMAXIMUM, bits, old, x);
  }
}

static void atomic(interp *m, const ir_inst *inst) {
  unsigned bits = interp_bits(m, ir_def(inst, 0));
  if (bits > 64) interp_fail(m, "an atomic update of %u bits is not supported", bits);
  uint8_t *bytes = accessed(m, inst, bits / 8);
  uint64_t old;
  interp_get_bits(&old, bits, bytes, 0);
  uint64_t x = interp_source(m, 1)[0];
  uint64_t new = inst->op == IR_ATOMIC ? updated(m, inst->imm, bits, old, x)
                 : old == x            ? interp_source(m, 2)[0]
                                       : old;
  interp_put_bits(bytes, 0, &new, bits);
  interp_set(m, 0, old);
}

static void copy_or_fill(interp *m, const ir_inst *inst) {
  uint64_t size = interp_source(m, 2)[0];
  if (!size) return;
  uint8_t *to = interp_bytes(m, inst->memory.space, interp_source(m, 0)[0], size, true);
  if (inst->op == IR_MEMSET)
    memset(to, (uint8_t)interp_source(m, 1)[0], size);
  else
    memmove(to, interp_bytes(m, inst->source_memory.space, interp_source(m, 1)[0], size, false), size);
}

static uint64_t aperture_of(unsigned space) {
  return space == IR_SPACE_LOCAL     ? INTERP_LOCAL_APERTURE
         : space == IR_SPACE_PRIVATE ? INTERP_PRIVATE_APERTURE
                                     : 0;
}

static uint64_t cast(uint64_t address, unsigned from, unsigned to) {
  if (address == (aperture_of(from) ? UINT32_MAX : 0)) return aperture_of(to) ? UINT32_MAX : 0;
  return aperture_of(from) << 32 | address;
}

void interp_memory(interp *m, const ir_inst *inst) {
  switch (inst->op) {
  case IR_CAST_SPACE:
    interp_set(m, 0, cast(interp_source(m, 0)[0], (unsigned)inst->offset, inst->imm));
    break;
  case IR_LOAD:
  case IR_STORE: load_or_store(m, inst); break;
  case IR_ATOMIC:
  case IR_CMPXCHG: atomic(m, inst); break;
  case IR_MEMCPY:
  case IR_MEMMOVE:
  case IR_MEMSET: copy_or_fill(m, inst); break;
  default: interp_fail(m, "the operation has no meaning before the ABI is lowered");
  }
}
