// SPDX-License-Identifier: MIT
/* Parses maps, smaps and smaps_rollup, which share a format. */
#include "kernel/proc/report/smaps.h"

#include <ctype.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "kernel/proc/textfile.h"

#define MAPPING_BYTES 256 /* with its name and its output */

struct sums {
	int64_t unique, shared, weighted, swap, huge, lazy_free, locked, hugetlb;
	int64_t shmem_pss;
};

struct reading {
	struct proc_survey *survey;
	struct process *process;
	bool listing;
	int64_t count;
	struct mapping mapping; /* the one at hand */
	struct sums of_mapping, of_process;
};

static void add_figure(struct sums *sums, const char *key, int64_t bytes)
{
#define SUM(key, member)                                                                           \
	{                                                                                          \
		key, offsetof(struct sums, member)                                                 \
	}
	/* Rss and Pss leave hugetlb out. */
	static const struct keyed_field fields[] = {
		SUM("Private_Clean", unique),	SUM("Private_Dirty", unique),
		SUM("Private_Hugetlb", unique), SUM("Private_Hugetlb", weighted),
		SUM("Private_Hugetlb", huge),	SUM("Shared_Clean", shared),
		SUM("Shared_Dirty", shared),	SUM("Shared_Hugetlb", shared),
		SUM("Shared_Hugetlb", huge),	SUM("Shared_Hugetlb", hugetlb),
		SUM("Pss", weighted),		SUM("Swap", swap),
		SUM("AnonHugePages", huge),	SUM("ShmemPmdMapped", huge),
		SUM("FilePmdMapped", huge),	SUM("LazyFree", lazy_free),
		SUM("Locked", locked),
	};

	if (strcmp(key, "Pss_Shmem") == 0)
		sums->shmem_pss = value_product(bytes, 1);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (strcmp(key, fields[i].key) == 0)
			value_tally((int64_t *)((char *)sums + fields[i].offset), bytes, 1);
}

/* Nothing says among how many a shared hugetlb page is divided. */
static void take_sums(const struct sums *sums, struct usage *usage)
{
	usage->unique = sums->unique;
	usage->shared = sums->shared;
	usage->weighted = sums->hugetlb ? UNKNOWN : sums->weighted;
	usage->swap = sums->swap;
}

static int end_mapping(struct reading *reading)
{
	struct proc_survey *survey = reading->survey;
	struct mapping *added;

	take_sums(&reading->of_mapping, &reading->mapping.usage);
	if (!reading->listing || !reading->mapping.type ||
	    !ration_admits(&survey->ration, survey->used_bytes,
			   reading->of_mapping.unique + reading->of_mapping.shared))
		return 0;
	added = ARRAY_PUSH(&reading->process->mappings);
	if (added)
		*added = reading->mapping;
	survey->used_bytes += MAPPING_BYTES;
	return added ? 0 : -ENOMEM;
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* By its name alone: to ask its file system could hang. */
static const char *type_of(const char *rights, const char *name)
{
	const bool shared = rights[3] == 's';

	if (starts_with(name, "[vvar") || starts_with(name, "anon_inode:"))
		return "io";
	if (rights[2] == 'x')
		return "code";
	if (shared && (starts_with(name, "/dev/shm/") || starts_with(name, "/dev/zero") ||
		       starts_with(name, "/memfd:") || starts_with(name, "/SYSV") ||
		       starts_with(name, "/anon_hugepage") || starts_with(name, "[anon_shmem:")))
		return "shmem";
	if (shared && starts_with(name, "/dev/"))
		return "io";
	if (*name == '/')
		return !shared && rights[1] == 'w' ? "data" : "file";
	return strcmp(name, "[stack]") == 0 ? "stack" :
	       strcmp(name, "[heap]") == 0  ? "heap" :
					      "data";
}

/* Only a file without a name can become a holding, and then it must not be mapped. */
static int note_mapped(struct proc_survey *survey, const char *device, const char *inode)
{
	char *colon;
	const unsigned int major = strtoul(device, &colon, 16);
	const struct mapped_file file = { strtoull(inode, NULL, 10),
					  makedev(major,
						  strtoul(colon + (*colon != '\0'), NULL, 16)) };
	struct mapped_file *added;

	if (survey->used_bytes >= survey->ration.limit_bytes)
		return 0;
	added = ARRAY_PUSH(&survey->mapped_files);
	if (added)
		*added = file;
	survey->used_bytes += 2 * sizeof(file);
	return added ? 0 : -ENOMEM;
}

/* "START-END RIGHTS OFFSET DEVICE INODE NAME" */
static int begin_mapping(struct reading *reading, char *line)
{
	enum {
		RANGE,
		RIGHTS,
		OFFSET,
		DEVICE,
		INODE,
		WORDS
	};
	struct names *names = &reading->survey->snapshot->names;
	const char *words[WORDS], *name;
	uint64_t start;
	char *dash;

	for (size_t i = 0; i < WORDS; i++)
		words[i] = strsep(&line, " ") ?: "";
	name = line ? line + strspn(line, " ") : "";
	if (strlen(words[RIGHTS]) < strlen("rwxp") || strcmp(name, "[vsyscall]") == 0)
		return 0;
	reading->count++;
	start = strtoull(words[RANGE], &dash, 16);
	if (reading->listing)
		reading->mapping = (struct mapping){
			.start = start,
			.type = type_of(words[RIGHTS], name),
			.file = *name == '/' ? names_add(names, name) : NULL,
			.name = *name && *name != '/' ? names_add(names, name) : NULL,
			.usage.virtual = value_product(
				(int64_t)(strtoull(dash + (*dash != '\0'), NULL, 16) - start), 1),
		};
	return strstr(name, " (deleted)") ?
		       note_mapped(reading->survey, words[DEVICE], words[INODE]) :
		       0;
}

static int parse_line(char *line, void *context)
{
	struct reading *reading = context;
	const char *key;
	int64_t bytes;
	int err;

	if (isupper((unsigned char)*line)) {
		if (textfile_split_pair(line, &key, &bytes)) {
			add_figure(&reading->of_mapping, key, bytes);
			add_figure(&reading->of_process, key, bytes);
		}
		return 0;
	}
	err = end_mapping(reading);
	reading->mapping.type = NULL;
	reading->of_mapping = (struct sums){ 0 };
	return err ?: begin_mapping(reading, line);
}

int smaps_read(struct proc_survey *survey, const struct process_folder *folder,
	       struct process *process, int64_t *shmem_pss)
{
	struct reading rollup = { .survey = survey, .of_process.shmem_pss = UNKNOWN };
	struct reading each = {
		.survey = survey,
		.process = process,
		.listing = survey->verbose && (!survey->pid || survey->pid == process->pid),
	};
	/* Linux 4.14 added the sums. */
	const bool has_rollup =
		!textfile_each_line(process_path(folder, "smaps_rollup").text, parse_line, &rollup);
	const struct sums *sums = has_rollup ? &rollup.of_process : &each.of_process;
	int err = textfile_each_line(process_path(folder, has_rollup && !each.listing ? "maps" : "smaps").text,
				     parse_line, &each) ?: end_mapping(&each);

	*shmem_pss = rollup.of_process.shmem_pss;
	if (err || !each.count)
		return err ?: -ESRCH;
	take_sums(sums, &process->usage);
	process->resident = sums->unique + sums->shared;
	process->parts.huge = sums->huge;
	process->parts.lazy_free = sums->lazy_free;
	process->parts.locked = sums->locked;
	process->map_count = each.count;
	return 0;
}
