// SPDX-License-Identifier: MIT
/* --dir: a file for each report, named by its time, and the removal of old ones. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "sinks/folder.h"
#include "sinks/sink.h"
#include "output/format/csv.h"
#include "output/html/html.h"
#include "output/metrics/prometheus.h"
#include "output/report/report.h"

#define NAME_START "memacct-%Y%m%dT%H%M%S."

static const char *const extensions[FORMAT_COUNT] = {
	[FORMAT_TEXT] = "txt",	      [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv",
	[FORMAT_PROMETHEUS] = "prom", [FORMAT_HTML] = "html",
};

/* Stands for a file's name. */
struct report_id {
	int64_t time_ms;
	enum format format;
};

struct report_file {
	struct report_id id;
	int64_t rank_ms; /* when it was written, by today's clock */
	int64_t bytes;
};

struct dir {
	const struct sinks_config *config;
	struct folder *folder;
	struct report_id latest; /* that we wrote; its time is 0 before the first */
	int64_t clock_ms;	 /* of the last report */
	int64_t steady_since_ms; /* our first report, or the first since the clock stepped back */
	bool cannot_prune;
};

struct name {
	char text[64];
};

static struct name name_of(struct report_id id)
{
	const time_t seconds = id.time_ms / 1000;
	struct name name;
	struct tm utc;
	size_t length =
		strftime(name.text, sizeof(name.text), NAME_START, gmtime_r(&seconds, &utc));

	(void)snprintf(name.text + length, sizeof(name.text) - length, "%03dZ.%s",
		       (int)(id.time_ms % 1000), extensions[id.format]);
	return name;
}

/* Only a name that we could have made, to the letter. */
static bool parse_name(const char *name, struct report_id *id)
{
	struct tm utc = { 0 };
	const char *rest = strptime(name, NAME_START, &utc);

	if (!rest || strspn(rest, "0123456789") != 3)
		return false;
	id->time_ms = timegm(&utc) * 1000 + strtol(rest, NULL, 10);
	for (id->format = 0; id->format < FORMAT_COUNT; id->format++)
		if (strcmp(name, name_of(*id).text) == 0)
			return true;
	return false;
}

static int list_reports(const struct dir *dir, struct array *files)
{
	const int fd = openat(folder_fd(dir->folder), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(directory_close) DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing) {
		const int err = -errno;

		if (fd >= 0)
			close(fd);
		return err;
	}
	for (const struct dirent *entry; (entry = readdir(listing));) {
		struct report_file *file;
		struct report_id id;
		struct stat status;

		if (!parse_name(entry->d_name, &id) ||
		    fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode) || status.st_uid != geteuid())
			continue;
		file = array_push(files, sizeof(*file));
		if (!file)
			return -ENOMEM;
		*file = (struct report_file){ id, id.time_ms, status.st_size };
		if (id.time_ms == dir->latest.time_ms && id.format == dir->latest.format)
			file->rank_ms = INT64_MAX;
		else if (id.time_ms > dir->clock_ms) /* written before the clock stepped back */
			file->rank_ms = dir->steady_since_ms - 1;
	}
	return 0;
}

static int newest_first(const void *left, const void *right)
{
	const struct report_file *a = left, *b = right;

	return COMPARE(b->rank_ms, a->rank_ms) ?: COMPARE(b->id.time_ms, a->id.time_ms);
}

static int prune(const struct dir *dir)
{
	const int64_t keep_ms = dir->config->keep_ns / NS_PER_MS;
	const int64_t oldest_ms = dir->config->keep_ns ? dir->clock_ms - keep_ms : INT64_MIN;
	int64_t room_bytes = dir->config->max_size_bytes ?: INT64_MAX;
	ARRAY(struct report_file) files = { 0 };
	int err = list_reports(dir, &files.any);

	ARRAY_SORT(&files, newest_first);
	ARRAY_FOR_EACH(file, &files) {
		room_bytes = MAX(room_bytes, -1) - file->bytes;
		if (file != files.items && (room_bytes < 0 || file->id.time_ms < oldest_ms) &&
		    unlinkat(folder_fd(dir->folder), name_of(file->id).text, 0) && errno != ENOENT)
			err = -errno;
	}
	ARRAY_FREE(&files);
	return err;
}

static int render(FILE *out, enum format format, const struct snapshot *snapshot)
{
	const struct style style = { .width = STYLE_DEFAULT_WIDTH };
	AUTO(view_free) struct view *view = NULL;
	int err = view_new(snapshot, &(struct query){ 0 }, &view);

	if (err)
		return err;
	if (format == FORMAT_TEXT)
		return report_write_text(out, &style, view);
	if (format == FORMAT_JSON)
		return report_write_json(out, view);
	if (format == FORMAT_PROMETHEUS)
		return prometheus_write(out, snapshot);
	if (format == FORMAT_HTML)
		return html_write_report(out, view);
	if (snapshot->verbose)
		csv_write_children(out, &view->tables[TABLE_PROCESSES], snapshot->traced);
	else
		csv_write_rows(out, &view->tables[TABLE_PROCESSES], snapshot->traced);
	return 0;
}

static int write_report(struct dir *dir, const struct snapshot *snapshot)
{
	struct report_id id = {
		.time_ms = dir->clock_ms,
		.format = dir->config->dir_format,
	};
	FILE *out;
	int err = folder_begin_draft(dir->folder, S_IRUSR | S_IWUSR, &out);

	if (!err)
		err = render(out, id.format, snapshot);
	if (err)
		return err;
	/* After a step of the clock the name may be taken. */
	while ((err = folder_publish_draft(dir->folder, name_of(id).text, false)) == -EEXIST)
		id.time_ms++;
	if (!err)
		dir->latest = id;
	return err;
}

static int dir_deliver(void *sink, const struct snapshot *snapshot)
{
	struct dir *dir = sink;
	const int64_t now_ms = snapshot->time_ns / NS_PER_MS;
	int err, prune_err = 0;

	if (!dir->clock_ms || now_ms < dir->clock_ms)
		dir->steady_since_ms = now_ms;
	dir->clock_ms = now_ms;
	err = write_report(dir, snapshot);
	folder_end_draft(dir->folder);

	/* Also after a failure: it may make room on a full disk. */
	if (dir->config->keep_ns || dir->config->max_size_bytes)
		prune_err = prune(dir);
	if (prune_err && !dir->cannot_prune)
		log_cause(prune_err, "cannot remove old reports from %s", dir->config->dir);
	dir->cannot_prune = prune_err;
	return err;
}

static void dir_close(void *sink)
{
	folder_close(&((struct dir *)sink)->folder);
	free(sink);
}

static int dir_open(const struct sinks_config *config, void **out)
{
	AUTO(memory_free) struct dir *dir = calloc(1, sizeof(*dir));
	int err;

	if (!dir)
		return log_errno(-ENOMEM, "cannot start");
	dir->config = config;
	err = folder_open(config->dir, "reports", true, &dir->folder);
	if (!err)
		*out = MOVE(dir);
	return err;
}

const struct sink_type dir_sink = {
	.option = "dir",
	.target_offset = offsetof(struct sinks_config, dir),
	.creates = true,
	.open = dir_open,
	.deliver = dir_deliver,
	.close = dir_close,
};
