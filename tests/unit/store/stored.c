// SPDX-License-Identifier: MIT
/* What the tests of the store share. */
#include "stored.h"

#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "output/allocators.h"
#include "output/file_list.h"
#include "output/report/report.h"
#include "store/recording.h"

#define CROWD_PROCESSES 500
#define CROWD_ROWS 1000
#define CROWD_CACHES 150
#define CROWD_LIBRARIES 30

static void add_cache(struct snapshot *snapshot, int number)
{
	const int64_t used = 190001 + 7919 * (int64_t)number;
	const struct fill fill = { .reserved = 2 * MIB,
				   .committed = 2 * MIB,
				   .used = used,
				   .unused = 2 * MIB - used - 9000,
				   .overhead = 9000,
				   .blocks = used / 192 };

	assert_int_equal(allocators_add(&snapshot->allocators, ALLOCATOR_SLAB,
					names_format(&snapshot->names, "cache_%d", number), fill,
					192),
			 0);
}

struct snapshot *stored_sample(void)
{
	struct allocator_total *total;
	struct free_blocks *blocks;
	struct snapshot *snapshot;
	struct sample *sample;
	void *state;

	sample_setup(&state);
	sample = state;
	sample_add_holdings(sample);
	sample_add_trouble(sample);
	sample_add_trace(sample);
	snapshot = MOVE(sample->snapshot);
	sample_teardown(&state);
	snapshot->verbose = true;
	snapshot->trigger = "oom";
	add_cache(snapshot, 0);
	total = ARRAY_PUSH(&snapshot->allocators.totals);
	blocks = ARRAY_PUSH(&snapshot->allocators.free_blocks);
	assert_true(total && blocks);
	*total = (struct allocator_total){ "slab", fill_opaque(2 * MIB), "Slab", 2 * MIB, 3 * MIB,
					   -MIB };
	*blocks = (struct free_blocks){ "node0/Normal", 0, 5, 20 * KIB };
	return snapshot;
}

static void add_processes(struct snapshot *snapshot)
{
	struct process model = snapshot->processes.items[0];

	ARRAY_FOR_EACH(process, &snapshot->processes)
		ARRAY_FREE(&process->mappings);
	snapshot->processes.count = 0;
	model.mappings.any = (struct array){ 0 };
	for (int i = 0; i < CROWD_PROCESSES; i++) {
		struct process *process = ARRAY_PUSH(&snapshot->processes);

		assert_non_null(process);
		*process = model;
		process->pid = 100000 + 7 * i;
		process->start_time = 90000000 + i;
		process->comm = names_format(&snapshot->names, "worker-%d", i);
	}
}

/* The largest files are libraries, each mapped by every other process. */
static void add_file(struct snapshot *snapshot, const char *path, int number)
{
	struct cached_file *file = ARRAY_PUSH(&snapshot->files);
	const int64_t bytes = (CROWD_ROWS - number) * (4 * KIB);

	assert_non_null(file);
	*file = (struct cached_file){ .path = path,
				      .kind = "file",
				      .device = "8:1",
				      .inode = 5000000 + number,
				      .size = bytes,
				      .cached = bytes,
				      .cgroup = "/db" };
	snapshot->sheet.lines[LINE_CACHE_FILE] += bytes;
	for (int i = number % 2; number < CROWD_LIBRARIES && i < CROWD_PROCESSES; i += 2)
		references_add(&file->references, snapshot->processes.items[i].pid, "mapping",
			       UNKNOWN);
}

struct snapshot *stored_crowd(int round)
{
	struct snapshot *snapshot = stored_sample();
	struct sample sample = { .snapshot = snapshot };

