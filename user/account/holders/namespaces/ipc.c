// SPDX-License-Identifier: MIT
/* Messages in SysV and POSIX queues, and SysV semaphores, by IPC namespace. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "account/holders/files/open_files.h"
#include "account/holders/namespaces/keepers.h"
#include "account/holders/objects/pile.h"

#define SEGMENTS_MAX 4096 /* of one message; each is a page */
#define MESSAGES_SAMPLED 8

static void measure_message(struct footprint *footprint, uint64_t message)
{
	struct reader *reader = footprint->ctx->reader;
	uint64_t segment = read_field(reader, message, "msg_msg.next");

	footprint_add(footprint, message);
	for (int i = 0; segment && i < SEGMENTS_MAX; i++) {
		footprint_add(footprint, segment);
		segment = read_field(reader, segment, "msg_msgseg.next");
	}
}

/* Those of a sample that are above their queue's mean size, or the others. */
struct stratum {
	double count;
	double bytes;
};

/* How many messages each one of a stratum stands for, so that the count and the bytes both fit. */
static double weight_in(const struct stratum *own, const struct stratum *other, double count,
			double mean)
{
	double own_mean, other_mean;

	if (!other->count)
		return count * mean / own->bytes;
	own_mean = own->bytes / own->count;
	other_mean = other->bytes / other->count;
	return count * (mean - other_mean) / (own_mean - other_mean) / own->count;
}

static double message_bytes(struct reader *reader, uint64_t message)
{
	return (double)field_bytes(reader, "msg_msg") +
	       (double)read_field(reader, message, "msg_msg.m_ts");
}

/* The first messages stand for all. Their sizes may be unlike the rest's, so they are weighted. */
static void add_messages(struct footprint *footprint, uint64_t list, uint64_t count,
			 uint64_t text_bytes)
{
	AUTO(addresses_free) struct addresses first = { 0 };
	struct reader *reader = footprint->ctx->reader;
	const double outer = footprint->scale;
	const double mean =
		(double)field_bytes(reader, "msg_msg") + (double)text_bytes / (double)MAX(count, 1);
	double sizes[MESSAGES_SAMPLED];
	struct stratum strata[2] = { 0 };
	size_t sampled;

	if (count && collect_list_start(reader, list, "msg_msg.m_list", MESSAGES_SAMPLED, &first))
		footprint->ctx->ledger->exhausted = true;
	sampled = MIN(first.list.count, MESSAGES_SAMPLED);
	for (size_t i = 0; i < sampled; i++) {
		sizes[i] = message_bytes(reader, first.list.items[i]);
		strata[sizes[i] > mean].count++;
		strata[sizes[i] > mean].bytes += sizes[i];
	}
	for (size_t i = 0; i < sampled; i++) {
		const bool large = sizes[i] > mean;

		footprint->scale =
			outer * weight_in(&strata[large], &strata[!large], (double)count, mean);
		if (footprint->scale > 0)
			measure_message(footprint, first.list.items[i]);
	}
	footprint->objects += sampled ? outer * (double)count : 0;
	footprint->scale = outer;
}

static void measure_sysv_queue(struct footprint *footprint, uint64_t queue)
{
	struct reader *reader = footprint->ctx->reader;

	footprint_add(footprint, queue);
	add_messages(footprint, field_address(reader, queue, "msg_queue.q_messages"),
		     read_field(reader, queue, "msg_queue.q_qnum"),
		     read_field(reader, queue, "msg_queue.q_cbytes"));
}

static void measure_posix_queue(struct footprint *footprint, uint64_t inode)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t queue = field_container(reader, inode, "mqueue_inode_info.vfs_inode");
	const uint64_t priority =
		field_container(reader, read_field(reader, queue, "mqueue_inode_info.msg_tree"),
				"posix_msg_tree_node.rb_node");

	if (S_ISREG(read_field(reader, inode, "inode.i_mode")))
		add_messages(footprint,
			     field_address(reader, priority, "posix_msg_tree_node.msg_list"),
			     read_field(reader, queue, "mqueue_inode_info.attr.mq_curmsgs"),
			     read_field(reader, queue, "mqueue_inode_info.qsize"));
}

static int sample_sysv(struct reader *reader, uint64_t ipc, int index, struct addresses *out)
{
	const uint64_t ids = field_address(reader, ipc, "ipc_namespace.ids") +
			     index * field_bytes(reader, "ipc_ids");

	return collect_xarray(reader, field_address(reader, ids, "ipc_ids.ipcs_idr.idr_rt"), out);
}

/* These outlive their makers. Only the end of their namespace frees them, so its keepers hold them.
 */
static int hold_in(struct pile *pile, const struct keeper *keeper, const char *key,
		   const char *name)
{
	struct holder_context *ctx = pile->footprint.ctx;
	const uint64_t number = read_field(ctx->reader, keeper->namespace, "ns_common.inum");

	if (!pile_is_large(pile))
		return 0;
	pile->key = names_format(ctx->names, "%s:%" PRIu64, key, number);
	pile->name = keeper->sort == KEEPER_MACHINE ?
			     name :
			     names_format(ctx->names, "%s in ipc:[%" PRIu64 "]", name, number);
	return references_add_keepers(&pile->holders, ctx, keeper->namespace) ?: pile_hold(pile);
}

