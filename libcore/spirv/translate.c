/* From an entry point to a function; see reader.h. */
#include "ir/cfg.h"
#include "ir/type.h"
#include "ir/verify.h"
#include "spirv/stage.h"
#include "support/choice.h"

enum { MOST_INVOCATIONS = 1024 };

static const char *stage_word(uint32_t model) {
  return model == SpvExecutionModelVertex      ? "vertex"
         : model == SpvExecutionModelFragment  ? "fragment"
         : model == SpvExecutionModelGLCompute ? "compute"
                                               : NULL;
}

static const char *plain_name(const spirv_binary *m, const spirv_inst *entry) {
  return spirv_string(m, entry, 2);
}

static const char *name_of(const spirv_binary *m, const spirv_inst *entry) {
  const char *name = plain_name(m, entry), *word = stage_word(entry->operands[0]);
  bool is_shared = false;
  if (!*name) spirv_fail_at(m, entry, "it has no name");
  vec_each(at, m->entry_points) {
    spirv_inst other = spirv_decode(m, *at);
    if (*at == entry->start || strcmp(plain_name(m, &other), name) != 0) continue;
    if (other.operands[0] == entry->operands[0])
      spirv_fail_at(m, entry, "another has its name and its stage");
    is_shared = true;
  }
  return is_shared && word ? arena_format(&m->job->arena, "%s.%s", name, word) : name;
}

static void read_globals(reader *r) {
  vec_each(at, r->binary->globals) {
    r->inst = spirv_decode(r->binary, *at);
    r->b.flags = 0;
    spirv_charge(r, 1);
    if (!spirv_read_type(r) && !spirv_read_constant(r) &&
        !(r->inst.op == SpvOpVariable && spirv_read_pointer(r)))
      spirv_fail(r, "this instruction is not supported here");
  }
}

/* A constant that is the built-in size of the work-group wins over any mode. */
static void read_group_size(reader *r) {
  uint32_t *size = r->stage->group_size;
  for (uint32_t axis = 0, is_set = size[0]; axis < 3 && !is_set; axis++) {
    uint32_t operand = spirv_literal(r, 2 + axis);
    size[axis] = r->inst.op == SpvOpExecutionModeId ? spirv_constant_integer(r, operand) : operand;
  }
}

static void read_modes(reader *r, uint32_t function) {
  vec_each(at, r->binary->modes) {
    r->inst = spirv_decode(r->binary, *at);
    if (spirv_literal(r, 0) != function) continue;
    switch (spirv_literal(r, 1)) {
    case SpvExecutionModeLocalSize:
    case SpvExecutionModeLocalSizeId: read_group_size(r); break;
    case SpvExecutionModeEarlyFragmentTests: r->stage->has_early_tests = true; break;
    case SpvExecutionModeDenormPreserve: r->f->flushes_f32 &= spirv_literal(r, 2) != 32; break;
    case SpvExecutionModeDenormFlushToZero: r->f->flushes_f16_f64 |= spirv_literal(r, 2) != 32; break;
    case SpvExecutionModeSignedZeroInfNanPreserve:
      r->float_flags &= IR_APPROXIMATE | IR_RECIPROCAL | IR_CONTRACT;
      break;
    case SpvExecutionModeOriginLowerLeft:
    case SpvExecutionModePixelCenterInteger: spirv_fail(r, "OpenGL's pixel coordinates are not supported");
    default: break;
    }
  }
}

static void check_group_size(reader *r) {
  const uint32_t *size = r->stage->group_size;
  uint64_t total = 1;
  for (unsigned axis = 0; axis < 3; axis++) total *= MIN(size[axis], MOST_INVOCATIONS + 1);
  if (!total || total > MOST_INVOCATIONS)
    spirv_fail(r, "a work-group of %u by %u by %u does not have from 1 to %d invocations", size[0], size[1],
               size[2], MOST_INVOCATIONS);
  r->f->max_group_size = (uint32_t)total;
  memcpy(r->f->required_group_size, size, sizeof r->f->required_group_size);
  spirv_set_register(r, "COMPUTE_NUM_THREAD_X", size[0]);
  spirv_set_register(r, "COMPUTE_NUM_THREAD_Y", size[1]);
  spirv_set_register(r, "COMPUTE_NUM_THREAD_Z", size[2]);
}

