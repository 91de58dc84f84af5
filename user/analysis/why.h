/* SPDX-License-Identifier: MIT */
/*
 * What keeps memory alive, as a tree: cgroup, process, the object that a file descriptor or mapping
 * leads to, and its pages. The children of a node always add up to it, largest first.
 */
#pragma once

#include "model/column.h"
#include "model/filter.h"
#include "model/snapshot.h"

/* A set of lines. */
#define WHY_LINE(line) (UINT64_C(1) << (line))
_Static_assert(LINE_COUNT <= 64, "a set of lines has a bit for each");

/* The set for the name of a line or a total, for NULL all that is not free, and otherwise 0. */
uint64_t why_lines(const char *subject);

/* Whether the tree wants a verbose snapshot. Without one, mapped memory has no holders. */
bool why_needs_mappings(uint64_t lines);

/* Whether it has all the lines of mapped memory, so that processes' weighted sizes can stand in. */
bool why_spans_mappings(uint64_t lines);

enum why_type {
	WHY_ROOT,
	WHY_CGROUP,
	WHY_KERNEL, /* has what neither a process nor a cgroup does */
	WHY_PROCESS,
	WHY_OBJECT,
	WHY_PAGES, /* of one line: part of an object, or what no object explains */
	WHY_REST,  /* the smaller siblings together */
};

/* What does not apply to a node is UNKNOWN or NULL. */
struct why_node {
	enum why_type type;
	const char *type_name;
	const char *name;
	int64_t bytes;
	int64_t whole_bytes; /* of a shared object, whose share `bytes` is */
	int64_t count;	     /* of the objects, mappings or siblings that it stands for */
	int64_t pid;
	const char *via;
	int64_t fd;
	const char *kind;
	const char *id;	  /* of a holding, unless the node stands for several */
	const char *line; /* of a node without children that lies in one line */
	int64_t pages;
	const char *noun; /* what several like it are called; `count` goes before it if `counted` */
	const char *chain; /* of references, from the deep search */
	const char *note;  /* for text: a remark on a process, or the title of a cgroup */
	const char *cmdline;
	bool counted;
	bool gone; /* a deleted file, or a removed cgroup */
	bool estimated;
	ARRAY(struct why_node) children;
};

extern const struct row_type why_rows;

struct why_query {
	const char *subject; /* as for why_lines() */
	struct filter filter;
	size_t top; /* children of one node, before the rest; 0: all */
	bool brief; /* gather small objects and crowds, and without `top` fold what is under 1% */
	bool whole_processes; /* without mappings, show a process's weighted size as one object */
};

struct why {
	struct why_node root;
	struct names names;
	bool cut; /* the budget had no room for some objects that the query asked for */
};

#define WHY_MAPPED_LINES                                                                           \
	(WHY_LINE(LINE_PROCESS_ANON) | WHY_LINE(LINE_PROCESS_FILE) |                               \
	 WHY_LINE(LINE_PROCESS_SHMEM) | WHY_LINE(LINE_PROCESS_HUGETLB))

/* Whether the process's mapped memory is one object, for lack of its mappings. */
bool why_shows_whole(const struct why_query *query, const struct process *process);
/* Whether its RSS, or the anonymous part of it, stands for that, for lack of a weighted size. */
bool why_shows_resident(const struct why_query *query, const struct process *process);

/* The snapshot and the subject must outlive the tree. Returns 0 or -ENOMEM. */
int why_new(const struct snapshot *snapshot, const struct why_query *query, struct why **out);
void why_free(struct why **why);
