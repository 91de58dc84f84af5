// SPDX-License-Identifier: MIT
/* Finds namespaces through what keeps them: processes, open files, bind mounts and sockets. */
#include "account/holders/namespaces/keepers.h"

#include <linux/magic.h>

#include "account/holders/files/mounts.h"
#include "account/holders/files/open_files.h"
#include "account/holders/network/sock.h"
#include "account/holders/super_blocks.h"

#define TYPE_BYTES 24
/* A mount namespace can be kept by a bind mount in another, and that again. */
#define NESTING_MAX 4

static const struct {
	const char *pointer;
	const char *common;
} memberships[] = {
	{ "nsproxy.mnt_ns", "mnt_namespace.ns" },
	{ "nsproxy.net_ns", "net.ns" },
	{ "nsproxy.ipc_ns", "ipc_namespace.ns" },
};

void keepers_free(struct keepers **keepers)
{
	if (*keepers)
		ARRAY_FREE(&(*keepers)->list);
	memory_free(keepers);
}

static int add_keeper(struct holder_context *ctx, struct keeper keeper)
{
	struct keeper *added;

	if (!keeper.namespace)
		return 0;
	if (ctx->reader->items_max && ctx->keepers->list.count >= ctx->reader->items_max) {
		ctx->reader->oversized++;
		return 0;
	}
	added = ARRAY_PUSH(&ctx->keepers->list);
	if (added)
		*added = keeper;
	return added ? 0 : -ENOMEM;
}

static uint64_t namespace_of(struct reader *reader, uint64_t nsproxy, size_t index)
{
	if (!has_field(reader, memberships[index].common))
		return 0;
	return field_address(reader, read_field(reader, nsproxy, memberships[index].pointer),
			     memberships[index].common);
}

/* The machine's namespaces are those of process 1 or, where that cannot be seen, our own. */
static void find_machines(struct holder_context *ctx, uint64_t out[ARRAY_SIZE(memberships)])
{
	const struct census *census = ctx->census;
	const uint64_t ours[] = { ctx->roots->mount_namespace, ctx->roots->net_namespace,
				  ctx->roots->ipc_namespace };

	for (size_t i = 0; i < ARRAY_SIZE(memberships); i++)
		if (census->threads.count && census->threads.items[0]->pid == 1)
			out[i] = namespace_of(ctx->reader, census->threads.items[0]->nsproxy, i);
		else if (ours[i])
			out[i] = field_address(ctx->reader, ours[i], memberships[i].common);
}

static int add_members(struct holder_context *ctx)
{
	uint64_t machines[ARRAY_SIZE(memberships)] = { 0 };
	int err = 0;

	find_machines(ctx, machines);
	for (size_t i = 0; i < ARRAY_SIZE(memberships); i++) {
		err = err ?: add_keeper(ctx, (struct keeper){ machines[i], KEEPER_MACHINE, { 0 } });
		/* A thread can enter a namespace alone, as Go programs have theirs do. */
		ARRAY_FOR_EACH(thread, &ctx->census->threads) {
			const struct task *task = *thread;
			const bool is_known = thread > ctx->census->threads.items &&
					      thread[-1]->pid == task->pid &&
					      thread[-1]->nsproxy == task->nsproxy;
			const uint64_t namespace =
				is_known ? 0 : namespace_of(ctx->reader, task->nsproxy, i);

			if (!err && namespace && namespace != machines[i] &&
			    snapshot_process(ctx->census->snapshot, task->pid))
				err = add_keeper(ctx, (struct keeper){ namespace, KEEPER_MEMBER,
								       .pid = task->pid });
		}
	}
	return err;
}

static int add_files(struct holder_context *ctx)
{
	int err = 0;

	for (size_t i = 0; i < ctx->open_objects.count && !err; i++)
		if (ctx->open_objects.items[i].kind == OPEN_NAMESPACE)
			err = add_keeper(ctx, (struct keeper){ ctx->open_objects.items[i].key,
							       KEEPER_FILE, .object = i });
	return err;
}

