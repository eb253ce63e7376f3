/* Decides which calls become jumps. A jump takes the whole wave and gives up the caller's frame, so it must
 * be the one way out of the function, and the callee must keep all that the caller promised. */
#include "abi/lower.h"

static bool is_subset(const regset *part, const regset *whole) {
  regset rest = *part;
  regset_subtract(&rest, whole);
  return regset_next(&rest, 0) == REG_COUNT;
}

static bool is_last_action(const abi_node *node, const ir_inst *inst) {
  const ir_inst *next = inst->next;
  if (node->exit_count != 1 || (next->op != IR_RETURN && next->op != IR_UNREACHABLE)) return false;
  if (next->src_count != inst->def_count) return false;
  for (unsigned i = 0; i < inst->def_count; i++)
    if (ir_resolve(node->f, ir_src(next, i)) != ir_def(inst, i)) return false;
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
  regset restored = own->preserved;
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
  else if (!is_last_action(node, site->inst))
    cause = "the call must come directly before the caller's only exit";
  else if (!arguments_fit(own, site) || (node->f->slots.count && !site->inst->call->tail))
    cause = "the call must be a tail call that passes everything in registers";
  if (cause)
    ir_fail(node->f, site->inst, "convention '%s': exit: is '%s', so %s", callee->name,
            abi_exit_names[callee->exit], cause);
}

void abi_choose_tail_calls(abi_lowering *l) {
  const abi_layout *own = l->node->layout;
  vec_each(site, l->node->sites) {
    ir_call *call = site->inst->call;
    bool hands_over = call->layout->exit != ABI_EXIT_RETURN;
    if (hands_over) check_handover(l->node, site);
    call->tail = hands_over || ((call->tail || call->must_tail) && is_last_action(l->node, site->inst) &&
                                can_return_for(own, call->layout) && arguments_fit(own, site));
    l->overwrites_incoming |= call->tail && call->layout->stack_bytes;
  }
}
