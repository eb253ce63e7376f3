#include "ir/spelling.h"

#include "ir/intrinsic.h"

#define NAMES(...) {(const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))}

const ir_spelling ir_words = {
    .linkages = NAMES("internal", "external", "weak"),
    .visibilities = NAMES("default", "hidden", "protected"),
    .properties = NAMES("ssa", "abi", "legal_ops", "canonical_cfg", "uniformity", "machine_ops", "exec_masks",
                        "dword_values", "registers", "frame", "code", "waits", "hazard_fixes", "hints",
                        "bytes", "object", "scalar_operands", "lane_modes", "only_entries"),
    .banks = NAMES(NULL, "scalar", "vector", "accumulator"),
    .operand_flags = NAMES("fixed", "tied", "kill", "joined", "neg", "abs", "hi", "half_only"),
    .inst_flags = NAMES("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "nuw", "nsw", "exact",
                        "inbounds", "keep_denormals", "late_kill", "must_stay", "passes_m0"),
    .spaces = NAMES("flat", "global", "region", "local", "constant", "private", "constant32"),
    .orderings = NAMES(NULL, "relaxed", "acquire", "release", "acq_rel", "seq_cst"),
    .scopes = NAMES("thread", "wave", "group", "agent", "system"),
    .memory_flags = NAMES("volatile", "nontemporal", "invariant", "unclobbered", "one_space", "distinct",
                          "coarse_grained", "any_denormals"),
    .image_dims = NAMES("1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"),
    .image_variants = NAMES("lod", "lod_zero", "bias", "derivatives", "compare", "clamp", "offset", "gather",
                            "coarse", "query_lod", "samples", "status", "lod_warning", "ray"),
    .int_predicates = NAMES("eq", "ne", "ult", "uge", "ugt", "ule", "slt", "sge", "sgt", "sle"),
    .float_relations = NAMES("false", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq",
                             "ule", "ugt", "une", "uge", "true"),
    .atomics =
        NAMES("xchg", "add", "sub", "and", "nand", "or", "xor", "smin", "smax", "umin", "umax", "inc_wrap",
              "dec_wrap", "usub_cond", "usub_sat", "fadd", "fsub", "fmin", "fmax", "fminimum", "fmaximum"),
    .inputs = NAMES("local_id_x", "local_id_y", "local_id_z", "group_id_x", "group_id_y", "group_id_z",
                    "group_count_x", "group_count_y", "group_count_z", "global_size_x", "global_size_y",
                    "global_size_z", "local_size_x", "local_size_y", "local_size_z", "dispatch_ptr",
                    "queue_ptr", "kernarg_ptr", "implicitarg_ptr", "dispatch_id", "lds_kernel_id",
                    "static_lds_size", "wave_size"),
};

const ir_register_file ir_register_files[4] = {
    {"s", REG_SGPR0, REG_VCC - REG_SGPR0},
    {"v", REG_VGPR0, REG_AGPR0 - REG_VGPR0},
    {"a", REG_AGPR0, REG_COUNT - REG_AGPR0},
    {"r", 0, REG_NONE},
};

const ir_names *ir_imm_names(unsigned op) {
  switch (op) {
  case IR_ICMP: return &ir_words.int_predicates;
  case IR_FCMP: return &ir_words.float_relations;
  case IR_ATOMIC: return &ir_words.atomics;
  case IR_INPUT: return &ir_words.inputs;
  case IR_TARGET_PURE:
  case IR_TARGET_CONVERGENT:
  case IR_TARGET_EFFECT: return &ir_intrinsic_words;
  case IR_CAST_SPACE:
  case IR_APERTURE: return &ir_words.spaces;
  default: return NULL;
  }
}
