/* Image instructions, on 1D and 2D images of one level. With one level, the operands that choose a level of
 * detail change nothing. Coordinates outside an image load zeros and store nothing, as on hardware. */
#include "sim/gcn/access.h"
#include "sim/gcn/descriptors.h"
#include "sim/gcn/texels.h"
#include "sim/shader.h"

/* The variant is the number of address dwords before the coordinates, with this for a 1D image. */
enum { ONE_DIMENSION = 1 << 8 };
enum { DIM_1D, DIM_2D };

static texel_registers registers_of(const step *s) {
  return (texel_registers){s->inst.image.dmask, s->inst.flags & ISA_D16, false};
}

static uint32_t address_dword(const machine *m, const wave *w, unsigned index, uint64_t lane, uint32_t used) {
  unsigned reg = m->step->inst.image.addresses[index];
  const vector_register *r = wave_vector(w, reg);
  if (lane_poison(r, lane) & used) wave_check_defined(m, w, reg, 1, 1ULL << lane, "a coordinate");
  return r->value[lane] & used;
}

static uint32_t coordinate(const machine *m, const wave *w, unsigned axis, uint64_t lane) {
  const step *s = m->step;
  unsigned first = s->variant & ~ONE_DIMENSION;
  if (axis && (s->variant & ONE_DIMENSION)) return 0;
  if (s->inst.flags & ISA_A16) return address_dword(m, w, first, lane, 0xffffU << 16 * axis) >> 16 * axis;
  return address_dword(m, w, first + axis, lane, UINT32_MAX);
}

/* Null outside the image. */
static uint8_t *addressed_texel(const machine *m, const wave *w, const surface *image, uint64_t lane) {
  uint32_t x = coordinate(m, w, 0, lane), y = coordinate(m, w, 1, lane);
  return x < image->width && y < image->height ? surface_texel(image, x, y) : NULL;
}

static void load(machine *m, wave *w, const step *s) {
  surface image = read_image_resource(m, w, false);
  each_lane(lane, wave_exec(w)) {
    texel value = texel_decode(&image.format, addressed_texel(m, w, &image, lane));
    texel_to_registers(m, w, &image.format, registers_of(s), lane, value);
  }
}

static void store(machine *m, wave *w, const step *s) {
  surface image = read_image_resource(m, w, true);
  each_lane(lane, wave_exec(w)) {
    uint8_t *bytes = addressed_texel(m, w, &image, lane);
    if (bytes)
      texel_encode(&image.format, texel_from_registers(m, w, &image.format, registers_of(s), lane), bytes);
  }
}

static void atomic(machine *m, wave *w, const step *s) {
  surface image = read_image_resource(m, w, true);
  const isa_operand *source = &s->inst.srcs[ISA_DATA], *result = &s->inst.defs[0];
  unsigned dwords = s->traits & ISA_COMPARE_SWAP ? source->dwords / 2U : source->dwords;
  if (4 * dwords != texel_bytes(&image.format) || dwords > 2)
    machine_fault(m, "its data and the image's texels differ in size");
  each_lane(lane, wave_exec(w)) {
    const uint8_t *bytes = addressed_texel(m, w, &image, lane);
    access_data operands = {0}, old = {0};
    for (unsigned i = 0; i < source->dwords; i++)
      operands.value[i / dwords * 2 + i % dwords] = wave_vector(w, source->reg + i)->value[lane];
    if (bytes) {
      access_place place = {.address = image.address + (uint64_t)(bytes - image.bytes),
                            .lane = (uint8_t)lane};
      access_atomic(m, w, &place, 4 * dwords, &operands, &old);
    }
    for (unsigned i = 0; result->kind == ISA_REGISTER && i < dwords; i++)
      lane_set(wave_vector(w, result->reg + i), lane, old.value[i], 0);
  }
}

