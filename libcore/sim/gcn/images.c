/* Image instructions. Coordinates outside an image load zeros and store nothing, as on hardware. */
#include <math.h>

#include "sim/gcn/access.h"
#include "sim/gcn/descriptors.h"
#include "sim/gcn/quick_images.h"
#include "sim/gcn/rays.h"
#include "sim/gcn/texels.h"
#include "sim/shader.h"

enum { CUBE_LAYER_STEP = 8, OFFSET_BITS = 6 };

/* Where the parts of an address are. The body, which is the coordinates and then a level, a clamp or a
 * sample, comes last. Positions count dwords. */
typedef struct address_shape {
  texture_kind kind;
  unsigned traits; /* isa_image_trait */
  bool narrow, narrow_slopes;
  unsigned bias, reference, slopes, body;
  unsigned coordinates, dwords;
} address_shape;

typedef struct image_request {
  machine *machine;
  wave *wave;
  texture image;
  texture_sampler sampler;
  address_shape shape;
} image_request;

enum { QUAD_DWORDS = 4, DESCRIPTOR_QUADS = 3 };

/* A step's last request, which holds for as long as it gets the same descriptors. */
struct image_binding {
  bool is_read;
  uint32_t words[DESCRIPTOR_QUADS][QUAD_DWORDS];
  uint16_t registers[DESCRIPTOR_QUADS]; /* where each starts; the first stands in for one that is absent */
  image_request request;
};

/* ---- Addresses ---- */

static bool is_multisampled(texture_kind kind) { return kind >= TEXTURE_MULTISAMPLED; }

static bool is_layered(texture_kind kind) { return kind >= TEXTURE_CUBE && kind != TEXTURE_MULTISAMPLED; }

/* Older instructions only say whether they send a layer, and leave the rest to the descriptor. */
static texture_kind addressed_kind(const machine *m, const isa_inst *inst, texture_kind described) {
  if (chip_has(m->chip, FEATURE_IMAGE_DIM)) return (texture_kind)inst->image.dim;
  bool layered = inst->flags & ISA_ARRAY;
  if (described == TEXTURE_3D || described == TEXTURE_CUBE) return described;
  if (is_multisampled(described)) return layered ? TEXTURE_MULTISAMPLED_ARRAY : TEXTURE_MULTISAMPLED;
  if (texture_axes(described) == 1) return layered ? TEXTURE_1D_ARRAY : TEXTURE_1D;
  return layered ? TEXTURE_2D_ARRAY : TEXTURE_2D;
}

static address_shape shape_of(const machine *m, const isa_inst *inst, texture_kind described) {
  unsigned traits = isa_info_of(inst->op)->image;
  address_shape s = {addressed_kind(m, inst, described), traits, .narrow = inst->flags & ISA_A16};
  unsigned axes = texture_axes(s.kind);
  s.narrow_slopes = (traits & ISA_IMAGE_G16) || (s.narrow && !chip_has(m->chip, FEATURE_IMAGE_G16));
  s.bias = !!(traits & ISA_IMAGE_OFFSET);
  s.reference = s.bias + !!(traits & ISA_IMAGE_BIAS);
  s.slopes = s.reference + !!(traits & ISA_IMAGE_COMPARE);
  s.body = s.slopes + (traits & ISA_IMAGE_DERIVATIVES ? 2 * (s.narrow_slopes ? (axes + 1) / 2 : axes) : 0);
  s.coordinates = axes + (is_layered(s.kind) && inst->op != ISA_IMAGE_GET_LOD);
  unsigned last = (traits & (ISA_IMAGE_LOD | ISA_IMAGE_CLAMP)) || is_multisampled(s.kind);
  unsigned body = traits & ISA_IMAGE_NO_COORDINATES ? 1 : s.coordinates + last;
  s.dwords = s.body + (s.narrow ? (body + 1) / 2 : body);
  return s;
}

static unsigned address_register(const isa_inst *inst, unsigned index) {
  return index < inst->image.address_count ? inst->image.addresses[index] : inst->image.addresses[0] + index;
}

static uint32_t address_bits(const image_request *r, unsigned index, uint64_t lane, uint32_t used) {
  unsigned reg = address_register(&r->machine->step->inst, index);
  const vector_register *v = wave_vector(r->wave, reg);
  if (lane_poison(v, lane) & used)
    wave_check_defined(r->machine, r->wave, reg, 1, 1ULL << lane, "a coordinate");
  return v->value[lane] & used;
}

