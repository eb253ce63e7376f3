/* What a runtime prepares for a launch: the arguments' memory, the kernarg segment, the dispatch packet
 * and the queue. Bytes that no runtime promises stay undefined. */
#include <inttypes.h>
#include <math.h>

#include "sim/dispatch.h"
#include "sim/floats.h"
#include "target/chip.h"

enum { PACKET_BYTES = 64, QUEUE_BYTES = 256, LARGEST_KERNARG = 1 << 24, USUAL_SHARED_ALIGN = 16 };

static bool is_kind(const object_argument *slot, const char *kind) { return !strcmp(slot->kind, kind); }
static bool is_hidden(const object_argument *slot) { return !strncmp(slot->kind, "hidden_", 7); }

const char *dispatch_kind_text(sim_argument_kind kind) {
  static const char *const descriptions[] = {
      [SIM_ARGUMENT_BUFFER] = "a buffer",         [SIM_ARGUMENT_SHARED] = "work-group memory",
      [SIM_ARGUMENT_BYTES] = "a string of bytes", [SIM_ARGUMENT_INTEGER] = "a number",
      [SIM_ARGUMENT_FLOAT] = "a number",          [SIM_ARGUMENT_IMAGE] = "an image",
      [SIM_ARGUMENT_SAMPLER] = "a sampler"};
  return descriptions[kind];
}

/* Without OpenCL's metadata, images and samplers are plain pointers. */
static bool suits(const object_argument *slot, sim_argument_kind kind) {
  bool pointer = is_kind(slot, "global_buffer") || (is_hidden(slot) && slot->size == 8);
  switch (kind) {
  case SIM_ARGUMENT_BUFFER: return pointer;
  case SIM_ARGUMENT_SHARED: return is_kind(slot, "dynamic_shared_pointer");
  case SIM_ARGUMENT_IMAGE: return pointer || is_kind(slot, "image");
  case SIM_ARGUMENT_SAMPLER: return pointer || is_kind(slot, "sampler");
  case SIM_ARGUMENT_BYTES: return true;
  default: return is_kind(slot, "by_value") || is_hidden(slot);
  }
}

static sim_region *map_buffer(dispatch *d, const char *name, const sim_argument *value, bool writable) {
  vec_each(it, d->memory.regions) {
    sim_region *known = *it;
    if (!value->size || known->bytes != value->bytes || known->size != value->size) continue;
    known->writable |= writable;
    return known;
  }
  sim_region *mapped = sim_map(&d->memory, name, value->bytes, value->size, writable);
  if (d->address_zero_is_free && value->size <= d->memory.spacing) mapped->base = 0;
  d->address_zero_is_free = false;
  return mapped;
}

static bool is_writable(const object_argument *slot, const sim_argument *value) {
  if (value->kind == SIM_ARGUMENT_IMAGE) return !slot->access || strcmp(slot->access, "read_only");
  return !slot->address_space || strcmp(slot->address_space, "constant");
}

static uint64_t place_shared(dispatch *d, const char *name, const object_argument *slot, size_t size) {
  uint32_t align = is_power_of_two(slot->pointee_align) ? slot->pointee_align : USUAL_SHARED_ALIGN;
  uint64_t offset = align_up(d->lds_bytes, align), most = d->object->chip->lds_bytes;
  if (size > most || offset + size > most)
    dispatch_fail(d, "%s needs %zu bytes of work-group memory after %" PRIu64 ", and %s has %" PRIu64, name,
                  size, offset, d->object->chip->name, most);
  d->lds_bytes = (uint32_t)(offset + size);
  return offset;
}

static uint64_t place_image(dispatch *d, const char *name, const object_argument *slot,
                            const sim_argument *value) {
  const sim_image *image = &value->image;
  if (!value->size || sim_image_bytes(image) != value->size)
    dispatch_fail(d, "%s has %zu bytes, which is not an image of %u by %u in its format", name, value->size,
                  image->width, image->height);
  return d->core->bind_image(d, image, map_buffer(d, name, value, is_writable(slot, value)));
}

static int64_t whole_number(const dispatch *d, const char *name, const sim_argument *value, uint32_t size) {
  bool is_float = value->kind == SIM_ARGUMENT_FLOAT;
  if (is_float && (value->real != trunc(value->real) || fabs(value->real) >= 0x1p63))
    dispatch_fail(d, "%s is an integer, and %g is not", name, value->real);
  int64_t number = is_float ? (int64_t)value->real : value->integer;
  if (size < 8 && (number > (int64_t)low_bits(8 * size) || number < -(int64_t)(low_bits(8 * size) / 2) - 1))
    dispatch_fail(d, "%s has %u bits, and %" PRId64 " does not fit", name, 8 * size, number);
  return number;
}

