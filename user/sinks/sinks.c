// SPDX-License-Identifier: MIT
/* Hands each report to every sink, and keeps track of their outages. */
#include "sinks/sinks.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "sinks/sink.h"

/* Below the default interval, at which every report is then tried. */
#define RETRY_MAX_NS (30 * NS_PER_S)
#define REMINDER_MIN_NS (60 * NS_PER_S)
#define REMINDER_MAX_NS (3600 * NS_PER_S)

/* The quick ones first: a disk can be slow just when memory is short. */
static const struct sink_type *const types[] = {
	&listen_sink, &statsd_sink, &textfile_sink, &dir_sink, &db_sink,
};

struct sink {
	const struct sink_type *type;
	const char *target;
	void *state;

	bool failing;
	bool announced;	  /* the log says that it is failing */
	int64_t missed;	  /* since the log last said that it works */
	int64_t began_ns; /* CLOCK_MONOTONIC */
	int64_t quiet_until_ns;
};

struct sinks {
	struct sink *items;
	size_t count;
	struct sink room[ARRAY_SIZE(types)];
};

static const char *target_of(const struct sinks_config *config, const struct sink_type *type)
{
	return *(const char *const *)((const char *)config + type->target_offset);
}

static int open_some(struct sinks *sinks, const struct sinks_config *config, bool creating)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct sink sink = { .type = types[i], .target = target_of(config, types[i]) };
		int err;

		if (!sink.target || sink.type->creates != creating)
			continue;
		err = sink.type->open(config, &sink.state);
		if (err)
			return err;
		sinks->items[sinks->count++] = sink;
	}
	return 0;
}

int sinks_open(const struct sinks_config *config, struct sinks **out)
{
	AUTO(sinks_close) struct sinks *sinks = calloc(1, sizeof(*sinks));
	bool wanted = false;
	int err;

	if (!sinks)
		return log_errno(-ENOMEM, "cannot start");
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		wanted |= target_of(config, types[i]) != NULL;
	if (!wanted)
		return log_error(ERR_USAGE, "record needs somewhere to write: give --db FILE, "
					    "--dir DIR, --textfile, --listen or --statsd");
	sinks->items = sinks->room;
	err = open_some(sinks, config, false);
	if (!err)
		*out = MOVE(sinks);
	return err;
}

int sinks_create(struct sinks *sinks, const struct sinks_config *config)
{
	return open_some(sinks, config, true);
}

void sinks_close(struct sinks **sinks)
{
	if (*sinks)
		ARRAY_FOR_EACH(sink, *sinks)
			sink->type->close(sink->state);
	memory_free(sinks);
}

static void note_failure(struct sink *sink, int err, int64_t now_ns)
{
	int64_t lasted_ns;

	if (!sink->failing)
		sink->began_ns = now_ns;
	sink->failing = true;
	sink->missed++;
	sink->announced |= sink->type->logs_failures || now_ns >= sink->quiet_until_ns;
	lasted_ns = now_ns - sink->began_ns;
	if (sink->type->logs_failures) {
		sink->quiet_until_ns = now_ns + MIN(lasted_ns / 2, RETRY_MAX_NS);
	} else if (now_ns >= sink->quiet_until_ns) {
		log_cause(err, "--%s %s has missed %" PRId64 " report%s", sink->type->option,
			  sink->target, sink->missed, sink->missed == 1 ? "" : "s");
		sink->quiet_until_ns =
			now_ns + MIN(MAX(lasted_ns, REMINDER_MIN_NS), REMINDER_MAX_NS);
	}
}

static void deliver(struct sink *sink, const struct snapshot *snapshot, bool important)
{
	const int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	int err;

	if (sink->failing && sink->type->logs_failures && now_ns < sink->quiet_until_ns &&
	    !important) {
		sink->missed++;
		return;
	}
	err = sink->type->deliver(sink->state, snapshot);
	if (err) {
		note_failure(sink, err, now_ns);
		return;
	}
	sink->failing = false;
	/* A sink that comes and goes gets no more lines than one that stays away. */
	if (!sink->missed || (!sink->announced && now_ns < sink->quiet_until_ns))
		return;
	log_message("--%s %s works again, having missed %" PRId64 " report%s", sink->type->option,
		    sink->target, sink->missed, sink->missed == 1 ? "" : "s");
	sink->missed = 0;
	sink->announced = false;
}

bool sinks_deliver(struct sinks *sinks, const struct snapshot *snapshot, bool important)
{
	bool delivered = true;

	ARRAY_FOR_EACH(sink, sinks) {
		deliver(sink, snapshot, important);
		delivered &= !sink->failing;
	}
	return delivered;
}

int64_t sinks_memory_bytes(const struct sinks *sinks)
{
	int64_t bytes = 0;

	ARRAY_FOR_EACH(sink, sinks)
		if (sink->type->memory_bytes)
			bytes += sink->type->memory_bytes(sink->state);
	return bytes;
}