	add_processes(snapshot);
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		references_free(&holding->references);
	ARRAY_FOR_EACH(file, &snapshot->files)
		references_free(&file->references);
	snapshot->holdings.count = snapshot->files.count = 0;
	for (int i = 0; i < CROWD_ROWS; i++) {
		/* A tenth of them come and go. */
		const int name = i % 10 ? i : i + CROWD_ROWS * (round + 1);
		const char *path =
			names_format(&snapshot->names, "/srv/data/segment-%08d.log", name);
		const struct holding holding = {
			.id = names_format(&snapshot->names, "file:8:1:%d", name),
			.kind = "file",
			.line = i % 2 ? "cache.file" : "cache.shmem",
			.bytes = (CROWD_ROWS - i) * (4 * KIB),
			.name = path,
			.cgroup = "/db",
		};

		sample_hold(&sample, holding, snapshot->processes.items[i % CROWD_PROCESSES].pid,
			    3);
		add_file(snapshot, path, i);
	}
	for (int i = 1; i < CROWD_CACHES; i++)
		add_cache(snapshot, i);
	return snapshot;
}

char *stored_json(const struct snapshot *snapshot)
{
	AUTO(view_free) struct view *view = NULL;
	AUTO(capture_close) struct capture out;

	capture_open(&out);
	assert_int_equal(view_new(snapshot, &(struct query){ 0 }, &view), 0);
	assert_int_equal(report_write_json(out.stream, view), 0);
	if (snapshot->files.count)
		assert_int_equal(files_write_json(out.stream, view), 0);
	if (snapshot->allocators.rows.count)
		assert_int_equal(allocators_write_json(out.stream, view), 0);
	return strdup(capture_text(&out));
}

void assert_same_snapshot(const struct snapshot *loaded, const struct snapshot *expected)
{
	AUTO(memory_free) char *first = stored_json(loaded);
	AUTO(memory_free) char *second = stored_json(expected);

	assert_string_equal(first, second);
}

struct path stored_path(void **state, const char *name)
{
	struct path path;

	(void)snprintf(path.text, sizeof(path.text), "%s/%s", (const char *)*state, name);
	return path;
}

void stored_write(const char *path, const void *bytes, size_t count)
{
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, count, file), count);
	assert_int_equal(fclose(file), 0);
}

char *stored_contents(const char *path, size_t *count)
{
	AUTO(stream_close) FILE *file = fopen(path, "re");
	char *bytes;

	*count = stored_size(path);
	bytes = calloc(*count + 1, 1);
	assert_true(file && bytes);
	assert_int_equal(fread(bytes, 1, *count, file), *count);
	return bytes;
}

int64_t stored_size(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return status.st_size;
}

void stored_append(const char *path, const struct snapshot *snapshot, bool full)
{
	AUTO(recording_close) struct recording *recording = NULL;

	assert_int_equal(recording_open(path, &recording), 0);
	assert_int_equal(recording_append(recording, snapshot, full), 0);
}

struct snapshot *stored_load(const char *source)
{
	AUTO(store_close) struct store *store = NULL;
	struct snapshot *snapshot = NULL;
	size_t index = 0;

	assert_int_equal(store_open(source, NULL, &store, &index), 0);
	assert_int_equal(store_load(store, index, &snapshot), 0);
	return snapshot;
}

static int keep_first(void *result, UNUSED int count, char **values, UNUSED char **names)
{
	*(int64_t *)result = values[0] ? strtoll(values[0], NULL, 10) : 0;
	return 0;
}

int64_t stored_sql(const char *path, const char *sql)
{
	int64_t result = 0;
	sqlite3 *db;

	assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
	if (sqlite3_exec(db, sql, keep_first, &result, NULL) != SQLITE_OK)
		fail_msg("%s: %s", sql, sqlite3_errmsg(db));
	sqlite3_close(db);
	return result;
}

void assert_unreadable(const char *source, const char *cause)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	AUTO(capture_close) struct capture messages;
	int err;

	capture_open_stderr(&messages);
	err = store_read(source, NULL, STORE_REPORT, &snapshot);
	assert_contains(capture_text(&messages), cause);
	assert_true(err < 0);
}