/* Element `index` of the run of dwords or of halves that starts at dword `first`. */
static uint32_t element(const image_request *r, unsigned first, bool narrow, unsigned index, uint64_t lane) {
  if (!narrow) return address_bits(r, first + index, lane, UINT32_MAX);
  unsigned shift = index % 2 * 16;
  return address_bits(r, first + index / 2, lane, 0xffffU << shift) >> shift;
}

static double real_element(const image_request *r, unsigned first, bool narrow, unsigned index,
                           uint64_t lane) {
  uint32_t bits = element(r, first, narrow, index, lane);
  return narrow ? sim_widen(bits, SIM_HALF) : sim_single_from(bits);
}

static uint32_t whole_coordinate(const image_request *r, unsigned index, uint64_t lane) {
  return element(r, r->shape.body, r->shape.narrow, index, lane);
}

static double real_coordinate(const image_request *r, unsigned index, uint64_t lane) {
  return real_element(r, r->shape.body, r->shape.narrow, index, lane);
}

/* ---- Loads, stores and atomics ---- */

static texel_registers registers_of(const step *s) {
  bool four = isa_info_of(s->inst.op)->image & ISA_IMAGE_GATHER;
  return (texel_registers){four ? 0xf : s->inst.image.dmask, s->inst.flags & ISA_D16, false};
}

static void give_texel(const image_request *r, const texel_format *format, uint64_t lane, texel value) {
  texel_to_registers(r->machine, r->wave, format, registers_of(r->machine->step), lane, value);
}

static uint32_t addressed_sample(const image_request *r, uint64_t lane) {
  return is_multisampled(r->shape.kind) ? whole_coordinate(r, r->shape.coordinates, lane) : 0;
}

/* Null outside the image. */
static uint8_t *addressed_texel(const image_request *r, uint64_t lane, uint32_t sample) {
  const address_shape *shape = &r->shape;
  unsigned axes = texture_axes(shape->kind);
  uint32_t at[3] = {0, 0, 0};
  for (unsigned i = 0; i < shape->coordinates; i++) at[i < axes ? i : 2] = whole_coordinate(r, i, lane);
  bool has_level = (shape->traits & ISA_IMAGE_LOD) && !is_multisampled(shape->kind);
  return texture_texel(&r->image, at, has_level ? whole_coordinate(r, shape->coordinates, lane) : 0, sample);
}

static void load(const image_request *r) {
  const texel_format *format = &r->image.first.format;
  each_lane(lane, wave_exec(r->wave)) {
    give_texel(r, format, lane, texel_decode(format, addressed_texel(r, lane, addressed_sample(r, lane))));
  }
}

/* One component of four samples. */
static void load_samples(const image_request *r) {
  const texel_format *format = &r->image.first.format;
  unsigned component = trailing_zeros(r->machine->step->inst.image.dmask | 8U);
  each_lane(lane, wave_exec(r->wave)) {
    uint32_t first = addressed_sample(r, lane) & ~3U;
    texel value;
    for (unsigned i = 0; i < 4; i++)
      value.at[i] = texel_decode(format, addressed_texel(r, lane, first + i)).at[component];
    give_texel(r, format, lane, value);
  }
}

static void store(const image_request *r) {
  const texel_format *format = &r->image.first.format;
  texel_registers registers = registers_of(r->machine->step);
  each_lane(lane, wave_exec(r->wave)) {
    uint8_t *bytes = addressed_texel(r, lane, addressed_sample(r, lane));
    if (bytes)
      texel_encode(format, texel_from_registers(r->machine, r->wave, format, registers, lane), bytes);
  }
}

