/* Joins relocatable objects. Sections of one kind are put end to end and relocations are kept, so the
 * result is again a relocatable object, whose addresses are settled when it is written or mapped. */
#include "object/internal.h"

typedef struct input {
  const object *o;
  const char *name;
  int32_t *sections; /* by section: the one that it goes into, and where */
  uint64_t *offsets;
  uint32_t *symbols; /* by symbol: the one that it becomes */
} input;

typedef struct linker {
  job *job;
  object *o;
  input *inputs;
  size_t count;
  bool is_partial; /* symbols may stay undefined */
  name_map names;
  const input **origins; /* by symbol: where it is defined, or first referred to */
} linker;

/* "Any" goes with either setting. */
static void merge_setting(linker *l, const input *in, uint32_t field, uint32_t any, const char *name) {
  uint32_t ours = l->o->flags & field, theirs = in->o->flags & field;
  if (ours == theirs || theirs == any) return;
  if (ours != any) job_fail(l->job, "%s has another %s setting than the objects before it", in->name, name);
  l->o->flags = (l->o->flags & ~field) | theirs;
}

static void check_compatible(linker *l, const input *in) {
  const input *first = l->inputs;
  if (in->o->loadable) job_fail(l->job, "%s is loadable; only relocatable objects can be linked", in->name);
  if (in->o->chip != first->o->chip || in->o->os != first->o->os)
    job_fail(l->job, "%s is for %s, but %s is for %s", first->name, object_target_name(first->o), in->name,
             object_target_name(in->o));
  if (in->o->version != first->o->version)
    job_fail(l->job, "%s has code object version %u, but %s has version %u", first->name, first->o->version,
             in->name, in->o->version);
  merge_setting(l, in, ELF_FLAG_XNACK, ELF_FLAG_XNACK_ANY, "xnack");
  merge_setting(l, in, ELF_FLAG_SRAMECC, ELF_FLAG_SRAMECC_ANY, "sramecc");
}

static void reserve_sections(linker *l, input *in) {
  in->sections = arena_array(&l->job->arena, int32_t, in->o->sections.count);
  in->offsets = arena_array(&l->job->arena, uint64_t, in->o->sections.count);
  for (uint32_t i = 0; i < in->o->sections.count; i++) {
    const object_section *section = &in->o->sections.at[i];
    in->sections[i] = object_usual_section(l->o, section->kind);
    in->offsets[i] = object_reserve(l->o, in->sections[i], section->size, section->align);
  }
}

static object_symbol moved_symbol(const input *in, uint32_t index) {
  object_symbol symbol = in->o->symbols.at[index];
  if (symbol.section < 0) return symbol;
  symbol.value += in->offsets[symbol.section];
  symbol.section = in->sections[symbol.section];
  return symbol;
}

static uint32_t add_symbol(linker *l, const input *in, object_symbol symbol) {
  uint32_t index = object_add_symbol(l->o, symbol);
  l->origins[index] = in;
  return index;
}

/* Of two symbols with one name, the one of higher rank stands. */
static int rank(const object_symbol *symbol) {
  return (symbol->section == OBJECT_UNDEFINED ? 0 : 2) +
         (symbol->linkage != IR_LINK_WEAK && symbol->section != OBJECT_LDS);
}

static uint32_t resolve_global(linker *l, const input *in, object_symbol symbol) {
  uint32_t index = name_map_get(&l->names, symbol.name);
  if (index == OBJECT_NO_SYMBOL) {
    index = add_symbol(l, in, symbol);
    name_map_set(&l->names, symbol.name, index);
    return index;
  }
  object_symbol *known = &l->o->symbols.at[index];
  if (rank(known) == 3 && rank(&symbol) == 3)
    job_fail(l->job, "duplicate symbol '%s', in %s and in %s", symbol.name, l->origins[index]->name,
             in->name);
  if (rank(&symbol) > rank(known)) {
    *known = symbol;
    l->origins[index] = in;
  }
  return index;
}

/* Notes and listings go by names, so no two symbols may share one. */
static uint32_t add_local(linker *l, const input *in, object_symbol symbol) {
  if (symbol.kind == OBJECT_SYMBOL_SECTION) {
    if (symbol.section >= 0) symbol.name = l->o->sections.at[symbol.section].name;
    return add_symbol(l, in, symbol);
  }
  while (name_map_get(&l->names, symbol.name) != OBJECT_NO_SYMBOL)
    symbol.name = arena_format(&l->job->arena, "%s.%u", symbol.name, l->o->symbols.count);
  name_map_set(&l->names, symbol.name, l->o->symbols.count);
  return add_symbol(l, in, symbol);
}

