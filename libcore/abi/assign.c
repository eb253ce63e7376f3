/* Chooses each function's convention, works out which implicit inputs it takes, and gives it a layout. */
#include "abi/lower.h"

static const ir_symbol *symbol_of(const abi_graph *g, const abi_node *node) {
  return &g->module->symbols.at[node - g->nodes];
}

/* Every call of it is in sight, so its layout is ours to choose. */
static bool is_closed(const abi_graph *g, const abi_node *node) {
  return abi_has_body(node) && symbol_of(g, node)->linkage == IR_LINK_INTERNAL && !node->address_taken &&
         !node->is_entry;
}

/* The body that we see is the one that will run. */
static bool is_final(const abi_graph *g, const abi_node *node) {
  return node && abi_has_body(node) && symbol_of(g, node)->linkage != IR_LINK_WEAK;
}

static bool is_callable(const abi_node *node) {
  return node->f && !node->is_entry && (abi_has_body(node) || node->callers.count);
}

/* Conventions. */

static wk_field describe_function(const abi_graph *g, const abi_node *node, const ir_signature *signature) {
  field_builder b = {.arena = g->scratch}, parameters = b, attributes = b;
  field_add_text(&b, "name", node ? node->f->name : NULL);
  field_add_text(&b, "signature", abi_signature_text(b.arena, signature));
  field_add_text(&b, "convention", signature->convention);
  field_add_text(&b, "result", abi_type_text(b.arena, signature->result.type));
  for (uint32_t i = 0; i < signature->fixed_count; i++)
    field_add_text(&parameters, NULL, abi_type_text(b.arena, signature->params[i].type));
  field_add(&b, field_finish(&parameters, "parameters"));
  for (uint32_t i = 0; node && i < node->f->attributes.count; i++)
    field_add_text(&attributes, node->f->attributes.at[i].key, node->f->attributes.at[i].value);
  field_add(&b, field_finish(&attributes, "attributes"));
  field_add_boolean(&b, "variadic", signature->variadic);
  field_add_boolean(&b, "indirect", !node);
  field_add_boolean(&b, "defined", node && abi_has_body(node));
  field_add_boolean(&b, "internal", node && symbol_of(g, node)->linkage == IR_LINK_INTERNAL);
  field_add_boolean(&b, "address_taken", node && node->address_taken);
  return field_finish(&b, NULL);
}

/* `node` is null for the target of an indirect call. */
static const abi_convention *choose_convention(const abi_graph *g, const abi_node *node,
                                               const ir_signature *signature) {
  const wk_field *choice = g->m->choice;
  if (choice && choice->kind == WK_FIELD_FUNCTION) {
    wk_field question = describe_function(g, node, signature);
    choice = field_ask(&(field_reader){g->m->job, "option", NULL}, "convention", choice, &question);
  } else if (!node || !is_closed(g, node)) {
    choice = NULL;
  }
  return choice ? abi_convention_for(g->m, choice) : abi_default_convention(g->m, signature->convention);
}

/* Inputs. */

/* What the function's attributes promise that neither it nor its callees read. */
static abi_inputs disclaimed_inputs(const ir_function *f) {
  static const char *const attributes[] = {
      [ABI_INPUT_DISPATCH_PTR] = "amdgpu-no-dispatch-ptr",
      [ABI_INPUT_QUEUE_PTR] = "amdgpu-no-queue-ptr",
      [ABI_INPUT_DISPATCH_ID] = "amdgpu-no-dispatch-id",
      [ABI_INPUT_GROUP_ID_X] = "amdgpu-no-workgroup-id-x",
      [ABI_INPUT_GROUP_ID_Y] = "amdgpu-no-workgroup-id-y",
      [ABI_INPUT_GROUP_ID_Z] = "amdgpu-no-workgroup-id-z",
      [ABI_INPUT_LOCAL_ID_X] = "amdgpu-no-workitem-id-x",
      [ABI_INPUT_LOCAL_ID_Y] = "amdgpu-no-workitem-id-y",
      [ABI_INPUT_LOCAL_ID_Z] = "amdgpu-no-workitem-id-z",
      [ABI_INPUT_LDS_KERNEL_ID] = "amdgpu-no-lds-kernel-id",
      [ABI_INPUT_IMPLICITARG_PTR] = "amdgpu-no-implicitarg-ptr",
  };
  abi_inputs inputs = 0;
  for (unsigned i = 0; i < COUNT_OF(attributes); i++)
    if (attributes[i] && ir_attribute_value(&f->attributes, attributes[i])) inputs |= ABI_INPUT_BIT(i);
  return inputs;
}

