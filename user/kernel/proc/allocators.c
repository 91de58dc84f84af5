// SPDX-License-Identifier: MIT
/* One function for each kind of allocator makes its rows and names its global counter. */
#include "kernel/proc/allocators.h"

#include <glob.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "kernel/proc/counters.h"
#include "kernel/proc/slabinfo.h"
#include "kernel/proc/textfile.h"
#include "kernel/proc/zram.h"
#include "machine/geometry.h"

#define PAGE ((int64_t)PAGE_BYTES)

/* The vmalloc areas of one caller. */
struct caller {
	UT_hash_handle hh;
	const char *name; /* pooled, so the pointer is the key */
	struct fill fill;
};

struct survey {
	const char *root;
	struct snapshot *snapshot;
	struct allocators *allocators;
	struct counters counters;
	struct caller *callers;
	int64_t zsmalloc_pages;
	int64_t zswap;
	int64_t listed; /* the figures of the current kind added up, which bounds every sum */
};

static void survey_free(struct survey *survey)
{
	counters_free(&survey->counters);
	HASH_FREE_ALL(survey->callers);
}

static int each_line(struct survey *survey, const char *file, line_visitor visit)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s%s", survey->root, file);
	return textfile_each_line(path, visit, survey);
}

static int each_match(struct survey *survey, const char *pattern,
		      int (*visit)(struct survey *survey, const char *directory))
{
	AUTO(globfree) glob_t matches = { 0 };
	char path[PATH_MAX];
	int err;

	(void)snprintf(path, sizeof(path), "%s%s", survey->root, pattern);
	err = glob(path, 0, NULL, &matches) == GLOB_NOSPACE ? -ENOMEM : 0;
	for (size_t i = 0; i < matches.gl_pathc && !err; i++)
		err = visit(survey, matches.gl_pathv[i]);
	return err;
}

static int64_t number(const char *word)
{
	return strtoll(word, NULL, 10);
}

static bool is_possible(struct survey *survey, int64_t count, int64_t unit)
{
	return textfile_tally(&survey->listed, count, unit);
}

/* `sum` is what the rows have of the counter. A source that could not be read gives `err`. */
static int add_total(struct survey *survey, enum allocator_kind kind, int err,
		     struct allocator_total total)
{
	struct allocator_total *row;

	if (err == -ENOMEM || !(row = ARRAY_PUSH(&survey->allocators->totals)))
		return -ENOMEM;
	survey->listed = 0;
	*row = total;
	row->kind = allocator_kinds[kind];
	row->fill = err ? fill_opaque(UNKNOWN) : allocators_sum(survey->allocators, kind);
	if (err || kind != ALLOCATOR_ZONE)
		row->sum = row->fill.committed;
	row->difference = value_subtract(row->sum, row->kernel);
	return err ? snapshot_add_blind_spot(
			     survey->snapshot,
			     "The kernel's list for the allocator %s cannot be read: %s.",
			     row->kind, strerror(-err)) :
		     0;
}

static const char *zone_name(struct survey *survey, int64_t node, const char *name)
{
	return names_format(&survey->snapshot->names, "node%lld/%s", (long long)node, name);
}

/* "Node 0, zone Normal", then a count for each order. */
static int parse_buddies(char *line, void *context)
{
	enum {
		NODE = 1,
		ZONE = 3,
		FIRST_ORDER
	};
	struct survey *survey = context;
	char *words[TEXTFILE_WORDS_MAX];
	size_t count = textfile_split_words(line, words);

	for (size_t i = FIRST_ORDER; i < count; i++) {
		struct free_blocks *row;

		if (!is_possible(survey, number(words[i]), PAGE << (i - FIRST_ORDER)))
			return -ERANGE;
		row = ARRAY_PUSH(&survey->allocators->free_blocks);
		if (!row)
			return -ENOMEM;
		row->zone = zone_name(survey, number(words[NODE]), words[ZONE]);
		row->order = (int64_t)i - FIRST_ORDER;
		row->blocks = number(words[i]);
		row->bytes = row->blocks * (PAGE << row->order);
	}
	return 0;
}

