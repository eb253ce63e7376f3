/* Fetches from buffers, scratch memory and textures. */
#include <inttypes.h>
#include <math.h>

#include "sim/r600/vliw.h"

/* What the driver binds for a kernel. A shader's first buffers are its constant buffers, and the first two
 * of these lie behind them. */
enum { BUFFER_GLOBAL = 1, BUFFER_PROGRAM = 2, BUFFER_ARGUMENTS = 3, BUFFER_RETURNED = 160 };
enum { CONSTANT_BUFFERS = 16, CONSTANT_BYTES = 16, LOAD_BLOCK = 16 };

typedef struct fetched {
  texel value, poison;
  uint32_t one;
} fetched;

static sim_region input_region(const vliw *v, const char *name, unsigned number, const char *what) {
  const sim_argument *input = shader_needed_input(v->dispatch, name, number, SIM_ARGUMENT_BYTES);
  return (sim_region){.name = what, .size = input->size, .bytes = input->bytes, .ready = input->size};
}

sim_region vliw_constants(const vliw *v, unsigned bank) {
  if (vliw_is_compute(v) && !bank) return *v->dispatch->kernarg;
  return input_region(v, "constants", bank, "a constant buffer");
}

static void write_fetched(const vliw *v, vliw_wave *w, unsigned gpr, uint64_t lane, const fetched *data) {
  for (unsigned channel = 0; channel < CHANNELS; channel++) {
    unsigned select = v->fetch->dst_swizzle[channel];
    if (select == R600_SWIZZLE_MASKED) continue;
    vliw_check_gpr(v, gpr);
    if (select < CHANNELS)
      lane_set(vliw_gpr(w, gpr, channel), lane, data->value.at[select], data->poison.at[select]);
    else
      lane_set(vliw_gpr(w, gpr, channel), lane, select == R600_SWIZZLE_ONE ? data->one : 0, 0);
  }
}

static uint32_t source_of(const vliw *v, const vliw_wave *w, unsigned index, uint64_t lane) {
  unsigned select = v->fetch->src_swizzle[index];
  if (select >= CHANNELS) return select == R600_SWIZZLE_ONE ? sim_single_bits(1) : 0;
  return vliw_defined(v, vliw_gpr(w, v->fetch->src_gpr, select), lane, "an address");
}

/* ---- Buffers ---- */

static texel_format format_of(const vliw *v, const r600_fetch *fetch) {
  static const struct {
    uint8_t number, channels, bits;
    bool has_float; /* the next number */
  } shapes[] = {{1, 1, 8, false},  {5, 1, 16, true},  {7, 2, 8, false},  {13, 1, 32, true},
                {15, 2, 16, true}, {26, 4, 8, false}, {29, 2, 32, true}, {31, 4, 16, true},
                {34, 4, 32, true}, {44, 3, 8, false}, {45, 3, 16, true}, {47, 3, 32, true}};
  static const texel_number numbers[][2] = {[R600_NUMBER_NORMALISED] = {TEXEL_UNORM, TEXEL_SNORM},
                                            [R600_NUMBER_INTEGER] = {TEXEL_UINT, TEXEL_SINT},
                                            [R600_NUMBER_SCALED] = {TEXEL_USCALED, TEXEL_SSCALED}};
  for (size_t i = 0; i < COUNT_OF(shapes) && fetch->number_format < COUNT_OF(numbers); i++) {
    bool is_float = shapes[i].has_float && fetch->data_format == shapes[i].number + 1;
    if (!is_float && fetch->data_format != shapes[i].number) continue;
    texel_format format = {shapes[i].channels,
                           shapes[i].bits,
                           is_float ? TEXEL_FLOAT : numbers[fetch->number_format][fetch->is_signed],
                           {4, 5, 6, 7}};
    if (format.channels < CHANNELS) format.select[3] = TEXEL_SELECT_ONE;
    return format;
  }
  vliw_fault(v, "the simulator does not have data format %u", fetch->data_format);
}

static void read_returned(const vliw *v, const vliw_wave *w, uint32_t index, uint8_t *bytes,
                          uint8_t *poison) {
  vec_each(entry, v->returned) {
    if (entry->index != index || entry->wave != w->number) continue;
    if (entry->contested) vliw_fault(v, "several lanes have returned a value to index %u", index);
    if (!entry->acknowledged) vliw_fault(v, "it fetches an atomic's result without a MARK and a WAIT_ACK");
    memcpy(bytes, &entry->value, 4);
    memcpy(poison, &entry->poison, 4);
    return;
  }
  vliw_fault(v, "no atomic of this wave has returned a value to index %u", index);
}

