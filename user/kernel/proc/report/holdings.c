// SPDX-License-Identifier: MIT
/* What /proc can name of the memory that no process maps. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "kernel/proc/mountinfo.h"
#include "kernel/proc/report/process_files.h"
#include "kernel/proc/report/report.h"
#include "kernel/proc/slabinfo.h"
#include "kernel/proc/textfile.h"
#include "survey/tunables.h"

#define HOLDING_BYTES 768
#define BLOCK_BYTES 512
#define DELETED " (deleted)"
#define MEMFD "/memfd:"

/* Finds a holding again by its pooled id. */
struct known_holding {
	UT_hash_handle hh;
	const char *id;
	size_t index;
};

struct search {
	struct proc_survey *survey;
	struct names *names;
	struct known_holding *known;
	int64_t left[LINE_COUNT]; /* so that no line's holdings exceed it */
	ARRAY(dev_t) tmpfs_devices;
};

static void search_free(struct search *search)
{
	HASH_FREE_ALL(search->known);
	ARRAY_FREE(&search->tmpfs_devices);
}

struct find {
	enum holding_kind kind;
	enum line line;
	const char *key; /* the rest of its id */
	const char *name;
	int64_t bytes;
	bool deleted;
	bool adds_up; /* rather than being seen again */
	const struct process *holder;
	const char *via;
	int64_t fd;
};

static struct holding *open_holding(struct search *search, const char *id, const struct find *find)
{
	struct snapshot *snapshot = search->survey->snapshot;
	AUTO(memory_free) struct known_holding *known = calloc(1, sizeof(*known));
	struct holding *holding = known ? ARRAY_PUSH(&snapshot->holdings) : NULL;

	if (!holding)
		return NULL;
	*holding = (struct holding){
		.id = id,
		.kind = kind_name(find->kind),
		.line = line_infos[find->line].name,
		.name = names_add(search->names, find->name),
		.cgroup = find->holder ? find->holder->cgroup : NULL,
		.cgroup_id = UNKNOWN,
		.deleted = find->deleted,
		.estimated = true,
		.count = UNKNOWN,
	};
	*known = (struct known_holding){ .id = id, .index = snapshot->holdings.count - 1 };
	HASH_ADD_PTR(search->known, id, known);
	search->survey->used_bytes += HOLDING_BYTES;
	return HASH_ADDED(known) && MOVE(known) ? holding : NULL;
}

static int hold(struct search *search, const struct find *find)
{
	struct proc_survey *survey = search->survey;
	const int64_t bytes = MIN(find->bytes, search->left[find->line]);
	const char *id = names_format(search->names, "%s:%s", kind_name(find->kind), find->key);
	struct known_holding *known;
	struct holding *holding;

	HASH_FIND_PTR(search->known, &id, known);
	if (!known && (bytes <= 0 || !ration_admits(&survey->ration, survey->used_bytes, bytes)))
		return 0;
	holding = known ? &survey->snapshot->holdings.items[known->index] :
			  open_holding(search, id, find);
	if (!holding)
		return -ENOMEM;
	if ((!known || find->adds_up) && bytes > 0) {
		holding->bytes += bytes;
		search->left[find->line] -= bytes;
	}
	if (!find->holder || (known && survey->used_bytes >= survey->ration.limit_bytes))
		return 0;
	survey->used_bytes += 2 * sizeof(struct reference);
	return references_add(&holding->references, find->holder->pid, find->via, find->fd);
}

static int hold_slab_cache(const struct slab_cache *cache, void *context)
{
	struct search *search = context;
	const char *name = slab_common_name(search->names, cache->name);
	const int64_t pages = value_product(howmany(cache->objects, cache->objects_per_slab),
					    cache->pages_per_slab);

	return hold(search,
		    &(struct find){ KIND_SLAB, LINE_KERNEL_SLAB, name, name,
				    value_product(pages, search->survey->counters->page_bytes),
				    .adds_up = true });
}

