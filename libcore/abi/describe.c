/* A layout for people, for scripts and for the linker: as text, as data and as a hash. */
#include <inttypes.h>

#include "abi/engine.h"

static const char *const role_names[] = {"parameter", "result", "result_address", "variadic_list", "input"};
static const char *const passing_names[] = {"direct", "reference", "stack_copy"};

static const char *value_name(const abi_module *m, const abi_value *value) {
  if (value->role == ABI_PARAMETER) return arena_format(&m->job->arena, "parameter %u", value->index + 1);
  return value->role == ABI_IMPLICIT ? m->environment->inputs[value->index].name : role_names[value->role];
}

static const char *registers_if_any(arena *a, unsigned first, unsigned count) {
  return first == REG_NONE ? NULL : registers_text(a, first, count);
}

static const char *place_registers(const abi_module *m, const abi_place *place) {
  return registers_if_any(&m->job->arena, place->reg, place->carrier == ABI_IN_MASK ? m->wave_size / 32 : 1);
}

static const char *place_text(const abi_module *m, const abi_place *place) {
  arena *a = &m->job->arena;
  switch (place->carrier) {
  case ABI_ON_STACK: return arena_format(a, "stack+%u", place->offset);
  case ABI_IN_LANE: return arena_format(a, "%s lane %u", place_registers(m, place), place->offset);
  case ABI_IN_MASK: return arena_format(a, "%s mask", place_registers(m, place));
  default: return place_registers(m, place);
  }
}

/* A run of a value's bits in one place: pieces that follow each other in both are shown as one. */
typedef struct row {
  uint32_t offset, bits, shift;
  abi_extension extension;
  const abi_place *place;
} row;

typedef vec(row) row_vec;

static row_vec rows_of(arena *a, const abi_transfer *transfer, const abi_value *value) {
  row_vec rows = {0};
  const uint32_t *starts = value->passing == ABI_DIRECT ? abi_leaf_starts(a, value->type) : NULL;
  for (uint32_t i = 0; i < value->piece_count; i++) {
    const abi_piece *piece = &transfer->pieces.at[value->first_piece + i];
    row next = {(starts ? starts[piece->leaf] : 0) + piece->offset, piece->bits, piece->shift,
                piece->extension, &transfer->places.at[piece->place]};
    row *last = rows.count ? &vec_last(rows) : NULL;
    if (last && last->place == next.place && last->offset + last->bits == next.offset &&
        last->shift + last->bits == next.shift) {
      last->bits += next.bits;
      last->extension = next.extension;
    } else {
      vec_push(a, rows, next);
    }
  }
  return rows;
}

/* Text and hash. Names and types are left out of the hash: only where the bits go must agree. */

typedef struct printer {
  const abi_module *m;
  buffer out;
  uint64_t hash;
} printer;

static void mix(printer *p, uint64_t word) {
  p->hash = (p->hash ^ word) * 0x9e3779b97f4a7c15ULL;
  p->hash ^= p->hash >> 29;
}

static void mix_text(printer *p, const char *text) {
  do mix(p, (unsigned char)*text);
  while (*text++);
}

static void print_row(printer *p, const char *name, const char *type, const char *bits, const char *place) {
  buffer_printf(&p->out, "  %-16s %-16s %-9s %s\n", name, type, bits, place);
  mix_text(p, bits);
  mix_text(p, place);
}

static const char *row_place(const abi_module *m, const row *r) {
  arena *a = &m->job->arena;
  const char *text = place_text(m, r->place);
  if (r->shift) text = arena_format(a, "%s from bit %u", text, r->shift);
  return r->extension ? arena_format(a, "%s, %s-extended", text, abi_extension_names[r->extension]) : text;
}

static bool is_one_run(const row_vec *rows) {
  vec_each(r, *rows) {
    if (r->place->carrier > ABI_IN_SGPR || r->place->reg != rows->at->place->reg + (r - rows->at))
      return false;
  }
  return true;
}

