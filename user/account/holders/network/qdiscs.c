// SPDX-License-Identifier: MIT
/* Packets that wait in a queueing discipline. Each sort of qdisc keeps them in its own way. */
#include <inttypes.h>
#include <string.h>

#include "account/holders/network/sock.h"
#include "account/holders/network/waiting.h"
#include "base/text.h"

#define NAME_BYTES 16
#define FLOWS_MAX (1 << 20)
#define FQ_TREE_BITS_MAX 18
/* A backlog of this size that cannot be followed is a blind spot. */
#define UNFOLLOWED_BYTES_MIN ((int64_t)1 << 20)

/* An array of `count` structs of that type, each of which has a queue. */
static int collect_flows(struct reader *reader, uint64_t flows, uint64_t count, const char *type,
			 const char *queue, enum queue_shape shape, struct addresses *out)
{
	int err = 0;

	for (uint64_t i = 0; flows && i < MIN(count, FLOWS_MAX) && !err; i++)
		err = collect_skbs(
			reader, field_address(reader, flows + i * field_bytes(reader, type), queue),
			shape, out);
	return err;
}

/* The same, for an array that is a field of the object. */
static int collect_embedded(struct reader *reader, uint64_t object, const char *array,
			    const char *type, const char *queue, enum queue_shape shape,
			    struct addresses *out)
{
	return collect_flows(reader, field_address(reader, object, array),
			     field_bytes(reader, array) / MAX(field_bytes(reader, type), 1), type,
			     queue, shape, out);
}

static int collect_pfifo_fast(struct reader *reader, uint64_t data, struct addresses *out)
{
	return collect_embedded(reader, data, "pfifo_fast_priv.q", "skb_array", "skb_array.ring",
				QUEUE_RING, out);
}

static int collect_netem(struct reader *reader, uint64_t data, struct addresses *out)
{
	return collect_skbs(reader, field_address(reader, data, "sch_netem:netem_sched_data.t_root"), QUEUE_TREE, out) ?:
		       collect_skbs(
			       reader,
			       field_address(reader, data, "sch_netem:netem_sched_data.t_head"),
			       QUEUE_CHAIN, out);
}

static int collect_fq(struct reader *reader, uint64_t data, struct addresses *out)
{
	AUTO(addresses_free) struct addresses flows = { 0 };
	const uint64_t trees = read_field(reader, data, "sch_fq:fq_sched_data.fq_root");
	const uint64_t bits = read_field(reader, data, "sch_fq:fq_sched_data.fq_trees_log");
	int err =
		addresses_add(&flows, field_address(reader, data, "sch_fq:fq_sched_data.internal"));

	for (uint64_t i = 0; trees && i < 1ULL << MIN(bits, FQ_TREE_BITS_MAX) && !err; i++)
		err = collect_rbtree(reader, trees + i * sizeof(uint64_t), "sch_fq:fq_flow.fq_node",
				     &flows);
	ARRAY_FOR_EACH(flow, &flows.list)
		err = err ?:
			      collect_skbs(reader, field_address(reader, *flow, "sch_fq:fq_flow.head"), QUEUE_CHAIN, out) ?:
			      collect_skbs(reader,
					   field_address(reader, *flow, "sch_fq:fq_flow.t_root"),
					   QUEUE_TREE, out);
	return err;
}

static int collect_fq_codel(struct reader *reader, uint64_t data, struct addresses *out)
{
	return collect_flows(
		reader, read_field(reader, data, "sch_fq_codel:fq_codel_sched_data.flows"),
		read_field(reader, data, "sch_fq_codel:fq_codel_sched_data.flows_cnt"),
		"sch_fq_codel:fq_codel_flow", "sch_fq_codel:fq_codel_flow.head", QUEUE_CHAIN, out);
}

static int collect_fq_pie(struct reader *reader, uint64_t data, struct addresses *out)
{
	return collect_flows(reader, read_field(reader, data, "sch_fq_pie:fq_pie_sched_data.flows"),
			     read_field(reader, data, "sch_fq_pie:fq_pie_sched_data.flows_cnt"),
			     "sch_fq_pie:fq_pie_flow", "sch_fq_pie:fq_pie_flow.head", QUEUE_CHAIN,
			     out);
}

static int collect_cake(struct reader *reader, uint64_t data, struct addresses *out)
{
	const uint64_t tins = read_field(reader, data, "sch_cake:cake_sched_data.tins");
	const uint8_t count = read_field(reader, data, "sch_cake:cake_sched_data.tin_cnt");
	int err = 0;

	for (uint64_t i = 0; tins && i < count && !err; i++)
		err = collect_embedded(reader,
				       tins + i * field_bytes(reader, "sch_cake:cake_tin_data"),
				       "sch_cake:cake_tin_data.flows", "sch_cake:cake_flow",
				       "sch_cake:cake_flow.head", QUEUE_CHAIN, out);
	return err;
}

/* A slot is the head of a circular list, without a length. */
static int collect_sfq(struct reader *reader, uint64_t data, struct addresses *out)
{
	const uint64_t slots = read_field(reader, data, "sch_sfq:sfq_sched_data.slots");
	const uint64_t count = read_field(reader, data, "sch_sfq:sfq_sched_data.maxflows");
	int err = 0;

	for (uint64_t i = 0; slots && i < MIN(count, FLOWS_MAX) && !err; i++)
		err = collect_list(reader, slots + i * field_bytes(reader, "sch_sfq:sfq_slot"),
				   "sk_buff.next", out);
	return err;
}

