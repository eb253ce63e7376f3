/* Copies what the ABI has decided about a function into its entry in an object. */
#include "abi/layout.h"
#include "object/internal.h"

static object_number number_of(const ir_type *type) {
  if (!type) return OBJECT_NUMBER_UNKNOWN;
  switch (type->kind) {
  case IR_TYPE_INT:
  case IR_TYPE_POINTER: return OBJECT_NUMBER_INTEGER;
  case IR_TYPE_FLOAT: return OBJECT_NUMBER_FLOAT;
  case IR_TYPE_BFLOAT: return OBJECT_NUMBER_BFLOAT;
  default: return OBJECT_NUMBER_UNKNOWN;
  }
}

void object_describe_arguments(object *o, object_function *f, const abi_layout *layout) {
  const abi_entry *entry = layout->entry;
  f->has_arguments = true;
  f->kernarg_size = entry->kernarg_bytes;
  f->kernarg_align = entry->kernarg_align;
  descriptor_set(&f->descriptor, KD_KERNARG_SIZE, entry->kernarg_bytes);
  f->arguments.count = 0;
  vec_reserve(&o->job->arena, f->arguments, entry->argument_count);
  for (const abi_argument *from = entry->arguments; f->arguments.count < entry->argument_count; from++)
    f->arguments.at[f->arguments.count++] = (object_argument){.kind = from->kind,
                                                              .name = from->name,
                                                              .type_name = from->type_name,
                                                              .address_space = from->address_space,
                                                              .access = from->access,
                                                              .actual_access = from->actual_access,
                                                              .offset = from->offset,
                                                              .size = from->size,
                                                              .pointee_align = from->pointee_align,
                                                              .is_const = from->is_const,
                                                              .is_restrict = from->is_restrict,
                                                              .is_volatile = from->is_volatile,
                                                              .is_pipe = from->is_pipe,
                                                              .number = number_of(from->type)};
}

void object_describe_inputs(object *o, object_function *f, const abi_layout *layout) {
  static const struct {
    abi_input input;
    descriptor_field field;
  } bits[] = {
      {ABI_INPUT_SCRATCH_DESCRIPTOR, KD_USER_PRIVATE_SEGMENT_BUFFER},
      {ABI_INPUT_DISPATCH_PTR, KD_USER_DISPATCH_PTR},
      {ABI_INPUT_QUEUE_PTR, KD_USER_QUEUE_PTR},
      {ABI_INPUT_KERNARG_PTR, KD_USER_KERNARG_PTR},
      {ABI_INPUT_DISPATCH_ID, KD_USER_DISPATCH_ID},
      {ABI_INPUT_FLAT_SCRATCH_INIT, KD_USER_FLAT_SCRATCH_INIT},
      {ABI_INPUT_GROUP_ID_X, KD_GROUP_ID_X},
      {ABI_INPUT_GROUP_ID_Y, KD_GROUP_ID_Y},
      {ABI_INPUT_GROUP_ID_Z, KD_GROUP_ID_Z},
      {ABI_INPUT_SCRATCH_WAVE_OFFSET, KD_PRIVATE_SEGMENT},
  };
  const abi_entry *entry = layout->entry;
  descriptor *d = &f->descriptor;
  for (size_t i = 0; i < COUNT_OF(bits); i++)
    descriptor_set(d, bits[i].field, entry->enabled >> bits[i].input & 1);
  f->stage = entry->stage;
  f->pixel_enable = entry->pixel_enable;
  f->pixel_address = entry->pixel_address;
  descriptor_set(d, KD_USER_SGPR_COUNT, entry->user_sgprs);
  descriptor_set(d, KD_ITEM_ID_DIMENSIONS,
                 entry->enabled >> ABI_INPUT_LOCAL_ID_Z & 1 ? 2 : entry->enabled >> ABI_INPUT_LOCAL_ID_Y & 1);
  if (entry->enabled & ABI_INPUT_BIT(ABI_INPUT_PRELOADED_ARGUMENTS))
    descriptor_set(d, KD_PRELOAD_DWORDS, entry->inputs[ABI_INPUT_PRELOADED_ARGUMENTS].dwords);
  f->inputs.count = 0;
  for (unsigned i = 0; i < ABI_INPUT_COUNT; i++) {
    const abi_preload *input = &entry->inputs[i];
    if ((entry->enabled >> i & 1) && input->name && input->reg != REG_NONE)
      vec_push(&o->job->arena, f->inputs, (object_input){input->name, input->reg, input->dwords});
  }
}

/* A bare object has only the number of user SGPRs. LLVM enables each input that no attribute rules out. */
static void infer_user_sgprs(const ir_function *source, descriptor *d) {
  static const struct {
    const char *refusal;
    descriptor_field field;
  } pointers[] = {{"amdgpu-no-dispatch-ptr", KD_USER_DISPATCH_PTR},
                  {"amdgpu-no-queue-ptr", KD_USER_QUEUE_PTR},
                  {"amdgpu-no-dispatch-id", KD_USER_DISPATCH_ID}};
  unsigned sgprs = 0;
  for (size_t i = 0; i < COUNT_OF(pointers); i++) {
    bool enabled = !ir_attribute_value(&source->attributes, pointers[i].refusal);
    descriptor_set(d, pointers[i].field, enabled);
    sgprs += 2 * enabled;
  }
  descriptor_set(d, KD_USER_KERNARG_PTR, descriptor_get(d, KD_USER_SGPR_COUNT) >= sgprs + 2);
}

/* Nor does it have the wave size, in whose units the registers and the scratch memory are counted. */
static void correct_wave_size(const object *o, object_function *f, unsigned wave_size) {
  f->total.vgprs =
      (descriptor_get(&f->descriptor, KD_VGPR_BLOCKS) + 1) * chip_vgprs(o->chip, wave_size)->encoding_granule;
  f->total.stack_bytes = f->total.stack_bytes * f->wave_size / wave_size;
  f->wave_size = wave_size;
  f->own = f->total;
  descriptor_set(&f->descriptor, KD_WAVE32, wave_size == 32);
  descriptor_set(&f->descriptor, KD_PRIVATE_SEGMENT_SIZE, f->total.stack_bytes);
}

static void add_numbers(object_function *f, const abi_entry *entry) {
  for (uint32_t i = 0; i < MIN(f->arguments.count, entry->argument_count); i++)
    if (f->arguments.at[i].offset == entry->arguments[i].offset && !f->arguments.at[i].number)
      f->arguments.at[i].number = number_of(entry->arguments[i].type);
}

void object_describe_llvm_kernels(object *o, const compilation *c) {
  name_map symbols = object_symbols_by_name(o);
  object_function **functions = object_functions_by_symbol(o);
  vec_each(symbol, c->module->symbols) {
    const ir_function *source = symbol->function;
    uint32_t index = name_map_get(&symbols, symbol->name);
    object_function *f = index == OBJECT_NO_SYMBOL ? NULL : functions[index];
    if (!f || !f->is_kernel || !source || !source->layout || !source->layout->entry) continue;
    if (source->layout->entry->stage) continue;
    if (f->has_arguments) {
      add_numbers(f, source->layout->entry);
      continue;
    }
    uint32_t stated = f->kernarg_size;
    object_describe_arguments(o, f, source->layout);
    f->kernarg_size = MAX(f->kernarg_size, stated);
    f->max_group_size = source->max_group_size;
    if (o->os != TARGET_OS_NONE || object_is_r600(o)) continue;
    infer_user_sgprs(source, &f->descriptor);
    correct_wave_size(o, f, source->wave_size);
  }
}