static void read_interface(reader *r) {
  for (uint32_t i = 3 + (uint32_t)strlen(plain_name(r->binary, &r->inst)) / 4; i < r->inst.count; i++) {
    spirv_variable *v = spirv_pointer_argument(r, i)->variable;
    if (!v || (v->storage != SpvStorageClassInput && v->storage != SpvStorageClassOutput)) continue;
    spirv_add_to_interface(r, v);
    r->stage->is_per_sample |=
        v->notes.builtin == SpvBuiltInSampleId || v->notes.builtin == SpvBuiltInSamplePosition;
  }
}

static void new_function(reader *r, spirv_shader *shader) {
  static const char *const conventions[] = {[ABI_STAGE_PS] = "amdgpu_ps",
                                            [ABI_STAGE_VS] = "amdgpu_vs",
                                            [ABI_STAGE_GS] = "amdgpu_gs",
                                            [ABI_STAGE_CS] = "amdgpu_cs"};
  arena *lasting = &r->job->arena;
  ir_module *module = r->c->module;
  shader->hardware = r->model == SpvExecutionModelFragment    ? ABI_STAGE_PS
                     : r->model == SpvExecutionModelGLCompute ? ABI_STAGE_CS
                     : r->facts->ngg                          ? ABI_STAGE_GS
                                                              : ABI_STAGE_VS;
  ir_signature *signature = arena_new(lasting, ir_signature, 1);
  signature->convention = conventions[shader->hardware];
  signature->result.type = ir_type_scalar(lasting, IR_TYPE_VOID, 0);
  ir_function *f = r->f = ir_function_new(module, shader->name, signature);
  f->symbol = module->symbols.count;
  f->is_entry = f->flushes_f32 = true;
  f->max_group_size = r->c->wave_size;
  vec_each(symbol, module->symbols) {
    if (!strcmp(symbol->name, f->name)) spirv_fail(r, "its name is taken");
  }
  vec_push(lasting, module->symbols,
           (ir_symbol){.name = f->name, .linkage = IR_LINK_EXTERNAL, .defined = true, .function = f});
  r->b = ir_at_end(f, ir_block_new(f));
}

static void begin_body(reader *r) {
  ir_block *body = ir_block_new(r->f);
  ir_jump(&r->b, body);
  r->prologue = ir_before(r->f, r->b.block->last);
  r->b.block = body;
}

static void verify(job *j, void *f) {
  (void)j;
  ir_admit(f, NULL);
}

/* The reader checks types, and the verifier that definitions dominate their uses. */
static void check_dominance(reader *r) {
  job *j = r->job;
  if (job_run(j, verify, r->f)) return;
  const char *detail = strstr(j->message, "malformed IR");
  j->file = detail ? r->request->name : NULL; /* another failure names its place already */
  j->function = NULL;
  j->line = 0;
  if (!detail) job_fail(j, "%s", j->message);
  spirv_fail(r, "its code is not valid SSA (%s)", detail);
}

static void translate_entry(reader *r, const spirv_inst *entry) {
  read_globals(r);
  read_modes(r, entry->operands[1]);
  r->inst = *entry;
  r->b.flags = 0;
  if (r->model == SpvExecutionModelGLCompute) check_group_size(r);
  read_interface(r);
  spirv_pack_tables(r);
  spirv_plan_user_data(r);
  if (r->model == SpvExecutionModelVertex) spirv_begin_vertex(r);
  begin_body(r);
  if (r->model == SpvExecutionModelGLCompute) spirv_clear_shared_memory(r);
  spirv_inline(r, entry->operands[1], NULL, 0);
  r->b.flags = 0;
  if (r->model == SpvExecutionModelVertex) spirv_end_vertex(r);
  if (r->model == SpvExecutionModelFragment) spirv_end_fragment(r);
  ir_emit(&r->b, IR_RETURN, 0, 0, NULL);
  check_dominance(r);
  spirv_promote_variables(r);
  spirv_forget_unused(r);
  r->b = r->prologue;
  if (r->model == SpvExecutionModelVertex) spirv_finish_vertex(r);
  if (r->model == SpvExecutionModelFragment) spirv_finish_fragment(r);
  spirv_place_arguments(r);
  ir_sweep(r->f);
  spirv_describe(r);
}

