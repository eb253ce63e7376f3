/* llvm.amdgcn.cs.chain: a jump to a function of the chain convention, with a new exec. */
#include "ir/intrinsic.h"
#include "llvm/helper/intrinsics.h"

enum { TARGET, MASK, SCALARS, VECTORS, FLAGS };

static const ir_signature *chain_signature(importer *im, LLVMValueRef call) {
  ir_signature *signature = ir_signature_parse(&im->job->arena, "amdgpu_cs_chain void (i32 inreg, i32)");
  signature->params[0].type = import_operand(im, call, SCALARS)->type;
  signature->params[1].type = import_operand(im, call, VECTORS)->type;
  return signature;
}

static void add_leaves(importer *im, u32_vec *srcs, const imported *value) {
  for (uint32_t i = 0; i < value->type->leaves; i++) vec_push(ir_scratch(im->f), *srcs, value->leaves[i]);
}

/* The call goes through the address, since the target's parameters need not be grouped as here. */
const imported *intrinsic_chain(importer *im, LLVMValueRef call, const intrinsic *row) {
  (void)row;
  ir_value target = import_scalar_operand(im, call, TARGET), mask = import_scalar_operand(im, call, MASK);
  if (import_immediate(call, FLAGS)) import_refuse(im, "llvm.amdgcn.cs.chain with dynamic VGPRs");
  if (ir_bits(im->f, target) != 64 || (ir_bits(im->f, mask) != 32 && ir_bits(im->f, mask) != 64)) return NULL;
  u32_vec srcs = {0};
  im->b.flags = 0;
  vec_push(ir_scratch(im->f), srcs, ir_op1(&im->b, IR_READ_FIRST_LANE, target));
  add_leaves(im, &srcs, import_operand(im, call, SCALARS));
  add_leaves(im, &srcs, import_operand(im, call, VECTORS));
  ir_emit(&im->b, IR_START_LANES, 0, 1, &mask)->imm = IR_START_OF_CALLEE;
  ir_call *details = arena_new(&im->f->arena, ir_call, 1);
  *details = (ir_call){.signature = chain_signature(im, call), .tail = true};
  ir_emit(&im->b, IR_CALL, 0, srcs.count, srcs.at)->call = details;
  return import_new_result(im, call);
}
