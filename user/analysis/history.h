/* SPDX-License-Identifier: MIT */
/* Many snapshots: the totals of each, and a ranking of what grows across them. */
#pragma once

#include "analysis/glimpses.h"
#include "analysis/sizing.h"
#include "analysis/view.h"

/* The ranking reads at most this many whole snapshots, evenly spread. */
#define HISTORY_MAX_SAMPLED 64
/* A page can open this many, and those around so many of the last kills and reboots. */
#define HISTORY_MAX_GLIMPSES 500
#define HISTORY_MAX_INCIDENTS 20

/* One snapshot. */
struct moment {
	int64_t number; /* as in FILE@N */
	int64_t time_ns;
	const char *time; /* the same, in RFC 3339 */
	const char *trigger;
	const char *boot_id;
	const char *source;
	bool rebooted; /* since the one before */
	bool sampled;  /* the ranking has read it */
	struct sheet sheet;
	int64_t totals[TOTAL_COUNT];
	int64_t available;
	int64_t oom_kills; /* since boot */
	bool kills;	   /* some are among its events */
};

/* Something that grew within one boot. */
struct trend {
	const char *kind; /* line, process, cgroup or holding */
	const char *name;
	const char *label;
	const char *id; /* of a holding; else NULL */
	int64_t pid;	/* of a process; else UNKNOWN */
	int64_t first;	/* numbers of the sampled snapshots between which it grew */
	int64_t last;
	int64_t bytes; /* in the last of them */
	int64_t growth;
	int64_t per_hour;
	double steadiness; /* 1 for a straight line, near 0 for a jump or a sawtooth; or unknown */
	bool steady;
	bool gone; /* the last snapshot does not list it */
	bool estimated;
	bool is_cache;			     /* mostly page cache, which the kernel can take back */
	int64_t series[HISTORY_MAX_SAMPLED]; /* one for each of `sampled`; UNKNOWN where absent */
};

extern const struct row_type moment_rows;
extern const struct row_type trend_rows;

struct history {
	struct query query;
	ARRAY(struct moment) moments; /* oldest first */
	struct {
		size_t items[HISTORY_MAX_SAMPLED]; /* ascending indexes into `moments` */
		size_t count;
	} sampled;
	ARRAY(struct trend) trends;
	struct selection ranking; /* of the trends: steady ones first, then by growth; cut */
	/* OOM kills, and with a cgroup its removals; oldest first. */
	ARRAY(struct memory_event) events;
	bool sizes; /* the query is for a whole cgroup */
	struct sizer sizer;
	struct glimpses glimpses; /* oldest first, after history_take_glimpses() */
	struct snapshot *last;	  /* whole */
	bool matched;		  /* some sampled process or cgroup passed the filter */
	struct names names;
};

/*
 * Gives the whole snapshot of `moments.items[index]`, or an error that it has logged.
 * -ESTALE says that it has been removed, which only for the last is a failure.
 */
typedef int (*history_loader)(void *context, size_t index, struct snapshot **out);

/* The query's strings must outlive the history. NULL without memory. */
struct history *history_new(const struct query *query);
void history_delete(struct history **history);

/* Copies the number, time_ns, trigger, boot_id, source, sheet, available and oom_kills. Returns 0
 * or -ENOMEM. */
int history_append(struct history *history, const struct moment *moment);

/*
 * After the moments, takes the events and cgroups of snapshot `number`, in ascending order. It need
 * not be a moment. Returns 0 or -ENOMEM.
 */
int history_note(struct history *history, int64_t number, const struct snapshot *snapshot);

#define HISTORY_MIXES_SOURCES                                                                      \
	"These snapshots are from several sources, which divide memory differently: a total can step where the source changes, and growth is measured within each source."

bool history_mixes_sources(const struct history *history);

/* The index of the `step`th of `steps` items that are spread evenly over `count`, ends included. */
static inline size_t history_spread(size_t step, size_t steps, size_t count)
{
	return steps > 1 ? step * (count - 1) / (steps - 1) : count - 1;
}

/* Once, after at least one moment. Returns 0, -ENOMEM or the loader's error. */
int history_rank(struct history *history, history_loader load, void *context);

/* After that, for a page. Returns the same. */
int history_take_glimpses(struct history *history, history_loader load, void *context);

/* The trend that best says who is to blame; NULL if nothing grew. */
const struct trend *history_culprit(const struct history *history);

/* The moment of that number, or else the next, or the last. */
const struct moment *history_moment(const struct history *history, int64_t number);

/* Whether a cgroup grew only because one below it did. */
bool history_explains(const struct history *history, const struct trend *outer);
