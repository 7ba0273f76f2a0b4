// The C functions of the write gate.
import { type Libc, whyNoNativeCalls, withLibc } from '../../libc.js';
import { callNumbers } from '../syscall-filter.js';

const [PIDFD_OPEN, CLOSE_RANGE, PIDFD_GETFD] = [434, 436, 438];

export type Native = ReturnType<typeof bindAll>;

function bindAll({ bind, checked, koffi }: Libc) {
  const { seccomp, mknodat } = callNumbers();
  /** For a call that some C libraries have no function for. */
  const byNumber = (number: number, types: string) => bind(`long syscall(long, ${types})`).bind(undefined, number);
  return {
    checked,
    koffi,
    seccomp: byNumber(seccomp, 'long, long, void *'),
    mknodat: byNumber(mknodat, 'long, void *, long, long'),
    pidfdOpen: byNumber(PIDFD_OPEN, 'long, long'),
    closeRange: byNumber(CLOSE_RANGE, 'long, long, long'),
    pidfdGetfd: byNumber(PIDFD_GETFD, 'long, long, long'),
    prctl: bind('int prctl(int option, long value)'),
    signal: bind('void *signal(int number, void *handler)'),
    waitpid: bind('int waitpid(int pid, void *status, int options)'),
    exit: bind('void _exit(int status)'),
    ioctl: bind('int ioctl(int fd, unsigned long request, void *argument)'),
    ioctlValue: bind('int ioctl(int fd, unsigned long request, long value)'),
    ppoll: bind('int ppoll(void *requests, unsigned long count, void *timeout, void *signals)'),
    fcntl: bind('int fcntl(int fd, int command, long value)'),
    umask: bind('int umask(int mask)'),
    readMemory: bind('long process_vm_readv(int pid, void *local, long count, void *remote, long parts, long flags)'),
    readlink: bind('long readlink(void *path, void *into, size_t length)'),
    open: bind('int open(void *path, int flags, int mode)'),
    memfdCreate: bind('int memfd_create(const char *name, int flags)'),
    mkdir: bind('int mkdir(void *path, int mode)'),
    symlink: bind('int symlink(void *target, void *path)'),
    truncate: bind('int truncate(void *path, int64_t length)'),
    chmod: bind('int chmod(void *path, int mode)'),
    fchownat: bind('int fchownat(int folder, void *path, int user, int group, int flags)'),
    utime: bind('int utime(void *path, void *times)'),
    utimes: bind('int utimes(void *path, void *times)'),
    utimensat: bind('int utimensat(int folder, void *path, void *times, int flags)'),
    setxattr: bind('int setxattr(void *path, void *name, void *value, size_t length, int flags)'),
    lsetxattr: bind('int lsetxattr(void *path, void *name, void *value, size_t length, int flags)'),
    removexattr: bind('int removexattr(void *path, void *name)'),
    lremovexattr: bind('int lremovexattr(void *path, void *name)'),
    unlinkat: bind('int unlinkat(int folder, void *path, int flags)'),
    linkat: bind('int linkat(int fromFolder, void *from, int toFolder, void *to, int flags)'),
    renameat2: bind('int renameat2(int fromFolder, void *from, int toFolder, void *to, unsigned int flags)'),
    chdir: bind('int chdir(void *path)'),
    connect: bind('int connect(int fd, void *address, int length)'),
    bind: bind('int bind(int fd, void *address, int length)'),
  };
}

export function bindNative(): Native {
  const native = withLibc(bindAll);
  if (!native) throw new Error(`The sandbox needs native calls: ${whyNoNativeCalls()}`);
  return native;
}
