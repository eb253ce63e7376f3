/* Output files, which appear whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binding.h"

enum { DRAFT_NAME_SIZE = 64, DRAFTS_TO_TRY = 1000 };

static bool write_all(int descriptor, const char *bytes, size_t size) {
  while (size) {
    ssize_t written = write(descriptor, bytes, size);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    bytes += written;
    size -= (size_t)written;
  }
  return true;
}

bool wk_lua_write_and_close(int descriptor, const char *bytes, size_t size) {
  if (write_all(descriptor, bytes, size)) return !close(descriptor);
  int cause = errno;
  close(descriptor);
  errno = cause;
  return false;
}

/* A hidden file beside `path`, with a name of its own because the path's may be as long as names get. mkstemp
 * would ignore the umask, which cannot be read safely while other threads run. */
static int open_draft(const char *path, char *draft, size_t size) {
  const char *slash = strrchr(path, '/');
  int folder_length = slash ? (int)(slash + 1 - path) : 0;
  for (unsigned attempt = 0; attempt < DRAFTS_TO_TRY; attempt++) {
    (void)snprintf(draft, size, "%.*s.wavekiln-%d-%u", folder_length, path, gettid(), attempt);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
  }
  return -1;
}

/* `old` is the file that is there, or null. */
static bool replace_file(const char *path, const struct stat *old, const char *bytes, size_t size) {
  char draft[PATH_MAX + DRAFT_NAME_SIZE];
  int descriptor = open_draft(path, draft, sizeof draft);
  if (descriptor < 0) return false;
  if (old) (void)fchmod(descriptor, old->st_mode & 0777); /* some file systems have no modes */
  if (wk_lua_write_and_close(descriptor, bytes, size) && !rename(draft, path)) return true;
  int cause = errno;
  unlink(draft);
  errno = cause;
  return false;
}

static bool write_file(const char *path, const char *bytes, size_t size) {
  struct stat old;
  if (stat(path, &old)) return errno == ENOENT && replace_file(path, NULL, bytes, size);
  if (S_ISREG(old.st_mode)) {
    char target[PATH_MAX];
    return realpath(path, target) && replace_file(target, &old, bytes, size);
  }
  int descriptor = open(path, O_WRONLY | O_CLOEXEC);
  return descriptor >= 0 && wk_lua_write_and_close(descriptor, bytes, size);
}

int wk_lua_write_file(lua_State *L) {
  size_t size;
  const char *path = luaL_checkstring(L, 1), *bytes = luaL_checklstring(L, 2, &size);
  return luaL_fileresult(L, write_file(path, bytes, size), path);
}
