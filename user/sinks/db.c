// SPDX-License-Identifier: MIT
/* --db: a recording as a sink. */
#include "base/cleanup.h"
#include "sinks/folder.h"
#include "sinks/sink.h"
#include "store/recording.h"

struct db {
	const struct sinks_config *config;
	struct recording *recording;
};

/* The recording refuses a link in place of its file, but not one on the way there. */
static int check_folder(const char *path)
{
	AUTO(folder_close) struct folder *folder = NULL;
	char folder_path[PATH_MAX];
	const char *name;

	return folder_split(path, folder_path, &name) ?:
		       folder_open(folder_path, name, false, &folder);
}

static int db_open(const struct sinks_config *config, void **out)
{
	AUTO(memory_free) struct db *db = calloc(1, sizeof(*db));
	int err;

	if (!db)
		return log_errno(-ENOMEM, "cannot start");
	db->config = config;
	err = check_folder(config->db) ?: recording_open(config->db, &db->recording);
	if (!err)
		*out = MOVE(db);
	return err;
}

static int db_deliver(void *sink, const struct snapshot *snapshot)
{
	const struct db *db = sink;
	const struct sinks_config *config = db->config;
	const int64_t before_ns = config->keep_ns ? MAX(snapshot->time_ns - config->keep_ns, 0) : 0;
	int err = recording_append(db->recording, snapshot, snapshot->verbose);

	/* Also after a failure: it may make room on a full disk. */
	if (before_ns || config->max_size_bytes)
		(void)recording_prune(db->recording, before_ns, config->max_size_bytes);
	return err;
}

static int64_t db_memory_bytes(const void *sink)
{
	return recording_memory_bytes(((const struct db *)sink)->recording);
}

static void db_close(void *sink)
{
	recording_close(&((struct db *)sink)->recording);
	free(sink);
}

const struct sink_type db_sink = {
	.option = "db",
	.target_offset = offsetof(struct sinks_config, db),
	.logs_failures = true,
	.creates = true,
	.open = db_open,
	.deliver = db_deliver,
	.memory_bytes = db_memory_bytes,
	.close = db_close,
};
