/* SPDX-License-Identifier: MIT */
/*
 * The objects that processes have open, each once, with everyone who has it. Workers that inherit
 * many files share one list of openers, so the table grows with files plus workers.
 */
#pragma once

#include "account/holders/holder.h"

struct open_index *open_index_new(const struct census *census);
void open_index_free(struct open_index **index);

/*
 * Notes that a process has a file open. `fd` is negative if no file descriptor is involved, and
 * `via` is a literal. Both calls can move the open objects; only after a flush are all there.
 */
int open_files_add(struct holder_context *ctx, uint64_t file, uint32_t pid, int32_t fd,
		   const char *via);
int open_files_flush(struct holder_context *ctx);

/* The same, for each process that has `holder` open. Flushes nothing. */
int open_files_add_for_openers(struct holder_context *ctx, const struct open_object *holder,
			       const struct addresses *files, const char *via);

/* How many times a process was noted as an opener so far. */
size_t open_files_count(const struct holder_context *ctx);

/* NULL if no one has it open. */
const struct open_object *open_object_find(const struct holder_context *ctx, uint64_t key);

/* Whether it is an OPEN_ANON object of that name, such as "[io_uring]" or "bpf-map". */
bool open_object_is(const struct open_object *object, const char *name);

/* `object` may be NULL. */
int references_add_openers(struct references *references, const struct holder_context *ctx,
			   const struct open_object *object);
