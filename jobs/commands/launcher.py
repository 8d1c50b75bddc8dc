"""Hides paths from this process for good, and then becomes a step's command. Linux only.

It is a script, since a threaded server cannot safely do this between fork and exec. It takes its plan from
the socket that its argument names, and writes there only if it fails. An import, even of pathlib, would delay
every step.
"""

import ctypes
import marshal
import os
import sys

# ruff: noqa: PTH112, PTH114, PTH115, PTH120, PTH123, PTH211

NEW_MOUNTS, NEW_USER = 0x20000, 0x10000000
READ_ONLY, REMOUNT, BIND, RECURSIVE, SLAVE = 1, 32, 0x1000, 0x4000, 0x80000
NO_NEW_PRIVILEGES = 38
SIGPIPE, SIGXFSZ = 13, 25
# Each would let root undo a mount or read around it: DAC_READ_SEARCH, SYS_MODULE, SYS_RAWIO, SYS_PTRACE,
# SYS_ADMIN, MKNOD, PERFMON and BPF.
DROPPED_CAPABILITIES = sum(1 << number for number in (2, 16, 17, 19, 21, 27, 38, 39))
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
# Landlock's rights. Running a file and listing a folder are left free.
WRITE, READ, CHANGE_ENTRIES, TRUNCATE = 1 << 1, 1 << 2, 0x3FF0, 1 << 14

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    widened = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    if (result := int(getattr(libc, function)(*widened))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), function)
    return result


def mount(source: str, target: str, flags: int = 0) -> None:
    call("mount", os.fsencode(source), os.fsencode(target), b"tmpfs", flags, b"mode=700")


def enter_user_namespace() -> None:
    """Lets an ordinary user make mounts. It also closes every outside process's entries in /proc."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", NEW_USER)
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"{user} {user} 1"),
        ("gid_map", f"{group} {group} 1"),
    ):
        with open(f"/proc/self/{name}", "wb") as file:
            file.write(text.encode())


def hide_with_mounts(hidden: list[str], shown: list[str], pinned: list[str], scratch: str) -> None:
    call("unshare", NEW_MOUNTS)
    mount("none", "/", RECURSIVE | SLAVE)
    # What has a mount on it cannot be renamed or replaced, even if that mount is in a copy that nobody sees.
    mount("/", scratch, BIND | RECURSIVE)
    for entry in [os.open(scratch + path, os.O_PATH | os.O_NOFOLLOW) for path in pinned]:
        cover(f"/proc/self/fd/{entry}", [])
    mount("none", scratch, READ_ONLY)
    for path in filter(os.path.exists, hidden):
        cover(path, [each for each in shown if os.path.dirname(each) == path])


def cover(path: str, shown: list[str]) -> None:
    """A file becomes /dev/null. A folder becomes read-only, and empty but for the entries `shown`."""
    if not os.path.isdir(path):
        mount(os.devnull, path, BIND)
        return
    links = {each: os.readlink(each) for each in shown if os.path.islink(each)}
    entries = {each: os.open(each, os.O_PATH) for each in shown if each not in links}
    mount("none", path, 0 if shown else READ_ONLY)
    for each, target in links.items():
        os.symlink(target, each)
    for each, entry in entries.items():
        (os.mkdir if os.path.isdir(f"/proc/self/fd/{entry}") else os.mknod)(each)
        mount(f"/proc/self/fd/{entry}", each, BIND | RECURSIVE)
    if shown:
        mount("none", path, REMOUNT | READ_ONLY)


def allow_only(paths: list[str]) -> None:
    """Has Landlock allow only these paths. It also refuses mounts, and closes outside processes in /proc."""
    # The first version refuses to move any file between folders, so asking for that right fails on it.
    rights = WRITE | READ | CHANGE_ENTRIES | TRUNCATE * (call("syscall", CREATE_RULESET, None, 0, 1) >= 3)
    ruleset = call("syscall", CREATE_RULESET, rights.to_bytes(8, sys.byteorder), 8, 0)
    for path in paths:
        try:
            entry = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            continue
        allowed = rights if os.path.isdir(f"/proc/self/fd/{entry}") else rights & ~CHANGE_ENTRIES
        rule = allowed.to_bytes(8, sys.byteorder) + entry.to_bytes(4, sys.byteorder)
        call("syscall", ADD_RULE, ruleset, 1, rule, 0)
        os.close(entry)
    call("syscall", RESTRICT_SELF, ruleset, 0)


def drop_capabilities() -> None:
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    call("capget", header, sets)
    # The effective, permitted and inheritable sets: their low halves, and then their high ones.
    for place in range(6):
        sets[place] &= ~(DROPPED_CAPABILITIES >> 32 * (place // 3))
    call("capset", header, sets)


def main(line: int) -> None:
    os.set_inheritable(line, False)
    with open(line, "rb", closefd=False) as file:
        plan = marshal.load(file)
    try:
        call("prctl", NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        if plan["user_namespace"]:
            enter_user_namespace()
        if plan["mounts"]:
            hide_with_mounts(*plan["mounts"])
        if plan["allowed"]:
            allow_only(plan["allowed"])
        drop_capabilities()
        # Only now, so that the way up from the folder leads through the new mounts.
        os.chdir(plan["folder"])
        # Python ignores these, and the command would inherit that.
        for number in (SIGPIPE, SIGXFSZ):
            libc.signal(number, None)
        if plan["command"]:
            become(plan["command"], plan["environment"])
    except (OSError, ValueError) as error:
        cause = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) else str(error)
        os.write(line, cause.encode(errors="replace"))
        sys.exit(1)


def become(command: list[str], environment: dict[str, str]) -> None:
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        error.filename = command[0]
        raise


if __name__ == "__main__":
    main(int(sys.argv[1]))
