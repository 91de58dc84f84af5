// SPDX-License-Identifier: MIT
/* Follows the directories of the memory controller. Only those with children are listed. */
#include "kernel/cgroup/cgroup_reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "bpf/abi.h"
#include "kernel/cgroup/cgroup_files.h"
#include "kernel/cgroup/cgroup_mount.h"
#include "machine/geometry.h"
#include "model/snapshot.h"
#include "model/traced_cgroups.h"
#include "model/cgroup_identity.h"

#define LINKS_OF_A_LEAF 2
/* A directory with its pool of names and a long path, and the row that is made of it. */
#define CGROUP_BYTES 2560

/* What stat() tells of a directory. */
struct sighting {
	uint64_t inode;
	uint32_t births; /* as counted before it */
	bool is_leaf;
};

struct directory {
	struct cgroup_node node; /* first, so that a node is its directory */
	UT_hash_handle hh;
	struct sighting seen;
	char *relative; /* "." or "./a/b", as raw bytes */
	struct names names;
	struct cgroup_files files;
	uint64_t update;	    /* the last that listed it */
	struct directory *previous; /* in that list */
	struct {
		int64_t anon, file, shmem;
	} children;
};

struct cgroup_reader {
	struct cgroup_hierarchy hierarchy;
	char root[PATH_MAX];
	char prefix[PATH_MAX]; /* the top's path; "" for "/" */
	bool top_is_root;
	bool shares_our_paths;
	bool above_namespace;
	const uint32_t *births;
	struct directory *directories; /* by inode */
	struct cgroup_node *first, *last;
	uint64_t update;
	size_t unread;
	struct ration ration;
};

static int open_directory(int base, const char *path)
{
	return openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Appends the components of `path`, each after one slash. Refuses to climb. */
static int append_path(char out[PATH_MAX], const char *path)
{
	size_t used = strlen(out), length;

	for (; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length <= 2 && strspn(path, ".") == length)
			return -ENOENT;
		if (used + length + 1 >= PATH_MAX)
			return -ENAMETOOLONG;
		used += (size_t)sprintf(out + used, "/%.*s", (int)length, path);
	}
	return 0;
}

static int open_top(struct cgroup_reader *reader, const struct cgroup_mount *mount,
		    const char *subtree)
{
	struct cgroup_hierarchy *hierarchy = &reader->hierarchy;
	AUTO(fd_close) int mounted = open_directory(AT_FDCWD, mount->directory);
	char shown[PATH_MAX] = "", path[2 * PATH_MAX];
	const char *below;
	int err;

	if (mounted < 0 || faccessat(mounted, "memory.stat", F_OK, 0))
		return -ENODEV;
	reader->above_namespace = mount->above_namespace;
	reader->shares_our_paths = !append_path(shown, mount->top);
	err = append_path(reader->prefix,
			  subtree && subtree[strspn(subtree, "/")] ? subtree : shown);
	if (err)
		return err;
	if (strncmp(reader->prefix, shown, strlen(shown)) != 0)
		return -ENOENT;
	below = reader->prefix + strlen(shown);
	if (*below && *below != '/')
		return -ENOENT;
	(void)snprintf(path, sizeof(path), ".%s", below);
	hierarchy->top = open_directory(mounted, path);
	if (hierarchy->top < 0)
		return -errno;
	/* A hybrid machine has its pressure files in a v2 hierarchy beside the controllers. */
	if (!mount->unified)
		(void)snprintf(path, sizeof(path), "../unified%s", reader->prefix);
	hierarchy->pressure_top = open_directory(mounted, path);
	reader->top_is_root = mount->unified ?
				      !*below && faccessat(mounted, "memory.current", F_OK, 0) :
				      !faccessat(hierarchy->top, "release_agent", F_OK, 0);
	return 0;
}

