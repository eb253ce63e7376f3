/* The built-in pipelines. A row gives a pass, the first of minimal, default and thorough that runs it, and
 * any settings of its options in each of the three. */
#include "api/back_end.h"

#include "abi/passes.h"
#include "expand/passes.h"
#include "gcn/edit.h"
#include "gcn/late/passes.h"
#include "gcn/machine.h"
#include "gcn/passes.h"
#include "ir/passes.h"
#include "opt/passes.h"
#include "r600/edit.h"
#include "r600/machine.h"
#include "r600/passes.h"

static const builtin_step gcn_steps[] = {
    {.pass = &inline_pass, .from = PIPELINE_DEFAULT},
    {.pass = &promote_allocas_pass, .from = PIPELINE_DEFAULT},
    {.pass = &unroll_pass, .from = PIPELINE_THOROUGH},
    {.pass = &simplify_pass, .from = PIPELINE_DEFAULT},
    {.pass = &lower_abi_pass, .from = PIPELINE_MINIMAL},
    {.pass = &match_addresses_pass, .from = PIPELINE_DEFAULT},
    {.pass = &mark_unclobbered_pass, .from = PIPELINE_DEFAULT},
    {.pass = &merge_memory_pass, .from = PIPELINE_DEFAULT},
    {.pass = &expand_pass, .from = PIPELINE_MINIMAL},
    {.pass = &hoist_pass, .from = PIPELINE_DEFAULT},
    {.pass = &simplify_pass, .from = PIPELINE_DEFAULT},
    {.pass = &if_convert_pass, .from = PIPELINE_DEFAULT},
    {.pass = &sink_pass, .from = PIPELINE_DEFAULT},
    {.pass = &gcn_lane_modes_pass, .from = PIPELINE_MINIMAL},
    {.pass = &canonical_cfg_pass, .from = PIPELINE_MINIMAL},
    {.pass = &uniformity_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_waterfall_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_select_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_exec_masks_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_flatten_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_schedule_pass, .from = PIPELINE_DEFAULT},
    {.pass = &gcn_allocate_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_tidy_pass, .from = PIPELINE_DEFAULT},
    {.pass = &gcn_frame_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_stream_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_shrink_pass, .from = PIPELINE_DEFAULT},
    {.pass = &gcn_dual_issue_pass, .from = PIPELINE_DEFAULT},
    {.pass = &gcn_waits_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_hazards_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_hints_pass, .from = PIPELINE_DEFAULT},
    {.pass = &gcn_encode_pass, .from = PIPELINE_MINIMAL},
    {.pass = &gcn_emit_pass, .from = PIPELINE_MINIMAL},
};

#define ALWAYS(settings) {settings, settings, settings}

static const builtin_step r600_steps[] = {
    {.pass = &inline_pass, .from = PIPELINE_MINIMAL, .settings = ALWAYS("everything=true")},
    {.pass = &r600_entries_pass, .from = PIPELINE_MINIMAL},
    {.pass = &promote_allocas_pass, .from = PIPELINE_DEFAULT, .settings = ALWAYS("indexed_cells=4")},
    {.pass = &unroll_pass, .from = PIPELINE_THOROUGH},
    {.pass = &simplify_pass, .from = PIPELINE_DEFAULT},
    {.pass = &lower_abi_pass, .from = PIPELINE_MINIMAL, .needs = IR_HAS_ONLY_ENTRIES},
    {.pass = &match_addresses_pass, .from = PIPELINE_DEFAULT, .settings = ALWAYS("reach=65535")},
    {.pass = &mark_unclobbered_pass, .from = PIPELINE_DEFAULT},
    {.pass = &merge_memory_pass,
     .from = PIPELINE_DEFAULT,
     .settings = ALWAYS("scalar_dwords=4 gap=2 padding=0")},
    {.pass = &expand_pass, .from = PIPELINE_MINIMAL, .needs = IR_HAS_ONLY_ENTRIES},
    {.pass = &hoist_pass, .from = PIPELINE_DEFAULT},
    {.pass = &simplify_pass, .from = PIPELINE_DEFAULT},
    {.pass = &if_convert_pass, .from = PIPELINE_DEFAULT, .settings = ALWAYS("cost=24 selects=4")},
    {.pass = &sink_pass, .from = PIPELINE_DEFAULT},
    {.pass = &canonical_cfg_pass, .from = PIPELINE_MINIMAL},
    {.pass = &r600_select_pass, .from = PIPELINE_MINIMAL},
    {.pass = &r600_schedule_pass, .from = PIPELINE_MINIMAL},
    {.pass = &r600_emit_pass, .from = PIPELINE_MINIMAL},
};

back_end back_end_for(const chip *target) {
  if (target->architecture == CHIP_R600)
    return (back_end){.passes = {r600_steps, COUNT_OF(r600_steps)},
                      .dialect = {r600_machine_op_name, target, R600_FIRST_ALU_OP + R600_OP_COUNT},
                      .machine_rules = &r600_machine_rules,
                      .result = r600_object};
  return (back_end){.passes = {gcn_steps, COUNT_OF(gcn_steps)},
                    .dialect = {gcn_op_name, target, IR_FIRST_MACHINE_OP + ISA_OP_COUNT},
                    .machine_rules = &gcn_machine_rules,
                    .result = gcn_object};
}