static void add_symbols(linker *l, input *in, bool local) {
  for (uint32_t i = 0; i < in->o->symbols.count; i++) {
    object_symbol symbol = moved_symbol(in, i);
    if ((symbol.linkage == IR_LINK_INTERNAL) == local)
      in->symbols[i] = local ? add_local(l, in, symbol) : resolve_global(l, in, symbol);
  }
}

static bool is_loaders_symbol(const char *name) {
  return !strcmp(name, "SCRATCH_RSRC_DWORD0") || !strcmp(name, "SCRATCH_RSRC_DWORD1");
}

static void copy_sections(const linker *l, const input *in) {
  for (uint32_t i = 0; i < in->o->sections.count; i++) {
    const object_section *from = &in->o->sections.at[i];
    object_section *to = &l->o->sections.at[in->sections[i]];
    if (from->bytes) memcpy(to->bytes + in->offsets[i], from->bytes, from->size);
    vec_each(r, from->relocations) {
      object_relocation moved = {r->offset + in->offsets[i], r->addend, in->symbols[r->symbol], r->kind};
      const object_symbol *target = &l->o->symbols.at[moved.symbol];
      if (target->section == OBJECT_UNDEFINED && target->linkage != IR_LINK_WEAK &&
          !is_loaders_symbol(target->name) && !l->is_partial)
        job_fail(l->job, "undefined symbol '%s', which %s refers to", target->name, in->name);
      vec_push(&l->job->arena, to->relocations, moved);
    }
  }
}

/* Another compiler's function may call any function; where a kernel has said that its stack is known, its
 * callees were in its own object and are already counted. */
static void infer_needs(const input *in, const object_function *from, object_function *to) {
  bool calls;
  object_resources seen = object_scan_resources(in->o, from, &calls);
  to->calls_indirectly =
      calls && (!from->is_kernel || from->own.dynamic_stack || in->o->os == TARGET_OS_NONE);
  if (!from->is_kernel) {
    to->own = seen;
    return;
  }
  to->own.sgprs = MAX(to->own.sgprs, MIN(seen.sgprs, object_allocated_sgprs(in->o, &to->own)));
  to->own.agprs = MAX(from->agprs, seen.agprs);
  if (to->own.agprs && chip_has(in->o->chip, FEATURE_UNIFIED_AGPRS))
    to->own.vgprs = 4 * descriptor_get(&from->descriptor, KD_AGPR_OFFSET) + 4;
}

static void add_function(linker *l, const input *in, const object_function *from) {
  uint32_t symbol = in->symbols[from->symbol];
  object_function *to = object_add_function(l->o, symbol);
  *to = *from;
  to->name = l->o->symbols.at[symbol].name;
  to->symbol = symbol;
  if (from->descriptor_symbol != OBJECT_NO_SYMBOL) {
    to->descriptor_symbol = in->symbols[from->descriptor_symbol];
    if (l->origins[to->descriptor_symbol] != in)
      job_fail(l->job, "the kernel '%s' and its descriptor come from different objects", to->name);
    /* Local names may have got suffixes, and a descriptor is found by its kernel's. */
    object_symbol *described = &l->o->symbols.at[to->descriptor_symbol];
    if (described->linkage == IR_LINK_INTERNAL)
      described->name = arena_format(&l->job->arena, "%s.kd", to->name);
  }
  to->callees = (u32_vec){0};
  vec_each(callee, from->callees) vec_push(&l->job->arena, to->callees, in->symbols[*callee]);
  if (!from->described) infer_needs(in, from, to);
}