/* `common` has what the entry points share. */
static spirv_shader *translate(const reader *common, const spirv_inst *entry, const char *name) {
  reader *r = arena_copy(common->arena, common, sizeof *common);
  arena *lasting = &r->job->arena;
  uint32_t bound = r->binary->bound;
  r->inst = *entry;
  r->model = (SpvExecutionModel)entry->operands[0];
  if (!stage_word(r->model))
    spirv_fail(r, "the stage %s is not supported", spirv_spell(r->job, &spirv_models, r->model));
  spirv_charge(r, bound / 16);
  r->types = arena_new(r->arena, spirv_type *, bound);
  r->values = arena_new(r->arena, const spirv_value *, bound);
  r->blocks = arena_new(r->arena, struct spirv_block *, bound);
  r->functions = arena_new(r->arena, struct spirv_function *, bound);
  r->stage = arena_new(r->arena, spirv_stage, 1);
  spirv_shader *shader = r->stage->shader = arena_new(lasting, spirv_shader, 1);
  shader->name = name;
  shader->reflection.arena = r->stage->system_sgprs.arena = r->stage->vgprs.arena = lasting;
  field_add_text(&shader->reflection, "name", name);
  field_add_text(&shader->reflection, "stage", stage_word(r->model));
  /* An invariant output must not depend on what else uses its parts. */
  r->float_flags = r->binary->has_invariant ? IR_FAST_MATH & ~(IR_CONTRACT | IR_REASSOCIATE) : IR_FAST_MATH;
  new_function(r, shader);
  translate_entry(r, entry);
  return shader;
}

static const spirv_chip_facts *facts_of(const compilation *c) {
  const spirv_chip_facts *facts = spirv_chips;
  while (facts->generation && strcmp(facts->generation, c->chip->generation) != 0) facts++;
  if (!facts->generation) job_fail(c->job, "SPIR-V is not supported on %s", c->chip->name);
  if (c->os == TARGET_OS_AMDHSA) job_fail(c->job, "SPIR-V needs the os mesa3d, amdpal or none");
  return facts;
}

static void check_settings_are_used(const reader *r) {
  const spirv_binary *m = r->binary;
  for (size_t i = 0; i < r->request->constant_count; i++) {
    nearest_name nearest = {.wanted = r->request->constants[i].name};
    if (r->settings_used[i]) continue;
    for (uint32_t id = 0; id < m->bound; id++) {
      spirv_notes notes = spirv_notes_of(r, id);
      if (notes.spec_id == SPIRV_UNSET) continue;
      nearest_consider(&nearest, notes.name ? notes.name : arena_format(r->arena, "%u", notes.spec_id));
    }
    nearest_fail(r->job, &nearest, "specialisation constant");
  }
}

const spirv_program *spirv_translate(compilation *c, const spirv_request *request) {
  job *j = c->job;
  uint32_t work = 0;
  reader common = {.c = c,
                   .job = j,
                   .arena = &j->scratch,
                   .facts = facts_of(c),
                   .binary = spirv_scan(j, request->bytes, request->size),
                   .request = request,
                   .environment = request->environment,
                   .work = &work,
                   .settings_used = arena_new(&j->arena, bool, request->constant_count)};
  spirv_program *program = arena_new(&j->arena, spirv_program, 1);
  nearest_name nearest = {.wanted = request->entry};
  c->module = ir_module_new(j, request->name);
  c->module->triple = c->os == TARGET_OS_MESA3D   ? "amdgcn-mesa-mesa3d"
                      : c->os == TARGET_OS_AMDPAL ? "amdgcn-amd-amdpal"
                                                  : "amdgcn--";
  vec_each(at, common.binary->entry_points) {
    spirv_inst entry = spirv_decode(common.binary, *at);
    const char *name = name_of(common.binary, &entry);
    if (request->entry) nearest_consider(&nearest, name);
    if (request->entry && strcmp(request->entry, name) != 0 &&
        strcmp(request->entry, plain_name(common.binary, &entry)) != 0)
      continue;
    spirv_shader *shader = translate(&common, &entry, name);
    vec_push(&j->arena, program->shaders, shader);
    arena_release(&j->scratch);
  }
  if (!program->shaders.count) nearest_fail(j, &nearest, "entry point");
  check_settings_are_used(&common);
  return program;
}
