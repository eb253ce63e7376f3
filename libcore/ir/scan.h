/* The words, numbers and strings of the IR's text, and of types in LLVM's spelling. */
#ifndef WK_IR_SCAN_H
#define WK_IR_SCAN_H

#include "ir/type.h"

/* Blanks, and comments from ';' on, are skipped before each token. A line end is a token. */
typedef struct scanner {
  arena *arena; /* for what is read */
  const char *at, *end;
  bool narrow_pointers; /* all of 32 bits, as on R600 */
} scanner;

/* The next character, or 0 at the end. */
char scan_peek(scanner *s);
/* Takes `token` if it is next. One that ends like a word must end where the word in the text does. */
bool scan_accept(scanner *s, const char *token);
void scan_expect(scanner *s, const char *token);
/* Takes whichever of the names is next and returns its number, or -1. Null names are passed over. */
int scan_choice(scanner *s, const char *const *names, size_t count);
/* Takes a word that is `prefix` and a decimal number, such as "i32". */
bool scan_numbered(scanner *s, const char *prefix, uint32_t *number);
/* Letters, digits, '_', '.' and '$'; may be empty. The result is not terminated. */
const char *scan_word(scanner *s, size_t *length);
/* Decimal, or hexadecimal after "0x". */
uint64_t scan_unsigned(scanner *s, uint64_t max);
/* In two's complement. */
uint64_t scan_signed(scanner *s);
/* In double quotes, with \XX for any byte. `length` may be null. */
const char *scan_string(scanner *s, size_t *length);
/* Fails the job with "expected `what`" and what stands there instead. */
_Noreturn void scan_fail(scanner *s, const char *what);

const ir_type *scan_type(scanner *s);
ir_signature *scan_signature(scanner *s);

static inline bool scan_is_word_character(char c) {
  return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_' || c == '.' || c == '$';
}

#endif