/* Where the object does not record the type, a number keeps the kind that it was given as. */
static void convert_number(const dispatch *d, const char *name, const object_argument *slot,
                           const sim_argument *value, uint8_t *bytes) {
  bool unknown = slot->number == OBJECT_NUMBER_UNKNOWN, given_float = value->kind == SIM_ARGUMENT_FLOAT;
  bool is_float = unknown ? given_float : slot->number != OBJECT_NUMBER_INTEGER;
  uint32_t size = slot->size;
  if (!size || (unknown && size > 8) || (is_float && size != 2 && size != 4 && size != 8))
    dispatch_fail(d, "%s has %u bytes and is no single number; pass its bytes", name, size);
  uint64_t bits;
  if (is_float) {
    sim_float_format format = slot->number == OBJECT_NUMBER_BFLOAT ? SIM_BFLOAT : sim_format_of(8 * size);
    bits = sim_narrow(given_float ? value->real : (double)value->integer, format, SIM_TO_NEAREST);
  } else {
    bits = (uint64_t)whole_number(d, name, value, size);
  }
  memset(bytes, bits >> 63 ? 0xff : 0, size);
  memcpy(bytes, &bits, MIN(size, sizeof bits));
}

static void set_number(uint8_t *bytes, uint32_t size, uint64_t number) {
  memset(bytes, 0, size);
  memcpy(bytes, &number, MIN(size, sizeof number));
}

static void pass_value(dispatch *d, const char *name, const object_argument *slot, const sim_argument *value,
                       uint8_t *bytes) {
  if (!suits(slot, value->kind))
    dispatch_fail(d, "%s is of the kind %s, but was given %s", name, slot->kind,
                  dispatch_kind_text(value->kind));
  switch (value->kind) {
  case SIM_ARGUMENT_BUFFER:
    set_number(bytes, slot->size, map_buffer(d, name, value, is_writable(slot, value))->base);
    break;
  case SIM_ARGUMENT_SHARED: set_number(bytes, slot->size, place_shared(d, name, slot, value->size)); break;
  case SIM_ARGUMENT_IMAGE: set_number(bytes, slot->size, place_image(d, name, slot, value)); break;
  case SIM_ARGUMENT_SAMPLER: set_number(bytes, slot->size, d->core->bind_sampler(d, &value->sampler)); break;
  case SIM_ARGUMENT_BYTES:
    if (value->size != slot->size)
      dispatch_fail(d, "%s has %u bytes, but was given %zu", name, slot->size, value->size);
    if (value->size) memcpy(bytes, value->bytes, value->size);
    break;
  default: convert_number(d, name, slot, value, bytes);
  }
}

const sim_argument *dispatch_find_input(const dispatch *d, const char *name) {
  for (unsigned i = 0; i < d->launch->input_count; i++)
    if (!strcmp(d->launch->inputs[i].name, name)) return &d->launch->inputs[i].value;
  return NULL;
}

void dispatch_input(dispatch *d, const char *name, void *bytes, uint32_t size) {
  const sim_argument *value = dispatch_find_input(d, name);
  if (!value) dispatch_fail(d, "it needs the input '%s', which the launch does not give", name);
  object_argument slot = {.kind = "hidden_none", .size = size};
  pass_value(d, arena_format(&d->job->arena, "input '%s'", name), &slot, value, bytes);
}

static bool value_along_axis(const dispatch *d, const char *kind, uint64_t *value) {
  size_t length = strlen(kind);
  if (length < 2 || kind[length - 1] < 'x' || kind[length - 1] > 'z') return false;
  unsigned axis = (unsigned)(kind[length - 1] - 'x');
  uint32_t grid = d->grid[axis], group = d->group[axis];
  /* HSA counts whole groups, and gives the remainder beside them. */
  uint64_t groups = d->object->os == TARGET_OS_AMDHSA ? grid / group : divide_up(grid, group);
  const struct {
    const char *prefix;
    uint64_t value;
  } fields[] = {{"hidden_block_count_", groups},
                {"hidden_group_size_", group},
                {"hidden_remainder_", grid % group},
                {"hidden_global_offset_", d->offset[axis]},
                {"hidden_global_size_", grid}};
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    *value = fields[i].value;
    if (strlen(fields[i].prefix) == length - 1 && !strncmp(kind, fields[i].prefix, length - 1)) return true;
  }
  return false;
}