static void print_value(printer *p, const abi_transfer *transfer, const abi_value *value) {
  arena *a = &p->m->job->arena;
  const char *name = value_name(p->m, value), *type = abi_type_text(a, value->type);
  mix_text(p, name);
  row_vec rows = rows_of(a, transfer, value);
  if (value->role == ABI_IMPLICIT && is_one_run(&rows)) {
    print_row(p, name, "", "", registers_text(a, rows.at->place->reg, rows.count));
    return;
  }
  if (value->passing == ABI_STACK_COPY)
    print_row(p, name, type, "pointee", arena_format(a, "stack+%u", value->stack_offset));
  else if (!rows.count)
    print_row(p, name, type, "", "dropped");
  vec_each(r, rows) {
    const char *bits = value->passing == ABI_DIRECT
                           ? arena_format(a, "%u-%u", r->offset, r->offset + r->bits - 1)
                           : "address";
    print_row(p, r == rows.at ? name : "", r == rows.at ? type : "", bits, row_place(p->m, r));
  }
}

static void print_fact(printer *p, const char *name, const char *text) {
  if (text) buffer_printf(&p->out, "  %-18s %s\n", name, text);
  mix_text(p, text ? text : "");
}

void abi_seal_layout(const abi_module *m, abi_layout *layout, const char *signature) {
  arena *a = &m->job->arena;
  printer p = {.m = m, .out = {.arena = a}};
  buffer_printf(&p.out, "%s under %s on %s, wave%u\n", signature, layout->name, m->chip->name, m->wave_size);
  mix(&p, m->wave_size);
  print_row(&p, "value", "type", "bits", "place");
  vec_each(value, layout->arguments.values) print_value(&p, &layout->arguments, value);
  vec_each(value, layout->results.values) print_value(&p, &layout->results, value);
  print_fact(&p, "stack",
             arena_format(a, "%u bytes, aligned to %u", layout->stack_bytes, layout->stack_align));
  print_fact(&p, "stack_pointer", registers_if_any(a, layout->stack_pointer, 1));
  print_fact(&p, "scratch_descriptor", registers_if_any(a, layout->scratch_descriptor, 4));
  print_fact(&p, "return_address", registers_if_any(a, layout->return_address, 2));
  if (!layout->entry) print_fact(&p, "preserved", regset_text(a, &layout->preserved));
  if (layout->entry && layout->entry->stage == ABI_STAGE_PS)
    print_fact(&p, "pixel inputs",
               arena_format(a, "0x%x enabled, 0x%x addressed", layout->entry->pixel_enable,
                            layout->entry->pixel_address));
  print_fact(&p, "waits", abi_waiter_names[layout->waiter]);
  print_fact(&p, "exit", abi_exit_names[layout->exit]);
  layout->text = arena_string(a, p.out.bytes, p.out.size - 1);
  layout->hash = p.hash;
}

/* Data. */

static wk_field describe_row(const abi_module *m, const row *r) {
  field_builder b = {.arena = &m->job->arena};
  field_add_integer(&b, "offset", r->offset);
  field_add_integer(&b, "bits", r->bits);
  field_add_text(&b, "carrier", abi_carrier_names[r->place->carrier]);
  field_add_text(&b, "place", place_text(m, r->place));
  field_add_text(&b, "register", place_registers(m, r->place));
  if (r->place->carrier > ABI_IN_MASK)
    field_add_integer(&b, r->place->carrier == ABI_IN_LANE ? "lane" : "stack_offset", r->place->offset);
  field_add_integer(&b, "shift", r->shift);
  if (r->extension) field_add_text(&b, "extend", abi_extension_names[r->extension]);
  return field_finish(&b, NULL);
}

