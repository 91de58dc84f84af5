// SPDX-License-Identifier: MIT
/* Tells a recording from a saved report or a folder of them, and loads from each. */
#include "store/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "store/choice.h"
#include "store/json_file.h"
#include "store/lists.h"
#include "store/private_copy.h"
#include "store/report_folder.h"
#include "store/saved_report.h"
#include "store/select.h"
#include "store/validate.h"

/* In SQLite's header: 2 if someone has switched the file to a write-ahead log. */
#define OFFSET_READ_VERSION 19

struct store {
	char *path;
	const char *choice; /* the N, within the allocation of `path`; or NULL */
	enum store_document document;
	struct catalogue catalogue;
	struct database db;
	struct json_file *json;	     /* instead of `db` */
	struct report_folder folder; /* likewise */
};

static int open_recording(struct store *store, const unsigned char *header, size_t bytes,
			  bool summaries)
{
	AUTO(memory_free) char *file = realpath(store->path, NULL);
	int err = database_check_header(store->path, header, bytes);
	struct stat status;

	if (err)
		return err;
	if (!file || stat(file, &status) || !S_ISREG(status.st_mode))
		return log_error(-ESPIPE, "%s is a recording, which must be a file and not a pipe",
				 store->path);
	store->db.path = store->path;
	err = header[OFFSET_READ_VERSION] == 2 ? -EAGAIN : database_open(&store->db, file);
	if (err == -EAGAIN) {
		database_close(&store->db);
		err = private_copy_open(&store->db, file);
	}
	return err ? err : select_catalogue(&store->db, summaries, &store->catalogue);
}

/* One bad file must not hide the others. */
static int load_filed(const struct store *store, size_t index, struct snapshot **out)
{
	const struct filed_report *report = &store->folder.reports.items[index];
	int err =
		report_folder_check(report) ?: store_read(report->path, NULL, store->document, out);

	if (!err || err == -ENOMEM || err == -ESTALE)
		return err;
	return log_error(-ESTALE, "skipping report %zu of %s", index + 1, store->path);
}

static int load(struct store *store, size_t index, unsigned int wanted, struct snapshot **out)
{
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();
	int err;

	if (!snapshot)
		return log_errno(-ENOMEM, "cannot load %s", store->path);
	if (store->json)
		err = saved_report_load(store->path, store->json, store->document, snapshot);
	else
		err = select_snapshot(&store->db, store->catalogue.ids.items[index], wanted,
				      snapshot);
	if (!err)
		err = validate_snapshot(store->path, snapshot);
	if (!err)
		*out = MOVE(snapshot);
	return err;
}

static int summarise_json(struct store *store)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	struct store_summary *summary = ARRAY_PUSH(&store->catalogue.summaries);
	int err = summary ? load(store, 0, ~0U, &snapshot) :
			    log_errno(-ENOMEM, "cannot load %s", store->path);

	if (err)
		return err;
	*summary = store_summarise(snapshot);
	store->catalogue.names = snapshot->names;
	snapshot->names = (struct names){ 0 };
	return 0;
}

/* A pipe can give them in pieces. */
static ssize_t read_header(int fd, unsigned char header[DATABASE_HEADER_BYTES])
{
	ssize_t bytes = 0, got = 1;

	while (bytes < DATABASE_HEADER_BYTES && got > 0) {
		got = read(fd, header + bytes, DATABASE_HEADER_BYTES - bytes);
		bytes += got;
	}
	return got < 0 ? -1 : bytes;
}

