#include "sim/gcn/access.h"

#include <inttypes.h>

/* A compiler may widen a load to the end of the aligned block that it starts in. */
enum { VECTOR_BLOCK = 16, SCALAR_BLOCK = 64 };

static const char *actor(const machine *m, const access_place *place) {
  return m->step->unit == UNIT_SCALAR_MEMORY ? "it" : arena_format(m->arena, "lane %u", place->lane);
}

static _Noreturn void out_of_range(const machine *m, const wave *w, const access_place *place,
                                   uint64_t address, unsigned size, const char *verb) {
  const char *where;
  uint64_t from_scratch = address - w->scratch.base;
  if (place->in_gds)
    where = "past the end of the GDS";
  else if (place->in_lds)
    where = arena_format(m->arena, "at byte %" PRIu64 " of work-group memory, which has %" PRIu64, address,
                         m->lds.size);
  else if (place->element && from_scratch < m->dispatch->memory.spacing)
    where = arena_format(m->arena, "at byte %" PRIu64 " of its stack, which has %" PRIu64,
                         from_scratch / (4 * m->wave_size) * 4, w->scratch.size / m->wave_size);
  else
    where = sim_describe_address(&m->dispatch->memory, address);
  machine_fault(m, "%s %s %u bytes out of range: 0x%" PRIx64 " is %s", actor(m, place), verb, size, address,
                where);
}

void access_check_alignment(const machine *m, const access_place *place, unsigned alignment) {
  if (place->address % alignment)
    machine_fault(m, "%s uses the address 0x%" PRIx64 ", which is not aligned to %u", actor(m, place),
                  place->address, alignment);
}

/* ---- Who may see a store ---- */

static stream store_stream(const machine *m, const sim_region *region) {
  return region == &m->lds ? STREAM_LDS : counters_store_stream(m);
}

/* The stamp of a whole dword that the current step stores. No writer: the region keeps no stamps. */
static sim_stamp new_stamp(machine *m, const wave *w, sim_region *region) {
  if (region == &w->scratch || m->step->unit == UNIT_SCALAR_MEMORY || (m->step->inst.flags & ISA_GDS))
    return (sim_stamp){0};
  if (!region->stamps) region->stamps = arena_new(m->arena, sim_stamp, region->size / 4 + 1);
  /* An atomic that returns a value is complete when that arrives, which the wave checks itself. */
  uint32_t ticket = m->step->writes.count ? 0 : (uint32_t)w->counters.issued[store_stream(m, region)] + 1;
  return (sim_stamp){w->serial, 15, ticket};
}

static void stamp_store(machine *m, const wave *w, sim_region *region, uint64_t offset, unsigned size) {
  sim_stamp whole = new_stamp(m, w, region);
  if (!whole.writer) return;
  uint64_t bytes = low_bits(size) << offset % 4;
  for (sim_stamp *stamp = &region->stamps[offset / 4]; bytes; bytes >>= 4, stamp++) {
    unsigned earlier = stamp->writer == w->serial ? stamp->bytes : 0;
    *stamp = (sim_stamp){w->serial, (earlier | bytes) & 15, whole.ticket};
  }
}

void access_stamp_lanes(machine *m, const wave *w, sim_region *region, const uint32_t *offsets,
                        uint64_t lanes, unsigned dwords) {
  sim_stamp whole = new_stamp(m, w, region), *stamps = region->stamps;
  if (!whole.writer) return;
  const sim_stamp four[] = {whole, whole, whole, whole};
  if (dwords % 4)
    for (unsigned i = 0; i < dwords; i++) each_lane(lane, lanes) stamps[offsets[lane] / 4 + i] = whole;
  else
    each_lane(lane, lanes) {
      for (size_t i = 0; i < dwords; i += 4) memcpy(&stamps[offsets[lane] / 4 + i], four, sizeof four);
    }
}

/* The scalar cache does not see vector stores, so what this wave has stored may come back stale. */
static void poison_stale_bytes(const wave *w, const sim_region *region, uint64_t offset, unsigned size,
                               uint8_t *value, uint8_t *poison) {
  uint64_t fresh = w->counters.stores_before_invalidate;
  for (unsigned i = 0; i < size; i++) {
    const sim_stamp *stamp = &region->stamps[(offset + i) / 4];
    if (stamp->writer != w->serial || !(stamp->bytes >> (offset + i) % 4 & 1) || stamp->ticket < fresh)
      continue;
    value[i] = SIM_GARBAGE;
    poison[i] = 0xff;
  }
}

/* A barrier orders only the stores that were waited for. */
static void check_published(const machine *m, const wave *w, const sim_region *region, uint64_t offset,
                            unsigned size, unsigned lane) {
  stream in = store_stream(m, region);
  for (uint64_t dword = offset / 4; dword * 4 < offset + size; dword++) {
    const sim_stamp *stamp = &region->stamps[dword];
    uint32_t number = stamp->writer - m->waves[0].serial;
    if (number >= m->wave_count || number == w->number) continue;
    const wave *writer = &m->waves[number];
    if (stamp->ticket > writer->counters.done_at_barrier[in] &&
        stamp->ticket <= writer->counters.issued_at_barrier[in])
      machine_fault(m, "lane %u reads what wave %u stored without a wait before %s", lane, number,
                    machine_step_text(m, writer->barrier));
  }
}

