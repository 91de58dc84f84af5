/* SPDX-License-Identifier: MIT */
/* Memory that was allocated in a window of time and is still live, by the code that asked for it.
 */
#pragma once

#include "model/column.h"
#include "model/snapshot.h"

/* A deeper stack loses its outermost frames. */
#define SITE_MAX_FRAMES 128
/* The same with inlined functions. */
#define SITE_MAX_FUNCTIONS 256

enum site_kind {
	SITE_PAGES,
	SITE_SLAB,
	SITE_VMALLOC,
	SITE_PERCPU,
	SITE_USER,
	SITE_HEAP,
	SITE_KINDS,
};

/* A function in a stack. Of the kernel's, only the first two are known. */
struct site_frame {
	const char *name; /* demangled */
	const char *symbol;
	const char *object; /* the program or library, or NULL */
	const char *file;   /* or NULL */
	int64_t line;	    /* or UNKNOWN */
	bool inlined;	    /* into the next */
};

/* One allocation, or several alike. The strings are raw bytes and are copied. */
struct allocation {
	enum site_kind kind;
	int64_t bytes;
	int64_t count;		   /* of allocations; of pages, for SITE_USER */
	const char *cache;	   /* NULL unless it is slab */
	int64_t pid;		   /* 0 for an interrupt, a kernel thread or an unknown process */
	const char *comm;	   /* or NULL */
	const char *cgroup;	   /* its path, or NULL */
	int64_t age_ns;		   /* of the oldest, or UNKNOWN */
	const char *const *frames; /* function names, leaf first, never an address of the kernel */
	size_t depth;
	const struct site_frame
		*functions; /* in the place of `frames`, if more is known than names */
	size_t function_count;
	bool truncated;
	bool estimated;
};

struct site_owner {
	int64_t pid;
	const char *comm;
	int64_t bytes;
};

/* The allocations of one kind and cache that one stack made. */
struct site {
	const char *kind;
	int64_t bytes;
	int64_t count;
	const char *cache;
	const char *cgroup; /* the deepest that holds all of the known ones */
	double age;	    /* seconds, of the oldest; NaN if unknown */
	bool estimated;
	bool truncated;
	int64_t growth; /* since the first collection; UNKNOWN unless there were several */
	int64_t rises;	/* how many intervals it grew in; the same */
	bool growing;	/* see site_list_follow() */
	ARRAY(struct site_owner) owners;	 /* largest first, once finished */
	ARRAY(const struct site_frame *) frames; /* leaf first */
};

/* Empty when zeroed. Several collectors fill one list, so each adds to the counters. */
struct site_list {
	int64_t time_ns;	    /* since the epoch; set by the command */
	struct trace_summary trace; /* collectors add to lost, repaired and events */
	unsigned int kinds;	    /* a bit for each kind that was traced; set by the command */
	int64_t lost_bytes;	    /* allocated, but without room for their record or stack */
	int64_t resident_bytes; /* with SITE_HEAP: what those processes faulted in, and still map */
	int64_t intervals;	/* between the collections that `growth` spans */
	bool process_ended;	/* the one whose user stacks were followed */
	ARRAY(struct site) sites;
	ARRAY(const char *) blind_spots;
	struct site_key *index;
	struct pooled_frame *frames;
	struct names names;
};

extern const struct row_type site_rows;
extern const struct row_type site_frame_rows;

const char *site_kind_name(enum site_kind kind);

/* Both return 0 or -ENOMEM. Allocations without bytes are ignored. A blind spot is a sentence. */
int site_list_add(struct site_list *list, const struct allocation *allocation);
PRINTF_LIKE(2) int site_list_add_blind_spot(struct site_list *list, const char *format, ...);

/* Call once, after the last allocation. */
void site_list_finish(struct site_list *list);

/*
 * Carries growth on from the collection before. A site is growing if it rose in more than half
 * of the intervals and is larger than at first. Returns 0 or -ENOMEM.
 */
int site_list_follow(struct site_list *list, const struct site_list *before);

struct site_total {
	int64_t bytes; /* UNKNOWN if the kind was not traced */
	bool estimated;
};

struct site_total site_list_total(const struct site_list *list, enum site_kind kind);

/* Leaves it empty. */
void site_list_free(struct site_list *list);