int cgroup_reader_open(const struct cgroup_reader_config *config, struct cgroup_reader **out)
{
	AUTO(cgroup_reader_close) struct cgroup_reader *reader = calloc(1, sizeof(*reader));
	struct cgroup_mount mount;
	int err;

	if (!reader)
		return -ENOMEM;
	reader->hierarchy.top = reader->hierarchy.pressure_top = -1;
	if (cgroup_mount_find(config->root, &mount))
		return -ENODEV;
	reader->hierarchy.unified = mount.unified;
	reader->hierarchy.spare_descriptors = config->descriptors;
	reader->hierarchy.bounds = config->bounds;
	reader->births = config->births;
	reader->ration = config->ration;
	(void)snprintf(reader->root, sizeof(reader->root), "%s", config->root);
	err = open_top(reader, &mount, config->subtree);
	if (!err)
		*out = MOVE(reader);
	return err;
}

static void drop(struct cgroup_reader *reader, struct directory *directory)
{
	HASH_DEL(reader->directories, directory);
	cgroup_files_close(&directory->files, &reader->hierarchy);
	names_free(&directory->names);
	free(directory->relative);
	free(directory);
}

static void drop_unlisted(struct cgroup_reader *reader)
{
	struct directory *directory, *following;

	HASH_ITER(hh, reader->directories, directory, following)
		if (directory->update != reader->update)
			drop(reader, directory);
}

void cgroup_reader_close(struct cgroup_reader **variable)
{
	struct cgroup_reader *reader = *variable;

	if (!reader)
		return;
	reader->update++;
	drop_unlisted(reader);
	fd_close(&reader->hierarchy.top);
	fd_close(&reader->hierarchy.pressure_top);
	memory_free(variable);
}

static struct directory *find_directory(const struct cgroup_reader *reader, uint64_t inode)
{
	struct directory *directory;

	HASH_FIND(hh, reader->directories, &inode, sizeof(inode), directory);
	return directory;
}

static struct directory *add_directory(struct cgroup_reader *reader, uint64_t inode)
{
	AUTO(memory_free) struct directory *directory = calloc(1, sizeof(*directory));

	if (!directory)
		return NULL;
	directory->seen.inode = inode;
	directory->node.row.id = (int64_t)inode;
	cgroup_files_init(&directory->files);
	HASH_ADD(hh, reader->directories, seen.inode, sizeof(inode), directory);
	return HASH_ADDED(directory) ? MOVE(directory) : NULL;
}

static int name_directory(const struct cgroup_reader *reader, struct directory *directory,
			  const char *relative)
{
	char path[2 * PATH_MAX];

	if (directory->relative && strcmp(directory->relative, relative) == 0)
		return 0;
	free(directory->relative);
	directory->relative = strdup(relative);
	(void)snprintf(path, sizeof(path), "%s%s", reader->prefix, relative + 1);
	names_free(&directory->names);
	directory->names = (struct names){ 0 };
	cgroup_identify(&directory->node.row, *path ? path : "/", &directory->names);
	return directory->relative && !directory->names.exhausted ? 0 : -ENOMEM;
}

static void note_failure(struct cgroup_reader *reader, int err)
{
	reader->unread += err != -ENOENT && err != -ENODEV;
}

static uint32_t births_under(const struct cgroup_reader *reader, uint64_t inode)
{
	if (!reader->births)
		return 0;
	return __atomic_load_n(&reader->births[inode % BIRTH_COUNTERS], __ATOMIC_ACQUIRE);
}

/* A stat() for each cgroup would take as long as one more of its files. */
static int sight_child(const struct cgroup_reader *reader, int parent, const struct dirent *entry,
		       struct sighting *out)
{
	const struct directory *known = find_directory(reader, entry->d_ino);
	const uint32_t births = births_under(reader, entry->d_ino);
	struct stat status;

	if (reader->births && known && known->seen.is_leaf && known->seen.births == births) {
		*out = known->seen;
		return 0;
	}
	if (fstatat(parent, entry->d_name, &status, 0))
		return -errno;
	*out = (struct sighting){ status.st_ino, births, status.st_nlink == LINKS_OF_A_LEAF };
	return 0;
}

