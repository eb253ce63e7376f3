/* Inputs and outputs as scalars with locations, and the slots that varyings travel in. */
#include "spirv/stage.h"

enum { MOST_PORTS = 4 * SPIRV_LOCATIONS, MOST_DISTANCES = 8 };

/* `next` holds what the next port inherits. Locations are counted in `location`. */
typedef struct port_walk {
  reader *r;
  spirv_variable *v;
  spirv_port next;
  uint32_t location, component;
} port_walk;

static void add_vector(port_walk *w, const spirv_type *type, uint32_t offset) {
  reader *r = w->r;
  uint32_t step = type->bits > 32 ? 2 : 1, end = w->component + step * type->leaves;
  bool is_builtin = w->next.builtin != SPIRV_UNSET;
  if (!type->scalar || (!is_builtin && type->scalar == KIND_BOOL) ||
      (is_builtin && type->bits != 32 && type->bits != 1))
    spirv_fail(r, "an input or an output cannot have this type");
  if (!is_builtin) {
    if (w->location == SPIRV_UNSET) spirv_fail(r, "an input or an output has no location");
    if (w->location >= SPIRV_USER_LOCATIONS || w->component > 3 ||
        4 * w->location + end > 4 * SPIRV_USER_LOCATIONS)
      spirv_fail(r, "an input or an output is past location %d", SPIRV_USER_LOCATIONS - 1);
    w->next.index = 4 * w->location + w->component;
    w->location += (uint32_t)divide_up(end, 4);
  }
  w->next.type = type->kind == KIND_VECTOR ? type->element : type;
  for (uint32_t i = 0; i < type->leaves; i++, w->next.index += step) {
    w->next.offset = offset + i * w->next.type->size;
    vec_push(r->arena, w->v->ports, w->next);
  }
}

static void inherit(port_walk *w, const spirv_notes *notes) {
  w->next.marks |= notes->marks;
  w->component = notes->component;
  if (notes->name && *notes->name) w->next.name = notes->name;
  if (notes->location != SPIRV_UNSET) w->location = notes->location;
  if (notes->builtin == SPIRV_UNSET) return;
  w->next.builtin = notes->builtin;
  w->next.index = 0;
}

static void add_ports(port_walk *w, const spirv_type *type, uint32_t offset) {
  if (type->kind <= KIND_VECTOR) {
    add_vector(w, type, offset);
    return;
  }
  spirv_port outer = w->next;
  spirv_charge(w->r, type->count);
  for (uint32_t i = 0; i < type->count; i++) {
    const spirv_member *member = type->members ? &type->members[i] : NULL;
    if (member) {
      w->next = outer;
      inherit(w, &member->notes);
    }
    add_ports(w, member ? member->type : type->element,
              offset + (member ? member->natural_offset : i * type->element->size));
  }
}

void spirv_add_to_interface(reader *r, spirv_variable *v) {
  if (v->ports.count) return;
  if (v->type->leaves > MOST_PORTS)
    spirv_fail(r, "an input or an output has more than %d scalars", MOST_PORTS);
  port_walk w = {.r = r, .v = v, .next = {.builtin = SPIRV_UNSET}, .location = SPIRV_UNSET};
  inherit(&w, &v->notes);
  add_ports(&w, v->type, 0);
  vec_push(r->arena, r->stage->interface, v);
  vec_each(port, v->ports) {
    port->is_written = v->initial != NULL;
    r->stage->is_per_sample |= v->storage == SpvStorageClassInput && (port->marks & MARK_SAMPLE);
  }
}

const spirv_port *spirv_port_at(reader *r, const spirv_variable *v, uint32_t offset) {
  if (!v->ports.count) spirv_fail(r, "the entry point does not list the input %u", v->id);
  uint32_t at = MIN(offset / 2, v->ports.count - 1);
  while (at && v->ports.at[at].offset > offset) at--;
  while (at + 1 < v->ports.count && v->ports.at[at].offset < offset) at++;
  if (v->ports.at[at].offset != offset) spirv_fail(r, "it reads past the end of an input");
  return &v->ports.at[at];
}

ir_value spirv_from_dwords(reader *r, const spirv_type *type, const ir_value *dwords) {
  if (type->bits >= 32) return ir_collect(&r->b, type->bits / 32, dwords);
  return ir_convert(&r->b, type->kind == KIND_FLOAT ? IR_FCONVERT : IR_TRUNC, type->bits, dwords[0]);
}

ir_value spirv_read_port(reader *r, const spirv_port *port) {
  if (port->builtin != SPIRV_UNSET) return spirv_read_builtin(r, port->builtin, port->index);
  if (r->model == SpvExecutionModelGLCompute) spirv_fail(r, "a compute shader has only built-in inputs");
  uint32_t marks = port->marks | (port->type->kind != KIND_FLOAT || port->type->bits > 32 ? MARK_FLAT : 0);
  ir_value dwords[2] = {0};
  for (uint32_t i = 0; 32 * i < port->type->bits; i++)
    dwords[i] = r->model == SpvExecutionModelVertex ? spirv_stand_in(r, &r->stage->inputs[port->index + i])
                                                    : spirv_varying(r, port->index + i, marks);
  return spirv_from_dwords(r, port->type, dwords);
}