/* A load may be widened to the end of its block, which gives undefined bytes. */
static void read_buffer(vliw *v, uint64_t lane, uint32_t index, const texel_format *format, uint8_t *bytes,
                        uint8_t *poison) {
  const r600_fetch *fetch = v->fetch;
  unsigned role = fetch->resource - (vliw_is_compute(v) ? 0 : CONSTANT_BUFFERS);
  bool by_bytes = role >= BUFFER_GLOBAL && role <= (vliw_is_compute(v) ? BUFFER_ARGUMENTS : BUFFER_PROGRAM);
  uint32_t address = index * (by_bytes ? 1 : CONSTANT_BYTES) + fetch->offset, size = texel_bytes(format);
  sim_region own, *region = &own;
  uint64_t offset = address;
  if (role == BUFFER_GLOBAL && vliw_is_compute(v)) {
    region = sim_find_region(&v->dispatch->memory, address);
    if (!region)
      vliw_fault(v, "lane %u loads %u bytes out of range: 0x%x is %s", (unsigned)lane, size, address,
                 sim_describe_address(&v->dispatch->memory, address));
    offset -= region->base;
  } else if (role == BUFFER_GLOBAL) {
    own = input_region(v, "buffer", fetch->resource, "global memory");
  } else {
    own = role == BUFFER_PROGRAM ? v->image : vliw_constants(v, by_bytes ? 0 : fetch->resource);
  }
  if (offset >= region->size || offset + size > align_up(region->size, LOAD_BLOCK))
    vliw_fault(v, "lane %u loads %u bytes out of range: at byte %" PRIu64 " of %s, which has %" PRIu64,
               (unsigned)lane, size, offset, region->name, region->size);
  if (address % (format->channel_bits / 8U))
    vliw_fault(v, "lane %u uses the address 0x%x, which is not aligned to %u", (unsigned)lane, address,
               format->channel_bits / 8U);
  cost_touch_memory(v->cost, region == &own ? TRACED_CONSTANTS + offset : address, size, false);
  sim_region_read(region, offset, MIN(size, region->size - offset), bytes, poison);
}

static void fetch_from_buffer(vliw *v, vliw_wave *w, const r600_fetch *fetch, uint64_t lanes) {
  if (fetch->use_resource_format || fetch->endian_swap || fetch->to_lds || fetch->structured)
    vliw_fault(v, "the simulator takes only plain fetches that name their format");
  texel_format format = format_of(v, fetch);
  bool integers = format.number == TEXEL_UINT || format.number == TEXEL_SINT;
  each_lane(lane, lanes) {
    uint8_t bytes[sizeof(texel)], poison[sizeof(texel)];
    memset(bytes, SIM_GARBAGE, sizeof bytes);
    memset(poison, 0xff, sizeof poison);
    if (fetch->resource == BUFFER_RETURNED)
      read_returned(v, w, source_of(v, w, 0, lane), bytes, poison);
    else
      read_buffer(v, lane, source_of(v, w, 0, lane), &format, bytes, poison);
    texel_format raw = {format.channels,
                        format.channel_bits,
                        format.number == TEXEL_SINT ? TEXEL_SINT : TEXEL_UINT,
                        {4, 5, 6, 7}};
    fetched data = {texel_decode(&format, bytes), texel_decode(&raw, poison),
                    integers ? 1 : sim_single_bits(1)};
    for (unsigned i = 0; i < CHANNELS && !integers; i++)
      data.poison.at[i] = data.poison.at[i] ? UINT32_MAX : 0;
    write_fetched(v, w, fetch->dst_gpr, lane, &data);
  }
}

static void fetch_from_scratch(const vliw *v, vliw_wave *w, const r600_fetch *fetch, uint64_t lanes) {
  unsigned dwords = fetch->element_size + 1U;
  if (lanes && (w->scratch_unacknowledged || w->scratch_unmarked))
    vliw_fault(v, "it reads scratch memory before a WAIT_ACK covers every write");
  if (!fetch->uncached) vliw_fault(v, "a read of scratch memory must bypass the cache");
  each_lane(lane, lanes) {
    uint32_t index = fetch->indexed ? source_of(v, w, 0, lane) : 0;
    if (index > fetch->array_size)
      vliw_fault(v, "lane %u has the index %u, past the array's size", (unsigned)lane, index);
    for (unsigned i = 0; i <= fetch->burst; i++) {
      fetched data = {.one = sim_single_bits(1)};
      sim_region_read(&w->scratch,
                      vliw_scratch_offset(v, w, lane, (uint64_t)fetch->array_base + index + i, dwords),
                      4 * dwords, data.value.at, data.poison.at);
      write_fetched(v, w, fetch->dst_gpr + i, lane, &data);
    }
  }
}

