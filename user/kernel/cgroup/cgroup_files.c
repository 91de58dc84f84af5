// SPDX-License-Identifier: MIT
/* Reads and parses the memory controller's files, through file descriptors that may stay open. */
#include "kernel/cgroup/cgroup_files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "kernel/proc/pressure.h"
#include "kernel/proc/textfile.h"
#include "model/cgroup_identity.h"

#define FILE_BYTES 8192 /* memory.stat, the longest, takes about 2 KiB */
#define NOT_OPEN (-1)

struct figures {
	struct cgroup row;
	int64_t inactive_file;
	int64_t active_file;
	int64_t slab_reclaimable; /* v1 has no such figure */
};

/* A line that starts with `prefix` holds the figure at `offset`. */
struct line_key {
	const char *prefix;
	size_t offset;
};

#define KEY(prefix, member)                                                                        \
	{                                                                                          \
		prefix, offsetof(struct figures, member)                                           \
	}
#define KEYS_MAX 8

struct source {
	const char *name;
	struct line_key keys[KEYS_MAX]; /* none for the pressure file */
};

/* memory.stat comes first: every memory cgroup has it, the root included. */
static const struct source v1_sources[CGROUP_FILES_MAX] = {
	{ "memory.stat",
	  { KEY("total_cache ", row.file), KEY("total_rss ", row.anon),
	    KEY("total_shmem ", row.shmem), KEY("total_swap ", row.swap),
	    KEY("total_inactive_file ", inactive_file), KEY("total_active_file ", active_file) } },
	{ "memory.usage_in_bytes", { KEY("", row.usage) } },
	{ "memory.limit_in_bytes", { KEY("", row.limit) } },
	{ "memory.kmem.usage_in_bytes", { KEY("", row.kernel) } },
	{ "memory.kmem.tcp.usage_in_bytes", { KEY("", row.sock) } },
	{ "memory.oom_control", { KEY("oom_kill ", row.oom_kills) } },
	{ .name = "memory.pressure" },
};

static const struct source v2_sources[CGROUP_FILES_MAX] = {
	{ "memory.stat",
	  { KEY("anon ", row.anon), KEY("file ", row.file), KEY("kernel ", row.kernel),
	    KEY("sock ", row.sock), KEY("shmem ", row.shmem), KEY("inactive_file ", inactive_file),
	    KEY("active_file ", active_file), KEY("slab_reclaimable ", slab_reclaimable) } },
	{ "memory.current", { KEY("", row.usage) } },
	{ "memory.max", { KEY("", row.limit) } },
	{ "memory.swap.current", { KEY("", row.swap) } },
	{ "memory.events", { KEY("high ", row.high_events), KEY("oom_kill ", row.oom_kills) } },
	{ .name = "memory.pressure" },
};

/* Ticks do without these. Up to one without a name. */
static const struct source v1_bounds[] = {
	{ "memory.max_usage_in_bytes", { KEY("", row.peak_ever) } },
	{ "memory.memsw.limit_in_bytes", { KEY("", row.swap_limit) } },
	{ 0 },
};

static const struct source v2_bounds[] = {
	{ "memory.high", { KEY("", row.high) } },
	{ "memory.low", { KEY("", row.low) } },
	{ "memory.min", { KEY("", row.min) } },
	{ "memory.peak", { KEY("", row.peak_ever) } },
	{ "memory.swap.max", { KEY("", row.swap_limit) } },
	{ 0 },
};

/* Moves `text` past the digits. strtoll() and strtod() would show in the cost of a tick. */
static int64_t parse_number(const char **text)
{
	const char *start = *text;
	int64_t value = 0;

	for (; **text >= '0' && **text <= '9'; (*text)++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, **text - '0', &value))
			return UNKNOWN;
	return *text == start ? UNKNOWN : value;
}

/* Lines are short, so plain loops beat the library's calls. */
static bool skip_prefix(const char **text, const char *prefix)
{
	const char *at = *text;

	while (*prefix && *prefix == *at) {
		prefix++;
		at++;
	}
	if (!*prefix)
		*text = at;
	return !*prefix;
}

static void parse_lines(const char *text, const struct line_key *keys, struct figures *figures)
{
	size_t count = 0, found = 0;

	while (count < KEYS_MAX && keys[count].prefix)
		count++;
	while (found < count && *text) {
		for (const struct line_key *key = keys; key < keys + count; key++) {
			int64_t *figure = (int64_t *)((char *)figures + key->offset);

			if (!skip_prefix(&text, key->prefix))
				continue;
			*figure = parse_number(&text);
			/* Users choose a limit freely. A counter that has wrapped around is huge.
			 */
			if (figure != &figures->row.limit && !value_is_figure(*figure))
				*figure = UNKNOWN;
			found++;
			break;
		}
		while (*text && *text++ != '\n')
			;
	}
}

static int read_text(int fd, char text[FILE_BYTES])
{
	ssize_t length = pread(fd, text, FILE_BYTES - 1, 0);

	text[MAX(length, 0)] = '\0';
	return length < 0 ? -errno : 0;
}

static void release(int *kept, struct cgroup_hierarchy *hierarchy)
{
	if (*kept >= 0)
		hierarchy->spare_descriptors++;
	fd_close(kept);
}

