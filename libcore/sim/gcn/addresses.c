#include "sim/gcn/addresses.h"

#include "sim/gcn/descriptors.h"

/* What the lanes of one instruction share. */
typedef struct request {
  machine *machine;
  wave *wave;
  const isa_inst *inst;
  uint64_t exec;
  int64_t offset;
  unsigned size, unit;
  const vector_register *address; /* null if the instruction has none */
  access_place *places;
} request;

static uint32_t dword_of(const request *r, unsigned index, uint64_t lane) {
  return r->address ? r->address[index].value[lane] : 0;
}

static uint64_t pair_of(const request *r, uint64_t lane) {
  return dword_of(r, 0, lane) | (uint64_t)dword_of(r, 1, lane) << 32;
}

static void require_alignment(const request *r, const access_place *place, chip_feature tolerance) {
  const machine *m = r->machine;
  if (m->unaligned && chip_has(m->chip, tolerance)) return;
  unsigned natural = place->in_lds ? r->size == 12 ? 16 : r->size : MIN(r->size, 4);
  access_check_alignment(m, place, natural);
}

static void place_global(const request *r, uint64_t lane, uint64_t address) {
  r->places[lane] = (access_place){.address = address, .lane = (uint8_t)lane};
  if (address & 3) require_alignment(r, &r->places[lane], FEATURE_UNALIGNED_GLOBAL);
}

static void place_lds(const request *r, uint64_t lane, uint64_t address) {
  r->places[lane] = (access_place){.address = (uint32_t)address, .in_lds = true, .lane = (uint8_t)lane};
  if (address & 15) require_alignment(r, &r->places[lane], FEATURE_UNALIGNED_LDS);
}

/* Each run of `indices` records is interleaved, `element` bytes at a time. */
static void place_swizzled(const request *r, uint64_t lane, uint64_t base, uint64_t index, uint64_t offset,
                           unsigned element, unsigned indices) {
  uint64_t within = offset & (element - 1);
  r->places[lane] = (access_place){.address = base + (offset - within) * indices + index * element + within,
                                   .lane = (uint8_t)lane,
                                   .element = (uint8_t)element,
                                   .into_element = (uint8_t)within,
                                   .gap = (indices - 1) * element};
  if (within & 3) require_alignment(r, &r->places[lane], FEATURE_UNALIGNED_SCRATCH);
}

static void place_private(const request *r, uint64_t lane, uint64_t offset) {
  const machine *m = r->machine;
  const wave *w = r->wave;
  if (wave_pair(w->scalar_poison, REG_FLAT_SCRATCH))
    machine_fault(m, "it reaches the stack before flat_scratch is set");
  uint64_t base = chip_has(m->chip, FEATURE_GLOBAL_AND_SCRATCH)
                      ? wave_pair(w->scalar, REG_FLAT_SCRATCH)
                      : m->scratch_base + ((uint64_t)w->scalar[REG_FLAT_SCRATCH + 1] << 8);
  place_swizzled(r, lane, base, lane, offset, 4, m->wave_size);
}

/* m0 has the base and the size of the kernel's part. */
static void locate_gds(const request *r) {
  wave_check_defined(r->machine, r->wave, REG_M0, 1, 0, "a range of the GDS");
  uint32_t base = r->wave->scalar[REG_M0] >> 16, size = r->wave->scalar[REG_M0] & 0xffff;
  each_lane(lane, r->exec) {
    uint32_t offset = dword_of(r, 0, lane) + (uint32_t)r->offset;
    if ((uint64_t)offset + r->size > size)
      machine_fault(r->machine, "lane %u goes past the %u bytes of the GDS that m0 gives it", (unsigned)lane,
                    size);
    place_lds(r, lane, base + offset);
    r->places[lane].in_gds = true;
  }
}

static void locate_lds(const request *r) {
  const machine *m = r->machine;
  bool limited = chip_has(m->chip, FEATURE_LDS_NEEDS_M0), by_m0 = !r->address;
  if (limited || by_m0)
    wave_check_defined(m, r->wave, REG_M0, 1, 0, by_m0 ? "an address" : "the limit of work-group memory");
  uint32_t m0 = r->wave->scalar[REG_M0];
  each_lane(lane, r->exec) {
    uint64_t base = by_m0 ? (m0 & 0xffff) + 4 * lane : dword_of(r, 0, lane);
    if (base >> 31 && chip_has(m->chip, FEATURE_LDS_NEGATIVE_BASE_BUG))
      machine_fault(m, "lane %u has a negative base address, which this chip takes as out of range",
                    (unsigned)lane);
    place_lds(r, lane, base + (uint64_t)r->offset);
    if (limited && r->places[lane].address + r->size > m0)
      machine_fault(m, "lane %u goes past the limit of %u in m0", (unsigned)lane, m0);
  }
}

