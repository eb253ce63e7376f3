/* The pass that settles which lanes run, beyond what control flow says. */
#include "gcn/lane_modes.h"

#include "gcn/passes.h"
#include "ir/build.h"
#include "ir/intrinsic.h"

typedef struct survey {
  bool needs_helpers, tracks_life, has_strict_lanes;
  ir_inst *start;
} survey;

static bool reads_neighbours(const ir_inst *inst) {
  if (inst->op == IR_INTERPOLATE) return inst->imm >= IR_INTERP_LOAD;
  if (inst->op == IR_IN_LANES) return inst->imm == IR_LANES_HELPERS;
  return inst->op == IR_IMAGE_SAMPLE &&
         !(inst->image.variant & (IR_IMAGE_LOD | IR_IMAGE_LOD_ZERO | IR_IMAGE_DERIVATIVES));
}

static bool chooses_first_lanes(const ir_inst *inst) {
  return inst->op == IR_START_LANES ? inst->imm != IR_START_OF_CALLEE
                                    : inst->op == IR_TARGET_EFFECT && inst->imm == INTRINSIC_INIT_WHOLE_WAVE;
}

static survey take_survey(const ir_function *f) {
  survey found = {0};
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op < IR_IMAGE_SAMPLE) continue;
      found.needs_helpers |= reads_neighbours(inst);
      found.tracks_life |= inst->op == IR_KEEP_ALIVE || inst->op == IR_IS_ALIVE;
      found.has_strict_lanes |=
          inst->op == IR_SET_INACTIVE || (inst->op == IR_IN_LANES && inst->imm != IR_LANES_HELPERS);
      if (chooses_first_lanes(inst)) found.start = inst;
    }
  }
  found.needs_helpers &= !strcmp(f->signature->convention, "amdgpu_ps");
  return found;
}

/* The hardware leaves exec undefined in such a shader, so nothing may come before. */
static void move_to_start(ir_function *f, ir_inst *start) {
  ir_inst *params = f->blocks.at[0]->first;
  const ir_inst *def = start->src_count ? ir_def_of(f, ir_src(start, 0)) : NULL;
  if (start->block->index || (def && def != params))
    ir_fail(f, start, "exec can be initialised only in the first block, from a constant or an argument");
  ir_unlink(start);
  ir_insert(params->block, params->next, start);
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  survey found = take_survey(f);
  if (found.has_strict_lanes) gcn_lower_strict_lanes(f);
  if (found.needs_helpers || found.tracks_life) gcn_lower_pixel_lanes(c, f, found.needs_helpers);
  if (found.start) move_to_start(f, found.start);
}

const pass gcn_lane_modes_pass = {
    .name = "lane-modes",
    .description = "lower whole-quad and whole-wave modes, kill and demote",
    .needs = IR_HAS_ABI | IR_HAS_LEGAL_OPS,
    .refuses = IR_HAS_MACHINE_OPS | IR_HAS_LANE_MODES,
    .gives = IR_HAS_LANE_MODES,
    .breaks = IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY,
    .run_on_function = run,
};
