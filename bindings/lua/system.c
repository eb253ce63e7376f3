/* What Lua's own library lacks for finding sources and running their compilers. No shell is involved, so no
 * name needs quoting. */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binding.h"

#define RESOURCES "wavekiln.Resources"

enum { STREAMS = 3, SIGNALLED = 128, READ_SIZE = 1 << 16 };

/* Closed when the running function ends, also by an error. */
typedef struct resources {
  int streams[STREAMS];
  DIR *folder;
} resources;

static int release(lua_State *L) {
  resources *r = lua_touserdata(L, 1);
  for (int i = 0; i < STREAMS; i++) {
    if (r->streams[i] >= 0) close(r->streams[i]);
  }
  if (r->folder) closedir(r->folder);
  return 0;
}

static resources *push_resources(lua_State *L) {
  resources *r = lua_newuserdatauv(L, sizeof *r, 0);
  *r = (resources){.streams = {-1, -1, -1}};
  if (luaL_newmetatable(L, RESOURCES)) {
    lua_pushcfunction(L, release);
    lua_setfield(L, -2, "__close");
  }
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  return r;
}

/* The words stay in the table at `index`. */
static char **push_words(lua_State *L, int index) {
  luaL_checktype(L, index, LUA_TTABLE);
  size_t count = lua_rawlen(L, index);
  luaL_argcheck(L, count, index, "no program");
  char **words = (char **)lua_newuserdatauv(L, (count + 1) * sizeof *words, 0);
  for (size_t i = 0; i < count; i++) {
    luaL_argexpected(L, lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TSTRING, index, "list of strings");
    words[i] = (char *)lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  words[count] = NULL;
  return words;
}

/* Returns an errno. The program starts with no signal blocked. */
static int spawn(pid_t *process, char *const *words, const resources *r) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  int error = posix_spawnattr_setsigmask(&attributes, &none);
  if (!error) error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  for (int i = 0; i < STREAMS && !error; i++)
    error = posix_spawn_file_actions_adddup2(&files, r->streams[i], i);
  if (!error) error = posix_spawnp(process, words[0], &files, &attributes, words, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

static void push_contents(lua_State *L, int stream) {
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (ssize_t count = 1; count > 0;) {
    count = pread(stream, luaL_prepbuffsize(&text, READ_SIZE), READ_SIZE, (off_t)luaL_bufflen(&text));
    if (count > 0) luaL_addsize(&text, (size_t)count);
  }
  luaL_pushresult(&text);
}

/* run_program(words, input) gives the exit status, the output and the error output, or what io.open would.
 * The three streams are files in memory, so nothing can block on a full pipe. */
static int run_program(lua_State *L) {
  size_t size;
  const char *input = luaL_optlstring(L, 2, "", &size);
  char **words = push_words(L, 1);
  resources *r = push_resources(L);
  for (int i = 0; i < STREAMS; i++) {
    r->streams[i] = memfd_create("wavekiln", MFD_CLOEXEC);
    if (r->streams[i] < 0) return luaL_fileresult(L, false, words[0]);
  }
  if (pwrite(r->streams[STDIN_FILENO], input, size, 0) != (ssize_t)size)
    return luaL_fileresult(L, false, words[0]);
  pid_t process;
  int status;
  errno = spawn(&process, words, r);
  if (errno) return luaL_fileresult(L, false, words[0]);
  while (waitpid(process, &status, 0) < 0) {
    if (errno == EINTR) continue;
    /* A host that reaps every child has taken the status. The compilers write no output if they fail. */
    status = W_EXITCODE(lseek(r->streams[STDOUT_FILENO], 0, SEEK_END) <= 0, 0);
    break;
  }
  lua_pushinteger(L, WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status));
  push_contents(L, r->streams[STDOUT_FILENO]);
  push_contents(L, r->streams[STDERR_FILENO]);
  return 3;
}

/* list_folder(path) gives the names in it, in no order and without . and .. */
static int list_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  resources *r = push_resources(L);
  r->folder = opendir(path);
  if (!r->folder) return luaL_fileresult(L, false, path);
  lua_newtable(L);
  lua_Integer count = 0;
  for (const struct dirent *entry; (entry = readdir(r->folder));) {
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
    lua_pushstring(L, entry->d_name);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

/* kind_of_path(path) follows links. It gives "file", "folder" or "other", and text that is the same for all
 * paths to one thing. */
static int kind_of_path(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  struct stat status;
  if (stat(path, &status)) return luaL_fileresult(L, false, path);
  lua_pushstring(L, S_ISREG(status.st_mode) ? "file" : S_ISDIR(status.st_mode) ? "folder" : "other");
  lua_pushfstring(L, "%I:%I", (lua_Integer)status.st_dev, (lua_Integer)status.st_ino);
  return 2;
}

/* descriptor_of(file), for a file of Lua's io library. Programs that are run inherit it. */
static int descriptor_of(lua_State *L) {
  const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  luaL_argcheck(L, stream->closef, 1, "the file is closed");
  lua_pushinteger(L, fileno(stream->f));
  return 1;
}

void wk_lua_open_system(lua_State *L) {
  static const luaL_Reg functions[] = {{"run_program", run_program},
                                       {"list_folder", list_folder},
                                       {"kind_of_path", kind_of_path},
                                       {"descriptor_of", descriptor_of},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