/* The aperture is chosen before the offset is added. */
static void locate_flat(const request *r) {
  each_lane(lane, r->exec) {
    uint64_t address = pair_of(r, lane), aperture = address & ~low_bits(32),
             sum = address + (uint64_t)r->offset;
    if (aperture == SHARED_APERTURE)
      place_lds(r, lane, sum);
    else if (aperture == PRIVATE_APERTURE)
      place_private(r, lane, (uint32_t)sum);
    else
      place_global(r, lane, sum);
  }
}

static void locate_global(const request *r) {
  const isa_operand *base = &r->inst->srcs[ISA_BASE];
  uint64_t start = wave_defined_scalar(r->machine, r->wave, base, "an address") + (uint64_t)r->offset;
  bool whole = r->inst->srcs[ISA_ADDRESS].dwords == 2;
  each_lane(lane, r->exec) place_global(r, lane,
                                        start + (whole        ? pair_of(r, lane)
                                                 : r->address ? dword_of(r, 0, lane)
                                                              : 4 * lane));
}

static void locate_scratch(const request *r) {
  bool is_signed = chip_has(r->machine->chip, FEATURE_SIGNED_SCRATCH_ADDRESS);
  uint64_t start =
      wave_defined_scalar(r->machine, r->wave, &r->inst->srcs[ISA_BASE], "an address") + (uint64_t)r->offset;
  each_lane(lane, r->exec) {
    uint64_t sum = start + dword_of(r, 0, lane);
    place_private(r, lane, is_signed ? (uint32_t)sum : sum);
  }
}

static uint64_t bytes_in_range(const buffer_resource *resource, uint64_t index, uint64_t offset) {
  uint64_t limit = resource->check == CHECK_BYTES    ? resource->records
                   : resource->check == CHECK_RECORD ? resource->stride
                                                     : UINT64_MAX;
  if (!resource->records || (resource->check <= CHECK_INDEX && index >= resource->records)) return 0;
  return offset < limit ? limit - offset : 0;
}

static void locate_buffer(const request *r) {
  const machine *m = r->machine;
  buffer_resource resource = read_buffer_resource(m, r->wave);
  uint32_t flags = r->inst->flags, indices = resource.index_stride;
  uint64_t scalar = (uint32_t)wave_defined_scalar(m, r->wave, &r->inst->srcs[ISA_OFFSET], "an offset");
  uint64_t base = resource.base + scalar;
  uint64_t checked_scalar =
      m->model->descriptors.range_check_field && resource.check == CHECK_BYTES ? scalar : 0;
  each_lane(lane, r->exec) {
    if (flags & ISA_ADDR64) {
      place_global(r, lane, base + pair_of(r, lane) + (uint64_t)r->offset);
      continue;
    }
    uint64_t index = (flags & ISA_IDXEN ? dword_of(r, 0, lane) : 0) + (resource.adds_lane ? lane : 0);
    uint32_t offset =
        (flags & ISA_OFFEN ? dword_of(r, !!(flags & ISA_IDXEN), lane) : 0) + (uint32_t)r->offset;
    if (resource.element_bytes)
      place_swizzled(r, lane, base + (index & ~(uint64_t)(indices - 1)) * resource.stride,
                     index & (indices - 1), offset, resource.element_bytes, indices);
    else
      place_global(r, lane, base + index * resource.stride + offset);
    uint64_t room = bytes_in_range(&resource, index, offset + checked_scalar);
    if (room < r->size) r->places[lane].out_of_range = r->size - (uint32_t)(room - room % r->unit);
  }
}

void locate_some_lanes(machine *m, wave *w, const step *s, uint64_t lanes, int64_t offset, unsigned size,
                       unsigned unit, access_place places[MAX_LANES]) {
  const isa_operand *address = &s->inst.srcs[ISA_ADDRESS];
  request r = {m, w, &s->inst, lanes, offset, size, unit, NULL, places};
  if (!r.exec) return;
  if (address->kind == ISA_REGISTER) {
    wave_check_defined(m, w, address->reg, address->dwords, r.exec, "an address");
    r.address = wave_vector(w, address->reg);
  }
  switch (isa_info_of(s->inst.op)->format) {
  case ISA_DS: (s->inst.flags & ISA_GDS ? locate_gds : locate_lds)(&r); break;
  case ISA_FLAT: locate_flat(&r); break;
  case ISA_GLOBAL: locate_global(&r); break;
  case ISA_SCRATCH: locate_scratch(&r); break;
  default: locate_buffer(&r);
  }
}
