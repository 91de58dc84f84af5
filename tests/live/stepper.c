// SPDX-License-Identifier: MIT
/*
 * stepper SOCKET COMMAND...
 * Holds the command whenever it is about to give memory back or to open /proc/meminfo: it
 * connects to the Unix socket, and lets the command go on once that connection is closed.
 */
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEMINFO "/proc/meminfo"

static bool names_meminfo(pid_t pid, uint64_t address)
{
	char path[sizeof(MEMINFO)] = { 0 };
	const struct iovec ours = { path, sizeof(path) };
	const struct iovec theirs = { (void *)address, sizeof(path) };

	return process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == sizeof(path) &&
	       !memcmp(path, MEMINFO, sizeof(path));
}

static bool must_wait(pid_t pid)
{
	struct __ptrace_syscall_info call;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) < 0)
		err(1, "cannot read the system call");
	if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
		return false;
	switch (call.entry.nr) {
	case SYS_brk:
	case SYS_madvise:
	case SYS_mremap:
	case SYS_munmap:
	case SYS_exit_group:
		return true;
	case SYS_openat:
		return names_meminfo(pid, call.entry.args[1]);
	default:
		return false;
	}
}

static void wait_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int gate = socket(AF_UNIX, SOCK_STREAM, 0);
	char none;

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (gate < 0 || connect(gate, (struct sockaddr *)&address, sizeof(address)) ||
	    read(gate, &none, 1))
		err(1, "%s", path);
	close(gate);
}

static int follow(pid_t pid, const char *path)
{
	const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;
	int status;

	/* The first stop is at exec. */
	if (waitpid(pid, &status, 0) < 0 || ptrace(PTRACE_SETOPTIONS, pid, 0L, options))
		err(1, "cannot trace the command");
	for (long pending = 0;;) {
		if (ptrace(PTRACE_SYSCALL, pid, 0L, pending) || waitpid(pid, &status, 0) < 0)
			err(1, "cannot follow the command");
		if (!WIFSTOPPED(status))
			return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		pending = WSTOPSIG(status) == (SIGTRAP | 0x80) ? 0 : WSTOPSIG(status);
		if (!pending && must_wait(pid))
			wait_at(path);
	}
}

int main(int argc, char **argv)
{
	pid_t pid;

	if (argc < 3)
		errx(2, "usage: stepper SOCKET COMMAND...");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid)
		return follow(pid, argv[1]);
	if (!ptrace(PTRACE_TRACEME, 0, 0L, 0L))
		execv(argv[2], &argv[2]);
	err(1, "%s", argv[2]);
}
