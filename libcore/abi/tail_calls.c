/* Decides which calls become jumps. A jump gives up the caller's frame, so the callee must keep all that the
 * caller promised. It also takes the whole wave. That is certain at a function's only exit; at one of
 * several, the selector sees whether other lanes are waiting. */
#include "abi/lower.h"
#include "ir/cfg.h"

static bool is_subset(const regset *part, const regset *whole) {
  regset rest = *part;
  regset_subtract(&rest, whole);
  return regset_next(&rest, 0) == REG_COUNT;
}

static bool is_last_action(const ir_function *f, const ir_inst *inst) {
  const ir_inst *next = inst->next;
  if ((next->op != IR_RETURN && next->op != IR_UNREACHABLE) || next->src_count != inst->def_count)
    return false;
  for (unsigned i = 0; i < inst->def_count; i++)
    if (ir_resolve(f, ir_src(next, i)) != ir_def(inst, i)) return false;
  return true;
}

static bool same_results(const abi_transfer *a, const abi_transfer *b) {
  if (a->pieces.count != b->pieces.count || a->places.count != b->places.count) return false;
  for (uint32_t i = 0; i < a->pieces.count; i++) {
    const abi_piece *x = &a->pieces.at[i], *y = &b->pieces.at[i];
    const abi_place *p = &a->places.at[x->place], *q = &b->places.at[y->place];
    if (x->leaf != y->leaf || x->offset != y->offset || x->bits != y->bits || x->shift != y->shift ||
        x->extension != y->extension || p->carrier != q->carrier || p->reg != q->reg)
      return false;
  }
  return true;
}

static bool points_into_frame(const abi_layout *layout) {
  vec_each(value, layout->arguments.values) {
    if (value->passing != ABI_DIRECT || value->role == ABI_RESULT_ADDRESS || value->role == ABI_VARIADIC_LIST)
      return true;
  }
  return false;
}

static bool has_result_address(const abi_layout *layout) {
  return layout->arguments.values.count && layout->arguments.values.at[0].role == ABI_RESULT_ADDRESS;
}

static bool arguments_fit(const abi_layout *own, const abi_site *site) {
  const abi_layout *callee = site->inst->call->layout;
  regset restored = callee->exit == ABI_EXIT_RETURN ? own->preserved : own->reserved;
  regset_intersect(&restored, &callee->arguments.registers);
  return !points_into_frame(callee) && callee->lane_register == REG_NONE &&
         regset_next(&restored, 0) == REG_COUNT &&
         (!callee->stack_bytes || (site->callee && callee->stack_bytes <= own->stack_bytes));
}

static bool can_return_for(const abi_layout *own, const abi_layout *callee) {
  return own->exit == ABI_EXIT_RETURN && own->return_address == callee->return_address &&
         own->waiter == callee->waiter && is_subset(&own->preserved, &callee->preserved) &&
         !has_result_address(own) && same_results(&own->results, &callee->results);
}

/* Control never comes back from such a callee, so only a jump can reach it. */
static void check_handover(const abi_node *node, const abi_site *site) {
  const abi_layout *own = node->layout, *callee = site->inst->call->layout;
  const char *cause = NULL;
  if (callee->exit == ABI_EXIT_FALL_THROUGH)
    cause = "no function can call one that has it";
  else if (own->exit != ABI_EXIT_END && own->exit != ABI_EXIT_JUMP)
    cause = "only a function that never returns can call one that has it";
  else if (!is_last_action(node->f, site->inst))
    cause = "the call must come directly before an exit of the caller";
  else if (!arguments_fit(own, site) || (node->f->slots.count && !site->inst->call->tail))
    cause = "the call must be a tail call that passes everything in registers";
  if (cause)
    ir_fail(node->f, site->inst, "convention '%s': exit: is '%s', so %s", callee->name,
            abi_exit_names[callee->exit], cause);
}

/* Whether the call can lead back to its caller. Code that is out of sight can lead anywhere. */
static bool may_recur(const abi_lowering *l, const abi_site *site) {
  const ir_module *module = l->f->module;
  if (ir_attribute_value(&l->f->attributes, "norecurse")) return false;
  bool *seen = arena_new(ir_scratch(l->f), bool, module->symbols.count);
  abi_node_vec work = {0};
  vec_push(ir_scratch(l->f), work, site->callee);
  while (work.count) {
    const abi_node *node = vec_pop(work);
    if (!node || node == l->node || !abi_has_body(node)) return true;
    if (seen[node->f->symbol]) continue;
    seen[node->f->symbol] = true;
    vec_each(callee, node->callees) vec_push(ir_scratch(l->f), work, *callee);
  }
  return false;
}

