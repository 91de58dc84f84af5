/* SPDX-License-Identifier: MIT */
/* Packets that wait outside any socket. */
#pragma once

#include "account/holders/network/skb.h"

/* Where they wait. */
struct waiting_place {
	enum holding_kind kind;
	const char *name;		  /* what follows their number */
	uint64_t net;			  /* whose keepers hold them, unless `reader` does */
	const struct open_object *reader; /* may be NULL */
};

/* Makes `skbs` a set. Returns 0 or -ENOMEM. */
int hold_packets(struct holder_context *ctx, const struct waiting_place *place,
		 struct addresses *skbs);

/* Appends the net_devices of a struct net. */
int collect_net_devices(struct reader *reader, uint64_t net, struct addresses *out);

const char *net_device_name(struct holder_context *ctx, uint64_t device);
