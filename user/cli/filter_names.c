// SPDX-License-Identifier: MIT
/* Looks names up in cgroupfs, the runtimes' files and /etc/passwd. */
#include "cli/filter_names.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "collect/live_names.h"
#include "kernel/proc/host.h"
#include "model/cgroup_search.h"

static int resolve_cgroup(struct filter *filter, struct names *names)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	const char *typed = filter->cgroup;
	struct cgroup_found found;
	int err;

	if (!typed || *typed == '/')
		return 0;
	err = live_names_read(&snapshot);
	if (err)
		return err;
	found = cgroup_search(snapshot, typed, names);
	filter->cgroup = found.path ?: typed;
	return cgroup_refuse_rivals(typed, &found);
}

/* Ticks know only the ids. */
static int resolve_users(struct filter *filter, struct names *names)
{
	const char *ids = "";

	for (const char *at = filter->user; at && *at; at += strspn(at, ",")) {
		const char *word = names_format(names, "%.*s", (int)strcspn(at, ","), at);
		const int64_t uid = host_uid_of(word);

		if (uid == UNKNOWN && word[strspn(word, "0123456789")])
			return log_error(-ENOENT, "/etc/passwd has no user %s; give the user id",
					 word);
		ids = uid == UNKNOWN ? names_format(names, "%s%s,", ids, word) :
				       names_format(names, "%s%" PRId64 ",", ids, uid);
		at += strcspn(at, ",");
	}
	filter->user = filter->user ? ids : NULL;
	return 0;
}

int filter_resolve_live(struct filter *filter, struct names *names)
{
	int err = resolve_cgroup(filter, names) ?: resolve_users(filter, names);

	return !err && names->exhausted ? log_errno(-ENOMEM, "cannot start") : err;
}