/* Only the depth of the stack tells a jump from a call, so `must_tail` stays only where that has no bound. */
static bool settle_required_jump(const abi_lowering *l, const abi_site *site, bool can_jump) {
  ir_call *call = site->inst->call;
  if (call->signature->variadic)
    ir_fail(l->f, site->inst, "a musttail call that hands on variadic arguments is not supported");
  call->must_tail = may_recur(l, site);
  if (call->must_tail && !can_jump)
    ir_fail(l->f, site->inst,
            "a musttail call cannot be a jump: it passes memory of the caller's frame, or the two functions "
            "return or preserve differently");
  /* Without arguments on the stack, the selector can still make it a call. */
  return can_jump && (call->must_tail || l->node->exit_count == 1 || !call->layout->stack_bytes);
}

static bool becomes_jump(const abi_lowering *l, const abi_site *site) {
  const abi_layout *own = l->node->layout;
  const ir_call *call = site->inst->call;
  if (call->layout->exit != ABI_EXIT_RETURN) {
    check_handover(l->node, site);
    return true;
  }
  if (!call->tail && !call->must_tail) return false;
  bool can_jump =
      is_last_action(l->f, site->inst) && can_return_for(own, call->layout) && arguments_fit(own, site);
  return call->must_tail ? settle_required_jump(l, site, can_jump) : can_jump && l->node->exit_count == 1;
}

void abi_choose_tail_calls(abi_lowering *l) {
  vec_each(site, l->node->sites) {
    ir_call *call = site->inst->call;
    call->tail = becomes_jump(l, site);
    l->overwrites_incoming |= call->tail && call->layout->stack_bytes;
  }
}

static bool calls_itself_last(const ir_function *f, const ir_inst *inst) {
  if (!inst || inst->op != IR_CALL || !inst->call->must_tail || inst->call->callee != f->symbol + 1)
    return false;
  for (uint32_t i = 0; i < f->signature->param_count; i++) {
    if (f->signature->params[i].flags & IR_PARAM_BYVAL) return false;
  }
  return !f->signature->variadic && is_last_action(f, inst);
}

/* The parameters become phis of a new block behind the entry, with `back_edges` sources left empty. */
static ir_block *make_loop_header(ir_function *f, unsigned back_edges, ir_inst **phis) {
  ir_builder b = ir_at_end(f, f->blocks.at[0]);
  ir_inst *params = b.block->first;
  ir_block *header = ir_split_block(f, params->next);
  ir_jump(&b, header);
  for (unsigned i = 0; i < params->def_count; i++) {
    unsigned bits = ir_bits(f, ir_def(params, i));
    phis[i] = ir_phi(f, header, bits, 1 + back_edges);
    ir_set_def(f, phis[i], 0, ir_def(params, i));
    ir_set_src(f, phis[i], 0, ir_new_def(f, params, i, bits));
  }
  return header;
}

void abi_loop_self_calls(ir_function *f) {
  abi_inst_vec calls = {0};
  ir_each_block(block, f) {
    if (!block->logical.succ_count && calls_itself_last(f, block->last->prev))
      vec_push(ir_scratch(f), calls, block->last->prev);
  }
  if (!calls.count || f->blocks.at[0]->first->op != IR_PARAMS) return;
  ir_inst **phis = arena_array(ir_scratch(f), ir_inst *, calls.at[0]->src_count);
  ir_block *header = make_loop_header(f, calls.count, phis);
  for (uint32_t edge = 0; edge < calls.count; edge++) {
    ir_inst *call = calls.at[edge];
    ir_builder b = ir_at_end(f, call->block);
    for (unsigned i = 1; i < call->src_count; i++) ir_set_src(f, phis[i - 1], 1 + edge, ir_src(call, i));
    ir_remove(f, call->next);
    ir_remove(f, call);
    ir_jump(&b, header);
  }
  f->properties &= ~(uint32_t)IR_HAS_CANONICAL_CFG;
  ir_analyse_cfg(f);
  ir_sweep(f);
}
