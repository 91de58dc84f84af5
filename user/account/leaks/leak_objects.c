// SPDX-License-Identifier: MIT
/* Holds each object record against its slab, since bulk and RCU frees fire no event. */
#include <byteswap.h>

#include "account/leaks/leak_check.h"
#include "base/cleanup.h"

struct candidate {
	uint64_t address;
	struct leak_object object;
	const __u64 *place; /* of its address in the table; NULL once it is known to be free */
};

struct candidates {
	ARRAY(struct candidate) list;
};

/* One slab, and the candidates that lie in it. */
struct slab {
	uint64_t struct_page, start, end;
	struct page_info page;
	struct candidate *first;
	size_t count;
};

static void candidates_free(struct candidates *candidates)
{
	ARRAY_FREE(&candidates->list);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)a)->address,
		       ((const struct candidate *)b)->address);
}

static uint64_t pfn_of(const struct leak_check *check, uint64_t address)
{
	return (address - check->reader.geometry->direct_map) >> PAGE_SHIFT;
}

static bool is_still_recorded(const struct candidate *candidate)
{
	return candidate->place &&
	       __atomic_load_n(candidate->place, __ATOMIC_ACQUIRE) == candidate->address;
}

/* If its record is still there, no event told of the free, and others of its stack may hide. */
static void drop(struct leak_check *check, struct candidate *candidate)
{
	struct leak_stack *stack = leak_stack_of(check->tables, candidate->object.record.stack);

	if (is_still_recorded(candidate)) {
		check->stale++;
		if (stack)
			stack->freed_silently = true;
	}
	candidate->place = NULL;
}

static int consider(struct leak_check *check, const struct leak_bucket *bucket, size_t index,
		    struct candidates *out)
{
	struct candidate found = { .place = &bucket->addresses[index] }, *kept;
	union leak_record page;

	found.address = __atomic_load_n(found.place, __ATOMIC_ACQUIRE);
	if (found.address <= LEAK_ADDRESS_BUSY)
		return 0;
	found.object = bucket->objects[index];
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (!is_still_recorded(&found))
		return 0;
	if (found.object.kind == LEAK_OBJECT_PERCPU)
		return leak_check_add(check, found.object.record,
				      &(struct leak_sum){ .key.kind = LEAK_PERCPU,
							  .bytes = found.object.bytes,
							  .count = 1 });

	page = leak_page_record(check->tables, pfn_of(check, found.address));
	if (page.stack != LEAK_STACK_OBJECTS || page.tick != found.object.token) {
		drop(check, &found);
		return 0;
	}
	kept = ARRAY_PUSH(&out->list);
	if (kept)
		*kept = found;
	return kept ? 0 : -ENOMEM;
}

static bool find_slab(struct leak_check *check, uint64_t address, struct slab *slab)
{
	const struct geometry *geometry = check->reader.geometry;
	const uint64_t pfn = pfn_of(check, address);

	for (uint64_t head = pfn; pfn - head < 1ULL << check->layout.buddy_order_max;
	     head &= head - 1) {
		if (!leak_check_page(check, head, &slab->page))
			return false;
		if (slab->page.kind == PAGE_TAIL && head)
			continue;
		slab->struct_page = geometry_struct_page(geometry, head);
		slab->start = geometry_direct(geometry, head);
		slab->end = slab->start + (PAGE_BYTES << slab->page.order);
		return slab->page.kind == PAGE_SLAB && address < slab->end;
	}
	return false;
}

/* Walks SLUB's list of a slab's free objects. A link that leaves the slab ends it. */
static void drop_free_objects(struct leak_check *check, const struct slab *slab)
{
	struct reader *reader = &check->reader;
	const uint64_t cache = slab->page.owner;
	const bool hardened = has_field(reader, "kmem_cache.random");
	const uint64_t secret = hardened ? read_field(reader, cache, "kmem_cache.random") : 0;
	const uint64_t offset = read_field(reader, cache, "kmem_cache.offset");
	int64_t left = (int64_t)read_field(reader, slab->struct_page, "slab.objects") -
		       slab->page.slab_objects;
	struct candidate key = { .address =
					 read_field(reader, slab->struct_page, "slab.freelist") };

	for (; left > 0 && key.address >= slab->start && key.address < slab->end; left--) {
		struct candidate *found =
			bsearch(&key, slab->first, slab->count, sizeof(key), compare_addresses);
		const uint64_t link = key.address + offset;

		if (found)
			drop(check, found);
		key.address = read_word(reader, link) ^ (hardened ? secret ^ bswap_64(link) : 0);
	}
}

static int add_area(struct leak_check *check, const struct candidate *area)
{
	struct reader *reader = &check->reader;
	const uint64_t flags = read_field(reader, area->address, "vm_struct.flags");
	const uint64_t pages = read_field(reader, area->address, "vm_struct.nr_pages");
	const uint64_t span = read_field(reader, area->address, "vm_struct.size");

	if (!(flags & VM_ALLOC) || pages > span / PAGE_BYTES || !is_still_recorded(area))
		return 0;
	return leak_check_add(check, area->object.record,
			      &(struct leak_sum){ .key.kind = LEAK_VMALLOC,
						  .bytes = (double)(pages * PAGE_BYTES),
						  .count = 1 });
}

static int add_slab(struct leak_check *check, const struct slab *slab)
{
	const struct candidate *end = slab->first + slab->count;
	double share = 1;
	size_t live = 0;
	int err = 0;

	if (check->layout.slab_counters) {
		drop_free_objects(check, slab);
		for (const struct candidate *one = slab->first; one < end; one++)
			live += is_still_recorded(one);
		if (live > slab->page.slab_objects)
			share = (double)slab->page.slab_objects / (double)live;
	}
	for (const struct candidate *one = slab->first; one < end && !err; one++) {
		const bool sampled = one->object.kind == LEAK_OBJECT_SAMPLE;
		const double bytes = share * (sampled ? LEAK_SAMPLE_BYTES : one->object.bytes);

		if (!is_still_recorded(one))
			continue;
		err = leak_check_add(check, one->object.record,
				     &(struct leak_sum){
					     .key.cache = slab->page.owner,
					     .key.kind = LEAK_SLAB,
					     .bytes = bytes,
					     .count = bytes / one->object.bytes,
					     .estimated = sampled || share < 1,
				     });
		if (!err && one->object.kind == LEAK_OBJECT_AREA)
			err = add_area(check, one);
	}
	return err;
}

int leak_check_objects(struct leak_check *check)
{
	AUTO(candidates_free) struct candidates candidates = { 0 };
	const struct leak_tables *tables = check->tables;
	int err = 0;

	for (size_t i = 0; i < tables->bucket_count * LEAK_BUCKET_OBJECTS && !err; i++)
		err = consider(check, &tables->buckets[i / LEAK_BUCKET_OBJECTS],
			       i % LEAK_BUCKET_OBJECTS, &candidates);
	ARRAY_SORT(&candidates.list, compare_addresses);
	check->batch_end = 0;
	for (size_t done = 0; done < candidates.list.count && !err;) {
		struct slab slab = { .first = &candidates.list.items[done], .count = 1 };

		if (find_slab(check, slab.first->address, &slab)) {
			while (done + slab.count < candidates.list.count &&
			       slab.first[slab.count].address < slab.end)
				slab.count++;
			err = add_slab(check, &slab);
		} else {
			drop(check, slab.first);
		}
		done += slab.count;
	}
	return err;
}
