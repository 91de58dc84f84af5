// SPDX-License-Identifier: MIT
/* Parses what dump_header(), dump_oom_victim() and __oom_kill_process() print. */
#include "kernel/proc/kill_log.h"

#include <fcntl.h>
#include <syslog.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "kernel/proc/host.h"

#define RECORD_BYTES 8192
#define STATISTICS "Memory cgroup stats for " /* then its path, and a colon */
#define KILLED ": Killed process "
/* No message ends the kills of a group, but they follow one another closely. */
#define GROUP_GAP_NS (NS_PER_S / 2)

/* The text between two marks, or NULL. */
static const char *between(struct names *names, const char *text, const char *from, const char *to)
{
	const char *start = strstr(text, from);
	const char *end = start ? strstr(start += strlen(from), to) : NULL;

	return end ? names_format(names, "%.*s", (int)(end - start), start) : NULL;
}

static int64_t kilobytes_after(const char *text, const char *mark)
{
	const char *at = strstr(text, mark);
	const int64_t value = at ? strtoll(at + strlen(mark), NULL, 10) : -1;

	return value >= 0 && value < INT64_C(1) << 46 ? value << 10 : UNKNOWN;
}

void kill_log_begin(struct kill_log *log)
{
	names_free(&log->names);
	log->names = (struct names){ 0 };
	log->group_until_ns = 0;
	log->pending =
		(struct memory_event){ .limit = UNKNOWN, .limit_usage = UNKNOWN, .pid = UNKNOWN };
}

static void parse_summary(struct kill_log *log, const char *text)
{
	static const char *const constraints[][2] = {
		{ "NONE,", CONSTRAINT_MACHINE },
		{ "CPUSET,", CONSTRAINT_CPUSET },
		{ "MEMORY_POLICY,", CONSTRAINT_POLICY },
		{ "MEMCG,", CONSTRAINT_CGROUP },
	};
	const char *pid = strstr(text, ",pid=");
	struct memory_event *event = &log->pending;

	for (size_t i = 0; i < ARRAY_SIZE(constraints); i++)
		if (strncmp(text, constraints[i][0], strlen(constraints[i][0])) == 0)
			event->constraint = constraints[i][1];
	event->pid = pid ? strtoll(pid + strlen(",pid="), NULL, 10) : UNKNOWN;
	event->cgroup = between(&log->names, text, ",task_memcg=", ",task=");
	event->limit_cgroup = between(&log->names, text, ",oom_memcg=", ",task_memcg=");
	if (event_has_constraint(event, CONSTRAINT_POLICY))
		event->nodes = between(&log->names, text, ",nodemask=", ",cpuset=");
	if (event_has_constraint(event, CONSTRAINT_CPUSET))
		event->nodes = between(&log->names, text, ",mems_allowed=", ",global_oom");
}

/* Those that only went with their group go first, so that the chosen one stays. */
static void make_room(struct snapshot *snapshot)
{
	struct memory_event *events = snapshot->events.items;
	size_t dropped = 0;

	if (snapshot->events.count < KILL_LOG_EVENTS_MAX)
		return;
	for (size_t i = snapshot->events.count; i--;)
		dropped = events[i].with_group ? i : dropped;
	snapshot->events.count--;
	memmove(events + dropped, events + dropped + 1,
		(snapshot->events.count - dropped) * sizeof(*events));
}

/* The kill before this message was the chosen one, whatever it seemed to be. */
static void begin_group(struct kill_log *log, int64_t time_ns)
{
	struct snapshot *snapshot = log->snapshot;

	if (snapshot->events.count)
		snapshot->events.items[snapshot->events.count - 1].with_group = false;
	log->chosen_pid = log->last_pid;
	log->group_until_ns = time_ns + GROUP_GAP_NS;
}

