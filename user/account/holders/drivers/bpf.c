// SPDX-License-Identifier: MIT
/* BPF maps and programs, and who keeps them: by file descriptor, by link, or through a program. */
#include <inttypes.h>

#include "account/holders/drivers/bpf_map.h"
#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"

#define PROGRAM_NAME_BYTES 16
/* The verifier allows far fewer maps and functions; more is a torn read. */
#define PROGRAM_PARTS_MAX 4096
#define ITEM_BYTES_MAX (1U << 22)

struct bpf_object {
	uint64_t address;
	entry_id id;
	bool is_map;
};

struct bpf_index {
	ARRAY(struct bpf_object) list; /* by ascending address */
};

static void bpf_index_free(struct bpf_index *index)
{
	ARRAY_FREE(&index->list);
}

static int compare_objects(const void *a, const void *b)
{
	return COMPARE(((const struct bpf_object *)a)->address,
		       ((const struct bpf_object *)b)->address);
}

static int64_t likely_bytes(struct reader *reader, uint64_t address, bool is_map)
{
	uint64_t item_bytes;

	if (!is_map)
		return (int64_t)(read_field(reader, address, "bpf_prog.pages") * PAGE_BYTES);
	item_bytes = read_field(reader, address, "bpf_map.key_size") +
		     read_field(reader, address, "bpf_map.value_size");
	/* A ring buffer has no keys or values, and counts its bytes as entries. */
	return (int64_t)(read_field(reader, address, "bpf_map.max_entries") *
			 MAX(MIN(item_bytes, ITEM_BYTES_MAX), 1));
}

/* The memory of one that gets no entry stays with its slab cache or its caller of vmalloc. */
static int index_add(struct holder_context *ctx, struct bpf_index *index, uint64_t address,
		     bool is_map)
{
	struct bpf_object *object;

	if (!sums_admit(ctx, likely_bytes(ctx->reader, address, is_map)))
		return 0;
	object = ARRAY_PUSH(&index->list);
	if (!object)
		return -ENOMEM;
	*object = (struct bpf_object){ address, ledger_open(ctx->ledger, LINE_KERNEL_BPF), is_map };
	return 0;
}

static entry_id index_find(const struct bpf_index *index, uint64_t address)
{
	const struct bpf_object key = { .address = address }, *found = NULL;

	if (index->list.count)
		found = bsearch(&key, index->list.items, index->list.count, sizeof(key),
				compare_objects);
	return found ? found->id : 0;
}

/* The map or program behind a file descriptor, or 0. */
static uint64_t object_of(struct reader *reader, const struct open_object *open)
{
	bool is_link = open_object_is(open, "bpf_link") || open_object_is(open, "bpf-link");
	uint64_t private;

	if (!is_link && !open_object_is(open, "bpf-map") && !open_object_is(open, "bpf-prog"))
		return 0;
	private = read_field(reader, open->file, "file.private_data");
	return is_link ? read_field(reader, private, "bpf_link.prog") : private;
}

static void pass_holders_to_maps(struct holder_context *ctx, const struct bpf_index *index,
				 entry_id program, uint64_t aux)
{
	struct reader *reader = ctx->reader;
	uint64_t maps = read_field(reader, aux, "bpf_prog_aux.used_maps");
	uint64_t count = read_field(reader, aux, "bpf_prog_aux.used_map_cnt");

	for (uint64_t i = 0; i < MIN(count, PROGRAM_PARTS_MAX); i++) {
		entry_id map = index_find(index, read_slot(reader, maps, i));

		if (map && map != program)
			ARRAY_FOR_EACH(holder, &holding_of(ctx, program)->references.list)
				hold_reference(ctx, map, holder->pid, "BPF program", UNKNOWN);
	}
}

/* Machine code is left out: it lies in packs that all programs share. */
static void claim_program(struct holder_context *ctx, const struct bpf_index *index,
			  const struct bpf_object *program)
{
	struct reader *reader = ctx->reader;
	uint64_t aux = read_field(reader, program->address, "bpf_prog.aux");
	uint64_t number = read_field(reader, aux, "bpf_prog_aux.id");
	uint64_t functions = read_field(reader, aux, "bpf_prog_aux.func");
	uint64_t count = read_field(reader, aux, "bpf_prog_aux.func_cnt");
	char name[PROGRAM_NAME_BYTES];

	if (!number || read_field(reader, aux, "bpf_prog_aux.prog") != program->address)
		return;
	read_string(reader, field_address(reader, aux, "bpf_prog_aux.name"), name, sizeof(name));
	hold_as(ctx, program->id, KIND_BPF_PROGRAM,
		names_format(ctx->names, "%s (program %" PRIu64 ")", name[0] ? name : "unnamed",
			     number),
		"%" PRIu64, number);
	claim_allocation(ctx, program->id, program->address);
	for (uint64_t i = 0; i < MIN(count, PROGRAM_PARTS_MAX); i++)
		claim_allocation(ctx, program->id, read_slot(reader, functions, i));
	references_make_set(&holding_of(ctx, program->id)->references);
	pass_holders_to_maps(ctx, index, program->id, aux);
}

int hold_bpf(struct holder_context *ctx)
{
	const struct bpf_objects *objects = ctx->census->machine->bpf;
	AUTO(bpf_index_free) struct bpf_index index = { 0 };
	int err = 0;

	if (!objects)
		return snapshot_add_blind_spot(
			ctx->census->snapshot,
			"Cannot name BPF maps and programs: the kernel would not list them.");
	for (size_t i = 0; i < objects->maps.count && !err; i++)
		err = index_add(ctx, &index, objects->maps.items[i], true);
	for (size_t i = 0; i < objects->programs.count && !err; i++)
		err = index_add(ctx, &index, objects->programs.items[i], false);
	ARRAY_SORT(&index.list, compare_objects);

	ARRAY_FOR_EACH(open, &ctx->open_objects) {
		entry_id id = index_find(&index, object_of(ctx->reader, open));

		if (id && !err)
			err = references_add_openers(&holding_of(ctx, id)->references, ctx, open);
	}
	ARRAY_FOR_EACH(object, &index.list)
		if (!object->is_map)
			claim_program(ctx, &index, object);
	ARRAY_FOR_EACH(object, &index.list)
		if (object->is_map && !err)
			err = bpf_map_claim(ctx, object->id, object->address);
	return err;
}