static void atomic(const image_request *r) {
  const step *s = r->machine->step;
  const surface *first = &r->image.first;
  wave *w = r->wave;
  const isa_operand *source = &s->inst.srcs[ISA_DATA], *result = &s->inst.defs[0];
  unsigned dwords = s->traits & ISA_COMPARE_SWAP ? source->dwords / 2U : source->dwords;
  if ((first->bytes && 4 * dwords != texel_bytes(&first->format)) || !dwords || dwords > 2)
    machine_fault(r->machine, "its data and the image's texels differ in size");
  each_lane(lane, wave_exec(w)) {
    const uint8_t *bytes = addressed_texel(r, lane, addressed_sample(r, lane));
    access_data operands = {0}, old = {0};
    for (unsigned i = 0; i < source->dwords; i++)
      operands.value[i / dwords * 2 + i % dwords] = wave_vector(w, source->reg + i)->value[lane];
    if (bytes) {
      access_place place = {.address = first->address + (uint64_t)(bytes - first->bytes),
                            .lane = (uint8_t)lane};
      access_atomic(r->machine, w, &place, 4 * dwords, &operands, &old);
    }
    for (unsigned i = 0; result->kind == ISA_REGISTER && i < dwords; i++)
      lane_set(wave_vector(w, result->reg + i), lane, old.value[i], 0);
  }
}

/* A cube's layers are counted in faces. */
static void give_size(const image_request *r) {
  const texture *image = &r->image;
  texel_format integers = {.number = TEXEL_UINT};
  each_lane(lane, wave_exec(r->wave)) {
    texel size = {{0, 0, 0, image->first.bytes ? image->last_level - image->first_level + 1 : 0}};
    texture_size(image, whole_coordinate(r, 0, lane), size.at);
    if (image->kind == TEXTURE_1D_ARRAY) size.at[1] = size.at[2];
    give_texel(r, &integers, lane, size);
  }
}

/* ---- Sampling ---- */

/* On a cube's face, coordinates run from 1 to 2. */
static void read_position(const image_request *r, uint64_t lane, double at[3]) {
  at[1] = at[2] = 0.5;
  for (unsigned axis = 0; axis < texture_axes(r->shape.kind); axis++)
    at[axis] = real_coordinate(r, axis, lane) - (r->shape.kind == TEXTURE_CUBE);
}

static uint32_t read_layer(const image_request *r, uint64_t lane) {
  unsigned axes = texture_axes(r->shape.kind);
  uint32_t size[3];
  if (r->shape.coordinates == axes || !texture_size(&r->image, 0, size)) return 0;
  double given = real_coordinate(r, axes, lane);
  bool cube = r->shape.kind == TEXTURE_CUBE,
       signed_layer = cube && !(r->machine->model->quirks & QUIRK_CLAMPS_FACE_WITH_LAYER);
  given = r->sampler.truncates ? floor(given) : rint(given);
  int32_t index = (int32_t)fmin(fmax(given, signed_layer ? INT32_MIN : 0), INT32_MAX);
  if (!cube) return MIN((uint32_t)index, size[2] - 1);
  uint32_t layer = (uint32_t)MAX(index, 0) / CUBE_LAYER_STEP, face = (uint32_t)index % CUBE_LAYER_STEP;
  return MIN(layer, MAX(size[2] / CUBE_FACES, 1) - 1) * CUBE_FACES + MIN(face, CUBE_FACES - 1);
}

/* A quad shares the differences from its first pixel. All four must have coordinates. */
static void read_quad_slopes(const image_request *r, uint64_t lane, double slopes[2][3]) {
  uint64_t first = lane & ~3ULL;
  double at[4][3];
  for (unsigned i = 0; i < 4; i++) {
    read_position(r, first + i, at[i]);
    if (r->shape.kind == TEXTURE_CUBE)
      cube_project(read_layer(r, first + i) % CUBE_FACES, read_layer(r, first) % CUBE_FACES, at[i]);
  }
  for (unsigned i = 0; i < 2; i++)
    for (unsigned axis = 0; axis < 3; axis++) slopes[i][axis] = at[1 + i][axis] - at[0][axis];
}

static void read_given_slopes(const image_request *r, uint64_t lane, double slopes[2][3]) {
  const address_shape *shape = &r->shape;
  unsigned dwords = (shape->body - shape->slopes) / 2;
  for (unsigned i = 0; i < 2; i++)
    for (unsigned axis = 0; axis < texture_axes(shape->kind); axis++)
      slopes[i][axis] = real_element(r, shape->slopes + i * dwords, shape->narrow_slopes, axis, lane);
}

/* Kernels have no quads to speak of, and sample all the same where the level makes no difference. */
static bool needs_quads(const image_request *r) {
  return r->machine->dispatch->kernel->stage == ABI_STAGE_PS || r->image.first_level != r->image.last_level ||
         r->sampler.linear != r->sampler.shrinks_linearly || r->machine->step->inst.op == ISA_IMAGE_GET_LOD;
}

