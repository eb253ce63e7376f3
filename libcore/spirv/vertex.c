/* The vertex stage: fetching inputs, and exporting positions and parameters, also as an NGG shader. */
#include "ir/resource.h"
#include "spirv/stage.h"

enum { TARGET_POSITION = 12, TARGET_PRIMITIVE = 20, TARGET_PARAMETER = 32, DESCRIPTOR_BYTES = 16 };

static bool is_ngg(const reader *r) { return r->facts->ngg; }

static bool is_attribute(const spirv_variable *v, const spirv_port *port) {
  return v->storage == SpvStorageClassInput && port->builtin == SPIRV_UNSET;
}

static void name_format(reader *r, spirv_attribute *a) {
  unsigned channels = a->bits == 64 ? a->channels / 2 : a->channels;
  const char *number = a->number == NUMBER_FLOAT ? "float" : a->number == NUMBER_SINT ? "sint" : "uint";
  a->format = arena_format(&r->job->arena, "%.*s%u_%s", (int)channels, "rgba", a->bits, number);
  a->channels = (uint8_t)channels;
}

/* Every declared input takes its place, so that the layout does not depend on what is used. */
static void interleave_attributes(reader *r) {
  spirv_stage *s = r->stage;
  vec_each(v, s->interface) {
    vec_each(port, (*v)->ports) {
      if (!is_attribute(*v, port)) continue;
      spirv_attribute *a = &s->attributes[port->index / 4];
      a->bits = MAX(port->type->bits, 32);
      a->channels = (uint8_t)MAX(a->channels, MIN(port->index % 4 + a->bits / 32, 4));
      a->number = port->type->kind == KIND_FLOAT ? NUMBER_FLOAT
                  : port->type->is_signed        ? NUMBER_SINT
                                                 : NUMBER_UINT;
    }
  }
  for (spirv_attribute *a = s->attributes; a != s->attributes + SPIRV_USER_LOCATIONS; a++) {
    a->offset = s->vertex_stride;
    s->vertex_stride += 4 * a->channels;
    if (a->channels) name_format(r, a);
  }
}

static ir_value wave_info_byte(reader *r, unsigned byte, unsigned bits) {
  ir_value shifted = ir_op2_imm(&r->b, IR_LSHR, spirv_system_value(r, SYSTEM_WAVE_INFO, 0), 8ULL * byte);
  return ir_op2_imm(&r->b, IR_AND, shifted, low_bits(bits));
}

/* Goes on with the lanes below a count. The others go to the result. */
static ir_block *narrow_to(reader *r, ir_value lane, unsigned byte) {
  ir_block *inside = ir_block_new(r->f), *after = ir_block_new(r->f);
  ir_branch(&r->b, ir_icmp(&r->b, IR_ULT, lane, wave_info_byte(r, byte, 8)), inside, after);
  r->b.block = inside;
  return after;
}

/* The bits of VGT_SHADER_STAGES_EN that follow from the shader. */
static uint32_t stage_bits(const reader *r) {
  enum {
    REAL_ES = 2 << 3,
    NGG = 1 << 13,
    GS_WAVE32 = 1 << 22,
    VS_WAVE32 = 1 << 23,
    PASSES_THROUGH = 1 << 25,
    NO_MESSAGE = 1 << 26
  };
  uint32_t wave = r->c->wave_size == 64 ? 0 : is_ngg(r) ? GS_WAVE32 : VS_WAVE32;
  return wave | (is_ngg(r) ? REAL_ES | NGG | PASSES_THROUGH | NO_MESSAGE : 0);
}

void spirv_begin_vertex(reader *r) {
  spirv_stage *s = r->stage;
  spirv_set_register(r, "VGT_SHADER_STAGES_EN", stage_bits(r));
  if (r->environment->has_attributes)
    memcpy(s->attributes, r->environment->attributes, sizeof s->attributes);
  else
    interleave_attributes(r);
  if (!is_ngg(r)) return;
  ir_emit(&r->b, IR_START_LANES, 0, 1, (ir_value[]){ir_const(r->f, 64, UINT64_MAX)});
  ir_value lane = spirv_lane_id(r, &r->b);
  ir_block *after = narrow_to(r, lane, 1);
  spirv_export_channels(r, TARGET_PRIMITIVE, (ir_value[4]){spirv_system_value(r, SYSTEM_PRIMITIVE, 0)},
                        IR_EXPORT_DONE);
  ir_jump(&r->b, after);
  r->b.block = after;
  s->end = narrow_to(r, lane, 0);
}

