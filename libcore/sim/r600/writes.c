/* LDS operations, and the writes of the control-flow program: global memory, images, scratch, exports and
 * streams. */
#include <inttypes.h>

#include "sim/alu/atomic.h"
#include "sim/r600/vliw.h"

/* Loads and stores count as atomics here. */
typedef struct memory_op {
  uint8_t size; /* bytes; 0 for an opcode that the simulator does not have */
  atomic_kind kind;
  value_kind type;
  bool only_reads;
} memory_op;

#define SHARED_OPS(prefix, suffix)                                                                           \
  [prefix##_ADD##suffix] = {4, ATOMIC_ADD, 0, false},                                                        \
  [prefix##_SUB##suffix] = {4, ATOMIC_SUBTRACT, 0, false},                                                   \
  [prefix##_RSUB##suffix] = {4, ATOMIC_SUBTRACT_FROM, 0, false},                                             \
  [prefix##_MIN_INT##suffix] = {4, ATOMIC_MIN, VALUE_SIGNED, false},                                         \
  [prefix##_MAX_INT##suffix] = {4, ATOMIC_MAX, VALUE_SIGNED, false},                                         \
  [prefix##_MIN_UINT##suffix] = {4, ATOMIC_MIN, 0, false},                                                   \
  [prefix##_MAX_UINT##suffix] = {4, ATOMIC_MAX, 0, false},                                                   \
  [prefix##_AND##suffix] = {4, ATOMIC_AND, 0, false}, [prefix##_OR##suffix] = {4, ATOMIC_OR, 0, false},      \
  [prefix##_XOR##suffix] = {4, ATOMIC_XOR, 0, false},                                                        \
  [prefix##_MSKOR##suffix] = {4, ATOMIC_MASK_OR, 0, false}
#define CHANGES(size, kind) {size, kind, VALUE_UNSIGNED, false}
#define READS(size, type) {size, ATOMIC_SWAP, type, true}

static const memory_op memory_ops[R600_OP_COUNT] = {
    SHARED_OPS(R600_LDS, ),
    SHARED_OPS(R600_LDS, _RET),
    SHARED_OPS(R600_RAT, ),
    SHARED_OPS(R600_RAT, _RTN),
    [R600_LDS_INC] = CHANGES(4, ATOMIC_INCREMENT),
    [R600_LDS_INC_RET] = CHANGES(4, ATOMIC_INCREMENT),
    [R600_LDS_DEC] = CHANGES(4, ATOMIC_DECREMENT),
    [R600_LDS_DEC_RET] = CHANGES(4, ATOMIC_DECREMENT),
    [R600_LDS_WRITE] = CHANGES(4, ATOMIC_SWAP),
    [R600_LDS_WRITE_REL] = CHANGES(4, ATOMIC_SWAP),
    [R600_LDS_SHORT_WRITE] = CHANGES(2, ATOMIC_SWAP),
    [R600_LDS_BYTE_WRITE] = CHANGES(1, ATOMIC_SWAP),
    [R600_LDS_XCHG_RET] = CHANGES(4, ATOMIC_SWAP),
    [R600_LDS_CMP_STORE] = CHANGES(4, ATOMIC_COMPARE_SWAP),
    [R600_LDS_CMP_XCHG_RET] = CHANGES(4, ATOMIC_COMPARE_SWAP),
    [R600_LDS_READ_RET] = READS(4, VALUE_UNSIGNED),
    [R600_LDS_READ2_RET] = READS(4, VALUE_UNSIGNED),
    [R600_LDS_READ_REL_RET] = READS(4, VALUE_UNSIGNED),
    [R600_LDS_SHORT_READ_RET] = READS(2, VALUE_SIGNED),
    [R600_LDS_USHORT_READ_RET] = READS(2, VALUE_UNSIGNED),
    [R600_LDS_BYTE_READ_RET] = READS(1, VALUE_SIGNED),
    [R600_LDS_UBYTE_READ_RET] = READS(1, VALUE_UNSIGNED),
    [R600_RAT_STORE_RAW] = CHANGES(4, ATOMIC_SWAP),
    [R600_RAT_STORE_DWORD] = CHANGES(4, ATOMIC_SWAP),
    [R600_RAT_STORE_TYPED] = CHANGES(4, ATOMIC_SWAP), /* global memory has the format of one dword */
    [R600_RAT_XCHG_RTN] = CHANGES(4, ATOMIC_SWAP),
    [R600_RAT_NOP_RTN] = READS(4, VALUE_UNSIGNED),
    [R600_RAT_CMPXCHG_INT] = CHANGES(4, ATOMIC_COMPARE_SWAP),
    [R600_RAT_CMPXCHG_INT_RTN] = CHANGES(4, ATOMIC_COMPARE_SWAP),
    [R600_RAT_INC_UINT] = CHANGES(4, ATOMIC_INCREMENT),
    [R600_RAT_INC_UINT_RTN] = CHANGES(4, ATOMIC_INCREMENT),
    [R600_RAT_DEC_UINT] = CHANGES(4, ATOMIC_DECREMENT),
    [R600_RAT_DEC_UINT_RTN] = CHANGES(4, ATOMIC_DECREMENT),
};

bool vliw_has_lds_op(r600_op op) {
  return r600_info_of(op)->format == R600_FORMAT_LDS && memory_ops[op].size;
}

/* `data` and `second` are an atomic_request's. Leaves what was there in the lane of `old`. */
static void apply(const memory_op *op, sim_region *region, uint64_t offset, const vector_register *data,
                  const vector_register *second, uint64_t lane, vector_register *old) {
  size_t size = MIN(op->size, region->size - offset);
  atomic_request request = {.kind = op->kind, .type = {op->type, 32}, .size = 4};
  sim_region_read(region, offset, size, &request.values[0], &request.poisons[0]);
  unsigned bits = op->type == VALUE_SIGNED ? 8U * op->size : 32;
  lane_set(old, lane, (uint32_t)sign_extend(request.values[0], bits),
           (uint32_t)sign_extend(request.poisons[0], bits));
  if (op->only_reads) return;
  const vector_register *operands[2] = {data, second};
  for (unsigned i = 0; i < 2; i++) {
    request.values[1 + i] = operands[i]->value[lane];
    request.poisons[1 + i] = lane_poison(operands[i], lane);
  }
  uint64_t poison, result = atomic_result(&request, &poison);
  sim_region_write(region, offset, size, &result, &poison);
}

/* ---- LDS ---- */

static uint32_t checked_lds(const vliw *v, uint64_t lane, uint32_t address, unsigned size) {
  if ((uint64_t)address + size > v->lds.size)
    vliw_fault(v,
               "lane %u reaches %u bytes out of range: at byte %u of work-group memory, which has %" PRIu64,
               (unsigned)lane, size, address, v->lds.size);
  if (address % size)
    vliw_fault(v, "lane %u uses the address 0x%x, which is not aligned to %u", (unsigned)lane, address, size);
  cost_touch_lds(v->cost, address, size);
  return address;
}

void vliw_run_lds(vliw *v, vliw_wave *w, const r600_alu *alu, const vector_register sources[3],
                  uint64_t lanes) {
  const memory_op *op = &memory_ops[alu->op];
  const r600_info *info = r600_info_of(alu->op);
  clause_state *clause = &w->clause;
  vector_register unused[2], *results = unused;
  if (info->traits & R600_RETURNS) {
    if (clause->queue_tail - clause->queue_head == QUEUE_DEPTH) vliw_fault(v, "the LDS queue is full");
    results = clause->queue[clause->queue_tail++ % QUEUE_DEPTH];
  }
  lanes_undefine(&results[0]);
  lanes_undefine(&results[1]);
  const vector_register *first = &sources[1], *last = &sources[info->src_count - 1];
  bool compares = op->kind == ATOMIC_COMPARE_SWAP;
  each_lane(lane, lanes) {
    uint32_t address = checked_lds(v, lane, vliw_defined(v, &sources[0], lane, "an address"), op->size);
    apply(op, &v->lds, address, compares ? last : first, compares ? first : last, lane, &results[0]);
    if (!(info->traits & R600_RETURNS_TWO) && alu->op != R600_LDS_WRITE_REL) continue;
    address = alu->op == R600_LDS_READ2_RET ? vliw_defined(v, first, lane, "an address")
                                            : address + 4U * alu->lds_offset;
    apply(op, &v->lds, checked_lds(v, lane, address, op->size), last, last, lane, &results[1]);
  }
  v->dispatch->counters.lds++;
}

/* ---- Global memory ---- */

static sim_region *global_dword(const vliw *v, uint64_t lane, uint64_t index, unsigned needed) {
  sim_memory *memory = &v->dispatch->memory;
  uint64_t address = 4 * index;
  sim_region *region = sim_find_region(memory, address);
  if (!region || address - region->base + needed > region->size)
    vliw_fault(v, "lane %u stores 4 bytes out of range: 0x%" PRIx64 " is %s", (unsigned)lane, address,
               sim_describe_address(memory, address));
  if (!region->writable)
    vliw_fault(v, "lane %u stores to %s, which is constant", (unsigned)lane, region->name);
  cost_touch_memory(v->cost, address, needed, false);
  return region;
}

static void keep_returned(vliw *v, const vliw_wave *w, const r600_cf *cf, uint64_t lane,
                          const vector_register *old) {
  /* A program that wants no result may leave the index undefined. */
  if (lane_poison(vliw_gpr(w, cf->gpr, 1), lane)) return;
  uint32_t index = vliw_gpr(w, cf->gpr, 1)->value[lane];
  returned_value value = {
      index, old->value[lane], lane_poison(old, lane), w->number, (unsigned)lane, cf->mark, false, false};
  vec_each(entry, v->returned) {
    if (entry->index != index) continue;
    value.contested = entry->contested || entry->wave != w->number || entry->lane != lane;
    *entry = value;
    return;
  }
  vec_push(v->arena, v->returned, value);
}

static void check_rat(const vliw *v, const r600_cf *cf, bool raw) {
  if (!memory_ops[cf->rat_op].size || cf->relative || cf->burst || cf->rat_index_mode ||
      !(cf->type & R600_WRITE_INDEXED))
    vliw_fault(v, "the simulator does not have this instruction");
  if (cf->rat ? cf->rat_op != R600_RAT_STORE_TYPED : !vliw_is_compute(v))
    vliw_fault(v, "RAT 0 is a kernel's global memory, and the others are images, which take typed stores");
  if (cf->op == R600_CF_MEM_RAT_CACHELESS && !raw) vliw_fault(v, "only a plain store may bypass the cache");
  vliw_check_gpr(v, cf->gpr);
  vliw_check_gpr(v, cf->index_gpr);
}

/* The hardware drops a store outside the image. */
static void store_texels(const vliw *v, const vliw_wave *w, const r600_cf *cf, uint64_t lanes) {
  surface image = vliw_surface(v, "rat", cf->rat);
  each_lane(lane, lanes) {
    uint32_t x = vliw_defined(v, vliw_gpr(w, cf->index_gpr, 0), lane, "a coordinate"),
             y = vliw_defined(v, vliw_gpr(w, cf->index_gpr, 1), lane, "a coordinate");
    texel value;
    for (unsigned i = 0; i < CHANNELS; i++) value.at[i] = vliw_gpr(w, cf->gpr, i)->value[lane];
    if (x < image.width && y < image.height) texel_encode(&image.format, value, surface_texel(&image, x, y));
  }
}

void vliw_run_rat(vliw *v, vliw_wave *w, const r600_cf *cf, uint64_t lanes) {
  const memory_op *op = &memory_ops[cf->rat_op];
  bool raw = cf->rat_op == R600_RAT_STORE_RAW || cf->rat_op == R600_RAT_STORE_DWORD,
       masked = op->kind == ATOMIC_MASK_OR;
  check_rat(v, cf, raw);
  if (cf->rat) {
    store_texels(v, w, cf, lanes & w->valid);
    return;
  }
  const vector_register *data = vliw_gpr(w, cf->gpr, 0);
  const vector_register *compared =
      op->kind != ATOMIC_COMPARE_SWAP ? data : &data[chip_has(v->chip, FEATURE_VLIW4) ? 2 : 3];
  vector_register old = {.poisoned = 0};
  each_lane(lane, lanes) {
    uint64_t index = vliw_defined(v, vliw_gpr(w, cf->index_gpr, 0), lane, "an address");
    /* A masked store may be to a last dword of which the buffer has only a part. */
    unsigned needed = masked ? floor_log2(vliw_defined(v, &data[3], lane, "a store's mask") | 1) / 8 + 1 : 4;
    each_lane(channel, raw ? cf->mask : 1) {
      sim_region *region = global_dword(v, lane, index + channel, needed);
      apply(op, region, 4 * (index + channel) - region->base, &data[masked ? 3 : channel], compared, lane,
            &old);
    }
    if (r600_info_of(cf->rat_op)->traits & R600_RETURNS) keep_returned(v, w, cf, lane, &old);
  }
}

void vliw_acknowledge(vliw *v, vliw_wave *w) {
  w->scratch_unacknowledged = false;
  vec_each(entry, v->returned) entry->acknowledged |= entry->wave == w->number && entry->marked;
}

/* ---- Scratch memory ---- */

uint64_t vliw_scratch_offset(const vliw *v, const vliw_wave *w, uint64_t lane, uint64_t element,
                             unsigned dwords) {
  uint64_t size = w->scratch.size / v->wave_size, offset = element * 4 * dwords;
  if (offset + 4 * dwords > size)
    vliw_fault(v, "lane %u is out of range: at byte %" PRIu64 " of its scratch memory, which has %" PRIu64,
               (unsigned)lane, offset, size);
  /* The hardware interleaves the lanes' elements. */
  uint64_t traced = w->number * w->scratch.size + (element * v->wave_size + lane) * 4 * dwords;
  cost_touch_memory(v->cost, TRACED_SCRATCH + traced, 4 * dwords, false);
  return lane * size + offset;
}

/* On the chips whose fetch clauses cannot read scratch memory, the acknowledged types are reads. */
void vliw_run_scratch(vliw *v, vliw_wave *w, const r600_cf *cf, uint64_t lanes) {
  bool by_clause = r600_has(v->chip, R600_MEM_READ_SCRATCH), acknowledged = cf->type & R600_WRITE_ACK;
  bool reads = acknowledged && !by_clause;
  if (cf->element_size + 1 != CHANNELS || cf->relative)
    vliw_fault(v, "scratch memory takes whole registers, named directly");
  vliw_check_gpr(v, cf->gpr + cf->burst);
  if (cf->type & R600_WRITE_INDEXED) vliw_check_gpr(v, cf->index_gpr);
  each_lane(lane, lanes) {
    uint32_t index = cf->type & R600_WRITE_INDEXED
                         ? vliw_defined(v, vliw_gpr(w, cf->index_gpr, 0), lane, "an address")
                         : 0;
    if (index > cf->array_size)
      vliw_fault(v, "lane %u has the index %u, past the array's size", (unsigned)lane, index);
    for (unsigned i = 0; i < (cf->burst + 1U) * CHANNELS; i++) {
      if (!reads && !(cf->mask >> i % CHANNELS & 1)) continue;
      vector_register *r = vliw_gpr(w, cf->gpr, 0) + i;
      uint64_t offset =
          vliw_scratch_offset(v, w, lane, (uint64_t)cf->array_base + index + i / CHANNELS, CHANNELS) +
          i % CHANNELS * 4;
      uint32_t value = r->value[lane], poison = lane_poison(r, lane);
      if (reads)
        sim_region_read(&w->scratch, offset, 4, &value, &poison);
      else
        sim_region_write(&w->scratch, offset, 4, &value, &poison);
      lane_set(r, lane, value, poison);
    }
  }
  /* Before Evergreen there is no mark, and the type alone asks for the acknowledgement. */
  bool asks = acknowledged && (cf->mark || !chip_has(v->chip, FEATURE_COMPUTE));
  if (lanes && by_clause) *(asks ? &w->scratch_unacknowledged : &w->scratch_unmarked) = true;
}

/* ---- Exports ---- */

static void export_register(const vliw *v, const vliw_wave *w, const r600_cf *cf, unsigned gpr,
                            uint8_t *target, uint64_t lanes) {
  for (unsigned channel = 0; channel < CHANNELS; channel++) {
    unsigned select = cf->swizzle[channel];
    if (select == R600_SWIZZLE_MASKED) continue;
    if (select < CHANNELS) vliw_check_gpr(v, gpr);
    each_lane(lane, target ? lanes : 0) {
      uint32_t value = select < CHANNELS            ? vliw_gpr(w, gpr, select)->value[lane]
                       : select == R600_SWIZZLE_ONE ? sim_single_bits(1)
                                                    : 0;
      memcpy(target + ((w->first_item + lane) * CHANNELS + channel) * 4, &value, 4);
    }
  }
}

/* An export to a target that the launch does not give is dropped. */
void vliw_run_export(vliw *v, vliw_wave *w, const r600_cf *cf, uint64_t lanes) {
  enum { FIRST_POSITION = 60 };
  bool position = cf->type == R600_EXPORT_POSITION;
  abi_stage stage = cf->type == R600_EXPORT_PIXEL ? ABI_STAGE_PS : ABI_STAGE_VS;
  if (cf->type > R600_EXPORT_PARAMETER || cf->relative || (position && cf->array_base < FIRST_POSITION) ||
      v->program->stage != stage)
    vliw_fault(v, "its target is none that this stage has");
  if (w->exports_done >> cf->type & 1) vliw_fault(v, "it follows the EXPORT_DONE of its type");
  w->exported |= 1U << cf->type;
  if (cf->op == R600_CF_EXPORT_DONE) w->exports_done |= 1U << cf->type;
  for (unsigned i = 0; i <= cf->burst; i++) {
    unsigned number = cf->array_base + i - (position ? FIRST_POSITION : 0);
    uint8_t *target = shader_export_target(v->dispatch, (shader_export)cf->type, number);
    export_register(v, w, cf, cf->gpr + i, target, lanes);
  }
}

/* ---- Streams ---- */

/* A buffer has an equal share for each vertex, in which the base counts dwords. */
void vliw_run_stream(const vliw *v, const vliw_wave *w, const r600_cf *cf, uint64_t lanes) {
  enum { BUFFERS = 4 };
  unsigned number =
      cf->op - (r600_has(v->chip, R600_CF_MEM_STREAM0) ? R600_CF_MEM_STREAM0 : R600_CF_MEM_STREAM0_BUF0);
  if (number >= BUFFERS || cf->type != R600_WRITE || cf->relative || cf->burst)
    vliw_fault(v, "the simulator does not have this instruction");
  if (v->program->stage != ABI_STAGE_VS) vliw_fault(v, "only a vertex shader may write to a stream");
  if (cf->mask >> (cf->element_size + 1)) vliw_fault(v, "its mask is wider than its element");
  vliw_check_gpr(v, cf->gpr);
  const sim_argument *target = shader_needed_input(v->dispatch, "stream", number, SIM_ARGUMENT_BUFFER);
  uint64_t stride = target->size / v->dispatch->grid[0];
  each_lane(channel, cf->mask) {
    uint64_t offset = 4 * (cf->array_base + channel);
    if (offset + 4 > stride)
      vliw_fault(v, "it writes byte %" PRIu64 " of a vertex, and 'stream%u' has %" PRIu64 " for each", offset,
                 number, stride);
    each_lane(lane, lanes) memcpy((uint8_t *)target->bytes + (w->first_item + lane) * stride + offset,
                                  &vliw_gpr(w, cf->gpr, (unsigned)channel)->value[lane], 4);
  }
}
