/* SPDX-License-Identifier: MIT */
/* The objects that processes have open, each once, with everyone who has it. */
#pragma once

#include "account/holders/holder.h"

/* Lets a holder add files that no descriptor table has. Call open_files_index() afterwards. */
int open_files_add(struct hunt *hunt, uint64_t file, uint32_t pid, int32_t fd, const char *via);
int open_files_index(struct hunt *hunt);

/* NULL if no one has it open. */
const struct open_object *open_object_find(const struct hunt *hunt, uint64_t key);

/* Whether it is an OPEN_ANON object of that name, such as "[io_uring]" or "bpf-map". */
bool open_object_is(const struct open_object *object, const char *name);

/* Opens an entry that all who have the object refer to. Empty entries are never reported. */
entry_id hold_open_object(struct hunt *hunt, const struct open_object *object, enum line line);

int references_add_openers(struct references *references, const struct hunt *hunt,
			   const struct open_object *object);
