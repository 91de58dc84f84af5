// SPDX-License-Identifier: MIT
/* Names of sockets, close to those that ss prints. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <string.h>
#include <sys/un.h>

#include "account/holders/network/sock.h"

#define LABEL_BYTES 192
#define PROTOCOL_BYTES 32

/* Parts of a name stay out of the pool of names, which never forgets. */
struct label {
	char text[LABEL_BYTES];
};

PRINTF_LIKE(1) static struct label label(const char *format, ...)
{
	struct label out;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(out.text, sizeof(out.text), format, args);
	va_end(args);
	return out;
}

static struct label protocol_of(struct reader *reader, uint64_t sock)
{
	uint64_t proto = read_field(reader, sock, "sock.sk_prot_creator");
	char name[PROTOCOL_BYTES], *version;

	read_string(reader, field_address(reader, proto, "proto.name"), name, sizeof(name));
	version = strstr(name, "v6"); /* the addresses show it */
	if (version)
		*version = '\0';
	return label("%s", name);
}

static struct label endpoint(struct reader *reader, int family, uint64_t address, uint16_t port)
{
	char text[INET6_ADDRSTRLEN] = "";
	struct in6_addr raw;

	read_bytes(reader, address, &raw, family == AF_INET ? sizeof(struct in_addr) : sizeof(raw));
	inet_ntop(family, &raw, text, sizeof(text));
	return family == AF_INET ? label("%s:%u", text, port) : label("[%s]:%u", text, port);
}

static struct label inet_name(struct reader *reader, uint64_t sock, int family)
{
	const char *local =
		family == AF_INET ? "sock_common.skc_rcv_saddr" : "sock_common.skc_v6_rcv_saddr";
	const char *remote =
		family == AF_INET ? "sock_common.skc_daddr" : "sock_common.skc_v6_daddr";
	uint16_t remote_port = ntohs(read_field(reader, sock, "sock_common.skc_dport"));
	struct label near = endpoint(reader, family, field_address(reader, sock, local),
				     read_field(reader, sock, "sock_common.skc_num"));

	if (!remote_port)
		return label("%s %s", protocol_of(reader, sock).text, near.text);
	return label(
		"%s %s -> %s", protocol_of(reader, sock).text, near.text,
		endpoint(reader, family, field_address(reader, sock, remote), remote_port).text);
}

/* Empty if it is not bound. An abstract name has "@" for each zero byte. */
static struct label unix_path(struct reader *reader, uint64_t sock)
{
	uint64_t address = read_field(reader, sock, "unix:unix_sock.addr");
	size_t bytes = MIN(read_field(reader, address, "unix:unix_address.len"),
			   sizeof(struct sockaddr_un));
	size_t skip = offsetof(struct sockaddr_un, sun_path);
	struct label path = { "" };

	if (bytes <= skip ||
	    !read_bytes(reader, field_address(reader, address, "unix:unix_address.name") + skip,
			path.text, bytes - skip) ||
	    path.text[0])
		return path;
	for (size_t i = 0; i < bytes - skip; i++)
		if (!path.text[i])
			path.text[i] = '@';
	return path;
}

static struct label unix_name(struct reader *reader, uint64_t sock)
{
	struct label path = unix_path(reader, sock);

	if (path.text[0])
		return label("unix %s", path.text);
	path = unix_path(reader, read_field(reader, sock, "unix:unix_sock.peer"));
	return path.text[0] ? label("unix -> %s", path.text) : label("unix (unnamed)");
}

static struct label netlink_name(struct reader *reader, uint64_t sock)
{
	static const char *const protocols[] = {
		[NETLINK_ROUTE] = "route",	   [NETLINK_USERSOCK] = "usersock",
		[NETLINK_SOCK_DIAG] = "sock_diag", [NETLINK_XFRM] = "xfrm",
		[NETLINK_AUDIT] = "audit",	   [NETLINK_CONNECTOR] = "connector",
		[NETLINK_NETFILTER] = "netfilter", [NETLINK_KOBJECT_UEVENT] = "uevent",
		[NETLINK_GENERIC] = "generic",
	};
	uint64_t protocol = read_field(reader, sock, "sock.sk_protocol");
	uint64_t port = read_field(reader, sock, "netlink_sock.portid");

	if (protocol < ARRAY_SIZE(protocols) && protocols[protocol])
		return label("netlink %s:%" PRIu64, protocols[protocol], port);
	return label("netlink %" PRIu64 ":%" PRIu64, protocol, port);
}

static struct label device_name(struct reader *reader, const char *family, uint64_t device)
{
	char name[IFNAMSIZ];

	read_string(reader, field_address(reader, device, "net_device.name"), name, sizeof(name));
	return label("%s %s", family, name[0] ? name : "*");
}

static struct label plain_name(struct reader *reader, uint64_t sock)
{
	int family = (int)read_field(reader, sock, "sock_common.skc_family");

	switch (family) {
	case AF_UNIX:
		return unix_name(reader, sock);
	case AF_INET:
	case AF_INET6:
		return inet_name(reader, sock, family);
	case AF_NETLINK:
		return netlink_name(reader, sock);
	case AF_PACKET:
		return device_name(reader, "packet",
				   read_field(reader, sock, "af_packet:packet_sock.prot_hook.dev"));
	case AF_XDP:
		return device_name(reader, "XDP", read_field(reader, sock, "xdp_sock.dev"));
	default:
		return label("%s socket", protocol_of(reader, sock).text);
	}
}

const char *net_suffix(struct holder_context *ctx, uint64_t net)
{
	struct reader *reader = ctx->reader;

	if (!net || net == ctx->roots->net_namespace)
		return "";
	return names_format(ctx->names, " in net:[%" PRIu64 "]",
			    read_field(reader, net, "net.ns.inum"));
}

const char *sock_name(struct holder_context *ctx, uint64_t sock)
{
	struct reader *reader = ctx->reader;

	return names_format(ctx->names, "%s%s", plain_name(reader, sock).text,
			    net_suffix(ctx, read_field(reader, sock, "sock_common.skc_net")));
}
