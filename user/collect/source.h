/* SPDX-License-Identifier: MIT */
/*
 * Where the facts of a snapshot come from. The collector asks a source for each part in turn, and
 * adds what all sources share: the memory budget, the findings and memacct's own figures.
 */
#pragma once

#include "account/census.h"
#include "model/traced_cgroups.h"

struct source;

/* Each function logs its errors. */
struct source_type {
	const char *name; /* one of the SOURCE_ names */
	/*
	 * Fills an empty snapshot with the balance sheet, the processes and the holdings. Sets
	 * `split` if the kernel split a huge page meanwhile, which is a reason to try again.
	 */
	int (*account)(struct source *source, const struct census_options *options,
		       struct snapshot *snapshot, bool *split);
	/* `traced` is NULL unless the snapshot is traced. */
	int (*list_cgroups)(struct source *source, const struct traced_cgroups *traced,
			    struct snapshot *snapshot);
	int (*list_allocators)(struct source *source, struct snapshot *snapshot);
	/* The time, the host, the names of users, its limits, and what this source cannot see. */
	int (*describe_host)(struct source *source, struct snapshot *snapshot);
	int (*list_recent_kills)(struct source *source, struct snapshot *snapshot);
	void (*close)(struct source *source);
};

/* Each implementation starts with one. */
struct source {
	const struct source_type *type;
	const struct kmem *kmem; /* this and the next two are empty without a census */
	const struct types *types;
	struct geometry geometry;
	int64_t window_bytes; /* of the BPF map through which it reads */
	int64_t dump_bytes;   /* what reading a dump takes, beside its types */
};

static inline void source_close(struct source **source)
{
	if (*source)
		(*source)->type->close(*source);
	*source = NULL;
}

/* The running kernel, through BPF. ERR_UNSUPPORTED means a missing capability or feature. */
int live_source_open(struct source **out);

/* The running machine, through /proc and /sys alone. */
int proc_source_open(struct source **out);

/* `path` must outlive the source. */
int dump_source_open(const char *path, struct source **out);