static bool may_be_unpublished(const machine *m, const sim_region *region) {
  return region->stamps && m->barriers_passed && (region == &m->lds || m->group_spans_caches);
}

void access_check_published(const machine *m, const wave *w, const sim_region *region,
                            const uint32_t *offsets, uint64_t lanes, unsigned dwords) {
  if (!may_be_unpublished(m, region)) return;
  stream in = store_stream(m, region);
  bool all_waited = true;
  for (const wave *other = m->waves; other < m->waves + m->wave_count; other++)
    all_waited &= other->counters.done_at_barrier[in] == other->counters.issued_at_barrier[in];
  if (all_waited) return;
  each_lane(lane, lanes) check_published(m, w, region, offsets[lane], 4 * dwords, (unsigned)lane);
}

/* ---- Transfers ---- */

static void note_cost(machine *m, const access_place *place, uint64_t address, unsigned size) {
  if (place->in_lds)
    cost_touch_lds(m->cost, (uint32_t)address, size);
  else
    cost_touch_memory(m->cost, address, size, m->step->unit == UNIT_SCALAR_MEMORY);
}

static void read_piece(machine *m, wave *w, const access_place *place, uint64_t address, unsigned size,
                       uint8_t *value, uint8_t *poison) {
  sim_region *region = access_region(m, w, place, address);
  if (!region) out_of_range(m, w, place, address, size, "loads");
  note_cost(m, place, address, size);
  uint64_t offset = address - region->base;
  bool scalar = m->step->unit == UNIT_SCALAR_MEMORY;
  if (offset + size > region->size) {
    uint64_t end = region->base + region->size;
    if (address + size > align_up(end, scalar ? SCALAR_BLOCK : VECTOR_BLOCK) + (scalar ? SCALAR_BLOCK : 0))
      out_of_range(m, w, place, address, size, "loads");
    memset(value, SIM_GARBAGE, size);
    memset(poison, 0xff, size);
    size = (unsigned)(end - address);
  }
  if (size == 4)
    sim_region_read(region, offset, 4, value, poison);
  else if (size == 16)
    sim_region_read(region, offset, 16, value, poison);
  else
    sim_region_read(region, offset, size, value, poison);
  if (!region->stamps) return;
  if (scalar)
    poison_stale_bytes(w, region, offset, size, value, poison);
  else if (may_be_unpublished(m, region) && !(m->step->traits & ISA_ATOMIC))
    check_published(m, w, region, offset, size, place->lane);
}

static void write_piece(machine *m, wave *w, const access_place *place, uint64_t address, unsigned size,
                        const uint8_t *value, const uint8_t *poison) {
  sim_region *region = access_region(m, w, place, address);
  if (!region || address - region->base + size > region->size)
    out_of_range(m, w, place, address, size, "stores");
  if (!region->writable)
    machine_fault(m, "%s stores to %s, which is constant", actor(m, place), region->name);
  note_cost(m, place, address, size);
  uint64_t offset = address - region->base;
  if (size == 4)
    sim_region_write(region, offset, 4, value, poison);
  else if (size == 16)
    sim_region_write(region, offset, 16, value, poison);
  else
    sim_region_write(region, offset, size, value, poison);
  stamp_store(m, w, region, offset, size);
}

/* The length of the piece that starts `done` bytes into the access, and its address. */
static inline unsigned piece_at(const access_place *place, unsigned done, unsigned size, uint64_t *address) {
  *address = place->address + done;
  if (!place->element) return size - done;
  unsigned position = place->into_element + done;
  *address += (uint64_t)(position >> trailing_zeros(place->element)) * place->gap;
  return MIN(size - done, place->element - (position & (place->element - 1U)));
}

void access_read(machine *m, wave *w, const access_place *place, unsigned size, access_data *data) {
  data->value[0] = data->poison[0] = 0;
  if (place->out_of_range) memset(data, 0, sizeof *data);
  size -= place->out_of_range;
  uint64_t address;
  for (unsigned done = 0, length; done < size; done += length) {
    length = piece_at(place, done, size, &address);
    read_piece(m, w, place, address, length, (uint8_t *)data->value + done, (uint8_t *)data->poison + done);
  }
}

void access_write(machine *m, wave *w, const access_place *place, unsigned size, const access_data *data) {
  size -= place->out_of_range;
  uint64_t address;
  for (unsigned done = 0, length; done < size; done += length) {
    length = piece_at(place, done, size, &address);
    write_piece(m, w, place, address, length, (const uint8_t *)data->value + done,
                (const uint8_t *)data->poison + done);
  }
}