/* Free memory that the kernel initialises late. It lies in a node's highest zones. */
static int64_t uninitialised_bytes(const struct survey *survey, const struct zone *zone)
{
	int64_t bytes = 0;

	ARRAY_FOR_EACH(node, &survey->snapshot->nodes)
		if (node->id == zone->node)
			bytes = MAX(node->sheet.lines[LINE_FREE_UNINITIALISED], 0);
	ARRAY_FOR_EACH(higher, &survey->counters.zones)
		if (higher->node == zone->node && higher > zone)
			bytes -= MAX(higher->present - higher->managed, 0) * PAGE;
	return MAX(MIN(bytes, (zone->present - zone->managed) * PAGE), 0);
}

static int describe_zones(struct survey *survey)
{
	struct allocator_total total = { .counter = "MemFree",
					 .kernel = survey->counters.mem_free };
	int err = each_line(survey, "/proc/buddyinfo", parse_buddies);
	bool listed = !err;

	ARRAY_FOR_EACH(zone, &survey->counters.zones) {
		const char *name = zone_name(survey, zone->node, zone->name);
		int64_t late = uninitialised_bytes(survey, zone);
		int64_t free = late + (listed ? 0 : zone->free * PAGE);
		struct fill fill = { .reserved = zone->spanned * PAGE,
				     .committed = zone->present * PAGE };

		ARRAY_FOR_EACH(blocks, &survey->allocators->free_blocks)
			free += listed && blocks->zone == name ? blocks->bytes : 0;
		total.sum += free;
		fill.overhead = (zone->present - zone->managed) * PAGE - late;
		/* The files are read one after the other, so a free page can show in both. */
		fill.unused = MIN(free + zone->percpu_free * PAGE, fill.committed - fill.overhead);
		fill.used = fill.committed - fill.overhead - fill.unused;
		fill.blocks = fill.used / PAGE;
		if (allocators_add(survey->allocators, ALLOCATOR_ZONE, name, fill, PAGE))
			return -ENOMEM;
	}
	return add_total(survey, ALLOCATOR_ZONE, err, total);
}

/* Takes the row of that name off the list, and adds it to `fill`. */
static void absorb_namesake(struct allocators *allocators, const char *name, struct fill *fill)
{
	ARRAY_FOR_EACH(row, &allocators->rows) {
		if (row->name != name || !allocator_is(row, ALLOCATOR_SLAB))
			continue;
		fill->reserved += row->fill.reserved;
		fill->committed += row->fill.committed;
		fill->used += row->fill.used;
		fill->unused += row->fill.unused;
		fill->overhead += row->fill.overhead;
		fill->blocks += row->fill.blocks;
		*row = allocators->rows.items[--allocators->rows.count];
		return;
	}
}

static int add_cache(const struct slab_cache *cache, void *context)
{
	struct survey *survey = context;
	const char *name = slab_common_name(&survey->snapshot->names, cache->name);
	struct fill fill = { 0 };
	int64_t pages = 0;

	if (!textfile_tally(&pages, cache->objects, cache->pages_per_slab))
		return -ERANGE;
	/* By objects, not by slabs: a slab is smaller than usual if memory was fragmented. */
	pages = howmany(pages, cache->objects_per_slab);
	if (!is_possible(survey, pages, PAGE) ||
	    !is_possible(survey, cache->objects, cache->object_bytes ?: 1))
		return -ERANGE;
	fill.committed = pages * PAGE;
	fill.reserved = fill.committed;
	fill.blocks = MIN(cache->active_objects, cache->objects);
	fill.used = fill.blocks * cache->object_bytes;
	fill.unused = cache->objects * cache->object_bytes - fill.used;
	fill.overhead = fill.committed - fill.used - fill.unused;
	if (strncmp(name, "kmalloc-", strlen("kmalloc-")) == 0)
		absorb_namesake(survey->allocators, name, &fill);
	return allocators_add(survey->allocators, ALLOCATOR_SLAB, name, fill, cache->object_bytes);
}

static int describe_slab(struct survey *survey)
{
	return add_total(
		survey, ALLOCATOR_SLAB, slabinfo_each_cache(survey->root, add_cache, survey),
		(struct allocator_total){ .counter = "Slab", .kernel = survey->counters.slab });
}

/* Without a symbol the kernel prints an address, which must not become a name. */
static const char *caller_name(struct survey *survey, const char *word, const char *next)
{
	struct names *names = &survey->snapshot->names;
	const char *offset = strchr(word, '+');
	bool in_module = next && next[0] == '[';

	if (offset)
		return names_format(names, "%.*s%s%s", (int)(offset - word), word,
				    in_module ? " " : "", in_module ? next : "");
	if (strcmp(word, "unpurged") == 0 || strcmp(word, "vm_map_ram") == 0)
		return names_add(names, word);
	return names_add(names, "unknown");
}

