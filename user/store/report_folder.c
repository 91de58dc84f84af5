// SPDX-License-Identifier: MIT
/* Lists a folder's reports by their names. */
#include "store/report_folder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/value.h"

#define PATTERN "memacct-*.json"

static int is_report(const struct dirent *entry)
{
	return fnmatch(PATTERN "?(.gz|.zst|.xz|.bz2|.lz4)", entry->d_name, FNM_EXTMATCH) == 0;
}

static int64_t time_in_name(const char *name)
{
	struct tm utc = { 0 };
	const char *rest = strptime(name, "memacct-%Y%m%dT%H%M%S.", &utc);
	const time_t seconds = timegm(&utc);

	if (!rest || strspn(rest, "0123456789") != 3 || seconds < 0 ||
	    seconds >= INT64_MAX / NS_PER_S)
		return UNKNOWN;
	return seconds * NS_PER_S + strtol(rest, NULL, 10) * NS_PER_MS;
}

/* While gzip runs, and after gzip -k, a report is there twice. */
static bool is_copy(const char *name, const char *previous)
{
	return strncmp(name, previous, strlen(previous)) == 0;
}

int report_folder_list(const char *path, struct report_folder *out)
{
	struct dirent **entries;
	const int count = scandir(path, &entries, is_report, alphasort);
	bool exhausted = false;

	if (count < 0)
		return log_errno(-errno, "cannot list %s", path);
	for (int i = 0; i < count && !exhausted; i++) {
		const char *name = entries[i]->d_name;
		struct filed_report *report;

		if (i && is_copy(name, entries[i - 1]->d_name))
			continue;
		report = ARRAY_PUSH(&out->reports);
		if (report)
			*report = (struct filed_report){
				names_format(&out->names, "%s/%s", path, name), time_in_name(name)
			};
		exhausted = !report || out->names.exhausted;
	}
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	if (exhausted)
		return log_errno(-ENOMEM, "cannot list %s", path);
	if (!count)
		return log_error(-ENOENT,
				 "%s has no reports named " PATTERN
				 "; record --dir writes them with --format json",
				 path);
	return 0;
}

void report_folder_free(struct report_folder *folder)
{
	ARRAY_FREE(&folder->reports);
	names_free(&folder->names);
}

int report_folder_check(const struct filed_report *report)
{
	struct stat status;

	if (stat(report->path, &status) != 0)
		return errno == ENOENT ? log_error(-ESTALE, "%s is no longer there", report->path) :
					 log_errno(-errno, "cannot read %s", report->path);
	/* A FIFO would wait for ever. */
	if (!S_ISREG(status.st_mode))
		return log_error(-EINVAL, "%s is not a regular file", report->path);
	return 0;
}
