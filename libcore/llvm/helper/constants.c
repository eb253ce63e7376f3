/* Constants: as values in code, and as the initial bytes of variables. */
#include <math.h>

#include "llvm/helper/import.h"

/* Sixty-four bits of an integer or a float, from bit 64 * `word` on. The bitcast keeps a signalling NaN
 * as it is. */
static uint64_t word_of(const importer *im, LLVMValueRef constant, const ir_type *type, unsigned word) {
  if (type->kind != IR_TYPE_INT)
    constant = LLVMConstBitCast(constant, LLVMIntTypeInContext(im->context, type->bits));
  if (type->bits > 64) {
    constant =
        LLVMBuildLShr(im->folder, constant, LLVMConstInt(LLVMTypeOf(constant), 64ULL * word, false), "");
    constant = LLVMConstTrunc(constant, LLVMInt64TypeInContext(im->context));
  }
  return LLVMConstIntGetZExtValue(constant);
}

/* A double holds any float exactly but a NaN, and spares LLVM the making of another constant. */
static uint64_t single_bits(const importer *im, LLVMValueRef constant, const ir_type *type) {
  float number = (float)LLVMConstRealGetDouble(constant, &(LLVMBool){0});
  uint32_t bits;
  memcpy(&bits, &number, sizeof bits);
  return isnan(number) ? word_of(im, constant, type, 0) : bits;
}

static ir_value number_value(importer *im, LLVMValueRef constant, const ir_type *type) {
  if (type->kind == IR_TYPE_FLOAT && type->bits == 32)
    return ir_const(im->f, 32, single_bits(im, constant, type));
  if (type->bits <= 64) return ir_const(im->f, type->bits, word_of(im, constant, type, 0));
  if (type->bits > IR_MAX_BITS) import_refuse(im, "an integer of %u bits", type->bits);
  unsigned count = divide_up(type->bits, 64);
  ir_value *words = arena_array(ir_scratch(im->f), ir_value, count);
  uint64_t high = 0;
  for (unsigned i = 0; i < count; i++) {
    words[i] = ir_const(im->f, MIN(64, type->bits - 64 * i), word_of(im, constant, type, i));
    if (i) high |= ir_const_value(im->f, words[i]);
  }
  return high ? ir_collect(&im->b, count, words)
              : ir_const(im->f, type->bits, ir_const_value(im->f, words[0]));
}

static const imported *uniform_constant(importer *im, const ir_type *type, bool undefined) {
  imported *result = import_new(im, type);
  const ir_leaf *leaves = ir_type_leaves(ir_scratch(im->f), type);
  for (uint32_t i = 0; i < type->leaves; i++)
    result->leaves[i] =
        undefined ? ir_undef(im->f, leaves[i].type->bits) : ir_const(im->f, leaves[i].type->bits, 0);
  return result;
}

static const imported *aggregate_constant(importer *im, LLVMValueRef constant, const ir_type *type) {
  imported *result = import_new(im, type);
  ir_value *next = result->leaves;
  for (uint32_t i = 0; type->leaves && i < type->count; i++) {
    const imported *element = import_value(im, LLVMGetAggregateElement(constant, i));
    memcpy(next, element->leaves, element->type->leaves * sizeof *next);
    next += element->type->leaves;
  }
  return result;
}

/* Its elements lie end to end, and LLVM would have to make a constant of each. */
static const imported *data_constant(importer *im, LLVMValueRef constant, const ir_type *type) {
  imported *result = import_new(im, type);
  const char *bytes = LLVMGetRawDataValues(constant, &(size_t){0});
  for (uint32_t i = 0; i < type->leaves; i++) {
    uint64_t element = 0;
    memcpy(&element, bytes + i * type->element->size, type->element->size);
    result->leaves[i] = ir_const(im->f, type->element->bits, element);
  }
  return result;
}

static const imported_global *global_of(importer *im, LLVMValueRef source) {
  const imported_global *global = pointer_map_get(&im->globals, source);
  if (!global) import_refuse(im, "the address of '%s'", LLVMGetValueName2(source, &(size_t){0}));
  return global;
}

