/* SPDX-License-Identifier: MIT */
/* Socket buffers: their queues, and the memory that each keeps. */
#pragma once

#include "account/holders/address_set.h"

/* Appends the buffers of an sk_buff_head, as far as the queue holds still. */
int collect_skb_queue(struct reader *reader, uint64_t queue, struct addresses *out);

/* `shared` has what several buffers can lead to, so that it goes to the first of them only. */
int claim_skbs(struct holder_context *ctx, entry_id id, const struct addresses *skbs,
	       struct address_set *shared);
