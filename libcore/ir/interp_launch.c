/* Sets up a launch: the grid, the module's variables, the arguments and what HSA puts beside them. */
#include <math.h>

#include "ir/interp_state.h"
#include "ir/type.h"

enum {
  DEFAULT_GROUP_SIZE = 64,
  MAX_LOCAL_BYTES = 160 * 1024,
  DESCRIPTOR_BYTES = 48,
  BUFFER_ALIGN = 256,
  HIDDEN_BYTES = 256,
};

static void put(uint8_t *bytes, unsigned size, uint64_t value) {
  interp_put_bits(bytes, 0, &value, 8 * size);
}

static void choose_sizes(interp *m) {
  const sim_launch *launch = m->launch;
  const ir_function *f = m->kernel;
  if (launch->dimensions < 1 || launch->dimensions > 3)
    ir_fail(f, NULL, "a grid has one to three dimensions");
  uint64_t items = 1;
  for (unsigned d = 0; d < 3; d++) {
    uint32_t grid = d < launch->dimensions ? launch->grid[d] : 1;
    uint32_t size = d < launch->dimensions ? launch->group[d] : 0;
    uint32_t required = f->required_group_size[d];
    if (!grid) ir_fail(f, NULL, "the grid is empty along %c", "xyz"[d]);
    if (size && required && size != required)
      ir_fail(f, NULL, "the kernel requires a group size of %u along %c, not %u", required, "xyz"[d], size);
    if (!size) size = required ? required : d ? 1 : MIN(grid, MIN(f->max_group_size, DEFAULT_GROUP_SIZE));
    items *= size;
    if (items > f->max_group_size)
      ir_fail(f, NULL, "the kernel allows groups of at most %u work-items", f->max_group_size);
    m->inputs[IR_INPUT_GLOBAL_SIZE_X + d] = m->grid[d] = grid;
    m->inputs[IR_INPUT_LOCAL_SIZE_X + d] = m->group_size[d] = size;
    m->inputs[IR_INPUT_GROUP_COUNT_X + d] = divide_up(grid, size);
  }
}

/* Zeroed. The result lasts until the next object is added. */
static interp_object *new_object(interp *m, interp_objects *objects, uint64_t size, uint64_t align) {
  if (size > (objects == &m->local ? MAX_LOCAL_BYTES : INT32_MAX))
    ir_fail(m->kernel, NULL, "an object of %llu bytes is too large", (unsigned long long)size);
  uint8_t *bytes = arena_new(&m->job->arena, uint8_t, size);
  interp_object *object = interp_add_object(m, objects, size, align);
  object->bytes = bytes;
  return object;
}

static bool is_in_group_memory(const ir_symbol *symbol) {
  return !symbol->function && (symbol->space == IR_SPACE_LOCAL || symbol->space == IR_SPACE_REGION);
}

/* Sizes are rounded up to dwords, which is what an atomic update of a byte touches. Local variables with
 * no size all name the memory that the launch adds. */
static void place_symbols(interp *m) {
  uint64_t dynamic = 0;
  m->symbol_addresses = arena_new(&m->job->arena, uint64_t, m->module->symbols.count);
  for (uint32_t i = 0; i < m->module->symbols.count; i++) {
    const ir_symbol *symbol = &m->module->symbols.at[i];
    bool local = is_in_group_memory(symbol);
    if (local && !symbol->size) {
      if (!dynamic) dynamic = new_object(m, &m->local, MAX_LOCAL_BYTES, BUFFER_ALIGN)->base;
      m->symbol_addresses[i] = dynamic;
    } else if (local || symbol->defined || symbol->function) {
      interp_object *object =
          new_object(m, local ? &m->local : &m->global, align_up(symbol->size, 4), symbol->align);
      if (symbol->bytes) memcpy(object->bytes, symbol->bytes, symbol->size);
      object->read_only = symbol->constant;
      object->function = symbol->function;
      m->symbol_addresses[i] = object->base;
      if (local) m->inputs[IR_INPUT_STATIC_LDS_SIZE] += object->size;
    }
  }
  for (uint32_t i = 0; i < m->module->symbols.count; i++) {
    if (is_in_group_memory(&m->module->symbols.at[i]) || !m->symbol_addresses[i]) continue;
    uint8_t *bytes = interp_find_object(&m->global, m->symbol_addresses[i])->bytes;
    vec_each(reference, m->module->symbols.at[i].references)
      put(bytes + reference->offset, reference->bytes,
          m->symbol_addresses[reference->symbol] + (uint64_t)reference->addend);
  }
}

