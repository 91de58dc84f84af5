/* SPDX-License-Identifier: MIT */
/* What keeps each namespace alive. A namespace is given as the address of its ns_common. */
#pragma once

#include "account/holders/holder.h"

/* The first sort that a namespace has decides who holds it. */
enum keeper_sort {
	KEEPER_MEMBER, /* a process in it; noted only for mount, network and IPC namespaces */
	KEEPER_FILE,
	KEEPER_BIND_MOUNT,
	KEEPER_SOCKET,
	KEEPER_MACHINE, /* it is the machine's own, which no process holds */
	KEEPER_UNKNOWN,
};

struct keeper {
	uint64_t namespace;
	enum keeper_sort sort;
	union {
		int64_t pid;	/* of a member */
		size_t object;	/* of a file or socket: its index among the open objects */
		uint64_t mount; /* of a bind mount */
	};
};

struct keepers {
	ARRAY(struct keeper) list; /* by namespace; only those of its first sort */
};

void keepers_free(struct keepers **keepers);

/* The index of the first keeper of the next namespace. */
size_t keepers_next(const struct keepers *keepers, size_t index);

/* "mnt", "net" and so on, as in /proc/PID/ns. */
const char *namespace_type(struct holder_context *ctx, uint64_t namespace);

/* Each adds the processes whose end would free it, and returns 0 or -ENOMEM. */
int references_add_keepers(struct references *references, struct holder_context *ctx,
			   uint64_t namespace);
int references_add_net_keepers(struct references *references, struct holder_context *ctx,
			       uint64_t net);
/* For a super_block, if it is mounted in only one namespace. */
int references_add_mounters(struct references *references, struct holder_context *ctx,
			    uint64_t super);
