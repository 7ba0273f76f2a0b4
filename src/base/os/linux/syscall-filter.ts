// The seccomp filters of a sandbox. The first closes the ways out that namespaces leave: the kernel's keyrings are shared,
// and a user namespace of its own would let a program drop mounts. The second sends each call that changes a file or
// connects a socket to the write gate. The numbers for arm64 have never run.
import { constants } from 'node:os';

const X64 = {
  ...{ audit: 0xc000003e, socket: 41, socketpair: 53, clone: 56, unshare: 272, keyrings: [248, 249, 250] },
  ...{ seccomp: 317, prctl: 157, prlimit: 302, close: 3, bind: 49, truncate: 76, fchmod: 91, fchmodat2: 452 },
  ...{ openat: 257, mkdirat: 258, mknodat: 259, unlinkat: 263, renameat: 264, linkat: 265, symlinkat: 266 },
  ...{ fchmodat: 268, renameat2: 316, connect: 42, fchown: 93, fchownat: 260, utimensat: 280, ioctl: 16 },
  ...{ setxattr: 188, lsetxattr: 189, fsetxattr: 190, removexattr: 197, lremovexattr: 198, fremovexattr: 199 },
};
const ARM64: typeof X64 = {
  ...{ audit: 0xc00000b7, socket: 198, socketpair: 199, clone: 220, unshare: 97, keyrings: [217, 218, 219] },
  ...{ seccomp: 277, prctl: 167, prlimit: 261, close: 57, bind: 200, truncate: 45, fchmod: 52, fchmodat2: 452 },
  ...{ openat: 56, mkdirat: 34, mknodat: 33, unlinkat: 35, renameat: 38, linkat: 37, symlinkat: 36 },
  ...{ fchmodat: 53, renameat2: 276, connect: 203, fchown: 55, fchownat: 54, utimensat: 88, ioctl: 29 },
  ...{ setxattr: 5, lsetxattr: 6, fsetxattr: 7, removexattr: 14, lremovexattr: 15, fremovexattr: 16 },
};
/** arm64 has only their newer forms. */
const OLD_CALLS = {
  ...{ open: 2, rename: 82, mkdir: 83, rmdir: 84, creat: 85, link: 86, unlink: 87, symlink: 88, chmod: 90, mknod: 133 },
  ...{ chown: 92, lchown: 94, utime: 132, utimes: 235, futimesat: 261 },
};
/** The gate gets these whatever their arguments are. */
const ALWAYS_GATED = [
  ...(['creat', 'mkdir', 'mkdirat', 'mknod', 'mknodat', 'symlink', 'symlinkat', 'link', 'linkat', 'bind'] as const),
  ...(['rename', 'renameat', 'renameat2', 'unlink', 'unlinkat', 'rmdir', 'truncate'] as const),
  ...(['chmod', 'fchmod', 'fchmodat', 'fchmodat2', 'connect'] as const),
  ...(['chown', 'lchown', 'fchown', 'fchownat', 'utime', 'utimes', 'futimesat', 'utimensat'] as const),
  ...(['setxattr', 'lsetxattr', 'fsetxattr', 'removexattr', 'lremovexattr', 'fremovexattr'] as const),
];
export type GatedCall = (typeof ALWAYS_GATED)[number] | 'open' | 'openat' | 'close';

/** The gate is told when this descriptor is closed. It is below the usual limit of 1,024, and seldom in use. */
export const DRAFT_DESCRIPTOR = 1000;

/** A filter cannot see their arguments. Programs take them for missing, and use the older calls. */
const [IO_URING_SETUP, CLONE3, OPENAT2] = [425, 435, 437];
/** `setxattrat`, `removexattrat` and `file_setattr`. They are so new that programs do without them. */
const NEW_ATTRIBUTE_CALLS = [463, 466, 469];
/** `FS_IOC_SETFLAGS`, `FS_IOC_FSSETXATTR` and `FS_IOC_ENABLE_VERITY` change a file that is open only for reading. */
const FLAG_REQUESTS = [0x40086602, 0x401c5820, 0x40806685];
/** A program's own rules would not hold for the calls that the gate makes for it. */
const LANDLOCK_CREATE_RULESET = 444;
/** `O_WRONLY`, `O_RDWR`, `O_CREAT` and `O_TRUNC`. */
const WRITING_FLAGS = 0x243;
/** `O_PATH` and `O_TMPFILE`, which write nothing that has a name. */
const NAMELESS_FLAGS = 0x600000;
export const [NEW_LISTENER, PR_SET_DUMPABLE] = [8, 4];
const X32_SYSCALL_BIT = 0x40000000;
const CLONE_NEWUSER = 0x10000000;
export const AF_UNIX = 1;
/** `AF_INET`, `AF_INET6` and `AF_NETLINK`, which a network namespace holds. */
const FAMILIES = [2, 10, 16];
/** `SOCK_STREAM` and `SOCK_SEQPACKET`. A Unix datagram socket could send to any address. */
const UNIX_TYPES = [1, 5];
const SOCK_TYPE_MASK = 0xf;

/** Where `struct seccomp_data` has each value, or its lower half. */
const [NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT, THIRD_ARGUMENT] = [0, 4, 16, 24, 32];
const [LOAD, AND, IF_EQUAL, IF_ANY_BIT, RETURN] = [0x20, 0x54, 0x15, 0x45, 0x06];

