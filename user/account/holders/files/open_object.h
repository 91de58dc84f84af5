/* SPDX-License-Identifier: MIT */
/* What lies behind a struct file. */
#pragma once

#include "account/decode/reader.h"
#include "base/names.h"

enum open_kind {
	OPEN_FILE,	/* its key is the address_space */
	OPEN_PIPE,	/* the inode */
	OPEN_SOCKET,	/* the inode */
	OPEN_ANON,	/* the file: a BPF map, an io_uring, a dma-buf and their like */
	OPEN_DEVICE,	/* the file */
	OPEN_NAMESPACE, /* the ns_common */
};

struct open_object {
	uint64_t key;
	uint64_t file;	  /* one of those that lead to it */
	const char *name; /* of an OPEN_ANON object */
	uint32_t openers; /* the last of them, in the index of open files */
	int32_t fd_base;  /* its first opener's file descriptor; negative if no one has one */
	enum open_kind kind;
	uint32_t major; /* of an OPEN_DEVICE */
};

/* Fetches what open_object_of() reads, for up to PREFETCH_MAX files. Nulls are passed over. */
void open_objects_prefetch(struct reader *reader, const uint64_t *files, size_t count);

/* Has no openers yet. Its key is 0 if the file was closed meanwhile. */
struct open_object open_object_of(struct reader *reader, struct names *names, uint64_t file);

/* Whether it is a device other than a terminal, /dev/null and their like. */
bool open_device_may_hold_memory(const struct open_object *object);

/* The name of such a device's file, or with `depth` 1 of its folder. NULL for any other object. */
const char *open_device_name(struct reader *reader, struct names *names,
			     const struct open_object *object, int depth);

/* Roughly how much memory it keeps, to choose among too many. */
int64_t open_object_weight(struct reader *reader, const struct open_object *object);
