#include "api/shaders.h"
#include "ir/flat.h"
#include "ir/text.h"

static wk_bytes place(char **cursor, const void *bytes, size_t size) {
  wk_bytes placed = {*cursor, size};
  if (size) memcpy(*cursor, bytes, size);
  *cursor += size;
  return placed;
}

static wk_module *module_new(api_call *call, const char *name, wk_bytes source, const buffer *flat) {
  size_t name_size = strlen(name) + 1;
  wk_module *module = api_handle_new(call, sizeof *module + flat->size + source.size + name_size);
  char *cursor = (char *)(module + 1);
  module->flat = place(&cursor, flat->bytes, flat->size);
  module->source = place(&cursor, source.data, source.size);
  module->name = place(&cursor, name, name_size).data;
  module->is_llvm = module->is_spirv = false;
  return module;
}

wk_module *api_module_new(api_call *call, const char *name, const ir_module *code) {
  buffer flat = {.arena = &call->job.arena};
  ir_flat_write(&flat, code);
  return module_new(call, name, (wk_bytes){0}, &flat);
}

typedef struct parse_request {
  wk_bytes input;
  const char *name;
  wk_module **module;
} parse_request;

static bool starts_with(wk_bytes input, const char *magic) {
  return input.size >= strlen(magic) && !memcmp(input.data, magic, strlen(magic));
}

/* Where lines end in a bare carriage return, the first comment would swallow the rest. */
static wk_bytes with_line_feeds(api_call *call, wk_bytes text) {
  if (memchr(text.data, '\n', text.size) || memchr(text.data, 0, text.size)) return text;
  char *copy = arena_copy(&call->job.arena, text.data, text.size);
  for (size_t i = 0; i < text.size; i++)
    if (copy[i] == '\r') copy[i] = '\n';
  return (wk_bytes){copy, text.size};
}

wk_bytes api_text_input(api_call *call, wk_bytes input) {
  static const char utf8_mark[] = "\xEF\xBB\xBF";
  if (starts_with(input, "\xFF\xFE") || starts_with(input, "\xFE\xFF"))
    job_fail(&call->job, "the text is in UTF-16; save it as UTF-8");
  size_t mark = starts_with(input, utf8_mark) ? strlen(utf8_mark) : 0;
  return input.size ? with_line_feeds(call, (wk_bytes){input.data + mark, input.size - mark})
                    : (wk_bytes){"", 0};
}

static void parse(api_call *call, void *data) {
  parse_request *r = data;
  job *j = &call->job;
  j->file = r->name;
  api_check_input(call, r->input);
  if (starts_with(r->input, "\177ELF")) job_fail(j, "this is an object file, not IR");
  if (spirv_has_magic(r->input.data, r->input.size)) {
    spirv_check(j, r->input.data, r->input.size);
    *r->module = module_new(call, r->name, r->input, &(buffer){0});
    (*r->module)->is_spirv = true;
    return;
  }
  r->input = api_text_input(call, r->input);
  if (ir_is_text(r->input.data, r->input.size)) {
    *r->module = api_module_new(call, r->name, ir_parse(j, r->name, r->input.data, r->input.size, NULL));
    return;
  }
  llvm_request request = {.name = r->name, .bytes = r->input.data, .size = r->input.size};
  buffer flat = llvm_import(&call->context->llvm, j, &request);
  *r->module = module_new(call, r->name, r->input, &flat);
  (*r->module)->is_llvm = true;
}

wk_status wk_module_parse(wk_context *context, wk_bytes input, const char *name, wk_module **module) {
  *module = NULL;
  return api_run(context, parse, &(parse_request){input, name ? name : "input", module});
}

void wk_module_free(wk_module *module) { api_handle_free((api_handle *)module); }

ir_module *api_module_copy(api_call *call, const wk_module *module) {
  call->job.file = module->name;
  if (module->is_spirv) return api_translate_plainly(call, module);
  return ir_flat_read(&call->job, module->flat.data, module->flat.size);
}

typedef struct print_request {
  const wk_module *module;
  wk_bytes *text;
} print_request;

static void print(api_call *call, void *data) {
  const print_request *r = data;
  buffer text = {.arena = &call->job.arena};
  ir_print_module(&text, api_module_copy(call, r->module), NULL);
  *r->text = (wk_bytes){text.bytes, text.size};
  call->lends_results = true;
}

wk_status wk_module_ir(wk_context *context, const wk_module *module, wk_bytes *text) {
  return api_run(context, print, &(print_request){module, text});
}