static int add_kill(struct kill_log *log, const char *text, int64_t time_ns)
{
	struct snapshot *snapshot = log->snapshot;
	const int64_t pid = strtoll(text, NULL, 10);
	const struct memory_event *dump = &log->pending;
	const bool with_group = time_ns < log->group_until_ns && pid != dump->pid;
	const char *uid = strstr(text, ", UID:");
	struct names *names = &snapshot->names;
	struct memory_event *event;

	/* The chosen one is logged again with its group. */
	if (time_ns < log->group_until_ns && pid == log->chosen_pid)
		return 0;
	if (with_group)
		log->group_until_ns = time_ns + GROUP_GAP_NS;
	log->last_pid = pid;
	make_room(snapshot);
	event = events_add(&snapshot->events.any, names, EVENT_OOM_KILL, time_ns);
	if (!event)
		return -ENOMEM;
	event->pid = log->shares_our_pids ? pid : UNKNOWN;
	event->comm = between(names, text, " (", ") total-vm:");
	event->uid = uid ? (int64_t)(uint32_t)strtoull(uid + strlen(", UID:"), NULL, 10) : UNKNOWN;
	event->with_group = with_group;
	event->anon = kilobytes_after(text, ", anon-rss:");
	event->file = kilobytes_after(text, ", file-rss:");
	event->shmem = kilobytes_after(text, ", shmem-rss:");
	event->resident = value_add(event->anon, value_add(event->file, event->shmem));
	if (dump->pid != pid || !dump->constraint)
		return 0;
	event->constraint = dump->constraint;
	event->asker_comm = names_add(names, dump->asker_comm);
	event->cgroup = names_add(names, dump->cgroup);
	event->limit_cgroup = names_add(names, dump->limit_cgroup);
	event->nodes = names_add(names, dump->nodes);
	event->limit = dump->limit;
	event->limit_usage = dump->limit_usage;
	return 0;
}

static const char *after(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

int kill_log_take(struct kill_log *log, const char *text, int64_t uptime_ns)
{
	if (strstr(text, " invoked oom-killer: gfp_mask=")) {
		kill_log_begin(log);
		log->pending.asker_comm = between(&log->names, text, "", " invoked oom-killer");
		/* The SysRq key kills with nothing having run out. */
		log->by_hand = strstr(text, ", order=-1,");
	} else if (after(text, "memory: usage ")) {
		log->pending.limit_usage = kilobytes_after(text, "usage ");
		log->pending.limit = kilobytes_after(text, ", limit ");
	} else if (after(text, STATISTICS)) {
		/* Before a panic, only this names the cgroup. */
		log->pending.limit_cgroup =
			names_format(&log->names, "%.*s",
				     (int)MAX(strcspn(text + strlen(STATISTICS), "\n"), 1) - 1,
				     text + strlen(STATISTICS));
	} else if (after(text, "oom-kill:constraint=CONSTRAINT_") && !log->by_hand) {
		parse_summary(log, after(text, "oom-kill:constraint=CONSTRAINT_"));
	} else if (after(text, "Tasks in ") && strstr(text, "memory.oom.group")) {
		begin_group(log, log->boot_ns + uptime_ns);
	} else if (strstr(text, KILLED) && strcasestr(text, "out of memory")) {
		return add_kill(log, strstr(text, KILLED) + strlen(KILLED),
				log->boot_ns + uptime_ns);
	}
	return 0;
}

int kill_log_parse(struct kill_log *log, char *record)
{
	const char *priority = strsep(&record, ","), *sequence = strsep(&record, ",");
	const char *microseconds = strsep(&record, ";"), *text = strsep(&record, "\n");

	/* What programs write to the log has another facility. */
	if (!sequence || !text || LOG_FAC(strtol(priority, NULL, 10)))
		return 0;
	return kill_log_take(log, text, strtoll(microseconds, NULL, 10) * 1000);
}

int kill_log_read(struct snapshot *snapshot)
{
	AUTO(fd_close) int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct kill_log log = {
		.snapshot = snapshot,
		.boot_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_MONOTONIC),
		.shares_our_pids = host_in_initial_namespace(NAMESPACE_PID),
	};
	char record[RECORD_BYTES];
	ssize_t bytes;
	int err = 0;

	kill_log_begin(&log);
	/* EPIPE says that records were overwritten, and that the next read goes on after them. */
	while (!err &&
	       ((bytes = read(fd, record, sizeof(record) - 1)) > 0 || (bytes && errno == EPIPE))) {
		record[MAX(bytes, 0)] = '\0';
		err = kill_log_parse(&log, record);
	}
	names_free(&log.names);
	return err;
}
