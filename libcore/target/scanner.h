/* Tokens and constant expressions of an assembly statement. After the first problem nothing more matches,
 * so callers go on without checking and look once at the end. */
#ifndef WK_TARGET_SCANNER_H
#define WK_TARGET_SCANNER_H

#include <string.h>

#include "support/job.h"

typedef struct scanner {
  const char *at, *end;
  const char *problem, *problem_at;
  /* If set, reads a term that starts with a name, a quote or a parenthesis. */
  uint64_t (*named_term)(struct scanner *s, unsigned depth);
  void *user;
} scanner;

typedef struct scan_word {
  const char *text;
  size_t length;
} scan_word;

static inline bool word_is(scan_word word, const char *name) {
  return name && strlen(name) == word.length && memcmp(word.text, name, word.length) == 0;
}

/* These remove the affix if the word has it. */
bool word_drop_prefix(scan_word *word, const char *prefix);
bool word_drop_suffix(scan_word *word, const char *suffix);
/* False unless the word is a few decimal digits. */
bool word_number(scan_word word, unsigned *number);

/* Takes the next line from a text, without any comment (from ; or // on, outside quotes). */
scanner scan_line(const char **text, const char *end);
/* Returns 0, for the caller to return in turn. */
unsigned scan_fail(scanner *s, const char *problem);
/* The next character after any blanks; 0 at the end. */
char scan_peek(scanner *s);
bool scan_accept(scanner *s, const char *punctuation);
void scan_expect(scanner *s, const char *punctuation, const char *problem);
/* An identifier; empty if none comes next. */
scan_word scan_name(scanner *s);
/* Letters and digits in any order, as in 2D_ARRAY. */
scan_word scan_any_word(scanner *s);
/* Consumes `name(`. */
bool scan_accept_call(scanner *s, const char *name);
/* The index of the next word among `names`, which may hold nulls. */
unsigned scan_choice(scanner *s, const char *const *names, unsigned count, const char *problem);

/* An integer expression with the operators and precedences of the GNU assembler. */
int64_t scan_integer(scanner *s);
/* One with no binary operator outside parentheses, as between the bars of an absolute value. */
int64_t scan_term(scanner *s);
bool scan_names_term(scanner *s);
/* One operand of a sum. `first`, if not null, is its first term, which the caller has read. */
int64_t scan_product(scanner *s, const uint64_t *first);
int64_t scan_integer_in(scanner *s, int64_t min, int64_t max);
/* Consumes a number only if it has a point or an exponent. */
bool scan_accept_float(scanner *s, double *value);
/* Consumes the text up to the next comma outside parentheses, only if it names a symbol. */
bool scan_accept_symbolic(scanner *s, scan_word *expression);
/* [a,b,...] of up to `most` numbers, packed `width` bits apart. */
uint32_t scan_list(scanner *s, unsigned width, unsigned most, unsigned *count);

#endif
