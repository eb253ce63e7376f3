/* What a chip has, and the sizes of operands that depend on more than the opcode. */
#include "gcn/isa/tables.h"

const char *isa_name(isa_op op) { return isa_names[op]; }

const char *isa_mnemonic(const chip *c, isa_op op) {
  unsigned mnemonic = c->isa->opcodes[op].mnemonic;
  return isa_names[mnemonic ? mnemonic : op];
}

static unsigned forms_of(const chip *c, isa_op op) { return c->isa ? c->isa->opcodes[op].forms : 0; }

bool isa_has(const chip *c, isa_op op) {
  return forms_of(c, op) & (1 << ISA_PLAIN | 1 << ISA_E32 | 1 << ISA_E64);
}

bool isa_has_form(const chip *c, isa_op op, isa_form form) {
  return form == ISA_PLAIN ? isa_has(c, op) : forms_of(c, op) >> form & 1;
}

bool isa_can_lead_dual(const chip *c, isa_op op) { return c->isa && c->isa->opcodes[op].leads_dual; }

bool isa_atomic_can_return(const chip *c, isa_op op) {
  bool float_add = op == ISA_GLOBAL_ATOMIC_ADD_F32 || op == ISA_GLOBAL_ATOMIC_PK_ADD_F16 ||
                   op == ISA_BUFFER_ATOMIC_ADD_F32 || op == ISA_BUFFER_ATOMIC_PK_ADD_F16;
  return isa_has(c, op) && isa_info_of(op)->def_count &&
         !(float_add && chip_has(c, FEATURE_FLOAT_ADD_NO_RETURN));
}

bool isa_takes_clamp(const chip *c, isa_op op, isa_form form) {
  const isa_info *info = isa_info_of(op);
  if (form == ISA_SDWA) return true;
  bool is_float = info->traits & ISA_TAKES_OMOD;

  return (info->traits & ISA_TAKES_CLAMP) && (is_float || chip_has(c, FEATURE_INTEGER_CLAMP));
}

/* Where only positive offsets work, the field is still signed if it is for another access of its encoding. */
bool isa_offset_is_signed(const chip *c, const isa_info *info) {
  if (info->format == ISA_SMEM) return c->offsets[ACCESS_SMEM].min < 0;
  return info->format >= ISA_FLAT && info->format != ISA_IMAGE &&
         (info->format <= ISA_SCRATCH || chip_has(c, FEATURE_CACHE_SCOPES));
}

static unsigned channel_dwords(const chip *c, unsigned channels, bool d16) {
  return d16 && chip_has(c, FEATURE_PACKED_D16) ? (channels + 1) / 2 : channels;
}

static unsigned data_dwords(const chip *c, const isa_inst *inst, const isa_operand_info *operand) {
  const isa_info *info = isa_info_of(inst->op);
  if (operand->dwords) return operand->dwords;
  if (info->format != ISA_IMAGE) return channel_dwords(c, info->channels, info->d16);
  unsigned channels = info->image & ISA_IMAGE_GATHER ? 4 : MAX(count_ones(inst->image.dmask), 1);
  return channel_dwords(c, channels, inst->flags & ISA_D16);
}

/* With repeated inputs, each half of a wave has all of both factors, and a result takes a dword an element.
 */
static unsigned matrix_dwords(const chip *c, unsigned wave_size, const isa_operand_info *operand,
                              bool is_factor) {
  if (!chip_has(c, FEATURE_WMMA_REPEATS_INPUTS)) return MAX(operand->wave32_dwords * 32U / wave_size, 1);
  return is_factor ? 2U * operand->wave32_dwords : 16 * 16 / wave_size;
}

unsigned isa_def_dwords(const chip *c, unsigned wave_size, const isa_inst *inst, unsigned index) {
  const isa_info *info = isa_info_of(inst->op);
  const isa_operand_info *def = &info->defs[index];
  if (def->wave32_dwords) return matrix_dwords(c, wave_size, def, false);
  if (def->type == ISA_MASK) return wave_size / 32;
  if (!isa_is_memory(info) || def->type == ISA_UNUSED) return def->dwords;
  if (inst->flags & ISA_TO_LDS) return 0;
  unsigned dwords = data_dwords(c, inst, def);
  if (info->format == ISA_IMAGE && (info->traits & ISA_COMPARE_SWAP)) dwords /= 2;
  return dwords + ((inst->flags & ISA_TFE) && !(info->image & ISA_IMAGE_BVH));
}

unsigned isa_src_dwords(const chip *c, unsigned wave_size, const isa_inst *inst, unsigned index) {
  const isa_info *info = isa_info_of(inst->op);
  const isa_operand_info *src = &info->srcs[index];
  if (src->dwords || src->type == ISA_UNUSED) return src->dwords;
  if (src->wave32_dwords) return matrix_dwords(c, wave_size, src, index < 2);
  if (src->type == ISA_MASK) return wave_size / 32;
  if (info->traits & ISA_MATRIX) {
    unsigned format = index ? inst->matrix.blgp : inst->matrix.cbsz;
    return format < 2 ? 8 : format < 4 ? 6 : 4; /* two formats of 8 bits, two of 6 and one of 4 */
  }
  if (index == ISA_DATA) return data_dwords(c, inst, src);
  if (index == ISA_BASE) return inst->flags & ISA_R128 ? 4 : 8;
  if (info->format == ISA_GLOBAL) return inst->srcs[ISA_BASE].kind == ISA_ABSENT ? 2 : 1;
  return inst->flags & ISA_ADDR64 ? 2 : count_ones(inst->flags & (ISA_OFFEN | ISA_IDXEN));
}

