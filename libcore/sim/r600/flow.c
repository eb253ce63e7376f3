/* The control-flow program and its stack.
 *
 * A lane is active, or waits for one of three things: the pop of the branch that it failed, the end of the
 * iteration that it continued, or the end of the loop that it broke out of. */
#include "sim/r600/vliw.h"

static uint64_t lanes_of(const vliw_wave *w, const r600_cf *cf) {
  if (cf->whole_quad) return shader_whole_quads(w->active) & w->present;
  return cf->valid_pixel ? w->active & w->valid : w->active;
}

/* Once anything is pushed, all but Cayman also keep masks of their own on the stack. */
static unsigned pushes_held(const vliw *v, const vliw_wave *w) {
  if (!w->pushes || chip_has(v->chip, FEATURE_VLIW4)) return w->pushes;
  return w->pushes + (chip_has(v->chip, FEATURE_COMPUTE) ? 1 : 2);
}

/* A loop takes an entry, and the declared size counts four pushes to an entry on every chip. */
static void push(vliw *v, vliw_wave *w, bool is_loop) {
  vec_push(v->arena, w->stack, (stack_frame){w->active, is_loop, w->broken, w->continued});
  ++*(is_loop ? &w->loops : &w->pushes);
  unsigned entries = w->loops + (unsigned)divide_up(pushes_held(v, w), 4);
  if (entries > v->program->cf_stack_entries)
    vliw_fault(v, "the stack needs %u entries, and the program declares %u", entries,
               v->program->cf_stack_entries);
}

static const stack_frame *top_push(const vliw *v, const vliw_wave *w) {
  if (!w->stack.count || vec_last(w->stack).is_loop)
    vliw_fault(v, "nothing has been pushed that it could restore");
  return &vec_last(w->stack);
}

static void pop(const vliw *v, vliw_wave *w, unsigned count) {
  for (; count; count--, w->pushes--, w->stack.count--)
    w->active = top_push(v, w)->active & ~(w->broken | w->continued);
}

static void invert(const vliw *v, vliw_wave *w) {
  w->active = top_push(v, w)->active & ~(w->broken | w->continued | w->active);
}

static void jump_if_idle(const vliw *v, vliw_wave *w, const r600_cf *cf) {
  if (lanes_of(w, cf)) return;
  pop(v, w, cf->pop_count);
  w->pc = cf->address;
}

/* ---- Loops ---- */

static void start_loop(vliw *v, vliw_wave *w, const r600_cf *cf) {
  jump_if_idle(v, w, cf);
  if (w->pc != v->step->next || !w->active) return;
  push(v, w, true);
  w->broken = w->continued = 0;
}

static void end_loop(const vliw *v, vliw_wave *w, const r600_cf *cf) {
  if (!w->stack.count || !vec_last(w->stack).is_loop) vliw_fault(v, "the top of the stack is no loop");
  const stack_frame *loop = &vec_last(w->stack);
  w->continued = 0;
  w->active = loop->active & ~w->broken;
  if (lanes_of(w, cf)) {
    w->pc = cf->address;
    return;
  }
  w->active = loop->active;
  w->broken = loop->outer_broken;
  w->continued = loop->outer_continued;
  w->stack.count--;
  w->loops--;
}

/* Returns the depth of the loop's frame. */
static uint32_t leave_iteration(const vliw *v, vliw_wave *w, uint64_t lanes, bool breaks) {
  if (!w->loops) vliw_fault(v, "it is in no loop");
  *(breaks ? &w->broken : &w->continued) |= lanes;
  w->active &= ~lanes;
  uint32_t depth = w->stack.count;
  while (!w->stack.at[depth - 1].is_loop) depth--;
  return depth;
}

static void break_or_continue(const vliw *v, vliw_wave *w, const r600_cf *cf) {
  uint32_t depth = leave_iteration(v, w, w->active, cf->op == R600_CF_LOOP_BREAK);
  if (w->stack.at[depth - 1].active & ~(w->broken | w->continued)) return;
  pop(v, w, w->stack.count - depth);
  w->pc = cf->address;
}

/* ---- ALU clauses ---- */

static void check_stack_bugs(const vliw *v, const vliw_wave *w, r600_op op) {
  unsigned held = pushes_held(v, w), entry = v->chip->stack_entry_size;
  if (op == R600_CF_ALU_PUSH_BEFORE && chip_has(v->chip, FEATURE_VLIW4) && w->loops > 1)
    vliw_fault(v, "in nested loops, %s needs a PUSH and a plain clause instead", v->chip->name);
  bool affected = op == R600_CF_ALU_PUSH_BEFORE || op == R600_CF_ALU_ELSE_AFTER || op == R600_CF_ALU_BREAK ||
                  op == R600_CF_ALU_CONTINUE;
  if (affected && chip_has(v->chip, FEATURE_CF_ALU_BUG) && held >= entry && (held + 1) % entry <= 1)
    vliw_fault(v, "at this depth, %s corrupts its stack unless a plain clause is used", v->chip->name);
}

static void open_clause(vliw *v, vliw_wave *w, const r600_cf *cf) {
  clause_state *clause = &w->clause;
  check_stack_bugs(v, w, cf->op);
  if (cf->op == R600_CF_ALU_PUSH_BEFORE) push(v, w, false);
  memset(clause, 0, offsetof(clause_state, index));
  clause->open = true;
  clause->predicate = clause->lanes = lanes_of(w, cf);
  clause->next_active = w->active;
}

