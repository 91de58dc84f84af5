// SPDX-License-Identifier: MIT
/* Parses the kernel's memory counters. */
#include "kernel/proc/counters.h"

#include <bpf/libbpf.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/pressure.h"
#include "kernel/proc/textfile.h"
#include "kernel/proc/zfs.h"
#include "kernel/proc/zram.h"

#define COUNTER(key, member)                                                                       \
	{                                                                                          \
		key, offsetof(struct counters, member)                                             \
	}
#define ZONE(key, member)                                                                          \
	{                                                                                          \
		key, offsetof(struct zone, member)                                                 \
	}

static const struct keyed_field counter_fields[] = {
	COUNTER("MemTotal", mem_total),
	COUNTER("MemFree", mem_free),
	COUNTER("MemAvailable", available),
	COUNTER("Buffers", buffers),
	COUNTER("Cached", cached),
	COUNTER("Active(file)", active_file),
	COUNTER("Inactive(file)", inactive_file),
	COUNTER("Unevictable", unevictable),
	COUNTER("SwapTotal", swap_total),
	COUNTER("SwapFree", swap_free),
	COUNTER("Dirty", dirty),
	COUNTER("Writeback", writeback),
	COUNTER("AnonPages", anon),
	COUNTER("Mapped", mapped),
	COUNTER("Shmem", shmem),
	COUNTER("KReclaimable", kernel_reclaimable),
	COUNTER("Slab", slab),
	COUNTER("KernelStack", kernel_stacks),
	COUNTER("PageTables", page_tables),
	COUNTER("SecPageTables", secondary_page_tables),
	COUNTER("VmallocUsed", vmalloc),
	COUNTER("Percpu", percpu),
	COUNTER("Hugetlb", hugetlb),
	COUNTER("HardwareCorrupted", corrupted),
	COUNTER("Unaccepted", unaccepted),
	COUNTER("Balloon", balloon),
	COUNTER("Zswap", zswap),
	COUNTER("GPUActive", gpu_active),
	COUNTER("GPUReclaim", gpu_reclaimable),
	COUNTER("oom_kill", oom_kills),
	COUNTER("nr_iommu_pages", iommu_pages),
	COUNTER("nr_zspages", zsmalloc_pages),
	COUNTER("pgfree", pages_freed),
	COUNTER("thp_split_page", huge_pages_split),
};

/* A key that comes once for each CPU or list is added up. */
static const struct keyed_field zone_fields[] = {
	ZONE("start_pfn", start_pfn),
	ZONE("spanned", spanned),
	ZONE("present", present),
	ZONE("managed", managed),
	ZONE("pages free", free),
	ZONE("count", percpu_free),
	ZONE("nr_zone_active_file", file_lru),
	ZONE("nr_zone_inactive_file", file_lru),
	ZONE("vm stats threshold", drift),
};

static int parse_counter(char *line, void *context)
{
	struct counters *counters = context;
	const char *key;
	int64_t value;

	if (!textfile_split_pair(line, &key, &value))
		return 0;
	if (strncmp(key, "pgalloc_", strlen("pgalloc_")) == 0)
		(void)value_tally(&counters->pages_allocated, value, 1);
	textfile_store(counter_fields, ARRAY_SIZE(counter_fields), key, value, counters);
	return 0;
}

static int64_t *zone_field(struct zone *zone, size_t index)
{
	return (int64_t *)((char *)zone + zone_fields[index].offset);
}

static int parse_protection(const char *line, struct zone *zone)
{
	for (const char *at = line; (at = strpbrk(at, "(,"));) {
		const int64_t pages = strtoll(++at, NULL, 10);

		zone->protection = MAX(zone->protection, MIN(pages, zone->managed));
	}
	return 0;
}

static int parse_zone(char *line, void *context)
{
	struct counters *counters = context;
	/* The watermark is "high N"; each CPU's list has a "high: N" too. */
	bool per_cpu = strchr(line, ':');
	struct zone *zone;
	const char *key;
	int64_t value;

	if (strncmp(line, "Node ", strlen("Node ")) == 0) {
		zone = ARRAY_PUSH(&counters->zones);
		if (!zone)
			return -ENOMEM;
		zone->node = strtoul(line + strlen("Node "), NULL, 10);
		(void)snprintf(zone->name, sizeof(zone->name), "%s", strrchr(line, ' ') + 1);
		return 0;
	}
	if (counters->zones.count && strstr(line, "protection: ("))
		return parse_protection(line, &counters->zones.items[counters->zones.count - 1]);
	if (!counters->zones.count || !textfile_split_pair(line, &key, &value))
		return 0;
	zone = &counters->zones.items[counters->zones.count - 1];
	if (!per_cpu && strcmp(key, "high") == 0)
		zone->high_watermark = value;
	for (size_t i = 0; i < ARRAY_SIZE(zone_fields); i++)
		if (strcmp(key, zone_fields[i].key) == 0 &&
		    !value_tally(zone_field(zone, i), value, 1))
			return -ERANGE;
	return 0;
}