/** The two last fields say how many instructions to skip if a test holds, and if it does not. */
type Instruction = [code: number, value: number, ifTrue?: number, ifFalse?: number];

const ALLOW: Instruction = [RETURN, 0x7fff0000];
const REFUSE: Instruction = [RETURN, 0x50000 | constants.errno.EPERM];
const MISSING: Instruction = [RETURN, 0x50000 | constants.errno.ENOSYS];
const UNSUPPORTED: Instruction = [RETURN, 0x50000 | constants.errno.EOPNOTSUPP];
const PRETEND: Instruction = [RETURN, 0x50000];
const NOTIFY: Instruction = [RETURN, 0x7fc00000];

export function callNumbers(): typeof X64 & Partial<typeof OLD_CALLS> {
  return process.arch === 'x64' ? { ...X64, ...OLD_CALLS } : ARM64;
}

function when(test: number, value: number, ...then: Instruction[]): Instruction[] {
  return [[test, value, 0, then.length], ...then];
}

function allowOnly(values: number[]): Instruction[] {
  return [...values.flatMap((value) => when(IF_EQUAL, value, ALLOW)), REFUSE];
}

/** The compiled filter, as `bwrap --seccomp` reads it. */
export function syscallFilter(): Buffer {
  const { audit, socket, socketpair, clone, unshare, keyrings } = callNumbers();
  const ifStream: Instruction[] = [[LOAD, SECOND_ARGUMENT], [AND, SOCK_TYPE_MASK], ...allowOnly(UNIX_TYPES)];
  return compile([
    [LOAD, ARCHITECTURE],
    [IF_EQUAL, audit, 1, 0],
    MISSING,
    [LOAD, NUMBER],
    ...when(IF_ANY_BIT, X32_SYSCALL_BIT, MISSING),
    ...[IO_URING_SETUP, CLONE3, ...keyrings].flatMap((call) => when(IF_EQUAL, call, MISSING)),
    ...when(IF_EQUAL, socket, [LOAD, FIRST_ARGUMENT], ...when(IF_EQUAL, AF_UNIX, ...ifStream), ...allowOnly(FAMILIES)),
    ...when(IF_EQUAL, socketpair, ...ifStream),
    ...[clone, unshare].flatMap((call) =>
      when(IF_EQUAL, call, [LOAD, FIRST_ARGUMENT], ...when(IF_ANY_BIT, CLONE_NEWUSER, REFUSE), ALLOW),
    ),
    ALLOW,
  ]);
}

/** It goes on top of the first, which has refused other architectures. */
export function gateFilter(): Buffer {
  const numbers = callNumbers();
  const on = (call: number | undefined, ...then: Instruction[]) => (call ? when(IF_EQUAL, call, ...then) : []);
  const ifWriting = [...when(IF_ANY_BIT, NAMELESS_FLAGS, ALLOW), ...when(IF_ANY_BIT, WRITING_FLAGS, NOTIFY), ALLOW];
  return compile([
    [LOAD, NUMBER],
    ...on(numbers.openat, [LOAD, THIRD_ARGUMENT], ...ifWriting),
    ...on(numbers.open, [LOAD, SECOND_ARGUMENT], ...ifWriting),
    ...on(numbers.close, [LOAD, FIRST_ARGUMENT], ...when(IF_EQUAL, DRAFT_DESCRIPTOR, NOTIFY), ALLOW),
    ...ALWAYS_GATED.flatMap((name) => on(numbers[name], NOTIFY)),
    ...[OPENAT2, LANDLOCK_CREATE_RULESET, ...NEW_ATTRIBUTE_CALLS].flatMap((call) => on(call, MISSING)),
    ...on(
      numbers.ioctl,
      [LOAD, SECOND_ARGUMENT],
      ...FLAG_REQUESTS.flatMap((one) => when(IF_EQUAL, one, UNSUPPORTED)),
      ALLOW,
    ),
    // A later listener would get the calls instead.
    ...on(numbers.seccomp, [LOAD, SECOND_ARGUMENT], ...when(IF_ANY_BIT, NEW_LISTENER, REFUSE), ALLOW),
    // The gate must be able to read each caller's memory, and to open files.
    ...on(numbers.prctl, [LOAD, FIRST_ARGUMENT], ...when(IF_EQUAL, PR_SET_DUMPABLE, PRETEND), ALLOW),
    ...on(numbers.prlimit, [LOAD, FIRST_ARGUMENT], ...allowOnly([0])),
    ALLOW,
  ]);
}

/** It takes the second's place where there can be no gate, since the user's Unix sockets can be reached on a read-only mount. */
export function ungatedFilter(): Buffer {
  return compile([
    [LOAD, NUMBER],
    ...when(IF_EQUAL, callNumbers().socket, [LOAD, FIRST_ARGUMENT], ...allowOnly(FAMILIES)),
    ALLOW,
  ]);
}

function compile(program: Instruction[]): Buffer {
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, value, ifTrue = 0, ifFalse = 0]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.set([ifTrue, ifFalse], index * 8 + 2);
    bytes.writeUInt32LE(value, index * 8 + 4);
  }
  return bytes;
}
