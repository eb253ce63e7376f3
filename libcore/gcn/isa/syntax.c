#include "gcn/isa/syntax.h"

const syntax_name syntax_flags[] = {{"idxen", ISA_IDXEN},
                                    {"offen", ISA_OFFEN},
                                    {"addr64", ISA_ADDR64},
                                    {"unorm", ISA_UNORM},
                                    {"r128", ISA_R128},
                                    {"a16", ISA_A16},
                                    {"lds", ISA_TO_LDS},
                                    {"tfe", ISA_TFE},
                                    {"lwe", ISA_LWE},
                                    {"da", ISA_ARRAY},
                                    {"d16", ISA_D16},
                                    {"gds", ISA_GDS},
                                    {"done", ISA_DONE},
                                    {"compr", ISA_COMPRESSED},
                                    {"vm", ISA_VALID_MASK},
                                    {"row_en", ISA_ROW},
                                    {"high", ISA_HIGH_ATTRIBUTE},
                                    {"clamp", ISA_CLAMP},
                                    {0}};

const syntax_name syntax_registers[] = {{"vcc_lo", REG_VCC},
                                        {"vcc_hi", REG_VCC + 1},
                                        {"exec_lo", REG_EXEC},
                                        {"exec_hi", REG_EXEC + 1},
                                        {"m0", REG_M0},
                                        {"null", REG_NULL},
                                        {"flat_scratch_lo", REG_FLAT_SCRATCH},
                                        {"flat_scratch_hi", REG_FLAT_SCRATCH + 1},
                                        {"xnack_mask_lo", REG_XNACK_MASK},
                                        {"xnack_mask_hi", REG_XNACK_MASK + 1},
                                        {"src_shared_base", REG_SHARED_BASE},
                                        {"src_shared_limit", REG_SHARED_LIMIT},
                                        {"src_private_base", REG_PRIVATE_BASE},
                                        {"src_private_limit", REG_PRIVATE_LIMIT},
                                        {"src_pops_exiting_wave_id", REG_POPS_EXITING_WAVE_ID},
                                        {"src_vccz", REG_VCCZ},
                                        {"src_execz", REG_EXECZ},
                                        {"src_scc", REG_SCC},
                                        {"src_lds_direct", REG_LDS_DIRECT},
                                        {0}};

const syntax_name syntax_register_pairs[] = {{"vcc", REG_VCC},
                                             {"exec", REG_EXEC},
                                             {"flat_scratch", REG_FLAT_SCRATCH},
                                             {"xnack_mask", REG_XNACK_MASK},
                                             {0}};

