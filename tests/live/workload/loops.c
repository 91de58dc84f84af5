// SPDX-License-Identifier: MIT
/* Tight loops of the events that tracers follow, timed for the benchmarks. */
#include "workload.h"

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define BATCH 1024
#define SLICE_NS 5000000
#define MESSAGE_BYTES 64

static void fault_and_free(void)
{
	static char *region;

	if (!region)
		region = workload_map(BATCH * PAGE_BYTES, MAP_PRIVATE, -1);
	workload_touch(region, BATCH * PAGE_BYTES);
	workload_check(madvise(region, BATCH * PAGE_BYTES, MADV_DONTNEED) == 0, "MADV_DONTNEED");
}

static void open_and_close(void)
{
	for (int i = 0; i < BATCH; i++)
		workload_check(close(open("/dev/null", O_RDONLY)) == 0, "/dev/null");
}

static void send_and_receive(void)
{
	static int ends[2] = { -1, -1 };
	char message[MESSAGE_BYTES] = "";

	if (ends[0] < 0)
		workload_check(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0, "socketpair");
	for (int i = 0; i < BATCH; i++)
		workload_check(write(ends[0], message, sizeof(message)) == sizeof(message) &&
				       read(ends[1], message, sizeof(message)) == sizeof(message),
			       "a message");
}

static void call_getppid(void)
{
	for (int i = 0; i < BATCH; i++)
		syscall(SYS_getppid);
}

static uint64_t cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	workload_check(sched_setaffinity(0, sizeof(cpus), &cpus) == 0, "sched_setaffinity");
}

static _Noreturn void time_slices(void (*run_batch)(void))
{
	stay_on_this_cpu();
	run_batch();
	for (;;) {
		uint64_t start_ns, spent_ns, count = 0;

		workload_pause();
		start_ns = cpu_time_ns();
		do {
			run_batch();
			count += BATCH;
			spent_ns = cpu_time_ns() - start_ns;
		} while (spent_ns < SLICE_NS);
		workload_note("picoseconds", spent_ns * 1000 / count);
	}
}

/* loop NAME: each step runs it for a few milliseconds, and notes the CPU time of one pass. */
WORKLOAD(loop)
{
	static const struct {
		const char *name;
		void (*run_batch)(void);
	} loops[] = {
		{ "fault", fault_and_free },
		{ "open", open_and_close },
		{ "message", send_and_receive },
		{ "getppid", call_getppid },
	};

	for (size_t i = 0; argv[0] && i < sizeof(loops) / sizeof(loops[0]); i++)
		if (strcmp(argv[0], loops[i].name) == 0)
			time_slices(loops[i].run_batch);
	errx(2, "expected the name of a loop");
}