/* ---- Textures ---- */

surface vliw_surface(const vliw *v, const char *name, unsigned number) {
  const sim_argument *input = shader_needed_input(v->dispatch, name, number, SIM_ARGUMENT_IMAGE);
  if (!input->size || sim_image_bytes(&input->image) != input->size)
    vliw_fault(v, "the bytes of '%s%u' do not match its size", name, number);
  return (surface){.bytes = input->bytes,
                   .width = input->image.width,
                   .height = input->image.height,
                   .format = texel_format_of(&input->image)};
}

static texel read_texture(const vliw *v, const vliw_wave *w, const surface *image, uint64_t lane) {
  const r600_fetch *fetch = v->fetch;
  if (fetch->op == R600_TEX_GET_TEXTURE_RESINFO) return (texel){{image->width, image->height, 1, 1}};
  uint32_t size[2] = {image->width, image->height},
           source[2] = {source_of(v, w, 0, lane), source_of(v, w, 1, lane)};
  if (fetch->op == R600_TEX_LD) {
    uint32_t x = source[0] + (uint32_t)(fetch->texel_offsets[0] / 2),
             y = source[1] + (uint32_t)(fetch->texel_offsets[1] / 2);
    return texel_decode(&image->format, x < size[0] && y < size[1] ? surface_texel(image, x, y) : NULL);
  }
  texture_sampler sampler = texture_sampler_of(
      &shader_needed_input(v->dispatch, "sampler", fetch->sampler, SIM_ARGUMENT_SAMPLER)->sampler);
  double at[2];
  for (unsigned axis = 0; axis < 2; axis++)
    at[axis] = (double)sim_single_from(source[axis]) * (fetch->normalised >> axis & 1 ? size[axis] : 1) +
               fetch->texel_offsets[axis] / 2.0;
  return surface_sample(image, &sampler, at[0], at[1]);
}

/* A texture has one level, so what chooses a level changes nothing. */
static void fetch_from_texture(const vliw *v, vliw_wave *w, const r600_fetch *fetch, uint64_t lanes) {
  surface image = vliw_surface(v, "texture", fetch->resource);
  each_lane(lane, lanes) {
    fetched data = {.value = read_texture(v, w, &image, lane), .one = sim_single_bits(1)};
    write_fetched(v, w, fetch->dst_gpr, lane, &data);
  }
}

/* A quad is four lanes: the top two pixels, then the bottom two. */
static void fetch_gradients(const vliw *v, vliw_wave *w, const r600_fetch *fetch, uint64_t lanes) {
  unsigned step = fetch->op == R600_TEX_GET_GRADIENTS_H ? 1 : 2;
  fetched data[MAX_LANES] = {0};
  each_lane(lane, lanes) {
    for (unsigned i = 0; i < CHANNELS; i++) {
      if (fetch->src_swizzle[i] >= CHANNELS) continue;
      const vector_register *r = vliw_gpr(w, fetch->src_gpr, fetch->src_swizzle[i]);
      uint64_t first = lane & ~3ULL;
      data[lane].value.at[i] =
          sim_single_bits(sim_single_from(r->value[first + step]) - sim_single_from(r->value[first]));
      data[lane].poison.at[i] = lane_poison(r, first) || lane_poison(r, first + step) ? UINT32_MAX : 0;
    }
    data[lane].one = sim_single_bits(1);
  }
  each_lane(lane, lanes) write_fetched(v, w, fetch->dst_gpr, lane, &data[lane]);
}

void vliw_run_fetch(vliw *v, vliw_wave *w, const r600_fetch *fetch, uint64_t lanes) {
  switch (fetch->op) {
  case R600_VTX_FETCH: fetch_from_buffer(v, w, fetch, lanes); break;
  case R600_MEM_READ_SCRATCH: fetch_from_scratch(v, w, fetch, lanes); break;
  case R600_TEX_GET_GRADIENTS_H:
  case R600_TEX_GET_GRADIENTS_V: fetch_gradients(v, w, fetch, lanes); break;
  case R600_TEX_SET_GRADIENTS_H:
  case R600_TEX_SET_GRADIENTS_V: break;
  case R600_TEX_LD:
  case R600_TEX_GET_TEXTURE_RESINFO:
  case R600_TEX_SAMPLE:
  case R600_TEX_SAMPLE_L:
  case R600_TEX_SAMPLE_LB:
  case R600_TEX_SAMPLE_LZ:
  case R600_TEX_SAMPLE_G: fetch_from_texture(v, w, fetch, lanes); break;
  default: vliw_fault(v, "the simulator does not have this instruction");
  }
}
