/* Decodes a control-flow instruction with its clause, and checks the rules of the clause. */
#include "sim/r600/vliw.h"

void vliw_check_gpr(const vliw *v, unsigned gpr) {
  if (gpr >= v->gprs) vliw_fault(v, "T%u is past the %u registers that the program declares", gpr, v->gprs);
}

static void check_clause_range(const vliw *v, const vliw_step *s, uint32_t slots) {
  if ((uint64_t)s->cf.address + slots > v->code_slots) vliw_fault(v, "its clause lies outside the program");
}

static void decode_alu_clause(vliw *v, vliw_step *s) {
  check_clause_range(v, s, s->cf.count);
  for (uint32_t at = s->cf.address, end = at + s->cf.count; at < end;) {
    vliw_group group = {.address = at};
    unsigned size = r600_decode_group(v->chip, v->code + 8 * (size_t)at, 8 * (size_t)(end - at), &group.code);
    if (!size)
      vliw_fault(v, "the words at @%u are no group of %s that ends within the clause", at, v->chip->name);
    v->group = &group;
    if (!r600_group_slots(v->chip, &group.code, group.slots))
      vliw_fault(v, "the group does not fit the slots");
    for (unsigned i = 0; i < group.code.count; i++) {
      v->alu = &group.code.alus[i];
      group.meanings[i] = vliw_meaning(v, v->alu->op);
      if (!group.meanings[i]) vliw_fault(v, "the simulator does not have this instruction");
    }
    vliw_check_group(v, s, &group);
    v->group = NULL;
    v->alu = NULL;
    vec_push(v->arena, s->groups, group);
    at += size / 8;
  }
}

static unsigned channels_in(const uint8_t swizzle[CHANNELS], unsigned count) {
  unsigned channels = 0;
  for (unsigned i = 0; i < count; i++) channels |= swizzle[i] < CHANNELS ? 1U << swizzle[i] : 0;
  return channels;
}

/* The fetches of a clause are all in flight together. */
static void check_independent(const vliw *v, const vliw_step *s, const r600_fetch *fetch) {
  r600_format format = r600_info_of(fetch->op)->format;
  unsigned read = channels_in(fetch->src_swizzle, format == R600_FORMAT_TEXTURE ? CHANNELS : 1);
  if (format == R600_FORMAT_MEMORY_READ && !fetch->indexed) return;
  vliw_check_gpr(v, fetch->src_gpr);
  for (const r600_fetch *earlier = s->fetches.at; earlier < fetch; earlier++)
    for (unsigned channel = 0; earlier->dst_gpr == fetch->src_gpr && channel < CHANNELS; channel++)
      if (earlier->dst_swizzle[channel] != R600_SWIZZLE_MASKED && (read >> channel & 1))
        vliw_fault(v, "its address comes from a fetch of the same clause");
}

static void decode_fetch_clause(vliw *v, vliw_step *s) {
  const r600_cf *cf = &s->cf;
  bool vertex_cache = cf->op == R600_CF_VC || cf->op == R600_CF_VC_ACK;
  check_clause_range(v, s, 2U * cf->count);
  if (cf->address % 2) vliw_fault(v, "its clause is not aligned to 16 bytes");
  if (cf->count > v->chip->max_fetches)
    vliw_fault(v, "a clause has at most %u fetches", v->chip->max_fetches);
  if (vertex_cache && !chip_has(v->chip, FEATURE_VERTEX_CACHE))
    vliw_fault(v, "%s has no vertex cache", v->chip->name);
  vec_reserve(v->arena, s->fetches, cf->count);
  for (uint32_t at = cf->address; s->fetches.count < cf->count; at += 2) {
    r600_fetch *fetch = &s->fetches.at[s->fetches.count++];
    if (!r600_decode_fetch(v->chip, v->code + 8 * (size_t)at, 16, fetch))
      vliw_fault(v, "the words at @%u are no fetch of %s", at, v->chip->name);
    v->fetch = fetch;
    if (vertex_cache && r600_info_of(fetch->op)->format == R600_FORMAT_TEXTURE)
      vliw_fault(v, "the vertex cache cannot fetch from a texture");
    if (fetch->src_relative || fetch->dst_relative || fetch->resource_index_mode || fetch->sampler_index_mode)
      vliw_fault(v, "the simulator has no loop index and no resource index");
    check_independent(v, s, fetch);
    v->fetch = NULL;
  }
}

static void decode_cf(const vliw *v, uint32_t address, r600_cf *cf) {
  if (address >= v->code_slots) vliw_fault(v, "control passes to @%u, outside the program", address);
  if (!r600_decode_cf(v->chip, v->code + 8 * (size_t)address, 8, cf))
    vliw_fault(v, "control passes to @%u, which is no control-flow instruction of %s", address,
               v->chip->name);
}

const vliw_step *vliw_decode(vliw *v, uint32_t address) {
  vliw_step *s = arena_new(v->arena, vliw_step, 1);
  s->address = address;
  s->next = address + 1;
  decode_cf(v, address, &s->cf);
  v->step = s;
  if (s->cf.op == R600_CF_ALU_EXTENDED) {
    memcpy(&s->windows[2], s->cf.kcache, sizeof s->cf.kcache);
    decode_cf(v, s->next++, &s->cf);
    if (r600_info_of(s->cf.op)->format != R600_FORMAT_ALU_CLAUSE)
      vliw_fault(v, "an extension must precede an ALU clause");
  }
  memcpy(s->windows, s->cf.kcache, sizeof s->cf.kcache);
  if (r600_info_of(s->cf.op)->format == R600_FORMAT_ALU_CLAUSE) decode_alu_clause(v, s);
  if (r600_info_of(s->cf.op)->format == R600_FORMAT_FETCH_CLAUSE) decode_fetch_clause(v, s);
  return v->steps[address] = s;
}
