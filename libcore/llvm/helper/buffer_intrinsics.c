/* llvm.amdgcn.{raw,struct}[.ptr][.atomic].[t]buffer.OPERATION, and s.buffer.load. The arguments are the data
 * if there is any, the descriptor, the index of a `struct`, two offsets, the format of a `tbuffer`, and the
 * cache policy. */
#include "ir/resource.h"
#include "llvm/helper/intrinsics.h"

/* A row's `imm` is that of the instruction, with this flag of the importer's own. */
enum { ATOMIC_LOAD = 1 << 30, MOST_CHANNELS = 4, FORMAT_MASK = 127 };

static const uint32_t VOLATILE_POLICY = 1U << 31;

typedef struct access {
  ir_op op;
  uint32_t form;
  ir_memory memory;
  u32_vec srcs;
} access;

static access read_address(importer *im, LLVMValueRef call, const intrinsic *row, unsigned next) {
  access a = {.op = row->op, .form = row->imm & ~(uint32_t)ATOMIC_LOAD, .memory.space = IR_SPACE_GLOBAL};
  bool is_scalar = a.form & IR_BUFFER_SCALAR;
  ir_value zero = ir_const(im->f, 32, 0);
  im->b.flags = 0;
  import_add_dwords(im, &a.srcs, import_operand(im, call, next++));
  ir_value index = a.form & IR_BUFFER_INDEXED ? import_scalar_operand(im, call, next++) : zero;
  ir_value offset = import_scalar_operand(im, call, next++);
  vec_push(ir_scratch(im->f), a.srcs, is_scalar ? zero : import_scalar_operand(im, call, next++));
  vec_push(ir_scratch(im->f), a.srcs, offset);
  vec_push(ir_scratch(im->f), a.srcs, index);
  if (a.form & IR_BUFFER_TYPED)
    a.form |= (import_immediate(call, next++) & FORMAT_MASK) << IR_BUFFER_DETAIL_SHIFT;
  uint32_t policy = import_immediate(call, next);
  a.form |= policy & UINT8_MAX;
  if (policy & VOLATILE_POLICY) a.memory.flags = IR_VOLATILE;
  if (!a.memory.flags && (is_scalar || LLVMGetMetadata(call, im->metadata_kinds[MD_INVARIANT_LOAD])))
    a.memory.flags = a.op == IR_BUFFER_LOAD ? IR_INVARIANT : 0;
  if (row->imm & ATOMIC_LOAD) a.memory.ordering = IR_RELAXED;
  return a;
}

/* `count` values of `bits` bits are taken from `values`, or left there. A status goes behind them. */
static void emit_access(importer *im, access *a, unsigned offset, unsigned count, unsigned bits,
                        ir_value *values) {
  bool stores = a->op == IR_BUFFER_STORE;
  a->srcs.count = IR_BUFFER_DATA;
  for (unsigned i = 0; stores && i < count; i++) vec_push(ir_scratch(im->f), a->srcs, values[i]);
  unsigned def_count = stores ? 0 : count + ((a->form & IR_BUFFER_STATUS) != 0);
  ir_inst *inst = ir_emit(&im->b, a->op, def_count, a->srcs.count, a->srcs.at);
  inst->imm = a->form;
  inst->offset = (int32_t)offset;
  inst->memory = a->memory;
  for (unsigned i = 0; i < def_count; i++) values[i] = ir_new_def(im->f, inst, i, i < count ? bits : 32);
}

/* What one instruction moves at a time: channels, or dwords and then what is left. */
typedef struct layout {
  unsigned count, bits;
  bool has_short, has_byte;
} layout;

static bool lay_out(const ir_type *type, uint32_t form, layout *out) {
  if (!ir_type_is_scalar(type) && type->kind != IR_TYPE_VECTOR) return false;
  unsigned element = ir_type_element(type)->bits, bytes = divide_up(type->leaves * element, 8);
  if (form & IR_BUFFER_FORMATTED) {
    unsigned bits = element == 16 ? 16 : 32;
    *out = (layout){.count = 8 * bytes / bits, .bits = bits};
    return 8 * bytes % bits == 0 && out->count <= MOST_CHANNELS;
  }
  *out = bytes <= 2 ? (layout){.count = 1, .bits = 8 * bytes} : (layout){bytes / 4, 32, bytes & 2, bytes & 1};
  return !(form & IR_BUFFER_STATUS) || (out->count <= MOST_CHANNELS && !out->has_short && !out->has_byte);
}

