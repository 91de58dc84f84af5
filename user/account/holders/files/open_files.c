// SPDX-License-Identifier: MIT
/* Indexes the open objects by key, and keeps their openers as branches of one tree. */
#include "account/holders/files/open_files.h"

#include <inttypes.h>
#include <string.h>

#include "account/budget.h"
#include "base/hash.h"

#define FIRST_SLOTS 4096
#define SLOTS_PER_OBJECT 4 /* at most: the index doubles when it is half full */
#define RECENT_FILES 32768
#define NO_FD INT32_MIN
#define NO_OBJECT UINT32_MAX

/* The openers of an object are the path from one node up to the root, which is node 0. */
struct opener {
	const char *via;
	uint32_t parent;
	uint32_t newest_child; /* processes come one by one, so no older child is needed again */
	uint32_t pid;
	int32_t fd; /* counted from the object's fd_base, so that inherited files share the node */
};

struct opening {
	uint64_t file;
	const char *via;
	uint32_t pid;
	int32_t fd;
};

/* Spares reading an inherited file again for each worker. */
struct recent_file {
	uint64_t file;
	uint32_t object;
};

struct open_index {
	uint32_t *slots; /* open addressing; places in the open objects, counted from 1 */
	size_t slot_count;
	ARRAY(struct opener) openers;
	struct opening waiting[PREFETCH_MAX];
	size_t waiting_count;
	struct ration object_ration;
	size_t openers_max;
	size_t noted;
	size_t lost_openers;
	size_t lost_fds;
	struct recent_file recent[RECENT_FILES];
};

struct open_index *open_index_new(const struct census *census)
{
	AUTO(memory_free) struct open_index *index = calloc(1, sizeof(*index));
	const int64_t share = budget_spare_bytes(census) / 16;

	if (!index || !ARRAY_PUSH(&index->openers))
		return NULL;
	index->object_ration = budget_ration(census, 2 * share);
	index->openers_max = MIN(share / sizeof(struct opener), UINT32_MAX);
	return MOVE(index);
}

void open_index_free(struct open_index **index)
{
	if (!*index)
		return;
	free((*index)->slots);
	ARRAY_FREE(&(*index)->openers);
	memory_free(index);
}

static uint32_t *slot_for(const struct holder_context *ctx, uint64_t key)
{
	const struct open_index *index = ctx->open_index;

	for (size_t i = hash_bytes(&key, sizeof(key));; i++) {
		uint32_t *slot = &index->slots[i & (index->slot_count - 1)];

		if (!*slot || ctx->open_objects.items[*slot - 1].key == key)
			return slot;
	}
}

static int make_room(struct holder_context *ctx)
{
	struct open_index *index = ctx->open_index;

	if (2 * ctx->open_objects.count < index->slot_count)
		return 0;
	free(index->slots);
	index->slot_count = MAX(2 * index->slot_count, FIRST_SLOTS);
	index->slots = calloc(index->slot_count, sizeof(*index->slots));
	if (!index->slots)
		return -ENOMEM;
	for (size_t i = 0; i < ctx->open_objects.count; i++)
		*slot_for(ctx, ctx->open_objects.items[i].key) = i + 1;
	return 0;
}

const struct open_object *open_object_find(const struct holder_context *ctx, uint64_t key)
{
	const uint32_t place = ctx->open_index->slots ? *slot_for(ctx, key) : 0;

	return place ? &ctx->open_objects.items[place - 1] : NULL;
}

static bool has_room_for(struct holder_context *ctx, const struct open_object *object)
{
	struct ration *ration = &ctx->open_index->object_ration;
	const int64_t used = (int64_t)(ctx->open_objects.count *
				       (sizeof(*object) + SLOTS_PER_OBJECT * sizeof(uint32_t)));

	return ration_is_ample(ration, used) ||
	       ration_admits(ration, used, open_object_weight(ctx->reader, object));
}

static int find_or_add(struct holder_context *ctx, struct recent_file *recent, uint64_t file)
{
	const struct open_object object = open_object_of(ctx->reader, ctx->names, file);
	uint32_t *slot;

	if (make_room(ctx))
		return -ENOMEM;
	slot = slot_for(ctx, object.key);
	if (!*slot && object.key && has_room_for(ctx, &object)) {
		if (!ARRAY_PUSH(&ctx->open_objects))
			return -ENOMEM;
		*slot = ctx->open_objects.count;
		ctx->open_objects.items[*slot - 1] = object;
	}
	*recent = (struct recent_file){ file, *slot ? *slot - 1 : NO_OBJECT };
	return 0;
}

static bool follow_child(const struct open_index *index, struct open_object *object,
			 const struct opener *wanted)
{
	const uint32_t id = index->openers.items[object->openers].newest_child;
	const struct opener *child = &index->openers.items[id];

	if (!id || child->pid != wanted->pid || child->fd != wanted->fd ||
	    child->via != wanted->via)
		return false;
	object->openers = id;
	return true;
}

