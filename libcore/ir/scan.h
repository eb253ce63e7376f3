/* The words, numbers and strings of the IR's text, and of types in LLVM's spelling. */
#ifndef WK_IR_SCAN_H
#define WK_IR_SCAN_H

#include "ir/type.h"

/* Blanks, and comments from ';' on, are skipped before each token. A line end is a token. */
typedef struct ir_scanner {
  arena *arena; /* for what is read */
  const char *at, *end;
  bool narrow_pointers; /* all of 32 bits, as on R600 */
} ir_scanner;

/* The next character, or 0 at the end. */
char ir_scan_peek(ir_scanner *s);
/* Takes `token` if it is next. One that ends like a word must end where the word in the text does. */
bool ir_scan_accept(ir_scanner *s, const char *token);
void ir_scan_expect(ir_scanner *s, const char *token);
/* Takes whichever of the names is next and returns its number, or -1. Null names are passed over. */
int ir_scan_choice(ir_scanner *s, const char *const *names, size_t count);
/* Takes a word that is `prefix` and a decimal number, such as "i32". */
bool ir_scan_numbered(ir_scanner *s, const char *prefix, uint32_t *number);
/* Letters, digits, '_', '.' and '$'; may be empty. The result is not terminated. */
const char *ir_scan_word(ir_scanner *s, size_t *length);
/* Decimal, or hexadecimal after "0x". */
uint64_t ir_scan_unsigned(ir_scanner *s, uint64_t max);
/* In two's complement. */
uint64_t ir_scan_signed(ir_scanner *s);
/* In double quotes, with \XX for any byte. `length` may be null. */
const char *ir_scan_string(ir_scanner *s, size_t *length);
/* Fails the job with "expected `what`" and what stands there instead. */
_Noreturn void ir_scan_fail(ir_scanner *s, const char *what);

const ir_type *ir_scan_type(ir_scanner *s);
ir_signature *ir_scan_signature(ir_scanner *s);

static inline bool ir_scan_is_word_character(char c) {
  return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_' || c == '.' || c == '$';
}

#endif
