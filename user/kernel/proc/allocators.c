// SPDX-License-Identifier: MIT
/* Parses the allocators' lists in /proc and /sys. The survey's context is the root of those. */
#include "kernel/proc/allocators.h"

#include <glob.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/counters.h"
#include "kernel/proc/slabinfo.h"
#include "kernel/proc/textfile.h"
#include "kernel/proc/zram.h"
#include "survey/allocator_survey.h"

#define CALLER_BYTES 256

static int each_line(struct allocator_survey *survey, const char *file, line_visitor visit)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s%s", (const char *)survey->context, file);
	return textfile_each_line(path, visit, survey);
}

static int each_match(struct allocator_survey *survey, const char *pattern,
		      int (*visit)(struct allocator_survey *survey, const char *directory))
{
	AUTO(globfree) glob_t matches = { 0 };
	char path[PATH_MAX];
	int err;

	(void)snprintf(path, sizeof(path), "%s%s", (const char *)survey->context, pattern);
	err = glob(path, 0, NULL, &matches) == GLOB_NOSPACE ? -ENOMEM : 0;
	for (size_t i = 0; i < matches.gl_pathc && !err; i++)
		err = visit(survey, matches.gl_pathv[i]);
	return err;
}

static int64_t number(const char *word)
{
	return strtoll(word, NULL, 10);
}

/* "Node 0, zone Normal", then a count for each order. */
static int parse_buddies(char *line, void *survey)
{
	enum {
		NODE = 1,
		ZONE = 3,
		FIRST_ORDER
	};
	char *words[TEXTFILE_WORDS_MAX];
	size_t count = textfile_split_words(line, words);
	int err = 0;

	for (size_t i = FIRST_ORDER; i < count && !err; i++)
		err = survey_free_blocks(survey, number(words[NODE]), words[ZONE],
					 (int64_t)i - FIRST_ORDER, number(words[i]));
	return err;
}

static int list_free_blocks(struct allocator_survey *survey)
{
	return each_line(survey, "/proc/buddyinfo", parse_buddies);
}

static int list_slab_caches(struct allocator_survey *survey)
{
	return slabinfo_each_cache(survey->context, survey_slab_cache, survey);
}

/* Without a symbol the kernel prints an address, which must not become a name. */
static void name_caller(const char *word, const char *next, char name[CALLER_BYTES])
{
	const char *offset = strchr(word, '+');
	const bool in_module = next && next[0] == '[';
	const bool is_state = strcmp(word, "unpurged") == 0 || strcmp(word, "vm_map_ram") == 0;

	if (offset)
		(void)snprintf(name, CALLER_BYTES, "%.*s%s%s", (int)(offset - word), word,
			       in_module ? " " : "", in_module ? next : "");
	else
		(void)snprintf(name, CALLER_BYTES, "%s", is_state ? word : "unknown");
}

/* "START-END SIZE CALLER+OFFSET [MODULE] pages=N FLAGS..." */
static int parse_area(char *line, void *survey)
{
	enum {
		SIZE = 1,
		CALLER,
		MODULE
	};
	char *words[TEXTFILE_WORDS_MAX] = { 0 }, caller[CALLER_BYTES];
	size_t count = textfile_split_words(line, words);
	int64_t pages = 0, owned = 0;

	if (count <= SIZE)
		return 0;
	name_caller(words[CALLER] ?: "", words[MODULE], caller);
	for (size_t i = CALLER; i < count && words[i]; i++) {
		if (strncmp(words[i], "pages=", strlen("pages=")) == 0)
			pages = number(words[i] + strlen("pages="));
		if (strcmp(words[i], "vmalloc") == 0)
			owned = pages;
	}
	return survey_vmalloc_area(survey, caller, number(words[SIZE]), owned);
}

static int list_vmalloc_areas(struct allocator_survey *survey)
{
	return each_line(survey, "/proc/vmallocinfo", parse_area);
}

static int add_huge_pool(struct allocator_survey *survey, const char *directory)
{
	const struct huge_pool pool = {
		.page_bytes = value_product(number(strrchr(directory, '/') + strlen("/hugepages-")),
					    1024),
		.pages = textfile_number("%s/nr_hugepages", directory),
		.free = textfile_number("%s/free_hugepages", directory),
		.surplus = textfile_number("%s/surplus_hugepages", directory),
		.overcommit = textfile_number("%s/nr_overcommit_hugepages", directory),
	};

	return survey_huge_pool(survey, &pool);
}

static int list_huge_pools(struct allocator_survey *survey)
{
	return each_match(survey, "/sys/kernel/mm/hugepages/hugepages-*", add_huge_pool);
}

static int add_zram(struct allocator_survey *survey, const char *directory)
{
	struct zram_stat stat;
	int err;

	if (textfile_number("%s/disksize", directory) == 0)
		return 0;
	err = zram_read_stat(directory, &stat);
	return err == -ERANGE ?
		       err :
		       survey_zram(survey, strrchr(directory, '/') + 1, err ? NULL : &stat);
}

static int names_other_pool(char *line, __attribute__((unused)) void *survey)
{
	return strcmp(line, "zsmalloc") != 0;
}

static int list_compressed_pools(struct allocator_survey *survey)
{
	int err = each_match(survey, "/sys/block/zram*", add_zram);

	/* Kernels without the parameter have only zsmalloc. */
	if (!err && each_line(survey, "/sys/module/zswap/parameters/zpool", names_other_pool) <= 0)
		err = survey_zswap(survey);
	return err;
}

int allocators_describe_from(const char *root, struct snapshot *snapshot)
{
	static const struct allocator_lists lists = {
		list_free_blocks, list_slab_caches,	 list_vmalloc_areas,
		list_huge_pools,  list_compressed_pools,
	};
	AUTO(counters_free) struct counters counters = { 0 };
	char proc[PATH_MAX];

	(void)snprintf(proc, sizeof(proc), "%s/proc", root);
	return counters_read_from(proc, &counters) ?:
		       allocator_survey_run(&lists, (void *)root, &counters, snapshot);
}

int allocators_describe(struct snapshot *snapshot)
{
	return allocators_describe_from("", snapshot);
}
