// SPDX-License-Identifier: MIT
/* The hash tables of TCP and UDP. Sized by RAM at boot, they are plain pages that nothing marks. */
#include "account/holders/holder.h"

static void claim_tcp(struct holder_context *ctx, entry_id id, uint64_t tables)
{
	struct reader *reader = ctx->reader;
	uint64_t bound_bytes = read_field(reader, tables, "inet_hashinfo.bhash_size") *
			       field_bytes(reader, "inet_bind_hashbucket");

	claim_table(ctx, id, read_field(reader, tables, "inet_hashinfo.ehash"),
		    (read_field(reader, tables, "inet_hashinfo.ehash_mask") + 1) *
			    field_bytes(reader, "inet_ehash_bucket"));
	claim_table(ctx, id, read_field(reader, tables, "inet_hashinfo.lhash2"),
		    (read_field(reader, tables, "inet_hashinfo.lhash2_mask") + 1) *
			    field_bytes(reader, "inet_listen_hashbucket"));
	claim_table(ctx, id, read_field(reader, tables, "inet_hashinfo.bhash"), bound_bytes);
	if (has_field(reader, "inet_hashinfo.bhash2"))
		claim_table(ctx, id, read_field(reader, tables, "inet_hashinfo.bhash2"),
			    bound_bytes);
}

static void claim_udp(struct holder_context *ctx, entry_id id, uint64_t tables)
{
	struct reader *reader = ctx->reader;
	uint64_t bytes = (read_field(reader, tables, "udp_table.mask") + 1) *
			 field_bytes(reader, "udp_hslot");

	claim_table(ctx, id, read_field(reader, tables, "udp_table.hash"), bytes);
	claim_table(ctx, id, read_field(reader, tables, "udp_table.hash2"), bytes);
	if (has_field(reader, "udp_table.hash4"))
		claim_table(ctx, id, read_field(reader, tables, "udp_table.hash4"), bytes);
}

int hold_socket_tables(struct holder_context *ctx)
{
	struct reader *reader = ctx->reader;
	uint64_t net = ctx->roots->net_namespace;
	entry_id id = ledger_open(ctx->ledger, LINE_KERNEL_NETWORK);

	hold_as(ctx, id, KIND_SOCKET_TABLES, "hash tables of TCP and UDP", "inet");
	claim_tcp(ctx, id, read_field(reader, net, "net.ipv4.tcp_death_row.hashinfo"));
	if (has_field(reader, "net.ipv4.udp_table"))
		claim_udp(ctx, id, read_field(reader, net, "net.ipv4.udp_table"));
	return 0;
}
