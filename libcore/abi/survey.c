/* The one walk over every instruction: it builds the call graph and lists what the pass must rewrite. */
#include "abi/lower.h"

static void add_edge(abi_graph *g, abi_node *caller, abi_node *callee) {
  if (callee->callers.count && vec_last(callee->callers) == caller) return;
  vec_push(g->scratch, callee->callers, caller);
  vec_push(g->scratch, caller->callees, callee);
}

static void note_address(abi_graph *g, abi_node *target) {
  if (!target->f || target->address_taken) return;
  target->address_taken = true;
  if (!target->is_entry) add_edge(g, &g->anyone, target);
}

static void note_query(abi_graph *g, abi_node *node, ir_inst *inst) {
  abi_input input = abi_resolve_query(g->m, node, inst).input;
  if (input != ABI_INPUT_COUNT) node->needs |= ABI_INPUT_BIT(input);
  vec_push(g->scratch, node->queries, inst);
}

/* For a cast that the lowering itself will make. */
static void note_private_cast(const abi_graph *g, abi_node *node, unsigned to) {
  if (abi_cast_needs_aperture(g->m, IR_SPACE_PRIVATE, to))
    node->needs |= ABI_INPUT_BIT(abi_aperture_query(g->m, IR_SPACE_PRIVATE).input);
}

static void note_call(abi_graph *g, abi_node *node, ir_inst *inst) {
  abi_node *callee = inst->call->callee ? &g->nodes[inst->call->callee - 1] : NULL;
  if (!abi_has_calls(g->m)) return;
  if (callee && callee->is_entry)
    ir_fail(node->f, inst, "'%s' is an entry point, and cannot be called", callee->f->name);
  if (inst->call->signature->variadic) note_private_cast(g, node, IR_SPACE_FLAT);
  add_edge(g, node, callee ? callee : &g->anyone);
  vec_push(g->scratch, node->sites, (abi_site){.inst = inst, .callee = callee});
}

static void note_instruction(abi_graph *g, abi_node *node, ir_inst *inst) {
  switch (inst->op) {
  case IR_CALL: (abi_custom_input_name(node->f, inst) ? note_query : note_call)(g, node, inst); break;
  case IR_INTRINSIC:
    if (node->is_stage && !strcmp(inst->name, "llvm.amdgcn.implicit.buffer.ptr")) note_query(g, node, inst);
    break;
  case IR_APERTURE:
    if (abi_cast_needs_aperture(g->m, inst->imm, IR_SPACE_FLAT)) note_query(g, node, inst);
    break;
  case IR_CAST_SPACE:
    if (abi_cast_needs_aperture(g->m, (unsigned)inst->offset, inst->imm)) note_query(g, node, inst);
    break;
  case IR_INPUT:
  case IR_VA_START: note_query(g, node, inst); break;
  case IR_RETURN: vec_push(g->scratch, node->returns, inst); break;
  case IR_SYMBOL:
    note_address(g, &g->nodes[inst->imm]);
    node->loads_addresses |= g->module->symbols.at[inst->imm].references.count > 0;
    if (abi_is_in_group_memory(&g->module->symbols.at[inst->imm]))
      vec_push(g->scratch, node->local_addresses, inst);
    break;
  }
}

static void survey_variable(abi_graph *g, ir_symbol *variable) {
  bool is_holder = false;
  vec_each(reference, variable->references) {
    const ir_symbol *target = &g->module->symbols.at[reference->symbol];
    is_holder |= abi_is_in_group_memory(target);
    if (abi_is_in_group_memory(target) && (reference->bytes != sizeof(uint32_t) || !target->size))
      job_fail(g->m->job, "'%s' is initialised with an address of '%s' that only the launch decides",
               variable->name, target->name);
    note_address(g, &g->nodes[reference->symbol]);
  }
  if (is_holder) vec_push(g->scratch, g->holders, variable);
}

void abi_survey(abi_graph *g) {
  uint32_t kernel_count = 0;
  g->nodes = arena_new(g->scratch, abi_node, g->module->symbols.count);
  abi_each_node(node, g) {
    node->f = g->module->symbols.at[node - g->nodes].function;
    bool is_kernel = node->f && abi_is_kernel(node->f->signature);
    node->is_stage = node->f && node->f->is_entry && !is_kernel;
    node->is_entry = is_kernel || node->is_stage;
    if (!node->is_entry && !abi_has_calls(g->m)) node->f = NULL;
    if (node->is_entry) node->kernel_id = kernel_count++;
  }
  abi_each_node(node, g) {
    if (!node->f) survey_variable(g, &g->module->symbols.at[node - g->nodes]);
    if (!abi_has_body(node)) continue;
    if (abi_has_calls(g->m)) abi_loop_self_calls(node->f);
    const ir_signature *signature = node->f->signature;
    for (const ir_param *param = signature->params; param != signature->params + signature->param_count;
         param++)
      if (param->flags & IR_PARAM_BYVAL) note_private_cast(g, node, param->type->space);
    ir_each_block(block, node->f) {
      node->exit_count += !block->logical.succ_count;
      for (ir_inst *inst = block->first; inst; inst = inst->next) note_instruction(g, node, inst);
    }
  }
}
