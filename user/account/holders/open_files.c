// SPDX-License-Identifier: MIT
/* Reads every descriptor table, and sorts the files by the object behind them. */
#include "account/holders/open_files.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>

#include "account/path.h"
#include "model/arch.h"

#define ANON_NAME_BYTES 64
#define FDS_PER_READ 64 /* a table is a multiple of this */
#define FDS_PREFETCHED 256

int open_files_add(struct hunt *hunt, uint64_t file, uint32_t pid, int32_t fd, const char *via)
{
	struct open_file *open = ARRAY_PUSH(&hunt->open_files);

	if (!open)
		return -ENOMEM;
	*open = (struct open_file){ .file = file, .pid = pid, .fd = fd, .via = via };
	return 0;
}

static int read_table(struct hunt *hunt, uint32_t pid, uint64_t array, uint64_t count)
{
	uint64_t files[FDS_PER_READ];

	for (uint64_t first = 0; array && first < count; first += FDS_PER_READ) {
		const uint64_t batch = MIN(count - first, FDS_PER_READ);

		if (!read_bytes(hunt->reader, array + first * sizeof(files[0]), files,
				batch * sizeof(files[0])))
			break;
		for (uint64_t i = 0; i < batch; i++) {
			if (!files[i])
				continue;
			/* The process has ended. What was its table may be millions of words. */
			if (files[i] < arch_kernel_start(TABLE_LEVELS_MAX))
				return 0;
			if (open_files_add(hunt, files[i], pid, (int32_t)(first + i), "descriptor"))
				return -ENOMEM;
		}
	}
	return 0;
}

/* An overlay's file caches nothing. Its private data is the file that does, until 6.13. */
static uint64_t file_under_overlay(struct reader *reader, uint64_t file)
{
	uint64_t private = read_field(reader, file, "file.private_data");

	if (has_field(reader, "overlay:ovl_file"))
		return read_field(reader, private, "overlay:ovl_file.realfile");
	/* Without the module's types, the two cannot be told apart. */
	return field_bytes(reader, "overlay:ovl_fs") ? private : 0;
}

static void identify(struct reader *reader, struct open_file *open)
{
	uint64_t file = open->file, inode = read_field(reader, file, "file.f_inode");
	uint64_t mode = read_field(reader, inode, "inode.i_mode"),
		 magic = inode_magic(reader, inode);

	if (magic == ANON_INODE_FS_MAGIC || magic == DMA_BUF_MAGIC || S_ISCHR(mode)) {
		open->kind = S_ISCHR(mode) ? OPEN_DEVICE : OPEN_ANON;
		open->key = file;
	} else if (S_ISFIFO(mode) || magic == SOCKFS_MAGIC) {
		open->kind = S_ISFIFO(mode) ? OPEN_PIPE : OPEN_SOCKET;
		open->key = inode;
	} else {
		if (magic == OVERLAYFS_SUPER_MAGIC && S_ISREG(mode))
			file = file_under_overlay(reader, file);
		open->kind = OPEN_FILE;
		open->key = read_field(reader, file, "file.f_mapping");
	}
}

static void identify_batch(struct reader *reader, struct open_file *files, size_t count)
{
	uint64_t objects[PREFETCH_MAX] = { 0 };

	for (size_t i = 0; i < count; i++)
		objects[i] = files[i].file;
	reader_prefetch(reader, objects, count, field_bytes(reader, "file"));
	for (size_t i = 0; i < count; i++)
		objects[i] = read_field(reader, objects[i], "file.f_inode");
	reader_prefetch(reader, objects, count, field_offset(reader, "inode.i_size"));
	for (size_t i = 0; i < count; i++)
		identify(reader, &files[i]);
}

static int compare_open_files(const void *a, const void *b)
{
	const struct open_file *left = a, *right = b;

	if (left->key != right->key)
		return COMPARE(left->key, right->key);
	return left->pid != right->pid ? COMPARE(left->pid, right->pid) :
					 COMPARE(left->fd, right->fd);
}

static const char *anon_name(struct hunt *hunt, uint64_t file)
{
	struct reader *reader = hunt->reader;
	uint64_t dentry = read_field(reader, file, "file.f_path.dentry");
	char name[ANON_NAME_BYTES];

	if (inode_magic(reader, read_field(reader, file, "file.f_inode")) == DMA_BUF_MAGIC)
		return "dmabuf";
	return names_add(hunt->names,
			 read_string(reader, read_field(reader, dentry, "dentry.d_name.name"), name,
				     sizeof(name)));
}

