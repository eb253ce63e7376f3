/* Reads and checks a kernel environment. */
#include <stdlib.h>

#include "abi/engine.h"

const char *const abi_os_names[] = {"amdhsa", "mesa3d", "amdpal", "none", NULL};

enum { MAX_FIELD_OFFSET = 1 << 16, NO_OFFSET = 1 << 30 };

static const abi_preload standard_inputs[ABI_INPUT_FIRST_CUSTOM] = {
    [ABI_INPUT_SCRATCH_DESCRIPTOR] = {"scratch_descriptor", REG_NONE, 4},
    [ABI_INPUT_DISPATCH_PTR] = {"dispatch_ptr", REG_NONE, 2},
    [ABI_INPUT_QUEUE_PTR] = {"queue_ptr", REG_NONE, 2},
    [ABI_INPUT_KERNARG_PTR] = {"kernarg_ptr", REG_NONE, 2},
    [ABI_INPUT_DISPATCH_ID] = {"dispatch_id", REG_NONE, 2},
    [ABI_INPUT_FLAT_SCRATCH_INIT] = {"flat_scratch_init", REG_NONE, 2},
    [ABI_INPUT_PRELOADED_ARGUMENTS] = {"preloaded_arguments", REG_NONE, 0},
    [ABI_INPUT_GROUP_ID_X] = {"group_id_x", REG_NONE, 1},
    [ABI_INPUT_GROUP_ID_Y] = {"group_id_y", REG_NONE, 1},
    [ABI_INPUT_GROUP_ID_Z] = {"group_id_z", REG_NONE, 1},
    [ABI_INPUT_SCRATCH_WAVE_OFFSET] = {"scratch_wave_offset", REG_NONE, 1},
    [ABI_INPUT_LOCAL_ID_X] = {"local_id_x", REG_NONE, 1},
    [ABI_INPUT_LOCAL_ID_Y] = {"local_id_y", REG_NONE, 1},
    [ABI_INPUT_LOCAL_ID_Z] = {"local_id_z", REG_NONE, 1},
    [ABI_INPUT_LOCAL_IDS] = {"local_ids", REG_NONE, 1},
    [ABI_INPUT_GROUP_ID_YZ] = {"group_id_yz", REG_NONE, 1},
    [ABI_INPUT_IMPLICITARG_PTR] = {"implicitarg_ptr", REG_NONE, 2},
    [ABI_INPUT_LDS_KERNEL_ID] = {"lds_kernel_id", REG_NONE, 1},
};

abi_input abi_find_input(const abi_environment *environment, const char *name) {
  for (unsigned i = 0; i < ABI_INPUT_COUNT && environment->inputs[i].name; i++)
    if (!strcmp(environment->inputs[i].name, name)) return i;
  return ABI_INPUT_COUNT;
}

const abi_hidden *abi_find_hidden(const abi_hidden_vec *fields, const char *name) {
  vec_each(field, *fields) {
    if (!strcmp(field->name, name)) return field;
  }
  return NULL;
}

/* The hardware fixes the order of its own; a script's follow in the order of the table. */
static void read_user_sgprs(abi_environment *env) {
  const wk_field *table = field_find(env->reader.table, "user_sgprs");
  if (!table) return;
  field_reader r = field_enter(&env->reader, table);
  abi_input next = ABI_INPUT_FIRST_CUSTOM;
  field_each(field, table) {
    if (!field->name) field_fail(&env->reader, "user_sgprs", "must have names for keys");
    if (!field_find(table, field->name)) continue;
    abi_input input = abi_find_input(env, field->name);
    if (input == ABI_INPUT_COUNT) {
      if (next == ABI_INPUT_COUNT) field_fail(&r, field->name, "is one more than an environment can have");
      if (field->kind != WK_FIELD_INTEGER) field_fail(&r, field->name, "must be its number of SGPRs");
      input = next++;
      env->inputs[input] = (abi_preload){field->name, REG_NONE, field_integer(&r, field->name, 1, 8, 0)};
    } else if (input < ABI_INPUT_DISPATCH_PTR || input > ABI_INPUT_FLAT_SCRATCH_INIT) {
      field_fail(&r, field->name, "is the name of an input that is no user SGPR");
    } else {
      field_boolean(&r, field->name);
    }
    env->user_sgprs |= ABI_INPUT_BIT(input);
  }
}

static abi_hidden read_hidden_field(const field_reader *list, const wk_field *field) {
  if (field->kind == WK_FIELD_INTEGER)
    return (abi_hidden){
        .name = field->name, .offset = NO_OFFSET, .size = field_integer(list, field->name, 1, 64, 0)};
  /* Built-ins have many of these, so the longer name for messages is made only for a script's. */
  field_reader r = {list->job, list->owner, field};
  if (field->kind != WK_FIELD_TABLE || strncmp(field->name, "hidden_", 7)) r = field_enter(list, field);
  field_allow(&r, (const char *const[]){"offset", "size", "unless", "only", NULL});
  abi_hidden hidden = {.name = field->name,
                       .unless = field_text(&r, "unless"),
                       .only = field_choice(&r, "only",
                                            (const char *const[]){"always", "printf", "dynamic_lds",
                                                                  "no_aperture_registers", NULL},
                                            0),
                       .offset = field_integer(&r, "offset", 0, MAX_FIELD_OFFSET, NO_OFFSET),
                       .size = field_integer(&r, "size", 1, 64, 0)};
  if (!hidden.size) field_fail(list, field->name, "has no size");
  return hidden;
}

