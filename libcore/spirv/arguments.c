/* The registers that a shader starts with: the user's SGPRs, and what the hardware adds. */
#include "ir/type.h"
#include "spirv/stage.h"

/* An NGG wave has eight SGPRs from the hardware before the user's. */
enum { NGG_WAVE_INFO = 3, NGG_ATTRIBUTE_OFFSET = 5, NGG_FIRST_USER_SGPR = 8, PRELOADED_WITH_INIT_BUG = 16 };

const spirv_system_info spirv_systems[SYSTEM_COUNT] = {
    {"persp_sample", 2},   {"persp_center", 2},  {"persp_centroid", 2},   {"persp_pull", 3},
    {"linear_sample", 2},  {"linear_center", 2}, {"linear_centroid", 2},  {"stipple", 1},
    {"position_x", 1},     {"position_y", 1},    {"position_z", 1},       {"position_w", 1},
    {"front_face", 1},     {"ancillary", 1},     {"sample_coverage", 1},  {"fixed_position", 1},
    {"primitive_mask", 1}, {"wave_info", 1},     {"attribute_offset", 1}, {"primitive", 1},
    {"vertex_id", 1},      {"instance_id", 1},   {"group_id_x", 1},       {"group_id_y", 1},
    {"group_id_z", 1},     {"local_id_x", 1},    {"local_id_y", 1},       {"local_id_z", 1},
    {"local_ids", 1},
};

/* A stand-in is an instruction that nothing folds or knows the bits of, and that goes if it is unused. */
ir_value spirv_stand_in(reader *r, ir_value *place) {
  if (*place) return *place;
  ir_block *first = r->f->blocks.at[0];
  ir_builder b = {.f = r->f, .block = first, .before = first->first};
  return *place =
             ir_build(&b, IR_INTERPOLATE, 32, IR_INTERP_LOAD_DIRECT, 1, (ir_value[]){ir_undef(r->f, 32)});
}

ir_value spirv_system_value(reader *r, spirv_system which, unsigned i) {
  return spirv_stand_in(r, &r->stage->system[which][i]);
}

static bool is_ngg(const reader *r) { return r->stage->shader->hardware == ABI_STAGE_GS; }

static uint32_t most_user_sgprs(const reader *r) {
  return r->model == SpvExecutionModelGLCompute ? MIN(r->c->chip->max_user_sgprs, 16) : r->facts->user_sgprs;
}

/* What the os keeps for scratch memory. An NGG wave has Mesa's among the hardware's. */
static uint32_t reserved_sgprs(const reader *r) {
  return r->c->os == TARGET_OS_AMDPAL ? 1 : r->c->os == TARGET_OS_MESA3D && !is_ngg(r) ? 2 : 0;
}

static spirv_user_data *add_user_data(reader *r, spirv_item item) {
  spirv_user_data *data = arena_new(r->arena, spirv_user_data, 1);
  data->item = item;
  vec_push(r->arena, r->stage->user_data, data);
  return data;
}

static uint32_t dwords_of_descriptor(const reader *r, spirv_item item) {
  vec_each(v, r->variables) {
    if ((*v)->resource && (*v)->notes.set == item.set && (*v)->notes.binding == item.binding)
      return (*v)->placement.stride / 4;
  }
  field_fail(&r->environment->reader, "user_sgprs",
             "the module has no set %u, binding %u, so that descriptor needs 'dwords'", item.set,
             item.binding);
}

/* Room is kept for all that the stage might ask for. Then come the sets, and push constants take the rest. */
void spirv_plan_user_data(reader *r) {
  const spirv_environment *e = r->environment;
  vec_each(item, e->items) {
    spirv_user_data *data = add_user_data(r, *item);
    if (!item->dwords) data->item.dwords = dwords_of_descriptor(r, *item);
  }
  if (e->has_items) return;
  uint32_t address = spirv_item_dwords(e, ITEM_SET), sets = 0;
  uint32_t own = r->model == SpvExecutionModelVertex     ? 4 + address * (1 + is_ngg(r))
                 : r->model == SpvExecutionModelFragment ? 1 + address
                                                         : 3;
  uint32_t room = most_user_sgprs(r) - reserved_sgprs(r) - own - address;
  vec_each(v, r->variables) sets |= (*v)->resource ? 1U << (*v)->notes.set : 0;
  if (count_ones(sets) * address > room) room -= address;
  for (; sets && room >= address; sets &= sets - 1, room -= address) r->stage->direct_sets |= sets & -sets;
  r->stage->push_room = room;
}

