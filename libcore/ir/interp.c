/* Runs the work-items of each group in turn.
 *
 * A work-item runs alone until it meets a barrier or a lane operation. The lanes of a wave that wait at the
 * earliest place in the program are the active ones there. Where there are lane operations, they also wait
 * at back edges, so that none runs ahead into a loop's next turn. */
#include <stdarg.h>
#include <stdio.h>

#include "ir/interp_state.h"

void interp_fail(const interp *m, const char *format, ...) {
  char cause[256];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  const uint32_t *id = m->item->id;
  const uint64_t *group = &m->inputs[IR_INPUT_GROUP_ID_X];
  const ir_inst *inst = m->frame->inst;
  ir_fail(m->frame->f, inst, "%s, at '%s' in work-item (%u, %u, %u) of group (%u, %u, %u)", cause,
          ir_generic_ops[inst->op].name, id[0], id[1], id[2], (unsigned)group[0], (unsigned)group[1],
          (unsigned)group[2]);
}

static int compare_places(const interp_item *a, const interp_item *b) {
  uint32_t depth = MIN(a->storage->frames.count, b->storage->frames.count);
  for (uint32_t i = 0; i < depth; i++) {
    const interp_frame *x = &a->storage->frames.at[i];
    const interp_frame *y = &b->storage->frames.at[i];
    if (x->f != y->f) return x->f->symbol < y->f->symbol ? -1 : 1;
    if (x->inst->block != y->inst->block) return x->inst->block->index < y->inst->block->index ? -1 : 1;
    if (x->position != y->position) return x->position < y->position ? -1 : 1;
  }
  return 0;
}

static uint64_t earliest_lanes(const interp_item *lanes, unsigned count) {
  uint64_t active = 0;
  for (unsigned i = 0; i < count; i++) {
    if (lanes[i].status != ITEM_AT_WAVE_STEP) continue;
    int order = active ? compare_places(&lanes[i], &lanes[trailing_zeros(active)]) : -1;
    if (order <= 0) active = (order ? 0 : active) | 1ULL << i;
  }
  return active;
}

static const uint64_t *source_in_lane(interp *m, interp_item *lane, unsigned i) {
  interp_switch_to(m, lane);
  return interp_source(m, i);
}

static void run_lane_op(interp *m, interp_item *lanes, uint64_t active) {
  interp_item *first = &lanes[trailing_zeros(active)];
  interp_switch_to(m, first);
  const ir_inst *inst = m->frame->inst;
  if (ir_traits(inst) & IR_TERMINATOR) return;
  size_t size = sizeof(uint64_t) * interp_words(interp_bits(m, ir_def(inst, 0)));
  unsigned named = inst->src_count > 1 ? interp_source(m, 1)[0] % m->wave_size : first->lane;
  uint64_t *shared = memset(m->temporaries[0], 0, size);
  if (inst->op == IR_BALLOT) {
    for (uint64_t left = active; left; left &= left - 1)
      shared[0] |= source_in_lane(m, &lanes[trailing_zeros(left)], 0)[0] << trailing_zeros(left);
    shared[0] &= low_bits(interp_bits(m, ir_def(inst, 0)));
  } else if (inst->op != IR_READ_LANE) {
    memcpy(shared, interp_source(m, 0), size);
  } else if (active >> named & 1) { /* an inactive lane gives any value */
    memcpy(shared, source_in_lane(m, &lanes[named], 0), size);
  }
  for (uint64_t left = active; left; left &= left - 1) {
    interp_switch_to(m, &lanes[trailing_zeros(left)]);
    bool keeps = inst->op == IR_WRITE_LANE && m->item->lane != named;
    memcpy(interp_value(m, ir_def(inst, 0)), keeps ? interp_source(m, 2) : shared, size);
  }
}

/* Until each lane has ended or is at a barrier. */
static void run_wave(interp *m, interp_item *lanes, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    if (lanes[i].status == ITEM_DONE) continue;
    if (lanes[i].status == ITEM_READY) {
      interp_start(m, &lanes[i]);
    } else {
      interp_switch_to(m, &lanes[i]);
      interp_resume(m);
    }
    interp_run(m);
  }
  for (uint64_t active; (active = earliest_lanes(lanes, count));) {
    run_lane_op(m, lanes, active);
    for (; active; active &= active - 1) {
      interp_switch_to(m, &lanes[trailing_zeros(active)]);
      interp_resume(m);
      interp_run(m);
    }
  }
}

static void run_group(interp *m, interp_item *items) {
  uint32_t size[3];
  for (unsigned d = 0; d < 3; d++)
    size[d] =
        (uint32_t)MIN(m->group_size[d], m->grid[d] - m->inputs[IR_INPUT_GROUP_ID_X + d] * m->group_size[d]);
  uint32_t count = size[0] * size[1] * size[2];
  for (uint32_t i = 0; i < count; i++)
    items[i] = (interp_item){.id = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]},
                             .lane = i % m->wave_size};
  vec_each(object, m->local) memset(object->bytes, 0, object->size);
  uint64_t limit = m->launch->step_limit ? m->launch->step_limit : SIM_DEFAULT_STEP_LIMIT;
  m->step_limit = m->steps + MIN(limit, UINT64_MAX - m->steps);
  for (bool waiting = true; waiting;) {
    for (uint32_t i = 0; i < count; i += m->wave_size) run_wave(m, items + i, MIN(m->wave_size, count - i));
    waiting = false;
    for (uint32_t i = 0; i < count; i++) waiting |= items[i].status != ITEM_DONE;
  }
}

static const ir_function *find_kernel(job *j, const ir_module *module, const char *name) {
  vec_each(symbol, module->symbols) {
    const ir_function *f = symbol->function;
    if (f && f->is_entry && f->blocks.count && !strcmp(symbol->name, name)) return f;
  }
  job_fail(j, "there is no kernel named '%s'", name);
}

static void survey_function(interp *m, const ir_function *f) {
  if (f->properties & (IR_HAS_ABI | IR_HAS_MACHINE_OPS))
    ir_fail(f, NULL, "the interpreter cannot run code whose ABI is lowered");
  ir_each_block(block, f) {
    ir_each_inst(inst, block) m->has_lane_ops |= inst->op >= IR_READ_FIRST_LANE && inst->op <= IR_BALLOT;
  }
}

uint64_t ir_interpret(job *j, const ir_module *module, const char *kernel, const sim_launch *launch,
                      unsigned wave_size) {
  job_check(j, wave_size == 32 || wave_size == 64);
  interp *m = arena_new(&j->arena, interp, 1);
  m->job = j;
  m->module = module;
  m->kernel = find_kernel(j, module, kernel);
  m->launch = launch;
  m->wave_size = wave_size;
  m->layouts = arena_new(&j->arena, interp_layout, module->symbols.count);
  vec_each(symbol, module->symbols) {
    if (symbol->function) survey_function(m, symbol->function);
  }
  interp_prepare(m);
  interp_item *items =
      arena_array(&j->arena, interp_item, m->group_size[0] * m->group_size[1] * m->group_size[2]);
  uint64_t *id = &m->inputs[IR_INPUT_GROUP_ID_X];
  const uint64_t *count = &m->inputs[IR_INPUT_GROUP_COUNT_X];
  for (id[2] = 0; id[2] < count[2]; id[2]++) {
    for (id[1] = 0; id[1] < count[1]; id[1]++) {
      for (id[0] = 0; id[0] < count[0]; id[0]++) run_group(m, items);
    }
  }
  return m->steps;
}