/* What any function under the convention can read, with ids axis by axis. */
static abi_inputs readable_inputs(const abi_module *m, const abi_convention *cc) {
  abi_inputs inputs = cc->named_inputs & ~ABI_INPUT_BIT(ABI_INPUT_LOCAL_IDS);
  if (inputs != cc->named_inputs) inputs |= ABI_LOCAL_ID_AXES;
  return chip_has(m->chip, FEATURE_GROUP_IDS_IN_TTMP) ? inputs | ABI_GROUP_ID_AXES : inputs;
}

static abi_inputs passed_inputs(const abi_graph *g, const abi_node *node) {
  if (!is_closed(g, node)) return node->convention->named_inputs;
  abi_inputs ids = node->wants & ABI_LOCAL_ID_AXES ? ABI_INPUT_BIT(ABI_INPUT_LOCAL_IDS) : 0;
  return (node->wants | ids) & abi_passable_inputs(g->m);
}

/* Starts each site on what a callee that is out of sight might read. */
static void seed_inputs(abi_graph *g, abi_node *node) {
  node->wants = node->needs;
  vec_each(site, node->sites) {
    if (is_final(g, site->callee)) continue;
    ir_call *call = site->inst->call;
    const abi_convention *cc =
        site->callee ? site->callee->convention : choose_convention(g, NULL, call->signature);
    if (!site->callee) call->layout = abi_function_layout(g->m, cc, call->signature, cc->named_inputs);
    site->wanted = readable_inputs(g->m, cc) & ~disclaimed_inputs(node->f);
    if (site->callee) site->wanted &= ~disclaimed_inputs(site->callee->f);
    node->wants |= site->wanted;
  }
}

/* Sets only grow, so a node comes back at most twice for each input. */
static void propagate_inputs(abi_graph *g) {
  abi_node_vec work = {0};
  abi_each_node(node, g) {
    if (node->wants) vec_push(g->scratch, work, node);
  }
  while (work.count) {
    const abi_node *callee = vec_pop(work);
    vec_each(each, callee->callers) {
      abi_node *caller = *each;
      abi_inputs needs = caller == &g->anyone ? 0 : callee->needs;
      if (!(callee->wants & ~caller->wants) && !(needs & ~caller->needs)) continue;
      caller->wants |= callee->wants;
      caller->needs |= needs;
      vec_push(g->scratch, work, caller);
    }
  }
}

/* Layouts. */

static void lay_out_callable(abi_graph *g, abi_node *node) {
  abi_inputs missing = is_closed(g, node) ? 0 : node->needs & ~readable_inputs(g->m, node->convention);
  /* LLVM's conventions for shaders pass no input at all, and leave what reads one undefined. */
  if (missing && (g->m->choice || node->convention->named_inputs))
    field_fail(&node->convention->reader, "inputs", "does not pass %s, which this function or a callee reads",
               missing & ABI_LOCAL_ID_AXES ? "local_ids"
                                           : g->m->environment->inputs[trailing_zeros(missing)].name);
  const abi_layout *shared =
      abi_function_layout(g->m, node->convention, node->f->signature, passed_inputs(g, node));
  node->layout = arena_copy(&g->m->job->arena, shared, sizeof *shared);
  node->layout->internal = is_final(g, node);
}

static void lay_out_kernel(abi_graph *g, abi_node *node) {
  const abi_environment *env = g->m->environment;
  const ir_function *f = node->f;
  abi_inputs from_hardware = ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X) - 1,
             missing = node->needs & from_hardware & ~env->user_sgprs;
  if (missing)
    field_fail(&env->reader, "user_sgprs", "lacks %s, which this kernel or a callee reads",
               env->inputs[trailing_zeros(missing)].name);
  abi_kernel_facts facts = {.attributes = &f->attributes,
                            .inputs = node->wants,
                            .uses_dynamic_lds = node->uses_dynamic_lds,
                            .uses_printf = ir_attribute_value(&g->module->flags, IR_PRINTF_FORMAT) != NULL};
  for (unsigned axis = 0; axis < 3; axis++)
    if (f->required_group_size[axis] == 1) facts.inputs &= ~ABI_INPUT_BIT(ABI_INPUT_LOCAL_ID_X + axis);
  node->layout = abi_kernel_layout(g->m, f->signature, &facts);
}

