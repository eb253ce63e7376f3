/* LLVM's optimiser and code generator. */
#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "ir/type.h"
#include "llvm/helper/session.h"

static const char *attribute_of(session *s, LLVMValueRef function, const char *key) {
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, strlen(key));
  unsigned length = 0;
  const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
  return arena_string(&s->job.arena, value, length);
}

/* An empty value removes the attribute. */
static void set_attribute(session *s, LLVMValueRef function, const char *key, const char *value) {
  LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, strlen(key));
  if (!*value) return;
  LLVMAttributeRef attribute = LLVMCreateStringAttribute(s->context, key, strlen(key), value, strlen(value));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
}

static const char *wave_feature(const session *s) {
  if (!s->request.wave_size || ir_triple_has_narrow_pointers(s->triple)) return "";
  return s->request.wave_size == 32 ? "+wavefrontsize32" : "+wavefrontsize64";
}

/* A function's features replace the target machine's. Those that were meant for another chip all go. */
static const char *features_for(session *s, LLVMValueRef function) {
  const char *chip = attribute_of(s, function, "target-cpu");
  if (*chip && s->request.chip && strcmp(chip, s->request.chip)) return "";
  const char *own = attribute_of(s, function, "target-features");
  if (!*own || !*wave_feature(s)) return own;
  buffer features = {.arena = &s->job.arena};
  for (size_t length; *own; own += length + (own[length] != 0)) {
    length = strcspn(own, ",");
    if (length && strncmp(own + 1, "wavefrontsize", strlen("wavefrontsize")))
      buffer_printf(&features, "%.*s,", (int)length, own);
  }
  buffer_puts(&features, wave_feature(s));
  return features.bytes;
}

static void set_budget(session *s, LLVMValueRef function, const char *key, uint32_t budget) {
  if (budget) set_attribute(s, function, key, arena_format(&s->job.arena, "%u", budget));
}

static void make_machine(session *s) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  LLVMTargetRef target;
  char *message = NULL;
  if (LLVMGetTargetFromTriple(s->triple, &target, &message))
    job_fail(&s->job, "%s", session_take_message(s, message));
  s->machine =
      LLVMCreateTargetMachine(target, s->triple, s->request.chip ? s->request.chip : "", wave_feature(s),
                              LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
}

void session_retarget(session *s) {
  make_machine(s);
  for (LLVMValueRef function = LLVMGetFirstFunction(s->module); function;
       function = LLVMGetNextFunction(function)) {
    if (LLVMGetIntrinsicID(function)) continue;
    set_attribute(s, function, "target-features", features_for(s, function));
    if (s->request.chip) set_attribute(s, function, "target-cpu", s->request.chip);
    set_budget(s, function, "amdgpu-num-vgpr", s->request.max_vgprs);
    set_budget(s, function, "amdgpu-num-sgpr", s->request.max_sgprs);
  }
}

/* Named alone, instcombine treats a result that it could improve further as a fatal error. */
static const char *without_fixpoint_checks(session *s, const char *passes) {
  static const char name[] = "instcombine";
  buffer result = {.arena = &s->job.arena};
  while (*passes) {
    size_t length = strcspn(passes, ",()");
    buffer_append(&result, passes, length);
    if (length == strlen(name) && !strncmp(passes, name, length))
      buffer_puts(&result, "<no-verify-fixpoint>");
    passes += length;
    if (*passes) buffer_append(&result, passes++, 1);
  }
  return result.bytes;
}

void session_run_passes(session *s) {
  const char *passes = without_fixpoint_checks(s, s->request.passes);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(s->module, passes, s->machine, options);
  LLVMDisposePassBuilderOptions(options);
  if (error) {
    char *message = LLVMGetErrorMessage(error);
    s->error = arena_format(&s->job.arena, "in the LLVM passes '%s': %s", s->request.passes, message);
    LLVMDisposeErrorMessage(message);
  }
  session_check(s);
}

void session_emit(session *s, buffer *object) {
  LLVMMemoryBufferRef output;
  char *message = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(s->machine, s->module, LLVMObjectFile, &message, &output))
    s->error = session_take_message(s, message);
  buffer_append(object, LLVMGetBufferStart(output), LLVMGetBufferSize(output));
  LLVMDisposeMemoryBuffer(output);
  session_check(s);
}

void session_end_engine(session *s) {
  if (s->machine) LLVMDisposeTargetMachine(s->machine);
}