static unsigned piece_count(layout l) { return l.count + l.has_short + l.has_byte; }

static unsigned piece_bits(layout l, unsigned i) {
  return i < l.count ? l.bits : i == l.count && l.has_short ? 16 : 8;
}

static void emit_pieces(importer *im, access *a, layout l, ir_value *pieces) {
  if (l.count) emit_access(im, a, 0, l.count, l.bits, pieces);
  for (unsigned i = l.count; i < piece_count(l); i++)
    emit_access(im, a, 4 * l.count + 2 * (i - l.count), 1, piece_bits(l, i), pieces + i);
}

static const imported *import_buffer_load(importer *im, LLVMValueRef call, const intrinsic *row) {
  const ir_type *type = import_type(im, LLVMTypeOf(call));
  bool has_status = type->kind == IR_TYPE_STRUCT;
  if (has_status && (type->count != 2 || type->members[1]->bits != 32 || (row->imm & IR_BUFFER_SCALAR)))
    return NULL;
  const ir_type *data = has_status ? type->members[0] : type;
  access a = read_address(im, call, row, 0);
  a.form |= has_status ? IR_BUFFER_STATUS : 0;
  layout l;
  if (!lay_out(data, a.form, &l)) return NULL;
  ir_value *pieces = arena_array(ir_scratch(im->f), ir_value, piece_count(l) + 1);
  emit_pieces(im, &a, l, pieces);
  imported *result = import_new(im, type);
  memcpy(result->leaves, import_from_pieces(im, data, piece_count(l), pieces)->leaves,
         data->leaves * sizeof(ir_value));
  if (has_status) result->leaves[data->leaves] = pieces[l.count];
  return result;
}

static void cut(importer *im, const imported *value, layout l, ir_value *pieces) {
  if (import_element_bits(value) == l.bits && !l.has_short && !l.has_byte) {
    memcpy(pieces, value->leaves, l.count * sizeof *pieces);
    return;
  }
  ir_value whole = import_pack(im, value);
  whole = ir_resize(&im->b, IR_ZEXT, (unsigned)align_up(ir_bits(im->f, whole), 8), whole);
  if (piece_count(l) == l.count || piece_count(l) == 1) {
    ir_split(&im->b, whole, l.count, pieces);
    return;
  }
  ir_inst *split = ir_emit(&im->b, IR_SPLIT, piece_count(l), 1, &whole);
  for (unsigned i = 0; i < piece_count(l); i++) pieces[i] = ir_new_def(im->f, split, i, piece_bits(l, i));
}

static const imported *import_buffer_store(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *value = import_operand(im, call, 0);
  layout l;
  if (!lay_out(value->type, row->imm, &l)) return NULL;
  access a = read_address(im, call, row, 1);
  ir_value *pieces = arena_array(ir_scratch(im->f), ir_value, piece_count(l));
  cut(im, value, l, pieces);
  emit_pieces(im, &a, l, pieces);
  return import_new_result(im, call);
}

bool import_resource_atomic(const ir_type *type, unsigned *atomic) {
  const ir_type *element = ir_type_element(type);
  unsigned bits = type->leaves * element->bits;
  if (*atomic == IR_ATOMIC_FADD && element->bits == 16)
    *atomic = element->kind == IR_TYPE_BFLOAT ? IR_ATOMIC_ADD_BFLOATS : IR_ATOMIC_ADD_HALVES;
  if (*atomic > IR_ATOMIC_COMPARE_SWAP) return bits == 32 || bits == 64;
  return (bits == 32 || bits == 64) && (ir_type_is_scalar(type) || *atomic == IR_ATOMIC_XCHG);
}

