// SPDX-License-Identifier: MIT
/* Starts, releases and ends the traced command. */
#include "cli/commands/leaks_child.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"

#define GRACE_MS 2000

/* By system call, since libc refuses the two signals that it keeps, which can be ignored too. */
static void reset_signals(void)
{
	static const struct sigaction by_default; /* zeroes mean that in the kernel's layout too */
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		(void)syscall(SYS_rt_sigaction, number, &by_default, NULL, sizeof(uint64_t));
	sigemptyset(&none);
	(void)sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Our own file descriptors all close on exec. If we end first, the read fails and nothing is run.
 */
__attribute__((noreturn)) static void become_command(int channel, char *const *argv, bool to_stderr)
{
	char go;
	int err;

	if (read(channel, &go, sizeof(go)) != sizeof(go))
		_exit(EXIT_FAILURE);
	reset_signals();
	if (!to_stderr || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		execvp(argv[0], argv);
	err = -errno;
	(void)send(channel, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

int child_start(struct child *child, char *const *argv, bool to_stderr)
{
	AUTO(fd_close) int its_channel = -1;
	int ends[2];
	pid_t pid;

	text_valid(argv[0], child->name, sizeof(child->name));
	/* Were it inherited as ignored, the exit status would be thrown away. */
	(void)signal(SIGCHLD, SIG_DFL);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return log_errno(-errno, "cannot run %s", child->name);
	child->channel = ends[0];
	its_channel = ends[1];
	pid = fork();
	if (pid < 0)
		return log_errno(-errno, "cannot run %s", child->name);
	if (!pid) {
		fd_close(&child->channel);
		become_command(its_channel, argv, to_stderr);
	}
	child->outcome = (struct command_outcome){ child->name, pid, UNKNOWN, UNKNOWN };
	child->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	return child->pidfd < 0 ? log_errno(-errno, "cannot watch %s", child->name) : 0;
}

int child_release(struct child *child)
{
	int err = 0;

	/* A successful exec closes the other end, and leaves `err` alone. */
	if (send(child->channel, "", 1, MSG_NOSIGNAL) < 0 ||
	    recv(child->channel, &err, sizeof(err), 0) < 0)
		err = -errno;
	fd_close(&child->channel);
	return err ? log_errno(err, "cannot run %s", child->name) : 0;
}

void child_check(struct child *child)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, child->outcome.pid, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid)
		return;
	if (info.si_code == CLD_EXITED)
		child->outcome.exit_status = info.si_status;
	else
		child->outcome.signal = info.si_status;
}

void child_end(struct child *child)
{
	struct pollfd ended = { .fd = child->pidfd, .events = POLLIN };
	const pid_t pid = (pid_t)child->outcome.pid;

	fd_close(&child->channel);
	if (child->pidfd < 0)
		return;
	(void)kill(pid, SIGTERM);
	(void)poll(&ended, 1, GRACE_MS);
	if (!waitpid(pid, NULL, WNOHANG))
		log_message("%s (%d) has not ended on SIGTERM, and is left running", child->name,
			    pid);
	fd_close(&child->pidfd);
}