/* Reads a cgroup, and puts it at the end of the list. */
static int visit(struct cgroup_reader *reader, struct cgroup_node *parent, const char *relative,
		 const struct sighting *seen)
{
	struct directory *directory =
		find_directory(reader, seen->inode) ?: add_directory(reader, seen->inode);
	int err;

	if (!directory || name_directory(reader, directory, relative))
		return -ENOMEM;
	if (directory->update == reader->update) /* renamed under the listing, and so met twice */
		return 0;
	err = cgroup_files_read(&directory->files, &reader->hierarchy, relative,
				&directory->node.row);
	if (err) {
		note_failure(reader, err);
		return 0;
	}
	/* One that was listed before stays, so that a watcher sees no false removal. */
	if (parent && !directory->update &&
	    !ration_admits(&reader->ration, (int64_t)HASH_COUNT(reader->directories) * CGROUP_BYTES,
			   MAX(directory->node.row.usage, 0))) {
		drop(reader, directory);
		return 0;
	}
	cgroup_inherit_limit(&directory->node.row, parent ? &parent->row : NULL);
	directory->update = reader->update;
	directory->seen = *seen;
	directory->node.pages = directory->node.slab = UNKNOWN;
	directory->node.parent = parent;
	directory->node.next = NULL;
	directory->previous = (struct directory *)reader->last;
	memset(&directory->children, 0, sizeof(directory->children));
	*(reader->last ? &reader->last->next : &reader->first) = &directory->node;
	reader->last = &directory->node;
	return 0;
}

static int visit_children(struct cgroup_reader *reader, struct directory *parent)
{
	int fd = open_directory(reader->hierarchy.top, parent->relative);
	AUTO(directory_close) DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	int err = 0;

	if (!listing) {
		note_failure(reader, -errno);
		fd_close(&fd);
		return 0;
	}
	while (!err && (entry = readdir(listing))) {
		char relative[PATH_MAX];
		struct sighting seen = { 0 };
		int failure = -ENAMETOOLONG;

		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;
		if (snprintf(relative, sizeof(relative), "%s/%s", parent->relative, entry->d_name) <
		    (int)sizeof(relative))
			failure = sight_child(reader, fd, entry, &seen);
		if (failure)
			note_failure(reader, failure);
		else
			err = visit(reader, &parent->node, relative, &seen);
	}
	return err;
}

/* v1 counts a kill only in the victim's cgroup. A node is met before anything is added to it. */
static void pass_up_oom_kills(struct cgroup_node *first)
{
	for (struct cgroup_node *node = first; node; node = node->next)
		for (struct cgroup_node *above = node->parent; above && node->row.oom_kills > 0;
		     above = above->parent)
			above->row.oom_kills = value_add(above->row.oom_kills, node->row.oom_kills);
}

static void raise_to(int64_t *figure, int64_t least, int64_t *parents_sum)
{
	if (*figure == UNKNOWN)
		return;
	*figure = MAX(*figure, least);
	*parents_sum = value_add(*parents_sum, *figure);
}

/*
 * A read of memory.stat can skip the flush of per-CPU statistics (memcg_vmstats_needs_flush()). An
 * ancestor's figures then lag its children's until the periodic flush, which comes every 2 seconds.
 */
static void raise_stale_ancestors(struct directory *last)
{
	struct directory above_the_top = { 0 };

	for (struct directory *directory = last; directory; directory = directory->previous) {
		struct directory *parent =
			(struct directory *)directory->node.parent ?: &above_the_top;
		struct cgroup *row = &directory->node.row;

		raise_to(&row->anon, directory->children.anon, &parent->children.anon);
		raise_to(&row->file, directory->children.file, &parent->children.file);
		raise_to(&row->shmem, directory->children.shmem, &parent->children.shmem);
	}
}

/*
 * The root has no counter: its usage is summed from statistics, and v1 leaves kernel memory out.
 * Its children's counters also hold what is charged ahead, or no longer mapped.
 */
static void complete_root_usage(struct cgroup_node *root, bool unified)
{
	int64_t children = 0;

	if (root->row.usage == UNKNOWN)
		return;
	for (struct cgroup_node *node = root->next; node && node->parent == root; node = node->next)
		children += node->row.usage;
	children = MAX(children, root->row.usage + (unified ? 0 : MAX(root->row.kernel, 0)));
	root->row.working_set = value_add(root->row.working_set, children - root->row.usage);
	root->row.usage = children;
}