spirv_user_data *spirv_find_user_data(reader *r, spirv_item wanted) {
  vec_each(data, r->stage->user_data) {
    const spirv_item *item = &(*data)->item;
    if (item->kind == wanted.kind && item->set == wanted.set && item->binding == wanted.binding) return *data;
  }
  if (r->environment->has_items || wanted.kind == ITEM_ADDRESS || wanted.kind == ITEM_DESCRIPTOR ||
      (wanted.kind == ITEM_SET && !(r->stage->direct_sets >> wanted.set & 1)))
    return NULL;
  wanted.dwords = spirv_item_dwords(r->environment, wanted.kind);
  return add_user_data(r, wanted);
}

static spirv_user_data *needed_user_data(reader *r, spirv_item wanted) {
  spirv_user_data *data = spirv_find_user_data(r, wanted);
  if (!data)
    field_fail(&r->environment->reader, "user_sgprs", "lacks %s, which the shader needs",
               spirv_item_names[wanted.kind]);
  return data;
}

ir_value spirv_user_dword(reader *r, spirv_item_kind kind, unsigned i) {
  return spirv_stand_in(r, &needed_user_data(r, (spirv_item){.kind = kind})->dwords[i]);
}

ir_value spirv_widen_address(const reader *r, ir_builder *b, ir_value low) {
  return ir_collect(b, 2, (ir_value[]){low, spirv_dword(r, r->environment->address_high)});
}

ir_value spirv_user_address(reader *r, ir_builder *b, spirv_item wanted) {
  spirv_user_data *data = needed_user_data(r, wanted);
  ir_value low = spirv_stand_in(r, &data->dwords[0]);
  if (data->item.dwords == 1) return spirv_widen_address(r, b, low);
  return ir_collect(b, 2, (ir_value[]){low, spirv_stand_in(r, &data->dwords[1])});
}

ir_value spirv_push_dword(reader *r, uint32_t index) {
  vec_each(data, r->stage->user_data) {
    uint32_t place = index - (*data)->item.offset / 4;
    if ((*data)->item.kind == ITEM_PUSH_VALUES && place < (*data)->item.dwords)
      return spirv_stand_in(r, &(*data)->dwords[place]);
  }
  if (!r->stage->push_room) return 0;
  r->stage->push_room--;
  return spirv_stand_in(
      r, add_user_data(r, (spirv_item){.kind = ITEM_PUSH_VALUES, .offset = 4 * index, .dwords = 1})->dwords);
}

static void forget(const reader *r, ir_value *values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (values[i] && !ir_info(r->f, values[i])->uses) values[i] = 0;
  }
}

void spirv_forget_unused(reader *r) {
  spirv_stage *s = r->stage;
  vec_each(data, s->user_data) forget(r, (*data)->dwords, (*data)->item.dwords);
  for (unsigned i = 0; i < SYSTEM_COUNT; i++) forget(r, s->system[i], spirv_systems[i].dwords);
  forget(r, s->inputs, COUNT_OF(s->inputs));
}

/* Placing. */

typedef struct placer {
  reader *r;
  vec(ir_param) params;
  u32_vec stand_ins; /* by leaf; 0 for a register that is not read */
  uint32_t sgprs, vgprs;
  const ir_type *dword;
} placer;

static void add_param(placer *p, bool is_scalar, const ir_value *stand_ins, uint32_t count) {
  arena *lasting = &p->r->job->arena;
  const ir_type *type = count == 1 ? p->dword : ir_type_vector(lasting, p->dword, count);
  vec_push(lasting, p->params, (ir_param){.type = type, .flags = is_scalar ? IR_PARAM_INREG : 0});
  for (uint32_t i = 0; i < count; i++) vec_push(p->r->arena, p->stand_ins, stand_ins ? stand_ins[i] : 0);
  *(is_scalar ? &p->sgprs : &p->vgprs) += count;
}

static void skip_to(placer *p, bool is_scalar, uint32_t reg) {
  while ((is_scalar ? p->sgprs : p->vgprs) < reg) add_param(p, is_scalar, NULL, 1);
}

