/* Calling conventions, split policies and kernel environments. Included by wavekiln.h.
 *
 * All three are plain data with the shape of the Lua tables in docs/conventions.md. The host owns the
 * data, and keeps it alive during the call that it is passed to.
 *
 *   static const wk_field tight[] = {
 *       WK_TEXT("base", "c"), WK_TEXT("name", "tight"), WK_TEXT("split", "packed"),
 *       WK_TEXT("vgpr_args", "v[0:7]"), WK_END};
 *   static const wk_field convention = WK_TABLE("convention", tight);
 */
#ifndef WAVEKILN_ABI_H
#define WAVEKILN_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum wk_field_kind {
  WK_FIELD_END, /* closes a table */
  WK_FIELD_BOOLEAN,
  WK_FIELD_INTEGER,
  WK_FIELD_TEXT,
  WK_FIELD_TABLE,
  WK_FIELD_FUNCTION,
  WK_FIELD_ERROR, /* a function's answer that fails the compile with `text` */
} wk_field_kind;

typedef struct wk_field wk_field;

/* Answers a question, which is a table. Null declines. The library copies the answer at once. */
typedef const wk_field *wk_field_function(void *user, const wk_field *question);

/* A named value. The items of a list have no name. */
struct wk_field {
  const char *name;
  wk_field_kind kind;
  int64_t integer; /* also a boolean */
  const char *text;
  const wk_field *fields; /* of a table, up to WK_END */
  wk_field_function *function;
  void *user;
};

// clang-format off
#define WK_END                            {NULL, WK_FIELD_END, 0, NULL, NULL, NULL, NULL}
#define WK_BOOLEAN(name, value)           {name, WK_FIELD_BOOLEAN, value, NULL, NULL, NULL, NULL}
#define WK_INTEGER(name, value)           {name, WK_FIELD_INTEGER, value, NULL, NULL, NULL, NULL}
#define WK_TEXT(name, text)               {name, WK_FIELD_TEXT, 0, text, NULL, NULL, NULL}
#define WK_TABLE(name, fields)            {name, WK_FIELD_TABLE, 0, NULL, fields, NULL, NULL}
#define WK_FUNCTION(name, function, user) {name, WK_FIELD_FUNCTION, 0, NULL, NULL, function, user}
#define WK_ERROR(text)                    {NULL, WK_FIELD_ERROR, 0, text, NULL, NULL, NULL}
// clang-format on

#ifdef __cplusplus
}
#endif

#endif