static struct caller *find_caller(struct survey *survey, const char *name)
{
	AUTO(memory_free) struct caller *added = NULL;
	struct caller *caller;

	HASH_FIND_PTR(survey->callers, &name, caller);
	if (caller || !(added = calloc(1, sizeof(*added))))
		return caller;
	added->name = name;
	HASH_ADD_PTR(survey->callers, name, added);
	return HASH_ADDED(added) ? MOVE(added) : NULL;
}

/* "START-END SIZE CALLER+OFFSET [MODULE] pages=N FLAGS..." */
static int parse_area(char *line, void *context)
{
	enum {
		SIZE = 1,
		CALLER,
		MODULE
	};
	struct survey *survey = context;
	char *words[TEXTFILE_WORDS_MAX] = { 0 };
	size_t count = textfile_split_words(line, words);
	struct caller *caller;
	int64_t pages = 0;

	if (count <= SIZE)
		return 0;
	if (!is_possible(survey, number(words[SIZE]), 1))
		return -ERANGE;
	caller = find_caller(survey, caller_name(survey, words[CALLER] ?: "", words[MODULE]));
	if (!caller)
		return -ENOMEM;
	caller->fill.reserved += number(words[SIZE]);
	caller->fill.blocks++;
	for (size_t i = CALLER; i < count && words[i]; i++) {
		if (strncmp(words[i], "pages=", strlen("pages=")) == 0)
			pages = number(words[i] + strlen("pages="));
		if (strcmp(words[i], "vmalloc") != 0) /* other areas map others' pages */
			continue;
		if (!is_possible(survey, pages, PAGE))
			return -ERANGE;
		caller->fill.committed += pages * PAGE;
	}
	caller->fill.used = caller->fill.committed;
	return 0;
}

static int describe_vmalloc(struct survey *survey)
{
	int err = each_line(survey, "/proc/vmallocinfo", parse_area);

	for (struct caller *caller = survey->callers; caller && !err; caller = caller->hh.next)
		err = allocators_add(survey->allocators, ALLOCATOR_VMALLOC, caller->name,
				     caller->fill, UNKNOWN);
	return add_total(survey, ALLOCATOR_VMALLOC, err,
			 (struct allocator_total){ .counter = "VmallocUsed",
						   .kernel = survey->counters.vmalloc });
}

/* The census has found the chunks that were added after boot. The rest shows only in the count. */
static int describe_percpu(struct survey *survey)
{
	int64_t all = survey->counters.percpu;
	int64_t rest =
		value_subtract(all, allocators_sum(survey->allocators, ALLOCATOR_PERCPU).committed);
	int err = 0;

	if (rest > 0 || rest == UNKNOWN)
		err = allocators_add(survey->allocators, ALLOCATOR_PERCPU,
				     rest == all ? "all chunks" : "first chunk", fill_opaque(rest),
				     UNKNOWN);
	return add_total(survey, ALLOCATOR_PERCPU, err,
			 (struct allocator_total){ .counter = "Percpu", .kernel = all });
}

/* UNKNOWN also if no machine can have so many. */
static int64_t read_pages(struct survey *survey, const char *directory, const char *name,
			  int64_t page_bytes)
{
	const int64_t pages = textfile_number("%s/%s", directory, name);

	return is_possible(survey, pages, page_bytes) ? pages : UNKNOWN;
}

/* Overcommit can be set to any number. */
static int64_t reserved_bytes(struct survey *survey, const char *directory, int64_t pages,
			      int64_t size)
{
	const int64_t allowed = textfile_number("%s/nr_overcommit_hugepages", directory);
	const int64_t surplus = read_pages(survey, directory, "surplus_hugepages", size);
	const int64_t growth = surplus != UNKNOWN && allowed > surplus ? allowed - surplus : 0;

	return is_possible(survey, growth, size) ? value_scale(value_add(pages, growth), size) :
						   UNKNOWN;
}