const char *const syntax_selects[] = {"DWORD", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1"};
const char *const syntax_dims[] = {"1D",       "2D",       "3D",      "CUBE",
                                   "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
const char *const syntax_scopes[] = {"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"};

const char *syntax_name_of(const syntax_name *names, uint32_t value) {
  while (names->name && names->value != value) names++;
  return names->name;
}

const syntax_name *syntax_cache_bits(const chip *c, const isa_info *info) {
  static const syntax_name plain[] = {
      {"glc", ISA_GLC}, {"slc", ISA_SLC}, {"dlc", ISA_DLC}, {"scc", ISA_SCC}, {0}};
  static const syntax_name scoped[] = {{"sc0", ISA_GLC}, {"nt", ISA_SLC}, {"sc1", ISA_SCC}, {0}};
  return chip_has(c, FEATURE_CACHE_SCOPE_BITS) && info->format != ISA_SMEM ? scoped : plain;
}

const char *syntax_hint(const isa_info *info, unsigned cache) {
  static const char *const loads[8] = {"TH_LOAD_RT",    "TH_LOAD_NT",    "TH_LOAD_HT",   "TH_LOAD_LU",
                                       "TH_LOAD_NT_RT", "TH_LOAD_RT_NT", "TH_LOAD_NT_HT"};
  static const char *const stores[8] = {"TH_STORE_RT",    "TH_STORE_NT",    "TH_STORE_HT",
                                        "TH_STORE_WB",    "TH_STORE_NT_RT", "TH_STORE_RT_NT",
                                        "TH_STORE_NT_HT", "TH_STORE_NT_WB"};
  static const char *const atomics[8] = {"TH_ATOMIC_RT",        "TH_ATOMIC_RETURN",     "TH_ATOMIC_NT",
                                         "TH_ATOMIC_NT_RETURN", "TH_ATOMIC_CASCADE_RT", NULL,
                                         "TH_ATOMIC_CASCADE_NT"};
  unsigned hint = cache & ISA_HINT_MASK;
  bool store = info->traits & ISA_STORES;
  if (info->traits & ISA_ATOMIC) return atomics[hint];
  if (cache == (ISA_HINT_LAST_USE | ISA_SCOPE_SYSTEM)) return store ? "TH_STORE_BYPASS" : "TH_LOAD_BYPASS";
  return store ? stores[hint] : loads[hint];
}

const syntax_dpp *syntax_next_dpp(const chip *c, const syntax_dpp *previous) {
  static const syntax_dpp runs[] = {
      {"row_shl", 0x101, 1, 15, true, true},        {"row_shr", 0x111, 1, 15, true, true},
      {"row_ror", 0x121, 1, 15, true, true},        {"wave_shl", 0x130, 1, 1, true, false},
      {"wave_rol", 0x134, 1, 1, true, false},       {"wave_shr", 0x138, 1, 1, true, false},
      {"wave_ror", 0x13c, 1, 1, true, false},       {"row_mirror", 0x140, 0, 0, true, true},
      {"row_half_mirror", 0x141, 0, 0, true, true}, {"row_bcast", 0x142, 15, 15, true, false},
      {"row_bcast", 0x143, 31, 31, true, false},    {"row_share", 0x150, 0, 15, false, true},
      {"row_xmask", 0x160, 0, 15, false, true},     {"row_newbcast", 0x150, 0, 15, false, false}};
  for (const syntax_dpp *run = previous ? previous + 1 : runs; run < runs + COUNT_OF(runs); run++) {
    if (chip_has(c, FEATURE_DPP_WAVE_SHIFTS) ? run->old : run->modern) return run;
    if (!run->old && !run->modern && chip_has(c, FEATURE_DPP_ROW_BROADCAST)) return run;
  }
  return NULL;
}

const syntax_dpp *syntax_dpp_of(const chip *c, unsigned control) {
  const syntax_dpp *run = syntax_next_dpp(c, NULL);
  while (run && control - run->first > (unsigned)(run->high - run->low)) run = syntax_next_dpp(c, run);
  return run;
}

bool isa_dpp_control_exists(const chip *c, unsigned control) {
  return control <= UINT8_MAX || syntax_dpp_of(c, control);
}

unsigned syntax_selector_count(const isa_info *info) {
  unsigned sources = isa_selectable_sources(info);
  return info->format == ISA_VOP3P || info->format == ISA_VOPC ? sources : sources + 1;
}

static void add(syntax_slots *slots, unsigned slot) { slots->at[slots->count++] = (uint8_t)slot; }

static void add_source(syntax_slots *slots, const isa_info *info, unsigned index) {
  if (info->srcs[index].type != ISA_UNUSED && !isa_is_tied_source(info, index)) add(slots, SLOT_SRC0 + index);
}

static void add_alu_slots(syntax_slots *slots, const chip *c, const isa_info *info) {
  bool immediate_first = info->immediate == ISA_IMM_HWREG && !info->def_count;
  if (immediate_first) add(slots, SLOT_IMMEDIATE);
  for (unsigned i = 0; isa_names_result(c, info) && i < info->def_count; i++) add(slots, SLOT_DEF0 + i);
  add_source(slots, info, 0);
  if (info->format == ISA_VINTRP) {
    if (info->immediate) add(slots, SLOT_IMMEDIATE);
    add(slots, SLOT_ATTRIBUTE);
  }
  for (unsigned i = 1; i < info->src_count; i++) add_source(slots, info, i);
  if (info->immediate && !immediate_first && info->format <= ISA_SOPP) add(slots, SLOT_IMMEDIATE);
}

static void add_scalar_memory_slots(syntax_slots *slots, const isa_info *info, isa_op op) {
  bool probe = op == ISA_S_ATC_PROBE || op == ISA_S_ATC_PROBE_BUFFER, prefetch = info->immediate && !probe;
  if (probe) add(slots, SLOT_IMMEDIATE);
  add_source(slots, info, ISA_BASE);
  if (prefetch) {
    add(slots, SLOT_OFFSET);
    add(slots, SLOT_SRC0 + ISA_OFFSET);
    add(slots, SLOT_IMMEDIATE);
  } else if (info->srcs[ISA_OFFSET].type != ISA_UNUSED) {
    add(slots, SLOT_SCALAR_OFFSET);
  }
}

static void add_memory_slots(syntax_slots *slots, const chip *c, isa_op op, bool returns) {
  const isa_info *info = isa_info_of(op);
  bool data_first = info->format == ISA_SMEM || info->format >= ISA_MUBUF;
  if (data_first && info->srcs[ISA_DATA].type != ISA_UNUSED)
    add(slots, SLOT_SRC0 + ISA_DATA);
  else if (info->def_count && (returns || !isa_may_return(info)))
    add(slots, SLOT_DEF0);
  if (info->format == ISA_SMEM) {
    add_scalar_memory_slots(slots, info, op);
    return;
  }
  if (info->format == ISA_IMAGE) add(slots, SLOT_IMAGE_ADDRESS);
  add_source(slots, info, ISA_ADDRESS);
  for (unsigned i = ISA_DATA; !data_first && i <= ISA_DATA2; i++)
    add_source(slots, info, isa_hardware_source(c, info, i));
  add_source(slots, info, ISA_BASE);
  add_source(slots, info, ISA_OFFSET);
}

syntax_slots syntax_slots_of(const chip *c, isa_op op, bool returns) {
  syntax_slots slots = {0};
  if (isa_is_memory(isa_info_of(op)))
    add_memory_slots(&slots, c, op, returns);
  else
    add_alu_slots(&slots, c, isa_info_of(op));
  if (op == ISA_LDS_PARAM_LOAD) add(&slots, SLOT_ATTRIBUTE);
  return slots;
}
