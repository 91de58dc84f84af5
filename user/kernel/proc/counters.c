// SPDX-License-Identifier: MIT
/* Parses the kernel's memory counters. */
#include "kernel/proc/counters.h"

#include <bpf/libbpf.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/textfile.h"
#include "machine/geometry.h"

#define MM_STAT_BYTES 256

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
	COUNTER("Zswap", zswap),
	COUNTER("GPUActive", gpu_active),
	COUNTER("GPUReclaim", gpu_reclaimable),
	COUNTER("oom_kill", oom_kills),
	COUNTER("nr_iommu_pages", iommu_pages),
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
		(void)textfile_tally(&counters->pages_allocated, value, 1);
	textfile_store(counter_fields, ARRAY_SIZE(counter_fields), key, value, counters);
	return 0;
}

static int64_t *zone_field(struct zone *zone, size_t index)
{
	return (int64_t *)((char *)zone + zone_fields[index].offset);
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
	if (!counters->zones.count || !textfile_split_pair(line, &key, &value))
		return 0;
	zone = &counters->zones.items[counters->zones.count - 1];
	if (!per_cpu && strcmp(key, "high") == 0)
		zone->high_watermark = value;
	for (size_t i = 0; i < ARRAY_SIZE(zone_fields); i++)
		if (strcmp(key, zone_fields[i].key) == 0 &&
		    !textfile_tally(zone_field(zone, i), value, 1))
			return -ERANGE;
	return 0;
}

static int parse_pressure(char *line, void *context)
{
	struct counters *counters = context;
	const char *average = strstr(line, "avg10=");

	if (average)
		*(line[0] == 's' ? &counters->pressure_some : &counters->pressure_full) =
			strtod(average + strlen("avg10="), NULL);
	return 0;
}

/* Then no sum over them overflows, in pages or in bytes. */
static bool zones_are_possible(const struct counters *counters)
{
	int64_t bytes = 0;

	ARRAY_FOR_EACH(zone, &counters->zones) {
		if (!textfile_tally(&bytes, zone->high_watermark, PAGE_BYTES))
			return false;
		for (size_t i = 0; i < ARRAY_SIZE(zone_fields); i++)
			if (!textfile_tally(&bytes, *zone_field(zone, i), PAGE_BYTES))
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

int counters_read_from(const char *proc, struct counters *out)
{
	static const struct {
		const char *name;
		line_visitor parse;
		bool optional;
	} files[] = {
		{ "meminfo", parse_counter, false },
		{ "zoneinfo", parse_zone, false },
		{ "vmstat", parse_counter, false },
		{ "pressure/memory", parse_pressure, true },
	};
	AUTO(counters_free)
	struct counters counters = {
		.pressure_some = UNKNOWN_PERCENT,
		.pressure_full = UNKNOWN_PERCENT,
		.possible_cpus = UNKNOWN,
	};

	for (size_t i = 0; i < ARRAY_SIZE(counter_fields); i++)
		textfile_store(&counter_fields[i], 1, counter_fields[i].key, UNKNOWN, &counters);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		char path[PATH_MAX];
		int err;

		(void)snprintf(path, sizeof(path), "%s/%s", proc, files[i].name);
		err = textfile_each_line(path, files[i].parse, &counters);
		if (err && !files[i].optional)
			return log_errno(err, "cannot read %s", path);
	}
	drop_empty_zones(&counters);
	if (!zones_are_possible(&counters))
		return log_errno(-ERANGE, "cannot read %s/zoneinfo", proc);
	if (!counters.zones.count || counters.mem_total == UNKNOWN || counters.mem_free == UNKNOWN)
		return log_error(-ENODATA, "%s/meminfo or %s/zoneinfo lists no memory", proc, proc);
	*out = counters;
	counters.zones.any = (struct array){ 0 };
	return 0;
}

/* mm_stat starts with the bytes stored, the same compressed, and the bytes of the pool. */
static int64_t zram_pool_bytes(const char *block, const char *disk)
{
	char path[PATH_MAX], line[MM_STAT_BYTES], *next = line;
	int64_t bytes = 0;

	(void)snprintf(path, sizeof(path), "%s/%s/mm_stat", block, disk);
	if (textfile_first_line(path, line, sizeof(line)))
		return 0;
	for (int column = 0; column < 3; column++)
		bytes = strtoll(next, &next, 10);
	return bytes;
}

int counters_add_zram(const char *block, struct counters *counters)
{
	AUTO(directory_close) DIR *disks = opendir(block);
	const struct dirent *disk;

	while (disks && (disk = readdir(disks))) {
		bool is_zram = strncmp(disk->d_name, "zram", strlen("zram")) == 0;
		int64_t bytes = is_zram ? zram_pool_bytes(block, disk->d_name) : 0;
		struct zram_device *device;

		if (!bytes || !textfile_is_figure(bytes))
			continue;
		device = ARRAY_PUSH(&counters->zram);
		if (!device)
			return log_errno(-ENOMEM, "cannot list the zram devices");
		device->number = strtoul(disk->d_name + strlen("zram"), NULL, 10);
		device->bytes = bytes;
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
	if (cpus > 0)
		counters.possible_cpus = cpus;
	*out = counters;
	counters = (struct counters){ 0 };
	return 0;
}
