// SPDX-License-Identifier: MIT
/* What a program attaches to an open file by the thousand: watches, their events, and locks. */
#include "account/decode/path.h"
#include "account/holders/files/open_files.h"
#include "account/holders/mm/slab_scan.h"
#include "account/holders/objects/pile.h"

#define EVENTS_SAMPLED 8

static uint64_t private_of(struct reader *reader, const struct open_object *object)
{
	return read_field(reader, object->file, "file.private_data");
}

static int collect_inotify(struct reader *reader, const struct open_object *object,
			   struct addresses *out)
{
	return collect_xarray(reader,
			      field_address(reader, private_of(reader, object),
					    "fsnotify_group.inotify_data.idr.idr_rt"),
			      out);
}

static int collect_fanotify(struct reader *reader, const struct open_object *object,
			    struct addresses *out)
{
	return collect_list(
		reader,
		field_address(reader, private_of(reader, object), "fsnotify_group.marks_list"),
		"fsnotify_mark.g_list", out);
}

/* The queue knows its length, so only its start is walked. */
static int collect_events(struct reader *reader, const struct open_object *object,
			  struct addresses *out)
{
	const uint64_t group = private_of(reader, object);
	const size_t all = out->added + read_field(reader, group, "fsnotify_group.q_len");
	int err = collect_list_start(
		reader, field_address(reader, group, "fsnotify_group.notification_list"),
		"fsnotify_event.list", EVENTS_SAMPLED, out);

	out->added = MAX(out->added, all);
	return err;
}

static int collect_epoll(struct reader *reader, const struct open_object *object,
			 struct addresses *out)
{
	return collect_rbtree(reader,
			      field_address(reader, private_of(reader, object), "eventpoll.rbr"),
			      "epitem.rbn", out);
}

static int collect_locks(struct reader *reader, const struct open_object *object,
			 struct addresses *out)
{
	const uint64_t locks = read_field(reader, read_field(reader, object->file, "file.f_inode"),
					  "inode.i_flctx");

	return collect_list(reader, field_address(reader, locks, "file_lock_context.flc_posix"),
			    "file_lock.c.flc_list|file_lock.fl_list", out);
}

/* An object has one connector for all marks on it, which counts for the first of them. */
static uint64_t own_connector(struct reader *reader, uint64_t mark)
{
	const uint64_t connector = read_field(reader, mark, "fsnotify_mark.connector");

	return read_field(reader, connector, "fsnotify_mark_connector.list.first") ==
			       field_address(reader, mark, "fsnotify_mark.obj_list") ?
		       connector :
		       0;
}

static void measure_mark(struct footprint *footprint, uint64_t mark)
{
	footprint_add(footprint, mark);
	footprint_add(footprint, own_connector(footprint->ctx->reader, mark));
}

static void measure_pinned(struct footprint *footprint, uint64_t mark)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t connector = own_connector(reader, mark);
	uint64_t inode = read_field(reader, connector, "fsnotify_mark_connector.obj");

	if (!(read_field(reader, connector, "fsnotify_mark_connector.flags") &
	      FSNOTIFY_CONN_FLAG_HAS_IREF))
		return;
	/* Through 6.9 the connector points at the inode's pointer to it. */
	if (read_word(reader, inode) == connector)
		inode = field_container(reader, inode, "inode.i_fsnotify_marks");
	/* Such an inode stays without the watch too, and counts with its mount or its opener. */
	if (inode_is_in_memory(reader, inode) ||
	    open_object_find(footprint->ctx, read_field(reader, inode, "inode.i_mapping")))
		return;
	footprint_add_inode(footprint, inode, 1);
	footprint->objects += footprint->scale;
}

static void measure_epoll_item(struct footprint *footprint, uint64_t item)
{
	footprint_add(footprint, item);
	footprint_add_field(footprint, item, "epitem.pwqlist");
}

