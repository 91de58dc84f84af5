// SPDX-License-Identifier: MIT
/* One event a CPU. With a period of 1 the kernel reports every fault, and never throttles. */
#include "kernel/trace/fault_events.h"

#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/proc/textfile.h"

static int open_event(int cpu)
{
	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.exclude_kernel = true,
	};

	return (int)syscall(SYS_perf_event_open, &event, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int fault_events_open(struct fault_events *events, int program)
{
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return log_errno(cpus, "cannot count the CPUs");
	for (int cpu = 0; cpu < cpus; cpu++) {
		int *event = ARRAY_PUSH(&events->of_cpu);

		if (!event)
			return log_errno(-ENOMEM, "cannot start tracing");
		*event = open_event(cpu);
		if (*event < 0 ? errno != ENODEV : ioctl(*event, PERF_EVENT_IOC_SET_BPF, program))
			return log_errno(
				-errno,
				"cannot count page faults with perf_event_open; --trace mmap,pages,slab does without");
	}
	return 0;
}

void fault_events_close(struct fault_events *events)
{
	ARRAY_FOR_EACH(event, &events->of_cpu)
		fd_close(event);
	ARRAY_FREE(&events->of_cpu);
}

static uint64_t time_enabled(int event)
{
	uint64_t count_and_time[2] = { 0 };

	return read(event, count_and_time, sizeof(count_and_time)) < 0 ? 0 : count_and_time[1];
}

bool fault_events_missed_a_cpu(const struct fault_events *events)
{
	for (size_t cpu = 0; cpu < events->of_cpu.count; cpu++) {
		int event = events->of_cpu.items[cpu];
		uint64_t before = time_enabled(event);

		/* Going offline ends an event for good, and its clock stands still. */
		if (time_enabled(event) == before &&
		    textfile_number("/sys/devices/system/cpu/cpu%zu/online", cpu) == 1)
			return true;
	}
	return false;
}