/* Outputs. */

static void store_to_ring(reader *r, const ir_value (*slots)[4], uint32_t count) {
  enum { OFFSET_BITS = 15, OFFSET_SHIFT = 9 };
  ir_builder *b = &r->b;
  ir_value srcs[IR_BUFFER_DATA + 4];
  spirv_load_table(b, spirv_user_address(r, b, (spirv_item){.kind = ITEM_ATTRIBUTE_RING}), 0, 4, srcs);
  ir_value base =
      ir_op2_imm(b, IR_AND, spirv_system_value(r, SYSTEM_ATTRIBUTE_OFFSET, 0), low_bits(OFFSET_BITS));
  srcs[IR_BUFFER_SCALAR_OFFSET] = ir_op2_imm(b, IR_SHL, base, OFFSET_SHIFT);
  srcs[IR_BUFFER_OFFSET] = spirv_dword(r, 0);
  ir_value first = ir_op2_imm(b, IR_MUL, wave_info_byte(r, 3, 4), r->c->wave_size);
  srcs[IR_BUFFER_INDEX] = ir_op2(b, IR_ADD, spirv_lane_id(r, b), first);
  for (uint32_t slot = 0; slot < count; slot++) {
    if (!(slots[slot][0] | slots[slot][1] | slots[slot][2] | slots[slot][3])) continue;
    for (unsigned i = 0; i < 4; i++)
      srcs[IR_BUFFER_DATA + i] = slots[slot][i] ? slots[slot][i] : ir_undef(r->f, 32);
    ir_inst *store = ir_emit(b, IR_BUFFER_STORE, 0, COUNT_OF(srcs), srcs);
    store->imm = IR_BUFFER_INDEXED | spirv_coherent_policy(r, false);
    store->offset = (int32_t)(16 * slot);
    store->memory = (ir_memory){.space = IR_SPACE_GLOBAL};
  }
  if (r->facts->ring_stores_come_first)
    ir_emit(b, IR_FENCE, 0, 0, NULL)->memory = (ir_memory){.ordering = IR_RELEASE, .scope = IR_SCOPE_AGENT};
}

/* The values of PA_CL_VS_OUT_CNTL. */
enum {
  CULL_SHIFT = 8,
  USES_POINT_SIZE = 1 << 16,
  USES_LAYER = 1 << 18,
  USES_VIEWPORT = 1 << 19,
  FIRST_VECTOR_BIT = 20
};

static void export_positions(reader *r, const spirv_outputs *o) {
  enum { FOUR_COMPONENTS = 4 };
  ir_value layer = o->generic[(size_t)4 * LOCATION_LAYER],
           viewport = o->generic[(size_t)4 * LOCATION_VIEWPORT];
  ir_value vectors[4][4] = {{0}, {o->point_size, 0, layer, viewport}};
  uint32_t control =
      (o->point_size ? USES_POINT_SIZE : 0) | (layer ? USES_LAYER : 0) | (viewport ? USES_VIEWPORT : 0);
  for (unsigned i = 0; i < 4; i++)
    vectors[0][i] = o->position[i] ? o->position[i] : spirv_real(r, 32, i == 3);
  if (viewport && r->facts->viewport_with_layer) {
    vectors[1][2] =
        ir_op2(&r->b, IR_OR, ir_op2_imm(&r->b, IR_SHL, viewport, 16), layer ? layer : spirv_dword(r, 0));
    vectors[1][3] = 0;
  }
  for (uint32_t i = 0; i < o->clip_count + o->cull_count; i++) {
    ir_value distance =
        o->generic[i < o->clip_count ? 4 * LOCATION_CLIP + i : 4 * LOCATION_CULL + i - o->clip_count];
    vectors[2 + i / 4][i % 4] = distance;
    if (distance) control |= (i < o->clip_count ? 1U << i : 0) | 1U << (CULL_SHIFT + i);
  }
  uint32_t count = 0, formats = 0;
  ir_inst *last = NULL;
  for (unsigned i = 0; i < 4; i++) {
    if (i && !(vectors[i][0] | vectors[i][1] | vectors[i][2] | vectors[i][3])) continue;
    control |= i ? 1U << (FIRST_VECTOR_BIT + i) : 0;
    formats |= (uint32_t)FOUR_COMPONENTS << 4 * count;
    last = spirv_export_channels(r, TARGET_POSITION + count++, vectors[i], 0);
  }
  last->imm |= IR_EXPORT_DONE;
  spirv_set_register(r, "SPI_SHADER_POS_FORMAT", formats);
  spirv_set_register(r, "PA_CL_VS_OUT_CNTL", control);
}