static void close_clause(const vliw *v, vliw_wave *w, const r600_cf *cf) {
  clause_state *clause = &w->clause;
  uint64_t failed = w->active & ~clause->next_active;
  clause->open = false;
  if (clause->queue_head != clause->queue_tail) vliw_fault(v, "the clause leaves values in the LDS queue");
  w->active &= ~failed;
  switch (cf->op) {
  case R600_CF_ALU:
  case R600_CF_ALU_PUSH_BEFORE: break;
  case R600_CF_ALU_POP_AFTER: pop(v, w, 1); break;
  case R600_CF_ALU_POP2_AFTER: pop(v, w, 2); break;
  case R600_CF_ALU_ELSE_AFTER: invert(v, w); break;
  case R600_CF_ALU_BREAK:
  case R600_CF_ALU_CONTINUE: leave_iteration(v, w, failed, cf->op == R600_CF_ALU_BREAK); break;
  default: vliw_fault(v, "the simulator does not have this instruction");
  }
}

/* False if it stops at a barrier. */
static bool run_alu_clause(vliw *v, vliw_wave *w, const vliw_step *s) {
  clause_state *clause = &w->clause;
  if (!clause->open) open_clause(v, w, &s->cf);
  while (clause->lanes && clause->next_group < s->groups.count && !w->at_barrier) {
    v->group = &s->groups.at[clause->next_group++];
    vliw_count_step(v, &v->dispatch->counters.vector_alu);
    vliw_run_group(v, w, v->group);
    vliw_time_group(v, w);
  }
  v->group = NULL;
  if (!w->at_barrier) close_clause(v, w, &s->cf);
  return !w->at_barrier;
}

/* ---- The rest ---- */

static void run_fetch_clause(vliw *v, vliw_wave *w, const vliw_step *s) {
  uint64_t lanes = lanes_of(w, &s->cf);
  unsigned longest = 0;
  vec_each(fetch, s->fetches) {
    v->fetch = fetch;
    vliw_count_step(v, &v->dispatch->counters.vector_memory);
    vliw_run_fetch(v, w, fetch, fetch->whole_quad ? shader_whole_quads(lanes) & w->present : lanes);
    unsigned latency = vliw_time_fetch(v);
    longest = MAX(longest, latency);
  }
  w->clock += longest;
  v->fetch = NULL;
}

static void end_program(const vliw *v, vliw_wave *w) {
  if (w->stack.count) vliw_fault(v, "the program ends with %u frames on its stack", w->stack.count);
  if (w->exported != w->exports_done) vliw_fault(v, "the last export of some type was no EXPORT_DONE");
  w->ended = true;
}

static void run_flow(vliw *v, vliw_wave *w, const r600_cf *cf) {
  if (cf->condition) vliw_fault(v, "the simulator has no boolean constants");
  switch (cf->op) {
  case R600_CF_NOP:
  case R600_CF_CALL_FS: break; /* the launch has put the vertex's inputs in place */
  case R600_CF_END: end_program(v, w); break;
  case R600_CF_WAIT_ACK:
    if (!cf->address) vliw_acknowledge(v, w);
    break;
  case R600_CF_JUMP: jump_if_idle(v, w, cf); break;
  case R600_CF_PUSH:
    /* Drivers aim it at the next instruction and pop later, whether a lane is active or not. */
    push(v, w, false);
    w->active = lanes_of(w, cf);
    if (cf->address != v->step->next) jump_if_idle(v, w, cf);
    break;
  case R600_CF_POP:
    pop(v, w, cf->pop_count);
    if (cf->valid_pixel) w->active &= w->valid;
    break;
  case R600_CF_ELSE:
    invert(v, w);
    jump_if_idle(v, w, cf);
    break;
  case R600_CF_LOOP_START_DX10: start_loop(v, w, cf); break;
  case R600_CF_LOOP_END: end_loop(v, w, cf); break;
  case R600_CF_LOOP_BREAK:
  case R600_CF_LOOP_CONTINUE: break_or_continue(v, w, cf); break;
  case R600_CF_MEM_SCRATCH: vliw_run_scratch(v, w, cf, lanes_of(w, cf)); break;
  case R600_CF_MEM_RAT:
  case R600_CF_MEM_RAT_CACHELESS: vliw_run_rat(v, w, cf, lanes_of(w, cf)); break;
  case R600_CF_EXPORT:
  case R600_CF_EXPORT_DONE: vliw_run_export(v, w, cf, lanes_of(w, cf) & w->valid); break;
  default: vliw_run_stream(v, w, cf, lanes_of(w, cf));
  }
}

void vliw_advance(vliw *v, vliw_wave *w) {
  const vliw_step *s = w->pc < v->code_slots ? v->steps[w->pc] : NULL;
  v->step = s = s ? s : vliw_decode(v, w->pc);
  sim_counters *counters = &v->dispatch->counters;
  r600_format format = r600_info_of(s->cf.op)->format;
  if (!w->clause.open)
    vliw_count_step(v, format == R600_FORMAT_FLOW     ? &counters->branches
                       : format >= R600_FORMAT_EXPORT ? &counters->vector_memory
                                                      : &counters->other);
  if (format == R600_FORMAT_ALU_CLAUSE && !run_alu_clause(v, w, s)) return;
  w->pc = s->next;
  if (format == R600_FORMAT_FETCH_CLAUSE) run_fetch_clause(v, w, s);
  if (format != R600_FORMAT_ALU_CLAUSE && format != R600_FORMAT_FETCH_CLAUSE) run_flow(v, w, &s->cf);
  if (s->cf.end_of_program && !w->ended) end_program(v, w);
  vliw_time_step(v, w);
}
