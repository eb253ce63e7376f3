/* What a call may take, and how it is stopped. docs/limits.md describes the limits. */
#include <inttypes.h>

#include "api/api.h"
#include "support/choice.h"
#include "support/clock.h"

static const wk_figure usual_limits[API_LIMIT_COUNT] = {
    [API_LIMIT_INPUT_MIB] = {"input_mib", 256},
    [API_LIMIT_MEMORY_MIB] = {"memory_mib", 2048},
    [API_LIMIT_TIME_MS] = {"time_ms", 0},
    [API_LIMIT_LLVM_MEMORY_MIB] = {"llvm_memory_mib", LLVM_DEFAULT_MEMORY_MIB},
    [API_LIMIT_LLVM_TIME_MS] = {"llvm_time_ms", LLVM_DEFAULT_TIME_LIMIT_MS},
};

void api_default_limits(wk_context *context) { memcpy(context->limits, usual_limits, sizeof usual_limits); }

wk_figures wk_context_limits(const wk_context *context) {
  return (wk_figures){context->limits, API_LIMIT_COUNT};
}

static void set_limit(job *j, void *data) {
  wk_figure *wanted = data;
  nearest_name nearest = {.wanted = wanted->name};
  for (unsigned i = 0; i < API_LIMIT_COUNT; i++) nearest_consider(&nearest, usual_limits[i].name);
  if (strcmp(nearest.best, wanted->name)) nearest_fail(j, &nearest, "limit");
  if (wanted->value > INT32_MAX)
    job_fail(j, "%s must be from 0 to %d, not %" PRIu64, wanted->name, INT32_MAX, wanted->value);
}

/* This is no call under the limits, so that one that is too tight can be lifted. */
wk_status wk_context_set_limit(wk_context *context, const char *name, uint64_t value) {
  job j;
  job_init(&j, context->allocator);
  wk_status status =
      job_run(&j, set_limit, &(wk_figure){name, value}) ? WK_OK : api_job_error(context, WK_MISUSE, &j);
  job_end(&j);
  for (unsigned i = 0; !status && i < API_LIMIT_COUNT; i++)
    if (!strcmp(name, usual_limits[i].name)) context->limits[i].value = value ? value : usual_limits[i].value;
  context->llvm.memory_mib = (uint32_t)context->limits[API_LIMIT_LLVM_MEMORY_MIB].value;
  context->llvm.time_limit_ms = (uint32_t)context->limits[API_LIMIT_LLVM_TIME_MS].value;
  return status;
}

void wk_context_cancel(wk_context *context) { atomic_store(&context->is_cancelled, true); }

void wk_context_resume(wk_context *context) { atomic_store(&context->is_cancelled, false); }

static bool check_says_cancel(api_call *call, uint64_t now) {
  if (!call->cancel_check || now == call->asked_ms) return false;
  call->context->is_asking = true;
  bool cancels = call->cancel_check(call->cancel_user);
  call->context->is_asking = false;
  call->asked_ms = clock_ms();
  return cancels;
}

static void watch(job *j) {
  api_call *call = (api_call *)j;
  uint64_t now = call->time_limit_ms || call->cancel_check ? clock_ms() : 0;
  if (atomic_load_explicit(&call->context->is_cancelled, memory_order_relaxed) ||
      check_says_cancel(call, now)) {
    call->stop = WK_CANCELLED;
    job_stop(j, "cancelled");
  }
  if (call->time_limit_ms && now - call->started_ms > call->time_limit_ms) {
    call->stop = WK_TIMED_OUT;
    job_stop(j, "not finished within the time limit of %" PRIu64 " ms", call->time_limit_ms);
  }
}

void api_watch(api_call *call) {
  const wk_figure *limits = call->context->limits;
  call->job.watch = watch;
  call->job.memory_limit = (size_t)MIN(limits[API_LIMIT_MEMORY_MIB].value << 20, SIZE_MAX / 2);
  call->time_limit_ms = limits[API_LIMIT_TIME_MS].value;
  call->started_ms = clock_ms();
}

void api_watch_options(api_call *call, const wk_options *options) {
  if (options->time_limit_ms && (!call->time_limit_ms || options->time_limit_ms < call->time_limit_ms))
    call->time_limit_ms = options->time_limit_ms;
  call->cancel_check = options->cancel_check;
  call->cancel_user = options->cancel_user;
}

void api_check_input(api_call *call, wk_bytes input) {
  uint64_t most = call->context->limits[API_LIMIT_INPUT_MIB].value;
  if (input.size > most << 20)
    job_fail(&call->job, "the input is larger than %" PRIu64 " MiB (the limit 'input_mib')", most);
}