/* Of two fields at one offset, the one with a condition comes first and wins where it holds. */
static int by_offset(const void *left, const void *right) {
  const abi_hidden *a = left, *b = right;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  return a->only != b->only ? (int)b->only - (int)a->only : strcmp(a->name, b->name);
}

/* Fields with no offset go behind the others. Returns where the block ends. */
static uint32_t read_block(const abi_environment *env, const char *name, uint32_t bytes,
                           abi_hidden_vec *fields) {
  const wk_field *table = field_find(env->reader.table, name);
  if (!table) return bytes;
  field_reader r = field_enter(&env->reader, table);
  field_each(field, table) {
    if (!field->name) field_fail(&env->reader, name, "must have names for keys");
    if (field->kind == WK_FIELD_BOOLEAN && !field->integer) continue;
    abi_hidden hidden = read_hidden_field(&r, field);
    vec_push(&r.job->arena, *fields, hidden);
  }
  if (fields->count) qsort(fields->at, fields->count, sizeof(abi_hidden), by_offset);
  const abi_hidden *before = NULL;
  vec_each(field, *fields) {
    if (field->offset == NO_OFFSET) field->offset = align_up(bytes, MIN(field->size & -field->size, 8));
    bool takes_turns =
        before && before->only && before->offset == field->offset && before->size == field->size;
    if (before && before->offset + before->size > field->offset && !takes_turns)
      field_fail(&r, field->name, "overlaps %s at byte %u", before->name, field->offset);
    bytes = MAX(bytes, field->offset + field->size);
    before = field;
  }
  return align_up(bytes, 4);
}

static void read_segment(abi_environment *env) {
  const field_reader *r = &env->reader;
  env->header_bytes = read_block(env, "header", 0, &env->header);
  env->hidden_bytes =
      read_block(env, "hidden", field_integer(r, "hidden_bytes", 0, MAX_FIELD_OFFSET, 0), &env->hidden);
  env->hidden_align = field_integer(r, "hidden_align", 4, 256, 4);
  if (!is_power_of_two(env->hidden_align)) field_fail(r, "hidden_align", "must be a power of two");
  env->lists_unused_hidden = field_boolean(r, "lists_unused_hidden");
  vec_each(field, env->hidden) env->has_custom_hidden |= strncmp(field->name, "hidden_", 7) != 0;
  for (unsigned i = ABI_INPUT_FIRST_CUSTOM; i < ABI_INPUT_COUNT && env->inputs[i].name; i++)
    if (abi_find_hidden(&env->hidden, env->inputs[i].name) ||
        abi_find_hidden(&env->header, env->inputs[i].name))
      field_fail(r, "user_sgprs", "%s is also the name of a field of the segment", env->inputs[i].name);
}

const abi_environment *abi_environment_read(job *j, const wk_field *definition) {
  abi_environment *env = arena_new(&j->arena, abi_environment, 1);
  field_reader *r = &env->reader;
  *r = (field_reader){j, "environment", field_resolve(j, "environments", "environment", definition)};
  env->name = field_text(r, "name");
  if (!env->name) env->name = "unnamed";
  r->owner = arena_format(&j->arena, "environment '%.200s'", env->name);
  field_allow(r, (const char *const[]){"name", "os", "code_object_version", "user_sgprs", "scratch",
                                       "stage_scratch", "preload", "header", "hidden", "hidden_align",
                                       "hidden_bytes", "lists_unused_hidden", NULL});
  env->os = field_choice(r, "os", abi_os_names, TARGET_OS_NONE);
  if (env->os == TARGET_OS_AMDHSA)
    env->code_object_version = field_integer(r, "code_object_version", 4, 6, 6);
  env->scratch =
      field_choice(r, "scratch", (const char *const[]){"preloaded", "relocations", "table", NULL}, 0);
  env->has_stages = field_find(r->table, "stage_scratch");
  env->stage_scratch =
      ABI_SCRATCH_RELOCATIONS +
      field_choice(r, "stage_scratch", (const char *const[]){"relocations", "table", "pointer", NULL}, 0);
  if (env->has_stages && env->os == TARGET_OS_AMDHSA)
    field_fail(r, "stage_scratch", "an HSA code object has no shader stages");
  env->preload = field_choice(r, "preload", (const char *const[]){"none", "inreg", "all", NULL}, 0);
  memcpy(env->inputs, standard_inputs, sizeof standard_inputs);
  for (unsigned i = ABI_INPUT_FIRST_CUSTOM; i < ABI_INPUT_COUNT; i++) env->inputs[i].reg = REG_NONE;
  if (env->scratch == ABI_SCRATCH_TABLE) env->inputs[ABI_INPUT_SCRATCH_DESCRIPTOR].dwords = 2;
  read_user_sgprs(env);
  if (!(env->user_sgprs & ABI_INPUT_BIT(ABI_INPUT_KERNARG_PTR)))
    field_fail(r, "user_sgprs", "lacks kernarg_ptr, so a kernel could not find its arguments");
  read_segment(env);
  return env;
}

const abi_environment *abi_default_environment(job *j, target_os os, const char *version) {
  const wk_field *defaults = field_find(field_find(&abi_builtins, "defaults"), "environments");
  const wk_field *name = field_find(defaults, os == TARGET_OS_AMDHSA && version ? version : abi_os_names[os]);
  if (!name) job_fail(j, "HSA code object version %.20s is not supported; 400, 500 and 600 are", version);
  return abi_environment_read(j, name);
}

bool abi_is_kernel(const ir_signature *signature) {
  return field_find(field_find(field_find(&abi_builtins, "defaults"), "kernels"), signature->convention);
}