/* Without the numbers of file descriptors more paths are equal, so those are given up first. */
static int add_opener(struct open_index *index, struct open_object *object,
		      const struct opening *opening)
{
	struct opener opener = { .via = opening->via,
				 .parent = object->openers,
				 .pid = opening->pid };

	if (object->openers && index->openers.items[object->openers].pid == opening->pid)
		return 0;
	index->noted++;
	if (object->fd_base < 0)
		object->fd_base = opening->fd;
	opener.fd = opening->fd < 0 ? NO_FD : opening->fd - object->fd_base;
	if (follow_child(index, object, &opener))
		return 0;
	if (opener.fd != NO_FD && index->openers.count >= index->openers_max / 2) {
		opener.fd = NO_FD;
		index->lost_fds++;
		if (follow_child(index, object, &opener))
			return 0;
	}
	if (index->openers.count >= index->openers_max) {
		index->lost_openers++;
		return 0;
	}
	if (!ARRAY_PUSH(&index->openers))
		return -ENOMEM;
	object->openers = index->openers.count - 1;
	index->openers.items[object->openers] = opener;
	index->openers.items[opener.parent].newest_child = object->openers;
	return 0;
}

static struct recent_file *recent_for(struct open_index *index, const struct opening *opening)
{
	const size_t hash = opening->fd >= 0 ? (size_t)opening->fd :
					       hash_bytes(&opening->file, sizeof(opening->file));

	return &index->recent[hash % RECENT_FILES];
}

int open_files_flush(struct holder_context *ctx)
{
	struct open_index *index = ctx->open_index;
	const size_t count = index->waiting_count;
	uint64_t unread[PREFETCH_MAX] = { 0 };
	size_t unread_count = 0;
	int err = 0;

	index->waiting_count = 0;
	for (size_t i = 0; i < count; i++)
		if (recent_for(index, &index->waiting[i])->file != index->waiting[i].file)
			unread[unread_count++] = index->waiting[i].file;
	if (unread_count)
		open_objects_prefetch(ctx->reader, unread, unread_count);
	for (size_t i = 0; i < count && !err; i++) {
		const struct opening *opening = &index->waiting[i];
		struct recent_file *recent = recent_for(index, opening);

		if (recent->file != opening->file)
			err = find_or_add(ctx, recent, opening->file);
		if (!err && recent->object != NO_OBJECT)
			err = add_opener(index, &ctx->open_objects.items[recent->object], opening);
	}
	return err;
}

int open_files_add(struct holder_context *ctx, uint64_t file, uint32_t pid, int32_t fd,
		   const char *via)
{
	struct open_index *index = ctx->open_index;

	if (!file)
		return 0;
	index->waiting[index->waiting_count++] = (struct opening){ file, via, pid, fd };
	return index->waiting_count == PREFETCH_MAX ? open_files_flush(ctx) : 0;
}

int open_files_add_for_openers(struct holder_context *ctx, const struct open_object *holder,
			       const struct addresses *files, const char *via)
{
	AUTO(references_free) struct references openers = { 0 };
	int err = files->list.count ? references_add_openers(&openers, ctx, holder) : 0;

	references_make_set(&openers);
	ARRAY_FOR_EACH(opener, &openers.list)
		ARRAY_FOR_EACH(file, &files->list)
			err = err ?: open_files_add(ctx, *file, opener->pid, -1, via);
	return err;
}

size_t open_files_count(const struct holder_context *ctx)
{
	return ctx->open_index->noted;
}

bool open_object_is(const struct open_object *object, const char *name)
{
	return object->name && strcmp(object->name, name) == 0;
}

int references_add_openers(struct references *references, const struct holder_context *ctx,
			   const struct open_object *object)
{
	const struct opener *openers = ctx->open_index->openers.items;
	size_t first = references->list.count;
	int err = 0;

	for (uint32_t id = object ? object->openers : 0; id && !err; id = openers[id].parent)
		err = references_add(references, openers[id].pid, openers[id].via,
				     openers[id].fd == NO_FD ? UNKNOWN :
							       object->fd_base + openers[id].fd);
	/* They came by descending pid, and this saves sorting them. */
	for (size_t end = references->list.count; first + 1 < end; first++) {
		const struct reference last = references->list.items[--end];

		references->list.items[end] = references->list.items[first];
		references->list.items[first] = last;
	}
	return err;
}

int hold_open_files_shortage(struct holder_context *ctx)
{
	const struct open_index *index = ctx->open_index;
	struct snapshot *snapshot = ctx->census->snapshot;
	const char *shortage = census_shortage(ctx->census);
	int err = 0;

	if (index->object_ration.refused_size)
		err = snapshot_add_shortage(
			snapshot,
			"%s to follow all open files: the smallest were passed over %" PRId64
			" times, so their memory has no holder, and may count as unaccounted.",
			shortage, index->object_ration.refused);
	if (!err && index->lost_openers)
		return snapshot_add_shortage(
			snapshot, "%s to note all who have a file open: %zu holders are missing.",
			shortage, index->lost_openers);
	if (!err && index->lost_fds)
		err = snapshot_add_shortage(snapshot,
					    "%s to note the numbers of %zu file descriptors.",
					    shortage, index->lost_fds);
	return err;
}