static double read_lod(const image_request *r, uint64_t lane) {
  const address_shape *shape = &r->shape;
  if (shape->traits & ISA_IMAGE_LOD) return real_coordinate(r, shape->coordinates, lane);
  bool given = shape->traits & ISA_IMAGE_DERIVATIVES;
  if ((shape->traits & ISA_IMAGE_LOD_ZERO) || (!given && !needs_quads(r))) return 0;
  double slopes[2][3] = {{0}};
  (given ? read_given_slopes : read_quad_slopes)(r, lane, slopes);
  double bias = shape->traits & ISA_IMAGE_BIAS ? real_element(r, shape->bias, shape->narrow, 0, lane) : 0;
  return texture_lod(&r->image, &r->sampler, (const double (*)[3])slopes) + bias;
}

static texture_lookup read_lookup(const image_request *r, uint64_t lane) {
  const address_shape *shape = &r->shape;
  texture_lookup lookup = {
      .layer = read_layer(r, lane), .lod = read_lod(r, lane), .compares = shape->traits & ISA_IMAGE_COMPARE};
  read_position(r, lane, lookup.at);
  if (lookup.compares) lookup.reference = (float)real_element(r, shape->reference, false, 0, lane);
  if (shape->traits & ISA_IMAGE_CLAMP) lookup.least_lod = real_coordinate(r, shape->coordinates, lane);
  for (unsigned axis = 0; (shape->traits & ISA_IMAGE_OFFSET) && axis < texture_axes(shape->kind); axis++) {
    uint32_t bits = address_bits(r, 0, lane, (uint32_t)low_bits(OFFSET_BITS) << 8 * axis);
    lookup.offset[axis] = (int32_t)sign_extend(bits >> 8 * axis, OFFSET_BITS);
  }
  return lookup;
}

static texel look_up(const image_request *r, uint64_t lane) {
  const isa_inst *inst = &r->machine->step->inst;
  texture_lookup lookup = read_lookup(r, lane);
  if (inst->op == ISA_IMAGE_GET_LOD)
    return (texel){{sim_single_bits((float)texture_level(&r->image, &r->sampler, &lookup)),
                    sim_single_bits((float)(lookup.lod + r->sampler.lod_bias))}};
  if (r->shape.traits & ISA_IMAGE_GATHER)
    return texture_gather(&r->image, &r->sampler, &lookup, trailing_zeros(inst->image.dmask | 8U));
  return texture_sample(&r->image, &r->sampler, &lookup);
}

/* A result may replace a coordinate that the rest of the quad needs, so all are computed first. */
static void sample(const image_request *r) {
  texture_kind kind = r->image.kind, addressed = r->shape.kind;
  if (r->image.first.bytes &&
      (is_multisampled(kind) || (kind == TEXTURE_CUBE) != (addressed == TEXTURE_CUBE) ||
       (kind == TEXTURE_3D) != (addressed == TEXTURE_3D)))
    machine_fault(r->machine, "it cannot sample the type of image that its descriptor has");
  texel results[MAX_LANES];
  each_lane(lane, wave_exec(r->wave)) results[lane] = look_up(r, lane);
  each_lane(lane, wave_exec(r->wave)) give_texel(r, &r->image.first.format, lane, results[lane]);
}

/* ---- Steps ---- */

static bool perform_quickly(const image_request *r, bool samples) {
  const step *s = r->machine->step;
  const address_shape *shape = &r->shape;
  if (shape->kind != TEXTURE_2D || shape->narrow || s->inst.image.address_count != 2 || s->atomic ||
      !(s->traits & (ISA_LOADS | ISA_STORES)) || s->inst.op == ISA_IMAGE_MSAA_LOAD)
    return false;
  if (!samples) return !shape->traits && transfer_texels_quickly(r->machine, r->wave, &r->image);
  bool has_no_level = shape->traits == ISA_IMAGE_LOD_ZERO || (!shape->traits && !needs_quads(r));
  return has_no_level && sample_quickly(r->machine, r->wave, &r->image, &r->sampler);
}