static uint64_t buffer_address(interp *m, const sim_argument *argument) {
  vec_each(object, m->global) {
    if (object->bytes == argument->bytes && object->size == argument->size) return object->base;
  }
  interp_object *object = interp_add_object(m, &m->global, argument->size, BUFFER_ALIGN);
  object->bytes = argument->bytes;
  return object->base;
}

static uint64_t descriptor_address(interp *m, unsigned index) {
  const sim_argument *argument = &m->launch->arguments[index];
  interp_object *object = new_object(m, &m->global, DESCRIPTOR_BYTES, BUFFER_ALIGN);
  if (argument->kind == SIM_ARGUMENT_SAMPLER)
    interp_describe_sampler(object->bytes, &argument->sampler);
  else if (argument->size >= sim_image_bytes(&argument->image))
    interp_describe_image(object->bytes, index, &argument->image);
  else
    ir_fail(m->kernel, NULL, "argument %u has too few bytes for its image", index + 1);
  return object->base;
}

static bool put_number(uint8_t *bytes, const ir_type *type, const sim_argument *argument) {
  bool is_integer = argument->kind == SIM_ARGUMENT_INTEGER;
  double real = is_integer ? (double)argument->integer : argument->real;
  if (type->kind == IR_TYPE_FLOAT || type->kind == IR_TYPE_BFLOAT) {
    put(bytes, type->bits / 8,
        type->kind == IR_TYPE_FLOAT ? interp_encode(real, type->bits) : interp_encode_bfloat(real));
    return true;
  }
  if (!ir_type_is_scalar(type) || (!is_integer && (real != trunc(real) || fabs(real) >= 0x1p63)))
    return false;
  int64_t integer = is_integer ? argument->integer : (int64_t)real;
  memset(bytes, integer < 0 ? 0xff : 0, type->size);
  put(bytes, MIN(type->size, 8), (uint64_t)integer);
  return true;
}

static const ir_type *type_in_segment(const ir_param *param) {
  return param->flags & IR_PARAM_BYREF ? param->pointee : param->type;
}

/* False if the argument does not suit the parameter. */
static bool put_argument(interp *m, unsigned index) {
  const sim_argument *argument = &m->launch->arguments[index];
  const ir_type *type = type_in_segment(&m->kernel->signature->params[index]);
  uint8_t *bytes = m->kernarg + m->argument_offsets[index];
  if (argument->kind == SIM_ARGUMENT_INTEGER || argument->kind == SIM_ARGUMENT_FLOAT)
    return put_number(bytes, type, argument);
  if (argument->kind == SIM_ARGUMENT_BYTES) {
    if (argument->size < ir_type_store_size(type) || argument->size > type->size) return false;
    if (argument->size) memcpy(bytes, argument->bytes, argument->size);
    return true;
  }
  if (type->kind != IR_TYPE_POINTER ||
      (type->space == IR_SPACE_LOCAL) != (argument->kind == SIM_ARGUMENT_SHARED))
    return false;
  uint64_t address = argument->kind == SIM_ARGUMENT_BUFFER ? buffer_address(m, argument)
                     : argument->kind == SIM_ARGUMENT_SHARED
                         ? new_object(m, &m->local, argument->size, BUFFER_ALIGN)->base
                         : descriptor_address(m, index);
  put(bytes, type->size, address);
  return true;
}

static bool names_another_os(const char *triple) {
  return (!strncmp(triple, "amdgcn", 6) || !strncmp(triple, "r600", 4)) && !strstr(triple, "-amdhsa");
}

/* The offsets are those of AMDGPUUsage. Code object v4 has only the global offsets, and Mesa gives the
 * number of dimensions in front of them. */
static void put_hidden_arguments(interp *m, uint8_t *hidden) {
  if (names_another_os(m->module->triple)) {
    put(hidden, 4, m->launch->dimensions);
    for (unsigned d = 0; d < m->launch->dimensions; d++) put(hidden + 4 + 4 * d, 4, m->launch->offset[d]);
    return;
  }
  const char *version = ir_attribute_value(&m->module->flags, "amdhsa_code_object_version");
  bool is_v4 = version && !strcmp(version, "400");
  for (unsigned d = 0; d < m->launch->dimensions; d++)
    put(hidden + (is_v4 ? 0 : 40) + 8 * d, 8, m->launch->offset[d]);
  if (is_v4) return;
  for (unsigned d = 0; d < 3; d++) {
    put(hidden + 4 * d, 4, m->grid[d] / m->group_size[d]);
    put(hidden + 12 + 2 * d, 2, m->group_size[d]);
    put(hidden + 18 + 2 * d, 2, m->grid[d] % m->group_size[d]);
  }
  put(hidden + 64, 2, m->launch->dimensions);
  put(hidden + 192, 4, INTERP_PRIVATE_APERTURE);
  put(hidden + 196, 4, INTERP_LOCAL_APERTURE);
  put(hidden + 200, 8, m->inputs[IR_INPUT_QUEUE_PTR]);
}

