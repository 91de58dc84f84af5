// SPDX-License-Identifier: MIT
/* Packets in tun and tap devices, before an address is resolved, and in IP reassembly. */
#include "account/holders/network/waiting.h"

#include <net/if.h>

#include "account/holders/files/open_files.h"
#include "account/holders/namespaces/keepers.h"
#include "account/holders/network/sock.h"
#include "account/holders/sums.h"

#define BUCKET_BITS_MAX 24

int hold_packets(struct holder_context *ctx, const struct waiting_place *place,
		 struct addresses *skbs)
{
	const char *name;
	entry_id id;
	int err;

	addresses_make_set(skbs);
	if (!skbs->list.count)
		return 0;
	id = hold_open(ctx, LINE_KERNEL_NETWORK);
	err = claim_skbs(ctx, id, skbs);
	holding_of(ctx, id)->count = (int64_t)skbs->list.count;
	if (!err && !place->reader)
		err = references_add_net_keepers(&holding_of(ctx, id)->references, ctx, place->net);
	if (err || !holding_earns_name(ctx, id, place->reader, kind_infos[place->kind].plural))
		return err;
	name = names_format(ctx->names, "%s%s", place->name, net_suffix(ctx, place->net));
	hold_as(ctx, id, place->kind, name, "%s", name);
	return 0;
}

int collect_net_devices(struct reader *reader, uint64_t net, struct addresses *out)
{
	return collect_list(reader, field_address(reader, net, "net.dev_base_head"),
			    "net_device.dev_list", out);
}

const char *net_device_name(struct holder_context *ctx, uint64_t device)
{
	char name[IFNAMSIZ];

	return names_add(ctx->names,
			 read_string(ctx->reader,
				     field_address(ctx->reader, device, "net_device.name"), name,
				     sizeof(name)));
}

static int hold_ring(struct holder_context *ctx, const struct open_object *object, uint64_t device,
		     uint64_t ring)
{
	AUTO(addresses_free) struct addresses skbs = { 0 };
	int err = collect_skbs(ctx->reader, ring, QUEUE_RING, &skbs);

	if (err || !skbs.list.count)
		return err;
	return hold_packets(ctx,
			    &(struct waiting_place){
				    KIND_DEVICE_QUEUE,
				    names_format(ctx->names, "unread packets of %s",
						 net_device_name(ctx, device)),
				    read_field(ctx->reader, device, "net_device.nd_net"), object },
			    &skbs);
}

static int hold_tun(struct holder_context *ctx, const struct open_object *object, uint64_t queue)
{
	struct reader *reader = ctx->reader;
	const uint64_t tun = read_field(reader, queue, "tun:tun_file.tun");

	if (!tun)
		return 0;
	return hold_ring(ctx, object, read_field(reader, tun, "tun:tun_struct.dev"),
			 field_address(reader, queue, "tun:tun_file.tx_ring"));
}

/* macvtap and ipvtap get their device numbers at run time, so a queue is told by its pointer back.
 */
static int hold_tap(struct holder_context *ctx, const struct open_object *object, uint64_t queue)
{
	struct reader *reader = ctx->reader;
	const uint64_t failures = reader->failures;
	const bool is_tap = has_field(reader, "tap:tap_queue") &&
			    read_field(reader, queue, "tap:tap_queue.file") == object->file;

	reader->failures = failures;
	if (!is_tap)
		return 0;
	return hold_ring(ctx, object,
			 read_field(reader, read_field(reader, queue, "tap:tap_queue.tap"),
				    "tap:tap_dev.dev"),
			 field_address(reader, queue, "tap:tap_queue.ring"));
}

int hold_device_queues(struct holder_context *ctx)
{
	struct reader *reader = ctx->reader;
	int err = 0;

	ARRAY_FOR_EACH(object, &ctx->open_objects) {
		uint64_t queue, device;

		if (err || object->kind != OPEN_DEVICE)
			continue;
		queue = read_field(reader, object->file, "file.private_data");
		if (!queue)
			continue;
		device = read_field(reader, read_field(reader, object->file, "file.f_inode"),
				    "inode.i_rdev");
		if (device == TUN_DEVICE)
			err = hold_tun(ctx, object, queue);
		else if (device >> MINORBITS >= CHRDEV_MAJOR_DYNAMIC)
			err = hold_tap(ctx, object, queue);
	}
	return err;
}

struct neighbour {
	uint64_t device;
	uint64_t address;
};

struct neighbours {
	ARRAY(struct neighbour) list;
};

static void neighbours_free(struct neighbours *neighbours)
{
	ARRAY_FREE(&neighbours->list);
}

/* Those that have packets waiting. A bucket is a chain through 6.12, and then an hlist. */
static int collect_unresolved(struct reader *reader, uint64_t table, struct neighbours *out)
{
	AUTO(addresses_free) struct addresses all = { 0 };
	const uint64_t hash = read_field(reader, table, "neigh_table.nht");
	const uint64_t bits = read_field(reader, hash, "neigh_hash_table.hash_shift");
	const uint64_t buckets = read_field(
		reader, hash, "neigh_hash_table.hash_heads|neigh_hash_table.hash_buckets");
	int err = 0;

	for (uint64_t i = 0;
	     buckets && i < 1ULL << MIN(bits, BUCKET_BITS_MAX) && !err && !reader->oversized; i++)
		err = collect_list(reader, buckets + i * sizeof(uint64_t),
				   "neighbour.hash|neighbour.next", &all);
	ARRAY_FOR_EACH(address, &all.list) {
		struct neighbour *added;

		if (err || !read_field(reader, *address, "neighbour.arp_queue.qlen"))
			continue;
		added = ARRAY_PUSH(&out->list);
		if (!added)
			return -ENOMEM;
		*added = (struct neighbour){ read_field(reader, *address, "neighbour.dev"),
					     *address };
	}
	return err;
}