/* The root of a bind mount is the namespace's own dentry. The kernel's mount of nsfs has none. */
static int add_bind_mounts(struct holder_context *ctx)
{
	AUTO(addresses_free) struct addresses mounts = { 0 };
	struct reader *reader = ctx->reader;
	const uint64_t nsfs = super_block_by_magic(ctx, NSFS_MAGIC);
	int err = nsfs ? collect_mounts(reader, nsfs, &mounts) : 0;

	ARRAY_FOR_EACH(mount, &mounts.list) {
		const uint64_t root = read_field(reader, *mount, "mount.mnt.mnt_root");
		const uint64_t namespace = read_field(
			reader, read_field(reader, root, "dentry.d_inode"), "inode.i_private");

		err = err   ?:
			      add_keeper(ctx, (struct keeper){ namespace, KEEPER_BIND_MOUNT,
							       .mount = *mount });
	}
	return err;
}

/* Programs open the machine's namespaces too, and keep nothing by that. */
static int rank_of(const struct keeper *keeper)
{
	return keeper->sort == KEEPER_MACHINE ? -1 : (int)keeper->sort;
}

static int compare_keepers(const void *a, const void *b)
{
	const struct keeper *left = a, *right = b;

	return COMPARE(left->namespace, right->namespace)     ?:
		       COMPARE(rank_of(left), rank_of(right)) ?:
								COMPARE(left->mount, right->mount);
}

static void keep_first_sorts(struct keepers *keepers)
{
	const struct keeper *last = NULL;
	size_t kept = 0;

	ARRAY_SORT(&keepers->list, compare_keepers);
	ARRAY_FOR_EACH(keeper, &keepers->list) {
		if (last && last->namespace == keeper->namespace && last->sort != keeper->sort)
			continue;
		keepers->list.items[kept] = *keeper;
		last = &keepers->list.items[kept++];
	}
	keepers->list.count = kept;
}