/* Then no sum over them overflows, in pages or in bytes. */
static bool zones_are_possible(const struct counters *counters)
{
	int64_t bytes = 0;

	ARRAY_FOR_EACH(zone, &counters->zones) {
		if (!value_tally(&bytes, zone->high_watermark, counters->page_bytes))
			return false;
		for (size_t i = 0; i < ARRAY_SIZE(zone_fields); i++)
			if (!value_tally(&bytes, *zone_field(zone, i), counters->page_bytes))
				return false;
	}
	return true;
}

static void drop_empty_zones(struct counters *counters)
{
	size_t kept = 0;

	ARRAY_FOR_EACH(zone, &counters->zones)
		if (zone->present > 0)
			counters->zones.items[kept++] = *zone;
	counters->zones.count = kept;
}

static int read_files(const char *proc, bool needs_all, struct counters *out)
{
	static const struct {
		const char *name;
		line_visitor parse;
	} files[] = {
		{ "meminfo", parse_counter },
		{ "zoneinfo", parse_zone },
		{ "vmstat", parse_counter },
	};
	const struct pressure pressure = pressure_read(proc);
	AUTO(counters_free)
	struct counters counters = {
		.page_bytes = getpagesize(),
		.pressure_some = pressure.some_percent,
		.pressure_full = pressure.full_percent,
		.possible_cpus = UNKNOWN,
	};

	for (size_t i = 0; i < ARRAY_SIZE(counter_fields); i++)
		textfile_store(&counter_fields[i], 1, counter_fields[i].key, UNKNOWN, &counters);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		char path[PATH_MAX];
		int err;

		(void)snprintf(path, sizeof(path), "%s/%s", proc, files[i].name);
		err = textfile_each_line(path, files[i].parse, &counters);
		if (err && (needs_all || !i || err == -ENOMEM))
			return log_errno(err, "cannot read %s", path);
	}
	zfs_read_arc(proc, &counters);
	drop_empty_zones(&counters);
	if (!zones_are_possible(&counters))
		return log_errno(-ERANGE, "cannot read %s/zoneinfo", proc);
	if ((needs_all && !counters.zones.count) || counters.mem_total == UNKNOWN ||
	    counters.mem_free == UNKNOWN)
		return log_error(-ENODATA, "%s/meminfo or %s/zoneinfo lists no memory", proc, proc);
	*out = counters;
	counters.zones.any = (struct array){ 0 };
	return 0;
}

int counters_read_from(const char *proc, struct counters *out)
{
	return read_files(proc, true, out);
}

int counters_add_zram(const char *block, struct counters *counters)
{
	AUTO(directory_close) DIR *disks = opendir(block);
	const struct dirent *disk;

	while (disks && (disk = readdir(disks))) {
		struct zram_device *device;
		struct zram_stat stat;
		char path[PATH_MAX];

		(void)snprintf(path, sizeof(path), "%s/%s", block, disk->d_name);
		if (strncmp(disk->d_name, "zram", strlen("zram")) != 0 ||
		    zram_read_stat(path, &stat) || !stat.pool_bytes)
			continue;
		device = ARRAY_PUSH(&counters->zram);
		if (!device)
			return log_errno(-ENOMEM, "cannot list the zram devices");
		device->number = strtoul(disk->d_name + strlen("zram"), NULL, 10);
		device->bytes = stat.pool_bytes;
	}
	return 0;
}

int counters_read(struct counters *out)
{
	AUTO(counters_free) struct counters counters = { 0 };
	int cpus = libbpf_num_possible_cpus();
	int err = counters_read_from("/proc", &counters);

	if (!err)
		err = counters_add_zram("/sys/block", &counters);
	if (err)
		return err;
	/* meminfo has it from Linux 5.19. */
	if (counters.zswap == UNKNOWN)
		counters.zswap = textfile_number("/sys/kernel/debug/zswap/pool_total_size");
	if (cpus > 0)
		counters.possible_cpus = cpus;
	*out = counters;
	counters = (struct counters){ 0 };
	return 0;
}

int counters_read_any(struct counters *out)
{
	return read_files("/proc", false, out) ?: counters_add_zram("/sys/block", out);
}

int64_t counters_available_bytes(void)
{
	const int64_t available = textfile_value("/proc/meminfo", "MemAvailable");

	return MAX(available == UNKNOWN ? textfile_value("/proc/meminfo", "MemFree") : available,
		   0);
}

int64_t counters_oom_kills(const char *proc)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/vmstat", proc);
	return textfile_value(path, "oom_kill");
}