static const struct attachment {
	enum holding_kind kind;
	const char *file; /* the name of the anonymous file; NULL for ordinary files */
	int (*collect)(struct reader *reader, const struct open_object *object,
		       struct addresses *out);
	object_measure measure;
	const char *name;
	/* If given, nothing is collected while this cache is small. */
	const char *cache;
	const char *type;
} attachments[] = {
	{ KIND_INOTIFY, "inotify", collect_inotify, .measure = measure_mark },
	{ KIND_FANOTIFY, "[fanotify]", collect_fanotify, .measure = measure_mark },
	{ KIND_WATCH_EVENTS, "inotify", collect_events, footprint_add,
	  .name = "unread inotify events" },
	{ KIND_WATCH_EVENTS, "[fanotify]", collect_events, footprint_add,
	  .name = "unread fanotify events" },
	{ KIND_EPOLL, "[eventpoll]", collect_epoll, measure_epoll_item, .cache = "eventpoll_epi",
	  .type = "epitem" },
	{ KIND_FILE_LOCKS, NULL, collect_locks, footprint_add, .cache = "file_lock_cache",
	  .type = "file_lock" },
};

static int hold_for_openers(struct pile *pile, const struct open_object *object)
{
	if (!pile_is_large(pile) || pile->holders.list.count)
		return pile_hold(pile);
	return references_add_openers(&pile->holders, pile->footprint.ctx, object) ?:
										     pile_hold(pile);
}

/*
 * A POSIX lock belongs to one table of file descriptors, and not to others who have the file open.
 * Adds nobody if some lock is of another sort.
 */
static int add_lock_owners(struct pile *pile, const struct addresses *locks)
{
	struct holder_context *ctx = pile->footprint.ctx;
	int err = 0;

	ARRAY_FOR_EACH(lock, &locks->list) {
		const uint64_t files =
			read_field(ctx->reader, *lock, "file_lock.c.flc_owner|file_lock.fl_owner");
		const struct task *owner = NULL;

		ARRAY_FOR_EACH(thread, &ctx->census->threads)
			owner = files && (*thread)->files == files ? *thread : owner;
		if (!owner) {
			pile->holders.list.count = 0;
			break;
		}
		err = err ?: references_add(&pile->holders, owner->pid, "descriptor", UNKNOWN);
	}
	return err;
}

/* Empties the sample, which is of all such files of the processes that have `object` open. */
static int hold_sample(struct holder_context *ctx, const struct attachment *attachment,
		       const struct open_object *object, struct addresses *sample)
{
	AUTO(pile_destroy)
	struct pile pile = PILE(ctx, .kind = attachment->kind, .name = attachment->name,
				.count = (int64_t)sample->added);
	AUTO(pile_destroy) struct pile pinned = PILE(ctx, .kind = KIND_WATCHED_INODES);

	/* Fewer cannot make a pile, even with their inodes. */
	if (sample->added >= PILE_BYTES_MIN / PAGE_BYTES) {
		footprint_add_sample(&pile.footprint, sample, pile.count, attachment->measure);
		if (attachment->measure == measure_mark)
			footprint_add_sample(&pinned.footprint, sample, pile.count, measure_pinned);
	}
	pinned.count = llround(pinned.footprint.objects);
	if (attachment->kind == KIND_FILE_LOCKS && pile_is_large(&pile) &&
	    add_lock_owners(&pile, sample))
		return -ENOMEM;
	sample->list.count = sample->added = 0;
	return hold_for_openers(&pile, object) ?: hold_for_openers(&pinned, object);
}

static int hold_attachments(struct holder_context *ctx, const struct attachment *attachment)
{
	AUTO(addresses_free) struct addresses sample = { .sample_max = PILE_SAMPLE };
	const struct open_object *first = NULL;
	int err = 0;

	ARRAY_FOR_EACH(object, &ctx->open_objects) {
		if (err || !(attachment->file ? open_object_is(object, attachment->file) :
						object->kind == OPEN_FILE))
			continue;
		/* The files of one process follow one another. */
		if (first && first->openers != object->openers)
			err = hold_sample(ctx, attachment, first, &sample);
		if (!sample.added)
			first = object;
		err = err ?: attachment->collect(ctx->reader, object, &sample);
	}
	return err || !first ? err : hold_sample(ctx, attachment, first, &sample);
}

int hold_watches(struct holder_context *ctx)
{
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(attachments) && !err; i++) {
		const struct attachment *attachment = &attachments[i];

		if (!attachment->cache ||
		    (has_field(ctx->reader, attachment->type) &&
		     slab_cache_bytes(ctx, attachment->cache,
				      field_bytes(ctx->reader, attachment->type)) >=
			     PILE_CACHE_BYTES_MIN))
			err = hold_attachments(ctx, attachment);
	}
	return err;
}