/* "KEY ID RIGHTS SIZE CREATOR LAST ATTACHED UID GID CUID CGID ATIME DTIME CTIME RSS SWAP" */
static int hold_segment(char *line, void *context)
{
	enum {
		KEY,
		ID,
		CREATOR = 4,
		ATTACHED = 6,
		RSS = 14
	};
	struct search *search = context;
	char *words[TEXTFILE_WORDS_MAX], name[64];

	if (textfile_split_words(line, words) <= RSS || strcmp(words[ATTACHED], "0") != 0)
		return 0;
	(void)snprintf(name, sizeof(name), "SysV segment %.12s (key 0x%08x)", words[ID],
		       (unsigned int)strtol(words[KEY], NULL, 10));
	return hold(search,
		    &(struct find){ KIND_SYSV, LINE_CACHE_SHMEM, words[ID], name,
				    strtoll(words[RSS], NULL, 10),
				    .holder = snapshot_process(search->survey->snapshot,
							       strtoll(words[CREATOR], NULL, 10)),
				    .via = "creator", .fd = UNKNOWN });
}

static struct limit tmpfs_bytes(const struct statfs *system)
{
	return (struct limit){
		.kind = LIMIT_TMPFS,
		.used = value_product((int64_t)(system->f_blocks - system->f_bfree),
				      system->f_bsize),
		.limit = value_product((int64_t)system->f_blocks, system->f_bsize),
	};
}

static struct limit tmpfs_inodes(const struct statfs *system)
{
	return (struct limit){
		.kind = LIMIT_TMPFS_INODES,
		.used = value_product((int64_t)(system->f_files - system->f_ffree), 1),
		.limit = value_product((int64_t)system->f_files, 1),
	};
}

static int add_tmpfs_limit(struct search *search, const char *directory, struct limit limit)
{
	if (!tmpfs_limit_is_notable(search->survey->snapshot, &limit))
		return 0;
	limit.scope = names_format(search->names, "%s (tmpfs)", directory);
	return snapshot_add_limit(search->survey->snapshot, limit);
}

static bool is_tmpfs(const struct search *search, dev_t device)
{
	ARRAY_FOR_EACH(known, &search->tmpfs_devices)
		if (*known == device)
			return true;
	return false;
}

/* A later mount may hide this one, so what is found there must be the same device. */
static int note_tmpfs(char *line, void *context)
{
	struct search *search = context;
	struct mount_line mount;
	struct statfs system;
	struct statx status;
	dev_t *device;

	if (!mountinfo_parse(line, &mount) || strcmp(mount.type, "tmpfs") != 0 ||
	    is_tmpfs(search, mount.device))
		return 0;
	device = ARRAY_PUSH(&search->tmpfs_devices);
	if (!device)
		return -ENOMEM;
	*device = mount.device;
	if (statx(AT_FDCWD, mount.directory, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, 0, &status) ||
	    makedev(status.stx_dev_major, status.stx_dev_minor) != mount.device ||
	    statfs(mount.directory, &system) || strncmp(mount.options, "ro", strlen("ro")) == 0)
		return 0;
	return add_tmpfs_limit(search, mount.directory, tmpfs_bytes(&system)) ?:
		       add_tmpfs_limit(search, mount.directory, tmpfs_inodes(&system));
}

static int compare_inodes(const void *inode, const void *file)
{
	return COMPARE(*(const uint64_t *)inode, ((const struct mapped_file *)file)->inode);
}

static bool is_mapped(const struct proc_survey *survey, uint64_t inode, dev_t device)
{
	const struct mapped_file *first = survey->mapped_files.items,
				 *end = first + survey->mapped_files.count;
	const struct mapped_file *file =
		first ? bsearch(&inode, first, end - first, sizeof(*first), compare_inodes) : NULL;

	while (file && file > first && file[-1].inode == inode)
		file--;
	for (; file && file < end && file->inode == inode; file++)
		if (file->device == device)
			return true;
	return false;
}

