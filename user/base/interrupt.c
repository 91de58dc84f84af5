// SPDX-License-Identifier: MIT
/* Waiting for a signal without a handler. */
#include "base/interrupt.h"

#include <errno.h>
#include <sys/signalfd.h>

#include "base/clock.h"

static sigset_t ending_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	return signals;
}

void interrupt_hold(struct interrupt *interrupt)
{
	const sigset_t signals = ending_signals();

	interrupt->held = sigprocmask(SIG_BLOCK, &signals, &interrupt->previous_mask) == 0;
}

bool interrupt_wait(int64_t ns)
{
	const sigset_t signals = ending_signals();
	const int64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);

	/* Being stopped and continued ends sigtimedwait() early. */
	for (int64_t left_ns = ns; left_ns >= 0;
	     left_ns = ns - (clock_now_ns(CLOCK_MONOTONIC) - start_ns)) {
		const struct timespec timeout = { left_ns / NS_PER_S, left_ns % NS_PER_S };

		if (sigtimedwait(&signals, NULL, &timeout) > 0)
			return true;
		if (errno != EINTR)
			break;
	}
	return false;
}

int interrupt_open_fd(void)
{
	const sigset_t signals = ending_signals();
	const int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

void interrupt_release(struct interrupt *interrupt)
{
	if (!interrupt->held)
		return;
	while (interrupt_wait(0))
		continue;
	(void)sigprocmask(SIG_SETMASK, &interrupt->previous_mask, NULL);
	interrupt->held = false;
}