static bool has_same_descriptors(const wave *w, const image_binding *last) {
  uint32_t changed = !last->is_read;
  for (size_t quad = 0; quad < DESCRIPTOR_QUADS; quad++) {
    size_t reg = last->registers[quad];
    for (size_t i = 0; i < QUAD_DWORDS; i++)
      changed |= (w->scalar[reg + i] ^ last->words[quad][i]) | w->scalar_poison[reg + i];
  }
  return !changed;
}

/* The descriptor may ask for more address registers than the step has listed. */
static void check_unlisted_addresses(const image_request *r, const isa_inst *inst) {
  for (unsigned i = inst->image.address_count; i < r->shape.dwords; i++) {
    unsigned reg = address_register(inst, i);
    machine_check_declared(r->machine, reg);
    if (r->wave->counters.streams[reg]) counters_check_register(r->machine, r->wave, reg, false);
  }
}

static const image_request *request_of(machine *m, wave *w, const step *s, bool samples) {
  image_binding *last = s->image;
  image_request *r = &last->request;
  bool is_new = !has_same_descriptors(w, last);
  r->wave = w;
  if (is_new) {
    r->image = read_image_resource(m, w, s->atomic || (s->traits & ISA_STORES));
    r->shape = shape_of(m, &s->inst, r->image.kind);
  }
  check_unlisted_addresses(r, &s->inst);
  if (!is_new) return r;
  if (samples) r->sampler = read_sampler(m, w);
  for (size_t quad = 0; quad < DESCRIPTOR_QUADS; quad++)
    memcpy(last->words[quad], &w->scalar[last->registers[quad]], sizeof last->words[quad]);
  last->is_read = true;
  return r;
}

static void perform(machine *m, wave *w, const step *s) {
  bool samples = s->inst.srcs[ISA_SAMPLER].kind == ISA_REGISTER;
  const image_request *r = request_of(m, w, s, samples);
  if (perform_quickly(r, samples)) return;
  (s->atomic                           ? atomic
   : s->traits & ISA_STORES            ? store
   : s->inst.op == ISA_IMAGE_MSAA_LOAD ? load_samples
   : samples                           ? sample
   : s->traits & ISA_LOADS             ? load
                                       : give_size)(r);
}

static void execute(machine *m, wave *w, const step *s) {
  if (wave_exec(w)) perform(m, w, s);
  report_residency(w, s);
  counters_issue(w, s, s->stream, true);
}

static image_binding *new_binding(machine *m, const isa_inst *inst) {
  const isa_operand *image = &inst->srcs[ISA_BASE], *sampler = &inst->srcs[ISA_SAMPLER];
  image_binding *binding = arena_new(m->arena, image_binding, 1);
  binding->registers[0] = image->reg;
  binding->registers[1] = image->dwords > QUAD_DWORDS ? image->reg + QUAD_DWORDS : image->reg;
  binding->registers[2] = sampler->kind == ISA_REGISTER ? sampler->reg : image->reg;
  binding->request.machine = m;
  return binding;
}

bool bind_image(machine *m, step *s) {
  isa_inst *inst = &s->inst;
  if (isa_info_of(inst->op)->image & ISA_IMAGE_BVH) return bind_ray_test(m, s);
  if ((inst->flags & ISA_LWE) || strstr(isa_name(inst->op), "pck") || inst->op == ISA_IMAGE_MSAA_LOAD_X ||
      inst->op == ISA_IMAGE_GATHER4H)
    return false;
  /* Where the descriptor decides how many address registers there are, the step lists those of the first. */
  unsigned needed = shape_of(m, inst, described_image_kind(m->wave, inst)).dwords;
  for (; inst->image.address_count < (uint8_t)needed; inst->image.address_count++)
    inst->image.addresses[inst->image.address_count] = inst->image.addresses[0] + inst->image.address_count;
  bool samples = inst->srcs[ISA_SAMPLER].kind == ISA_REGISTER || inst->op == ISA_IMAGE_MSAA_LOAD;
  s->stream = inst->defs[0].kind != ISA_REGISTER                          ? counters_store_stream(m)
              : samples && chip_has(m->chip, FEATURE_SPLIT_WAIT_COUNTERS) ? STREAM_SAMPLE
                                                                          : STREAM_LOAD;
  s->execute = execute;
  s->image = new_binding(m, inst);
  return !(s->traits & ISA_ATOMIC) || bind_atomic(s);
}