static void sample(machine *m, wave *w, const step *s) {
  surface image = read_image_resource(m, w, false);
  texture_sampler sampler = read_sampler(m, w);
  uint32_t size[2] = {image.width, image.height};
  /* Without a level of its own, a pixel takes derivatives from the other three of its quad. */
  bool implicit =
      !(isa_info_of(s->inst.op)->image & (ISA_IMAGE_LOD | ISA_IMAGE_LOD_ZERO | ISA_IMAGE_DERIVATIVES));
  if (implicit && m->dispatch->kernel->stage == ABI_STAGE_PS)
    each_lane(lane, shader_whole_quads(wave_exec(w))) coordinate(m, w, 0, lane), coordinate(m, w, 1, lane);
  each_lane(lane, wave_exec(w)) {
    uint32_t offsets =
        isa_info_of(s->inst.op)->image & ISA_IMAGE_OFFSET ? address_dword(m, w, 0, lane, 0x3f3f) : 0;
    double at[2];
    for (unsigned axis = 0; axis < 2; axis++) {
      uint32_t bits = coordinate(m, w, axis, lane);
      at[axis] = s->inst.flags & ISA_A16 ? sim_widen(bits, SIM_HALF) : sim_single_from(bits);
      at[axis] =
          at[axis] * (sampler.normalized ? size[axis] : 1) + (double)sign_extend(offsets >> 8 * axis, 6);
    }
    if (s->variant & ONE_DIMENSION) at[1] = 0.5;
    texel_to_registers(m, w, &image.format, registers_of(s), lane,
                       surface_sample(&image, &sampler, at[0], at[1]));
  }
}

static void give_size(machine *m, wave *w, const step *s) {
  surface image = read_image_resource(m, w, false);
  texel_format integers = {.number = TEXEL_UINT};
  each_lane(lane, wave_exec(w)) {
    bool exists = !address_dword(m, w, 0, lane, s->inst.flags & ISA_A16 ? 0xffff : UINT32_MAX);
    texel size = {{exists * image.width, exists * image.height, exists, 1}};
    texel_to_registers(m, w, &integers, registers_of(s), lane, size);
  }
}

static void execute(machine *m, wave *w, const step *s) {
  step_function *action = s->atomic                                        ? atomic
                          : s->traits & ISA_STORES                         ? store
                          : s->inst.srcs[ISA_SAMPLER].kind == ISA_REGISTER ? sample
                          : s->traits & ISA_LOADS                          ? load
                                                                           : give_size;
  if (wave_exec(w)) action(m, w, s);
  report_residency(w, s);
  counters_issue(w, s, s->stream, true);
}

static unsigned dwords_before_coordinates(const machine *m, const isa_inst *inst, unsigned axes) {
  unsigned traits = isa_info_of(inst->op)->image;
  bool narrow =
      (traits & ISA_IMAGE_G16) || ((inst->flags & ISA_A16) && !chip_has(m->chip, FEATURE_IMAGE_G16));
  unsigned derivatives = traits & ISA_IMAGE_DERIVATIVES ? narrow ? 2 : 2 * axes : 0;
  return !!(traits & ISA_IMAGE_OFFSET) + !!(traits & ISA_IMAGE_BIAS) + derivatives;
}

bool bind_image(machine *m, step *s) {
  isa_inst *inst = &s->inst;
  unsigned traits = isa_info_of(inst->op)->image;
  const char *name = isa_name(inst->op);
  bool samples = inst->srcs[ISA_SAMPLER].kind == ISA_REGISTER, named = chip_has(m->chip, FEATURE_IMAGE_DIM);
  if ((traits & (ISA_IMAGE_COMPARE | ISA_IMAGE_GATHER | ISA_IMAGE_BVH)) ||
      (inst->flags & (ISA_LWE | ISA_ARRAY)) || inst->image.dim > DIM_2D || strstr(name, "pck") ||
      strstr(name, "msaa") || inst->op == ISA_IMAGE_GET_LOD)
    return false;
  unsigned axes = named && inst->image.dim == DIM_1D ? 1 : 2,
           first = dwords_before_coordinates(m, inst, axes);
  s->variant = (uint16_t)(first | (axes == 1 ? ONE_DIMENSION : 0));
  /* Where the descriptor decides how many address registers there are, they are those of a 2D image. */
  unsigned needed = traits & ISA_IMAGE_NO_COORDINATES ? 1 : first + (inst->flags & ISA_A16 ? 1 : axes);
  for (; inst->image.address_count < (uint8_t)needed; inst->image.address_count++)
    inst->image.addresses[inst->image.address_count] = inst->image.addresses[0] + inst->image.address_count;
  s->stream = inst->defs[0].kind != ISA_REGISTER                          ? counters_store_stream(m)
              : samples && chip_has(m->chip, FEATURE_SPLIT_WAIT_COUNTERS) ? STREAM_SAMPLE
                                                                          : STREAM_LOAD;
  s->execute = execute;
  return !(s->traits & ISA_ATOMIC) || bind_atomic(s);
}