static wk_field describe_value(const abi_module *m, const abi_transfer *transfer, const abi_value *value,
                               const char *key) {
  field_builder b = {.arena = &m->job->arena}, pieces = b;
  field_add_text(&b, "type", abi_type_text(b.arena, value->type));
  field_add_text(&b, "pass", passing_names[value->passing]);
  if (value->passing == ABI_STACK_COPY) field_add_integer(&b, "stack_offset", value->stack_offset);
  row_vec rows = rows_of(b.arena, transfer, value);
  vec_each(r, rows) field_add(&pieces, describe_row(m, r));
  field_add(&b, field_finish(&pieces, "pieces"));
  return field_finish(&b, key);
}

static void describe_function(const abi_module *m, const abi_layout *layout, field_builder *b) {
  arena *a = b->arena;
  field_builder parameters = {.arena = a}, inputs = {.arena = a};
  vec_each(value, layout->arguments.values) {
    field_builder *home = value->role == ABI_PARAMETER  ? &parameters
                          : value->role == ABI_IMPLICIT ? &inputs
                                                        : b;
    field_add(home, describe_value(m, &layout->arguments, value,
                                   home == &parameters ? NULL : value_name(m, value)));
  }
  vec_each(value, layout->results.values) field_add(b, describe_value(m, &layout->results, value, "result"));
  field_add(b, field_finish(&parameters, "parameters"));
  field_add(b, field_finish(&inputs, "inputs"));
  field_add_integer(b, "stack_bytes", layout->stack_bytes);
  field_add_text(b, "preserved", regset_text(a, &layout->preserved));
  field_add_text(b, "return_address", registers_if_any(a, layout->return_address, 2));
  field_add_text(b, "hash", arena_format(a, "%016" PRIx64, layout->hash));
  field_add_text(b, "text", layout->text);
}

static void describe_kernel(const abi_entry *entry, field_builder *b, buffer *text) {
  field_builder arguments = {.arena = b->arena}, inputs = arguments;
  buffer_printf(text, "  %-7s %-5s %s\n", "offset", "size", "argument");
  for (const abi_argument *each = entry->arguments; each < entry->arguments + entry->argument_count; each++) {
    field_builder argument = {.arena = b->arena};
    const char *type = each->type ? abi_type_text(b->arena, each->type) : NULL,
               *detail = type ? type : each->name;
    field_add_text(&argument, "kind", each->kind);
    field_add_text(&argument, "name", each->name);
    field_add_text(&argument, "type", type);
    field_add_integer(&argument, "offset", each->offset);
    field_add_integer(&argument, "size", each->size);
    field_add(&arguments, field_finish(&argument, NULL));
    buffer_printf(text, "  %-7u %-5u %s%s%s\n", each->offset, each->size, each->kind, detail ? " " : "",
                  detail ? detail : "");
  }
  for (const abi_preload *input = entry->inputs; input < entry->inputs + ABI_INPUT_COUNT; input++) {
    const char *registers = registers_if_any(b->arena, input->reg, input->dwords);
    field_add_text(&inputs, input->name, registers);
    if (registers) buffer_printf(text, "  %-13s %s\n", registers, input->name);
  }
  buffer_printf(text, "  %u bytes, aligned to %u", entry->kernarg_bytes, entry->kernarg_align);
  field_add(b, field_finish(&arguments, "arguments"));
  field_add(b, field_finish(&inputs, "inputs"));
  field_add_integer(b, "kernarg_bytes", entry->kernarg_bytes);
  field_add_integer(b, "hidden_offset", entry->implicit_offset);
  field_add_text(b, "text", text->bytes);
}

wk_field abi_describe_layout(const abi_module *m, const abi_layout *layout, const ir_signature *signature) {
  field_builder b = {.arena = &m->job->arena};
  const char *spelled = abi_signature_text(b.arena, signature);
  field_add_text(&b, "name", layout->name);
  field_add_text(&b, "signature", spelled);
  if (layout->entry && !layout->entry->stage) {
    buffer text = {.arena = b.arena};
    buffer_printf(&text, "%s in %s on %s, wave%u\n", spelled, layout->name, m->chip->name, m->wave_size);
    describe_kernel(layout->entry, &b, &text);
  } else {
    describe_function(m, layout, &b);
  }
  return field_finish(&b, NULL);
}
