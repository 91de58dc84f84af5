/* SPDX-License-Identifier: MIT */
/* The leak tracer's tables. All are plain arrays, so no event takes a lock or allocates. */
#pragma once

#include "bpf/trace_owners.bpf.h"
#include "bpf/leaks_pages.bpf.h"

#define STACK_PROBES 16

const volatile struct leak_settings scope;
struct leak_shared leaks;

SHARED_ARRAY(leak_stacks, struct leak_stack);
SHARED_ARRAY(leak_objects, struct leak_bucket);

static __always_inline __u64 *record_of_page_at(__u64 address)
{
	return page_record((address - settings.direct_map) >> TRACE_PAGE_SHIFT);
}

/* Odd, or 0 if the page holds no recorded objects. */
__noinline __u32 page_token(__u64 address)
{
	__u64 *place = record_of_page_at(address);
	union leak_record record = { .word = place ? *(volatile __u64 *)place : 0 };

	return record.stack == LEAK_STACK_OBJECTS ? record.tick : 0;
}

/* This replaces the page's own record. Of two CPUs that race, both get the winner's token. */
static __always_inline __u32 page_token_create(__u64 address)
{
	union leak_record mark = { .stack = LEAK_STACK_OBJECTS, .tick = bpf_get_prandom_u32() | 1 };
	__u64 *place = record_of_page_at(address);
	union leak_record old = { .word = place ? *(volatile __u64 *)place : 0 };

	if (place && old.stack != LEAK_STACK_OBJECTS)
		__sync_val_compare_and_swap(place, old.word, mark.word);
	return page_token(address);
}

/* Stacks are told apart by a hash of 64 bits, and none ever replaces another. */
__noinline __u32 stack_id(struct leak_stack *taken)
{
	__u64 hash = 0;

	if (!taken)
		return LEAK_STACK_LOST;
	for (int i = 0; i < LEAK_STACK_FRAMES && taken->frames[i]; i++)
		hash = scramble(hash ^ taken->frames[i]);
	for (__u32 probe = 0; hash && probe < STACK_PROBES; probe++) {
		__u32 index = ((__u32)(hash >> 33) + probe) % scope.stacks;
		struct leak_stack *stack = item_at(&leak_stacks, index);

		if (!stack)
			break;
		if (!stack->hash && !__sync_val_compare_and_swap(&stack->hash, 0, hash)) {
			bpf_probe_read_kernel(stack->frames, sizeof(stack->frames), taken->frames);
			__sync_lock_test_and_set(&stack->depth, taken->depth);
		}
		if (*(volatile __u64 *)&stack->hash == hash)
			return LEAK_STACK_FIRST + index;
	}
	return LEAK_STACK_LOST;
}

static __always_inline struct leak_bucket *bucket_of(__u64 address)
{
	return item_at(&leak_objects, (scramble(scramble(address)) >> 32) * scope.buckets >> 32);
}

__noinline int note_silent_free(__u32 id)
{
	struct leak_stack *stack = item_at(&leak_stacks, id - LEAK_STACK_FIRST);

	if (stack)
		stack->freed_silently = true;
	return 0;
}

/* With `reused`, the address is being handed out, so a record of it has missed its free. */
__noinline int object_forget(__u64 address, __u32 reused)
{
	struct leak_bucket *bucket = bucket_of(address);

	for (int i = 0; bucket && i < LEAK_BUCKET_OBJECTS; i++) {
		if (bucket->addresses[i] != address)
			continue;
		if (reused)
			note_silent_free(bucket->objects[i].record.stack);
		__sync_val_compare_and_swap(&bucket->addresses[i], address, 0);
		break;
	}
	return 0;
}

/* A free place, else one whose slab has been freed. LEAK_BUCKET_OBJECTS if there is neither. */
__noinline __u32 bucket_claim(__u64 address)
{
	struct leak_bucket *bucket = bucket_of(address);

	if (!bucket)
		return LEAK_BUCKET_OBJECTS;
	for (int i = 0; i < LEAK_BUCKET_OBJECTS; i++)
		if (!bucket->addresses[i] &&
		    !__sync_val_compare_and_swap(&bucket->addresses[i], 0, LEAK_ADDRESS_BUSY))
			return i;
	for (int i = 0; i < LEAK_BUCKET_OBJECTS; i++) {
		__u64 old = *(volatile __u64 *)&bucket->addresses[i];
		__u32 token = *(volatile __u32 *)&bucket->objects[i].token;

		if (old != LEAK_ADDRESS_BUSY && token && token != page_token(old) &&
		    __sync_val_compare_and_swap(&bucket->addresses[i], old, LEAK_ADDRESS_BUSY) ==
			    old) {
			note_silent_free(bucket->objects[i].record.stack);
			return i;
		}
	}
	return LEAK_BUCKET_OBJECTS;
}

static __always_inline void object_remember(__u64 address, struct leak_object object)
{
	struct leak_bucket *bucket = bucket_of(address);
	__u64 index = bucket_claim(address);

	barrier_var(index);
	if (!bucket || index >= LEAK_BUCKET_OBJECTS) {
		__sync_fetch_and_add(&leaks.lost_objects, 1);
		__sync_fetch_and_add(&leaks.lost_object_bytes, object.kind == LEAK_OBJECT_SAMPLE ?
								       LEAK_SAMPLE_BYTES :
								       object.bytes);
		return;
	}
	bucket->objects[index] = object;
	__sync_lock_test_and_set(&bucket->addresses[index], address);
}
