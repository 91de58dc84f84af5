// SPDX-License-Identifier: MIT
/* --listen and --statsd as sinks. */
#include "base/clock.h"
#include "sinks/metrics_server.h"
#include "sinks/sink.h"
#include "sinks/statsd.h"

/* A census is slowest when memory is short, which is the worst time to be restarted. */
#define MISSED_REPORTS 2
#define SLOW_REPORT_NS (300 * NS_PER_S)

static int listen_open(const struct sinks_config *config, void **out)
{
	struct metrics_server *server = NULL;
	int err = metrics_server_open(config->listen, &server);

	if (!err && config->interval_ns < INT64_MAX / (MISSED_REPORTS + 2))
		metrics_server_set_patience(server, (MISSED_REPORTS + 1) * config->interval_ns +
							    SLOW_REPORT_NS);
	*out = server;
	return err;
}

static int listen_deliver(void *sink, const struct snapshot *snapshot)
{
	return metrics_server_publish(sink, snapshot);
}

static int64_t listen_memory_bytes(const void *sink)
{
	return metrics_server_memory_bytes(sink);
}

static void listen_close(void *sink)
{
	metrics_server_close(&(struct metrics_server *){ sink });
}

const struct sink_type listen_sink = {
	.option = "listen",
	.target_offset = offsetof(struct sinks_config, listen),
	.open = listen_open,
	.deliver = listen_deliver,
	.memory_bytes = listen_memory_bytes,
	.close = listen_close,
};

static int sender_open(const struct sinks_config *config, void **out)
{
	struct statsd *statsd = NULL;
	int err = statsd_open(config->statsd, &statsd);

	*out = statsd;
	return err;
}

static int sender_deliver(void *sink, const struct snapshot *snapshot)
{
	return statsd_send(sink, snapshot);
}

static void sender_close(void *sink)
{
	statsd_close(&(struct statsd *){ sink });
}

const struct sink_type statsd_sink = {
	.option = "statsd",
	.target_offset = offsetof(struct sinks_config, statsd),
	.open = sender_open,
	.deliver = sender_deliver,
	.close = sender_close,
};