static void lay_out_stage(abi_graph *g, abi_node *node) {
  const ir_function *f = node->f;
  const ir_inst *params = f->blocks.at[0]->first;
  bool *is_used = arena_new(g->scratch, bool, f->signature->param_count + 1);
  for (uint32_t i = 0, next = 0; params->op == IR_PARAMS && i < f->signature->param_count; i++)
    for (uint32_t leaf = 0; leaf < f->signature->params[i].type->leaves; leaf++)
      is_used[i] |= ir_info(f, ir_def(params, next++))->uses != 0;
  if (!node->convention->stage)
    field_fail(&node->convention->reader, "stage", "is missing, but this is a shader stage");
  node->layout =
      abi_stage_layout(g->m, node->convention, f->signature, &(abi_stage_facts){&f->attributes, is_used});
}

static void lay_out_entry(abi_graph *g, abi_node *node) {
  (node->is_stage ? lay_out_stage : lay_out_kernel)(g, node);
  node->layout->entry->lds_bytes = node->lds_bytes;
  node->layout->entry->gds_bytes = node->gds_bytes;
}

static bool same_types(const ir_signature *a, const ir_signature *b) {
  if (a->fixed_count != b->fixed_count || a->variadic != b->variadic ||
      !ir_type_equal(a->result.type, b->result.type))
    return false;
  for (uint32_t i = 0; i < a->fixed_count; i++)
    if (!ir_type_equal(a->params[i].type, b->params[i].type)) return false;
  return true;
}

/* A script that chooses per function could give a target another convention than the calls that reach it. */
static void check_indirect_call(const abi_graph *g, const abi_node *caller, const ir_inst *inst) {
  const ir_call *call = inst->call;
  if (!g->m->choice) return;
  vec_each(target, g->anyone.callees) {
    const ir_signature *signature = (*target)->f->signature;
    if ((*target)->layout->hash == call->layout->hash || !same_types(signature, call->signature) ||
        strcmp(abi_signature_text(g->scratch, signature), abi_signature_text(g->scratch, call->signature)))
      continue;
    ir_fail(caller->f, inst,
            "an indirect call may reach '%s', but the layouts differ.\nThe call: %s\nThe function: %s",
            (*target)->f->name, call->layout->text, (*target)->layout->text);
  }
}

/* The callee's attributes count for a call whose types are its own. */
static void lay_out_site(abi_graph *g, const abi_node *caller, abi_site *site) {
  ir_call *call = site->inst->call;
  const abi_node *callee = site->callee;
  site->wanted |= (callee ? callee : &g->anyone)->wants;
  if (!callee)
    check_indirect_call(g, caller, site->inst);
  else if (same_types(call->signature, callee->f->signature))
    call->layout = callee->layout;
  else
    call->layout = abi_function_layout(g->m, callee->convention, call->signature, passed_inputs(g, callee));
}

/* Frames. */

static void adopt_frame(abi_graph *g, abi_node *kernel) {
  abi_layout *own = kernel->layout;
  if (kernel->sites.count) {
    const abi_layout *model = kernel->sites.at[0].inst->call->layout;
    vec_each(site, kernel->sites) {
      if (site->inst->call->layout->exit != ABI_EXIT_RETURN) model = site->inst->call->layout;
    }
    own->stack_pointer = model->stack_pointer;
    own->frame_pointer = model->frame_pointer;
    own->scratch_descriptor = model->scratch_descriptor;
  } else if (kernel->is_stage) {
    abi_choose_stage_frame(g->m, own);
  } else {
    const abi_convention *model = abi_default_convention(g->m, "ccc");
    own->stack_pointer = model->stack_pointer;
    own->frame_pointer = model->frame_pointer;
    own->scratch_descriptor = model->scratch_descriptor;
  }
  vec_each(site, kernel->sites)
    own->stack_align = MAX(own->stack_align, site->inst->call->layout->stack_align);
}

static regset carriers_of(const abi_layout *layout) {
  regset set = layout->arguments.registers;
  regset_unite(&set, &layout->results.registers);
  if (layout->return_address != REG_NONE) regset_add(&set, layout->return_address, 2);
  return set;
}

static _Noreturn void refuse_call(const abi_node *caller, const abi_site *site, const char *field,
                                  const char *cause) {
  ir_fail(caller->f, site->inst, "convention '%s': %s: %s, so %s cannot be called from here",
          site->inst->call->layout->name, field, cause, site->callee ? site->callee->f->name : "a function");
}

/* A function that never returns may keep its frame registers where it likes. They are copied to the callee's
 * and back, which needs all of them to be apart from each other and from the call's values. */