static const imported *symbol_address(importer *im, LLVMValueRef source, const ir_type *type) {
  const imported_global *global = global_of(im, source);
  import_space(im, type->space);
  imported *result = import_new(im, type);
  result->leaves[0] = ir_build(&im->b, IR_SYMBOL, type->bits, global->symbol, 0, NULL);
  result->provenance = global->provenance;
  return result;
}

const imported *import_constant(importer *im, LLVMValueRef constant) {
  const ir_type *type = import_type(im, LLVMTypeOf(constant));
  if (type->kind == IR_TYPE_VOID) return import_new(im, type);
  switch (LLVMGetValueKind(constant)) {
  case LLVMConstantIntValueKind:
  case LLVMConstantFPValueKind: {
    if (type->kind == IR_TYPE_VECTOR) return aggregate_constant(im, constant, type);
    imported *result = import_new(im, type);
    result->leaves[0] = number_value(im, constant, type);
    return result;
  }
  case LLVMUndefValueValueKind:
  case LLVMPoisonValueValueKind: return uniform_constant(im, type, true);
  case LLVMConstantPointerNullValueKind:
  case LLVMConstantAggregateZeroValueKind: return uniform_constant(im, type, false);
  case LLVMConstantDataArrayValueKind:
  case LLVMConstantDataVectorValueKind: return data_constant(im, constant, type);
  case LLVMConstantArrayValueKind:
  case LLVMConstantStructValueKind:
  case LLVMConstantVectorValueKind: return aggregate_constant(im, constant, type);
  case LLVMFunctionValueKind:
  case LLVMGlobalVariableValueKind: return symbol_address(im, constant, type);
  case LLVMGlobalAliasValueKind: return import_value(im, LLVMAliasGetAliasee(constant));
  case LLVMConstantExprValueKind: return import_operation(im, constant, LLVMGetConstOpcode(constant));
  default: import_refuse(im, "the address of a block or of an indirect function");
  }
}

static const char computed_initialiser[] = "an initial value that is neither a number nor an address";

static uint64_t constant_number(importer *im, LLVMValueRef constant) {
  constant_address number = import_constant_address(im, constant);
  if (number.global) import_refuse(im, "%s", computed_initialiser);
  return (uint64_t)number.offset;
}

static uint64_t element_offset(importer *im, LLVMValueRef gep) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
  uint64_t offset = 0;
  for (int i = 1; i < LLVMGetNumOperands(gep); i++)
    offset += import_step_into(im, &type, i - 1, constant_number(im, LLVMGetOperand(gep, i)));
  return offset;
}

/* In the spaces of 32 bits, 0 is an address and null is all ones. */
static constant_address cast_address(importer *im, LLVMValueRef cast, LLVMOpcode opcode) {
  LLVMValueRef operand = LLVMGetOperand(cast, 0);
  constant_address address = import_constant_address(im, operand);
  const ir_type *from = import_type(im, LLVMTypeOf(operand));
  const ir_type *to = import_type(im, LLVMTypeOf(cast));
  if (from->bits == to->bits) return address;
  bool changes_space = opcode == LLVMAddrSpaceCast;
  if (address.global || (changes_space && address.offset != (from->bits == 32 ? -1 : 0)))
    import_refuse(im, "%s", computed_initialiser);
  if (changes_space)
    return (constant_address){.offset = to->bits == 32 && to->space != IR_SPACE_CONSTANT32 ? -1 : 0};
  return (constant_address){.offset = (int64_t)((uint64_t)address.offset & low_bits(from->bits))};
}

static constant_address expression_address(importer *im, LLVMValueRef expression) {
  LLVMOpcode opcode = LLVMGetConstOpcode(expression);
  uint64_t step;
  switch (opcode) {
  case LLVMBitCast:
  case LLVMAddrSpaceCast:
  case LLVMPtrToInt:
  case LLVMPtrToAddr:
  case LLVMIntToPtr: return cast_address(im, expression, opcode);
  case LLVMGetElementPtr: step = element_offset(im, expression); break;
  case LLVMAdd: step = constant_number(im, LLVMGetOperand(expression, 1)); break;
  case LLVMSub: step = 0 - constant_number(im, LLVMGetOperand(expression, 1)); break;
  default: import_refuse(im, "%s", computed_initialiser);
  }
  constant_address address = import_constant_address(im, LLVMGetOperand(expression, 0));
  address.offset = (int64_t)((uint64_t)address.offset + step);
  return address;
}

