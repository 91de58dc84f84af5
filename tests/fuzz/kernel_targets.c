// SPDX-License-Identifier: MIT
/* The text files of /proc, /sys and cgroupfs. An input holds several, each after "==> PATH". */
#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/allocators.h"
#include "kernel/cgroup/cgroup_mount.h"
#include "kernel/cgroup/cgroups.h"
#include "kernel/proc/counters.h"
#include "kernel/proc/pressure.h"
#include "kernel/proc/footprint.h"
#include "kernel/cgroup/headroom.h"
#include "kernel/proc/ram.h"
#include "kernel/proc/report/report.h"
#include "kernel/proc/slabinfo.h"
#include "kernel/proc/textfile.h"
#include "scratch.h"
#include "target.h"

#define MARK "==> "
#define ROOT "machine"
#define PATH_CHARACTERS "abcdefghijklmnopqrstuvwxyzBN0123456789_-./"

/* No path may lead out of the root. */
static void write_file(const char *section, size_t bytes)
{
	const size_t path_bytes = strspn(section, PATH_CHARACTERS);
	char name[NAME_MAX];

	if (path_bytes >= bytes || section[path_bytes] != '\n' ||
	    snprintf(name, sizeof(name), ROOT "/%.*s", (int)path_bytes, section) >= NAME_MAX ||
	    strstr(name, ".."))
		return;
	(void)scratch_try_write(name, section + path_bytes + 1, bytes - path_bytes - 1);
}

static struct scratch_path unpack(const struct input *input)
{
	scratch_remove(ROOT);
	for (const char *at = strstr(input->text, MARK), *next; at; at = next) {
		at += strlen(MARK);
		next = strstr(at, MARK);
		write_file(at, next ? (size_t)(next - at) : strlen(at));
	}
	return scratch_path(ROOT);
}

static void report_from_proc(const char *root)
{
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();
	AUTO(counters_free) struct counters counters = { 0 };
	struct proc_survey survey = { root, snapshot, &counters, .verbose = true };

	REQUIRE(snapshot);
	if (counters_read_from(scratch_path(ROOT "/proc").text, &counters))
		return;
	REQUIRE(!proc_list_processes(&survey) && !proc_fill_sheet(&survey));
	REQUIRE(snapshot->sheet.lines[LINE_UNACCOUNTED_REMAINDER] >= 0);
	ARRAY_FREE(&survey.mapped_files);
}

static bool read_ram(const char *root)
{
	AUTO(counters_free) struct counters counters = { 0 };
	AUTO(geometry_free) struct geometry geometry = { 0 };
	uint64_t end = 0;

	if (counters_read_from(scratch_path(ROOT "/proc").text, &counters) ||
	    ram_read(root, &counters, &geometry))
		return false;
	ARRAY_FOR_EACH(range, &geometry.ram) {
		REQUIRE(end <= range->start && range->start < range->end);
		end = range->end;
	}
	return true;
}

static bool read_allocators(const char *root)
{
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();

	if (allocators_describe_from(root, snapshot))
		return false;
	REQUIRE(snapshot->allocators.totals.count == ALLOCATOR_KIND_COUNT);
	return true;
}

static void read_single_figures(void)
{
	const struct scratch_path proc = scratch_path(ROOT "/proc");
	const struct scratch_path self = scratch_path(ROOT "/proc/self");
	const struct footprint resident = footprint_resident(self.text);
	const int64_t figures[] = { resident.files, resident.anonymous,
				    footprint_bpf_bytes(self.text), counters_oom_kills(proc.text),
				    pressure_read(proc.text).some_total_us };
	AUTO(counters_free) struct counters counters = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		REQUIRE(figures[i] == UNKNOWN || value_is_figure(figures[i]));
	REQUIRE(counters_add_zram(scratch_path(ROOT "/sys/block").text, &counters) == 0);
	ARRAY_FOR_EACH(device, &counters.zram)
		REQUIRE(value_is_figure(device->bytes));
}

static bool run_proc(const struct input *input)
{
	const struct scratch_path root = unpack(input);
	AUTO(slab_usage_free) struct slab_usage usage = { 0 };
	const bool has_ram = read_ram(root.text), has_allocators = read_allocators(root.text);

	REQUIRE((has_ram && has_allocators) || target_message_bytes());
	read_single_figures();
	report_from_proc(root.text);
	if (slab_usage_read(root.text, &usage) == 0)
		(void)slab_usage_objects(&usage, "dentry");
	return has_ram && has_allocators;
}

static bool stays_within(const char *root)
{
	struct cgroup_mount mount;
	char own[PATH_MAX];

	return cgroup_mount_find(root, &mount) ||
	       (!strstr(mount.directory, "..") &&
		(cgroup_mount_find_own(root, "memory", &mount, own) || !strstr(own, "..")));
}

static bool run_cgroups(const struct input *input)
{
	const struct scratch_path root = unpack(input);
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();

	if (!stays_within(root.text))
		return false;
	REQUIRE(headroom_bytes(root.text) >= 0);
	REQUIRE(cgroups_describe_from(root.text, snapshot, NULL) == 0);
	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups) {
		REQUIRE(cgroup->path[0] == '/');
		REQUIRE(cgroup->usage == UNKNOWN || cgroup->usage >= 0);
		REQUIRE(isnan(cgroup->pressure) || cgroup->pressure < 101);
	}
	return snapshot->cgroups.count;
}

const struct target proc_target = { "proc", run_proc, 1000 };
const struct target cgroups_target = { "cgroups", run_cgroups, 1000 };
