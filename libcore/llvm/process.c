#include "llvm/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "llvm/locate.h"

/* The helper gets the socket and nothing else: no other descriptor, no terminal, and no blocked signal. */
static int describe_child(posix_spawn_file_actions_t *files, posix_spawnattr_t *attributes, int socket) {
  sigset_t none;
  sigemptyset(&none);
  int error = posix_spawn_file_actions_adddup2(files, socket, STDIN_FILENO);
  if (!error) error = posix_spawn_file_actions_addopen(files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  if (!error) error = posix_spawn_file_actions_adddup2(files, STDOUT_FILENO, STDERR_FILENO);
  if (!error) error = posix_spawn_file_actions_addclosefrom_np(files, STDERR_FILENO + 1);
  if (!error) error = posix_spawnattr_setsigmask(attributes, &none);
  if (!error) error = posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  return error;
}

static int spawn(pid_t *process, const char *program, int socket, char *const *environment) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  int error = describe_child(&files, &attributes, socket);
  char *const arguments[] = {(char *)program, NULL};
  if (!error) error = posix_spawn(process, program, &files, &attributes, arguments, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

void llvm_process_start(llvm_client *client, job *j) {
  const char *program = client->program;
  if (!program) program = client->needs_engine ? llvm_locate_helper(j) : llvm_locate_reader(j);
  /* Of the host's environment, only what may be needed to find libLLVM. */
  const char *libraries = secure_getenv("LD_LIBRARY_PATH");
  char *environment[] = {libraries ? arena_format(&j->arena, "LD_LIBRARY_PATH=%s", libraries) : NULL, NULL};
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
    job_fail(j, "cannot connect to the LLVM helper: %s", strerrordesc_np(errno));
  pid_t process = 0;
  int error = spawn(&process, program, sockets[1], environment);
  close(sockets[1]);
  if (error) {
    close(sockets[0]);
    job_fail(j, "cannot start the LLVM helper %s: %s", program, strerrordesc_np(error));
  }
  client->process = process;
  client->owner = getpid();
  client->socket = sockets[0];
}

int llvm_process_end(llvm_client *client) {
  pid_t process = client->process;
  if (!process) return 0;
  client->process = 0;
  int status = 0;
  /* A host that reaps every child may have freed the number, so only a child still running is killed. */
  if (client->owner == getpid() && !waitpid(process, &status, WNOHANG)) {
    kill(process, SIGKILL);
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) continue;
  }
  close(client->socket);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

void llvm_client_stop(llvm_client *client) { llvm_process_end(client); }