void spirv_end_vertex(reader *r) {
  enum { NO_PARAMETERS = 1 << 7 };
  spirv_stage *s = r->stage;
  const spirv_outputs *o = spirv_gather_outputs(r);
  for (uint32_t i = 0; i < COUNT_OF(s->routes); i++) s->routes[i].is_set = o->generic[i] != 0;
  uint32_t count = spirv_assign_routes(r, false);
  ir_value slots[SPIRV_SLOTS][4] = {{0}};
  for (uint32_t i = 0; i < COUNT_OF(s->routes); i++) {
    if (s->routes[i].is_set) slots[s->routes[i].slot][s->routes[i].channel] = o->generic[i];
  }
  if (is_ngg(r) && count) store_to_ring(r, (const ir_value(*)[4])slots, count);
  export_positions(r, o);
  for (uint32_t slot = 0; slot < count && !is_ngg(r); slot++) {
    if (slots[slot][0] | slots[slot][1] | slots[slot][2] | slots[slot][3])
      spirv_export_channels(r, TARGET_PARAMETER + slot, slots[slot], 0);
  }
  spirv_set_register(r, "SPI_VS_OUT_CONFIG",
                     count                               ? (count - 1) << 1
                     : r->facts->may_export_no_parameter ? NO_PARAMETERS
                                                         : 0);
  field_add_integer(&s->shader->reflection, "slots", count);
  if (!s->end) return;
  ir_jump(&r->b, s->end);
  r->b.block = s->end;
}

/* Inputs. */

/* `count` values of `bits` bits, from `offset` bytes into the attribute. */
static void load_attribute(reader *r, const spirv_attribute *a, uint32_t offset, unsigned count,
                           unsigned bits, ir_value *values) {
  ir_builder *b = &r->b;
  ir_value srcs[IR_BUFFER_DATA];
  spirv_load_table(b, spirv_user_address(r, b, (spirv_item){.kind = ITEM_VERTEX_BUFFERS}),
                   DESCRIPTOR_BYTES * a->buffer, 4, srcs);
  srcs[IR_BUFFER_SCALAR_OFFSET] = srcs[IR_BUFFER_OFFSET] = spirv_dword(r, 0);
  srcs[IR_BUFFER_INDEX] =
      spirv_read_builtin(r, a->per_instance ? SpvBuiltInInstanceIndex : SpvBuiltInVertexIndex, 0);
  ir_inst *load = ir_emit(b, IR_BUFFER_LOAD, count, COUNT_OF(srcs), srcs);
  load->imm = IR_BUFFER_INDEXED | (a->fetch == FETCH_DESCRIPTOR ? IR_BUFFER_FORMATTED : 0);
  load->offset = (int32_t)(a->offset + offset);
  load->memory = (ir_memory){.space = IR_SPACE_GLOBAL, .flags = IR_INVARIANT};
  for (unsigned i = 0; i < count; i++) values[i] = ir_new_def(r->f, load, i, bits);
}

static void replace_input(reader *r, uint32_t index, ir_value v) {
  if (r->stage->inputs[index]) ir_replace(r->f, r->stage->inputs[index], v);
  r->stage->inputs[index] = 0;
}

static unsigned channel_for(const spirv_attribute *a, unsigned component) {
  return a->swaps_red_and_blue && component % 2 == 0 ? 2 - component : component;
}

