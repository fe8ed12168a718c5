// Preloaded into the program to disturb the calls that change a site.
//   KILL_AT=N    SIGKILL just before the Nth such call
//   FULL_AT=N    the Nth fails as on a full disk
//   NO_EXCHANGE  a file system with neither RENAME_EXCHANGE nor hard links
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static atomic_int calls;

static int is_set_to(const char* variable, int value) {
  return getenv(variable) && atoi(getenv(variable)) == value;
}

static int fails(void) {
  const int call = ++calls;
  if (is_set_to("KILL_AT", call)) {
    raise(SIGKILL);
  }
  if (is_set_to("FULL_AT", call)) {
    errno = ENOSPC;
    return 1;
  }
  return 0;
}

static int is_unsupported(int error) {
  if (getenv("NO_EXCHANGE")) {
    errno = error;
    return 1;
  }
  return 0;
}

ssize_t write(int file, const void* bytes, size_t size) {
  return fails() ? -1 : REAL(write)(file, bytes, size);
}
int mkdir(const char* path, mode_t mode) { return fails() ? -1 : REAL(mkdir)(path, mode); }
int rmdir(const char* path) { return fails() ? -1 : REAL(rmdir)(path); }
int remove(const char* path) { return fails() ? -1 : REAL(remove)(path); }
int unlinkat(int folder, const char* path, int flags) {
  return fails() ? -1 : REAL(unlinkat)(folder, path, flags);
}
int rename(const char* from, const char* to) { return fails() ? -1 : REAL(rename)(from, to); }

int link(const char* from, const char* to) {
  return fails() || is_unsupported(EPERM) ? -1 : REAL(link)(from, to);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  return fails() || is_unsupported(EINVAL) ? -1 : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}