/* The runtime's services (printf, host calls, the heap, device queues) are absent: null pointers. */
static uint64_t hidden_value(const dispatch *d, const object_argument *slot) {
  uint64_t value;
  if (value_along_axis(d, slot->kind, &value)) return value;
  if (is_kind(slot, "hidden_grid_dims")) return d->launch->dimensions;
  if (is_kind(slot, "hidden_dynamic_lds_size")) return d->lds_bytes - d->static_lds_bytes;
  if (is_kind(slot, "hidden_shared_base")) return d->core->shared_aperture >> 32;
  if (is_kind(slot, "hidden_private_base")) return d->core->private_aperture >> 32;
  return is_kind(slot, "hidden_queue_ptr") ? d->queue->base : 0;
}

static sim_region *new_block(dispatch *d, const char *name, uint64_t size) {
  sim_region block = sim_undefined_region(&d->job->arena, name, sim_reserve(&d->memory, size, 0), size);
  block.writable = false;
  sim_fill_region(&block, size);
  return sim_add_region(&d->memory, block);
}

static uint8_t *define(sim_region *block, uint32_t offset, uint32_t size) {
  memset(block->poison + offset, 0, size);
  return block->bytes + offset;
}

static void set_field(sim_region *block, uint32_t offset, uint32_t size, uint64_t number) {
  set_number(define(block, offset, size), size, number);
}

/* hsa_kernel_dispatch_packet_t, and the two apertures of amd_queue_t. */
static void fill_packet_and_queue(dispatch *d) {
  enum { KERNEL_DISPATCH = 2 };
  set_field(d->packet, 0, PACKET_BYTES, KERNEL_DISPATCH);
  set_field(d->packet, 2, 2, d->launch->dimensions);
  for (uint32_t axis = 0; axis < 3; axis++) {
    set_field(d->packet, 4 + 2 * axis, 2, d->group[axis]);
    set_field(d->packet, 12 + 4 * axis, 4, d->grid[axis]);
  }
  set_field(d->packet, 24, 4, d->stack_bytes);
  set_field(d->packet, 28, 4, d->lds_bytes);
  set_field(d->packet, 40, 8, d->kernarg->base);
  set_field(d->queue, 64, 4, d->core->shared_aperture >> 32);
  set_field(d->queue, 68, 4, d->core->private_aperture >> 32);
}

static void check_argument_list(const dispatch *d) {
  const object_function *kernel = d->kernel;
  if (!kernel->has_arguments) dispatch_fail(d, "%s", "the object does not say what its arguments are");
  if (kernel->kernarg_size > LARGEST_KERNARG)
    dispatch_fail(d, "%u bytes of arguments are over the limit of %u", kernel->kernarg_size, LARGEST_KERNARG);
  unsigned count = 0;
  vec_each(slot, kernel->arguments) {
    count += !is_hidden(slot);
    if ((uint64_t)slot->offset + slot->size > kernel->kernarg_size)
      dispatch_fail(d, "an argument at byte %u lies outside its segment", slot->offset);
  }
  if (count != d->launch->argument_count)
    dispatch_fail(d, "it takes %u argument%s, but was given %u", count, count == 1 ? "" : "s",
                  d->launch->argument_count);
}

void dispatch_arguments(dispatch *d) {
  check_argument_list(d);
  d->lds_bytes = d->static_lds_bytes = descriptor_get(&d->kernel->descriptor, KD_GROUP_SEGMENT_SIZE);
  if (d->lds_bytes > d->object->chip->lds_bytes)
    dispatch_fail(d, "it needs %u bytes of work-group memory, and %s has %u", d->lds_bytes,
                  d->object->chip->name, d->object->chip->lds_bytes);
  d->kernarg = new_block(d, "the kernel arguments", align_up(d->kernel->kernarg_size, 16));
  d->packet = new_block(d, "the dispatch packet", PACKET_BYTES);
  d->queue = new_block(d, "the queue", QUEUE_BYTES);

  unsigned number = 0;
  vec_each(slot, d->kernel->arguments) {
    if (is_hidden(slot)) continue;
    const sim_argument *value = &d->launch->arguments[number++];
    pass_value(d, arena_format(&d->job->arena, "argument %u", number), slot, value,
               define(d->kernarg, slot->offset, slot->size));
  }
  vec_each(slot, d->kernel->arguments) {
    if (is_hidden(slot) && !is_kind(slot, "hidden_none"))
      set_field(d->kernarg, slot->offset, slot->size, hidden_value(d, slot));
    else if (is_hidden(slot) && slot->name)
      dispatch_input(d, slot->name, define(d->kernarg, slot->offset, slot->size), slot->size);
  }
  fill_packet_and_queue(d);
}