static ir_value *place_of_builtin(reader *r, spirv_outputs *o, const spirv_port *port) {
  uint32_t index = port->index;
  bool is_vertex = r->model == SpvExecutionModelVertex;
  if (is_vertex && port->builtin == SpvBuiltInPosition && index < 4) return &o->position[index];
  if (is_vertex && (port->builtin == SpvBuiltInClipDistance || port->builtin == SpvBuiltInCullDistance)) {
    bool clips = port->builtin == SpvBuiltInClipDistance;
    uint32_t *count = clips ? &o->clip_count : &o->cull_count;
    *count = MAX(*count, index + 1);
    if (o->clip_count + o->cull_count > MOST_DISTANCES)
      spirv_fail(r, "there are more than %d clip and cull distances", MOST_DISTANCES);
    return &o->generic[4 * (clips ? LOCATION_CLIP : LOCATION_CULL) + index];
  }
  if (is_vertex && port->builtin == SpvBuiltInPointSize) return &o->point_size;
  if (is_vertex && port->builtin == SpvBuiltInLayer) return &o->generic[(size_t)4 * LOCATION_LAYER];
  if (is_vertex && port->builtin == SpvBuiltInViewportIndex)
    return &o->generic[(size_t)4 * LOCATION_VIEWPORT];
  if (!is_vertex && port->builtin == SpvBuiltInFragDepth) return &o->depth;
  if (!is_vertex && port->builtin == SpvBuiltInFragStencilRefEXT) return &o->stencil;
  if (!is_vertex && port->builtin == SpvBuiltInSampleMask && !index) return &o->sample_mask;
  spirv_fail(r, "the built-in output %s is not supported here",
             spirv_spell(r->job, &spirv_builtins, port->builtin));
}

static void gather_port(reader *r, spirv_outputs *o, spirv_variable *v, const spirv_port *port) {
  const spirv_type *type = port->type;
  if (type->kind == KIND_BOOL) spirv_fail(r, "an output cannot be a boolean");
  spirv_pointer p = {.type = type, .storage = v->storage, .variable = v, .offset = port->offset};
  ir_value x = spirv_load(r, &p)->leaves[0];
  if (type->bits < 32)
    x = ir_convert(&r->b,
                   type->kind == KIND_FLOAT ? IR_FCONVERT
                   : type->is_signed        ? IR_SEXT
                                            : IR_ZEXT,
                   32, x);
  /* The second source of a blend is exported as the next target. */
  uint32_t index = port->index + (port->marks & MARK_SECOND_SOURCE ? 4 : 0);
  if ((port->marks & MARK_SECOND_SOURCE) && chip_has(r->c->chip, FEATURE_EXPORT_BY_ROW))
    spirv_fail(r, "dual-source blending is not supported on %s", r->c->chip->name);
  o->has_second_source |= (port->marks & MARK_SECOND_SOURCE) != 0;
  ir_split(&r->b, x, ir_bits(r->f, x) / 32,
           port->builtin == SPIRV_UNSET ? &o->generic[index] : place_of_builtin(r, o, port));
}

spirv_outputs *spirv_gather_outputs(reader *r) {
  spirv_outputs *o = arena_new(r->arena, spirv_outputs, 1);
  vec_each(v, r->stage->interface) {
    vec_each(port, (*v)->ports) {
      if ((*v)->storage == SpvStorageClassOutput && port->is_written) gather_port(r, o, *v, port);
    }
  }
  return o;
}

static uint32_t take_given_routes(reader *r) {
  uint32_t slots = 0;
  for (uint32_t i = 0; i < COUNT_OF(r->stage->routes); i++) {
    spirv_route *route = &r->stage->routes[i], given = r->environment->routes[i];
    if (route->is_set && !given.is_set && r->model == SpvExecutionModelFragment)
      field_fail(&r->environment->reader, "varyings",
                 "lacks location %u, component %u, which the shader reads", i / 4, i % 4);
    given.is_flat = route->is_flat;
    given.is_set &= route->is_set;
    *route = given;
    if (r->environment->routes[i].is_set) slots = MAX(slots, given.slot + 1U);
  }
  return slots;
}

/* The hardware takes flat values for a whole slot, and makes a built-in varying in a slot of its own. */
uint32_t spirv_assign_routes(reader *r, bool packs) {
  if (r->environment->has_routes) return take_given_routes(r);
  uint32_t slots = 0, last_location = SPIRV_UNSET;
  spirv_route open[2] = {{.channel = 4}, {.channel = 4}};
  for (uint32_t i = 0; i < COUNT_OF(r->stage->routes); i++) {
    spirv_route *route = &r->stage->routes[i], *next = &open[route->is_flat];
    if (!route->is_set) continue;
    if (packs && i / 4 < SPIRV_USER_LOCATIONS) {
      if (next->channel == 4) *next = (spirv_route){true, route->is_flat, (uint8_t)slots++, 0};
      *route = *next;
      next->channel++;
      continue;
    }
    slots += i / 4 != last_location;
    last_location = i / 4;
    route->slot = (uint8_t)(slots - 1);
    route->channel = i % 4;
  }
  if (slots > SPIRV_SLOTS) spirv_fail(r, "its varyings need more than %d slots", SPIRV_SLOTS);
  return slots;
}

ir_inst *spirv_export_channels(reader *r, unsigned target, const ir_value *channels, unsigned flags) {
  ir_value srcs[4];
  for (unsigned i = 0; i < 4; i++) {
    srcs[i] = channels[i] ? channels[i] : ir_undef(r->f, 32);
    if (channels[i]) flags |= flags & IR_EXPORT_COMPRESSED ? 3U << 2 * i : 1U << i;
  }
  ir_inst *inst = ir_emit(&r->b, IR_EXPORT, 0, 4, srcs);
  inst->imm = flags;
  inst->offset = (int32_t)target;
  return inst;
}
