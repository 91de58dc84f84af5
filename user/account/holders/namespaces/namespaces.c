// SPDX-License-Identifier: MIT
/* Namespaces by their type and what keeps them, the mounts in them, and many network devices. */
#include <inttypes.h>
#include <string.h>

#include "account/decode/path.h"
#include "account/holders/namespaces/keepers.h"
#include "account/holders/namespaces/net_footprint.h"
#include "account/holders/network/sock.h"
#include "account/holders/network/waiting.h"
#include "account/holders/objects/pile.h"

/* Fewer cannot reach PILE_BYTES_MIN, and are not measured. */
#define NAMESPACES_MIN 16
#define MOUNTS_MIN 64
#define DEVICES_MIN 16
/* A network namespace has about 150 KiB, so two are a pile and so many a crowd. */
#define NETS_IN_CROWD 64
#define DEVICES_SAMPLED 4

struct namespace
{
	const char *type; /* pooled */
	enum keeper_sort sort;
	int64_t pid;	       /* of its first holder, or 0 */
	const char *directory; /* of its bind mount; pooled */
	uint64_t common;
};

struct listing {
	struct holder_context *ctx;
	ARRAY(struct namespace) all;
	/* Measured once, as each takes hundreds of reads. */
	struct footprint net;
	struct footprint device;
};

static void listing_destroy(struct listing *listing)
{
	ARRAY_FREE(&listing->all);
}

static bool is_type(const struct namespace *namespace, const char *type)
{
	return strcmp(namespace->type, type) == 0;
}

static const char *directory_of(struct holder_context *ctx, uint64_t mount)
{
	struct reader *reader = ctx->reader;
	const uint64_t place = read_field(reader, mount, "mount.mnt_mountpoint");
	struct path path;

	return names_add(
		ctx->names,
		path_of_dentry(reader, read_field(reader, place, "dentry.d_parent"), read_field(reader, mount, "mount.mnt_parent"), &path) ?:
			"?");
}

/* The first namespace of each type is part of the kernel's image. */
static bool is_static(struct holder_context *ctx, const struct keeper *keeper)
{
	uint64_t pfn;

	return keeper->sort != KEEPER_MACHINE && reader_pfn(ctx->reader, keeper->namespace, &pfn) &&
	       ledger_entry(ctx->ledger, ledger_entry_of(ctx->ledger, pfn))->line !=
		       LINE_KERNEL_SLAB;
}

static int add_namespace(struct listing *listing, const struct keeper *keeper)
{
	AUTO(references_free) struct references holders = { 0 };
	struct holder_context *ctx = listing->ctx;
	struct namespace *added = ARRAY_PUSH(&listing->all);

	if (!added || references_add_keepers(&holders, ctx, keeper->namespace))
		return -ENOMEM;
	references_make_set(&holders);
	*added = (struct namespace){
		.type = namespace_type(ctx, keeper->namespace),
		.sort = keeper->sort,
		.pid = holders.list.count ? holders.list.items[0].pid : 0,
		.directory =
			keeper->sort == KEEPER_BIND_MOUNT ? directory_of(ctx, keeper->mount) : NULL,
		.common = keeper->namespace,
	};
	/* The mounts of one process are one pile, however it keeps their namespaces. */
	if (added->pid && is_type(added, "mnt")) {
		added->sort = KEEPER_MEMBER;
		added->directory = NULL;
	}
	return 0;
}

/* Equal for those that make one pile. */
static int compare_piles(const void *a, const void *b)
{
	const struct namespace *left = a, *right = b;

	return COMPARE((uintptr_t)left->type, (uintptr_t)right->type) ?:
		       COMPARE(left->sort, right->sort)		      ?:
		       COMPARE(left->pid, right->pid)		      ?:
		       COMPARE((uintptr_t)left->directory, (uintptr_t)right->directory);
}

static const char *kept_by(struct names *names, const struct namespace *namespace)
{
	switch (namespace->sort) {
	case KEEPER_FILE:
		return " kept by open files";
	case KEEPER_BIND_MOUNT:
		return names_format(names, " kept by bind mounts in %s", namespace->directory);
	case KEEPER_SOCKET:
		return " kept by sockets";
	case KEEPER_UNKNOWN:
		return " that the kernel keeps or is taking down";
	default:
		return "";
	}
}