/* The node, the extent, the origin and direction, and then the inverse direction or the nodes' offsets. */
static isa_address_runs ray_runs(const isa_inst *inst) {
  if (inst->op == ISA_IMAGE_BVH_DUAL_INTERSECT_RAY) return (isa_address_runs){5, {2, 2, 3, 3, 2}};
  if (inst->op == ISA_IMAGE_BVH8_INTERSECT_RAY) return (isa_address_runs){5, {2, 2, 3, 3, 1}};
  uint8_t node = inst->op == ISA_IMAGE_BVH_INTERSECT_RAY ? 1 : 2;
  return (isa_address_runs){inst->flags & ISA_A16 ? 4 : 5, {node, 1, 3, 3, 3}};
}

static unsigned ray_dwords(const isa_inst *inst) {
  isa_address_runs runs = ray_runs(inst);
  unsigned dwords = 0;
  for (unsigned i = 0; i < runs.count; i++) dwords += runs.dwords[i];
  return dwords;
}

unsigned isa_image_address_dwords(const chip *c, const isa_inst *inst) {
  static const uint8_t coordinates_of_dim[8] = {1, 2, 3, 3, 2, 3, 3, 4};
  static const uint8_t slopes_of_dim[8] = {1, 2, 3, 2, 1, 2, 2, 2};
  unsigned traits = isa_info_of(inst->op)->image, dim = inst->image.dim % 8;
  if (traits & ISA_IMAGE_BVH) return ray_dwords(inst);
  if (traits & ISA_IMAGE_NO_COORDINATES) return 1;
  bool a16 = inst->flags & ISA_A16;
  unsigned coordinates = coordinates_of_dim[dim] + count_ones(traits & (ISA_IMAGE_LOD | ISA_IMAGE_CLAMP));
  unsigned dwords = a16 ? (coordinates + 1) / 2 : coordinates;
  dwords += count_ones(traits & (ISA_IMAGE_OFFSET | ISA_IMAGE_BIAS | ISA_IMAGE_COMPARE));
  if (traits & ISA_IMAGE_DERIVATIVES) {
    bool g16 = chip_has(c, FEATURE_IMAGE_G16) ? traits & ISA_IMAGE_G16 : a16;
    dwords += 2 * (g16 ? (slopes_of_dim[dim] + 1U) / 2 : slopes_of_dim[dim]);
  }
  return dwords;
}

static bool addresses_are_consecutive(const isa_inst *inst) {
  for (unsigned i = 1; i < inst->image.address_count; i++)
    if (inst->image.addresses[i] != inst->image.addresses[0] + i) return false;
  return true;
}

isa_address_runs isa_image_runs(const chip *c, const isa_inst *inst) {
  const isa_layout *layout = isa_layout_of(c, inst->op, ISA_PLAIN);
  unsigned dwords = inst->image.address_count;
  unsigned fixed_fields = count_ones(layout->masks[FIELD_MORE_ADDRESSES]) / 8;
  bool separate = (inst->flags & ISA_NSA) || !addresses_are_consecutive(inst);
  unsigned most = 1 + (fixed_fields ? fixed_fields : separate ? 4 * layout->masks[FIELD_ADDRESS_WORDS] : 0);
  if (most > 1 && (isa_info_of(inst->op)->image & ISA_IMAGE_BVH) && chip_has(c, FEATURE_PARTIAL_NSA))
    return ray_runs(inst);
  isa_address_runs runs = {.count = MAX(MIN(dwords, most), 1)};
  memset(runs.dwords, 1, sizeof runs.dwords);
  runs.dwords[runs.count - 1] = (uint8_t)(dwords - runs.count + 1);
  return runs;
}

/* A counter's bits need not be next to each other. */
static unsigned deposit(unsigned value, unsigned mask) {
  unsigned result = 0;
  for (; mask; mask &= mask - 1, value >>= 1) result |= value & 1 ? mask & -mask : 0;
  return result;
}

static unsigned extract(unsigned bits, unsigned mask) {
  unsigned value = 0;
  for (unsigned place = 1; mask; mask &= mask - 1, place <<= 1) value |= bits & mask & -mask ? place : 0;
  return value;
}

static unsigned pack_count(unsigned count, unsigned mask) {
  return count >> count_ones(mask) ? mask : deposit(count, mask);
}

static uint8_t unpack_count(unsigned imm, unsigned mask) {
  return (imm & mask) == mask ? ISA_NO_WAIT : (uint8_t)extract(imm, mask);
}

uint16_t isa_pack_waitcnt(const chip *c, isa_waitcnt counts) {
  const uint16_t *masks = c->isa->waitcnt_masks;
  return (uint16_t)(pack_count(counts.vm, masks[0]) | pack_count(counts.exp, masks[1]) |
                    pack_count(counts.lgkm, masks[2]));
}

isa_waitcnt isa_unpack_waitcnt(const chip *c, uint16_t imm) {
  const uint16_t *masks = c->isa->waitcnt_masks;
  return (isa_waitcnt){unpack_count(imm, masks[0]), unpack_count(imm, masks[1]), unpack_count(imm, masks[2])};
}