static int collect_hhf(struct reader *reader, uint64_t data, struct addresses *out)
{
	return collect_embedded(reader, data, "sch_hhf:hhf_sched_data.buckets",
				"sch_hhf:wdrr_bucket", "sch_hhf:wdrr_bucket.head", QUEUE_CHAIN,
				out);
}

/* The others use the qdisc's own list, or keep their packets in child qdiscs. */
static const struct {
	const char *name;
	int (*collect)(struct reader *reader, uint64_t data, struct addresses *out);
} private_queues[] = {
	{ "pfifo_fast", collect_pfifo_fast },
	{ "netem", collect_netem },
	{ "fq", collect_fq },
	{ "fq_codel", collect_fq_codel },
	{ "fq_pie", collect_fq_pie },
	{ "cake", collect_cake },
	{ "sfq", collect_sfq },
	{ "hhf", collect_hhf },
};

struct device_search {
	struct holder_context *ctx;
	uint64_t net;
	uint64_t device;
	uint64_t found; /* packets */
};

static int collect_queued(struct reader *reader, uint64_t qdisc, const char *name,
			  struct addresses *out)
{
	int err =
		collect_skbs(reader, field_address(reader, qdisc, "Qdisc.q.head"), QUEUE_CHAIN, out) ?:
			collect_skbs(reader, field_address(reader, qdisc, "Qdisc.gso_skb"),
				     QUEUE_LIST, out);

	for (size_t i = 0; i < ARRAY_SIZE(private_queues) && !err; i++)
		if (strcmp(name, private_queues[i].name) == 0)
			err = private_queues[i].collect(
				reader, field_address(reader, qdisc, "Qdisc.privdata"), out);
	return err;
}

static int hold_qdisc(struct device_search *search, uint64_t qdisc)
{
	AUTO(addresses_free) struct addresses skbs = { 0 };
	struct holder_context *ctx = search->ctx;
	struct reader *reader = ctx->reader;
	struct waiting_place place = { .kind = KIND_QDISC, .net = search->net };
	char name[NAME_BYTES];
	int err;

	/* One that takes no lock counts its packets for each CPU. */
	if (!read_field(reader, qdisc, "Qdisc.q.qlen") &&
	    !read_field(reader, qdisc, "Qdisc.cpu_qstats"))
		return 0;
	read_string(reader,
		    field_address(reader, read_field(reader, qdisc, "Qdisc.ops"), "Qdisc_ops.id"),
		    name, sizeof(name));
	err = collect_queued(reader, qdisc, name, &skbs);
	if (err || !skbs.list.count)
		return err;
	search->found += skbs.list.count;
	place.name = names_format(ctx->names, "packets in the backlog of qdisc %s on %s", name,
				  net_device_name(ctx, search->device));
	return hold_packets(ctx, &place, &skbs);
}

/* The root is the device's own, each send queue has one, and all others are in a hash table. */
static int collect_qdiscs(struct reader *reader, uint64_t device, uint64_t root,
			  struct addresses *out)
{
	const uint64_t queues = read_field(reader, device, "net_device._tx");
	const uint64_t count = read_field(reader, device, "net_device.real_num_tx_queues");
	int err = addresses_add(out, root);

	for (uint64_t i = 0; queues && i < MIN(count, UINT16_MAX) && !err; i++)
		err = addresses_add(
			out, read_field(reader, queues + i * field_bytes(reader, "netdev_queue"),
					"netdev_queue.qdisc_sleeping"));
	for (uint64_t at = 0; has_field(reader, "net_device.qdisc_hash") &&
			      at < field_bytes(reader, "net_device.qdisc_hash") && !err;
	     at += sizeof(uint64_t))
		err = collect_list(reader,
				   field_address(reader, device, "net_device.qdisc_hash") + at,
				   "Qdisc.hash", out);
	addresses_make_set(out);
	return err;
}

/* The root's backlog includes its children's. */
static int note_unfollowed(const struct device_search *search, uint64_t root)
{
	struct holder_context *ctx = search->ctx;
	struct reader *reader = ctx->reader;
	const int64_t bytes = (int64_t)read_field(reader, root, "Qdisc.qstats.backlog");

	if (bytes < UNFOLLOWED_BYTES_MIN ||
	    read_field(reader, root, "Qdisc.q.qlen") / 2 <= search->found)
		return 0;
	return snapshot_add_blind_spot(
		ctx->census->snapshot,
		"Most of the %s that wait in the qdisc of %s%s could not be followed, and count as unaccounted or as slab.",
		text_size(bytes).text, net_device_name(ctx, search->device),
		net_suffix(ctx, search->net));
}

static int hold_device(struct device_search *search)
{
	AUTO(addresses_free) struct addresses qdiscs = { 0 };
	struct reader *reader = search->ctx->reader;
	const uint64_t root = read_field(reader, search->device, "net_device.qdisc");
	int err = collect_qdiscs(reader, search->device, root, &qdiscs);

	ARRAY_FOR_EACH(qdisc, &qdiscs.list)
		err = err ?: hold_qdisc(search, *qdisc);
	return err ?: note_unfollowed(search, root);
}

int hold_qdiscs(struct holder_context *ctx)
{
	int err = 0;

	ARRAY_FOR_EACH(net, &ctx->nets.list) {
		AUTO(addresses_free) struct addresses devices = { 0 };

		err = err ?: collect_net_devices(ctx->reader, *net, &devices);
		ARRAY_FOR_EACH(device, &devices.list)
			err = err ?: hold_device(&(struct device_search){ ctx, *net, *device, 0 });
	}
	return err;
}
