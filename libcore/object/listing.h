/* What the parts of the listing share. */
#ifndef WK_OBJECT_LISTING_H
#define WK_OBJECT_LISTING_H

#include "object/internal.h"

/* A symbol's name, in quotes if it needs them. */
void listing_name(buffer *out, const char *name);
/* The .amdhsa_kernel block from which an assembler makes the kernel's descriptor. */
void listing_descriptor(const object *o, const object_function *f, buffer *out);
/* The field that the directive .amdhsa_NAME sets; false if the chip has none. */
bool listing_descriptor_field(const chip *c, const char *name, descriptor_field *field);
/* Directives for bytes in which nothing is relocated. */
void listing_bytes(buffer *out, const uint8_t *bytes, uint64_t size);
/* The same for bytes that are mostly text. */
void listing_text(buffer *out, const char *bytes, size_t size);

#endif
