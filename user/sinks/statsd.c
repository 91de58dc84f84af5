// SPDX-License-Identifier: MIT
/* Packs gauges into datagrams. Counters go as gauges too, so a lost datagram loses no count. */
#include "sinks/statsd.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "sinks/endpoint.h"
#include "output/metrics/metrics.h"

#define ESCAPE_BYTES 3
#define NAME_AND_VALUE_BYTES 256
#define GAUGE_MAX_BYTES (NAME_AND_VALUE_BYTES + METRIC_MAX_LABELS * (STATSD_TAG_BYTES + 2))
#define SEPARATORS ",|#%"
/* Holds the largest report while the link drains it. Only what is queued takes memory. */
#define SEND_BUFFER_BYTES (2 << 20)

struct statsd {
	struct endpoint endpoint;
	int fd;
	int err; /* of the report that is being sent */
	size_t used;
	char datagram[GAUGE_MAX_BYTES];
};

int statsd_open(const char *address, struct statsd **out)
{
	struct endpoint endpoint;
	struct statsd *statsd;
	const int err = endpoint_parse("--statsd", address, NULL, &endpoint);

	if (err)
		return err;
	statsd = malloc(sizeof(*statsd));
	if (!statsd)
		return log_errno(-ENOMEM, "cannot send to %s", address);
	*statsd = (struct statsd){ .endpoint = endpoint, .fd = -1 };
	*out = statsd;
	return 0;
}

void statsd_close(struct statsd **statsd)
{
	if (*statsd)
		fd_close(&(*statsd)->fd);
	memory_free(statsd);
}

/* Only a connected socket hears that nothing listens. */
static int connect_socket(struct statsd *statsd)
{
	const struct sockaddr *address = (const struct sockaddr *)&statsd->endpoint.address;
	const int bytes = SEND_BUFFER_BYTES;

	statsd->fd = socket(address->sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (statsd->fd < 0)
		return -errno;
	if (setsockopt(statsd->fd, SOL_SOCKET, SO_SNDBUFFORCE, &bytes, sizeof(bytes)))
		(void)setsockopt(statsd->fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof(bytes));
	return connect(statsd->fd, address, statsd->endpoint.address_bytes) ? -errno : 0;
}

static void flush(struct statsd *statsd)
{
	if (statsd->used && !statsd->err && send(statsd->fd, statsd->datagram, statsd->used, 0) < 0)
		statsd->err = -errno;
	statsd->used = 0;
}

static size_t escaped_bytes(const char *text)
{
	size_t bytes = 0;

	for (; *text; text++)
		bytes += strchr(SEPARATORS, *text) ? ESCAPE_BYTES : 1;
	return bytes;
}

/*
 * The agent would cut a long tag's end, where a container's id is. So the start gives way here, to
 * a hash that keeps tags apart. The protocol has no escapes, so its separators are written as in a
 * URL.
 */
static char *format_tag(const struct metric_label *label, char *tag)
{
	const char *from = label->value;
	char *at = tag + sprintf(tag, "%s:", label->name);

	if (at - tag + escaped_bytes(from) > STATSD_TAG_BYTES)
		at += sprintf(at, "%08x...", hash_bytes(from, strlen(from)));
	while (at - tag + escaped_bytes(from) > STATSD_TAG_BYTES || (*from & 0xc0) == 0x80)
		from++;
	for (; *from; from++) {
		if (strchr(SEPARATORS, *from))
			at += sprintf(at, "%%%02X", *from);
		else
			*at++ = *from;
	}
	return at;
}

static size_t format_gauge(const struct metric_sample *sample, char *gauge)
{
	char *at = gauge + sprintf(gauge, "%s:%s|g", sample->name, sample->value);

	for (size_t i = 0; i < sample->label_count + sample->name_count; i++)
		at = format_tag(&sample->labels[i], stpcpy(at, i ? "," : "|#"));
	*at++ = '\n';
	return (size_t)(at - gauge);
}

static void add_gauge(const struct metric_sample *sample, void *context)
{
	struct statsd *statsd = context;
	char gauge[GAUGE_MAX_BYTES];
	const size_t bytes = format_gauge(sample, gauge);

	if (statsd->used + bytes > STATSD_DATAGRAM_BYTES)
		flush(statsd);
	memcpy(statsd->datagram + statsd->used, gauge, bytes);
	statsd->used += bytes;
}

/* The refusal of the last datagram, if it has come back already. */
static int pending_error(int fd)
{
	socklen_t bytes = sizeof(int);
	int error;

	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &bytes) ? -errno : -error;
}

int statsd_send(struct statsd *statsd, const struct snapshot *snapshot)
{
	int err = statsd->fd < 0 ? connect_socket(statsd) : 0;

	statsd->err = 0;
	if (!err)
		err = metrics_visit(snapshot, add_gauge, statsd);
	flush(statsd);
	if (!err)
		err = statsd->err ?: pending_error(statsd->fd);
	/* A new socket finds a new route and source address. */
	if (err)
		fd_close(&statsd->fd);
	return err;
}