static bool can_move_frame(const abi_layout *own, const abi_layout *callee) {
  regset ours = abi_frame_registers(own), others = carriers_of(callee), theirs = abi_frame_registers(callee);
  regset_unite(&others, &theirs);
  regset_intersect(&others, &ours);
  return own->exit != ABI_EXIT_RETURN && callee->exit == ABI_EXIT_RETURN &&
         regset_next(&others, 0) == REG_COUNT;
}

static void check_site(const abi_graph *g, const abi_node *caller, const abi_site *site, const regset *kept) {
  const abi_layout *own = caller->layout, *callee = site->inst->call->layout;
  bool must_agree = !can_move_frame(own, callee);
  if (must_agree && callee->stack_pointer != own->stack_pointer)
    refuse_call(caller, site, "stack_pointer", "differs from the caller's");
  if (must_agree && callee->scratch_descriptor != own->scratch_descriptor)
    refuse_call(caller, site, "scratch_descriptor", "differs from the caller's");
  if (callee->stack_align > own->stack_align)
    refuse_call(caller, site, "stack_align", "is more than the caller's");
  regset lost = caller->convention ? caller->convention->reserved : (regset){0};
  regset_subtract(&lost, kept);
  if (regset_next(&lost, 0) < REG_COUNT)
    refuse_call(
        caller, site, "preserved",
        arena_format(g->scratch, "lacks %s, which the caller reserves", regset_text(g->scratch, &lost)));
}

/* `preferred` if it is free, else the first free SGPR, else none. */
static uint16_t choose_sgpr(const regset *free, uint16_t preferred) {
  unsigned reg = regset_has(free, preferred) ? preferred : regset_next(free, 0);
  return reg < REG_VCC ? reg : REG_NONE;
}

/* Where a function keeps its frame pointer is its own affair, as long as its calls preserve it. */
static void fit_frame_to_calls(const abi_graph *g, abi_node *node) {
  abi_layout *own = node->layout;
  regset free, busy = carriers_of(own);
  memset(&free, 0xff, sizeof free);
  vec_each(site, node->sites) {
    const abi_layout *callee = site->inst->call->layout;
    regset kept = callee->preserved, carriers = carriers_of(callee);
    regset_subtract(&kept, &carriers);
    check_site(g, node, site, &kept);
    regset frame = abi_frame_registers(callee);
    regset_subtract(&kept, &frame);
    /* Nothing runs after a callee that never returns. */
    if (callee->exit == ABI_EXIT_RETURN) regset_intersect(&free, &kept);
    regset_unite(&busy, &carriers);
    if (callee->lane_register != REG_NONE) regset_add(&own->lane_registers, callee->lane_register, 1);
  }
  regset_unite(&own->reserved, &own->lane_registers);
  regset_subtract(&free, &busy);
  regset_subtract(&free, &own->reserved);
  regset_intersect(&busy, &own->reserved);
  if (regset_next(&busy, 0) < REG_COUNT)
    ir_fail(node->f, NULL,
            "%s is the lane_register of one convention here, and carries a value under another",
            regset_text(g->scratch, &busy));
  regset_remove(&free, own->stack_pointer, 1);
  if (own->scratch_descriptor != REG_NONE) regset_remove(&free, own->scratch_descriptor, 4);
  own->frame_pointer = choose_sgpr(&free, own->frame_pointer);
  if (own->frame_pointer == REG_NONE)
    ir_fail(node->f, NULL,
            "the conventions of its callees have no preserved SGPR in common for a frame_pointer");
}

void abi_assign_layouts(abi_graph *g) {
  job *j = g->m->job;
  abi_each_node(node, g) {
    if (!is_callable(node) && !(node->is_stage && abi_has_body(node))) continue;
    abi_turn_to(g, node);
    node->convention = choose_convention(g, node, node->f->signature);
  }
  abi_each_node(node, g) {
    if (!abi_has_body(node)) continue;
    abi_turn_to(g, node);
    seed_inputs(g, node);
  }
  propagate_inputs(g);
  abi_each_node(node, g) {
    if (!is_callable(node) && !abi_has_body(node)) continue;
    abi_turn_to(g, node);
    (node->is_entry ? lay_out_entry : lay_out_callable)(g, node);
    node->f->layout = node->layout;
  }
  abi_each_node(node, g) {
    if (!abi_has_body(node)) continue;
    abi_turn_to(g, node);
    vec_each(site, node->sites) lay_out_site(g, node, site);
    if (node->is_entry && abi_has_calls(g->m)) adopt_frame(g, node);
    if (node->sites.count) fit_frame_to_calls(g, node);
  }
  j->function = NULL;
}