void spirv_describe_argument(field_builder *list, const char *name, uint32_t reg, uint32_t dwords) {
  field_builder entry = {.arena = list->arena};
  field_add_text(&entry, "name", name);
  field_add_integer(&entry, "register", reg);
  field_add_integer(&entry, "dwords", dwords);
  field_add(list, field_finish(&entry, NULL));
}

static void place_system(placer *p, bool is_scalar, spirv_system which, uint32_t reg) {
  spirv_stage *s = p->r->stage;
  skip_to(p, is_scalar, reg);
  spirv_describe_argument(is_scalar ? &s->system_sgprs : &s->vgprs, spirv_systems[which].name, reg, 1);
  add_param(p, is_scalar, s->system[which], 1);
}

static bool is_any_used(const ir_value *stand_ins, uint32_t count) {
  while (count && !stand_ins[count - 1]) count--;
  return count;
}

static bool comes_before(const spirv_item *a, const spirv_item *b) {
  return a->kind != b->kind ? a->kind < b->kind : a->set != b->set ? a->set < b->set : a->offset < b->offset;
}

/* Drops what is unused, sorts the rest, and joins neighbouring push constants. */
static void tidy_user_data(spirv_stage *s) {
  spirv_user_data **list = s->user_data.at;
  uint32_t sorted = 0, kept = 0;
  for (uint32_t i = 0; i < s->user_data.count; i++) {
    spirv_user_data *data = list[i];
    if (!is_any_used(data->dwords, data->item.dwords)) continue;
    uint32_t at = sorted++;
    for (; at && comes_before(&data->item, &list[at - 1]->item); at--) list[at] = list[at - 1];
    list[at] = data;
  }
  for (uint32_t i = 0; i < sorted; i++) {
    spirv_user_data *last = kept ? list[kept - 1] : NULL;
    if (last && last->item.kind == ITEM_PUSH_VALUES && list[i]->item.kind == ITEM_PUSH_VALUES &&
        list[i]->item.offset == last->item.offset + 4 * last->item.dwords)
      last->dwords[last->item.dwords++] = list[i]->dwords[0];
    else
      list[kept++] = list[i];
  }
  s->user_data.count = kept;
}

static void place_user_data(placer *p) {
  reader *r = p->r;
  uint32_t first = is_ngg(r) ? NGG_FIRST_USER_SGPR : 0;
  if (!r->environment->has_items) tidy_user_data(r->stage);
  skip_to(p, true, first + reserved_sgprs(r));
  vec_each(data, r->stage->user_data) {
    (*data)->reg = p->sgprs;
    for (uint32_t i = 0; i < (*data)->item.dwords; i++) add_param(p, true, &(*data)->dwords[i], 1);
  }
  r->stage->shader->user_sgprs = p->sgprs - first;
  if (p->sgprs - first > most_user_sgprs(r))
    field_fail(&r->environment->reader, "user_sgprs",
               "the shader would have %u, but this stage of %s has at most %u", p->sgprs - first,
               r->c->chip->name, most_user_sgprs(r));
}

static void place_fetched_inputs(placer *p) {
  spirv_stage *s = p->r->stage;
  for (uint32_t index = 0; index < 4 * SPIRV_USER_LOCATIONS; index++) {
    if (!s->inputs[index]) continue;
    field_builder entry = {.arena = s->vgprs.arena};
    field_add_text(&entry, "name", "input");
    field_add_integer(&entry, "register", p->vgprs);
    field_add_integer(&entry, "dwords", 1);
    field_add_integer(&entry, "location", index / 4);
    field_add_integer(&entry, "component", index % 4);
    field_add(&s->vgprs, field_finish(&entry, NULL));
    add_param(p, false, &s->inputs[index], 1);
  }
}

