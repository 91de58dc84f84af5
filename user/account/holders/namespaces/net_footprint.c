// SPDX-License-Identifier: MIT
/* Follows a struct net and a struct net_device to their tables, sockets and files in /proc and
 * /sys. */
#include "account/holders/namespaces/net_footprint.h"

#include <sys/stat.h>

#define TREE_DEPTH_MAX 8
#define SUBSYSTEMS_MAX 256

/* Most of these depend on the configuration, and what is absent costs nothing. */
static const char *const net_tables[] = {
	"net.gen",
	"net.dev_name_head",
	"net.dev_index_head",
	"net.unx.table.locks",
	"net.unx.table.buckets",
	"net.ipv4.fib_table_hash",
	"net.ipv4.fib_info_hash",
	"net.ipv4.inet_addr_lst",
	"net.ipv4.devconf_all",
	"net.ipv4.devconf_dflt",
	"net.ipv4.sysctl_local_reserved_ports",
	"net.ipv6.fib_table_hash",
	"net.ipv6.devconf_all",
	"net.ipv6.devconf_dflt",
	"net.ipv6.inet6_addr_lst",
	"net.mib.icmpmsg_statistics",
	"net.mib.icmpv6msg_statistics",
	"net.nexthop.devhash",
};

static const char *const net_sockets[] = {
	"net.rtnl",	   "net.genl_sock",    "net.diag_nlsk",		  "net.crypto_nlsk",
	"net.xfrm.nlsk",   "net.ipv4.fibnl",   "net.ipv4.mc_autojoin_sk", "net.ipv6.ndisc_sk",
	"net.ipv6.tcp_sk", "net.ipv6.igmp_sk", "net.ipv6.mc_autojoin_sk",
};

static const char *const net_counters[] = { "ipstats_mib", "ipstats_mib", "linux_mib", "tcp_mib",
					    "icmp_mib",	   "mptcp_mib",	  "prot_inuse" };

static void measure_sysctl_directory(struct footprint *footprint, uint64_t directory, int depth)
{
	AUTO(addresses_free) struct addresses headers = { 0 };
	struct reader *reader = footprint->ctx->reader;

	if (collect_rbtree(reader, field_address(reader, directory, "ctl_dir.root"),
			   "ctl_node.node", &headers))
		return;
	/* A header has a node for each entry of its table, all in one allocation. */
	read_fields(reader, headers.list.items, headers.list.count, "ctl_node.header");
	addresses_make_set(&headers);
	ARRAY_FOR_EACH(header, &headers.list) {
		const uint64_t table = read_field(reader, *header, "ctl_table_header.ctl_table");

		footprint_add(footprint, *header);
		if (!S_ISDIR(read_field(reader, table, "ctl_table.mode")))
			footprint_add(footprint, table);
		else if (depth < TREE_DEPTH_MAX)
			measure_sysctl_directory(footprint, *header, depth + 1);
	}
}

void measure_sysctls(struct footprint *footprint, uint64_t set)
{
	measure_sysctl_directory(
		footprint, field_address(footprint->ctx->reader, set, "ctl_table_set.dir"), 0);
}

static void measure_proc(struct footprint *footprint, uint64_t entry, int depth)
{
	AUTO(addresses_free) struct addresses children = { 0 };
	struct reader *reader = footprint->ctx->reader;

	footprint_add(footprint, entry);
	if (depth == TREE_DEPTH_MAX ||
	    collect_rbtree(reader, field_address(reader, entry, "proc_dir_entry.subdir"),
			   "proc_dir_entry.subdir_node", &children))
		return;
	ARRAY_FOR_EACH(child, &children.list)
		measure_proc(footprint, *child, depth + 1);
}

static void measure_sysfs(struct footprint *footprint, uint64_t node, int depth)
{
	AUTO(addresses_free) struct addresses children = { 0 };
	struct reader *reader = footprint->ctx->reader;

	footprint_add(footprint, node);
	if (depth == TREE_DEPTH_MAX || !S_ISDIR(read_field(reader, node, "kernfs_node.mode")) ||
	    collect_rbtree(reader, field_address(reader, node, "kernfs_node.dir.children"),
			   "kernfs_node.rb", &children))
		return;
	ARRAY_FOR_EACH(child, &children.list)
		measure_sysfs(footprint, *child, depth + 1);
}

static void measure_socket(struct footprint *footprint, uint64_t sock)
{
	footprint_add(footprint, sock);
	footprint_add_field(footprint, sock, "sock.sk_socket");
}

/* Each subsystem, such as netfilter or a tunnel, can have a block of its own. */
static void measure_subsystems(struct footprint *footprint, uint64_t blocks)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t count = MIN(read_field(reader, blocks, "net_generic.s.len"), SUBSYSTEMS_MAX);

	/* The first slots lie under the header. */
	for (uint64_t i = howmany(field_bytes(reader, "net_generic.s"), sizeof(uint64_t));
	     i < count; i++)
		footprint_add(footprint, read_slot(reader, blocks, i));
}

void measure_net(struct footprint *footprint, uint64_t net)
{
	struct reader *reader = footprint->ctx->reader;
	uint64_t percpu_bytes = 0;

	footprint_add(footprint, net);
	for (size_t i = 0; i < ARRAY_SIZE(net_tables); i++)
		footprint_add_optional(footprint, net, net_tables[i]);
	for (size_t i = 0; i < ARRAY_SIZE(net_sockets); i++)
		if (has_field(reader, net_sockets[i]))
			measure_socket(footprint, read_field(reader, net, net_sockets[i]));
	for (size_t i = 0; i < ARRAY_SIZE(net_counters); i++)
		if (has_field(reader, net_counters[i]))
			percpu_bytes += field_bytes(reader, net_counters[i]);
	footprint_add_percpu(footprint, percpu_bytes);
	measure_subsystems(footprint, read_field(reader, net, "net.gen"));
	measure_sysctls(footprint, field_address(reader, net, "net.sysctls"));
	measure_proc(footprint, read_field(reader, net, "net.proc_net"), 0);
}

void measure_net_device(struct footprint *footprint, uint64_t device)
{
	struct reader *reader = footprint->ctx->reader;

	footprint_add(footprint, device);
	footprint_add_field(footprint, device, "net_device._tx");
	footprint_add_field(footprint, device, "net_device._rx");
	footprint_add_field(footprint, device, "net_device.ip_ptr");
	measure_sysfs(footprint, read_field(reader, device, "net_device.dev.kobj.sd"), 0);
	if (has_field(reader, "inet6_dev.stats.icmpv6msgdev")) {
		const uint64_t ipv6 = read_field(reader, device, "net_device.ip6_ptr");

		footprint_add(footprint, ipv6);
		footprint_add_field(footprint, ipv6, "inet6_dev.stats.icmpv6msgdev");
	}
}
