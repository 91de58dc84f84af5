/* SPDX-License-Identifier: MIT */
/* What the steps of one census share. */
#pragma once

#include "account/account.h"
#include "account/census.h"
#include "account/crew.h"
#include "account/decode/table_walk.h"
#include "account/file_table.h"
#include "account/huge_blocks.h"
#include "account/ledger.h"

/* An address space. Its first account is for pages outside its listed mappings. */
struct space {
	uint64_t mm;
	uint64_t serial; /* tells it from a later one at the same address */
	uint64_t thread; /* one that used it, for where the serial can change */
	uint64_t thread_start;
	const struct thread_group *group; /* the first that has it */
	uint32_t first_account;
	entry_id tables;
	ARRAY(uint32_t) processes;	/* indexes into the snapshot's */
	ARRAY(struct mapping) mappings; /* mapping i has account first_account + 1 + i */
	int64_t virtual_bytes;
	int64_t resident_bytes; /* as far as it is known without the marks */
	int64_t locked_bytes;	/* of address space */
	int64_t map_count;
	int64_t table_bytes;
	int64_t tables_max;	/* past this many, a walk is following garbage */
	int64_t unlisted_bytes; /* of the mappings for which the budget had no room */
	bool walked;		/* false if it was gone by then */
};

/* The threads of one process. */
struct thread_group {
	const struct task *const *threads;
	size_t count;
	const struct task *live; /* one that has an address space, or else any */
	uint32_t process;	 /* its index in the snapshot, if it is listed */
	bool listed;		 /* it has an address space, and the budget has room for it */
};

/* A listed mapping of shared memory, which gets the name of that when files are named. */
struct memory_mapping {
	uint64_t address_space;
	struct space *space;
	size_t index;
};

/* The owner behind an entry of POOL_TRACED. */
struct traced_entry {
	entry_id id;
	struct page_owner owner;
};

/* What the sweep counts for the checks, whichever line the pages went to. */
struct tallies {
	int64_t anon_mapped;
	int64_t cached;
	int64_t typed_tables;
	int64_t hugetlb;
	int64_t reclaimable_filesystem; /* which the kernel does not count as such */
	bool has_arc;
	int64_t pinned_slab; /* counted as reclaimable by the kernel, but held */
};

struct census {
	const struct machine *machine;
	const struct census_options *options;
	struct snapshot *snapshot;
	struct reader reader;
	struct page_layout layout;
	struct table_walker *walker;
	struct crew crew;
	struct ledger ledger;
	int64_t tables_bytes;	/* the budget beside the marks */
	struct counters before; /* the sweep */
	struct counters after;

	ARRAY(const struct task *) threads; /* by pid */
	ARRAY(struct thread_group) groups;
	ARRAY(struct space) spaces; /* by ascending mm */
	ARRAY(struct account) accounts;
	size_t mapping_count; /* of all spaces */
	ARRAY(struct memory_mapping) memory_mappings;
	entry_id unlisted_tables; /* the page tables of processes that are not listed */

	ARRAY(struct ram_range) deferred; /* RAM whose struct pages are not initialised */
	ARRAY(struct traced_entry) traced;
	struct file_table files;
	struct tallies tallies;
	struct huge_blocks huge_blocks;
	struct cgroup_name *cgroup_names;
};

static inline bool census_has_marks(const struct census *census)
{
	return census->ledger.marks.words;
}

static inline const char *census_shortage(const struct census *census)
{
	return census->options->shortage ? census->options->shortage : "Memory is too short";
}

/* A field of task_struct for each of `threads`, in their order. NULL if out of memory. */
uint64_t *threads_read(struct census *census, const char *path);

/* Likewise a field of mm_struct for each of `groups`; 0 for one without an address space. */
uint64_t *groups_read_spaces(struct census *census, const char *path);

/* The part of what threads_read() gave that belongs to the group. */
static inline const uint64_t *group_values(const struct census *census,
					   const struct thread_group *group, const uint64_t *values)
{
	return values + (group->threads - census->threads.items);
}

/* The address space that the group uses now, with no processes and no figures. */
struct space space_of_group(struct reader *reader, const struct thread_group *group);

/* False if it is being torn down, or its memory has gone to another process's by now. */
bool space_exists(struct reader *reader, const struct space *space);

/* How much of what the sweep took for lazily freed has not been written since. */
int64_t lazy_free_bytes(struct census *census, const struct space *space);

/* Where the struct pages of a range stop being initialised; its end if they all are. */
uint64_t deferred_start(const struct census *census, const struct ram_range *range);

/* The address of a node's pglist_data, or 0. */
uint64_t census_find_node(struct census *census, int64_t id);

/* The steps, in order. Each returns 0 or a negative errno, and does not log. */
int processes_list(struct census *census);
int spaces_mark(struct census *census);
int deferred_find(struct census *census);
int sweep_pages(struct census *census);
int holders_run(struct census *census);
int touched_measure(struct census *census);
int usage_settle(struct census *census);
int holdings_publish(struct census *census);
int cpusets_describe(struct census *census);
int checks_run(struct census *census);