static int read_source(int *kept, struct cgroup_hierarchy *hierarchy, const char *directory,
		       const struct source *source, char text[FILE_BYTES])
{
	int top = source->keys[0].prefix ? hierarchy->top : hierarchy->pressure_top;
	AUTO(fd_close) int fd = NOT_OPEN;
	char path[PATH_MAX];
	int err;

	if (*kept >= 0 && !read_text(*kept, text))
		return 0;
	/* Switching the controller off and on again makes new files in the same directory. */
	release(kept, hierarchy);
	if (top < 0)
		return -ENOENT;
	if (snprintf(path, sizeof(path), "%s/%s", directory, source->name) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	fd = openat(top, path, O_RDONLY | O_CLOEXEC);
	err = fd < 0 ? -errno : read_text(fd, text);
	if (!err && hierarchy->spare_descriptors) {
		hierarchy->spare_descriptors--;
		*kept = fd;
		fd = NOT_OPEN;
	}
	return err == -ENODEV ? -ENOENT : err; /* removed while open */
}

static void derive(struct figures *figures, bool unified, bool top)
{
	struct cgroup *row = &figures->row;

	/* v2's root has no memory.current, and before Linux 5.18 no cgroup has a sum for the
	 * kernel. */
	if (unified && top && row->usage == UNKNOWN)
		row->usage = value_add(value_add(row->anon, row->file),
				       value_add(MAX(row->kernel, 0), row->sock));
	/* v1 counts sockets only in a cgroup that limits them, and shows 0 otherwise. */
	if (!unified && row->sock == 0)
		row->sock = UNKNOWN;
	/* v1 spells "no limit" as a number near the largest. */
	if (row->limit > INT64_MAX / 2)
		row->limit = UNKNOWN;
	row->limited = row->limit != UNKNOWN;
	/* v1 limits memory and swap together. */
	if (!unified)
		row->swap_limit = value_subtract(row->swap_limit, row->limit);
	if (row->usage != UNKNOWN && figures->inactive_file != UNKNOWN)
		row->working_set = MAX(row->usage - figures->inactive_file, 0);
	row->reclaimable = value_add(value_add(figures->inactive_file, figures->active_file),
				     figures->slab_reclaimable);
}

static void read_bounds(const struct cgroup_hierarchy *hierarchy, const char *directory,
			struct figures *figures, char text[FILE_BYTES])
{
	struct cgroup_hierarchy keeps_nothing = { .top = hierarchy->top };
	int never_kept = NOT_OPEN;

	for (const struct source *source = hierarchy->unified ? v2_bounds : v1_bounds; source->name;
	     source++)
		if (!read_source(&never_kept, &keeps_nothing, directory, source, text))
			parse_lines(text, source->keys, figures);
}

static void take_pressure(struct cgroup *row, struct pressure pressure)
{
	row->pressure = pressure.some_percent;
	if (pressure.some_total_us != UNKNOWN)
		row->stalled_seconds = (double)pressure.some_total_us / 1e6;
}

void cgroup_files_init(struct cgroup_files *files)
{
	for (size_t i = 0; i < CGROUP_FILES_MAX; i++)
		files->fds[i] = NOT_OPEN;
}

void cgroup_files_close(struct cgroup_files *files, struct cgroup_hierarchy *hierarchy)
{
	for (size_t i = 0; i < CGROUP_FILES_MAX; i++)
		release(&files->fds[i], hierarchy);
}

int cgroup_files_read(struct cgroup_files *files, struct cgroup_hierarchy *hierarchy,
		      const char *directory, struct cgroup *out)
{
	const struct source *sources = hierarchy->unified ? v2_sources : v1_sources;
	struct figures figures = { .row = *out, .inactive_file = UNKNOWN, .active_file = UNKNOWN };
	bool top = strcmp(directory, ".") == 0;
	char text[FILE_BYTES];

	cgroup_forget_figures(&figures.row);
	for (size_t i = 0; i < CGROUP_FILES_MAX && sources[i].name; i++) {
		int err = read_source(&files->fds[i], hierarchy, directory, &sources[i], text);

		if (err && i == 0)
			return err;
		if (!err && sources[i].keys[0].prefix)
			parse_lines(text, sources[i].keys, &figures);
		else if (!err)
			take_pressure(&figures.row, pressure_parse(text));
	}
	if (hierarchy->bounds)
		read_bounds(hierarchy, directory, &figures, text);
	derive(&figures, hierarchy->unified, top);
	if (!top && figures.row.usage == UNKNOWN)
		return -ENOENT; /* removed between two of its files */
	*out = figures.row;
	return 0;
}

struct machine_figures {
	int64_t swap_total;
	int64_t swap_free;
	int64_t oom_kills;
};

static int store_machine_figure(char *line, void *figures)
{
	static const struct keyed_field fields[] = {
		{ "SwapTotal", offsetof(struct machine_figures, swap_total) },
		{ "SwapFree", offsetof(struct machine_figures, swap_free) },
		{ "oom_kill", offsetof(struct machine_figures, oom_kills) },
	};
	const char *key;
	int64_t value;

	if (textfile_split_pair(line, &key, &value))
		textfile_store(fields, ARRAY_SIZE(fields), key, value, figures);
	return 0;
}

void cgroup_files_complete_root(const char *root, struct cgroup *out)
{
	struct machine_figures machine = { UNKNOWN, UNKNOWN, UNKNOWN };
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/proc/vmstat", root);
	textfile_each_line(path, store_machine_figure, &machine);
	out->oom_kills = MAX(out->oom_kills, machine.oom_kills);

	(void)snprintf(path, sizeof(path), "%s/proc/meminfo", root);
	if (out->swap == UNKNOWN && !textfile_each_line(path, store_machine_figure, &machine))
		out->swap = value_subtract(machine.swap_total, machine.swap_free);

	(void)snprintf(path, sizeof(path), "%s/proc", root);
	if (isnan(out->pressure))
		take_pressure(out, pressure_read(path));
}