static int hold_sysv_messages(struct holder_context *ctx, const struct keeper *keeper, uint64_t ipc)
{
	AUTO(addresses_free) struct addresses queues = { .sample_max = 4 * PILE_SAMPLE };
	AUTO(pile_destroy) struct pile pile = PILE(ctx, .kind = KIND_MESSAGES);
	int err = sample_sysv(ctx->reader, ipc, IPC_MSG_IDS, &queues);
	uint32_t sender;

	footprint_add_sample(&pile.footprint, &queues, (int64_t)queues.added, measure_sysv_queue);
	if (err || !pile_is_large(&pile))
		return err;
	pile.count = llround(pile.footprint.objects);
	/* The last sender keeps nothing, and only stands in where no process does. */
	sender = pid_in_our_namespace(ctx, read_field(ctx->reader,
						      queues.list.items[queues.list.count / 2],
						      "msg_queue.q_lspid"));
	if (keeper->sort == KEEPER_MACHINE && snapshot_process(ctx->census->snapshot, sender))
		err = references_add(&pile.holders, sender, "creator", UNKNOWN);
	return err ?: hold_in(&pile, keeper, "sysv", "messages in SysV queues");
}

/* An unlinked queue goes with its last file descriptor, not with its namespace. */
static int hold_unlinked_queues(struct holder_context *ctx, const struct addresses *queues,
				int64_t count)
{
	AUTO(pile_destroy)
	struct pile pile = PILE(ctx, .kind = KIND_MESSAGES, .key = "unlinked",
				.name = "messages in POSIX queues", .deleted = true);
	int err = 0;

	footprint_add_sample(&pile.footprint, queues, count, measure_posix_queue);
	pile.count = llround(pile.footprint.objects);
	ARRAY_FOR_EACH(inode, &queues->list)
		err = err   ?:
			      references_add_openers(
				      &pile.holders, ctx,
				      open_object_find(ctx, read_field(ctx->reader, *inode,
								       "inode.i_mapping")));
	return err ?: pile_hold(&pile);
}

static int hold_posix_messages(struct holder_context *ctx, const struct keeper *keeper,
			       uint64_t ipc)
{
	AUTO(addresses_free) struct addresses queues = { .sample_max = 4 * PILE_SAMPLE };
	AUTO(pile_destroy) struct pile pile = PILE(ctx, .kind = KIND_MESSAGES);
	struct reader *reader = ctx->reader;
	const uint64_t super = read_field(reader, read_field(reader, ipc, "ipc_namespace.mq_mnt"),
					  "vfsmount.mnt_sb");
	int err = collect_list(reader, field_address(reader, super, "super_block.s_inodes"),
			       "inode.i_sb_list", &queues);
	AUTO(addresses_free) struct addresses named = { 0 };
	AUTO(addresses_free) struct addresses unlinked = { 0 };
	const double each = (double)queues.added / (double)MAX(queues.list.count, 1);

	ARRAY_FOR_EACH(inode, &queues.list)
		err = err   ?:
			      addresses_add(read_field(reader, *inode, "inode.i_nlink") ? &named :
											  &unlinked,
					    *inode);
	footprint_add_sample(&pile.footprint, &named, llround(each * (double)named.added),
			     measure_posix_queue);
	pile.count = llround(pile.footprint.objects);
	if (!err)
		err = hold_in(&pile, keeper, "posix", "messages in POSIX queues");
	return err ?: hold_unlinked_queues(ctx, &unlinked, llround(each * (double)unlinked.added));
}

static int hold_semaphores(struct holder_context *ctx, const struct keeper *keeper, uint64_t ipc)
{
	AUTO(addresses_free) struct addresses sets = { .sample_max = 4 * PILE_SAMPLE };
	AUTO(pile_destroy)
	struct pile pile = PILE(ctx, .kind = KIND_SEMAPHORES, .other_line = LINE_KERNEL_VMALLOC);
	int err = sample_sysv(ctx->reader, ipc, IPC_SEM_IDS, &sets);

	pile.count = (int64_t)sets.added;
	footprint_add_sample(&pile.footprint, &sets, pile.count, footprint_add);
	return err ?: hold_in(&pile, keeper, "sysv", kind_infos[KIND_SEMAPHORES].plural);
}

int hold_ipc_objects(struct holder_context *ctx)
{
	const struct keepers *keepers = ctx->keepers;
	struct reader *reader = ctx->reader;
	int err = 0;

	for (size_t i = 0; i < keepers->list.count && !err; i = keepers_next(keepers, i)) {
		const struct keeper *keeper = &keepers->list.items[i];
		uint64_t ipc;

		if (strcmp(namespace_type(ctx, keeper->namespace), "ipc") != 0)
			continue;
		ipc = field_container(reader, keeper->namespace, "ipc_namespace.ns");
		if (has_field(reader, "msg_queue"))
			err = hold_sysv_messages(ctx, keeper, ipc) ?:
				      hold_semaphores(ctx, keeper, ipc);
		if (!err && has_field(reader, "mqueue_inode_info"))
			err = hold_posix_messages(ctx, keeper, ipc);
	}
	return err;
}
