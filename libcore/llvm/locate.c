#include "llvm/locate.h"

#ifndef WK_LLVM_HELPER_FOLDER

const char *llvm_locate_helper(job *j) {
  job_fail(j, "this build of Wavekiln has no LLVM, so it reads SPIR-V but not LLVM IR; "
              "build it with -DWK_WITH_LLVM=ON");
}

const char *llvm_locate_reader(job *j) { return llvm_locate_helper(j); }

#else

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/arena.h"

#define HELPER_NAME "wavekiln-llvm"

/* From a folder that holds Wavekiln's code. */
static const char *const helper_folders[] = {
    ".",                            /* a build tree */
    "../libexec/wavekiln",          /* bin and lib */
    "..",                           /* a folder in a build tree */
    "../../libexec/wavekiln",       /* lib/TRIPLET */
    "../../../libexec/wavekiln",    /* lib/lua/5.4 */
    "../../../../libexec/wavekiln", /* lib/TRIPLET/lua/5.4 */
    "../../../bin",                 /* a tree of rocks */
};

/* The search climbs, and may reach a folder such as /tmp, where anyone can leave a program. */
static bool is_trusted(const struct stat *helper, const struct stat *start) {
  return helper->st_uid == 0 || helper->st_uid == geteuid() || helper->st_uid == start->st_uid;
}

static const char *search_from(job *j, const char *folder) {
  struct stat start, helper;
  if (folder[0] != '/' || stat(folder, &start)) return NULL;
  for (size_t i = 0; i < COUNT_OF(helper_folders); i++) {
    const char *path = arena_format(&j->arena, "%s/%s/" HELPER_NAME, folder, helper_folders[i]);
    if (!access(path, X_OK) && !stat(path, &helper) && is_trusted(&helper, &start)) return path;
  }
  return NULL;
}

/* The kernel's map has an absolute path, which the loader's own record may not. False if it is unreadable. */
static bool find_own_folder(char *folder, size_t size) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) return false;
  uintptr_t address = (uintptr_t)find_own_folder;
  bool found = false;
  while (!found && fgets(folder, (int)size, maps)) {
    char *end;
    found = strtoumax(folder, &end, 16) <= address && *end == '-' && address < strtoumax(end + 1, NULL, 16);
  }
  (void)fclose(maps);
  char *path = found ? strchr(folder, '/') : NULL;
  if (!path) return false;
  *strrchr(path, '/') = 0;
  memmove(folder, path, strlen(path) + 1);
  return true;
}

/* A host that links the static library can be anywhere, so it looks where the loader would look for the
 * shared one. The CMake package and pkg-config put that folder in the host's run path. */
static const char *search_from_loader_folders(job *j) {
  Dl_info symbol;
  void *object = NULL; /* the loader's record of a file is also its handle */
  Dl_serinfo sizes;
  if (!dladdr1(helper_folders, &symbol, &object, RTLD_DL_LINKMAP)) return NULL;
  if (dlinfo(object, RTLD_DI_SERINFOSIZE, &sizes)) return NULL;
  Dl_serinfo *folders = arena_alloc(&j->arena, sizes.dls_size);
  folders->dls_size = sizes.dls_size;
  folders->dls_cnt = sizes.dls_cnt;
  if (dlinfo(object, RTLD_DI_SERINFO, folders)) return NULL;
  const Dl_serpath *entries = folders->dls_serpath;
  const char *path = NULL;
  for (unsigned i = 0; !path && i < folders->dls_cnt; i++) path = search_from(j, entries[i].dls_name);
  return path;
}

const char *llvm_locate_helper(job *j) {
  char folder[PATH_MAX + 128];
  const char *path = find_own_folder(folder, sizeof folder) ? search_from(j, folder) : NULL;
  if (!path) path = search_from_loader_folders(j);
  return path ? path : WK_LLVM_HELPER_FOLDER "/" HELPER_NAME;
}

const char *llvm_locate_reader(job *j) {
  const char *helper = llvm_locate_helper(j);
  const char *reader = arena_format(&j->arena, "%s-reader", helper);
  struct stat helper_file, reader_file;
  bool is_there = !stat(helper, &helper_file) && !stat(reader, &reader_file) && !access(reader, X_OK);
  return is_there && reader_file.st_uid == helper_file.st_uid ? reader : helper;
}

#endif
