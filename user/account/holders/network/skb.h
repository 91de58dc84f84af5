/* SPDX-License-Identifier: MIT */
/* Socket buffers: their queues, and the memory that each keeps. */
#pragma once

#include "account/holders/holder.h"

enum queue_shape {
	QUEUE_LIST,  /* an sk_buff_head */
	QUEUE_CHAIN, /* a pointer to the first buffer, which points to the next */
	QUEUE_TREE,  /* an rb_root */
	QUEUE_RING,  /* a ptr_ring */
};

/* Appends the buffers of the queue that lies at that address, as far as it holds still. */
int collect_skbs(struct reader *reader, uint64_t queue, enum queue_shape shape,
		 struct addresses *out);

/* What several buffers lead to goes to the first of them only. */
int claim_skbs(struct holder_context *ctx, entry_id id, const struct addresses *skbs);