int open_files_index(struct hunt *hunt)
{
	struct open_object *object = NULL;

	for (size_t i = hunt->open_files_identified; i < hunt->open_files.count; i += PREFETCH_MAX)
		identify_batch(hunt->reader, hunt->open_files.items + i,
			       MIN(hunt->open_files.count - i, PREFETCH_MAX));
	if (hunt->open_files_identified == hunt->open_files.count)
		return 0;
	hunt->open_files_identified = hunt->open_files.count;
	ARRAY_SORT(&hunt->open_files, compare_open_files);

	hunt->open_objects.count = 0;
	ARRAY_FOR_EACH(open, &hunt->open_files) {
		if (!open->key)
			continue;
		if (!object || object->key != open->key) {
			object = ARRAY_PUSH(&hunt->open_objects);
			if (!object)
				return -ENOMEM;
			*object = (struct open_object){
				.kind = open->kind,
				.key = open->key,
				.file = open->file,
				.name = open->kind == OPEN_ANON ? anon_name(hunt, open->file) :
								  NULL,
				.first = open - hunt->open_files.items,
			};
		}
		object->count++;
	}
	return 0;
}

/* A step at a time for all, since each pointer is known only once the last has been read. */
static int read_tables(struct hunt *hunt, const struct task *const *tasks, size_t count)
{
	struct reader *reader = hunt->reader;
	uint64_t objects[PREFETCH_MAX] = { 0 }, sizes[PREFETCH_MAX];
	uint64_t pieces[PREFETCH_MAX * FDS_PREFETCHED / FDS_PER_READ] = { 0 };
	size_t piece_count = 0;
	int err = 0;

	for (size_t i = 0; i < count; i++)
		objects[i] = tasks[i]->files;
	read_fields(reader, objects, count, "files_struct.fdt");
	reader_prefetch(reader, objects, count, field_bytes(reader, "fdtable"));
	for (size_t i = 0; i < count; i++) {
		sizes[i] =
			MIN(read_field(reader, objects[i], "fdtable.max_fds"), CONTAINER_ITEMS_MAX);
		objects[i] = read_field(reader, objects[i], "fdtable.fd");
		for (uint64_t fd = 0; objects[i] && fd < MIN(sizes[i], FDS_PREFETCHED);
		     fd += FDS_PER_READ)
			pieces[piece_count++] = objects[i] + fd * sizeof(uint64_t);
	}
	reader_prefetch(reader, pieces, piece_count, FDS_PER_READ * sizeof(uint64_t));
	for (size_t i = 0; i < count && !err; i++)
		err = read_table(hunt, tasks[i]->pid, objects[i], sizes[i]);
	return err;
}

int hold_open_files(struct hunt *hunt)
{
	const struct task *batch[PREFETCH_MAX], *previous = NULL;
	size_t count = 0;
	int err = 0;

	ARRAY_FOR_EACH(thread, &hunt->census->threads) {
		const struct task *task = *thread;

		/* Threads nearly always share one table. */
		if (err || !task->files || !task->mm ||
		    (previous && previous->pid == task->pid && previous->files == task->files))
			continue;
		batch[count++] = previous = task;
		if (count == PREFETCH_MAX) {
			err = read_tables(hunt, batch, count);
			count = 0;
		}
	}
	if (!err)
		err = read_tables(hunt, batch, count);
	return err ? err : open_files_index(hunt);
}

static int compare_key(const void *key, const void *object)
{
	return COMPARE(*(const uint64_t *)key, ((const struct open_object *)object)->key);
}

const struct open_object *open_object_find(const struct hunt *hunt, uint64_t key)
{
	if (!hunt->open_objects.count)
		return NULL;
	return bsearch(&key, hunt->open_objects.items, hunt->open_objects.count,
		       sizeof(struct open_object), compare_key);
}

bool open_object_is(const struct open_object *object, const char *name)
{
	return object->name && strcmp(object->name, name) == 0;
}

int references_add_openers(struct references *references, const struct hunt *hunt,
			   const struct open_object *object)
{
	int err = 0;

	for (size_t i = 0; object && i < object->count && !err; i++) {
		const struct open_file *open = &hunt->open_files.items[object->first + i];

		err = references_add(references, open->pid, open->via,
				     open->fd < 0 ? UNKNOWN : open->fd);
	}
	return err;
}

entry_id hold_open_object(struct hunt *hunt, const struct open_object *object, enum line line)
{
	entry_id id = ledger_open(hunt->ledger, line);

	if (references_add_openers(&holding_of(hunt, id)->references, hunt, object))
		hunt->ledger->exhausted = true;
	return id;
}
