#include <stdio.h>

#include "api/api.h"

const char *wk_version(void) { return WK_VERSION; }

static void *host_allocate(const allocator *host, size_t size) {
  return host->resize(host->user, NULL, 0, size);
}

static void host_free(allocator host, void *block, size_t size) { host.resize(host.user, block, size, 0); }

wk_context *wk_context_new(wk_allocator *allocate, void *user) {
  allocator host = allocate ? (allocator){allocate, user} : allocator_default();
  wk_context *context = host_allocate(&host, sizeof *context);
  if (context) *context = (wk_context){.allocator = host, .job_memory.host = host};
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

const char *wk_context_error(const wk_context *context) { return context->error; }

wk_status api_error(wk_context *context, wk_status status, const char *message) {
  (void)snprintf(context->error, sizeof context->error, "%s", message);
  return status;
}

typedef struct call_body {
  api_call *call;
  void (*run)(api_call *call, void *data);
  void *data;
} call_body;

static void run_body(job *j, void *data) {
  (void)j;
  const call_body *body = data;
  body->run(body->call, body->data);
}

wk_status api_run(wk_context *context, void (*body)(api_call *call, void *data), void *data) {
  api_call *call = host_allocate(&context->allocator, sizeof *call);
  if (!call) return api_error(context, WK_FAILED, "out of memory");
  job_init(&call->job, block_cache_allocator(&context->job_memory));
  call->context = context;
  call->failure = WK_FAILED;
  call->lends_results = false;
  bool finished = job_run(&call->job, run_body, &(call_body){call, body, data});
  wk_status status = finished ? WK_OK : api_error(context, call->failure, call->job.message);
  end_call(context->lender);
  context->lender = finished && call->lends_results ? call : NULL;
  if (!context->lender) end_call(call);
  return status;
}

void *api_handle_new(api_call *call, size_t size) {
  api_handle *handle = host_allocate(&call->context->allocator, size);
  if (!handle) job_fail(&call->job, "out of memory");
  *handle = (api_handle){call->context->allocator, size};
  return handle;
}

void api_handle_free(api_handle *handle) {
  if (handle) host_free(handle->allocator, handle, handle->size);
}