static const char *type_in_words(const struct namespace *namespace)
{
	static const char *const words[][2] = {
		{ "mnt", "mount" }, { "net", "network" }, { "ipc", "IPC" },
		{ "uts", "UTS" },   { "pid", "PID" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (is_type(namespace, words[i][0]))
			return words[i][1];
	return namespace->type;
}

/* "network namespaces kept by sockets" */
static const char *describe(struct names *names, const struct namespace *namespace, size_t count)
{
	return names_format(names, "%s namespace%s%s", type_in_words(namespace),
			    count == 1 ? "" : "s", kept_by(names, namespace));
}

static int hold_for_keepers(struct pile *pile, const struct namespace *namespace)
{
	static const char *const sorts[] = { "member", "file",	  "mount",
					     "socket", "machine", "unknown" };
	struct holder_context *ctx = pile->footprint.ctx;

	pile->key = names_format(ctx->names, "%s:%s%s", namespace->type, sorts[namespace->sort],
				 namespace->directory ?: "");
	return references_add_keepers(&pile->holders, ctx, namespace->common) ?: pile_hold(pile);
}

/* A file system that is mounted only here is kept by this mount alone. */
static void measure_mount(struct footprint *footprint, uint64_t mount)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t super = read_field(reader, mount, "mount.mnt.mnt_sb");

	footprint_add(footprint, mount);
	footprint_add_field(footprint, mount, "mount.mnt_devname");
	if (read_field(reader, super, "super_block.s_active") != 1)
		return;
	footprint_add(footprint, super);
	footprint_add_field(footprint, super, "super_block.s_fs_info");
	footprint_add_field(footprint, super, "super_block.s_dentry_lru.node");
	footprint_add_field(footprint, super, "super_block.s_inode_lru.node");
}

static int64_t count_mounts(struct reader *reader, uint64_t common)
{
	return (int64_t)read_field(reader, field_container(reader, common, "mnt_namespace.ns"),
				   "mnt_namespace.nr_mounts|mnt_namespace.mounts");
}

/* They are in a tree from 6.8, and on a list before. */
static int sample_mounts(struct reader *reader, uint64_t common, struct addresses *out)
{
	const uint64_t namespace = field_container(reader, common, "mnt_namespace.ns");

	if (has_field(reader, "mount.mnt_node"))
		return collect_rbtree(reader,
				      field_address(reader, namespace, "mnt_namespace.mounts"),
				      "mount.mnt_node", out);
	return collect_list(reader, field_address(reader, namespace, "mnt_namespace.list"),
			    "mount.mnt_list", out);
}

static int hold_mounts(struct holder_context *ctx, const struct namespace *first, size_t count)
{
	AUTO(addresses_free) struct addresses sample = { .sample_max = PILE_SAMPLE };
	AUTO(pile_destroy) struct pile pile = PILE(ctx, .kind = KIND_MOUNTS);
	uint64_t largest = first->common;
	int err;

	for (size_t i = 0; i < count; i++) {
		pile.count += count_mounts(ctx->reader, first[i].common);
		if (count_mounts(ctx->reader, first[i].common) > count_mounts(ctx->reader, largest))
			largest = first[i].common;
	}
	if (pile.count < MOUNTS_MIN ||
	    pile.count * (int64_t)field_bytes(ctx->reader, "mount") < PILE_BYTES_MIN / 2)
		return 0;
	err = sample_mounts(ctx->reader, largest, &sample);
	footprint_add_sample(&pile.footprint, &sample, pile.count, measure_mount);
	pile.name = first->sort == KEEPER_MACHINE ?
			    "mounts in the machine's own mount namespace" :
			    names_format(ctx->names, "mounts in %zu %s", count,
					 describe(ctx->names, first, count));
	return err ?: hold_for_keepers(&pile, first);
}

static int measure_nets(struct listing *listing, struct footprint *footprint,
			const struct namespace *first, size_t count)
{
	struct reader *reader = listing->ctx->reader;
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		AUTO(addresses_free) struct addresses devices = { .sample_max = 1 };
		const uint64_t net = field_container(reader, first[i].common, "net.ns");

		err = collect_net_devices(reader, net, &devices);
		/* One with many devices is no model: their sysctls and /proc files count with it.
		 */
		if (!listing->net.count && devices.added && devices.added < DEVICES_MIN) {
			measure_net(&listing->net, net);
			measure_net_device(&listing->device,
					   read_field(reader, net, "net.loopback_dev"));
		}
		if (devices.added < DEVICES_MIN)
			footprint_add_times(footprint, &listing->device, (double)devices.added);
	}
	footprint_add_times(footprint, &listing->net, (double)count);
	return err;
}