/* Earlier code that fetches the inputs may need both ids. */
static void place_vertex(placer *p) {
  enum { VS_VGPRS_SHIFT = 24, ES_VGPRS_SHIFT = 16 };
  reader *r = p->r;
  spirv_stage *s = r->stage;
  const spirv_chip_facts *facts = r->facts;
  if (is_ngg(r)) {
    place_system(p, true, SYSTEM_WAVE_INFO, NGG_WAVE_INFO);
    place_system(p, true, SYSTEM_ATTRIBUTE_OFFSET, NGG_ATTRIBUTE_OFFSET);
  }
  place_user_data(p);
  if (is_ngg(r)) place_system(p, false, SYSTEM_PRIMITIVE, 0);
  place_system(p, false, SYSTEM_VERTEX_ID, facts->vertex_id);
  if (s->system[SYSTEM_INSTANCE_ID][0] || is_any_used(s->inputs, COUNT_OF(s->inputs))) {
    place_system(p, false, SYSTEM_INSTANCE_ID, facts->instance_id);
    uint32_t more = facts->instance_id - facts->vertex_id;
    *(is_ngg(r) ? &s->shader->rsrc2 : &s->shader->rsrc1) |= more
                                                            << (is_ngg(r) ? ES_VGPRS_SHIFT : VS_VGPRS_SHIFT);
  }
  place_fetched_inputs(p);
}

/* The stage's convention drops the inputs that are not read, so their registers are known only later. */
static void place_fragment(placer *p) {
  spirv_stage *s = p->r->stage;
  place_user_data(p);
  place_system(p, true, SYSTEM_PRIMITIVE_MASK, p->sgprs);
  unsigned count = SYSTEM_PIXEL_VGPRS;
  while (count && !is_any_used(s->system[count - 1], spirv_systems[count - 1].dwords)) count--;
  for (unsigned i = 0; i < count; i++) add_param(p, false, s->system[i], spirv_systems[i].dwords);
}

static void place_compute(placer *p) {
  enum { GROUP_ID_SHIFT = 7, LOCAL_IDS_SHIFT = 11 };
  reader *r = p->r;
  spirv_stage *s = r->stage;
  place_user_data(p);
  if (chip_has(r->c->chip, FEATURE_USER_SGPR_INIT16_BUG) && r->c->wave_size == 32) {
    skip_to(p, true, PRELOADED_WITH_INIT_BUG);
    s->shader->user_sgprs = p->sgprs;
  }
  for (unsigned axis = 0; axis < 3; axis++) {
    if (!s->system[SYSTEM_GROUP_ID_X + axis][0]) continue;
    place_system(p, true, SYSTEM_GROUP_ID_X + axis, p->sgprs);
    s->shader->rsrc2 |= 1U << (GROUP_ID_SHIFT + axis);
  }
  unsigned last = s->group_size[2] > 1 ? 2 : s->group_size[1] > 1;
  s->shader->rsrc2 |= last << LOCAL_IDS_SHIFT;
  if (chip_has(r->c->chip, FEATURE_PACKED_WORK_ITEM_IDS))
    place_system(p, false, SYSTEM_LOCAL_IDS, 0);
  else
    for (unsigned axis = 0; axis <= last; axis++) place_system(p, false, SYSTEM_LOCAL_ID_X + axis, axis);
}

void spirv_place_arguments(reader *r) {
  ir_function *f = r->f;
  /* The convention itself keeps the first two SGPRs for Mesa's scratch pointer. */
  placer p = {.r = r,
              .sgprs = r->c->os == TARGET_OS_MESA3D ? 2 : 0,
              .dword = ir_type_scalar(&r->job->arena, IR_TYPE_INT, 32)};
  if (r->model == SpvExecutionModelVertex) place_vertex(&p);
  if (r->model == SpvExecutionModelFragment) place_fragment(&p);
  if (r->model == SpvExecutionModelGLCompute) place_compute(&p);
  ir_signature *signature = arena_copy(&r->job->arena, f->signature, sizeof *signature);
  signature->params = p.params.at;
  signature->param_count = signature->fixed_count = p.params.count;
  f->signature = signature;
  ir_inst *params = ir_inst_new(f, IR_PARAMS, p.stand_ins.count, 0);
  ir_insert(f->blocks.at[0], f->blocks.at[0]->first, params);
  for (uint32_t i = 0; i < p.stand_ins.count; i++) {
    ir_value v = ir_new_def(f, params, i, 32);
    if (p.stand_ins.at[i]) ir_replace(f, p.stand_ins.at[i], v);
  }
}

void spirv_set_register(reader *r, const char *name, uint32_t value) {
  vec_push(&r->job->arena, r->stage->shader->registers, (spirv_register){name, value});
}