static int open_file(struct store *store, bool summaries)
{
	AUTO(fd_close) int fd = open(store->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	unsigned char header[DATABASE_HEADER_BYTES];
	const ssize_t bytes = fd < 0 ? -1 : read_header(fd, header);
	int err;

	if (bytes < 0 && errno == EISDIR)
		return report_folder_list(store->path, &store->folder);
	if (bytes < 0)
		return log_errno(-errno, "cannot read %s", store->path);
	if (!bytes)
		return log_error(-EBADMSG, "%s is empty", store->path);
	if (database_has_magic(header, bytes))
		return open_recording(store, header, bytes, summaries);
	err = json_file_open(store->path, fd, header, bytes, &store->json);
	return err || !summaries ? err : summarise_json(store);
}

static int open_source(const char *source, const char *cgroup, enum store_document document,
		       bool summaries, struct store **out, size_t *chosen)
{
	AUTO(store_close) struct store *store = calloc(1, sizeof(*store));
	const char *at;
	int err;

	if (store)
		store->path = strdup(source);
	if (!store || !store->path)
		return log_errno(-ENOMEM, "cannot read %s", source);
	store->document = document;
	at = choice_find(store->path);
	if (at) {
		store->path[at - store->path] = '\0';
		store->choice = at + 1;
	}
	err = open_file(store, summaries || choice_is_time(store->choice));
	if (!err)
		err = choice_resolve(store, store->path, store->choice, cgroup, chosen);
	if (!err)
		*out = MOVE(store);
	return err;
}

int store_open(const char *source, const char *cgroup, struct store **out, size_t *chosen)
{
	size_t ignored;

	return open_source(source, cgroup, STORE_REPORT, true, out, chosen ?: &ignored);
}

void store_close(struct store **variable)
{
	struct store *store = *variable;

	if (!store)
		return;
	database_close(&store->db);
	json_file_close(&store->json);
	report_folder_free(&store->folder);
	ARRAY_FREE(&store->catalogue.ids);
	ARRAY_FREE(&store->catalogue.summaries);
	names_free(&store->catalogue.names);
	free(store->path);
	memory_free(variable);
}

size_t store_count(const struct store *store)
{
	return store->json ? 1 : store->catalogue.ids.count + store->folder.reports.count;
}

const struct store_summary *store_summary(const struct store *store, size_t index)
{
	return store->folder.reports.count ? NULL : &store->catalogue.summaries.items[index];
}

int64_t store_time(const struct store *store, size_t index)
{
	const struct store_summary *summary = store_summary(store, index);

	return summary ? summary->time_ns : store->folder.reports.items[index].time_ns;
}

int store_load_part(struct store *store, size_t index, bool cgroups, struct snapshot **out)
{
	if (store->folder.reports.count)
		return load_filed(store, index, out);
	return load(store, index, 1U << LIST_EVENTS | 1U << (cgroups ? LIST_CGROUPS : LIST_LIMITS),
		    out);
}

int store_load(struct store *store, size_t index, struct snapshot **out)
{
	int err;

	if (store->folder.reports.count)
		return load_filed(store, index, out);
	err = load(store, index, ~0U, out);

	if (!err && (*out)->partial)
		log_message(
			"%s lacks rows: it was saved with --pid, --cgroup or --top, or short of memory",
			store->path);
	return err;
}

int store_read(const char *source, const char *cgroup, enum store_document document,
	       struct snapshot **out)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	AUTO(store_close) struct store *store = NULL;
	size_t index;
	int err = open_source(source, cgroup, document, false, &store, &index);

	if (!err)
		err = store_load(store, index, &snapshot);
	/* The last report of a folder that can be read. */
	while (err == -ESTALE && store && store->folder.reports.count && !store->choice && index--)
		err = store_load(store, index, &snapshot);
	if (err)
		return err;
	if (store->db.handle &&
	    ((document == STORE_FILES && !snapshot->files.count) ||
	     (document == STORE_ALLOCATORS && !snapshot->allocators.rows.count)))
		return log_error(-ENODATA, "that snapshot of %s has no %s stored", store->path,
				 document == STORE_FILES ? "files" : "allocators");
	*out = MOVE(snapshot);
	return 0;
}

static bool are_one_file(const char *one, const char *other)
{
	struct stat first, second;

	return !stat(one, &first) && !stat(other, &second) && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool store_is_at(const char *source, const char *path)
{
	const char *at = choice_find(source);
	AUTO(memory_free) char *file = strndup(source, at ? (size_t)(at - source) : strlen(source));
	AUTO(report_folder_free) struct report_folder folder = { 0 };
	struct stat status;

	if (!file || !path || access(path, F_OK))
		return false;
	if (!stat(file, &status) && S_ISDIR(status.st_mode) && !report_folder_list(file, &folder))
		ARRAY_FOR_EACH(report, &folder.reports)
			if (are_one_file(report->path, path))
				return true;
	return are_one_file(file, path);
}