constant_address import_constant_address(importer *im, LLVMValueRef constant) {
  const ir_type *type = import_type(im, LLVMTypeOf(constant));
  if (!ir_type_is_scalar(type) || type->bits > 64) import_refuse(im, "%s", computed_initialiser);
  switch (LLVMGetValueKind(constant)) {
  case LLVMConstantIntValueKind: return (constant_address){.offset = LLVMConstIntGetSExtValue(constant)};
  case LLVMUndefValueValueKind:
  case LLVMPoisonValueValueKind:
  case LLVMConstantPointerNullValueKind: return (constant_address){0};
  case LLVMFunctionValueKind:
  case LLVMGlobalVariableValueKind: return (constant_address){.global = global_of(im, constant)};
  case LLVMGlobalAliasValueKind: return import_constant_address(im, LLVMAliasGetAliasee(constant));
  case LLVMConstantExprValueKind: return expression_address(im, constant);
  default: import_refuse(im, "%s", computed_initialiser);
  }
}

typedef struct initialiser {
  importer *im;
  ir_symbol *variable;
  uint8_t *bytes;
} initialiser;

/* Places are in bits, for vectors of elements that are not whole bytes. */
static void write_bits(const initialiser *to, uint64_t place, uint64_t value, unsigned bits) {
  for (unsigned done = 0; done < bits;) {
    unsigned shift = (place + done) % 8;
    unsigned count = MIN(8 - shift, bits - done);
    to->bytes[(place + done) / 8] |= (value >> done & low_bits(count)) << shift;
    done += count;
  }
}

static void write_address(const initialiser *to, uint64_t place, LLVMValueRef constant, const ir_type *type) {
  constant_address address = import_constant_address(to->im, constant);
  if (!address.global) {
    write_bits(to, place, (uint64_t)address.offset, type->bits);
    return;
  }
  ir_data_reference reference = {place / 8, address.offset, address.global->symbol, type->bits / 8};
  vec_push(&to->im->job->arena, to->variable->references, reference);
}

static void write_constant(const initialiser *to, uint64_t place, LLVMValueRef constant,
                           const ir_type *type) {
  if (LLVMIsUndef(constant) || LLVMIsNull(constant)) return;
  if (LLVMIsAConstantDataSequential(constant)) {
    size_t size;
    const char *bytes = LLVMGetRawDataValues(constant, &size);
    memcpy(to->bytes + place / 8, bytes, size);
  } else if (LLVMIsAConstantExpr(constant) || type->kind == IR_TYPE_POINTER) {
    write_address(to, place, constant, type);
  } else if (ir_type_is_scalar(type)) {
    for (unsigned bit = 0; bit < type->bits; bit += 64)
      write_bits(to, place + bit, word_of(to->im, constant, type, bit / 64), MIN(64, type->bits - bit));
  } else {
    for (uint32_t i = 0; i < type->count; i++) {
      const ir_type *element = type->element ? type->element : type->members[i];
      uint64_t stride = type->kind == IR_TYPE_VECTOR ? element->bits : 8ULL * element->size;
      uint64_t offset = type->element ? i * stride : 8ULL * type->offsets[i];
      write_constant(to, place + offset, LLVMGetAggregateElement(constant, i), element);
    }
  }
}

void import_initialiser(importer *im, LLVMValueRef constant, ir_symbol *variable) {
  if (LLVMIsUndef(constant)) return;
  if (variable->space == IR_SPACE_LOCAL || variable->space == IR_SPACE_REGION)
    import_refuse(im, "an initial value in local memory");
  if (LLVMIsNull(constant)) return;
  initialiser to = {im, variable, arena_zeroed(&im->job->arena, variable->size)};
  write_constant(&to, 0, constant, import_type(im, LLVMTypeOf(constant)));
  variable->bytes = to.bytes;
}