/* The index of its first keeper, or where that would be. */
static size_t find(const struct keepers *keepers, uint64_t namespace)
{
	size_t first = 0, end = keepers->list.count;

	while (first < end) {
		const size_t middle = first + (end - first) / 2;

		if (keepers->list.items[middle].namespace < namespace)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

size_t keepers_next(const struct keepers *keepers, size_t index)
{
	return find(keepers, keepers->list.items[index].namespace + 1);
}

/* The list's head is among its members, but is no struct net. */
static int collect_nets(struct holder_context *ctx)
{
	struct reader *reader = ctx->reader;
	const uint64_t ours = ctx->roots->net_namespace;
	const uint64_t operations = read_field(reader, ours, "net.ns.ops");
	size_t kept = 0;
	int err = addresses_add(&ctx->nets, ours) ?:
			  collect_list(reader, field_address(reader, ours, "net.list"), "net.list",
				       &ctx->nets);

	ARRAY_FOR_EACH(net, &ctx->nets.list)
		if (read_field(reader, *net, "net.ns.ops") == operations)
			ctx->nets.list.items[kept++] = *net;
	ctx->nets.list.count = kept;
	return err;
}

static int add_socket(void *context, const struct open_object *object, uint64_t sock)
{
	struct holder_context *ctx = context;
	const uint64_t net = read_field(ctx->reader, sock, "sock_common.skc_net");

	if (net == ctx->roots->net_namespace)
		return 0;
	return add_keeper(ctx,
			  (struct keeper){ field_address(ctx->reader, net, "net.ns"), KEEPER_SOCKET,
					   .object = open_object_find(ctx, object->key) -
						     ctx->open_objects.items });
}

/* All network namespaces are on a list. Sockets are searched only for those without a keeper. */
static int add_nets(struct holder_context *ctx)
{
	const struct keepers known = *ctx->keepers;
	AUTO(addresses_free) struct addresses unkept = { 0 };
	int err = collect_nets(ctx);

	ARRAY_FOR_EACH(net, &ctx->nets.list) {
		const uint64_t namespace = field_address(ctx->reader, *net, "net.ns");
		const size_t index = find(&known, namespace);

		if (!err &&
		    (index == known.list.count || known.list.items[index].namespace != namespace))
			err = addresses_add(&unkept, namespace);
	}
	ARRAY_FOR_EACH(namespace, &unkept.list)
		err = err ?: add_keeper(ctx, (struct keeper){ *namespace, KEEPER_UNKNOWN, { 0 } });
	if (err || !unkept.list.count)
		return err;
	return visit_open_socks(ctx, &(struct sock_visitor){ .context = ctx, .visit = add_socket });
}

int hold_namespace_keepers(struct holder_context *ctx)
{
	int err;

	ctx->keepers = calloc(1, sizeof(*ctx->keepers));
	if (!ctx->keepers)
		return -ENOMEM;
	err = add_members(ctx) ?: add_files(ctx) ?: add_bind_mounts(ctx);
	keep_first_sorts(ctx->keepers);
	if (!err && ctx->roots->net_namespace)
		err = add_nets(ctx);
	keep_first_sorts(ctx->keepers);
	return err;
}

const char *namespace_type(struct holder_context *ctx, uint64_t namespace)
{
	struct reader *reader = ctx->reader;
	const uint64_t operations = read_field(reader, namespace, "ns_common.ops");
	char name[TYPE_BYTES];

	return names_add(ctx->names,
			 read_string(reader,
				     read_field(reader, operations, "proc_ns_operations.name"),
				     name, sizeof(name)));
}

/* 0 for a mount that is in none, as the kernel's own are. */
static uint64_t namespace_of_mount(struct reader *reader, uint64_t mount)
{
	const uint64_t namespace = read_field(reader, mount, "mount.mnt_ns");
	uint64_t pfn;

	return reader_pfn(reader, namespace, &pfn) ?
		       field_address(reader, namespace, "mnt_namespace.ns") :
		       0;
}

static int add_kept_by(struct references *references, struct holder_context *ctx,
		       uint64_t namespace, const char *via, int depth)
{
	const struct keepers *keepers = ctx->keepers;
	const size_t first = find(keepers, namespace), end = find(keepers, namespace + 1);
	int err = 0;

	for (size_t i = first; i < end && !err; i++) {
		const struct keeper *keeper = &keepers->list.items[i];

		if (keeper->sort == KEEPER_MEMBER)
			err = references_add(references, keeper->pid, via, UNKNOWN);
		else if (keeper->sort == KEEPER_FILE || keeper->sort == KEEPER_SOCKET)
			err = references_add_openers(references, ctx,
						     &ctx->open_objects.items[keeper->object]);
		/* With copies of the mount in other namespaces, no one of them keeps it. */
		else if (keeper->sort == KEEPER_BIND_MOUNT && end - first == 1 &&
			 depth < NESTING_MAX)
			err = add_kept_by(references, ctx,
					  namespace_of_mount(ctx->reader, keeper->mount),
					  "bind mount", depth + 1);
	}
	return err;
}

int references_add_keepers(struct references *references, struct holder_context *ctx,
			   uint64_t namespace)
{
	return add_kept_by(references, ctx, namespace, "namespace", 0);
}

int references_add_net_keepers(struct references *references, struct holder_context *ctx,
			       uint64_t net)
{
	return references_add_keepers(references, ctx, field_address(ctx->reader, net, "net.ns"));
}

int references_add_mounters(struct references *references, struct holder_context *ctx,
			    uint64_t super)
{
	AUTO(addresses_free) struct addresses mounts = { 0 };
	int err = collect_mounts(ctx->reader, super, &mounts);

	ARRAY_FOR_EACH(mount, &mounts.list)
		*mount = namespace_of_mount(ctx->reader, *mount);
	addresses_make_set(&mounts);
	if (err || mounts.list.count != 1)
		return err;
	return add_kept_by(references, ctx, mounts.list.items[0], "mount namespace", 0);
}
