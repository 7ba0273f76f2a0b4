// Numbers from Linux's headers that several files need.
export const AT_FDCWD = -100;
export const AT_SYMLINK_NOFOLLOW = 0x100;
export const STATX_BASIC_STATS = 0x7ff;
export const O_CLOEXEC = 0o2000000;
export const STATFS_BYTES = 120;
export const TMPFS = 0x01021994;

/**
 * The local file systems, by their `statfs` types: ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS and ZFS. On others
 * a short read can come in the middle of a file, and files can change without this kernel's knowing.
 */
export const DISK_FILE_SYSTEMS = new Set([0xef53, 0x58465342, 0x9123683e, TMPFS, 0x794c7630, 0xf2f52010, 0x2fc12fc1]);
