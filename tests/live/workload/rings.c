// SPDX-License-Identifier: MIT
/* Rings of packet and XDP sockets, and a device's page pool. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/if_packet.h>
#include <linux/if_xdp.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "network.h"

#define BLOCK_BYTES (64 << 10)
#define XDP_RING_BYTES (1 << 20)
#define FRAME_BYTES 1500

/* packet_ring BYTES: half to receive and half to send, neither of them mapped. */
WORKLOAD(packet_ring)
{
	unsigned int blocks = workload_number(argv[0]) / BLOCK_BYTES / 2;
	struct tpacket_req ring = { BLOCK_BYTES, blocks, BLOCK_BYTES, blocks };
	int fd;

	network_enter();
	fd = network_packet_socket("lo", false);
	workload_check(setsockopt(fd, SOL_PACKET, PACKET_RX_RING, &ring, sizeof(ring)) == 0 &&
			       setsockopt(fd, SOL_PACKET, PACKET_TX_RING, &ring, sizeof(ring)) == 0,
		       "packet ring");
	workload_pause();
}

/* xdp_socket BYTES: a umem that is no longer mapped, and with the next step two rings. */
WORKLOAD(xdp_socket)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map_touched(bytes);
	struct xdp_umem_reg umem = {
		.addr = (uintptr_t)region,
		.len = bytes,
		.chunk_size = PAGE_BYTES,
	};
	int fd;

	network_enter();
	fd = network_socket(AF_XDP, SOCK_RAW, 0);
	workload_check(setsockopt(fd, SOL_XDP, XDP_UMEM_REG, &umem, sizeof(umem)) == 0, "umem");
	workload_check(munmap(region, bytes) == 0, "munmap");
	workload_pause();
	network_set(fd, SOL_XDP, XDP_RX_RING, XDP_RING_BYTES / sizeof(struct xdp_desc));
	network_set(fd, SOL_XDP, XDP_UMEM_FILL_RING, XDP_RING_BYTES / sizeof(uint64_t));
}

/* Makes veth0 and veth1, on which nothing speaks unasked. */
static void make_veth_pair(void)
{
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
		struct rtattr info, kind;
		char name[8];
	} request = {
		.header = { sizeof(request), RTM_NEWLINK, NLM_F_REQUEST | NLM_F_CREATE, 0, 0 },
		.info = { RTA_LENGTH(RTA_LENGTH(sizeof(request.name))), IFLA_LINKINFO },
		.kind = { RTA_LENGTH(sizeof(request.name)), IFLA_INFO_KIND },
		.name = "veth",
	};
	int ipv6 = open("/proc/sys/net/ipv6/conf/default/disable_ipv6", O_WRONLY);
	int fd = network_socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);

	workload_check(ipv6 < 0 || write(ipv6, "1", 1) == 1, "disable_ipv6");
	workload_check(send(fd, &request, sizeof(request), 0) > 0, "RTM_NEWLINK");
	if (!if_nametoindex("veth1"))
		workload_unsupported("veth");
	/* The sender comes last: the first drops what it is to send until linkwatch has run. */
	network_bring_up("veth1");
	network_bring_up("veth0");
}

static void attach_xdp_pass(const char *interface)
{
	const struct bpf_insn pass[] = {
		{ .code = BPF_ALU64 | BPF_MOV, .imm = XDP_PASS },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr load, link; /* every byte must be zero */

	load.prog_type = BPF_PROG_TYPE_XDP;
	load.insn_cnt = sizeof(pass) / sizeof(pass[0]);
	load.insns = (uintptr_t)pass;
	load.license = (uintptr_t) "MIT";
	link.link_create.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	link.link_create.target_ifindex = if_nametoindex(interface);
	link.link_create.attach_type = BPF_XDP;
	workload_check(syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof(link)) >= 0, "XDP program");
}

/*
 * page_pool FRAMES: for an XDP program, veth copies each frame into a page of its pool. The frames
 * wait in a socket until the next step, and reading them gives the pages back to the pool.
 */
WORKLOAD(page_pool)
{
	size_t frames = workload_number(argv[0]);
	int from, to;
	char byte;

	network_enter();
	make_veth_pair();
	attach_xdp_pass("veth1");
	from = network_packet_socket("veth0", false);
	to = network_packet_socket("veth1", true);
	network_set(to, SOL_SOCKET, SO_RCVBUFFORCE, (int)(frames * PAGE_BYTES));
	for (size_t i = 0; i < frames; i++)
		network_send_frame(from, "veth0", FRAME_BYTES);
	workload_pause();
	for (size_t i = 0; i < frames; i++)
		workload_check(recv(to, &byte, 1, MSG_DONTWAIT) == 1, "recv");
}
