/* The text of a fault. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "sim/gcn/machine.h"

const char *machine_register_name(const machine *m, unsigned reg) {
  if (reg == REG_SCC) return "scc";
  buffer text = {.arena = m->arena};
  isa_print_register(&text, reg, 1);
  return text.bytes;
}

const char *machine_step_text(const machine *m, const step *s) {
  const object *o = m->dispatch->object;
  buffer text = {.arena = m->arena};
  buffer_printf(&text, "0x%" PRIx64, s->address - m->image.base);
  vec_each(f, o->functions) {
    if (!object_has_code(o, f)) continue;
    uint64_t offset = s->address - object_entry_address(o, &m->image, f);
    if (offset >= object_code_size(o, f)) continue;
    buffer_printf(&text, " (%s+0x%" PRIx64 ")", f->name, offset);
    break;
  }
  if (!s->size) return text.bytes;
  buffer_puts(&text, " `");
  isa_print(&text, m->chip, &s->inst, NULL);
  buffer_puts(&text, "`");
  return text.bytes;
}

void machine_fault(const machine *m, const char *format, ...) {
  char cause[JOB_MESSAGE_SIZE / 2];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  if (!m->step) dispatch_fail(m->dispatch, "%s", cause);
  dispatch_fail(m->dispatch, "%s: %s (group %u,%u,%u, wave %u)", machine_step_text(m, m->step), cause,
                m->group_id[0], m->group_id[1], m->group_id[2], m->wave->number);
}
