// SPDX-License-Identifier: MIT
/* Files in SCM_RIGHTS messages. Whoever could receive them holds them. */
#include "account/holders/files/open_files.h"
#include "account/holders/network/skb.h"
#include "account/holders/network/sock.h"

/* A socket in flight can have files in flight itself. */
#define NESTING_MAX 16
#define FILES_SAMPLED 64

struct flight {
	struct holder_context *ctx;
	struct address_set nested; /* the sockets in flight that were searched */
};

static int collect_queued_files(struct reader *reader, uint64_t sock, struct addresses *out)
{
	AUTO(addresses_free) struct addresses skbs = { 0 };
	int err;

	if (!read_field(reader, sock, "unix:unix_sock.scm_stat.nr_fds"))
		return 0;
	err = collect_skbs(reader, field_address(reader, sock, "sock.sk_receive_queue"), QUEUE_LIST,
			   &skbs);
	ARRAY_FOR_EACH(skb, &skbs.list) {
		uint64_t list = read_field(reader, field_address(reader, *skb, "sk_buff.cb"),
					   "unix:unix_skb_parms.fp");
		uint64_t files = field_address(reader, list, "scm_fp_list.fp");
		uint64_t count = read_field(reader, list, "scm_fp_list.count");

		for (uint64_t i = 0; i < MIN(count, SCM_MAX_FD) && !err; i++)
			err = addresses_add(out, read_slot(reader, files, i));
	}
	return err;
}

/* What they cost even when idle goes to the first process that could receive them. */
static int sample_files(struct holder_context *ctx, const struct open_object *receiver,
			const struct addresses *files)
{
	AUTO(references_free) struct references openers = { 0 };
	struct fd_sample *sample =
		ctx->fd_samples.count ? &ctx->fd_samples.items[ctx->fd_samples.count - 1] : NULL;
	int err = files->list.count ? references_add_openers(&openers, ctx, receiver) : 0;

	if (err || !openers.list.count)
		return err;
	if (!sample || sample->array || sample->pid != openers.list.items[0].pid) {
		sample = ARRAY_PUSH(&ctx->fd_samples);
		if (!sample)
			return -ENOMEM;
		*sample = (struct fd_sample){ .pid = openers.list.items[0].pid,
					      .files.sample_max = FILES_SAMPLED };
	}
	ARRAY_FOR_EACH(file, &files->list)
		err = err ?: addresses_add(&sample->files, *file);
	return err;
}

static int search_sock(void *context, const struct open_object *object, uint64_t sock)
{
	struct holder_context *ctx = ((struct flight *)context)->ctx;
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses unaccepted = { 0 };
	AUTO(addresses_free) struct addresses files = { 0 };
	int err;

	if (sock_kind(reader, sock) != SOCK_KIND_UNIX ||
	    !read_field(reader, sock, "sock.sk_receive_queue.qlen"))
		return 0;
	err = sock_is_listening(reader, sock) ? collect_unaccepted(reader, sock, &unaccepted) :
						collect_queued_files(reader, sock, &files);
	ARRAY_FOR_EACH(connection, &unaccepted.list)
		if (!err)
			err = collect_queued_files(reader, *connection, &files);
	err = err ?: sample_files(ctx, object, &files);
	addresses_make_set(&files);
	return err ? err : open_files_add_for_openers(ctx, object, &files, "unread message");
}

static bool is_newly_in_flight(void *context, const struct open_object *object)
{
	struct flight *flight = context;

	return object->fd_base < 0 && address_is_new(flight->ctx, &flight->nested, object->key);
}

int hold_files_in_flight(struct holder_context *ctx)
{
	struct flight flight = { .ctx = ctx };
	struct sock_visitor visitor = { .context = &flight, .visit = search_sock };
	bool found = true;
	int err = 0;

	for (int depth = 0; depth <= NESTING_MAX && found && !err; depth++) {
		size_t known = open_files_count(ctx);

		err = visit_open_socks(ctx, &visitor);
		if (!err)
			err = open_files_flush(ctx);
		found = open_files_count(ctx) > known;
		visitor.wants = is_newly_in_flight;
	}
	address_set_free(&flight.nested);
	if (err || !found)
		return err;
	return snapshot_add_blind_spot(
		ctx->census->snapshot,
		"Sockets are sent within sockets more than %d deep: the files beyond have no holder.",
		NESTING_MAX);
}
