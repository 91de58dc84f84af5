// SPDX-License-Identifier: MIT
/* Waits for the interval, a signal, memory pressure, a cgroup near its limit or an OOM kill. */
#include "cli/commands/record_triggers.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/interrupt.h"
#include "base/minmax.h"
#include "kernel/proc/counters.h"
#include "kernel/proc/pressure.h"
#include "base/value.h"

/* Read and not registered for, as the AppArmor profiles of containers forbid writing there. */
#define PRESSURE_CHECK_NS NS_PER_S
#define PRESSURE_WINDOW_NS (2 * PRESSURE_CHECK_NS)
#define STALLED_ONE_IN 10

/* A census must not add much to the trouble that it records. */
#define PRESSURE_GAP_NS (30 * NS_PER_S)
#define OOM_GAP_NS (10 * NS_PER_S)
#define LIMIT_GAP_NS (10 * NS_PER_S)

#define LIMIT_CHECK_NS (100 * NS_PER_MS)

/* The kernel's counter needs no tracer, and covers every cgroup. */
#define OOM_CHECK_NS NS_PER_S

enum source {
	SOURCE_INTERRUPT,
	SOURCE_REQUEST,
	SOURCES
};

struct stall {
	int64_t time_ns;
	int64_t total_us;
};

/* Times are on CLOCK_MONOTONIC. */
struct triggers {
	struct pollfd fds[SOURCES];
	int64_t interval_ns;
	int64_t duration_ns;
	int64_t end_ns; /* 0 before the first wait */
	int64_t interval_due_ns;
	int64_t pressure_allowed_ns;
	int64_t pressure_check_due_ns;
	struct stall stalls[2]; /* of the last two checks, the older first */
	int64_t oom_check_due_ns;
	int64_t oom_kills;
	const uint32_t *limits_neared;
	uint32_t limits_seen;
	bool ending;
	int64_t limit_check_due_ns;
};

const char *trigger_name(enum trigger trigger)
{
	static const char *const names[] = {
		[TRIGGER_INTERVAL] = "interval", [TRIGGER_SIGNAL] = "signal",
		[TRIGGER_PRESSURE] = "pressure", [TRIGGER_LIMIT] = "limit",
		[TRIGGER_OOM] = "oom",
	};

	return names[trigger];
}

static bool saw_oom_kill(struct triggers *triggers)
{
	const int64_t kills = counters_oom_kills("/proc");

	if (kills == UNKNOWN || kills <= triggers->oom_kills)
		return false;
	triggers->oom_kills = kills;
	return true;
}

static void watch_pressure(struct triggers *triggers, int64_t now_ns)
{
	const struct stall now = { now_ns, pressure_read("/proc").some_total_us };

	triggers->stalls[0] = triggers->stalls[1] = now;
	triggers->pressure_check_due_ns = now.total_us == UNKNOWN ? INT64_MAX : 0;
	if (now.total_us == UNKNOWN)
		log_message(
			"memory pressure will start no report, as /proc/pressure/memory cannot be read; boot with psi=1");
}

