/* Errors and warnings, on their way to the host. */
#include <stdio.h>

#include "api/api.h"

const char *wk_context_error(const wk_context *context) { return context->error; }

void wk_context_on_diagnostic(wk_context *context, wk_diagnostic_handler *handler, void *user) {
  context->on_diagnostic = handler;
  context->diagnostic_user = user;
}

static void tell_host(const wk_context *context, wk_severity severity, const char *text, job_place place) {
  if (!context->on_diagnostic) return;
  char parts[JOB_MESSAGE_SIZE];
  (void)snprintf(parts, sizeof parts, "%.*s", place.cause_start, text);
  parts[place.file_length] = 0;
  if (place.function_length) parts[place.function_start + place.function_length] = 0;
  wk_diagnostic diagnostic = {
      .severity = severity,
      .text = text,
      .file = place.file_length ? parts : NULL,
      .function = place.function_length ? parts + place.function_start : NULL,
      .line = place.line,
      .cause = text + place.cause_start,
  };
  context->on_diagnostic(context->diagnostic_user, &diagnostic);
}

static void keep_error(wk_context *context, const char *message, job_place place) {
  (void)snprintf(context->error, sizeof context->error, "%s", message);
  tell_host(context, WK_SEVERITY_ERROR, context->error, place);
}

wk_status api_error(wk_context *context, wk_status status, const char *message) {
  keep_error(context, message, (job_place){0});
  return status;
}

wk_status api_job_error(wk_context *context, wk_status status, const job *j) {
  keep_error(context, j->message, j->place);
  return status;
}

void api_warn(wk_context *context, const char *file, const char *text) {
  size_t length = strlen(file);
  job_place place = {0};
  if (length + 2 < JOB_MESSAGE_SIZE && !strncmp(text, file, length) && !strncmp(text + length, ": ", 2))
    place = (job_place){.file_length = (uint16_t)length, .cause_start = (uint16_t)(length + 2)};
  tell_host(context, WK_SEVERITY_WARNING, text, place);
}
