// SPDX-License-Identifier: MIT
/* Finds a snapshot by its number, its time, or the OOM kill that it holds. */
#include "store/choice.h"

#include <string.h>
#include <sys/stat.h>

#include "base/calendar.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "model/cgroup_search.h"

#define LAST_KILL "oom"

static bool is_number(const char *choice)
{
	const char *digits = choice + (*choice == '-' || *choice == '+');

	return *digits && !digits[strspn(digits, "0123456789")];
}

const char *choice_find(const char *source)
{
	const char *at = strrchr(source, '@');
	struct stat status;
	int64_t time_ns;

	if (!at || lstat(source, &status) == 0)
		return NULL;
	return is_number(at + 1) || strcmp(at + 1, LAST_KILL) == 0 ||
			       calendar_parse(at + 1, 0, &time_ns) ?
		       at :
		       NULL;
}

bool choice_is_time(const char *choice)
{
	return choice && !is_number(choice) && strcmp(choice, LAST_KILL) != 0;
}

bool store_names_kill(const char *source)
{
	const char *at = choice_find(source);

	return at && strcmp(at + 1, LAST_KILL) == 0;
}

static int by_number(const struct store *store, const char *path, const char *choice, size_t *index)
{
	const long long count = (long long)store_count(store), number = strtoll(choice, NULL, 10);

	if (!number || number > count || number < -count)
		return log_error(-ERANGE,
				 "%s has %lld snapshot%s, so there is no @%s; @1 is the first, and "
				 "@-1 the last",
				 path, count, count == 1 ? "" : "s", choice);
	*index = number > 0 ? number - 1 : count + number;
	return 0;
}

int64_t store_parse_time(const struct store *store, const char *text)
{
	/* "03:10" is today's if the last snapshot was at 03:09. */
	const int64_t slack_ns = 3600 * NS_PER_S;
	int64_t latest_ns = 0, time_ns = 0;

	for (size_t i = 0; i < store_count(store); i++)
		latest_ns = MAX(latest_ns, store_time(store, i));
	(void)calendar_parse(text, latest_ns + MIN(slack_ns, INT64_MAX - latest_ns), &time_ns);
	return MAX(time_ns, 0);
}

int64_t store_parse_end(const struct store *store, const char *text, int64_t since_ns)
{
	int64_t time_ns = store_parse_time(store, text);

	/* Only a time of day depends on the day that it is given. */
	if (time_ns < since_ns && since_ns < INT64_MAX - NS_PER_DAY)
		(void)calendar_parse(text, since_ns + NS_PER_DAY, &time_ns);
	return time_ns;
}

static int by_time(const struct store *store, const char *path, const char *choice, size_t *index)
{
	const int64_t wanted_ns = store_parse_time(store, choice);
	int64_t nearest_ns = INT64_MAX;

	for (size_t i = 0; i < store_count(store); i++) {
		const int64_t time_ns = store_time(store, i);

		if (time_ns != UNKNOWN && llabs(time_ns - wanted_ns) < nearest_ns) {
			nearest_ns = llabs(time_ns - wanted_ns);
			*index = i;
		}
	}
	if (nearest_ns == INT64_MAX)
		return log_error(-ENODATA, "the names of the reports in %s have no times", path);
	if (nearest_ns > 3600 * NS_PER_S)
		log_message("the snapshot nearest to %s is from %s", clock_text(wanted_ns).text,
			    clock_text(store_time(store, *index)).text);
	return 0;
}

/* A recording of the first release has no events, but says which snapshots a kill started. */
static bool has_kill(const struct snapshot *snapshot, const struct filter *filter)
{
	AUTO(names_free) struct names names = { 0 };
	const struct filter bound = filter_for_snapshot(filter, snapshot, &names);

	return snapshot_last_kill_in(snapshot, &bound) ||
	       (!filter->cgroup && snapshot->trigger && strcmp(snapshot->trigger, "oom") == 0 &&
		!snapshot->limits.count);
}

static int by_kill(struct store *store, const char *path, const char *cgroup, size_t *index)
{
	const struct filter filter = { .cgroup = cgroup };

	for (*index = store_count(store); (*index)--;) {
		AUTO(snapshot_free) struct snapshot *snapshot = NULL;
		int err = store_load_part(store, *index, cgroup, &snapshot);

		if (!err)
			err = filter_check_unambiguous(&filter, snapshot);
		if (err && err != -ESTALE)
			return err;
		if (snapshot && has_kill(snapshot, &filter))
			return 0;
	}
	return log_error(-ENODATA, "%s has no OOM kill%s%s", path, cgroup ? " in " : "",
			 cgroup ?: "");
}

int choice_resolve(struct store *store, const char *path, const char *choice, const char *cgroup,
		   size_t *index)
{
	if (!store_count(store))
		return log_error(-ENODATA, "%s has no snapshot yet", path);
	if (!choice || is_number(choice))
		return by_number(store, path, choice ?: "-1", index);
	if (strcmp(choice, LAST_KILL) == 0)
		return by_kill(store, path, cgroup, index);
	return by_time(store, path, choice, index);
}
