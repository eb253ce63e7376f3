#include <fenv.h>

#include "api/api.h"

const char *wk_version(void) { return WK_VERSION; }

static void *host_allocate(const allocator *host, size_t size) {
  return host->resize(host->user, NULL, 0, size);
}

static void host_free(allocator host, void *block, size_t size) { host.resize(host.user, block, size, 0); }

wk_context *wk_context_new(wk_allocator *allocate, void *user) {
  allocator host = allocate ? (allocator){allocate, user} : allocator_default();
  wk_context *context = host_allocate(&host, sizeof *context);
  if (!context) return NULL;
  *context = (wk_context){.allocator = host, .job_memory.host = host};
  api_default_limits(context);
  return context;
}

static void end_call(api_call *call) {
  if (!call) return;
  job_end(&call->job);
  host_free(call->context->allocator, call, sizeof *call);
}

void wk_context_free(wk_context *context) {
  if (!context) return;
  llvm_client_stop(&context->llvm);
  end_call(context->lender);
  block_cache_empty(&context->job_memory);
  host_free(context->allocator, context, sizeof *context);
}

typedef struct call_body {
  api_call *call;
  void (*run)(api_call *call, void *data);
  void *data;
} call_body;

static void run_body(job *j, void *data) {
  const call_body *body = data;
  job_poll_now(j);
  body->run(body->call, body->data);
}

/* Engines often flush denormals, and may round another way or trap, which would change what is folded. */
static bool run_with_usual_floats(call_body *body) {
  fenv_t host;
  fegetenv(&host);
  fesetenv(FE_DFL_ENV);
  bool finished = job_run(&body->call->job, run_body, body);
  fesetenv(&host);
  return finished && !body->call->job.is_stopped;
}

static wk_status failure_of(const api_call *call) {
  if (call->stop) return call->stop;
  return call->job.is_stopped ? WK_FAILED : call->failure;
}

wk_status api_run(wk_context *context, void (*body)(api_call *call, void *data), void *data) {
  if (context->is_asking) return api_error(context, WK_MISUSE, "a cancel check must not call the library");
  api_call *call = host_allocate(&context->allocator, sizeof *call);
  if (!call) return api_error(context, WK_FAILED, "out of memory");
  *call = (api_call){.context = context, .failure = WK_FAILED};
  job_init(&call->job, block_cache_allocator(&context->job_memory));
  api_watch(call);
  bool finished = run_with_usual_floats(&(call_body){call, body, data});
  wk_status status = finished ? WK_OK : api_job_error(context, failure_of(call), &call->job);
  end_call(context->lender);
  context->lender = finished && call->lends_results ? call : NULL;
  if (!context->lender) end_call(call);
  return status;
}

void *api_handle_new(api_call *call, size_t size) {
  job_poll_now(&call->job); /* a stopped job makes nothing, even if a nested run recovered */
  api_handle *handle = host_allocate(&call->context->allocator, size);
  if (!handle) job_stop(&call->job, "out of memory");
  *handle = (api_handle){call->context->allocator, size};
  return handle;
}

void api_handle_free(api_handle *handle) {
  if (handle) host_free(handle->allocator, handle, handle->size);
}
