/* Makes a step of an instruction when a wave first reaches it. */
#include <inttypes.h>

#include "sim/gcn/machine.h"
#include "sim/gcn/scaled.h"

/* More than any image sample or matrix instruction names. */
enum { MOST_REGISTERS = 160 };

typedef struct register_collector {
  uint16_t at[MOST_REGISTERS];
  uint32_t count;
} register_collector;

static void collect(register_collector *list, unsigned reg, unsigned dwords) {
  bool constant = reg == REG_NULL || (reg >= REG_SHARED_BASE && reg <= REG_POPS_EXITING_WAVE_ID);
  while (!constant && dwords-- && list->count < MOST_REGISTERS) list->at[list->count++] = (uint16_t)reg++;
}

static void collect_operands(register_collector *list, const isa_operand *operands, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if (operands[i].kind == ISA_REGISTER) collect(list, operands[i].reg, operands[i].dwords);
}

static register_list finish_list(machine *m, const register_collector *from) {
  register_list list = {.at = arena_copy(m->arena, from->at, from->count * sizeof *from->at),
                        .count = from->count};
  for (unsigned i = 0; i < list.count; i++) {
    unsigned reg = list.at[i];
    machine_check_declared(m, reg);
    if (reg < SCALAR_FILE) *(reg < 64 ? &list.scalars.low : &list.scalars.high) |= 1ULL << reg % 64;
  }
  return list;
}

static void list_registers(machine *m, step *s) {
  const isa_inst *inst = &s->inst;
  unsigned mask_dwords = m->wave_size / 32;
  register_collector reads, writes;
  reads.count = writes.count = 0;
  collect_operands(&reads, inst->srcs, ISA_MAX_SRCS);
  collect_operands(&writes, inst->defs, ISA_MAX_DEFS);
  if (isa_info_of(inst->op)->format == ISA_IMAGE)
    for (unsigned i = 0; i < inst->image.address_count; i++) collect(&reads, inst->image.addresses[i], 1);
  if (s->traits & ISA_READS_VCC) collect(&reads, REG_VCC, mask_dwords);
  if (s->traits & ISA_READS_M0) collect(&reads, REG_M0, 1);
  if (s->traits & ISA_WRITES_EXEC) collect(&writes, REG_EXEC, mask_dwords);
  if (s->roles & ROLE_SWAP) {
    collect_operands(&reads, inst->defs, 1);
    collect_operands(&writes, inst->srcs, 1);
  }
  s->reads = finish_list(m, &reads);
  s->writes = finish_list(m, &writes);
  for (unsigned i = 0; i < READS_AT_ONCE; i++)
    s->first_reads[i] = i < reads.count ? reads.at[i] : READ_PADDING;
  for (unsigned i = 0; i < WRITES_AT_ONCE; i++)
    s->first_writes[i] = i < writes.count ? writes.at[i] : WRITE_PADDING;
}

void machine_check_declared(machine *m, unsigned reg) {
  if (reg >= REG_VGPR0) {
    bool accumulator = reg >= REG_AGPR0;
    unsigned declared = accumulator ? m->agprs : m->vgprs;
    if (reg - (accumulator ? REG_AGPR0 : REG_VGPR0) >= declared)
      machine_fault(m, "%s is past the %u that the kernel declares", machine_register_name(m, reg), declared);
    return;
  }
  bool vcc = reg == REG_VCC || reg == REG_VCC + 1,
       flat = reg == REG_FLAT_SCRATCH || reg == REG_FLAT_SCRATCH + 1;
  if (!m->sgprs || (reg > REG_VCC + 1 && !flat)) return;
  m->seen.vcc |= vcc;
  m->seen.flat_scratch |= flat;
  if (!vcc && !flat) m->seen.sgprs = MAX(m->seen.sgprs, reg + 1);
  unsigned needed = m->seen.sgprs + chip_extra_sgprs(m->chip, m->seen.vcc, m->seen.flat_scratch, false);
  if (needed > m->sgprs)
    machine_fault(m, "with %s the kernel uses %u SGPRs, which is past the %u that it declares",
                  machine_register_name(m, reg), needed, m->sgprs);
}