int cgroup_reader_update(struct cgroup_reader *reader)
{
	struct stat status;
	int err = 0;

	reader->update++;
	reader->first = reader->last = NULL;
	reader->unread = 0;
	reader->ration.refused = 0;
	if (!fstat(reader->hierarchy.top, &status))
		err = visit(reader, NULL, ".",
			    &(struct sighting){ .inode = status.st_ino,
						.is_leaf = status.st_nlink == LINKS_OF_A_LEAF });
	for (struct cgroup_node *node = reader->first; node && !err; node = node->next)
		if (!((struct directory *)node)->seen.is_leaf)
			err = visit_children(reader, (struct directory *)node);
	raise_stale_ancestors((struct directory *)reader->last);
	if (!reader->hierarchy.unified)
		pass_up_oom_kills(reader->first);
	if (reader->first && reader->top_is_root) {
		cgroup_files_complete_root(reader->root, &reader->first->row);
		complete_root_usage(reader->first, reader->hierarchy.unified);
	}
	drop_unlisted(reader);
	return err;
}

struct cgroup_node *cgroup_reader_first(const struct cgroup_reader *reader)
{
	return reader->first;
}

struct cgroup_node *cgroup_reader_find(const struct cgroup_reader *reader, uint64_t id)
{
	return (struct cgroup_node *)find_directory(reader, id);
}

size_t cgroup_reader_unread(const struct cgroup_reader *reader)
{
	return reader->unread;
}

size_t cgroup_reader_refused(const struct cgroup_reader *reader)
{
	return reader->ration.refused;
}

bool cgroup_reader_shares_our_paths(const struct cgroup_reader *reader, bool by_census)
{
	return reader->above_namespace ? by_census : reader->shares_our_paths;
}

/* The cgroup itself or, once it is removed, its nearest ancestor that is left. */
static struct cgroup_node *heir_of(const struct cgroup_reader *reader,
				   const struct traced_cgroups *traced,
				   const struct traced_cgroup *row)
{
	struct cgroup_node *node = cgroup_reader_find(reader, row->id);

	for (; !node && row && row->removed_from; row = traced_cgroups_parent(traced, row))
		node = cgroup_reader_find(reader, row->removed_from);
	return node ?: reader->top_is_root ? reader->first : NULL;
}

static void raise_peak(struct cgroup *row, int64_t sampled)
{
	if (row->peak != UNKNOWN)
		row->peak = MAX(row->peak, sampled);
}

void cgroup_reader_add_traced(struct cgroup_reader *reader, const struct trace_summary *summary,
			      const struct traced_cgroups *traced)
{
	for (struct cgroup_node *node = reader->first; node; node = node->next) {
		node->row.faults = value_scale(summary->events.faults, 0);
		node->row.mmaps = value_scale(summary->events.mmap, 0);
		node->pages = value_scale(summary->events.pages, 0);
		node->slab = value_scale(summary->events.slab, 0);
		node->row.peak = value_add(node->pages, node->row.usage);
	}
	ARRAY_FOR_EACH(row, &traced->rows) {
		struct cgroup_node *node = heir_of(reader, traced, row);

		if (node)
			raise_peak(&node->row, row->peak);
		for (; node; node = node->parent)
			cgroup_node_add(node, &row->traced);
	}
	if (reader->first && reader->top_is_root) {
		struct cgroup *root = &reader->first->row;
		int64_t rest = value_subtract(root->usage, value_add(root->anon, root->file));

		raise_peak(root, value_add(traced->machine_peak, rest));
	}
}

void cgroup_node_add(struct cgroup_node *node, const struct traced *traced)
{
	node->row.faults = value_add(node->row.faults, traced->faults);
	node->row.mmaps = value_add(node->row.mmaps, traced->mmaps);
	node->pages = value_add(node->pages, traced->pages);
	node->slab = value_add(node->slab, traced->slab);
}
