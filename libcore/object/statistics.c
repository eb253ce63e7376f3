/* What a function's instructions say about it. */
#include "gcn/isa/isa.h"
#include "object/internal.h"

typedef struct code_walk {
  const object *o;
  const object_function *f;
  const uint8_t *at, *end;
  isa_inst inst;
} code_walk;

static code_walk walk_code(const object *o, const object_function *f) {
  const uint8_t *code = o->sections.at[o->symbols.at[f->symbol].section].bytes + object_code_offset(o, f);
  return (code_walk){.o = o, .f = f, .at = code, .end = code + object_code_size(o, f)};
}

/* Words that are no instruction are passed over. */
static bool next_instruction(code_walk *walk) {
  while (walk->end - walk->at >= 4) {
    unsigned size =
        isa_decode(walk->o->chip, walk->f->wave_size, walk->at, (size_t)(walk->end - walk->at), &walk->inst);
    walk->at += size ? size : 4;
    if (size) return true;
  }
  return false;
}

static void note_register(object_resources *used, unsigned reg, unsigned dwords) {
  if (reg >= REG_VGPR0 && reg < REG_AGPR0) used->vgprs = MAX(used->vgprs, reg + dwords - REG_VGPR0);
  if (reg >= REG_AGPR0) used->agprs = MAX(used->agprs, reg + dwords - REG_AGPR0);
  if (reg < REG_VCC) used->sgprs = MAX(used->sgprs, reg + dwords);
  used->uses_vcc |= (reg & ~1U) == REG_VCC;
  used->uses_flat_scratch |= (reg & ~1U) == REG_FLAT_SCRATCH;
}

static void note_operands(object_resources *used, const isa_operand *operands, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if (operands[i].kind == ISA_REGISTER) note_register(used, operands[i].reg, operands[i].dwords);
}

/* The size of a frame cannot be told from the code, only that there may be one. */
object_resources object_scan_resources(const object *o, const object_function *f, bool *calls) {
  object_resources used = {0};
  *calls = false;
  if (object_is_r600(o)) return f->total;
  unsigned jumps = 0;
  bool takes_addresses = false;
  for (code_walk walk = walk_code(o, f); next_instruction(&walk);) {
    const isa_inst *inst = &walk.inst;
    const isa_info *info = isa_info_of(inst->op);
    note_operands(&used, inst->defs, ISA_MAX_DEFS);
    note_operands(&used, inst->srcs, ISA_MAX_SRCS);
    for (unsigned i = 0; info->format == ISA_IMAGE && i < inst->image.address_count; i++)
      note_register(&used, inst->image.addresses[i], 1);
    used.uses_vcc |= (info->traits & ISA_READS_VCC) != 0;
    used.dynamic_stack |=
        info->format == ISA_SCRATCH || info->format == ISA_MUBUF || info->format == ISA_FLAT;
    takes_addresses |= inst->op == ISA_S_GETPC_B64 || inst->op == ISA_S_SWAPPC_B64;
    jumps += (info->traits & ISA_JUMP) != 0;
  }
  *calls = jumps && (takes_addresses || jumps > 1 || f->is_kernel);
  return used;
}

/* Null for a hint. */
static uint32_t *counter_for_padding(object_statistics *stats, isa_op op, bool *is_padding) {
  *is_padding = true;
  if (op == ISA_S_NOP) return &stats->nops;
  if (!strncmp(isa_name(op), "s_wait", strlen("s_wait"))) return &stats->waits;
  *is_padding = op == ISA_S_DELAY_ALU || op == ISA_S_CLAUSE || op == ISA_S_CODE_END ||
                op == ISA_S_SET_INST_PREFETCH_DISTANCE;
  return NULL;
}

static uint32_t *counter_for_unit(object_statistics *stats, const isa_info *info) {
  if (info->traits & (ISA_BRANCH | ISA_JUMP)) return &stats->branches;
  switch ((isa_format)info->format) {
  case ISA_SALU:
  case ISA_SOPK:
  case ISA_SOPP: return &stats->scalar_alu;
  case ISA_VALU:
  case ISA_VOPC:
  case ISA_VOP3P:
  case ISA_VINTRP:
  case ISA_VINTERP: return &stats->vector_alu;
  case ISA_SMEM: return &stats->scalar_memory;
  case ISA_LDSDIR:
  case ISA_DS: return &stats->local_memory;
  default: return &stats->vector_memory;
  }
}

static void count_instructions(const object *o, const object_function *f, object_statistics *stats) {
  for (code_walk walk = walk_code(o, f); next_instruction(&walk);) {
    bool is_padding;
    uint32_t *counter = counter_for_padding(stats, walk.inst.op, &is_padding);
    if (!is_padding) counter = counter_for_unit(stats, isa_info_of(walk.inst.op));
    if (counter) ++*counter;
    stats->instructions += !is_padding;
    const isa_info *info = isa_info_of(walk.inst.op);
    stats->transcendentals += counter == &stats->vector_alu && (info->traits & ISA_TRANSCENDENTAL);
    stats->images += info->format == ISA_IMAGE;
    stats->exports += info->format == ISA_EXPORT;
    stats->dual_issues += walk.inst.form == ISA_DUAL;
  }
}

object_statistics object_measure(const object *o, const object_function *f) {
  bool calls;
  object_resources total = f->is_kernel || f->described ? f->total : object_scan_resources(o, f, &calls);
  object_statistics stats = {.code_bytes = (uint32_t)object_code_size(o, f),
                             .vgprs = total.vgprs,
                             .sgprs = object_allocated_sgprs(o, &total),
                             .scratch_bytes = total.stack_bytes,
                             .lds_bytes = total.lds_bytes,
                             .wave_size = f->wave_size,
                             .vgpr_spills = f->vgpr_spills,
                             .sgpr_spills = f->sgpr_spills,
                             .cf_stack_entries = f->cf_stack_entries};
  stats.waves = MIN(chip_waves_with_vgprs(o->chip, f->wave_size, stats.vgprs),
                    chip_waves_with_sgprs(o->chip, stats.sgprs));
  if (f->max_group_size && stats.lds_bytes)
    stats.waves =
        MIN(stats.waves, chip_waves_with_lds(o->chip, f->wave_size, stats.lds_bytes, f->max_group_size));
  if (object_is_r600(o))
    object_count_r600(o, walk_code(o, f).at, object_code_size(o, f), &stats);
  else
    count_instructions(o, f, &stats);
  return stats;
}