static int add_huge_pool(struct survey *survey, const char *directory)
{
	const char *name = strrchr(directory, '/') + 1;
	int64_t size = 0, pages, free;
	struct fill fill = { 0 };

	if (!textfile_tally(&size, number(name + strlen("hugepages-")), 1024) || !size)
		return -ERANGE;
	pages = read_pages(survey, directory, "nr_hugepages", size);
	free = read_pages(survey, directory, "free_hugepages", size);
	fill.reserved = reserved_bytes(survey, directory, pages, size);
	fill.committed = value_scale(pages, size);
	fill.unused = value_scale(free, size);
	fill.blocks = value_subtract(pages, free);
	fill.used = value_scale(fill.blocks, size);
	return allocators_add(survey->allocators, ALLOCATOR_HUGETLB,
			      names_add(&survey->snapshot->names, name), fill, size);
}

static int describe_hugetlb(struct survey *survey)
{
	return add_total(survey, ALLOCATOR_HUGETLB,
			 each_match(survey, "/sys/kernel/mm/hugepages/hugepages-*", add_huge_pool),
			 (struct allocator_total){ .counter = "Hugetlb",
						   .kernel = survey->counters.hugetlb });
}

static int add_zram(struct survey *survey, const char *directory)
{
	struct fill fill = fill_opaque(UNKNOWN);
	struct zram_stat stat;
	int err;

	if (textfile_number("%s/disksize", directory) == 0)
		return 0;
	err = zram_read_stat(directory, &stat);
	if (err == -ERANGE || (!err && (!is_possible(survey, stat.original_bytes, 1) ||
					!is_possible(survey, stat.pool_bytes, 1))))
		return -ERANGE;
	if (!err) {
		fill = fill_opaque(stat.pool_bytes);
		fill.used = MIN(stat.compressed_bytes, fill.committed);
		fill.unused = fill.committed - fill.used;
		fill.blocks = stat.original_bytes / PAGE - stat.same_pages;
	}
	return allocators_add(survey->allocators, ALLOCATOR_ZSMALLOC,
			      names_add(&survey->snapshot->names, strrchr(directory, '/') + 1),
			      fill, UNKNOWN);
}

static int parse_pool_counter(char *line, void *survey)
{
	static const struct keyed_field fields[] = {
		{ "nr_zspages", offsetof(struct survey, zsmalloc_pages) },
		{ "Zswap", offsetof(struct survey, zswap) },
	};
	const char *key;
	int64_t value;

	if (textfile_split_pair(line, &key, &value))
		textfile_store(fields, ARRAY_SIZE(fields), key, value, survey);
	return 0;
}

static int names_other_pool(char *line, __attribute__((unused)) void *survey)
{
	return strcmp(line, "zsmalloc") != 0;
}

static int describe_zsmalloc(struct survey *survey)
{
	int err = each_match(survey, "/sys/block/zram*", add_zram);
	int64_t counted = 0;

	each_line(survey, "/proc/vmstat", parse_pool_counter);
	each_line(survey, "/proc/meminfo", parse_pool_counter);
	if (!textfile_tally(&counted, survey->zsmalloc_pages, PAGE))
		counted = UNKNOWN;
	/* Kernels without the parameter have only zsmalloc. */
	if (!err && survey->zswap > 0 &&
	    each_line(survey, "/sys/module/zswap/parameters/zpool", names_other_pool) <= 0)
		err = allocators_add(survey->allocators, ALLOCATOR_ZSMALLOC, "zswap",
				     fill_opaque(survey->zswap), UNKNOWN);
	return add_total(survey, ALLOCATOR_ZSMALLOC, err,
			 (struct allocator_total){ .counter = "nr_zspages", .kernel = counted });
}

int allocators_describe_from(const char *root, struct snapshot *snapshot)
{
	static int (*const kinds[])(struct survey *) = {
		describe_zones,	 describe_slab,	   describe_vmalloc,
		describe_percpu, describe_hugetlb, describe_zsmalloc,
	};
	AUTO(survey_free)
	struct survey survey = {
		.root = root,
		.snapshot = snapshot,
		.allocators = &snapshot->allocators,
		.zsmalloc_pages = UNKNOWN,
		.zswap = UNKNOWN,
	};
	char proc[PATH_MAX];
	int err;

	(void)snprintf(proc, sizeof(proc), "%s/proc", root);
	err = counters_read_from(proc, &survey.counters);
	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && !err; i++)
		err = kinds[i](&survey);
	return err ? log_errno(err, "cannot describe the allocators") : 0;
}

int allocators_describe(struct snapshot *snapshot)
{
	return allocators_describe_from("", snapshot);
}
