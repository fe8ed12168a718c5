// Makes flock behave as on a Lustre or NFS client. Under the folder that NO_FLOCK names it is missing.
// Without that variable it always succeeds, as between nodes whose locks are local, and statfs names Lustre.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int flock(int descriptor, int operation) {
  const char* folder = getenv("NO_FLOCK");
  if (!folder) {
    return 0;
  }
  char link[64];
  char path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) > 0 && strncmp(path, folder, strlen(folder)) == 0) {
    errno = ENOSYS;
    return -1;
  }
  return (int)syscall(SYS_flock, descriptor, operation);
}

int statfs(const char* path, struct statfs* result) {
  const long status = syscall(SYS_statfs, path, result);
  if (!getenv("NO_FLOCK")) {
    result->f_type = 0x0BD00BD0;
  }
  return (int)status;
}