static const imported *import_buffer_atomic(importer *im, LLVMValueRef call, const intrinsic *row) {
  const ir_type *type = import_type(im, LLVMTypeOf(call));
  unsigned atomic = row->imm >> IR_BUFFER_DETAIL_SHIFT & UINT8_MAX;
  if (!import_resource_atomic(type, &atomic)) return NULL;
  unsigned operands = atomic == IR_ATOMIC_COMPARE_SWAP ? 2 : 1;
  access a = read_address(im, call, row, operands);
  for (unsigned i = 0; i < operands; i++) import_add_dwords(im, &a.srcs, import_operand(im, call, i));
  ir_value old[2];
  ir_inst *inst = ir_emit(&im->b, a.op, (a.srcs.count - IR_BUFFER_DATA) / operands, a.srcs.count, a.srcs.at);
  inst->imm = (a.form & ~((uint32_t)UINT8_MAX << IR_BUFFER_DETAIL_SHIFT)) | atomic << IR_BUFFER_DETAIL_SHIFT;
  inst->memory = a.memory;
  for (unsigned i = 0; i < inst->def_count; i++) old[i] = ir_new_def(im->f, inst, i, 32);
  return import_from_pieces(im, type, inst->def_count, old);
}

/* The arguments are the source, the LDS address and the size. Then come the index of a `struct` and the two
 * offsets of any buffer, and last a constant offset and the cache policy. */
static const imported *import_load_to_lds(importer *im, LLVMValueRef call, const intrinsic *row) {
  const imported *from = import_operand(im, call, 0);
  unsigned count = LLVMGetNumArgOperands(call), size = import_immediate(call, 2);
  ir_value zero = ir_const(im->f, 32, 0);
  bool is_buffer_pointer = from->type->bits == IR_BUFFER_POINTER_BITS;
  ir_op op = is_buffer_pointer ? IR_BUFFER_TO_LDS : row->op;
  if (size > UINT8_MAX || (op == IR_GLOBAL_TO_LDS && from->type->bits != 64)) return NULL;
  u32_vec dwords = {0}, srcs = {0};
  if (op == IR_GLOBAL_TO_LDS) {
    vec_push(ir_scratch(im->f), srcs, from->leaves[0]);
  } else {
    import_add_dwords(im, &dwords, from);
    for (unsigned i = is_buffer_pointer; i < dwords.count; i++)
      vec_push(ir_scratch(im->f), srcs, dwords.at[i]);
    vec_push(ir_scratch(im->f), srcs, is_buffer_pointer ? zero : import_scalar_operand(im, call, count - 3));
    vec_push(ir_scratch(im->f), srcs,
             is_buffer_pointer ? dwords.at[0] : import_scalar_operand(im, call, count - 4));
    vec_push(ir_scratch(im->f), srcs,
             row->imm & IR_BUFFER_INDEXED ? import_scalar_operand(im, call, 3) : zero);
  }
  vec_push(ir_scratch(im->f), srcs, import_scalar_operand(im, call, 1));
  ir_inst *inst = ir_emit(&im->b, op, 0, srcs.count, srcs.at);
  inst->imm = row->imm | size << IR_BUFFER_DETAIL_SHIFT | (import_immediate(call, count - 1) & UINT8_MAX);
  inst->offset = (int32_t)import_immediate(call, count - 2);
  return import_new_result(im, call);
}

/* The arguments are the base, the stride, the number of records and the last word. The base has 48 bits. */
static const imported *make_descriptor(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  ir_builder *b = &im->b;
  unsigned bits = import_type(im, LLVMTypeOf(call))->bits;
  ir_value base = import_scalar_operand(im, call, 0);
  if (ir_bits(im->f, base) != 64 || bits < 128 || bits > IR_BUFFER_POINTER_BITS) return NULL;
  ir_value dwords[1 + IR_BUFFER_DESCRIPTOR_DWORDS] = {ir_const(im->f, 32, 0)};
  ir_split(b, base, 2, dwords + 1);
  ir_value stride = ir_op2_imm(b, IR_SHL, ir_convert(b, IR_ZEXT, 32, import_scalar_operand(im, call, 1)), 16);
  dwords[2] = ir_op2(b, IR_OR, ir_op2_imm(b, IR_AND, dwords[2], UINT16_MAX), stride);
  dwords[3] = ir_resize(b, IR_ZEXT, 32, import_scalar_operand(im, call, 2));
  dwords[4] = import_scalar_operand(im, call, 3);
  return intrinsic_result(im, call, ir_collect(b, bits / 32, dwords + COUNT_OF(dwords) - bits / 32));
}