bool bind_from_rows(step *s, const step_row *rows) {
  const char *name = isa_name(s->inst.op);
  for (pattern_match match; rows->pattern; rows++) {
    if (!pattern_matches(rows->pattern, name, &match)) continue;
    s->execute = rows->execute;
    s->variant = rows->variant;
    return true;
  }
  return false;
}

static step_unit unit_of(const isa_info *info) {
  if (info->traits & (ISA_BRANCH | ISA_JUMP)) return UNIT_BRANCH;
  switch (info->format) {
  case ISA_SALU:
  case ISA_SOPK:
    return !info->def_count && (info->traits & ISA_SIDE_EFFECT) && !(info->traits & ISA_WRITES_MODE)
               ? UNIT_OTHER
               : UNIT_SCALAR;
  case ISA_VALU:
  case ISA_VOPC:
  case ISA_VINTRP:
  case ISA_VINTERP:
  case ISA_VOP3P: return UNIT_VECTOR;
  case ISA_SMEM: return UNIT_SCALAR_MEMORY;
  case ISA_DS: return UNIT_LDS;
  default: return info->format > ISA_DS ? UNIT_VECTOR_MEMORY : UNIT_OTHER;
  }
}

bool machine_bind(machine *m, step *s) {
  const isa_info *info = isa_info_of(s->inst.op);
  s->traits = info->traits;
  s->unit = unit_of(info);
  hazards_classify(m, s);
  timing_classify(m, s);
  switch (s->unit) {
  case UNIT_VECTOR:
    return bind_matrix(m, s) || bind_scaled_conversion(s) || bind_alu(m, s) || bind_lane_exchange(s) ||
           bind_control(m, s) || bind_graphics(s);
  case UNIT_SCALAR: return bind_alu(m, s) || bind_control(m, s);
  case UNIT_SCALAR_MEMORY: return bind_scalar_memory(s);
  case UNIT_LDS: return bind_global_share(s) || bind_vector_memory(m, s) || bind_lane_exchange(s);
  case UNIT_VECTOR_MEMORY: return info->format == ISA_IMAGE ? bind_image(m, s) : bind_vector_memory(m, s);
  default: return bind_control(m, s) || bind_graphics(s);
  }
}

/* The bytes of code from an address to the end of its section. */
static uint64_t code_left(const machine *m, uint64_t address) {
  const object *o = m->dispatch->object;
  for (uint32_t i = 0; i < o->sections.count; i++) {
    uint64_t offset = address - m->image.section_addresses[i];
    if (o->sections.at[i].kind == OBJECT_CODE && offset < o->sections.at[i].size)
      return o->sections.at[i].size - offset;
  }
  return 0;
}

static bool is_ordinary(const step *s) {
  bool is_short = s->reads.count <= READS_AT_ONCE && s->writes.count <= WRITES_AT_ONCE;
  return is_short && s->timing.is_plain && !s->has_hazards && !s->starts_hazard &&
         (s->plan_count || s->unit == UNIT_OTHER);
}

step *machine_decode(machine *m, uint64_t address) {
  uint64_t left = code_left(m, address), offset = address - m->image.base;
  if (!left || address % 4)
    machine_fault(m, "control passes to 0x%" PRIx64 ", which is no place in the code", address);
  step *s = machine_lines(m, sizeof *s);
  s->address = address;
  m->step = s;
  s->size = (uint8_t)isa_decode(m->chip, m->wave_size, m->image.bytes + offset, left, &s->inst);
  if (!s->size) machine_fault(m, "the bytes are no instruction of %s", m->chip->name);
  if (!machine_bind(m, s)) machine_fault(m, "the simulator does not have this instruction");
  list_registers(m, s);
  hazards_summarise(m, s);
  s->is_ordinary = is_ordinary(s);
  return m->steps[offset / 4] = s;
}