/* `theirs` is what an input says of a function whose definition may be elsewhere. */
static void check_call(const linker *l, const input *in, const object_function *theirs,
                       const object_function *defined) {
  uint32_t symbol = in->symbols[theirs->symbol];
  const char *home = l->origins[symbol]->name;
  if (l->origins[symbol] == in || l->o->symbols.at[symbol].section < 0 || !theirs->layout.text) return;
  if (!defined && l->o->sections.at[l->o->symbols.at[symbol].section].kind == OBJECT_CODE) return;
  if (!defined || defined->is_kernel)
    job_fail(l->job, "%s calls '%s', but in %s that is %s", in->name, theirs->name, home,
             defined ? "a kernel" : "not a function");
  if (!defined->layout.text) return;
  if (defined->wave_size != theirs->wave_size)
    job_fail(l->job, "%s calls '%s' in waves of %u, but %s defines it for waves of %u", in->name,
             theirs->name, theirs->wave_size, home, defined->wave_size);
  if (defined->layout.hash != theirs->layout.hash)
    job_fail(l->job,
             "the layouts of '%s' differ.\n%s calls it with\n%.1800s\nbut %s defines it with\n%.1800s",
             theirs->name, in->name, theirs->layout.text, home, defined->layout.text);
}

static void keep_declaration(const linker *l, const input *in, const object_function *from) {
  object_function *to = object_add_function(l->o, in->symbols[from->symbol]);
  to->wave_size = from->wave_size;
  to->layout = from->layout;
}

static void link_functions(linker *l) {
  for (const input *in = l->inputs; in < l->inputs + l->count; in++)
    vec_each(f, in->o->functions)
      if (object_has_code(in->o, f) && l->origins[in->symbols[f->symbol]] == in) add_function(l, in, f);
  object_function **defined = object_functions_by_symbol(l->o);
  for (const input *in = l->inputs; in < l->inputs + l->count; in++)
    vec_each(f, in->o->functions) check_call(l, in, f, defined[in->symbols[f->symbol]]);
  for (const input *in = l->inputs; l->is_partial && in < l->inputs + l->count; in++)
    vec_each(f, in->o->functions)
      if (l->o->symbols.at[in->symbols[f->symbol]].section == OBJECT_UNDEFINED) keep_declaration(l, in, f);
  object_sum_resources(l->o);
}

static object *link_objects(job *j, object *const *inputs, const char *const *names, size_t count,
                            bool is_partial) {
  arena *a = &j->arena;
  linker l = {.job = j,
              .o = object_new(j, inputs[0]->chip, inputs[0]->os, inputs[0]->version),
              .inputs = arena_array(a, input, count),
              .count = count,
              .is_partial = is_partial};
  l.o->flags = inputs[0]->flags;
  size_t symbols = 0;
  for (size_t i = 0; i < count; i++) {
    input *in = &l.inputs[i];
    *in = (input){
        .o = inputs[i], .name = names[i], .symbols = arena_array(a, uint32_t, inputs[i]->symbols.count)};
    check_compatible(&l, in);
    reserve_sections(&l, in);
    symbols += in->o->symbols.count;
    vec_each(format, in->o->printf_formats) vec_push(a, l.o->printf_formats, *format);
  }
  object_allocate_sections(l.o);
  l.names = name_map_new(a, symbols);
  l.origins = arena_array(a, const input *, symbols);
  for (size_t i = 0; i < count; i++) add_symbols(&l, &l.inputs[i], false);
  for (size_t i = 0; i < count; i++) add_symbols(&l, &l.inputs[i], true);
  for (size_t i = 0; i < count; i++) copy_sections(&l, &l.inputs[i]);
  link_functions(&l);
  return l.o;
}

object *object_link(job *j, object *const *inputs, const char *const *names, size_t count) {
  if (!count) job_fail(j, "there is nothing to link");
  return link_objects(j, inputs, names, count, false);
}

static void share_locals(const object *user, object *home) {
  name_map wanted = name_map_new(&home->job->arena, user->symbols.count);
  vec_each(symbol, user->symbols)
    if (symbol->section == OBJECT_UNDEFINED) name_map_set(&wanted, symbol->name, 0);
  vec_each(symbol, home->symbols) {
    if (symbol->linkage != IR_LINK_INTERNAL || name_map_get(&wanted, symbol->name) == OBJECT_NO_SYMBOL)
      continue;
    symbol->linkage = IR_LINK_EXTERNAL;
    symbol->visibility = IR_VISIBLE_HIDDEN;
  }
}

object *object_merge(object *assembled, object *compiled) {
  share_locals(assembled, compiled);
  share_locals(compiled, assembled);
  return link_objects(compiled->job, (object *[]){assembled, compiled},
                      (const char *[]){"the module's assembly", "the module"}, 2, true);
}
