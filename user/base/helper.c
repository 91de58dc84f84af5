// SPDX-License-Identifier: MIT
/* Tells a helper that hangs from a busy one by its CPU time. */
#include "base/helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/minmax.h"

#define STANDSTILL_MS 2000
#define LOOK_MS 250
#define ANSWER_MS 60000
#define STOP_MS 20

/* Standard output too: a reader must see its end while we hang. */
static void close_all_but(int socket, const int *kept, size_t kept_count)
{
	int highest = socket;

	for (size_t i = 0; i < kept_count; i++)
		highest = MAX(highest, kept[i]);
	for (int fd = 0; fd < highest; fd++) {
		bool keep = fd == socket;

		for (size_t i = 0; i < kept_count; i++)
			keep |= fd == kept[i];
		if (!keep)
			close(fd);
	}
	closefrom(highest + 1);
}

int helper_start(struct helper *helper, void (*serve)(int socket, void *context), void *context,
		 const int *kept, size_t kept_count)
{
	AUTO(fd_close) int its_end = -1;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	its_end = ends[1];
	pid = fork();
	if (pid < 0) {
		const int err = -errno;

		close(ends[0]);
		return err;
	}
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_DUMPABLE, 0);
		close_all_but(its_end, kept, kept_count);
		serve(its_end, context);
		_exit(EXIT_SUCCESS);
	}
	*helper = (struct helper){ pid, ends[0] };
	return 0;
}

static bool await_answer(const struct helper *helper)
{
	struct pollfd answer = { .fd = helper->socket, .events = POLLIN };
	int64_t used_ns = 0;
	clockid_t clock;

	if (clock_getcpuclockid(helper->pid, &clock))
		return true;
	for (int ms = 0, still_ms = 0; ms < ANSWER_MS && still_ms < STANDSTILL_MS; ms += LOOK_MS) {
		const int64_t before_ns = used_ns;

		if (poll(&answer, 1, LOOK_MS) > 0)
			return true;
		used_ns = clock_now_ns(clock);
		still_ms = used_ns == before_ns ? still_ms + LOOK_MS : 0;
	}
	return false;
}

ssize_t helper_ask(struct helper *helper, const void *request, size_t request_bytes, void *answer,
		   size_t answer_bytes)
{
	ssize_t got = -EPIPE;

	if (send(helper->socket, request, request_bytes, MSG_NOSIGNAL) > 0) {
		if (await_answer(helper))
			got = recv(helper->socket, answer, answer_bytes, 0);
		else
			got = -ETIMEDOUT;
	}
	if (got > 0)
		return got;
	helper_stop(helper);
	return got == -ETIMEDOUT ? got : -EPIPE;
}

void helper_stop(struct helper *helper)
{
	if (!helper->pid)
		return;
	kill(helper->pid, SIGKILL);
	for (int ms = 0; ms < STOP_MS && !waitpid(helper->pid, NULL, WNOHANG); ms++)
		clock_pause(NS_PER_MS);
	close(helper->socket);
	*helper = (struct helper){ 0 };
}