bool import_take_prefix(const char **name, const char *prefix) {
  size_t length = strlen(prefix);
  if (strncmp(*name, prefix, length) != 0) return false;
  *name += length;
  return true;
}

bool import_take_atomic_name(const char **name, unsigned *atomic) {
  /* Where one name starts another, the longer comes first. */
  static const struct {
    const char *name;
    unsigned atomic;
  } names[] = {
      {"swap", IR_ATOMIC_XCHG},
      {"add.flt", IR_ATOMIC_FADD},
      {"add", IR_ATOMIC_ADD},
      {"sub.clamp.u32", IR_ATOMIC_USUB_SAT},
      {"sub", IR_ATOMIC_SUB},
      {"and", IR_ATOMIC_AND},
      {"or", IR_ATOMIC_OR},
      {"xor", IR_ATOMIC_XOR},
      {"smin", IR_ATOMIC_SMIN},
      {"smax", IR_ATOMIC_SMAX},
      {"umin", IR_ATOMIC_UMIN},
      {"umax", IR_ATOMIC_UMAX},
      {"inc", IR_ATOMIC_INC_WRAP},
      {"dec", IR_ATOMIC_DEC_WRAP},
      {"cond.sub.u32", IR_ATOMIC_USUB_COND},
      {"fadd", IR_ATOMIC_FADD},
      {"fmin", IR_ATOMIC_FMIN},
      {"fmax", IR_ATOMIC_FMAX},
      {"min.flt", IR_ATOMIC_FMIN},
      {"max.flt", IR_ATOMIC_FMAX},
      {"cmpswap", IR_ATOMIC_COMPARE_SWAP},
      {"pk.add.f16", IR_ATOMIC_ADD_HALVES},
      {"pk.add.bf16", IR_ATOMIC_ADD_BFLOATS},
  };
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (!import_take_prefix(name, names[i].name)) continue;
    *atomic = names[i].atomic;
    return true;
  }
  return false;
}

bool describe_buffer_intrinsic(const char *name, intrinsic *row) {
  const char *rest = name;
  uint32_t form = import_take_prefix(&rest, "amdgcn.struct.") ? IR_BUFFER_INDEXED : 0;
  if (!form && !import_take_prefix(&rest, "amdgcn.raw.")) return false;
  import_take_prefix(&rest, "ptr.");
  if (import_take_prefix(&rest, "atomic.")) form |= ATOMIC_LOAD;
  if (import_take_prefix(&rest, "t")) form |= IR_BUFFER_FORMATTED | IR_BUFFER_TYPED;
  unsigned atomic = 0;
  if (import_take_prefix(&rest, "buffer.load.lds")) {
    *row = (intrinsic){name, import_load_to_lds, IR_BUFFER_TO_LDS, form};
  } else if (import_take_prefix(&rest, "buffer.load")) {
    *row = (intrinsic){name, import_buffer_load, IR_BUFFER_LOAD, form};
  } else if (import_take_prefix(&rest, "buffer.store")) {
    *row = (intrinsic){name, import_buffer_store, IR_BUFFER_STORE, form};
  } else if (import_take_prefix(&rest, "buffer.atomic.") && import_take_atomic_name(&rest, &atomic)) {
    *row = (intrinsic){name, import_buffer_atomic, IR_BUFFER_ATOMIC, form | atomic << IR_BUFFER_DETAIL_SHIFT};
  } else {
    return false;
  }
  if (import_take_prefix(&rest, ".format")) row->imm |= IR_BUFFER_FORMATTED;
  return !*rest;
}

const intrinsic buffer_intrinsics[] = {
    {"amdgcn.s.buffer.load", import_buffer_load, IR_BUFFER_LOAD, IR_BUFFER_SCALAR},
    {"amdgcn.global.load.lds", import_load_to_lds, IR_GLOBAL_TO_LDS, 0},
    {"amdgcn.load.to.lds", import_load_to_lds, IR_GLOBAL_TO_LDS, 0},
    {"amdgcn.make.buffer.rsrc", make_descriptor, 0, 0},
    {"amdgcn.s.buffer.prefetch.data", intrinsic_ignored, 0, 0},
    {"amdgcn.s.prefetch.data", intrinsic_ignored, 0, 0},
    {0},
};