/* The tables of ARP and of IPv6, as each namespace's loopback device knows them. */
static int collect_neighbour_tables(struct holder_context *ctx, struct addresses *out)
{
	static const char *const ways[][2] = { { "net_device.ip_ptr", "in_device.arp_parms" },
					       { "net_device.ip6_ptr", "inet6_dev.nd_parms" } };
	struct reader *reader = ctx->reader;
	int err = 0;

	ARRAY_FOR_EACH(net, &ctx->nets.list) {
		const uint64_t loopback = read_field(reader, *net, "net.loopback_dev");

		for (size_t i = 0; i < ARRAY_SIZE(ways) && !err && has_field(reader, ways[i][1]);
		     i++) {
			const uint64_t parameters = read_field(
				reader, read_field(reader, loopback, ways[i][0]), ways[i][1]);

			err = addresses_add(out, read_field(reader, parameters, "neigh_parms.tbl"));
		}
	}
	addresses_make_set(out);
	return err;
}

static int hold_unresolved(struct holder_context *ctx, const struct neighbour *first, size_t count)
{
	AUTO(addresses_free) struct addresses skbs = { 0 };
	struct reader *reader = ctx->reader;
	const struct waiting_place place = {
		.kind = KIND_NEIGHBOUR_QUEUE,
		.name = names_format(ctx->names,
				     "packets that wait for a neighbour's address on %s",
				     net_device_name(ctx, first->device)),
		.net = read_field(reader, first->device, "net_device.nd_net"),
	};
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		err = collect_skbs(reader,
				   field_address(reader, first[i].address, "neighbour.arp_queue"),
				   QUEUE_LIST, &skbs);
	return err ?: hold_packets(ctx, &place, &skbs);
}

int hold_neighbour_queues(struct holder_context *ctx)
{
	AUTO(neighbours_free) struct neighbours neighbours = { 0 };
	AUTO(addresses_free) struct addresses tables = { 0 };
	int err = collect_neighbour_tables(ctx, &tables);

	ARRAY_FOR_EACH(table, &tables.list)
		err = err ?: collect_unresolved(ctx->reader, *table, &neighbours);
	ARRAY_SORT_BY_FIRST_WORD(&neighbours.list);
	for (size_t first = 0, end = 0; first < neighbours.list.count && !err; first = end) {
		const struct neighbour *all = neighbours.list.items;

		while (end < neighbours.list.count && all[end].device == all[first].device)
			end++;
		err = hold_unresolved(ctx, all + first, end - first);
	}
	return err;
}

/* Fragments that follow one another are a run, of which only the first is in the tree. */
static int collect_fragments(struct reader *reader, uint64_t datagram, struct addresses *out)
{
	const size_t first = out->list.count;
	int err = collect_skbs(reader,
			       field_address(reader, datagram, "inet_frag_queue.rb_fragments"),
			       QUEUE_TREE, out);

	for (size_t i = first; i < out->list.count && !err && !addresses_are_full(reader, out);
	     i++) {
		const uint64_t next =
			read_field(reader, field_address(reader, out->list.items[i], "sk_buff.cb"),
				   "ipfrag_skb_cb.next_frag");

		if (next)
			err = addresses_add(out, next);
	}
	return err;
}

/* Bit 0 of a bucket is its lock, and that of a link marks the end. */
static int collect_datagrams(struct reader *reader, uint64_t directory, struct addresses *out)
{
	const uint64_t table = read_field(reader, directory, "fqdir.rhashtable.tbl");
	const uint64_t buckets = field_address(reader, table, "bucket_table.buckets");
	const uint64_t size = read_field(reader, table, "bucket_table.size");
	int err = 0;

	if (read_field(reader, table, "bucket_table.nest"))
		reader->oversized++;
	for (uint64_t i = 0; i < MIN(size, 1ULL << BUCKET_BITS_MAX) && !err && !reader->oversized;
	     i++)
		err = collect_chain(reader, read_slot(reader, buckets, i) & ~1ULL,
				    "inet_frag_queue.node", out);
	return err;
}

static int hold_fragments(struct holder_context *ctx, uint64_t net, const char *path,
			  const char *name)
{
	AUTO(addresses_free) struct addresses datagrams = { 0 };
	AUTO(addresses_free) struct addresses skbs = { 0 };
	struct reader *reader = ctx->reader;
	const uint64_t directory = has_field(reader, path) ? read_field(reader, net, path) : 0;
	int err = 0;

	if (read_field(reader, directory, "fqdir.mem"))
		err = collect_datagrams(reader, directory, &datagrams);
	ARRAY_FOR_EACH(datagram, &datagrams.list)
		err = err ?: collect_fragments(reader, *datagram, &skbs);
	return err   ?:
		       hold_packets(ctx,
				    &(struct waiting_place){ KIND_REASSEMBLY, name, net, NULL },
				    &skbs);
}

int hold_reassembly(struct holder_context *ctx)
{
	int err = 0;

	ARRAY_FOR_EACH(net, &ctx->nets.list)
		err = err ?:
			      hold_fragments(ctx, *net, "net.ipv4.fqdir", "IPv4 fragments that await reassembly") ?:
			      hold_fragments(ctx, *net, "net.ipv6.fqdir",
					     "IPv6 fragments that await reassembly");
	return err;
}