/* What a format lacks is 0, or 1 for alpha. */
static ir_value missing_channel(const reader *r, const spirv_attribute *a, unsigned component) {
  if (component < 3 || a->bits == 64) return spirv_dword(r, 0);
  return a->number == NUMBER_UINT || a->number == NUMBER_SINT ? spirv_dword(r, 1) : spirv_real(r, 32, 1);
}

/* Whole dwords are read only where the attribute is sure to be aligned to them. */
static void fetch_narrow(reader *r, const spirv_attribute *a, uint32_t first) {
  bool is_whole = a->bits == 10 || (a->channels * a->bits % 32 == 0 && a->offset % 4 == 0);
  ir_value dwords[2] = {0};
  if (is_whole) load_attribute(r, a, 0, MAX(a->channels * a->bits / 32, 1), 32, dwords);
  for (unsigned component = 0; component < a->channels; component++) {
    unsigned channel = channel_for(a, component), bit = channel * a->bits;
    if (!r->stage->inputs[first + component]) continue;
    ir_value holder = dwords[bit / 32];
    if (!is_whole) load_attribute(r, a, bit / 8, 1, a->bits, &holder);
    holder = ir_resize(&r->b, IR_ZEXT, 32, holder);
    unsigned bits = a->bits == 10 && channel == 3 ? 2 : a->bits;
    replace_input(r, first + component, spirv_unpack(r, holder, is_whole ? bit % 32 : 0, bits, a->number));
  }
}

/* A dword of an input that is in memory as it is. */
typedef struct plain_dword {
  const spirv_attribute *attribute;
  uint32_t offset; /* in the vertex */
  uint32_t index;
} plain_dword;

typedef vec(plain_dword) plain_dwords;

static void fetch_location(reader *r, uint32_t location, plain_dwords *plain) {
  const spirv_attribute *a = &r->stage->attributes[location];
  uint32_t first = 4 * location, wanted = 4, skipped = 0;
  while (wanted && !r->stage->inputs[first + wanted - 1]) wanted--;
  if (!wanted || a->fetch == FETCH_REGISTERS) return;
  /* Three or four doubles reach into the next location. */
  if (!a->format && location && a[-1].bits == 64 && a[-1].channels > 2) {
    a--;
    skipped = 4;
  }
  if (!a->format)
    field_fail(&r->environment->reader, "vertex_inputs", "lacks location %u, which the shader reads",
               location);
  ir_value converted[4] = {0};
  if (a->fetch == FETCH_DESCRIPTOR) load_attribute(r, a, 0, wanted, 32, converted);
  if (a->fetch == FETCH_RAW && a->bits < 32) fetch_narrow(r, a, first);
  for (unsigned i = 0; i < wanted; i++) {
    if (!r->stage->inputs[first + i]) continue;
    if (a->fetch == FETCH_RAW && a->bits >= 32 && skipped + i < a->channels * a->bits / 32U)
      vec_push(r->arena, *plain, (plain_dword){a, a->offset + 4 * (skipped + channel_for(a, i)), first + i});
    else
      replace_input(r, first + i, converted[i] ? converted[i] : missing_channel(r, a, i));
  }
}

static bool can_share_load(const plain_dword *first, const plain_dword *other) {
  return other->attribute->buffer == first->attribute->buffer &&
         other->attribute->per_instance == first->attribute->per_instance &&
         other->offset - first->offset < 16;
}

/* Neighbours share a load, also where they belong to two attributes. */
void spirv_finish_vertex(reader *r) {
  plain_dwords plain = {0};
  for (uint32_t location = 0; location < SPIRV_USER_LOCATIONS; location++)
    fetch_location(r, location, &plain);
  for (uint32_t first = 0, end = 0; first < plain.count; first = end) {
    const plain_dword *head = &plain.at[first];
    uint32_t count = 1;
    for (; end < plain.count && can_share_load(head, &plain.at[end]) &&
           (plain.at[end].offset - head->offset) % 4 == 0;
         end++)
      count = MAX(count, (plain.at[end].offset - head->offset) / 4 + 1);
    ir_value dwords[4];
    load_attribute(r, head->attribute, head->offset - head->attribute->offset, count, 32, dwords);
    for (uint32_t i = first; i < end; i++)
      replace_input(r, plain.at[i].index, dwords[(plain.at[i].offset - head->offset) / 4]);
  }
}