static void measure_namespace(struct footprint *footprint, const struct namespace *namespace)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t dentry = read_field(reader, namespace->common, "ns_common.stashed");

	if (namespace->sort == KEEPER_FILE || namespace->sort == KEEPER_BIND_MOUNT) {
		footprint_add_dentry(footprint, dentry, 1);
		footprint_add_inode(footprint, read_field(reader, dentry, "dentry.d_inode"), 1);
	}
	if (!is_type(namespace, "net"))
		footprint_add(footprint, namespace->common);
	if (is_type(namespace, "user"))
		measure_sysctls(footprint, field_address(reader,
							 field_container(reader, namespace->common,
									 "user_namespace.ns"),
							 "user_namespace.set"));
	if (is_type(namespace, "ipc")) {
		const uint64_t ipc = field_container(reader, namespace->common, "ipc_namespace.ns");

		if (has_field(reader, "ipc_namespace.ipc_set")) {
			measure_sysctls(footprint,
					field_address(reader, ipc, "ipc_namespace.ipc_set"));
			measure_sysctls(footprint,
					field_address(reader, ipc, "ipc_namespace.mq_set"));
		}
		if (has_field(reader, "ipc_namespace.mq_mnt"))
			measure_mount(footprint, field_container(reader,
								 read_field(reader, ipc,
									    "ipc_namespace.mq_mnt"),
								 "mount.mnt"));
	}
}

static int hold_group(struct listing *listing, const struct namespace *first, size_t count)
{
	struct holder_context *ctx = listing->ctx;
	const bool nets = is_type(first, "net");
	AUTO(pile_destroy)
	struct pile pile = PILE(ctx, .kind = KIND_NAMESPACES, .count = (int64_t)count,
				.other_line = nets ? LINE_KERNEL_PERCPU : 0,
				.in_use = first->sort == KEEPER_MEMBER && !is_type(first, "mnt"),
				.in_crowd = nets && ctx->nets.list.count >= NETS_IN_CROWD);
	int err = is_type(first, "mnt") ? hold_mounts(ctx, first, count) : 0;

	if (err || first->sort == KEEPER_MACHINE ||
	    (!pile.in_crowd && count < (nets ? 2 : NAMESPACES_MIN)))
		return err;
	if (nets)
		err = measure_nets(listing, &pile.footprint, first, count);
	pile.footprint.scale = (double)count;
	measure_namespace(&pile.footprint, first + count / 2);
	pile.name = describe(ctx->names, first, count);
	return err ?: hold_for_keepers(&pile, first);
}

int hold_namespaces(struct holder_context *ctx)
{
	AUTO(listing_destroy)
	struct listing listing = { .ctx = ctx, .net.ctx = ctx, .device.ctx = ctx };
	const struct keepers *keepers = ctx->keepers;
	int err = 0;

	for (size_t i = 0; i < keepers->list.count && !err; i = keepers_next(keepers, i))
		if (!is_static(ctx, &keepers->list.items[i]))
			err = add_namespace(&listing, &keepers->list.items[i]);
	ARRAY_SORT(&listing.all, compare_piles);
	for (size_t first = 0, end = 0; first < listing.all.count && !err; first = end) {
		const struct namespace *all = listing.all.items;

		while (end < listing.all.count && !compare_piles(&all[first], &all[end]))
			end++;
		err = hold_group(&listing, all + first, end - first);
	}
	return err;
}

static int hold_devices_of(struct holder_context *ctx, uint64_t net)
{
	AUTO(addresses_free) struct addresses sample = { .sample_max = DEVICES_SAMPLED };
	AUTO(pile_destroy) struct pile pile = PILE(ctx, .kind = KIND_NET_DEVICES);
	int err = collect_net_devices(ctx->reader, net, &sample);

	if (err || sample.added < DEVICES_MIN)
		return err;
	pile.count = (int64_t)sample.added;
	footprint_add_sample(&pile.footprint, &sample, pile.count, measure_net_device);
	/* Nearly all of these are the devices' then. */
	measure_sysctls(&pile.footprint, field_address(ctx->reader, net, "net.sysctls"));
	pile.key =
		names_format(ctx->names, "%" PRIu64, read_field(ctx->reader, net, "net.ns.inum"));
	pile.name = names_format(ctx->names, "network devices%s", net_suffix(ctx, net));
	return references_add_net_keepers(&pile.holders, ctx, net) ?: pile_hold(&pile);
}

int hold_net_devices(struct holder_context *ctx)
{
	int err = 0;

	ARRAY_FOR_EACH(net, &ctx->nets.list)
		err = err ?: hold_devices_of(ctx, *net);
	return err;
}