int triggers_open(int64_t interval_ns, int64_t duration_ns, struct triggers **out)
{
	AUTO(triggers_close) struct triggers *triggers = calloc(1, sizeof(*triggers));
	sigset_t request;

	if (!triggers)
		return log_errno(-ENOMEM, "cannot start");
	triggers->interval_ns = interval_ns;
	triggers->duration_ns = duration_ns;
	triggers->limit_check_due_ns = INT64_MAX;
	sigemptyset(&request);
	sigaddset(&request, SIGUSR1);
	(void)sigprocmask(SIG_BLOCK, &request, NULL);
	triggers->fds[SOURCE_INTERRUPT] = (struct pollfd){ interrupt_open_fd(), POLLIN, 0 };
	triggers->fds[SOURCE_REQUEST] =
		(struct pollfd){ signalfd(-1, &request, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN, 0 };
	if (triggers->fds[SOURCE_INTERRUPT].fd < 0 || triggers->fds[SOURCE_REQUEST].fd < 0)
		return log_errno(-errno, "cannot wait for signals");
	*out = MOVE(triggers);
	return 0;
}

void triggers_close(struct triggers **triggers)
{
	for (enum source source = 0; *triggers && source < SOURCES; source++)
		fd_close(&(*triggers)->fds[source].fd);
	memory_free(triggers);
}

void triggers_watch_limits(struct triggers *triggers, const uint32_t *counter)
{
	triggers->limits_neared = counter;
	triggers->limit_check_due_ns = counter ? 0 : INT64_MAX;
}

static int64_t later(int64_t time_ns, int64_t by_ns)
{
	return time_ns + MIN(by_ns, INT64_MAX - time_ns);
}

static void start(struct triggers *triggers)
{
	const int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	triggers->end_ns = later(now_ns, triggers->duration_ns ?: INT64_MAX);
	triggers->interval_due_ns = later(now_ns, triggers->interval_ns);
	(void)saw_oom_kill(triggers);
	watch_pressure(triggers, now_ns);
}

static bool oom_is_due(struct triggers *triggers, int64_t now_ns)
{
	bool killed;

	if (now_ns < triggers->oom_check_due_ns)
		return false;
	killed = saw_oom_kill(triggers);
	triggers->oom_check_due_ns = now_ns + (killed ? OOM_GAP_NS : OOM_CHECK_NS);
	return killed;
}

static bool limit_is_due(struct triggers *triggers, int64_t now_ns)
{
	const uint32_t before = triggers->limits_seen;

	if (now_ns < triggers->limit_check_due_ns)
		return false;
	triggers->limits_seen = __atomic_load_n(triggers->limits_neared, __ATOMIC_RELAXED);
	triggers->limit_check_due_ns =
		now_ns + (triggers->limits_seen != before ? LIMIT_GAP_NS : LIMIT_CHECK_NS);
	return triggers->limits_seen != before;
}

/* A kill that is still waiting for its snapshot gets it before the run ends. */
static enum trigger end_by(struct triggers *triggers, enum trigger reason)
{
	if (triggers->ending)
		return reason;
	triggers->ending = true;
	return saw_oom_kill(triggers) ? TRIGGER_OOM : reason;
}

static bool pressure_is_due(struct triggers *triggers, int64_t now_ns)
{
	const struct stall before = triggers->stalls[0];
	struct stall now = { .time_ns = now_ns };

	if (now_ns < triggers->pressure_check_due_ns)
		return false;
	now.total_us = pressure_read("/proc").some_total_us;
	triggers->pressure_check_due_ns = now_ns + PRESSURE_CHECK_NS;
	if (now.total_us == UNKNOWN)
		return false;
	triggers->stalls[0] = triggers->stalls[1];
	triggers->stalls[1] = now;
	if (now_ns < triggers->pressure_allowed_ns ||
	    now.total_us - before.total_us <
		    MAX(now_ns - before.time_ns, PRESSURE_WINDOW_NS) / NS_PER_US / STALLED_ONE_IN)
		return false;
	triggers->pressure_allowed_ns = now_ns + PRESSURE_GAP_NS;
	return true;
}

/* Keeps to the beat, and skips the turns that a slow report has missed. */
static bool interval_is_due(struct triggers *triggers, int64_t now_ns)
{
	const int64_t late_ns = now_ns - triggers->interval_due_ns;

	if (late_ns >= 0)
		triggers->interval_due_ns =
			later(now_ns - late_ns % triggers->interval_ns, triggers->interval_ns);
	return late_ns >= 0;
}

int triggers_wait(struct triggers *triggers)
{
	if (!triggers->end_ns) {
		start(triggers);
		return TRIGGER_INTERVAL;
	}
	for (;;) {
		const int64_t due_ns =
			MIN(MIN(MIN(triggers->interval_due_ns, triggers->end_ns),
				triggers->pressure_check_due_ns),
			    MIN(triggers->oom_check_due_ns, triggers->limit_check_due_ns));
		int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
		const struct timespec timeout = clock_timespec(MAX(due_ns - now_ns, 0));
		struct signalfd_siginfo request;

		if (ppoll(triggers->fds, SOURCES, &timeout, NULL) < 0 && errno != EINTR)
			return log_errno(-errno, "cannot wait for the next report");
		now_ns = clock_now_ns(CLOCK_MONOTONIC);
		if (triggers->fds[SOURCE_INTERRUPT].revents)
			return end_by(triggers, TRIGGER_INTERRUPT);
		if (now_ns >= triggers->end_ns)
			return end_by(triggers, TRIGGER_TIME_IS_UP);
		if (pressure_is_due(triggers, now_ns))
			return TRIGGER_PRESSURE;
		if (oom_is_due(triggers, now_ns))
			return TRIGGER_OOM;
		if (limit_is_due(triggers, now_ns))
			return TRIGGER_LIMIT;
		if (read(triggers->fds[SOURCE_REQUEST].fd, &request, sizeof(request)) > 0)
			return TRIGGER_SIGNAL;
		if (interval_is_due(triggers, now_ns))
			return TRIGGER_INTERVAL;
	}
}
