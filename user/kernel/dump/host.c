// SPDX-License-Identifier: MIT
/* Who the dumped machine was, when it stopped, and which limits were set. */
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "kernel/dump/facts.h"
#include "survey/tunables.h"

#define PAGE ((int64_t)PAGE_BYTES)
#define UTS_BYTES 65
#define UUID_BYTES 16
#define SECONDS_MAX (INT64_C(1) << 33)

/* Until Linux 6.13 the timekeeper's container has no name, and its twin is a plain variable. */
static uint64_t find_timekeeper(struct dump *dump)
{
	if (!has_field(&dump->reader, "tk_data.timekeeper"))
		return dump_symbol(dump, "shadow_timekeeper");
	return field_address(&dump->reader,
			     dump_symbol(dump, "tk_core") ?: dump_symbol(dump, "timekeeper_data"),
			     "tk_data.timekeeper");
}

/* As of the last tick. */
static int64_t read_clock(struct dump *dump, const char *seconds_path, int64_t offset_ns)
{
	struct reader *reader = &dump->reader;
	const uint64_t keeper = find_timekeeper(dump);
	const int64_t seconds = dump_figure(dump, keeper, seconds_path);
	const uint64_t ns = read_field(reader, keeper, "timekeeper.tkr_mono.xtime_nsec") >>
			    read_field(reader, keeper, "timekeeper.tkr_mono.shift") % 64;

	if (seconds < 0 || seconds > SECONDS_MAX)
		return UNKNOWN;
	return seconds * NS_PER_S + (int64_t)((ns + offset_ns) % NS_PER_S);
}

int64_t dump_uptime_ns(struct dump *dump)
{
	return read_clock(dump, "timekeeper.ktime_sec",
			  MAX(dump_figure(dump, find_timekeeper(dump),
					  "timekeeper.wall_to_monotonic.tv_nsec"),
			      0));
}

static int read_time(struct dump *dump, struct snapshot *snapshot)
{
	const uint64_t crashed = dump_pages_number(dump->memory.pages, "CRASHTIME");
	struct stat file;

	snapshot->time_ns = read_clock(dump, "timekeeper.xtime_sec", 0);
	if (snapshot->time_ns == UNKNOWN && crashed && crashed <= SECONDS_MAX)
		snapshot->time_ns = (int64_t)crashed * NS_PER_S;
	if (snapshot->time_ns != UNKNOWN)
		return 0;
	snapshot->time_ns = stat(dump->path, &file) ? 0 : MAX(file.st_mtime, 0) * NS_PER_S;
	return snapshot_add_blind_spot(
		snapshot, "The dumped kernel's clock was not found: the time is that of the file.");
}

/* The kernel makes it up when it is first read, so it may be all zeros. */
static const char *read_boot_id(struct dump *dump, struct names *names)
{
	uint8_t id[UUID_BYTES];
	char text[3 * UUID_BYTES], *end = text;

	read_bytes(&dump->reader, dump_symbol(dump, "sysctl_bootid"), id, sizeof(id));
	for (size_t i = 0; i < sizeof(id); i++)
		end += sprintf(end, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", id[i]);
	return id[8] ? names_add(names, text) : NULL;
}

static const char *read_name(struct dump *dump, const char *path, struct names *names)
{
	const uint64_t uts = dump_pages_number(dump->memory.pages, "SYMBOL(init_uts_ns)");
	char name[UTS_BYTES];

	read_string(&dump->reader, field_address(&dump->reader, uts, path), name, sizeof(name));
	return *name ? names_add(names, name) : NULL;
}

static int add_huge_pages(const struct huge_pool *pool, void *bytes)
{
	return value_tally(bytes, pool->pages, pool->page_bytes) ? 0 : -ERANGE;
}

/* As vm_commit_limit(). */
static int64_t commit_limit(struct dump *dump, const struct system *system)
{
	const int64_t fixed = value_product(dump_long(dump, "sysctl_overcommit_kbytes"), 1024);
	int64_t huge = 0, hundredths;

	if (fixed)
		return value_add(fixed, system->swap_total);
	if (dump_each_huge_pool(dump, add_huge_pages, &huge))
		return UNKNOWN;
	hundredths = value_product(value_subtract(system->mem_total, huge),
				   dump_int(dump, "sysctl_overcommit_ratio"));
	return hundredths == UNKNOWN ? UNKNOWN : value_add(hundredths / 100, system->swap_total);
}

static void read_commit(struct dump *dump, const struct tasks *tasks,
			const struct snapshot *snapshot, struct tunables *out)
{
	const uint64_t committed = dump_symbol(dump, "vm_committed_as");

	if (dump_int(dump, "sysctl_overcommit_memory") != OVERCOMMIT_NEVER)
		return;
	out->committed = value_product(dump_figure(dump, committed, "percpu_counter.count"), PAGE);
	out->commit_limit = commit_limit(dump, &snapshot->system);
	ARRAY_FOR_EACH(task, &tasks->list) {
		const int64_t bytes =
			value_product(value_add(dump_figure(dump, task->mm, "mm_struct.data_vm"),
						dump_figure(dump, task->mm, "mm_struct.stack_vm")),
				      PAGE);

		if (bytes > out->largest_commitment && snapshot_process(snapshot, task->pid)) {
			out->largest_committer = snapshot_process(snapshot, task->pid);
			out->largest_commitment = bytes;
		}
	}
}

static struct socket_memory read_sockets(struct dump *dump, const char *name)
{
	struct reader *reader = &dump->reader;
	const uint64_t protocol = dump_symbol(dump, name);
	const uint64_t bounds = read_field(reader, protocol, "proto.sysctl_mem");
	const uint64_t used = read_field(reader, protocol, "proto.memory_allocated");

	return (struct socket_memory){
		.used = used ? value_product(MAX((int64_t)read_word(reader, used), 0), PAGE) :
			       UNKNOWN,
		.pressure = value_product((int64_t)read_slot(reader, bounds, 1), PAGE),
		.most = value_product((int64_t)read_slot(reader, bounds, 2), PAGE),
	};
}

int dump_describe_host(struct dump *dump, const struct tasks *tasks, int64_t crash_kernel,
		       struct snapshot *snapshot)
{
	struct tunables tunables = {
		.installed = UNKNOWN,
		.crash_kernel = crash_kernel,
		.min_free = value_product(dump_int(dump, "min_free_kbytes"), 1024),
		.max_map_count = dump_int(dump, "sysctl_max_map_count"),
		.committed = UNKNOWN,
		.tcp = read_sockets(dump, "tcp_prot"),
		.udp = read_sockets(dump, "udp_prot"),
	};
	int err;

	snapshot->page_size = PAGE;
	snapshot->host = read_name(dump, "uts_namespace.name.nodename", &snapshot->names);
	snapshot->kernel_release = read_name(dump, "uts_namespace.name.release", &snapshot->names);
	snapshot->boot_id = read_boot_id(dump, &snapshot->names);
	read_commit(dump, tasks, snapshot, &tunables);
	err = read_time(dump, snapshot) ?: tunables_apply(&tunables, snapshot);
	return err ? log_errno(err, "cannot describe the dumped machine") : 0;
}