/* A memfd, or a deleted file of a tmpfs. Its blocks are pages, in RAM or in swap. */
static int hold_open_file(struct search *search, const struct process *process, int folder,
			  const char *fd)
{
	char path[PATH_MAX], key[64];
	const ssize_t length =
		readlinkat(folder, fd, path, sizeof(path) - 1) - (ssize_t)strlen(DELETED);
	struct statx status;
	dev_t device;
	bool memfd;

	if (length <= 0 || strncmp(path + length, DELETED, strlen(DELETED)) != 0 ||
	    statx(folder, fd, AT_STATX_DONT_SYNC, STATX_INO | STATX_BLOCKS, &status))
		return 0;
	path[length] = '\0';
	device = makedev(status.stx_dev_major, status.stx_dev_minor);
	memfd = strncmp(path, MEMFD, strlen(MEMFD)) == 0;
	if ((!memfd && !is_tmpfs(search, device)) ||
	    is_mapped(search->survey, status.stx_ino, device))
		return 0;
	(void)snprintf(key, sizeof(key), "%u:%u:%llu", status.stx_dev_major, status.stx_dev_minor,
		       (unsigned long long)status.stx_ino);
	return hold(search, &(struct find){ memfd ? KIND_MEMFD : KIND_TMPFS, LINE_CACHE_SHMEM, key,
					    path + memfd,
					    value_product((int64_t)status.stx_blocks, BLOCK_BYTES),
					    .deleted = true, .holder = process, .via = "descriptor",
					    .fd = strtoll(fd, NULL, 10) });
}

static int hold_for_process(struct search *search, const struct process *process)
{
	const struct process_folder folder = { search->survey->root, process->pid, 0 };
	AUTO(directory_close) DIR *fds = NULL;
	const struct dirent *entry;
	char key[64];
	int err;

	(void)snprintf(key, sizeof(key), "%" PRId64 ":%" PRId64, process->pid, process->start_time);
	err = hold(search, &(struct find){ KIND_PAGE_TABLES, LINE_KERNEL_PAGE_TABLES, key,
					   "page tables", process->page_tables, .holder = process,
					   .via = "address space", .fd = UNKNOWN });
	if (search->survey->snapshot->sheet.lines[LINE_CACHE_SHMEM] > 0)
		fds = opendir(process_path(&folder, "fd").text);
	while (fds && !err && (entry = readdir(fds)))
		err = hold_open_file(search, process, dirfd(fds), entry->d_name);
	return err;
}

static int each_line(struct search *search, const char *file, line_visitor visit)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s%s", search->survey->root, file);
	return textfile_each_line(path, visit, search);
}

int proc_list_holdings(struct proc_survey *survey)
{
	struct snapshot *snapshot = survey->snapshot;
	AUTO(search_free) struct search search = { .survey = survey, .names = &snapshot->names };
	int err = 0;

	memcpy(search.left, snapshot->sheet.lines, sizeof(search.left));
	/* What may not be read is left out. */
	if (slabinfo_each_cache(survey->root, hold_slab_cache, &search) == -ENOMEM ||
	    each_line(&search, "/proc/sysvipc/shm", hold_segment) == -ENOMEM ||
	    each_line(&search, "/proc/self/mountinfo", note_tmpfs) == -ENOMEM)
		return -ENOMEM;
	ARRAY_FOR_EACH(device, &survey->counters->zram) {
		const char *name = names_format(search.names, "/dev/zram%u", device->number);

		err = err   ?:
			      hold(&search, &(struct find){ KIND_ZRAM, LINE_KERNEL_COMPRESSED, name,
							    name, .bytes = device->bytes });
	}
	ARRAY_FOR_EACH(process, &snapshot->processes)
		err = err ?: hold_for_process(&search, process);
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		err = err ?: references_pool(&snapshot->reference_pool, &holding->references);
	return err;
}
