/* From bytes to a verified LLVM module with AMDGPU's data layout. */
#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <stdlib.h>

#include "ir/type.h"
#include "llvm/helper/session.h"

/* What the target machines give. Making one just to ask would cost more than reading a small module. */
#define VECTOR_LAYOUT                                                                                        \
  "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-"  \
  "A5-G1"
static const char r600_layout[] = "e-m:e-p:32:32-" VECTOR_LAYOUT;
static const char gcn_layout[] =
    "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-"
    "p9:192:256:256:32-" VECTOR_LAYOUT "-ni:7:8:9";

static const char *layout_of(const char *triple) {
  return ir_triple_has_narrow_pointers(triple) ? r600_layout : gcn_layout;
}

char *session_take_message(session *s, char *message) {
  size_t length = strlen(message);
  while (length && message[length - 1] == '\n') length--;
  char *copy = arena_string(&s->job.arena, message, length);
  LLVMDisposeMessage(message);
  return copy;
}

void session_check(session *s) {
  static const char no_place[] = "<unknown>:0:0: ";
  if (!s->error) return;
  job_fail(&s->job, "%s", s->error + (strncmp(s->error, no_place, strlen(no_place)) ? 0 : strlen(no_place)));
}

static bool is_bitcode(const llvm_request *request) {
  return request->size >= 4 &&
         (!memcmp(request->bytes, "BC\xC0\xDE", 4) || !memcmp(request->bytes, "\xDE\xC0\x17\x0B", 4));
}

/* The line that starts with `words`, or null. */
static char *find_line(char *text, const char *words) {
  for (char *found = strstr(text, words); found; found = strstr(found + 1, words)) {
    const char *start = found;
    while (start > text && (start[-1] == ' ' || start[-1] == '\t')) start--;
    if (start == text || start[-1] == '\n') return found;
  }
  return NULL;
}

/* The parser takes default alignments from the layout, so ours must be in the text. It goes in front of the
 * first line, which keeps the line numbers, and the text's own is blanked. */
static buffer text_with_layout(session *s) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  char *text = (char *)s->request.bytes;
  const char *end = text + s->request.size;
  if (!strncmp(text, byte_order_mark, strlen(byte_order_mark))) text += strlen(byte_order_mark);
  const char *triple = s->request.triple;
  const char *own_triple = triple ? NULL : find_line(text, "target triple");
  if (own_triple && (own_triple = strchr(own_triple, '"'))) triple = own_triple + 1;
  char *own_layout = find_line(text, "target datalayout");
  const char *open = own_layout ? strchr(own_layout, '"') : NULL;
  const char *close = open ? strchr(open + 1, '"') : NULL;
  for (char *at = own_layout; close && at <= close; at++) *at = *at == '\n' ? '\n' : ' ';
  buffer whole = {.arena = &s->job.arena};
  buffer_printf(&whole, "target datalayout = \"%s\" ", layout_of(triple ? triple : ""));
  buffer_append(&whole, text, (size_t)(end - text));
  return whole;
}

/* LLVM says "NAME:LINE:COLUMN: error: CAUSE" and then quotes the line. */
static _Noreturn void fail_to_parse(session *s, const char *message, bool bitcode) {
  static const char marker[] = "error: ";
  const char *cause = strstr(message, marker);
  const char *line = strchr(message, ':');
  if (cause && line < cause) s->job.line = (uint32_t)strtoul(line + 1, NULL, 10);
  cause = cause ? cause + strlen(marker) : message;
  job_fail(&s->job, "%s%.*s", bitcode ? "damaged bitcode: " : "", (int)strcspn(cause, "\n"), cause);
}

static void parse(session *s) {
  bool bitcode = is_bitcode(&s->request);
  buffer source = {.bytes = (char *)s->request.bytes, .size = s->request.size};
  if (!bitcode) source = text_with_layout(s);
  LLVMMemoryBufferRef input = LLVMCreateMemoryBufferWithMemoryRange(source.bytes, source.size, "input", true);
  char *message = NULL;
  bool failed = LLVMParseIRInContext2(s->context, input, &s->module, &message);
  LLVMDisposeMemoryBuffer(input);
  if (failed) fail_to_parse(s, session_take_message(s, message), bitcode);
  session_check(s);
}

/* The name of the first function that the verifier rejects, or null. */
static const char *invalid_function(const session *s) {
  for (LLVMValueRef f = LLVMGetFirstFunction(s->module); f; f = LLVMGetNextFunction(f)) {
    if (!LLVMIsDeclaration(f) && LLVMVerifyFunction(f, LLVMReturnStatusAction))
      return LLVMGetValueName2(f, &(size_t){0});
  }
  return NULL;
}

/* Like llc, this does without debug information that is broken or of another version. */
static void verify(session *s) {
  unsigned debug_version = LLVMGetModuleDebugMetadataVersion(s->module);
  bool stale = debug_version ? debug_version != LLVMDebugMetadataVersion()
                             : LLVMGetNamedMetadataNumOperands(s->module, "llvm.dbg.cu") != 0;
  if (!stale && !LLVMVerifyModule(s->module, LLVMReturnStatusAction, NULL)) return;
  LLVMStripModuleDebugInfo(s->module);
  char *message = NULL;
  bool failed = LLVMVerifyModule(s->module, LLVMReturnStatusAction, &message);
  const char *cause = session_take_message(s, message);
  if (!failed) return;
  /* The first line names the rule, and the second shows what breaks it. */
  size_t rule = strcspn(cause, "\n");
  const char *culprit = cause + rule + strspn(cause + rule, "\n ");
  s->job.function = invalid_function(s);
  job_fail(&s->job, "invalid IR: %.*s %.*s", (int)rule, cause, (int)strcspn(culprit, "\n"), culprit);
}

void session_read(session *s) {
  parse(s);
  if (s->request.triple) LLVMSetTarget(s->module, s->request.triple);
  const char *triple = LLVMGetTarget(s->module);
  bool is_ours = !strncmp(triple, "amdgcn", strlen("amdgcn")) || ir_triple_has_narrow_pointers(triple);
  s->triple = is_ours ? triple : "amdgcn--";
  if (strcmp(LLVMGetDataLayoutStr(s->module), layout_of(s->triple)))
    LLVMSetDataLayout(s->module, layout_of(s->triple));
  verify(s);
}
