// SPDX-License-Identifier: MIT
/* --textfile: the latest metrics, in a file for node_exporter. */
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "sinks/folder.h"
#include "sinks/sink.h"
#include "output/metrics/prometheus.h"

/* node_exporter runs as a user of its own. */
#define MODE (S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH)

struct textfile {
	char folder_path[PATH_MAX];
	const char *name;
	struct folder *folder;
};

static void textfile_close(void *sink)
{
	folder_close(&((struct textfile *)sink)->folder);
	free(sink);
}

/* Renaming would harm a device or a link such as /dev/stdout, and follow neither. */
static int check_replaceable(const struct textfile *textfile, const char *path)
{
	struct stat status;

	if (fstatat(folder_fd(textfile->folder), textfile->name, &status,
		    AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		return errno == ENOENT ? 0 : log_errno(-errno, "cannot write %s", path);
	if (S_ISREG(status.st_mode))
		return 0;
	return log_error(-EINVAL, "--textfile: %s is %s", path,
			 S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
}

static int textfile_open(const struct sinks_config *config, void **out)
{
	struct textfile *textfile = calloc(1, sizeof(*textfile));
	int err;

	if (!textfile)
		return log_errno(-ENOMEM, "cannot start");
	err = folder_split(config->textfile, textfile->folder_path, &textfile->name);
	if (!err)
		err = folder_open(textfile->folder_path, textfile->name, false, &textfile->folder);
	if (!err)
		err = check_replaceable(textfile, config->textfile);
	if (!err && fnmatch("*.prom", textfile->name, 0) != 0)
		log_message("node_exporter reads only files named *.prom, and will pass over %s",
			    config->textfile);
	if (err)
		textfile_close(textfile);
	else
		*out = textfile;
	return err;
}

static int textfile_deliver(void *sink, const struct snapshot *snapshot)
{
	const struct textfile *textfile = sink;
	FILE *out;
	int err = folder_begin_draft(textfile->folder, MODE, &out);

	if (!err)
		err = prometheus_write(out, snapshot);
	if (!err)
		err = folder_publish_draft(textfile->folder, textfile->name, true);
	folder_end_draft(textfile->folder);
	return err;
}

const struct sink_type textfile_sink = {
	.option = "textfile",
	.target_offset = offsetof(struct sinks_config, textfile),
	.open = textfile_open,
	.deliver = textfile_deliver,
	.close = textfile_close,
};