static uint8_t *new_block_for(interp *m, ir_input pointer, uint64_t size) {
  interp_object *object = new_object(m, &m->global, size, BUFFER_ALIGN);
  object->read_only = true;
  m->inputs[pointer] = object->base;
  return object->bytes;
}

static void put_arguments(interp *m) {
  const ir_signature *signature = m->kernel->signature;
  if (m->launch->argument_count != signature->param_count)
    ir_fail(m->kernel, NULL, "the kernel takes %u arguments, not %u", signature->param_count,
            m->launch->argument_count);
  m->argument_offsets = arena_array(&m->job->arena, uint32_t, signature->param_count);
  uint64_t size = 0;
  for (unsigned i = 0; i < signature->param_count; i++) {
    const ir_param *param = &signature->params[i];
    const ir_type *type = type_in_segment(param);
    size =
        align_up(size, (param->flags & IR_PARAM_BYREF) && param->align ? param->align : MAX(type->align, 1));
    m->argument_offsets[i] = (uint32_t)size;
    size += type->size;
  }
  size = align_up(size, 8);
  m->kernarg = new_block_for(m, IR_INPUT_KERNARG_PTR, size + HIDDEN_BYTES);
  m->inputs[IR_INPUT_IMPLICITARG_PTR] = m->inputs[IR_INPUT_KERNARG_PTR] + size;
  put_hidden_arguments(m, m->kernarg + size);
  for (unsigned i = 0; i < signature->param_count; i++) {
    if (put_argument(m, i)) continue;
    buffer type = {.arena = &m->job->arena};
    ir_type_print(&type, type_in_segment(&signature->params[i]));
    ir_fail(m->kernel, NULL, "argument %u does not suit a parameter of type %s", i + 1, type.bytes);
  }
}

void interp_prepare(interp *m) {
  choose_sizes(m);
  place_symbols(m);
  m->inputs[IR_INPUT_WAVE_SIZE] = m->wave_size;
  uint8_t *queue = new_block_for(m, IR_INPUT_QUEUE_PTR, 256);
  put(queue + 64, 4, INTERP_LOCAL_APERTURE);
  put(queue + 68, 4, INTERP_PRIVATE_APERTURE);
  put_arguments(m);
  uint8_t *packet = new_block_for(m, IR_INPUT_DISPATCH_PTR, 64);
  put(packet + 2, 2, m->launch->dimensions);
  for (unsigned d = 0; d < 3; d++) {
    put(packet + 4 + 2 * d, 2, m->group_size[d]);
    put(packet + 12 + 4 * d, 4, m->grid[d]);
  }
  put(packet + 40, 8, m->inputs[IR_INPUT_KERNARG_PTR]);
}

void interp_read_arguments(interp *m) {
  const ir_inst *params = m->frame->inst;
  const ir_signature *signature = m->kernel->signature;
  if (!m->leaves) {
    m->leaves = arena_array(&m->job->arena, const ir_leaf *, signature->param_count);
    for (unsigned i = 0; i < signature->param_count; i++)
      m->leaves[i] = ir_type_leaves(&m->job->arena, signature->params[i].type);
  }
  unsigned result = 0;
  for (unsigned i = 0; i < signature->param_count; i++) {
    if (signature->params[i].flags & IR_PARAM_BYREF) {
      interp_set(m, result++, m->inputs[IR_INPUT_KERNARG_PTR] + m->argument_offsets[i]);
      continue;
    }
    for (const ir_leaf *leaf = m->leaves[i]; leaf != m->leaves[i] + signature->params[i].type->leaves;
         leaf++) {
      ir_value v = ir_def(params, result++);
      interp_get_bits(interp_value(m, v), interp_bits(m, v),
                      m->kernarg + m->argument_offsets[i] + leaf->offset, leaf->bit);
    }
  }
}
