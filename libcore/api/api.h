/* What the public handles hold, and how a public function runs as a job. */
#ifndef WK_API_API_H
#define WK_API_API_H

#include <stdatomic.h>

#include "api/block_cache.h"
#include "ir/pass.h"
#include "spirv/spirv.h"
#include "wavekiln.h"
#include "llvm/client.h"

/* One public call. Calls nest when a callback calls the library. */
typedef struct api_call {
  job job; /* first, so that the job leads here */
  wk_context *context;
  wk_status failure;                  /* what job_fail means just now; WK_FAILED at first */
  bool lends_results;                 /* the job's memory stays until the context's next call ends */
  wk_status stop;                     /* why the watch stopped the job, or WK_OK */
  uint64_t started_ms, time_limit_ms; /* a limit of 0 is none */
  wk_cancel_check *cancel_check;
  void *cancel_user;
  uint64_t asked_ms; /* when the check was last asked */
} api_call;

typedef enum api_limit {
  API_LIMIT_INPUT_MIB,
  API_LIMIT_MEMORY_MIB,
  API_LIMIT_TIME_MS,
  API_LIMIT_LLVM_MEMORY_MIB,
  API_LIMIT_LLVM_TIME_MS,
  API_LIMIT_COUNT
} api_limit;

struct wk_context {
  allocator allocator;
  block_cache job_memory;
  llvm_client llvm;
  api_call *lender; /* the finished call whose results are borrowed, or null */
  wk_figure limits[API_LIMIT_COUNT];
  atomic_bool is_cancelled;
  bool is_asking; /* a cancel check is running, in the middle of anything */
  wk_diagnostic_handler *on_diagnostic;
  void *diagnostic_user;
  char error[JOB_MESSAGE_SIZE];
};

/* Runs `body` as a fresh job, and keeps the message if it fails. */
wk_status api_run(wk_context *context, void (*body)(api_call *call, void *data), void *data);
/* Keeps `message` as the context's error, and returns `status`. */
wk_status api_error(wk_context *context, wk_status status, const char *message);
/* The same for the failure of a job, whose place the host is told in parts. */
wk_status api_job_error(wk_context *context, wk_status status, const job *j);
/* Tells the host of a warning, which may start with "file: ". */
void api_warn(wk_context *context, const char *file, const char *text);

void api_default_limits(wk_context *context);
/* Puts a fresh call under its context's limits and cancellation. */
void api_watch(api_call *call);
/* Adds the options' time limit and cancel check. */
void api_watch_options(api_call *call, const wk_options *options);
/* Refuses an input that is past the limit. */
void api_check_input(api_call *call, wk_bytes input);
/* Text with no byte-order mark, and with line feeds. Refuses UTF-16, and leaves binary input as it is. */
wk_bytes api_text_input(api_call *call, wk_bytes input);

/* A handle is one block from the host's allocator, which starts with this. */
typedef struct api_handle {
  allocator allocator;
  size_t size;
} api_handle;

/* Uninitialised past the api_handle. Nothing frees it if the job fails, so make it last. */
void *api_handle_new(api_call *call, size_t size);
void api_handle_free(api_handle *handle);

typedef enum api_engine { API_ENGINE_NATIVE, API_ENGINE_LLVM } api_engine;
typedef enum api_output { API_OUTPUT_LOADABLE, API_OUTPUT_RELOCATABLE, API_OUTPUT_USUAL } api_output;

typedef struct api_pass_setting {
  const char *pass, *option, *value;
} api_pass_setting;

typedef struct api_function_pipeline {
  const char *function, *text;
} api_function_pipeline;

/* Zero or null is "not given", unless a comment says otherwise. */
struct wk_options {
  api_handle handle;
  job storage; /* its arena holds the strings */
  const chip *chip;
  char chip_settings[sizeof ":sramecc+:xnack+"]; /* what follows the chip's name in a target id */
  bool has_os;
  target_os os;
  api_engine engine;
  api_output output; /* API_OUTPUT_USUAL if not given */
  unsigned wave_size, max_vgprs, max_sgprs, time_limit_ms;
  bool verify;
  const char *pipeline, *llvm_passes, *print_after, *entry;
  vec(spirv_setting) constants;
  vec(api_pass_setting) pass_settings;
  vec(api_function_pipeline) function_pipelines;
  vec(wk_host_pass) host_passes;
  const wk_field *convention, *environment, *bindings; /* the host's */
  wk_pass_observer *observer;
  void *observer_user;
  wk_cancel_check *cancel_check;
  void *cancel_user;
};

/* By name or alias. Fails, naming the nearest chip. */
const chip *api_chip_named(job *j, const char *name);
/* For code that names none. */
target_os api_usual_os(const chip *c);
/* The option, or else the chip's usual size. Fails the job if the chip lacks it. */
unsigned api_wave_size(job *j, const wk_options *options, const chip *c);

struct wk_module {
  api_handle handle;
  const char *name;
  bool is_llvm, is_spirv;
  wk_bytes source; /* kept only of those two; SPIR-V has no flat form, and is read by each compile */
  wk_bytes flat;
};

/* A handle for generic code. */
wk_module *api_module_new(api_call *call, const char *name, const ir_module *code);
/* A private copy in the call's arena. Failures name the module from here on. */
ir_module *api_module_copy(api_call *call, const wk_module *module);

struct wk_program {
  api_handle handle;
  const char *name; /* for messages; may be null */
  wk_bytes bytes;
  wk_names warnings;
  const wk_field *reflection; /* of SPIR-V: a table by entry point; else null */
};

wk_program *api_program_new(api_call *call, const char *name, const void *bytes, size_t size);
wk_program *api_program_with_warnings(api_call *call, const char *name, wk_bytes bytes, wk_names warnings,
                                      const wk_field *reflection);
/* The program's object in the call's arena. Failures name the program from here on. */
struct object *api_program_read(api_call *call, const wk_program *program);
/* One with code. Fails, naming the nearest. */
const struct object_function *api_function_named(const struct object *o, const char *name);

#endif
